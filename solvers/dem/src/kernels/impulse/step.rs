//! One step: half a drift, the rows, the sweeps, and the other half.

use spelt::Result;
use spelt::prelude::*;
use spelt_kernels::{Mat3, Vec3};

use super::rule::{RELAX, STEP};
use super::{Impulse, PUSH, SPIN, VELOCITY};
use crate::geometry::V3;
use crate::kernels::{Anchors, Grains, ONCE, Rest, Run, World};
use crate::physics::{narrow, widen};

/// A grain that stays slow for this many steps falls asleep, and then yields this share as much.
const DROWSY_STEPS: u32 = 64;
const SLEEPER_YIELD: f64 = 0.01;
/// What a level loses in a step, unless a contact renews it.
const LEVEL_DECAY: f32 = 8.0;

#[portable]
impl Rest {
    pub fn is_asleep(self) -> bool {
        self.calm >= DROWSY_STEPS
    }
}

impl<T: Float + Default> Impulse<T> {
    pub(super) fn step(&mut self, world: &mut World<T>, dt: f64) -> Result<Run> {
        let grown = if dt > 0.0 { (world.scale * world.growth).min(1.0) } else { world.scale };
        let rate = if dt > 0.0 { (grown / world.scale - 1.0) / dt } else { 0.0 };
        world.scale = grown;
        self.solver.task.fill(if dt > 0.0 { STEP } else { RELAX })?;
        self.begin(world, dt)?;
        self.set_rows(world, dt, rate)?;
        self.graph.as_ref().expect("it was prepared").run()?;
        let earlier = if dt > 0.0 { self.stabilise(world)? } else { 0 };
        self.finish(world, dt)?;
        if self.has_moving_walls && dt > 0.0 {
            let poses = &mut world.geometry.poses;
            parallel_for!(world.space, "impulse: walls", 0..poses.len(), |wall| poses[wall] =
                poses[wall].stepped())?;
        }

        let (report, has_strayed, sweeps) =
            (&mut self.report, &mut self.has_strayed, self.colouring.sweeps());
        parallel_for!(world.space, "impulse: report", ONCE, |[]| {
            report[[]] = [has_strayed[[]] as u64, sweeps[[]]];
            has_strayed[[]] = 0;
        })?;
        let [has_strayed, sweeps] = report.get()?;
        Ok(Run { steps: 1, sweeps: earlier + sweeps, is_stale: has_strayed != 0 })
    }

    /// Drifts to the middle of the step, and gives each body the velocity that it would have if free.
    fn begin(&mut self, world: &mut World<T>, dt: f64) -> Result<()> {
        let Grains {
            anchors: Anchors { places, rotors, has_rotors },
            motions,
            rests,
            loads,
            has_loads,
            count,
            ..
        } = &mut world.grains;
        let (coloured, bodies, agilities) =
            (self.colouring.coloured(), &mut self.bodies, &mut self.solver.agilities);
        let (forms, scale, gravity) = (
            &world.geometry.forms,
            T::from_f64(world.scale),
            narrow::<T>(V3::from(self.settings.gravity) * dt),
        );
        parallel_for!(world.space, "impulse: begin", 0..*count, |i| {
            let (mut motion, rest) = (motions[i], rests[i]);
            let (radius, is_free) = (motion.radius * scale, motion.inverse_mass > T::ZERO);
            motion.shift += motion.velocity * T::from_f64(0.5 * dt);
            let mut agility = Mat3::identity() * 2.5;
            if *has_rotors.get() {
                let form = forms[rotors[i].form as usize];
                let (rotor, spin) = rotors[i].turned(form, widen(motion.spin), 0.5 * dt);
                rotors[i] = rotor;
                motion.spin = if is_free { narrow(spin) } else { motion.spin };
                agility = Mat3::from_columns(
                    Mat3::identity().rows.map(|axis| rotor.through(form.inverse_inertia, axis)),
                );
                agilities[i] = agility.map(|x| T::from_f64(x));
            }
            motions[i] = motion;

            let (mut velocity, mut spin) = (motion.velocity, motion.spin * radius);
            if is_free && !rest.is_asleep() {
                velocity += gravity;
            }
            if *has_loads.get() {
                let (load, effect) =
                    (loads[places[i].serial as usize], motion.inverse_mass.to_f64() * dt);
                velocity += narrow(load.force * effect);
                spin += narrow(agility * load.torque * (effect / radius.to_f64()));
            }
            let inverse_mass = motion.inverse_mass * T::from_f64(coloured.copies(i) as f64);
            let (yielding, pushed) = if rest.is_asleep() {
                (inverse_mass * T::from_f64(SLEEPER_YIELD), T::ZERO)
            } else {
                (inverse_mass, inverse_mass)
            };
            let level = if !is_free {
                255.0
            } else if rest.is_asleep() {
                rest.level
            } else {
                (rest.level - LEVEL_DECAY).max(0.0)
            };
            bodies[[VELOCITY, i]] = velocity.extend(yielding);
            bodies[[SPIN, i]] = spin.extend(T::from_f64(level as f64));
            bodies[[PUSH, i]] = Vec3::ZERO.extend(pushed);
        })
    }

