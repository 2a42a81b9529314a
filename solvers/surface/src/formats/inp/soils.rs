//! `[2D_INFILTRATION_DEFAULTS]` and `[2D_INFILTRATION]`.

use spelt_io::Result;

use super::Reader;
use super::calendar::{DAY, HOUR};
use super::ground::Tags;
use super::options::Switches;
use super::sections::Row;
use crate::{Model, Soil};

const METHODS: [&str; 7] = [
    "NONE",
    "CONSTANT",
    "HORTON",
    "MODIFIED_HORTON",
    "GREEN_AMPT",
    "MODIFIED_GREEN_AMPT",
    "CURVE_NUMBER",
];

impl Reader<'_> {
    /// A cell's own row comes before its tag's, and that before the row for `*`.
    pub(super) fn soils(
        &mut self,
        model: &mut Model,
        tags: &Tags,
        switches: &Switches,
    ) -> Result<()> {
        let (sections, cells) = (self.sections, model.mesh.cell_count());
        let defaults = || sections.rows("2D_INFILTRATION_DEFAULTS");
        if defaults().chain(sections.rows("2D_INFILTRATION")).next().is_none() {
            return Ok(());
        }
        let everywhere =
            sections.setting("2D_INFILTRATION_DEFAULTS", "*").filter(|_| switches.has_default_soil);
        model.soils = vec![everywhere.map_or(Ok(Soil::SEALED), |row| self.soil(&row))?; cells];
        for row in defaults().filter(|row| row.word(0) != "*") {
            let soil = self.soil(&row)?;
            match tags.cells.get(&row.word(0)) {
                Some(tagged) => tagged.iter().for_each(|&cell| model.soils[cell] = soil),
                None => self
                    .omissions
                    .warnings
                    .push(row.error(0, "the tag", "which no triangle has").to_string()),
            }
        }
        for row in sections.rows("2D_INFILTRATION") {
            let cell =
                row.index(0, "the cell", cells + 1).ok().and_then(|cell| cell.checked_sub(1));
            let cause = || format!("but in this section cells are numbered from 1 to {cells}");
            model.soils[cell.ok_or_else(|| row.error(0, "the cell", &cause()))?] =
                self.soil(&row)?;
        }
        Ok(())
    }

    fn soil(&mut self, row: &Row) -> Result<Soil> {
        row.at_most(8)?;
        let unit = self.project.depth;
        let rate = |k, name| row.size(k, name).map(|rate| rate * unit / HOUR);
        // The destination may follow the last parameter that is given.
        let is_destination =
            |k| matches!(&*row.word(k), "LOST" | "SUBCATCH_AQUIFER" | "AQUIFER_2D");
        let optional = |k, name| match is_destination(k) {
            true => Ok(None),
            false => row.optional_size(k, name).map(|size| size.filter(|&size| size > 0.0)),
        };
        let soil = match row.choice(1, "the method", &METHODS.map(|name| (name, name)))? {
            "NONE" => Soil::SEALED,
            "CONSTANT" => Soil::constant(rate(2, "the rate")?),
            method @ ("HORTON" | "MODIFIED_HORTON") => {
                let law = if method == "HORTON" { Soil::horton } else { Soil::modified_horton };
                let (first, last) = (rate(2, "the first rate")?, rate(3, "the last rate")?);
                let soil = law(first, last, row.size(4, "the decay")? / HOUR);
                let soil =
                    optional(5, "the drying time")?.map_or(soil, |days| soil.drying_in(days * DAY));
                optional(6, "the largest volume")?.map_or(soil, |room| soil.holding(room * unit))
            }
            "CURVE_NUMBER" => {
                self.omissions.lacks(row.line, "infiltration by CURVE_NUMBER");
                Soil::SEALED
            }
            _ => {
                let (suction, deficit) =
                    (row.size(2, "the suction")? * unit, row.size(4, "the deficit")?);
                Soil::green_ampt(suction, rate(3, "the conductivity")?, deficit)
            }
        };
        soil.check().map(|()| soil).map_err(|cause| row.line.error(cause))
    }
}
