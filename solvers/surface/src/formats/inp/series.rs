//! `[TIMESERIES]` and `[CURVES]`. Only those that the surface uses are read.

use std::collections::HashMap;

use spelt_io::{Result, TextFile, parse_number};

use super::calendar::{Date, HOUR, seconds};
use super::sections::{Row, Sections};
use super::{Reader, beside};

type Points = Vec<[f64; 2]>;

/// The rows of one section, by their first field in capitals.
pub struct Tables<'a>(HashMap<String, Vec<Row<'a>>>, &'static str);

impl<'a> Tables<'a> {
    pub fn new(sections: &Sections<'a>, section: &'static str) -> Self {
        let mut tables = HashMap::<_, Vec<_>>::new();
        sections.rows(section).for_each(|row| tables.entry(row.word(0)).or_default().push(row));
        Self(tables, section)
    }

    /// The rows of the table that field `k` of `user` names.
    fn named(&self, user: &Row, k: usize) -> Result<&[Row<'a>]> {
        let rows = self.0.get(&user.word(k)).map(Vec::as_slice);
        rows.ok_or_else(|| user.error(k, "the name", &format!("which is not in [{}]", self.1)))
    }

    /// The points of a curve, in the file's units.
    pub fn curve(&self, user: &Row, k: usize) -> Result<Points> {
        let mut points = Vec::new();
        for row in self.named(user, k)? {
            let is_type =
                |text: &str| text.starts_with(char::is_alphabetic) && parse_number(text).is_none();
            let first = 1 + usize::from(row.get(1).is_some_and(is_type));
            for k in (first..row.fields.len()).step_by(2) {
                push(&mut points, [row.number(k, "x")?, row.number(k + 1, "y")?], row, k)?;
            }
        }
        filled(points, user, k)
    }
}

impl Reader<'_> {
    /// The points of a series: seconds from the start, and values in the file's units.
    pub(super) fn series(&self, tables: &Tables, user: &Row, k: usize) -> Result<Points> {
        let (mut points, mut day) = (Vec::new(), 0.0);
        for row in tables.named(user, k)? {
            if row.word(1) != "FILE" {
                self.entries(row, 1, &mut day, &mut points)?;
                continue;
            }
            let path = beside(self.folder, row.text(2, "the path")?);
            let file = TextFile::read(&path).map_err(|error| row.line.error(error))?;
            for mut line in file.lines() {
                line.text = line.text.split(';').next().unwrap_or_default();
                self.entries(&Row::new(line), 0, &mut day, &mut points)?;
            }
        }
        filled(points, user, k)
    }

    /// Reads a row from field `k` on. `day` is when the last date began, or 0 before the first.
    fn entries(&self, row: &Row, mut k: usize, day: &mut f64, points: &mut Points) -> Result<()> {
        while k < row.fields.len() {
            if Date::is_meant(row.fields[k]) {
                *day = Date::read(row, k)?.moment() - self.project.start;
                k += 1;
            }
            let time = *day + seconds(row, k, "the time", HOUR)?;
            push(points, [time, row.number(k + 1, "the value")?], row, k)?;
            k += 2;
        }
        Ok(())
    }
}

fn push(points: &mut Points, point: [f64; 2], row: &Row, k: usize) -> Result<()> {
    if points.last().is_some_and(|last| point[0] <= last[0]) {
        return Err(row.error(k, "this entry", "which does not come after the one before"));
    }
    points.push(point);
    Ok(())
}

fn filled(points: Points, user: &Row, k: usize) -> Result<Points> {
    if points.is_empty() {
        Err(user.error(k, "the name", "which has no entries"))
    } else {
        Ok(points)
    }
}