    fn finish(&mut self, world: &mut World<T>, dt: f64) -> Result<()> {
        let Grains {
            anchors: Anchors { rotors, has_rotors, .. },
            motions,
            rests,
            margins,
            has_loads,
            count,
            ..
        } = &mut world.grains;
        let (bodies, woken, has_strayed) =
            (&self.bodies, &mut self.woken, self.has_strayed.atomic());
        let (forms, scale, step) =
            (&world.geometry.forms, T::from_f64(world.scale), T::from_f64(self.settings.dt));
        let slow = T::from_f64(2.0) * self.solver.resting;
        let may_sleep = self.settings.sleep && !**has_loads && dt > 0.0;
        parallel_for!(world.space, "impulse: finish", 0..*count, |i| {
            let (mut motion, mut rest, spin) = (motions[i], rests[i], bodies[[SPIN, i]]);
            let (radius, is_free) = (motion.radius * scale, motion.inverse_mass > T::ZERO);
            if is_free && dt > 0.0 {
                motion.velocity = bodies[[VELOCITY, i]].xyz();
                motion.spin = spin.xyz() / radius;
                rest.level = spin.w.to_f64() as f32;
            }
            if may_sleep {
                let is_slow =
                    motion.velocity.norm_squared().max(spin.xyz().norm_squared()) < slow * slow;
                let is_calm = is_free && is_slow && rest.level > 0.0 && woken[i] == 0;
                rest.calm = if is_calm { (rest.calm + 1).min(DROWSY_STEPS) } else { 0 };
                woken[i] = 0;
                if rest.is_asleep() {
                    motion.velocity = Vec3::ZERO;
                    motion.spin = Vec3::ZERO;
                }
            }
            motion.shift += motion.velocity * T::from_f64(0.5 * dt) + bodies[[PUSH, i]].xyz();
            // The next step's rows look ahead from its middle.
            let ahead = T::from_f64(1.5) * step;
            let mut travel = (motion.shift + motion.velocity * ahead).norm();
            if *has_rotors.get() {
                let form = forms[rotors[i].form as usize];
                let (rotor, spin) = rotors[i].turned(form, widen(motion.spin), 0.5 * dt);
                rotors[i] = rotor;
                motion.spin = if is_free { narrow(spin) } else { motion.spin };
                if !form.is_sphere {
                    travel += (T::from_f64(rotor.swept) + motion.spin.norm() * ahead) * radius;
                }
            }
            motions[i] = motion;
            rests[i] = rest;
            let is_within = travel < margins[i];
            if !is_within {
                has_strayed[[]].store(1);
            }
        })
    }
}
