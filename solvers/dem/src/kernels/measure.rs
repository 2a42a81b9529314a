//! Sums over the grains and their contacts, in `f64`.

use serde::Serialize;
use spelt::Result;
use spelt::prelude::*;

use super::{Lists, World};
use crate::geometry::V3;
use crate::physics::widen;

/// Sums over the grains that are free to move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Totals {
    /// How many there are.
    pub grains: usize,
    /// How many of those are asleep.
    pub sleepers: usize,
    /// Their mass.
    pub mass: f64,
    /// Their centre of mass.
    pub centre: [f64; 3],
    /// Their momentum.
    pub momentum: [f64; 3],
    /// The kinetic energy of their velocities.
    pub linear_energy: f64,
    /// That of their spins.
    pub angular_energy: f64,
}

impl Totals {
    /// The kinetic energy.
    pub fn energy(&self) -> f64 {
        self.linear_energy + self.angular_energy
    }
}

/// The contacts, found afresh from the positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Contacts {
    /// Those between grains. Each point of a shape that touches counts as one.
    pub pairs: usize,
    /// Those with walls.
    pub walls: usize,
    /// The deepest overlap of either kind.
    pub max_overlap: f64,
    /// The mean overlap between grains.
    pub mean_overlap: f64,
    /// The root mean square of the speed at which grains in contact approach each other.
    pub approach: f64,
}

impl<T: Float> World<T> {
    pub fn totals(&self) -> Result<Totals> {
        let (motions, anchors, rests) =
            (&self.grains.motions, &self.grains.anchors, &self.grains.rests);
        let (forms, scale, sums) = (&self.geometry.forms, self.scale, (Sum, Sum, Each(Sum)));
        let (moment, momentum, sums) =
            parallel_reduce!(self.space, "totals", 0..self.grains.count, sums, |i| {
                let motion = motions[i];
                if motion.inverse_mass == T::ZERO {
                    return (V3::ZERO, V3::ZERO, [0.0; 5]);
                }
                let (body, mass) = (
                    anchors.body(i, widen(motion.shift), scale),
                    motion.inverse_mass.to_f64().recip(),
                );
                let (velocity, spin) = (
                    widen(motion.velocity),
                    body.rotation.inverse().apply(widen(motion.spin)) * body.radius,
                );
                let energies =
                    [velocity.norm_squared(), spin.dot(forms[body.form as usize].inertia * spin)];
                let asleep = if !rests.is_empty() && rests[i].is_asleep() { 1.0 } else { 0.0 };
                (
                    body.position * mass,
                    velocity * mass,
                    [1.0, asleep, mass, 0.5 * mass * energies[0], 0.5 * mass * energies[1]],
                )
            })?;
        let [grains, sleepers, mass, linear_energy, angular_energy] = sums;
        Ok(Totals {
            grains: grains as usize,
            sleepers: sleepers as usize,
            mass,
            centre: (moment / mass.max(f64::MIN_POSITIVE)).into(),
            momentum: momentum.into(),
            linear_energy,
            angular_energy,
        })
    }

    /// Those of `lists` whose gap is under `tolerance`. The lists must be half, with no table, and
    /// just built.
    pub fn contacts(&self, lists: &Lists, tolerance: f64) -> Result<Contacts> {
        let (motions, anchors, geometry) =
            (&self.grains.motions, &self.grains.anchors, &self.geometry);
        let (links, scale) = (&lists.links, self.scale);
        let (deepest, sums) =
            parallel_reduce!(self.space, "contacts", 0..lists.count, (Max, Each(Sum)), |k| {
                let link = links[k];
                let (a, b) = (link.grain as usize, link.partner());
                let touch = geometry.touch(
                    link,
                    anchors.body(a, V3::ZERO, scale),
                    anchors.body(b, V3::ZERO, scale),
                    true,
                );
                if touch.gap >= tolerance {
                    return (0.0, [0.0; 4]);
                }
                let at = |grain: usize, arm: V3| {
                    widen(motions[grain].velocity) + widen(motions[grain].spin).cross(arm)
                };
                let approach =
                    (at(a, touch.arms[0]) - at(b, touch.arms[1])).dot(touch.normal).min(0.0);
                let overlap = (-touch.gap).max(0.0);
                (
                    overlap,
                    if link.is_wall() {
                        [0.0, 1.0, 0.0, 0.0]
                    } else {
                        [1.0, 0.0, overlap, approach * approach]
                    },
                )
            })?;
        let [pairs, walls, overlaps, squares] = sums;
        Ok(Contacts {
            pairs: pairs as usize,
            walls: walls as usize,
            max_overlap: deepest.max(0.0),
            mean_overlap: overlaps / pairs.max(1.0),
            approach: (squares / pairs.max(1.0)).sqrt(),
        })
    }
}

/// Where a grain is and how it moves, for kernels of your own.
#[portable]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Kinematics {
    /// That of its centre of mass.
    pub position: V3,
    /// That of its centre of mass.
    pub velocity: V3,
    /// Its angular velocity.
    pub spin: V3,
    /// Its present radius; 0 if it has been removed.
    pub radius: f64,
}

impl<T: Float> World<T> {
    /// By serial number, of which there are `serials`.
    pub fn kinematics(&self, serials: usize) -> Result<View<Kinematics>> {
        let (space, places, motions) =
            (&self.space, &self.grains.anchors.places, &self.grains.motions);
        let (mut slots, scale) = (View::<u32>::zeros(space, "slots", serials)?, self.scale);
        let slot_of = slots.atomic();
        parallel_for!(space, "find grains", 0..self.grains.count, |i| slot_of
            [places[i].serial as usize]
            .store(i as u32 + 1))?;
        let mut all = View::<Kinematics>::zeros(space, "kinematics", serials)?;
        parallel_for!(space, "kinematics", 0..serials, |serial| {
            if slots[serial] != 0 {
                let (place, motion) =
                    (places[slots[serial] as usize - 1], motions[slots[serial] as usize - 1]);
                let (position, radius) =
                    (place.position + widen(motion.shift), place.radius * scale);
                all[serial] = Kinematics {
                    position,
                    velocity: widen(motion.velocity),
                    spin: widen(motion.spin),
                    radius,
                };
            }
        })?;
        Ok(all)
    }
}
