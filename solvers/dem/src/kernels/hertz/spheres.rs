//! The contacts of a sphere with its neighbours in the table, one in each lane.

use spelt::prelude::*;
use spelt_kernels::Vec3;

use super::Neighbour;
use crate::kernels::Motion;
use crate::physics::hertz::{Contact, reduced};

#[portable]
pub fn vectors<T: Float>(lanes: Lanes<Vec3<T>>) -> Vec3<Lanes<T>> {
    Vec3::new(
        lanes.map(|vector| vector.x),
        lanes.map(|vector| vector.y),
        lanes.map(|vector| vector.z),
    )
}

#[portable]
pub fn splat<T: Float>(vector: Vec3<T>) -> Vec3<Lanes<T>> {
    vector.map(|x| Lanes::splat(x))
}

#[portable]
impl<T: Float> Contact<Lanes<T>> {
    /// With the length of the grain's own arm. Spheres at one place part along z.
    pub(super) fn of_spheres(
        (index, own): (usize, Motion<T>),
        near: Lanes<Neighbour<T>>,
        others: Lanes<Motion<T>>,
        scale: T,
    ) -> (Self, Lanes<T>) {
        let moved = splat(own.shift) - vectors(others.map(|other| other.shift));
        let offset = vectors(near.map(|neighbour| neighbour.offset)) + moved;
        let (a, b) = (
            Lanes::splat(own.radius * scale),
            others.map(|other| other.radius) * Lanes::splat(scale),
        );
        let distance = offset.norm();
        let (mut normal, is_centred) =
            (offset * distance.recip(), distance.is_at_most(Lanes::ZERO));
        if is_centred.is_any() {
            let up = near
                .map(|neighbour| if index < neighbour.index as usize { -T::ONE } else { T::ONE });
            normal = Vec3::select(is_centred, Vec3::new(Lanes::ZERO, Lanes::ZERO, up), normal);
        }
        // Rounding can make it 0 or a hair less.
        let overlap = (a + b - distance).abs();
        let half = Lanes::<T>::from_f64(0.5) * overlap;
        let surfaces =
            splat(own.spin) * (a - half) + vectors(others.map(|other| other.spin)) * (b - half);
        let velocity = (splat(own.velocity) - vectors(others.map(|other| other.velocity)))
            + normal.cross(surfaces);
        let mass = reduced(Lanes::splat(own.inverse_mass) + others.map(|other| other.inverse_mass));
        (Self { overlap, normal, velocity, radius: a * b / (a + b), mass }, a - half)
    }
}
