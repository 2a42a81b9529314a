//! The end of a block step: the active stars' whole forces, their corrections and their next steps.

use spelt::Result;
use spelt::prelude::*;

use super::force::partial_force;
use super::replica::Replica;
use crate::physics::outside::Outside;
use crate::physics::time_step::{Clock, Criterion};
use crate::physics::{Field, Force, Order};

/// How many targets a team takes. A GPU adds the slices of each with 32 threads.
#[portable]
pub fn rows(lane_width: usize) -> usize {
    if lane_width == 1 { 8 } else { 4 }
}

/// The kernel for a user's field, or for none, with the field's type hidden.
pub trait Corrector: Send + Sync {
    fn has_field(&self) -> bool;
    fn correct(&self, replica: &mut Replica, criterion: Criterion, outside: Outside) -> Result<()>;
}

impl<F: Field> Corrector for Option<F> {
    fn has_field(&self) -> bool {
        self.is_some()
    }

    fn correct(&self, replica: &mut Replica, criterion: Criterion, outside: Outside) -> Result<()> {
        let Replica {
            space, stars, clocks, gravity, corrected, corrected_rows, block, step, ..
        } = replica;
        let (partial, targets) = (&gravity.sums.partial, &gravity.sums.targets);
        let (field, step, count) = (self, step.atomic(), gravity.sums.count.atomic());
        let teams = Counted::new(Teams::new(corrected.extent(0)), corrected_rows);
        parallel_for!(space, "correct", teams, |team| {
            let mut totals = team.scratch::<Force>(rows(lane_width()));
            let (block, order) = (block[[]], criterion.order);
            let (split, first) = (block.split, team.rank() * rows(lane_width()));
            team.reduce_rows(&mut totals, split.slices as usize, Sum, |[row, slice]| {
                partial_force(
                    partial,
                    order,
                    split,
                    [(first + row).min(split.targets as usize - 1), slice],
                )
            });
            team.for_each(0..rows(lane_width()), |row| {
                if first + row < split.targets as usize {
                    let index = targets[first + row] as usize;
                    let (mut star, clock, mut force) = (stars[index], clocks[index], totals[row]);
                    let h = clock.until(block.now);
                    if field.is_some() || !outside.is_empty() {
                        let path = star.path(h);
                        let path_of = |k: usize| stars[k].path(clocks[k].until(block.now));
                        let push = outside.acceleration(field, block.time, (index, path), path_of);
                        let snap = if order == Order::Sixth { push.curve } else { force.snap };
                        force = force + Force { acceleration: push.value, jerk: push.rate, snap };
                        star = star.with_power(order, push.dot(path.velocity), h);
                    }
                    let (star, sizes) = star.correct(order, force, h);
                    let next =
                        if h > 0.0 { criterion.next(clock, sizes) } else { criterion.first(force) };
                    let next = Clock { step: if star.is_finite() { next.step } else { 0 }, ..next };
                    corrected[[team.rank(), row]] = (star, next);
                    step[[]].fetch_min(next.step);
                    if first + row == 0 {
                        count[[]].store(0);
                    }
                }
            });
        })
    }
}
