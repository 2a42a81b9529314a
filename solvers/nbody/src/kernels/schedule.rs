//! Which block step comes next.
//!
//! A star that was not active in a block has a longer step than any that was. So the next block
//! follows after the shortest of the steps just chosen, and needs no search among all stars.

use spelt::prelude::*;

use super::split::Split;
use crate::physics::time_step::{ERA, TICK};

/// The block that is being taken, or was taken last.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// In ticks within the era, whose end is [`ERA`].
    pub now: u64,
    /// The same, as a time.
    pub time: f64,
    pub split: Split,
}

#[portable]
impl Block {
    /// The tick of the block that follows after `step`.
    pub fn next(&self, step: u64) -> u64 {
        self.now % ERA + step
    }
}

/// A run of block steps that the device takes by itself. Its ticks lie within one era.
#[portable]
#[derive(Clone, Copy, Debug, Default)]
pub struct Batch {
    /// The time at which the era began.
    pub origin: f64,
    pub end: u64,
    pub most_steps: u64,
    /// A shorter step ends the batch, so that the host hears of it.
    pub usual_step: u64,
    /// The tick of the latest block, and the step that led to it.
    pub now: u64,
    pub last_step: u64,
    /// The step to the block after that; zero if a star cannot go on.
    pub next_step: u64,
    pub block_steps: u64,
    pub particle_steps: u64,
}

#[portable]
impl Batch {
    pub fn time_at(&self, tick: u64) -> f64 {
        self.origin + tick as i64 as f64 * TICK
    }

    /// Counts the block that follows after `step` as taken, unless the batch ends before it.
    pub fn admit(&mut self, step: u64) -> bool {
        let is_due = step > 0 && step <= self.end - self.now;
        let is_usual = self.block_steps == 0 || self.last_step >= self.usual_step;
        let is_admitted = is_due && is_usual && self.block_steps < self.most_steps;
        self.next_step = step;
        if is_admitted {
            self.now += step;
            self.last_step = step;
            self.block_steps += 1;
        }
        is_admitted
    }
}
