//! One step: the forces of the links, then those of the table with the motion, then the clock.

use std::ops::Range;

use spelt::Result;
use spelt::prelude::*;
use spelt_kernels::Vec3;

use super::spheres::{splat, vectors};
use super::{Clock, Hertz, Spring};
use crate::geometry::V3;
use crate::kernels::memory::is_zero;
use crate::kernels::{Anchors, Grains, Lists, Motion, World};
use crate::physics::hertz::{Contact, reduced};
use crate::physics::{Law, narrow, widen};

/// A range with no axes has one point.
const ONCE: [Range<usize>; 0] = [];

/// Neighbours are tested so many at a time, which lets a GPU load them together.
const GROUP: usize = 4;

impl<T: Float + Default> Hertz<T> {
    pub(super) fn wind(&mut self, start: Clock) -> Result<()> {
        let Self { clock, has_strayed: [there, back], is_halted, spare, .. } = self;
        parallel_for!(spare.space(), "hertz: wind", ONCE, |[]| {
            clock[[]] = start;
            there[[]] = 0;
            back[[]] = 0;
            is_halted[[]] = false;
        })
    }

    /// Two steps: to the spare motions, and back. A step after the clock has stopped only copies.
    pub(super) fn step_twice(&mut self, space: &ExecSpace, world: &mut World<T>) -> Result<()> {
        for is_back in [false, true] {
            if !self.points.is_empty() {
                self.count_points(space, world)?;
            }
            self.pull_links(space, world, is_back)?;
            self.move_grains(space, world, is_back)?;
            if self.has_moving_walls {
                let (poses, clock, has_strayed) =
                    (&mut world.geometry.poses, &self.clock, &self.has_strayed[0]);
                parallel_for!(space, "hertz: walls", 0..poses.len(), |wall| {
                    if !clock[[]].during(is_back, has_strayed[[]]).has_stopped() {
                        poses[wall] = poses[wall].stepped();
                    }
                })?;
            }
        }
        let Self { clock, has_strayed: [there, back], is_halted, .. } = self;
        parallel_for!(space, "hertz: clock", ONCE, |[]| {
            let now = clock[[]].ticked(there[[]] != 0).ticked(back[[]] != 0);
            clock[[]] = now;
            is_halted[[]] = now.has_stopped();
        })
    }

    /// The points of a face share its mass, or each would damp the whole of the impact.
    fn count_points(&mut self, space: &ExecSpace, world: &World<T>) -> Result<()> {
        let (Self { points, springs, link_count, .. }, Lists { links, starts, .. }) =
            (self, &world.lists);
        parallel_for!(space, "hertz: points", 0..links.len(), |k| {
            if k < link_count[[]] {
                let (link, mut near, mut count) = (links[k], 0, 0);
                for other in starts[link.grain as usize]..starts[link.grain as usize + 1] {
                    let is_same = links[other as usize].other == link.other;
                    near += u32::from(is_same);
                    count += u32::from(is_same && !is_zero(springs[other as usize].force));
                }
                // At first, all that are near may strike at once.
                points[k] = if count == 0 { near } else { count };
            }
        })
    }

