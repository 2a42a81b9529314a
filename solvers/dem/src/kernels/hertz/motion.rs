//! The forces of the table, and the motion that all forces make: a pack of grains at a time.

use std::{array, mem};

use spelt::Result;
use spelt::prelude::*;
use spelt_kernels::Vec3;

use super::Hertz;
use super::spheres::{Spheres, vectors};
use super::table::{LISTED, ROLL, STRETCH, TOUCHED, Table, WIDTH, lanes, place, row};
use crate::geometry::V3;
use crate::kernels::{Anchors, Grains, Motion, World};
use crate::physics::hertz::Contact;
use crate::physics::{Law, narrow, widen};

/// A GPU tests so many neighbours at a time, which lets it load them together.
const GROUP: usize = 4;

impl<T: Float + Default> Hertz<T> {
    pub(super) fn move_grains(
        &mut self,
        space: &ExecSpace,
        world: &mut World<T>,
        is_back: bool,
    ) -> Result<()> {
        let Self {
            table: Table { indices, numbers, offsets },
            spots,
            springs,
            clock,
            has_strayed,
            spare,
            grain_count,
            ..
        } = self;
        let (laws, starts, width) = (&world.laws, &world.lists.starts, space.limits().lane_width);
        let Grains {
            anchors: Anchors { places, rotors, has_rotors },
            motions,
            margins,
            loads,
            has_loads,
            ..
        } = &mut world.grains;
        let (now, next) = if is_back { (&*spare, motions) } else { (&*motions, spare) };
        let (mut next, mut rotors) = (next.chunks(width)?, rotors.chunks(width)?);
        let (dt, gravity, forms) =
            (self.dt, narrow::<T>(V3::from(self.gravity)), &world.geometry.forms);
        // Every index is held to its limit, which costs a GPU a tenth of the check that it spares.
        let (last, links) = (now.len().saturating_sub(1), springs.len());
        let [there, back] = has_strayed;
        let (has_strayed, other_step) =
            if is_back { (back.atomic(), &*there) } else { (there.atomic(), &*back) };
        parallel_for!(space, "hertz: grains", 0..indices.extent(1), |p| {
            let (time, pack) =
                (clock[[]].during(is_back, other_step[[]]), Pack::new(p * lane_width(), now.len()));
            let count_in = |row: usize| {
                let (outer, inner) = lanes(row);
                numbers.load_lanes((outer, p, inner))
            };
            let (scale, listed, touched) =
                (T::from_f64(time.scale), count_in(LISTED), count_in(TOUCHED));
            let own = Spheres::at(now, pack.indices(), scale);
            let (first, end) = (starts.load_lanes(pack), starts.load_lanes(pack + 1));
            let mut margin = margins.load_lanes(pack);
            if pack.start() >= grain_count[[]] {
                return;
            }
            if time.has_stopped() {
                for lane in 0..pack.count() {
                    next[[p, lane]] = now[pack.start() + lane];
                }
                return;
            }

            let (home, unit) = (spots.at(pack.indices()), spots.unit());
            let meet = |k: usize, index: Lanes<u32>| {
                let index = index.map(|index| (index as usize).min(last));
                let others = Spheres::at(now, index, scale);
                let anchors = if lane_width() == 1 {
                    spots.offset([home, spots.at(index)], unit)
                } else {
                    Vec3::from_fn(|axis| offsets.load_lanes((0, p, lanes(3 * k + axis).1)))
                };
                (others, anchors + (own.shift - others.shift))
            };

            // The rows to visit. A GPU finds those that touch first, so that its threads stay together.
            let (count, known) = (most(listed), most(touched));
            let mut rest = (1u32 << if lane_width() == 1 { known } else { count }) - 1;
            if lane_width() == 1 {
                for base in (known - known % GROUP..count).step_by(GROUP) {
                    let found: [u32; GROUP] = array::from_fn(|within| {
                        let k = (base + within).min(count - 1).min(WIDTH - 1);
                        let (other, offset) = meet(k, Lanes::splat(indices[[k, p, 0]]));
                        u32::from(own.touch(other, offset).is_any()) << k
                    });
                    rest = found.iter().fold(rest, |rest, bit| rest | *bit);
                }
            }

            let (mut force, mut torque) = (Vec3::<Lanes<T>>::ZERO, Vec3::<Lanes<T>>::ZERO);
            // A bit for each that touches. As floats, they stay in the lanes' registers.
            let (mut touches, mut changes) = (Lanes::<T>::ZERO, Lanes::<T>::ZERO);
            let (is_ahead, mut waiting) =
                (lane_width() == 1, (0, Lanes::<u32>::ZERO, Vec3::<Lanes<T>>::ZERO));
            for turn in 0..rest.count_ones() + u32::from(is_ahead) {
                let k = (if is_ahead && rest == 0 {
                    waiting.0
                } else {
                    rest.trailing_zeros() as usize
                })
                .min(WIDTH - 1);
                rest &= rest - 1;
                let held = |spring: usize, k: usize| {
                    Vec3::from_fn(|axis| {
                        let (outer, inner) = lanes(row(spring, k, axis));
                        numbers.load_lanes((outer, p, inner))
                    })
                };
                let (outer, inner) = lanes(k);
                let mut current = (k, indices.load_lanes((outer, p, inner)), held(STRETCH, k));
                if is_ahead {
                    // A GPU fetches the next while it works on this one.
                    mem::swap(&mut current, &mut waiting);
                    if turn == 0 {
                        continue;
                    }
                }
                let k = current.0.min(WIDTH - 1);
                let (others, offset) = meet(k, current.1);
                let number = Lanes::splat(T::from_f64(k as f32 as f64));
                let (is_old, is_touching) =
                    (number.is_less(touched), own.touch(others, offset) & number.is_less(listed));
                let stretch = Vec3::select(is_old, current.2, Vec3::ZERO);
                let flag = |mask: Mask| Lanes::select(mask, Lanes::<T>::ONE, Lanes::ZERO);
                changes += (flag(is_touching) - flag(is_old)).abs();
                touches += flag(is_touching) * T::from_f64((1u32 << k) as f32 as f64);
                if lane_width() > 1 && k >= known && !is_touching.is_any() {
                    continue;
                }
                let (contact, arm) = Contact::of_spheres(own, others, offset);
                let law = if *laws.materials.get() == 1 {
                    Law::in_lanes(Lanes::splat(laws.table[0]))
                } else {
                    Law::in_lanes(Lanes::from_fn(|n| {
                        laws.between(own.material.lane(n), others.material.lane(n))
                    }))
                };
                let response = contact.respond(law, stretch, Lanes::splat(dt));
                let pull = contact.normal * response.push + response.shear;
                let mut twist = response.shear.cross(contact.normal) * arm;
                if *laws.has_rolling.get() {
                    let last = Vec3::select(is_old, held(ROLL, k), Vec3::ZERO);
                    let roll =
                        contact.roll(law, response, last, own.spin - others.spin, Lanes::splat(dt));
                    twist += roll;
                    for axis in 0..3 {
                        let (outer, inner) = lanes(row(ROLL, k, axis));
                        numbers.store_lanes((outer, p, inner), roll.to_array()[axis]);
                    }
                }
                for axis in 0..3 {
                    let (outer, inner) = lanes(row(STRETCH, k, axis));
                    numbers.store_lanes((outer, p, inner), response.stretch.to_array()[axis]);
                }
                force = Vec3::select(is_touching, force + pull, force);
                torque = Vec3::select(is_touching, torque + twist, torque);
            }

            if Lanes::<T>::ZERO.is_less(changes).is_any() {
                for lane in 0..pack.count() {
                    // The last that touches takes the place of the first that does not.
                    let mut bits = touches.lane(lane).to_f64() as u32;
                    while bits & (bits + 1) != 0 {
                        let (hole, last) =
                            ((!bits).trailing_zeros() as usize, 31 - bits.leading_zeros() as usize);
                        let (hole, last) = (hole.min(WIDTH - 1), last.min(WIDTH - 1));
                        bits ^= (1 << hole) | (1 << last);
                        let (to, from) = (place(hole, lane), place(last, lane));
                        let pair = (indices[[to.0, p, to.1]], indices[[from.0, p, from.1]]);
                        let moved = |spring: usize| -> [T; 3] {
                            array::from_fn(|axis| {
                                let (outer, inner) = place(row(spring, last, axis), lane);
                                numbers[[outer, p, inner]]
                            })
                        };
                        let has_rolling = *laws.has_rolling.get();
                        let springs =
                            [moved(STRETCH), if has_rolling { moved(ROLL) } else { [T::ZERO; 3] }];
                        for spring in 0..1 + usize::from(has_rolling) {
                            for axis in 0..3 {
                                let (outer, inner) = place(row(spring, hole, axis), lane);
                                numbers[[outer, p, inner]] = springs[spring][axis];
                            }
                        }
                        for axis in 0..if lane_width() > 1 { 3 } else { 0 } {
                            let (to, from) =
                                (place(3 * hole + axis, lane).1, place(3 * last + axis, lane).1);
                            let pair = (offsets[[0, p, to]], offsets[[0, p, from]]);
                            offsets[[0, p, to]] = pair.1;
                            offsets[[0, p, from]] = pair.0;
                        }
                        indices[[to.0, p, to.1]] = pair.1;
                        indices[[from.0, p, from.1]] = pair.0;
                    }
                    let (outer, inner) = place(TOUCHED, lane);
                    numbers[[outer, p, inner]] = T::from_f64(bits.count_ones() as f64);
                }
            }

            let is_live = pack.indices().is_less(Lanes::splat(grain_count[[]]));
            if *has_loads.get() || first.is_less(end).is_any() {
                let sums = Lanes::from_fn(|lane| {
                    let (mut force, mut torque) = (Vec3::<T>::ZERO, Vec3::<T>::ZERO);
                    let end = if is_live.lane(lane) { end.lane(lane) as usize } else { 0 };
                    for k in first.lane(lane) as usize..end.min(links) {
                        force += springs[k].force;
                        torque += springs[k].torque;
                    }
                    if *has_loads.get() && is_live.lane(lane) {
                        let load = loads[places[pack.indices().lane(lane)].serial as usize];
                        force += narrow(load.force);
                        torque += narrow(load.torque);
                    }
                    (force, torque)
                });
                force += vectors(sums.map(|sum| sum.0));
                torque += vectors(sums.map(|sum| sum.1));
            }

            let [shift, velocity, twist] = own.moved([force, torque], gravity, dt, time.step);
            let mut spin = own.spin + twist * Lanes::<T>::from_f64(2.5);
            if *has_rotors.get() {
                let turned = Lanes::from_fn(|lane| {
                    let (spin, twist) =
                        (own.spin.map(|x| x.lane(lane)), twist.map(|x| x.lane(lane)));
                    if lane >= pack.count() || !is_live.lane(lane) {
                        return (spin, T::ZERO);
                    }
                    let (rotor, form) = (rotors[[p, lane]], forms[rotors[[p, lane]].form as usize]);
                    let kicked = widen(spin) + rotor.through(form.inverse_inertia, widen(twist));
                    let (rotor, turned) = rotor.turned(form, kicked, dt.to_f64());
                    rotors[[p, lane]] = rotor;
                    (narrow(turned), T::from_f64(rotor.swept))
                });
                spin =
                    Vec3::select(own.is_free(), vectors(turned.map(|turned| turned.0)), own.spin);
                margin = (margin - turned.map(|turned| turned.1) * own.radius).max(Lanes::ZERO);
            }
            for lane in 0..lane_width() {
                if lane < pack.count() {
                    let of_lane = |vector: Vec3<Lanes<T>>| vector.map(|x| x.lane(lane));
                    let (shift, velocity, spin) =
                        (of_lane(shift), of_lane(velocity), of_lane(spin));
                    next[[p, lane]] = Motion { shift, velocity, spin, ..now[pack.start() + lane] };
                }
            }
            if (is_live & !shift.norm_squared().is_less(margin * margin)).is_any() {
                has_strayed[[]].store(1);
            }
        })
    }
}

/// The largest of the lanes' counts of neighbours.
#[portable]
fn most<T: Float>(counts: Lanes<T>) -> usize {
    (counts.reduce(|a, b| if a < b { b } else { a }).to_f64() as u32 as usize).min(WIDTH)
}
