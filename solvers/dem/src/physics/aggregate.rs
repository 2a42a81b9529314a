//! Several bodies that move as one.

use spelt::portable;
use spelt_kernels::Mat3;

use crate::geometry::V3;

/// A mass of 0 stands for one that cannot be moved.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Aggregate {
    pub mass: f64,
    pub centre: V3,
    pub inertia: Mat3<f64>,
    pub velocity: V3,
    pub spin: V3,
}

#[portable]
impl Aggregate {
    /// The rigid motion that has the momentum and the angular momentum of both.
    pub fn join(self, other: Self) -> Self {
        let (mass, apart) = (self.mass + other.mass, other.centre - self.centre);
        let (share, closing) = (other.mass / mass, other.velocity - self.velocity);
        let reduced = self.mass * share;
        let orbit = Mat3::identity() * apart.norm_squared() - Mat3::outer(apart, apart);
        let inertia = self.inertia + other.inertia + orbit * reduced;
        let momentum =
            self.inertia * self.spin + other.inertia * other.spin + apart.cross(closing) * reduced;
        Self {
            mass,
            centre: self.centre + apart * share,
            inertia,
            velocity: self.velocity + closing * share,
            spin: inertia.inverse() * momentum,
        }
    }

    pub fn inverse_mass(self) -> f64 {
        if self.mass > 0.0 { self.mass.recip() } else { 0.0 }
    }

    /// The change of spin that an angular impulse makes.
    pub fn turn(self, moment: V3) -> V3 {
        if self.mass > 0.0 { self.inertia.inverse() * moment } else { V3::ZERO }
    }
}
