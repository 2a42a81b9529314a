//! Dates and times. A moment is seconds from 1 January of the year 1.

use spelt_io::{Result, parse_number};

use super::sections::Row;

pub const HOUR: f64 = 3600.0;
pub const DAY: f64 = 24.0 * HOUR;

const MONTHS: [&str; 12] =
    ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];

#[derive(Clone, Copy)]
pub struct Date {
    pub year: i64,
    /// From 1.
    pub month: i64,
    pub day: i64,
}

impl Date {
    /// Field `k` as month/day/year, or as year-month-day.
    pub fn read(row: &Row, k: usize) -> Result<Self> {
        let text = row.text(k, "the date")?.to_uppercase();
        let part = |text: &str| {
            text.parse::<u16>()
                .ok()
                .map(i64::from)
                .or_else(|| Some(MONTHS.iter().position(|&m| m == text)? as i64 + 1))
        };
        let date = match text.split(['/', '-']).map(part).collect::<Vec<_>>()[..] {
            [Some(month), Some(day), Some(year @ 100..)] => Some(Self { year, month, day }),
            [Some(year @ 100..), Some(month), Some(day)] => Some(Self { year, month, day }),
            _ => None,
        };
        let exists = |date: &Self| {
            (1..=12).contains(&date.month)
                && date.day >= 1
                && date.moment() < date.next_month().moment()
        };
        date.filter(exists)
            .ok_or_else(|| row.error(k, "the date", "but must be month/day/year, as 01/31/2026"))
    }

    /// Whether `text` is meant as a date rather than as a time.
    pub fn is_meant(text: &str) -> bool {
        text.contains('/') || text.matches('-').count() == 2 && parse_number(text).is_none()
    }

    pub fn moment(self) -> f64 {
        // Counting from March puts the leap day last.
        let (year, month) = (self.year - i64::from(self.month < 3), (self.month + 9) % 12);
        let days = 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5;
        (days + self.day - 307) as f64 * DAY
    }

    pub fn next_month(self) -> Self {
        Self { year: self.year + self.month / 12, month: self.month % 12 + 1, day: 1 }
    }
}

/// Field `k` in seconds: hours:minutes, with or without seconds, or a number of `unit`s.
pub fn seconds(row: &Row, k: usize, name: &str, unit: f64) -> Result<f64> {
    let part = |text| parse_number(text).filter(|value| (0.0..=1e9).contains(value));
    match row.text(k, name)?.split(':').map(part).collect::<Vec<_>>()[..] {
        [Some(count)] => Ok(count * unit),
        [Some(hours), Some(minutes)] => Ok(hours * HOUR + minutes * 60.0),
        [Some(hours), Some(minutes), Some(seconds)] => Ok(hours * HOUR + minutes * 60.0 + seconds),
        _ => Err(row.error(k, name, "which is not a time, such as 1:30 or 1:30:00")),
    }
}
