//! Hertz-Mindlin contacts, with a rolling spring and a pull on the area of contact.

use spelt::prelude::*;
use spelt_kernels::Vec3;

use super::{Law, across, capped, is_worth_doing};

/// Two bodies that overlap, seen from the first. Seen from the second, every result is the same
/// but for its sign, to the bit.
#[portable]
#[derive(Clone, Copy)]
pub struct Contact<T> {
    pub overlap: T,
    /// Towards the first.
    pub normal: Vec3<T>,
    /// That of the first's surface, less that of the second's.
    pub velocity: Vec3<T>,
    /// The reduced radius and mass.
    pub radius: T,
    pub mass: T,
}

#[portable]
#[derive(Clone, Copy)]
pub struct Response<T> {
    /// Along the normal, and across it.
    pub push: T,
    pub shear: Vec3<T>,
    /// The tangential spring's new stretch.
    pub stretch: Vec3<T>,
    /// The push before cohesion takes from it.
    pressure: T,
    shear_stiffness: T,
}

/// The reduced mass, from the sum of the inverses. Two fixed bodies have none, and so no damping.
#[portable]
pub fn reduced<T: Real>(inverse: T) -> T {
    T::select(T::ZERO.is_less(inverse), inverse.recip(), T::ZERO)
}

#[portable]
impl<T: Real> Contact<T> {
    pub fn respond(self, law: Law<T>, stretch: Vec3<T>, dt: T) -> Response<T> {
        let area = self.radius * self.overlap;
        let (stiffness, shear_stiffness) =
            (law.normal_modulus * area.sqrt(), law.shear_modulus * area.sqrt());
        let (impedance, speed) = ((stiffness * self.mass).sqrt(), self.velocity.dot(self.normal));
        let elastic = T::from_f64(2.0 / 3.0) * stiffness * self.overlap;
        let pressure = elastic - law.normal_damping * impedance * speed;

        let slip = self.velocity - self.normal * speed;
        let (mut stretch, drag) =
            (across(stretch, self.normal) + slip * dt, slip * (law.shear_damping * impedance));
        let (shear, is_sliding) =
            capped(-(stretch * shear_stiffness + drag), law.friction * elastic);
        if is_worth_doing(is_sliding) {
            stretch = Vec3::select(is_sliding, -(shear + drag) * shear_stiffness.recip(), stretch);
        }
        Response { push: pressure - law.cohesion * area, shear, stretch, pressure, shear_stiffness }
    }

    /// The torque of the rolling spring on the first body, from the last one and the relative spin.
    pub fn roll(
        self,
        law: Law<T>,
        response: Response<T>,
        torque: Vec3<T>,
        spin: Vec3<T>,
        dt: T,
    ) -> Vec3<T> {
        let stiffness = response.shear_stiffness * self.radius * self.radius;
        let limit = law.rolling_friction * self.radius * response.pressure.abs();
        capped(across(torque - spin * (stiffness * dt), self.normal), limit).0
    }
}
