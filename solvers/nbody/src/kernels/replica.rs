//! One device's copy of all the stars, and the kernels that take it from block to block.

use std::ops::Range;

use spelt::Result;
use spelt::prelude::*;

use super::correct::ROWS;
use super::force::Gravity;
use super::schedule::{Batch, Block};
use super::source::Narrow;
use super::split::Tile;
use crate::physics::hermite::Star;
use crate::physics::time_step::Clock;

/// A range with no axes has one point.
pub const ONCE: [Range<usize>; 0] = [];
/// The slot of a star that is not active.
const IDLE: u32 = u32::MAX;

/// The stars in a space's memory, sources first. Between block steps they are predicted to the next
/// block, and its active ones are listed.
pub struct Replica {
    pub space: ExecSpace,
    pub stars: View<Star>,
    pub clocks: View<Clock>,
    pub gravity: Gravity,
    /// Where each star is among the targets.
    pub slots: View<u32>,
    /// The targets at the end of their steps, by slot.
    pub corrected: View<(Star, Clock), 2>,
    /// How many rows of those are in use.
    pub corrected_rows: View<usize, 0>,
    pub block: View<Block, 0>,
    /// From that block to the next.
    pub step: View<u64, 0>,
    pub batch: View<Batch, 0>,
    pub is_batch_over: View<bool, 0>,
}

/// Which stars a prediction lists.
#[derive(Clone, Copy, PartialEq)]
pub enum Listing {
    Due,
    All,
}

impl Replica {
    /// One that needs [`aim`](Self::aim) next.
    pub fn new(
        space: &ExecSpace,
        stars: &[Star],
        clocks: &[Clock],
        gravity: Gravity,
    ) -> Result<Self> {
        Ok(Self {
            space: space.clone(),
            stars: View::from_slice(space, "stars", stars)?,
            clocks: View::from_slice(space, "clocks", clocks)?,
            gravity,
            slots: View::from_fn(space, "slots", stars.len(), |_| IDLE)?,
            corrected: View::zeros(space, "corrected", [stars.len().div_ceil(ROWS), ROWS])?,
            corrected_rows: View::zeros(space, "corrected rows", [])?,
            block: View::zeros(space, "block", [])?,
            step: View::zeros(space, "step", [])?,
            batch: View::zeros(space, "batch", [])?,
            is_batch_over: View::zeros(space, "is batch over", [])?,
        })
    }

    /// Makes `step` after the tick `now` the next block, and drops any corrections.
    pub fn aim(&mut self, now: u64, step: u64, listing: Listing) -> Result<()> {
        self.block.fill(Block { now, ..self.block.get()? })?;
        self.step.fill(step)?;
        self.slots.fill(IDLE)?;
        self.gravity.sums.count.fill(0)?;
        self.predict(listing)
    }

    /// Keeps the corrections of the last block. Then predicts every star to the next, and lists the
    /// active ones in whatever order they arrive.
    pub fn predict(&mut self, listing: Listing) -> Result<()> {
        let Self { space, stars, clocks, slots, corrected, block, step, .. } = self;
        let Gravity { bodies, narrow, is_mixed, sums } = &mut self.gravity;
        let (count, targets, order) = (sums.count.atomic(), sums.targets.atomic(), sums.order);
        let (is_mixed, lists_all) = (Const::new(*is_mixed), listing == Listing::All);
        parallel_for!(space, "predict", 0..stars.len(), |i| {
            let (now, slot) = (block[[]].next(step[[]]), slots[i] as usize);
            let (mut star, mut clock) = (stars[i], clocks[i]);
            if slot != IDLE as usize {
                (star, clock) = corrected[[slot / ROWS, slot % ROWS]];
                stars[i] = star;
                clocks[i] = clock;
                slots[i] = IDLE;
            }
            let body = star.predict(order, clock.until(now));
            if *is_mixed {
                narrow[i] = Narrow::new(body);
            } else {
                bodies[i] = body;
            }
            if lists_all || clock.due() == now {
                let slot = count[[]].fetch_add(1);
                targets[slot as usize].store(i as u32);
                slots[i] = slot;
            }
        })
    }

    /// Decides whether the batch takes the next block. It can run beside [`predict`](Self::predict).
    pub fn admit(&mut self) -> Result<()> {
        let Self { space, step, batch, is_batch_over, .. } = self;
        parallel_for!(space, "admit block", ONCE, |[]| {
            let mut so_far = batch[[]];
            is_batch_over[[]] = !so_far.admit(step[[]]);
            batch[[]] = so_far;
        })
    }

    /// Begins the next block, with the partial sums of its forces.
    pub fn attract(&mut self) -> Result<()> {
        let Self { space, gravity, corrected_rows, block, step, batch, .. } = self;
        gravity.evaluate(space)?;
        let (count, splitter) = (&gravity.sums.count, gravity.sums.splitter);
        parallel_for!(space, "begin block", ONCE, |[]| {
            let (now, targets) = (block[[]].next(step[[]]), count[[]]);
            let split = splitter.split(targets, Tile::new(lane_width()));
            block[[]] = Block { now, time: batch[[]].time_at(now), split };
            step[[]] = u64::MAX;
            corrected_rows[[]] = (targets as usize).div_ceil(ROWS);
            batch[[]].particle_steps += targets as u64;
        })
    }

    /// Every star as it was corrected, after a block that listed all. Those with no step to take are as they were.
    pub fn gather(&self) -> Result<View<Star>> {
        let Self { space, clocks, slots, corrected, block, .. } = self;
        let mut copies = self.stars.duplicate()?;
        parallel_for!(space, "gather", 0..copies.len(), |i| {
            if clocks[i].time != block[[]].now {
                copies[i] = corrected[[slots[i] as usize / ROWS, slots[i] as usize % ROWS]].0;
            }
        })?;
        Ok(copies)
    }
}
