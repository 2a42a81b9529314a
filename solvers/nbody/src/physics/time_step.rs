//! Block time steps, counted in whole ticks so that times compare exactly.
//!
//! Steps are powers of two, and each divides its particle's time. So all particles meet after every
//! longest step, an *era*, and their clocks start again from zero: a run has no limit to its length.

use serde::{Deserialize, Serialize};
use spelt::prelude::*;

use super::hermite::Sizes;
use super::{Force, Order};

/// The shortest step, 2^-63.
pub const TICK: f64 = 1.0 / (1u64 << 63) as f64;
/// The longest step, 2^-3, in ticks.
pub const ERA: u64 = 1 << 60;
/// 2^-23, GraviDy's shortest step.
pub const SHORT_STEP: f64 = 1.0 / (1u64 << 23) as f64;
/// The accuracy parameter of a first step, whatever η is.
const FIRST_ETA: f64 = 0.01;
/// The 6th-order criterion's own parameter, over √η. With the customary 4, some periodic orbits would
/// be less accurate than at the 4th order with the same η.
const SIXTH_ETA: f64 = 3.5;
/// In a crowd, the highest derivatives come from many weak passers-by, whose errors are small and do
/// not add up. So the parameter grows with the eighth root of their number beyond this, to a limit,
/// and for steps of up to twice Aarseth's. A binary's stay as they were.
const SMALL_CROWD: f64 = 512.0;
const MOST_CROWD_ETA: f64 = 5.5;
/// The share of that which a first step gets, having no crackle to be predicted with.
const FIRST_SHARE: f64 = 0.125;

/// A particle's time within the era and its next step, in ticks.
#[portable]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    pub time: u64,
    /// Zero if the particle cannot go on.
    pub step: u64,
}

#[portable]
impl Clock {
    /// When its step ends.
    pub fn due(self) -> u64 {
        self.time + self.step
    }

    /// The time from its own until the tick `now`.
    pub fn until(self, now: u64) -> f64 {
        (now - self.time) as i64 as f64 * TICK
    }
}

/// Chooses steps.
#[portable]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Criterion {
    pub order: Order,
    /// The accuracy parameter η.
    pub eta: f64,
    /// The rounding error of a sum of pulls, as a share of it or of a typical one. Where the pulls on
    /// a particle cancel, or its step is very short, ratios of such noise would shorten it without end.
    pub rounding: f64,
    pub typical_pull: f64,
    /// The least mass of a source.
    pub lightest: f64,
    /// From [`crowd_eta`].
    pub crowd_eta: f64,
}

/// The 6th-order criterion's own parameter among so many equal stars, over √η.
pub fn crowd_eta(stars: f64) -> f64 {
    (SIXTH_ETA * (stars / SMALL_CROWD).max(1.0).sqrt().sqrt().sqrt()).min(MOST_CROWD_ETA)
}

#[portable]
impl Criterion {
    /// The clock of a particle that starts out under `force`.
    pub fn first(&self, force: Force) -> Clock {
        let [a, j, s] = [force.acceleration, force.jerk, force.snap].map(|v| v.norm());
        // Without a ratio to go by, a particle starts on a short step, which soon grows.
        let limit = if a <= self.rounding * self.typical_pull {
            2.0 * SHORT_STEP
        } else if j == 0.0 && s == 0.0 {
            let shortest_fall = ((self.lightest / a).sqrt() / a).sqrt();
            (FIRST_ETA * shortest_fall).min(2.0 * SHORT_STEP)
        } else {
            match self.order {
                Order::Fourth => FIRST_ETA * a / j,
                Order::Sixth => FIRST_SHARE * SIXTH_ETA * a * (self.eta / (a * s + j * j)).sqrt(),
            }
        };
        Clock { time: 0, step: step_below(limit) }
    }

    /// The clock of a particle whose step has just ended.
    pub fn next(&self, clock: Clock, sizes: Sizes) -> Clock {
        let (time, h) = (clock.due() % ERA, clock.until(clock.due()));
        let wanted = step_below(h * self.growth(sizes));
        let may_double = time & (2 * clock.step - 1) == 0;
        Clock { time, step: wanted.min(if may_double { 2 * clock.step } else { clock.step }) }
    }

    /// Aarseth's step, or its 6th-order form, over the last one.
    fn growth(&self, [a, j, s, c, fourth, fifth]: Sizes) -> f64 {
        let (pulls, low) = (self.typical_pull + a, a * s + j * j);
        // Where large pulls cancel, j² / s still tells how large they are.
        let is_noise = |size: f64, gain: f64| {
            size * (s + c) <= gain * self.rounding * (pulls * (s + c) + j * j)
        };
        match self.order {
            Order::Fourth if s.max(c) <= self.rounding * pulls => f64::INFINITY,
            Order::Fourth => (self.eta * low / (j * c + s * s)).sqrt(),
            // The fit magnifies noise by about these factors.
            Order::Sixth if is_noise(c, 32.0) && is_noise(fourth, 192.0) => f64::INFINITY,
            // The derivatives that were summed say that the force has hardly changed.
            Order::Sixth if low <= 0.01 * self.rounding * pulls * pulls => f64::INFINITY,
            Order::Sixth => {
                // Each is the sixth power of a growth.
                let cube = |x: f64| x * x * x;
                let sixth =
                    |eta: f64| cube(eta * eta * self.eta) * (low / (c * fifth + fourth * fourth));
                let aarseth = cube(4.0 * self.eta * low / (j * c + s * s));
                rough_sixth_root(aarseth.min(sixth(self.crowd_eta)).max(sixth(SIXTH_ETA)))
            }
        }
    }
}

/// A number between the same two powers of two as the sixth root of `x`, which is all that a step
/// needs. Unlike `powf`, it has the same bits on every device.
#[portable]
fn rough_sixth_root(x: f64) -> f64 {
    // 1023 is the exponent's bias, and 1026 a multiple of 6.
    let exponent = ((x.to_bits() >> 52) as u32 & 0x7ff) + (1026 - 1023);
    if x > 0.0 { 1.5 * f64::from_bits(((exponent / 6 + (1023 - 171)) as u64) << 52) } else { x }
}

/// The longest step that is strictly shorter than `limit`; zero if there is none, or for a NaN.
#[portable]
fn step_below(limit: f64) -> u64 {
    let ticks = ((limit * (1.0 / TICK)).ceil() as u64).min(2 * ERA);
    if ticks <= 1 { 0 } else { 1 << (63 - (ticks - 1).leading_zeros()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rough_root_has_the_true_one_s_power_of_two() {
        let roots = [63.9, 64.0, 1.0, 0.99, 1.0 / 64.0, 0.0156, 0.0].map(rough_sixth_root);
        assert_eq!(roots, [1.5, 3.0, 1.5, 0.75, 0.75, 0.375, 0.0]);
    }

    #[test]
    fn steps_are_powers_of_two_strictly_below_their_limit() {
        let limits = [f64::INFINITY, 0.126, 0.125, 0.1, 2.0 * TICK, TICK, 0.0, f64::NAN];
        assert_eq!(limits.map(step_below), [ERA, ERA, ERA / 2, ERA / 2, 1, 0, 0, 0]);
    }
}
