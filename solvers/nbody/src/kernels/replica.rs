//! One device's copy of all the stars, and the kernels that take it from block to block.

use std::ops::Range;

use spelt::Result;
use spelt::prelude::*;

use super::correct::rows;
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

#[portable]
fn at_slot(corrected: &View<(Star, Clock), 2>, slot: usize) -> (Star, Clock) {
    corrected[[slot / rows(lane_width()), slot % rows(lane_width())]]
}

/// In a prediction.
#[portable]
fn stars_per_team(lane_width: usize) -> usize {
    if lane_width == 1 { 256 } else { 64 }
}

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
        let rows = rows(space.limits().lane_width);
        Ok(Self {
            space: space.clone(),
            stars: View::from_slice(space, "stars", stars)?,
            clocks: View::from_slice(space, "clocks", clocks)?,
            gravity,
            slots: View::from_fn(space, "slots", stars.len(), |_| IDLE)?,
            corrected: View::zeros(space, "corrected", [stars.len().div_ceil(rows), rows])?,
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
        let (len, share) = (stars.len(), stars_per_team(space.limits().lane_width));
        let (mut stars, mut clocks) = (stars.chunks(share)?, clocks.chunks(share)?);
        let (mut bodies, mut narrow) = (bodies.chunks(share)?, narrow.chunks(share)?);
        let mut slots = slots.chunks(share)?;
        parallel_for!(space, "predict", Teams::new(len.div_ceil(share)), |team| {
            let mut places = team.scratch::<u32>(stars_per_team(lane_width()));
            let active = team.scratch::<Atomic<u32>>(1);
            let (first, now) = (team.rank() * share, block[[]].next(step[[]]));
            // Cores would queue for the count, so a team with lanes claims its slots at once.
            let claims_at_once = lane_width() > 1;
            if claims_at_once {
                team.once(|| active[0].store(0));
            }
            team.for_each(0..stars_per_team(lane_width()), |k| {
                if claims_at_once {
                    places[k] = IDLE;
                }
                if first + k < len {
                    let slot = slots[[team.rank(), k]] as usize;
                    let (mut star, mut clock) = (stars[[team.rank(), k]], clocks[[team.rank(), k]]);
                    if slot != IDLE as usize {
                        (star, clock) = at_slot(corrected, slot);
                        stars[[team.rank(), k]] = star;
                        clocks[[team.rank(), k]] = clock;
                        slots[[team.rank(), k]] = IDLE;
                    }
                    let body = star.predict(order, clock.until(now));
                    if *is_mixed {
                        narrow[[team.rank(), k]] = Narrow::new(body);
                    } else {
                        bodies[[team.rank(), k]] = body;
                    }
                    if lists_all || clock.due() == now {
                        if claims_at_once {
                            places[k] = active[0].fetch_add(1);
                        } else {
                            let slot = count[[]].fetch_add(1);
                            targets[slot as usize].store((first + k) as u32);
                            slots[[team.rank(), k]] = slot;
                        }
                    }
                }
            });
            let claimed = if claims_at_once { active[0].load() } else { 0 };
            if claimed > 0 {
                let start = count[[]].fetch_add(claimed);
                team.for_each(0..stars_per_team(lane_width()), |k| {
                    if places[k] != IDLE {
                        targets[(start + places[k]) as usize].store((first + k) as u32);
                        slots[[team.rank(), k]] = start + places[k];
                    }
                });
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
            corrected_rows[[]] = (targets as usize).div_ceil(rows(lane_width()));
            batch[[]].particle_steps += targets as u64;
        })
    }

    /// Every star as it was corrected, after a block that listed all. Those with no step to take are as they were.
    pub fn gather(&self) -> Result<View<Star>> {
        let Self { space, clocks, slots, corrected, block, .. } = self;
        let mut copies = self.stars.duplicate()?;
        parallel_for!(space, "gather", 0..copies.len(), |i| {
            if clocks[i].time != block[[]].now {
                copies[i] = at_slot(corrected, slots[i] as usize).0;
            }
        })?;
        Ok(copies)
    }
}
