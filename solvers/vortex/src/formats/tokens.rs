//! The words and marks of VM2D's files.

use spelt_io::{Line, TextFile};

const MARKS: &str = "{}(),;=";

fn length_of_first(text: &str) -> usize {
    if let Some(rest) = text.strip_prefix('"') {
        return rest.find('"').map_or(text.len(), |end| end + 2);
    }
    let ends_word = |&(at, c): &(usize, char)| {
        c.is_whitespace()
            || MARKS.contains(c)
            || text[at..].starts_with("//")
            || text[at..].starts_with("/*")
    };
    text.char_indices().find(ends_word).map_or(text.len(), |(at, _)| at.max(1))
}

pub fn is_mark(token: &str) -> bool {
    token.len() == 1 && MARKS.contains(token)
}

/// The words, quoted names and single marks of a file, without its `//` and `/* */` comments.
pub fn tokens(file: &TextFile) -> impl Iterator<Item = (Line<'_>, &str)> {
    let (mut lines, mut current, mut is_in_comment) = (file.lines(), None::<(Line, &str)>, false);
    std::iter::from_fn(move || {
        loop {
            let (line, rest) =
                current.take().or_else(|| lines.next().map(|line| (line, line.text)))?;
            let rest = rest.trim_start();
            if is_in_comment {
                current = rest.split_once("*/").map(|(_, after)| (line, after));
                is_in_comment = current.is_none();
            } else if let Some(after) = rest.strip_prefix("/*") {
                (current, is_in_comment) = (Some((line, after)), true);
            } else if !rest.is_empty() && !rest.starts_with("//") {
                let (token, after) = rest.split_at(length_of_first(rest));
                current = Some((line, after));
                return Some((line, token));
            }
        }
    })
}
