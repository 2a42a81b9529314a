//! The predictors and correctors of the Hermite schemes.

use serde::{Deserialize, Serialize};
use spelt::prelude::*;

use super::{Body, Force, Jet, Order, Vec3};
use crate::Particle;

/// A particle at the end of its last step.
#[portable]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[repr(C, align(16))]
pub struct Star {
    pub position: Vec3,
    pub mass: f64,
    pub velocity: Vec3,
    /// What rounding left out of the position, for the next step to add. A close pair far from the
    /// origin would otherwise lose more energy to rounding than a small η saves.
    carry: Vec3,
    /// At the 4th order its snap is fitted, as the next two derivatives always are.
    pub force: Force,
    crackle: Vec3,
    pop: Vec3,
    /// What outside forces have done on its unit mass, and the rate at which they do it.
    pub work: f64,
    power: Jet,
}

/// A star as it is predicted to move.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Path {
    pub mass: f64,
    pub position: Jet<Vec3>,
    pub velocity: Jet<Vec3>,
}

/// The lengths of the acceleration's derivatives at the end of a step h, from the 0th up, as far as
/// the scheme knows them. Each keeps its power of h, so that nothing is divided by a step.
pub type Sizes = [f64; 6];

impl From<&Particle> for Star {
    fn from(&Particle { mass, position, velocity, .. }: &Particle) -> Self {
        Self { position: position.into(), mass, velocity: velocity.into(), ..Self::default() }
    }
}

/// 1 / h. A step of no length fits no derivatives.
#[portable]
fn rate_of(h: f64) -> f64 {
    if h > 0.0 { 1.0 / h } else { 0.0 }
}

#[portable]
impl Star {
    /// Derivative `first` of the position `h` later, from the Taylor series up to derivative `last`.
    /// For the position itself, it gives the change.
    fn series(&self, first: usize, last: usize, h: f64) -> Vec3 {
        let Force { acceleration, jerk, snap } = self.force;
        let terms = [self.carry, self.velocity, acceleration, jerk, snap, self.crackle, self.pop];
        let mut sum = terms[last];
        // Unlike a loop, `map` is sure to be unrolled.
        [5, 4, 3, 2, 1, 0].map(|k: usize| {
            if first <= k && k < last {
                sum = sum.mul_add(h * (1.0 / (k + 1 - first) as f64), terms[k]);
            }
        });
        sum
    }

    /// The star `h` later, as a source.
    pub fn predict(&self, order: Order, h: f64) -> Body {
        let body = |last: usize| Body {
            position: self.position + self.series(0, last, h),
            mass: self.mass,
            velocity: self.series(1, last, h),
            acceleration: self.series(2, last, h),
        };
        if order == Order::Sixth { body(5) } else { body(3) }
    }

    /// The star `h` later, from all that is known of it. A force that depends on the velocity would
    /// lose an order with the scheme's own predictor.
    pub fn path(&self, h: f64) -> Path {
        let [moved, velocity, acceleration, jerk] =
            [0, 1, 2, 3].map(|k: usize| self.series(k, 6, h));
        Path {
            mass: self.mass,
            position: Jet { value: self.position + moved, rate: velocity, curve: acceleration },
            velocity: Jet { value: velocity, rate: acceleration, curve: jerk },
        }
    }

    /// The star `h` later, given the `force` that it feels at its predicted place.
    pub fn correct(&self, order: Order, force: Force, h: f64) -> (Self, Sizes) {
        let (moved, star, sizes) = match order {
            Order::Fourth => self.correct_fourth(force, h),
            Order::Sixth => self.correct_sixth(force, h),
        };
        let position = self.position + moved;
        (Self { position, carry: moved - (position - self.position), ..star }, sizes)
    }

    fn correct_fourth(&self, force: Force, h: f64) -> (Vec3, Self, Sizes) {
        let loss = self.force.acceleration - force.acceleration;
        let (old_jerk, jerk) = (self.force.jerk * h, force.jerk * h);
        let snap = loss * -6.0 - (old_jerk * 4.0 + jerk * 2.0);
        let crackle = loss * 12.0 + (old_jerk + jerk) * 6.0;

        let predicted = (self.series(0, 3, h), self.series(1, 3, h));
        let moved = crackle.mul_add(0.2, snap).mul_add(h * h * (1.0 / 24.0), predicted.0);
        let velocity = crackle.mul_add(0.25, snap).mul_add(h * (1.0 / 6.0), predicted.1);
        let [a, j, s, c] = [force.acceleration, jerk, snap + crackle, crackle].map(|v| v.norm());
        let rate = rate_of(h);
        let force = Force { snap: (snap + crackle) * (rate * rate), ..force };
        let crackle = crackle * (rate * rate * rate);
        (moved, Self { velocity, force, crackle, ..*self }, [a, j, s, c, 0.0, 0.0])
    }

    fn correct_sixth(&self, force: Force, h: f64) -> (Vec3, Self, Sizes) {
        let old = self.force;
        let both = |new: Vec3, old: Vec3, scale: f64| ((new + old) * scale, (new - old) * scale);
        let (a_sum, a_change) = both(force.acceleration, old.acceleration, 1.0);
        let (j_sum, j_change) = both(force.jerk, old.jerk, h);
        let (s_sum, s_change) = both(force.snap, old.snap, h * h);

        let velocity = self.velocity + (a_sum * 0.5 + (s_sum * (1.0 / 120.0) - j_change * 0.1)) * h;
        let bend = (j_sum * (1.0 / 120.0) - a_change * 0.1) * h;
        let moved = ((velocity + self.velocity) * 0.5 + bend).mul_add(h, self.carry);

        // The quintic that fits both ends, at the middle of the step and then at its end.
        let third = j_sum * 15.0 - a_change * 30.0 - s_change * 1.5;
        let fourth = s_sum * 6.0 - j_change * 12.0;
        let fifth = a_change * 720.0 - j_sum * 360.0 + s_change * 60.0;
        let (third, fourth) = (third + fourth * 0.5 + fifth * 0.125, fourth + fifth * 0.5);
        let rate = rate_of(h);
        let (crackle, pop) = (third * rate.powi(3), fourth * rate.powi(4));
        let all = [force.acceleration, force.jerk * h, force.snap * (h * h), third, fourth, fifth];
        (moved, Self { velocity, force, crackle, pop, ..*self }, all.map(|v| v.norm()))
    }

    /// Adds the work of a step `h`, at whose end outside forces have this `power`.
    pub fn with_power(self, order: Order, power: Jet, h: f64) -> Self {
        let (sum, change) = (power + self.power, power - self.power);
        let higher = match order {
            Order::Fourth => change.rate * (-1.0 / 12.0),
            Order::Sixth => sum.curve * h * (1.0 / 120.0) - change.rate * 0.1,
        };
        Self { work: self.work + h * (0.5 * sum.value + h * higher), power, ..self }
    }

    /// Whether it holds no NaN and no infinity.
    pub fn is_finite(&self) -> bool {
        let Self { position, velocity, force, .. } = *self;
        [position, velocity, force.acceleration, force.jerk, force.snap]
            .iter()
            .fold(true, |all, v| all & v.x.is_finite() & v.y.is_finite() & v.z.is_finite())
    }
}
