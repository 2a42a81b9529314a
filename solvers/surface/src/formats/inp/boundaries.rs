//! `[2D_BOUNDARY_CONDITIONS]`.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use spelt_io::{Result, quoted};

use super::Reader;
use super::sections::Row;
use super::series::Tables;
use crate::{Boundary, Model, Opening, Series};

const TYPES: [&str; 7] = [
    "WALL",
    "NORMAL_FLOW",
    "SPECIFIED_STAGE",
    "TS_STAGE",
    "SPECIFIED_FLOW",
    "TS_FLOW",
    "RATING_CURVE",
];

impl Reader<'_> {
    pub(super) fn boundaries(&mut self, model: &mut Model) -> Result<()> {
        let tables = ["TIMESERIES", "CURVES"].map(|section| Tables::new(self.sections, section));
        // Edges that name one series share it.
        let mut known = HashMap::new();
        let (mut lines, mut doubted) = (HashMap::new(), Vec::new());
        for row in self.sections.rows("2D_BOUNDARY_CONDITIONS") {
            row.at_most(6)?;
            let cell = row.index(0, "the triangle", model.mesh.cell_count())?;
            let slot = 3 * cell + row.index(1, "the edge", 3)?;
            if let Some(first) = lines.insert(slot, row.line.number) {
                return Err(row
                    .line
                    .error(format!("this edge already has a condition, on line {first}")));
            }
            let boundary = match known.entry((row.word(2), row.word(3))) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(self.boundary(&row, &tables)?),
            };
            let opening =
                Opening { slot, boundary: boundary.clone(), group: row.get(5).map(str::to_owned) };
            opening.check(&model.mesh).map_err(|error| row.line.error(error))?;
            if let Some(doubt) = doubt(&row, &opening.boundary, model.mesh.bed()[cell])
                && !doubted.contains(&row.word(3))
            {
                doubted.push(row.word(3));
                self.omissions.warnings.push(row.line.error(doubt).to_string());
            }
            model.openings.push(opening);
        }
        Ok(())
    }

    fn boundary(&self, row: &Row, [series, curves]: &[Tables; 2]) -> Result<Boundary> {
        let (length, flow) = (self.project.mesh_length, self.project.flow);
        let scaled = |points: Vec<[f64; 2]>, [across, up]: [f64; 2]| {
            Series::from(points.into_iter().map(|[x, y]| [x * across, y * up]).collect::<Vec<_>>())
        };
        Ok(match row.choice(2, "the type", &TYPES.map(|name| (name, name)))? {
            "WALL" => Boundary::Wall,
            "NORMAL_FLOW" => Boundary::NormalFlow(row.size(3, "the slope")?),
            "SPECIFIED_STAGE" => {
                Boundary::Stage(Series::constant(row.number(3, "the stage")? * length))
            }
            "TS_STAGE" => Boundary::Stage(scaled(self.series(series, row, 3)?, [1.0, length])),
            "SPECIFIED_FLOW" => Boundary::Flow(Series::constant(row.number(3, "the flow")? * flow)),
            "TS_FLOW" => Boundary::Flow(scaled(self.series(series, row, 3)?, [1.0, flow])),
            _ => Boundary::Rating(scaled(curves.curve(row, 3)?, [length, flow])),
        })
    }
}

/// Why a condition is unlikely to be what was meant.
fn doubt(row: &Row, boundary: &Boundary, bed: f64) -> Option<String> {
    match boundary {
        Boundary::NormalFlow(slope) if *slope == 0.0 => {
            Some("with a slope of 0 this edge is a wall".into())
        }
        Boundary::Rating(curve) => {
            let (&[low, least], &[high, _]) = (curve.points().first()?, curve.points().last()?);
            (bed > high || bed < low && least > 0.0).then(|| {
                format!(
                    "the rating curve {} runs from {low:.2} to {high:.2} m, which misses the bed at \
                     {bed:.2} m; it must be written in water levels, not depths",
                    quoted(row.fields[3])
                )
            })
        }
        _ => None,
    }
}
