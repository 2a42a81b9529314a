//! A line of numbers.

use std::str::FromStr;

use spelt_io::{Line, Result, TextFile, parse_number, quoted};

pub struct Record<'a> {
    pub line: Line<'a>,
    pub words: Vec<&'a str>,
}

impl<'a> Record<'a> {
    pub fn new(line: Line<'a>) -> Self {
        Self { line, words: line.text.split_whitespace().collect() }
    }

    pub fn word(&self, k: usize) -> Result<&'a str> {
        self.words.get(k).copied().ok_or_else(|| {
            self.line.error(format!("the line ends after {} numbers, too soon", self.words.len()))
        })
    }

    pub fn whole<T: FromStr>(&self, k: usize) -> Result<T> {
        whole(self.line, self.word(k)?)
    }

    pub fn wholes_from(&self, first: usize) -> Result<Vec<u64>> {
        (first..self.words.len()).map(|k| self.whole(k)).collect()
    }

    pub fn point(&self, first: usize) -> Result<[f64; 3]> {
        let at = |k| coordinate(self.line, self.word(k)?);
        Ok([at(first)?, at(first + 1)?, at(first + 2)?])
    }
}

pub fn whole<T: FromStr>(line: Line, word: &str) -> Result<T> {
    word.parse()
        .map_err(|_| line.error(format!("expected a whole number from 0, not {}", quoted(word))))
}

pub fn coordinate(line: Line, word: &str) -> Result<f64> {
    let number = parse_number(word).filter(|number| number.is_finite());
    number.ok_or_else(|| line.error(format!("expected a finite coordinate, not {}", quoted(word))))
}

/// An error at the last line.
pub fn truncated(file: &TextFile) -> spelt_io::Error {
    let cause = "the file ends too soon";
    file.lines().last().map_or_else(|| file.error(cause), |line| line.error(cause))
}
