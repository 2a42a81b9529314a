//! A storm as a table.

use std::path::Path;

use spelt_io::TextFile;
use spelt_io::table::{Header, Table};

use super::inp::is_listed;
use crate::{MM_PER_HOUR, Result, Series};

const RATE_WORDS: &str = "rain rainfall rate intensity precip precipitation mm mmh inch inches";
const TIME_UNITS: [(&str, f64); 4] = [
    ("s sec seconds", 1.0),
    ("min mins minute minutes", 60.0),
    ("h hr hrs hour hours", 3600.0),
    ("d day days", 86400.0),
];

/// Where the time and the rate stand, and the time's unit in seconds.
struct Columns {
    time: usize,
    rate: usize,
    unit: f64,
}

/// Reads rows of a time in seconds and a rate in mm/h, which holds until the next row's time.
///
/// A header may name them among other columns, and give another unit of time, as `time_min` does.
pub fn read_rain(path: &Path) -> Result<Series> {
    let file = TextFile::read(path)?;
    let table = Table::find(&file, 2)?;
    if let Some(row) = table.lone_numbers().first() {
        return Err(row.line.error("expected a time and a rate").into());
    }
    let headers = table.headers();
    let named = headers.iter().find_map(|header| columns(header, table.columns()).transpose());
    let plain = (table.columns() == 2).then_some(Columns { time: 0, rate: 1, unit: 1.0 });
    let cause = "expected two columns, seconds and mm/h, or a header that names `time` and `rain`";
    let Columns { time, rate, unit } =
        named.transpose()?.or(plain).ok_or_else(|| file.error(cause))?;

    let mut points: Vec<[f64; 2]> = Vec::new();
    for row in table.rows() {
        let row = row?;
        let (seconds, value) =
            (row.number(time, "the time")? * unit, row.number(rate, "the rate")?);
        if points.last().is_some_and(|last| seconds <= last[0]) {
            return Err(row.error(time, "the time", "which is not after the one before").into());
        }
        if !(0.0..=1e5).contains(&value) {
            return Err(row.error(rate, "the rate", "but must be from 0 to 100000 mm/h").into());
        }
        points.push([seconds, value * MM_PER_HOUR]);
    }
    Ok(points.into())
}

fn columns(header: &Header, count: usize) -> Result<Option<Columns>> {
    // Between spaces, a unit in brackets belongs to the name before it.
    let mut names: Vec<String> = Vec::new();
    for name in header.names.iter().map(|name| name.to_lowercase()) {
        match names.last_mut() {
            Some(last) if name.starts_with(['(', '[']) => *last += &name,
            _ => names.push(name),
        }
    }
    let has =
        |k: usize, words| names[k].split(|c: char| !c.is_alphabetic()).any(|w| is_listed(w, words));
    let unit = |k| TIME_UNITS.iter().find(|unit| has(k, unit.0)).map(|unit| unit.1);
    let is_time =
        |&k: &usize| !has(k, RATE_WORDS) && (has(k, "t time elapsed") || unit(k).is_some());
    if names.len() != count {
        return Ok(None);
    }
    let Some(time) = (0..count).find(is_time) else { return Ok(None) };
    let rates: Vec<_> =
        (0..count).filter(|&k| k != time && (count == 2 || has(k, RATE_WORDS))).collect();
    let [rate] = rates[..] else { return Ok(None) };
    let is_foreign = has(rate, "inch inches cm m") || has(rate, "in") && !has(rate, "mm");
    if is_foreign || unit(rate).is_some_and(|per| per != 3600.0) {
        return Err(header.line.error("the rain must be in mm/h").into());
    }
    let is_hourly = unit(rate).is_some() || has(rate, "mmh rate intensity");
    if !is_hourly && has(rate, "mm depth total cumulative accumulated amount") {
        let cause = "this rain looks like a depth in each interval; give a rate, and name it mm/h";
        return Err(header.line.error(cause).into());
    }
    Ok(Some(Columns { time, rate, unit: unit(time).unwrap_or(1.0) }))
}
