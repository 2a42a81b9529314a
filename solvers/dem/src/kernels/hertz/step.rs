//! One step: the forces of the links, then those of the table with the motion, then the clock.

use spelt::Result;
use spelt::prelude::*;

use super::{Clock, Hertz};
use crate::kernels::{ONCE, World};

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
}
