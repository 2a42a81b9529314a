//! All that an integrator needs to go on later.

use serde::{Deserialize, Serialize};

use super::model::Model;
use crate::physics::hermite::Star;
use crate::physics::time_step::{Clock, ERA, TICK};

/// How far an integration has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// Every step that ends by this time has been taken.
    pub time: f64,
    /// Steps of the whole system, in each of which some particles were active.
    pub block_steps: u64,
    /// Steps of single particles.
    pub particle_steps: u64,
    /// The length of the last block step, which is the shortest step that any particle was on.
    pub last_step: f64,
    /// The wall-clock time that the steps took, without the first forces or any output.
    pub seconds: f64,
}

/// Relates the particles' clocks to time. Ticks count from the start of the integration.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Calendar {
    pub origin: f64,
    pub last_block: u128,
    /// The tick of [`Progress::time`].
    pub reached: u128,
}

impl Calendar {
    pub fn tick_at(&self, time: f64) -> u128 {
        ((time - self.origin) / TICK) as u128
    }

    pub fn time_at(&self, tick: u128) -> f64 {
        self.origin + tick as f64 * TICK
    }

    /// The tick of the last block, on the particles' clocks.
    pub fn last_in_era(&self) -> u64 {
        (self.last_block - self.era_start()) as u64
    }

    /// The tick from which the clocks count.
    pub fn era_start(&self) -> u128 {
        self.last_block - self.last_block % u128::from(ERA)
    }
}

/// Which particle of the input a star is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Label {
    pub id: u64,
    pub place: u32,
}

/// An integrator's exact state, on the host. See [`Hermite::resume`](super::Hermite::resume).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub(super) model: Model,
    pub(super) calendar: Calendar,
    pub(super) progress: Progress,
    pub(super) labels: Vec<Label>,
    pub(super) stars: Vec<Star>,
    pub(super) clocks: Vec<Clock>,
}
