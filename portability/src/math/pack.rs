//! The index of a SIMD iteration.

use std::ops::{Add, Sub};

use super::lanes::{Lanes, Mask, lane_width};
use crate::language::intrinsics::select;
use crate::language::operators::Offset;
use crate::portable;

/// Neighbouring indices, one for each lane. The last pack of a range may be short; its spare lanes
/// repeat the first, and are never stored.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Pack {
    start: usize,
    len: usize,
}

#[portable]
impl Pack {
    /// The indices from `start`, stopping short of `end`. It holds at least `start`.
    pub fn new(start: usize, end: usize) -> Self {
        let len =
            if lane_width() == 1 { 1 } else { (end.max(start) - start).clamp(1, lane_width()) };
        Self { start, len }
    }

    pub(crate) fn whole(start: usize) -> Self {
        Self { start, len: lane_width() }
    }

    /// The first index.
    pub fn start(self) -> usize {
        self.start
    }

    /// How many lanes are in use.
    pub fn count(self) -> usize {
        self.len
    }

    /// The index of each lane.
    pub fn indices(self) -> Lanes<usize> {
        Lanes::from_fn(|k| self.start + select(k < self.len, k, 0))
    }

    /// Which lanes are in use.
    pub fn mask(self) -> Mask {
        Lanes::from_fn(|k| k < self.len)
    }
}

impl Offset for Pack {}

#[portable]
impl Add<usize> for Pack {
    type Output = Self;

    fn add(self, places: usize) -> Self {
        Self { start: self.start + places, ..self }
    }
}

#[portable]
impl Sub<usize> for Pack {
    type Output = Self;

    fn sub(self, places: usize) -> Self {
        Self { start: self.start - places, ..self }
    }
}
