//! What a run is asked to do.

use serde::{Deserialize, Serialize};

use crate::{Error, Parameters, Result};

/// More outputs than this are a slip of the hand, and would fill the disk.
const MOST_OUTPUTS: f64 = 1e6;

/// The settings of a [`Run`](super::Run). But for the order, the defaults are GraviDy's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The physics and the accuracy.
    pub parameters: Parameters,
    /// The time at which the run ends. It is not a duration.
    pub end_time: f64,
    /// The time between outputs.
    pub interval: f64,
    /// Whether to write `P.radii`.
    pub writes_radii: bool,
    /// Whether to write `P.all.snap_K`.
    pub writes_all_data: bool,
    /// The relative energy error above which an output ends the run with [`Error::EnergyLimit`].
    pub energy_limit: Option<f64>,
    /// For `P.info`: where the cluster came from.
    pub input_name: String,
    /// For `P.info`: whether the caller shows the log on the screen.
    pub prints_to_screen: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            parameters: Parameters::default(),
            end_time: 1.0,
            interval: 0.125,
            writes_radii: false,
            writes_all_data: false,
            energy_limit: None,
            input_name: String::new(),
            prints_to_screen: false,
        }
    }
}

impl Settings {
    /// Checks them for a run that is now at `time`.
    pub(super) fn check(&self, time: f64) -> Result<()> {
        let Self { end_time, interval, energy_limit, .. } = *self;
        self.parameters.check()?;
        let not_before = format!("finite and not before the start, t = {time}");
        Error::require(end_time >= time, "the end time", end_time, &not_before)?;
        Error::require(interval > 0.0, "the output interval", interval, "finite and positive")?;
        let is_ample =
            (end_time - time) / interval <= MOST_OUTPUTS && end_time + interval > end_time;
        let ample = "long enough for at most a million outputs, each at a time of its own";
        Error::require(is_ample, "the output interval", interval, ample)?;
        energy_limit.map_or(Ok(()), |limit| {
            Error::require(limit > 0.0, "the energy limit", limit, "finite and positive")
        })
    }
}
