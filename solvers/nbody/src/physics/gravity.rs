//! Newton's law for one pair, with Plummer softening.

use std::ops::Add;

use serde::{Deserialize, Serialize};
use spelt::prelude::*;

use super::Vec3;

/// ε² for [`Force::add_pull`] in `f64`: never quite zero, so that a body's pull on itself is a finite
/// number times a zero vector, and the inner loop needs no test for it. The floor changes no bit
/// of a pair that is more than 1e-52 apart.
pub fn squared_softening(softening: f64) -> f64 {
    (softening * softening).max(1e-121)
}

/// The order of a Hermite scheme.
#[portable]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    /// GraviDy's scheme, from the acceleration and the jerk.
    Fourth,
    /// That of Nitadori and Makino (2008), which also needs the snap.
    Sixth,
}

impl Order {
    /// 4 or 6.
    pub fn number(self) -> u8 {
        if self == Self::Sixth { 6 } else { 4 }
    }
}

/// What a force depends on.
#[portable]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
// A GPU then loads it 16 bytes at a time.
#[repr(C, align(16))]
pub struct Body<T = f64> {
    /// Where it is.
    pub position: Vec3<T>,
    /// Its mass, times G.
    pub mass: T,
    /// The rate of change of `position`.
    pub velocity: Vec3<T>,
    /// The rate of change of `velocity`, which only the snap depends on.
    pub acceleration: Vec3<T>,
}

#[portable]
impl<T: Real> Body<T> {
    /// This body as `other` sees it.
    pub fn relative_to(self, other: Self) -> Self {
        Self {
            position: self.position - other.position,
            mass: self.mass,
            velocity: self.velocity - other.velocity,
            acceleration: self.acceleration - other.acceleration,
        }
    }
}

/// The force on a unit mass, and its rates of change.
#[portable]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Force<T = f64> {
    /// Σ m r / s³, where r leads to a source and s² = r² + ε².
    pub acceleration: Vec3<T>,
    /// Its first derivative.
    pub jerk: Vec3<T>,
    /// Its second derivative, or zero at the 4th order.
    pub snap: Vec3<T>,
}

#[portable]
fn dot_add<T: Real>(a: Vec3<T>, b: Vec3<T>, start: T) -> T {
    a.z.mul_add(b.z, a.y.mul_add(b.y, a.x.mul_add(b.x, start)))
}

#[portable]
fn fused_dot<T: Real>(a: Vec3<T>, b: Vec3<T>) -> T {
    a.z.mul_add(b.z, a.y.mul_add(b.y, a.x * b.x))
}

#[portable]
impl<T: Real> Force<T> {
    /// The force of no sources.
    pub fn zero() -> Self {
        let zero = Vec3::splat(T::ZERO);
        Self { acceleration: zero, jerk: zero, snap: zero }
    }

    /// This force plus the pull of `source`, which is [relative to](Body::relative_to) the target.
    /// `eps2` is from [`squared_softening`].
    pub fn add_pull(self, source: Body<T>, eps2: T, order: Order) -> Self {
        let Body { position: r, mass, velocity: u, acceleration: b } = source;
        let inverse = dot_add(r, r, eps2).fast_rsqrt();
        let inverse_squared = inverse * inverse;
        let (strength, steepness) =
            (mass * inverse * inverse_squared, T::from_f64(-3.0) * inverse_squared);
        // The rate of change of `strength`, as a share of it.
        let approach = fused_dot(r, u) * steepness;
        let turn = r.mul_add(approach, u);
        let snap = match order {
            Order::Fourth => self.snap,
            Order::Sixth => {
                let bend = dot_add(r, b, fused_dot(u, u)) * steepness;
                let bend = (approach * T::from_f64(-1.0 / 3.0)).mul_add(approach, bend);
                r.mul_add(bend, turn.mul_add(approach + approach, b)).mul_add(strength, self.snap)
            }
        };
        Self {
            acceleration: r.mul_add(strength, self.acceleration),
            jerk: turn.mul_add(strength, self.jerk),
            snap,
        }
    }
}

#[portable]
impl Add for Force {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            acceleration: self.acceleration + other.acceleration,
            jerk: self.jerk + other.jerk,
            snap: self.snap + other.snap,
        }
    }
}
