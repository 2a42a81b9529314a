//! The cells for balls of one size.

use spelt::portable;

use super::{Bounds, Period};
use crate::Vec3;

/// Cells are numbered tile by tile, so that balls that are close in the order are close in space,
/// and share their neighbours in a cache. A tile has at most 2 to these powers of them.
const TILE: Vec3<u32> = Vec3::new(3, 2, 2);
pub(super) const TILE_CELLS: usize = 1 << (TILE.x + TILE.y + TILE.z);

/// Cells that repeat along every axis. Where space itself does not, distant places share a cell,
/// which costs a few false candidates and keeps a sparse scene from needing endless memory.
#[portable]
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid {
    origin: Vec3<f64>,
    cells_per_length: Vec3<f64>,
    pub cells: Vec3<u32>,
    /// The logarithms of a tile's sides, and how many tiles there are.
    tile: Vec3<u32>,
    tiles: Vec3<u32>,
    /// The number of its first cell, among those of all grids.
    pub first: u32,
    /// That of its largest ball.
    pub radius: f64,
}

impl Grid {
    /// About `budget` cells at most, or one tile, no narrower than a ball.
    pub fn new(bounds: Bounds, period: Period, radius: f64, budget: usize, first: u32) -> Self {
        let side = 2.0 * radius;
        let wanted = bounds.size().zip_map(period.lengths, |size, length| {
            if length > 0.0 { length / side } else { size / side + 1.0 }
        });
        let mut cells = wanted.map(|count| (count as u32).max(1)).to_array();
        let tiling = |cells: Vec3<u32>| {
            let tile =
                cells.zip_map(TILE, |count, most| count.min(1 << most).next_power_of_two().ilog2());
            (tile, cells.zip_map(tile, |count, side| count.div_ceil(1 << side)))
        };
        let padded = |(tile, tiles): (Vec3<u32>, Vec3<u32>)| {
            tiles.to_array().map(f64::from).iter().product::<f64>() * f64::from(1 << tile.sum())
        };
        while padded(tiling(cells.into())) > budget.max(TILE_CELLS) as f64 {
            let most = cells.iter_mut().max().expect("there are three axes");
            *most -= most.div_ceil(4);
        }
        let (cells, (tile, tiles)) = (Vec3::from(cells), tiling(cells.into()));
        let cells_per_length = cells.zip_map(period.lengths, |count, length| {
            if length > 0.0 { f64::from(count) / length } else { side.recip() }
        });
        Self { origin: bounds.lower, cells_per_length, cells, tile, tiles, first, radius }
    }

    pub fn len(&self) -> u32 {
        (self.tiles.x * self.tiles.y * self.tiles.z) << self.tile.sum()
    }
}

#[portable]
impl Grid {
    fn unfolded(self, point: Vec3<f64>) -> Vec3<f64> {
        (point - self.origin).zip_map(self.cells_per_length, |x, scale| (x * scale).floor())
    }

    fn folded(self, cell: Vec3<f64>) -> Vec3<u32> {
        cell.zip_map(self.cells, |x, count| {
            let period = count as f64;
            let inside = if x >= 0.0 && x < period { x } else { x - period * (x / period).floor() };
            (inside as u32).min(count - 1)
        })
    }

    pub fn cell_of(self, point: Vec3<f64>) -> u32 {
        self.number(self.folded(self.unfolded(point)))
    }

    pub fn number(self, cell: Vec3<u32>) -> u32 {
        let tile = cell.zip_map(self.tile, |cell, side| cell >> side);
        let within = cell.zip_map(self.tile, |cell, side| cell & ((1 << side) - 1));
        let tile = (tile.z * self.tiles.y + tile.y) * self.tiles.x + tile.x;
        self.first
            + (((((tile << self.tile.z) + within.z) << self.tile.y) + within.y) << self.tile.x)
            + within.x
    }

    /// How many cells from `x` on along a row have consecutive numbers.
    pub fn run_from(self, x: u32) -> u32 {
        (((x >> self.tile.x) + 1) << self.tile.x).min(self.cells.x) - x
    }

    /// The first cell that `bounds` meets, and how many different ones it does along each axis.
    pub fn cover(self, bounds: Bounds) -> (Vec3<u32>, Vec3<u32>) {
        let (lower, upper) = (self.unfolded(bounds.lower), self.unfolded(bounds.upper));
        let counts =
            (upper - lower).zip_map(self.cells, |span, count| ((span + 1.0) as u32).min(count));
        (self.folded(lower), counts)
    }
}