    fn pull_links(&mut self, space: &ExecSpace, world: &World<T>, is_back: bool) -> Result<()> {
        let has_shapes = Const::new(!self.points.is_empty());
        let Self { springs, points, link_count, clock, has_strayed: [there, _], .. } = self;
        let World {
            geometry,
            laws,
            lists: Lists { links, .. },
            grains: Grains { anchors, .. },
            ..
        } = world;
        let (motions, dt) = (if is_back { &self.spare } else { &world.grains.motions }, self.dt);
        parallel_for!(space, "hertz: links", 0..links.len(), |k| {
            if k >= link_count[[]] {
                return;
            }
            let time = clock[[]].during(is_back, there[[]]);
            let (link, scale, old) = (links[k], time.scale, springs[k]);
            let (own, mut other) = (motions[link.grain as usize], motions[link.partner()]);
            let own_body = anchors.body(link.grain as usize, widen(own.shift), scale);
            let touch = geometry.touch(
                link,
                own_body,
                anchors.body(link.partner(), widen(other.shift), scale),
                true,
            );
            let mut spring = Spring::default();
            if touch.gap < 0.0 {
                if link.is_wall() {
                    other = Motion {
                        velocity: narrow(touch.wall_velocity),
                        spin: Vec3::ZERO,
                        inverse_mass: T::ZERO,
                        ..other
                    };
                }
                let arm = narrow(touch.arms[0]);
                let sharers =
                    if *has_shapes.get() { T::from_f64(points[k] as f64) } else { T::ONE };
                let contact = Contact {
                    overlap: T::from_f64(-touch.gap),
                    normal: narrow(touch.normal),
                    velocity: (own.velocity + own.spin.cross(arm))
                        - (other.velocity + other.spin.cross(narrow(touch.arms[1]))),
                    radius: T::from_f64(touch.radius),
                    mass: reduced((own.inverse_mass + other.inverse_mass) * sharers),
                };
                let law =
                    laws.between(own.material, geometry.material_across(link, other.material));
                let response = contact.respond(law, old.stretch, dt);
                if *laws.has_rolling.get() {
                    spring.roll = contact.roll(law, response, old.roll, own.spin - other.spin, dt);
                }
                spring.stretch = response.stretch;
                spring.force = contact.normal * response.push + response.shear;
                spring.torque = arm.cross(spring.force) + spring.roll;
            }
            if !time.has_stopped() {
                springs[k] = spring;
            }
        })
    }

