//! The syntax of a SWMM file: sections of rows of fields.

use std::collections::BTreeMap;

use spelt_io::{Error, Line, Result, TextFile, parse_number, quoted};

use crate::error::LARGEST;

/// The lines of each section, without comments, by its name in capitals.
#[derive(Default)]
pub struct Sections<'a> {
    sections: BTreeMap<String, Vec<Line<'a>>>,
    /// Whether a comment declares the mesh to be in metres.
    pub is_metric: bool,
}

pub struct Row<'a> {
    pub line: Line<'a>,
    pub fields: Vec<&'a str>,
}

impl<'a> Sections<'a> {
    pub fn read(file: &'a TextFile) -> Result<Self> {
        let (mut all, mut name) = (Self::default(), "TITLE".to_owned());
        let mut lines = Vec::new();
        for mut line in file.lines() {
            let (text, comment) = line.text.split_once(';').unwrap_or((line.text, ""));
            line.text = text.trim();
            let remark = comment.trim_start_matches([';', ' ', '\t']).to_uppercase();
            all.is_metric |=
                remark.strip_prefix("UNITS:").is_some_and(|s| s.trim().starts_with("SI"));
            match line.text.strip_prefix('[').map(|rest| rest.strip_suffix(']')) {
                Some(Some(next)) => {
                    all.sections.entry(name).or_default().append(&mut lines);
                    name = next.trim().to_uppercase();
                }
                Some(None) if name != "TITLE" || line.text.to_uppercase().starts_with("[2D_") => {
                    return Err(line.error("a section's name must stand alone, between [ and ]"));
                }
                _ if line.text.is_empty() => {}
                _ => lines.push(line),
            }
        }
        all.sections.entry(name).or_default().append(&mut lines);
        Ok(all)
    }

    /// Adds the sections of a mesh file after its own.
    pub fn extend(&mut self, other: Self) {
        self.is_metric |= other.is_metric;
        for (name, lines) in other.sections {
            self.sections.entry(name).or_default().extend(lines);
        }
    }

    pub fn lines(&self, name: &str) -> &[Line<'a>] {
        self.sections.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn rows(&self, name: &str) -> impl Iterator<Item = Row<'a>> + use<'_, 'a> {
        self.lines(name).iter().map(|&line| Row::new(line))
    }

    /// The sections that have rows, each with its first.
    pub fn all(&self) -> impl Iterator<Item = (&str, Line<'a>)> {
        self.sections.iter().filter_map(|(name, lines)| Some((name.as_str(), *lines.first()?)))
    }

    /// The last row of a section that starts with `key`.
    pub fn setting(&self, name: &str, key: &str) -> Option<Row<'a>> {
        self.rows(name).filter(|row| row.word(0) == key).last()
    }
}

impl<'a> Row<'a> {
    /// Splits at white space outside double quotes.
    pub fn new(line: Line<'a>) -> Self {
        let mut fields = Vec::new();
        for (k, part) in line.text.split('"').enumerate() {
            if k % 2 == 1 { fields.push(part) } else { fields.extend(part.split_whitespace()) }
        }
        Self { line, fields }
    }

    /// Field `k`, unless it is missing or a placeholder.
    pub fn get(&self, k: usize) -> Option<&'a str> {
        self.fields.get(k).copied().filter(|&field| !matches!(field, "*" | "-" | ""))
    }

    /// Field `k` in capitals; empty if it is missing.
    pub fn word(&self, k: usize) -> String {
        self.fields.get(k).map_or(String::new(), |field| field.to_uppercase())
    }

    pub fn text(&self, k: usize, name: &str) -> Result<&'a str> {
        self.get(k).ok_or_else(|| self.error(k, name, ""))
    }

    pub fn number(&self, k: usize, name: &str) -> Result<f64> {
        match parse_number(self.text(k, name)?) {
            Some(value) if value.abs() <= LARGEST => Ok(value),
            Some(_) => Err(self.error(k, name, "but must be finite, and at most 1e9 in size")),
            None => Err(self.error(k, name, "which is not a number")),
        }
    }

    /// A number that is not negative.
    pub fn size(&self, k: usize, name: &str) -> Result<f64> {
        let value = self.number(k, name)?;
        if value < 0.0 { Err(self.error(k, name, "which is negative")) } else { Ok(value) }
    }

    pub fn optional_size(&self, k: usize, name: &str) -> Result<Option<f64>> {
        self.get(k).map(|_| self.size(k, name)).transpose()
    }

    /// A whole number below `count`.
    pub fn index(&self, k: usize, name: &str, count: usize) -> Result<usize> {
        let value = self.number(k, name)?;
        if value >= 0.0 && value < count as f64 && value.fract() == 0.0 {
            return Ok(value as usize);
        }
        Err(self.error(
            k,
            name,
            &format!("but must be a whole number from 0 to {}", count as i64 - 1),
        ))
    }

    /// What goes with the keyword in field `k`.
    pub fn choice<T: Copy>(&self, k: usize, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let word = self.word(k);
        choices.iter().find(|choice| choice.0 == word).map(|choice| choice.1).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|choice| choice.0).collect();
            self.error(k, name, &format!("but must be one of {}", words.join(", ")))
        })
    }

    pub fn is_yes(&self, k: usize, name: &str) -> Result<bool> {
        let choices = [
            ("YES", true),
            ("NO", false),
            ("ON", true),
            ("OFF", false),
            ("TRUE", true),
            ("FALSE", false),
            ("1", true),
            ("0", false),
        ];
        self.choice(k, name, &choices)
    }

    /// Refuses more than `count` fields.
    pub fn at_most(&self, count: usize) -> Result<()> {
        match self.fields.len() {
            found if found > count => {
                Err(self.line.error(format!("expected at most {count} fields, but found {found}")))
            }
            _ => Ok(()),
        }
    }

    /// An error that names field `k` and shows it, then goes on with `cause`.
    pub fn error(&self, k: usize, name: &str, cause: &str) -> Error {
        self.line.error(match self.get(k) {
            Some(field) => format!("{name} is {}, {cause}", quoted(field)),
            None => format!("{name} (field {}) is missing", k + 1),
        })
    }
}
