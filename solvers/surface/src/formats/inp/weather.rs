//! `[RAINGAGES]`, `[SYMBOLS]` and `[EVAPORATION]`.

use std::collections::HashMap;

use spelt_io::Result;

use super::Reader;
use super::calendar::{DAY, HOUR, seconds};
use super::options::Switches;
use super::sections::Row;
use super::series::Tables;
use crate::{Gauge, MAX_GAUGES, Model, Series};

#[derive(Clone, Copy)]
enum Form {
    Intensity,
    Volume,
    Cumulative,
}

impl Reader<'_> {
    pub(super) fn weather(&mut self, model: &mut Model, switches: &Switches) -> Result<()> {
        let tables = Tables::new(self.sections, "TIMESERIES");
        let symbols: HashMap<_, _> =
            self.sections.rows("SYMBOLS").map(|row| (row.word(0), row)).collect();
        for row in self.sections.rows("RAINGAGES").filter(|_| switches.has_rain) {
            if model.gauges.len() == MAX_GAUGES {
                return Err(row.line.error(format!("there are more than {MAX_GAUGES} gauges")));
            }
            if !row.choice(4, "the source", &[("TIMESERIES", true), ("FILE", false)])? {
                self.omissions.lacks(row.line, "the rain of a gauge's own FILE");
                continue;
            }
            let coordinate =
                |row: &Row, k| Ok(row.number(k, "the coordinate")? * self.project.mesh_length);
            let place = symbols
                .get(&row.word(0))
                .map(|row| Result::Ok([coordinate(row, 1)?, coordinate(row, 2)?]));
            model
                .gauges
                .push(Gauge { rates: self.rain(&tables, &row)?, place: place.transpose()? });
        }
        for row in self.sections.rows("EVAPORATION") {
            if switches.evaporates {
                self.evaporation(&tables, &row, model)?;
            } else if !matches!(&*row.word(0), "DRY_ONLY" | "RECOVERY")
                && !row.number(1, "").is_ok_and(|x| x == 0.0)
            {
                let note =
                    "[EVAPORATION] reaches the mesh only with EVAPORATION CLIMATE in [2D_OPTIONS]";
                self.omissions.notes.push(note.into());
            }
        }
        Ok(())
    }

    fn rain(&self, tables: &Tables, gauge: &Row) -> Result<Series> {
        let forms = [
            ("INTENSITY", Form::Intensity),
            ("VOLUME", Form::Volume),
            ("CUMULATIVE", Form::Cumulative),
        ];
        let (form, interval) =
            (gauge.choice(1, "the format", &forms)?, seconds(gauge, 2, "the interval", HOUR)?);
        if interval < 1e-3 {
            return Err(gauge.error(2, "the interval", "but must be positive"));
        }
        let scale = gauge.size(3, "the factor")? * self.project.depth;
        let (mut points, mut before): (Vec<[f64; 2]>, _) = (Vec::new(), 0.0);
        for [time, value] in self.series(tables, gauge, 5)? {
            let rate = match form {
                Form::Intensity => value / HOUR,
                Form::Volume => value / interval,
                // A total that falls has been reset.
                Form::Cumulative => {
                    (if value < before { value } else { value - before }) / interval
                }
            };
            // Decimal hours are rounded, so a gap of under half a second is none.
            points.pop_if(|end| end[0] > time - 0.5);
            points.extend([[time, rate * scale], [time + interval, 0.0]]);
            before = value;
        }
        checked_rates(points, gauge)
    }

    fn evaporation(&mut self, tables: &Tables, row: &Row, model: &mut Model) -> Result<()> {
        let scale = self.project.depth / DAY;
        let sources =
            ["CONSTANT", "MONTHLY", "TIMESERIES", "DRY_ONLY", "TEMPERATURE", "FILE", "RECOVERY"];
        let points = match row.choice(0, "the keyword", &sources.map(|name| (name, name)))? {
            "CONSTANT" => vec![[0.0, row.size(1, "the rate")?]],
            "TIMESERIES" => self.series(tables, row, 1)?,
            "MONTHLY" => {
                let months =
                    std::iter::successors(Some(self.project.start_date), |d| Some(d.next_month()));
                let timed =
                    months.map(|date| (date.moment() - self.project.start, date.month as usize));
                let within = timed.take_while(|&(time, _)| time <= self.project.duration);
                within
                    .map(|(time, month)| Ok([time, row.size(month, "the rate")?]))
                    .collect::<Result<_>>()?
            }
            "DRY_ONLY" => {
                return row.is_yes(1, "DRY_ONLY").map(|only| model.evaporates_in_rain = !only);
            }
            source => {
                self.omissions.lacks(row.line, &format!("[EVAPORATION] {source}"));
                return Ok(());
            }
        };
        model.evaporation =
            checked_rates(points.iter().map(|&[t, rate]| [t, rate * scale]).collect(), row)?;
        Ok(())
    }
}

fn checked_rates(points: Vec<[f64; 2]>, row: &Row) -> Result<Series> {
    let series = Series::from(points);
    series.check_rates().map(|()| series).map_err(|error| row.line.error(error))
}