    fn move_grains(
        &mut self,
        space: &ExecSpace,
        world: &mut World<T>,
        is_back: bool,
    ) -> Result<()> {
        let Self {
            neighbours,
            stretches,
            rolls,
            touching,
            springs,
            clock,
            has_strayed,
            spare,
            grain_count,
            ..
        } = self;
        let World { laws, lists: Lists { near_counts, starts, .. }, .. } = world;
        let Grains {
            anchors: Anchors { places, rotors, has_rotors },
            motions,
            margins,
            loads,
            has_loads,
            ..
        } = &mut world.grains;
        let (now, next) = if is_back { (&*spare, motions) } else { (&*motions, spare) };
        let (dt, gravity, forms) =
            (self.dt, narrow::<T>(V3::from(self.gravity)), &world.geometry.forms);
        let [there, back] = has_strayed;
        let (has_strayed, other_step) =
            if is_back { (back.atomic(), &*there) } else { (there.atomic(), &*back) };
        parallel_for!(space, "hertz: grains", 0..now.len(), |i| {
            let time = clock[[]].during(is_back, other_step[[]]);
            let (own, scale) = (now[i], T::from_f64(time.scale));
            let (count, touched, first, end, mut margin) =
                (near_counts[i] as usize, touching[i], starts[i], starts[i + 1], margins[i]);
            if time.has_stopped() | (i >= grain_count[[]]) {
                next[i] = own;
                return;
            }
            let radius = own.radius * scale;

            // Finding the contacts first lets the threads of a GPU go through theirs side by side.
            let mut touches = 0u32;
            for base in (0..count).step_by(GROUP) {
                for within in 0..GROUP {
                    let k = (base + within).min(count - 1);
                    let neighbour = neighbours[[k, i]];
                    let other = now[neighbour.index as usize];
                    let (offset, both) = (
                        neighbour.offset + (own.shift - other.shift),
                        radius + other.radius * scale,
                    );
                    touches |= u32::from(offset.norm_squared() < both * both) << k;
                }
            }
            let (mut force, mut torque, mut rest) = (Vec3::<T>::ZERO, Vec3::<T>::ZERO, touches);
            while rest != 0 {
                // The CPU takes several contacts at once. Spare lanes repeat the first.
                let (batch, lowest) =
                    ((rest.count_ones() as usize).min(lane_width()), rest.trailing_zeros());
                let slots = Lanes::from_fn(|_| {
                    let slot = if rest == 0 { lowest } else { rest.trailing_zeros() };
                    rest &= rest - 1;
                    slot as usize
                });
                let near = slots.map(|k| neighbours[[k, i]]);
                let is_old = slots.map(|k| touched >> k & 1 != 0);
                let stretch = Vec3::select(
                    is_old,
                    vectors(slots.map(|k| stretches[[k, i]].xyz())),
                    Vec3::ZERO,
                );
                let others = near.map(|neighbour| now[neighbour.index as usize]);
                let (contact, arm) = Contact::of_spheres((i, own), near, others, scale);
                let law = if *laws.materials.get() == 1 {
                    Law::in_lanes(Lanes::splat(laws.table[0]))
                } else {
                    Law::in_lanes(others.map(|other| laws.between(own.material, other.material)))
                };
                let response = contact.respond(law, stretch, Lanes::splat(dt));
                let pull = contact.normal * response.push + response.shear;
                let (mut twist, mut roll) =
                    (response.shear.cross(contact.normal) * arm, Vec3::ZERO);
                if *laws.has_rolling.get() {
                    let last = Vec3::select(
                        is_old,
                        vectors(slots.map(|k| rolls[[k, i]].xyz())),
                        Vec3::ZERO,
                    );
                    let spin = splat(own.spin) - vectors(others.map(|other| other.spin));
                    roll = contact.roll(law, response, last, spin, Lanes::splat(dt));
                    twist += roll;
                }
                for lane in 0..batch {
                    let k = slots.lane(lane);
                    stretches[[k, i]] = response.stretch.map(|x| x.lane(lane)).extend(T::ZERO);
                    if *laws.has_rolling.get() {
                        rolls[[k, i]] = roll.map(|x| x.lane(lane)).extend(T::ZERO);
                    }
                    force += pull.map(|x| x.lane(lane));
                    torque += twist.map(|x| x.lane(lane));
                }
            }
            if touches != touched {
                touching[i] = touches;
            }
            for k in first..end {
                force += springs[k as usize].force;
                torque += springs[k as usize].torque;
            }
            if *has_loads.get() {
                let load = loads[places[i].serial as usize];
                force += narrow(load.force);
                torque += narrow(load.torque);
            }

            let mut moved = own;
            if own.inverse_mass > T::ZERO {
                let change = (force * own.inverse_mass + gravity) * dt;
                moved.velocity += change + dither(own.velocity, gravity, time.step);
            }
            moved.shift += moved.velocity * dt;
            let twist = torque * (dt * own.inverse_mass / (radius * radius));
            if *has_rotors.get() {
                let form = forms[rotors[i].form as usize];
                let spin = widen(own.spin) + rotors[i].through(form.inverse_inertia, widen(twist));
                let (rotor, spin) = rotors[i].turned(form, spin, dt.to_f64());
                rotors[i] = rotor;
                moved.spin = if own.inverse_mass > T::ZERO { narrow(spin) } else { own.spin };
                margin = (margin - T::from_f64(rotor.swept) * radius).max(T::ZERO);
            } else {
                moved.spin += twist * T::from_f64(2.5);
            }
            next[i] = moved;
            let is_within = moved.shift.norm_squared() < margin * margin;
            if !is_within {
                has_strayed[[]].store(1);
            }
        })
    }
}

/// Gravity's share of a short step is a few ulp of an `f32` velocity, and would round the same way
/// every time. Adding this, which is under half an ulp and spread evenly, takes the bias away.
#[portable]
fn dither<T: Float>(velocity: Vec3<T>, gravity: Vec3<T>, step: u64) -> Vec3<T> {
    let share = T::from_f64((step as i32 * -0x61c8_8647) as f64 / 4_294_967_296.0) * T::EPSILON;
    let power_of_two = |speed: T| T::from_bits(speed.to_bits() & T::LOWEST.to_bits());
    velocity.zip_map(
        gravity,
        |speed, pull| if pull == T::ZERO { T::ZERO } else { power_of_two(speed) * share },
    )
}
