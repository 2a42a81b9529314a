//! How a force evaluation is shared out.
//!
//! The targets are cut into tiles, and the sources into as many slices as it takes to fill a device.
//! A team sums one slice for one tile. The slices fix the order of the sum, so they depend on the
//! counts of sources and targets and on whether there are lanes, but not on the number of threads.

use spelt::prelude::*;

/// The most targets that a work item has.
pub const MAX_DEPTH: usize = 2;
/// More waves than this fill no device better.
const MOST_WAVES: u32 = 32;

/// The work items of a team. Each of a row's columns has targets of its own, and the rows take turns
/// at the sources.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    pub columns: usize,
    pub rows: usize,
    /// How many targets a column has.
    pub depth: usize,
    /// A shorter slice would cost more to set up and add than to compute.
    shortest_slice: u32,
    /// How many teams run side by side on a large machine.
    wave: u32,
}

#[portable]
impl Tile {
    /// Without lanes, loading a source takes about as long as using it once, so a thread uses it twice.
    pub fn new(lane_width: usize) -> Self {
        if lane_width == 1 {
            Self { columns: 16, rows: 16, depth: MAX_DEPTH, shortest_slice: 64, wave: 264 }
        } else {
            Self { columns: lane_width, rows: 1, depth: 1, shortest_slice: 128, wave: 64 }
        }
    }

    pub fn items(self) -> usize {
        self.columns * self.rows
    }

    pub fn targets(self) -> usize {
        self.columns * self.depth
    }
}

/// Splits the evaluations of one system.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Splitter {
    sources: u32,
    /// With fewer, rounding their number down would leave too much of the last wave idle.
    fewest_slices: u32,
    most_slices: u32,
}

/// The pieces of one evaluation: piece `slice * tiles + tile`.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Split {
    pub targets: u32,
    pub tiles: u32,
    pub slices: u32,
    pub slice_len: u32,
}

impl Splitter {
    pub fn new(sources: u32, tile: Tile) -> Self {
        let most_slices = (sources / tile.shortest_slice).max(1);
        Self { sources, fewest_slices: (sources.isqrt() / 16).max(1), most_slices }
    }

    /// No split for up to so many targets has more pieces.
    pub fn most_pieces(&self, targets: usize, tile: Tile) -> usize {
        let tiles = targets.div_ceil(tile.targets());
        (tiles * self.most_slices as usize).min(tiles.max((MOST_WAVES * tile.wave) as usize))
    }
}

#[portable]
impl Splitter {
    pub fn split(&self, targets: u32, tile: Tile) -> Split {
        let tiles = targets.div_ceil(tile.targets() as u32).max(1);
        let fewest_pieces = tiles.min(MOST_WAVES * tile.wave) * self.fewest_slices;
        let waves = fewest_pieces.div_ceil(tile.wave).min(MOST_WAVES);
        let slices = (waves * tile.wave / tiles).min(self.most_slices).max(1);
        Split { targets, tiles, slices, slice_len: self.sources.div_ceil(slices) }
    }
}

#[portable]
impl Split {
    /// Where the partial sum of a slice for the target in `slot` is kept.
    pub fn place(&self, slice: usize, slot: usize) -> usize {
        slice * self.targets as usize + slot
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_split_fits_and_covers_the_sources() {
        for (bodies, sources) in [(1, 0), (3, 3), (1000, 67), (4097, 4097), (3 << 20, 3 << 20)] {
            for tile in [1, 8].map(Tile::new) {
                let splitter = Splitter::new(sources, tile);
                for targets in (0..=bodies.min(5000)).chain([bodies]) {
                    let Split { tiles, slices, slice_len, .. } = splitter.split(targets, tile);
                    assert!(
                        (tiles * slices) as usize <= splitter.most_pieces(bodies as usize, tile)
                    );
                    assert!(slices * slice_len >= sources);
                }
            }
        }
    }
}
