//! Infiltration.

use serde::{Deserialize, Serialize};
use spelt::prelude::*;

/// How much water a kind of ground takes in. Rates are in m/s, and depths in metres.
#[portable]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Soil {
    /// The rate of soaked ground.
    final_rate: f64,
    /// What dry ground takes beyond that.
    extra_rate: f64,
    decay: f64,
    recovery: f64,
    /// The most that it can hold.
    room: f64,
    suction: f64,
    /// Positive only for Green-Ampt.
    deficit: f64,
    decays_by_excess: bool,
}

/// What the ground of one cell remembers.
#[portable]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wetness {
    /// The depth of water that it holds.
    pub held: f64,
    /// How much of Horton's extra rate is used up.
    pub spent_rate: f64,
}

impl Soil {
    /// Ground that takes nothing.
    pub const SEALED: Self = Self::constant(0.0);

    /// Ground that always takes `rate`.
    pub const fn constant(rate: f64) -> Self {
        Self {
            final_rate: rate,
            extra_rate: 0.0,
            decay: 0.0,
            recovery: 0.0,
            room: f64::MAX,
            suction: 0.0,
            deficit: 0.0,
            decays_by_excess: false,
        }
    }

    /// Horton's law: under ponded water the rate falls from `first` to `last` as e^(-`decay` t).
    pub fn horton(first: f64, last: f64, decay: f64) -> Self {
        Self { extra_rate: first - last, decay, ..Self::constant(last) }
    }

    /// Akan's form of Horton's law, in which only water beyond the last rate lowers the rate.
    pub fn modified_horton(first: f64, last: f64, decay: f64) -> Self {
        Self { decays_by_excess: true, ..Self::horton(first, last, decay) }
    }

    /// Green and Ampt's sharp front. The depth of ponded water adds to the `suction`.
    pub fn green_ampt(suction: f64, conductivity: f64, deficit: f64) -> Self {
        Self { suction, deficit, ..Self::constant(conductivity) }
    }

    /// The same ground, which regains 98 % of its capacity in `seconds` with no water.
    pub fn drying_in(self, seconds: f64) -> Self {
        Self { recovery: 50f64.ln() / seconds, ..self }
    }

    /// The same ground, which holds at most a depth of `room`.
    pub fn holding(self, room: f64) -> Self {
        Self { room, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let Self { final_rate, extra_rate, decay, recovery, room, suction, deficit, .. } = *self;
        let numbers = [final_rate, decay, recovery, suction, room.min(1.0)];
        if !numbers.iter().all(|x| (0.0..=1e9).contains(x)) {
            Err("infiltration parameters must be from 0 to 1e9".into())
        } else if !(0.0..=1e9).contains(&extra_rate) {
            Err("Horton's first rate must be at least his last".into())
        } else if !(0.0..=1.0).contains(&deficit) {
            Err("the moisture deficit must be from 0 to 1".into())
        } else {
            Ok(())
        }
    }
}

/// (1 - e^-x) / x, to third order, and never above 1 / x.
#[portable]
fn mean_decay(x: f64) -> f64 {
    let series = 1.0 + x * (0.5 + x / 6.0);
    series / (1.0 + x * series)
}

#[portable]
impl Soil {
    /// The depth that it can take in `step` seconds, from water of this `depth`.
    pub fn capacity(self, wetness: Wetness, depth: f64, step: f64) -> f64 {
        let mut most = self.final_rate * step;
        if self.deficit > 0.0 {
            // The midpoint rule, which stays finite on dry ground.
            let (half, pull) = (wetness.held - 0.5 * most, (self.suction + depth) * self.deficit);
            most = (half * half + 2.0 * most * (wetness.held + pull)).sqrt() - half;
        } else if self.extra_rate > 0.0 {
            most += (self.extra_rate - wetness.spent_rate) * step * mean_decay(self.decay * step);
        }
        most.min(self.room - wetness.held).max(0.0)
    }

    /// Its state after it has `taken` part of its `capacity`.
    pub fn after(self, wetness: Wetness, taken: f64, capacity: f64, step: f64) -> Wetness {
        if taken <= 0.0 && self.recovery > 0.0 {
            let kept = 1.0 - self.recovery * step * mean_decay(self.recovery * step);
            return Wetness { held: wetness.held * kept, spent_rate: wetness.spent_rate * kept };
        }
        let mut spent_rate = wetness.spent_rate;
        if self.decays_by_excess {
            spent_rate += self.decay * (taken - self.final_rate * step).max(0.0);
        } else if self.extra_rate > 0.0 && taken > 0.0 {
            // Time on Horton's curve passes only as fast as the water comes.
            let elapsed = self.decay * step * taken / capacity;
            spent_rate += (self.extra_rate - spent_rate) * elapsed * mean_decay(elapsed);
        }
        Wetness { held: wetness.held + taken, spent_rate: spent_rate.min(self.extra_rate) }
    }
}
