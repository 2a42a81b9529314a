//! Time, as the device keeps it.

use serde::{Deserialize, Serialize};
use spelt::prelude::*;

/// In seconds. A scheme that wants less has failed.
const SHORTEST_STEP: f64 = 1e-9;

/// The steps towards the next time at which the host must look.
#[portable]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    /// Counting down loses no digits late in a run, and ends at exactly 0.
    pub remaining: f64,
    /// What the options and the forcing allow.
    pub longest: f64,
    /// Whether the caller will look at the water when no time remains.
    pub ends_in_view: bool,
    /// What the scheme would like next.
    pub wanted: f64,
    /// The step in progress.
    pub step: f64,
    /// The last step and the one before, or 0.
    pub past: [f64; 2],
    pub steps: u64,
    pub rejections: u64,
    pub sweeps: u64,
}

#[portable]
impl Clock {
    /// Chooses the next step, so that equal ones fill the time left. Tells whether there is none.
    pub fn plan(&mut self) -> bool {
        let count = (self.remaining / self.wanted.min(self.longest) - 1e-9).ceil();
        self.step = self.remaining / count.max(1.0);
        self.remaining <= 0.0 || self.has_stalled()
    }

    pub fn has_stalled(&self) -> bool {
        self.wanted < SHORTEST_STEP || self.wanted.is_nan()
    }

    /// Counts the step in progress as taken.
    pub fn tick(&mut self) {
        self.remaining -= self.step;
        self.past = [self.step, self.past[0]];
        self.steps += 1;
    }
}
