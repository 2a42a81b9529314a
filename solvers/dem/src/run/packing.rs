//! Dense random packings, after Lubachevsky and Stillinger (1990): agitated grains grow until they
//! nearly jam. They are then stilled, and squeezed until their contacts hold.

use serde::{Deserialize, Serialize};

use crate::error::require;
use crate::{Engine, Error, Model, Result, Simulation, Thermostat};

/// The steps between two looks at the overlap.
pub const BLOCK: u64 = 20;
/// Growth backs off this often, each time to go on at half the rate.
const RETREATS: u32 = 8;
/// The share by which still grains grow in a step, and that of the overlap at which they stop.
const SQUEEZE: f64 = 4e-6;
const HELD: f64 = 0.6;

/// Steers a model's growth and thermostat until its grains jam.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Packing {
    /// The share of the smallest diameter by which grains may overlap before growth backs off.
    pub overlap: f64,
}

impl Default for Packing {
    fn default() -> Self {
        Self { overlap: 0.005 }
    }
}

/// How far a packing has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    retreats: u32,
    is_still: bool,
}

impl Packing {
    pub(crate) fn check(&self, model: &Model) -> Result<()> {
        let settings = &model.settings;
        let is_growing = settings.growth.is_some_and(|growth| growth.rate > 0.0);
        if settings.engine != Engine::Impulse
            || settings.domain.is_none()
            || !is_growing
            || settings.thermostat.is_none()
        {
            return Err(Error::invalid(
                "packing",
                "needs the impulse engine, a [domain], a [growth] and a [thermostat]",
            ));
        }
        require(
            self.overlap > 0.0 && self.overlap <= 0.05,
            "overlap",
            self.overlap,
            "above 0 and at most 0.05",
        )
    }

    /// Acts on a block of steps, and tells whether the packing is done. `radius` is the least.
    pub(super) fn steer(
        &self,
        stage: &mut Stage,
        simulation: &mut Simulation,
        radius: f64,
    ) -> Result<bool> {
        let (scale, settings) = (simulation.progress().scale, &simulation.model().settings);
        let (rate, dt) = (settings.growth.map_or(0.0, |growth| growth.rate), settings.dt);
        let limit = self.overlap * 2.0 * radius * scale * if stage.is_still { HELD } else { 1.0 };
        let is_jammed = simulation.contacts(0.0)?.max_overlap > limit;
        if stage.is_still {
            return Ok(is_jammed || scale >= 1.0);
        }
        if scale >= 1.0 || (!is_jammed && rate < 0.0 && stage.retreats == RETREATS) {
            stage.is_still = true;
            simulation.set_growth_rate(SQUEEZE / dt)?;
            simulation.set_thermostat(Some(Thermostat { temperature: 0.0, time: dt }))?;
        } else if is_jammed && rate > 0.0 {
            stage.retreats += 1;
            simulation.set_growth_rate(-0.5 * rate)?;
        } else if !is_jammed && rate < 0.0 {
            simulation.set_growth_rate(-rate)?;
        }
        Ok(false)
    }
}
