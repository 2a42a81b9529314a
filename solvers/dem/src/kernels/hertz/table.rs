//! The table of each sphere's spherical neighbours. Those that touch it come first, so that the
//! lanes of a pack, or the threads of a GPU, go through their contacts side by side.

use spelt::Result;
use spelt::prelude::*;

/// The neighbours of one grain: a few more than can touch it, if all are alike.
pub const WIDTH: usize = 14;

/// The first rows of `numbers`: how many neighbours there are, and how many touched in the last step.
pub const LISTED: usize = 0;
pub const TOUCHED: usize = 1;

/// The springs of a neighbour, which mean something only if it touched.
pub const STRETCH: usize = 0;
pub const ROLL: usize = 1;

/// Axis 1 of each view is the pack of grains, and [`place`] gives the other two.
pub struct Table<T> {
    pub indices: View<u32, 3>,
    pub numbers: View<T, 3>,
    /// From each neighbour's anchor to the grain's, in three rows. Lanes load these faster than they
    /// find them from the spots; a GPU does not, and has none.
    pub offsets: View<T, 3>,
}

impl<T: Float> Table<T> {
    pub fn new(space: &ExecSpace, grains: usize, has_rolling: bool) -> Result<Self> {
        let lanes = space.limits().lane_width;
        let extents = |rows: usize| match lanes {
            1 => [rows, grains, 1],
            _ => [1, grains.div_ceil(lanes), rows * lanes],
        };
        let rows = row(if has_rolling { ROLL } else { STRETCH }, WIDTH, 0);
        Ok(Self {
            indices: View::zeros(space, "neighbours", extents(WIDTH))?,
            offsets: View::zeros(space, "offsets", extents(if lanes > 1 { 3 * WIDTH } else { 0 }))?,
            numbers: View::zeros(space, "springs of neighbours", extents(rows))?,
        })
    }
}

/// The row of `numbers` with one component of a spring of neighbour `k`.
#[portable]
pub fn row(spring: usize, k: usize, axis: usize) -> usize {
    2 + 3 * (spring * WIDTH + k) + axis
}

/// Where a lane of a row is. A GPU reads a row across threads, and a CPU a pack's rows in turn.
#[portable]
pub fn place(row: usize, lane: usize) -> (usize, usize) {
    if lane_width() == 1 { (row, 0) } else { (0, row * lane_width() + lane) }
}

/// Where all lanes of a row are.
#[portable]
pub fn lanes(row: usize) -> (usize, Pack) {
    let (outer, inner) = place(row, 0);
    (outer, Pack::new(0, lane_width()) + inner)
}

/// The index of a row for one grain.
#[portable]
pub fn entry(row: usize, grain: usize) -> [usize; 3] {
    let (outer, inner) = place(row, grain % lane_width());
    [outer, grain / lane_width(), inner]
}
