//! What a run does besides taking steps.

use serde::{Deserialize, Serialize};

use super::{Amount, Insertion, Packing};
use crate::error::{not_negative, positive, require};
use crate::{Error, Grain, Model, Result};

const MAX_STEPS: f64 = 1e15;
const MAX_OUTPUTS: f64 = 1e6;
const MAX_BED_CELLS: usize = 1024;

/// When a run inserts grains, writes and stops. Each time is rounded to a whole step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// When it ends.
    pub until: f64,
    /// What it writes.
    pub output: Output,
    /// The grains that it adds.
    pub insertions: Vec<Insertion>,
    /// For their places, sizes and orientations.
    pub seed: u64,
    /// Steers growth to make a dense packing, and ends the run when that is done.
    pub packing: Option<Packing>,
    /// What the walls are called in the log.
    pub wall_names: Vec<String>,
    /// What the shapes' files are called.
    pub shape_names: Vec<String>,
}

/// What a run writes as it goes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Output {
    /// The time between frames. With none, only the last is written.
    pub every: Option<f64>,
    /// The time between lines of the log; the default is a hundredth of the run.
    pub log_every: Option<f64>,
    /// The ids of grains whose positions are logged.
    pub track: Vec<u64>,
    /// How many cells the final bed's distance field has along its longest side; 0 for none.
    pub bed_cells: usize,
}

impl Default for Output {
    fn default() -> Self {
        Self { every: None, log_every: None, track: Vec::new(), bed_cells: 128 }
    }
}

impl Output {
    pub(crate) fn check(&self) -> Result<()> {
        self.every.map_or(Ok(()), |every| positive("every", every))?;
        self.log_every.map_or(Ok(()), |every| positive("log_every", every))?;
        require(
            self.bed_cells <= MAX_BED_CELLS,
            "bed_cells",
            self.bed_cells as f64,
            &format!("at most {MAX_BED_CELLS}"),
        )
    }
}

impl Plan {
    /// One that only runs to `until`.
    pub fn new(until: f64) -> Self {
        let (output, insertions, wall_names, shape_names) = Default::default();
        Self { until, output, insertions, seed: 0, packing: None, wall_names, shape_names }
    }

    pub(super) fn log_steps(&self, dt: f64) -> u64 {
        ((self.output.log_every.unwrap_or(self.until / 100.0) / dt).round() as u64).max(1)
    }

    /// Refuses a tracked id that neither `grains` nor those to be inserted can have.
    pub(crate) fn check_track(&self, grains: &[Grain]) -> Result<()> {
        let highest = grains.iter().map(|grain| grain.id).max().unwrap_or(0);
        let last = self.insertions.iter().fold(highest, |last, insertion| match insertion {
            Insertion { amount: Amount::Count(count), every: None, .. } => {
                last.saturating_add(*count)
            }
            _ => u64::MAX,
        });
        let is_known =
            |&id: &u64| (highest < id && id <= last) || grains.iter().any(|grain| grain.id == id);
        match self.output.track.iter().find(|id| !is_known(id)) {
            Some(id) => {
                Err(Error::invalid("track", format!("has {id}, which is the id of no grain")))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn check(&self, model: &Model) -> Result<()> {
        not_negative("until", self.until)?;
        let dt = model.settings.dt;
        if self.until / dt > MAX_STEPS {
            return Err(Error::invalid(
                "until",
                format!("is over {MAX_STEPS:e} steps of {dt:e} away"),
            ));
        }
        let is_reached = self.until == 0.0 || self.until >= 0.5 * dt;
        require(is_reached, "dt", dt, "no longer than the run")?;
        self.output.check()?;
        for (key, every) in [("every", self.output.every), ("log_every", self.output.log_every)] {
            if every.is_some_and(|every| self.until / every.max(dt) > MAX_OUTPUTS) {
                return Err(Error::invalid(key, "asks for over a million outputs"));
            }
        }
        self.packing.iter().try_for_each(|packing| packing.check(model))?;
        self.insertions.iter().try_for_each(|insertion| insertion.check(model))
    }
}
