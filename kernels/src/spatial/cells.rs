//! Cell lists, with a grid for each size of ball.

use std::array;

use spelt::prelude::*;
use spelt::{Error, Result};

use super::grid::{Grid, TILE_CELLS};
use super::{Bounds, Period};
use crate::Vec3;

/// Radii are grouped in this many classes, each twice as large as the last.
const CLASSES: usize = 8;
const CELLS_PER_BALL: usize = 3;
const MAX_BALLS: usize = 1 << 30;
const LEFT_OUT: u32 = u32::MAX;

/// What a [`CellList`] holds.
#[portable]
pub trait Balls: Portable {
    /// The centre and radius of one. A negative radius leaves it out.
    fn ball(&self, index: usize) -> (Vec3<f64>, f64);
}

/// Balls sorted by cell, and within a cell by index, so that every back end finds the same
/// neighbours in the same order.
///
/// ```
/// use spelt::prelude::*;
/// use spelt_kernels::Vec3;
/// use spelt_kernels::spatial::{Balls, CellList, Period};
///
/// #[portable]
/// struct Beads(f64);
///
/// #[portable]
/// impl Balls for Beads {
///     fn ball(&self, index: usize) -> (Vec3<f64>, f64) {
///         (Vec3::new(index as f64, 0.0, 0.0), self.0)
///     }
/// }
///
/// let (space, beads) = (ExecSpace::auto()?, Beads(0.6));
/// let mut cells = CellList::new(&space, 100)?;
/// cells.build(&beads, 100, Period::default(), 0.6)?;
/// let touching = parallel_reduce!(space, 0..100, Sum, |i| {
///     let ((centre, radius), mut found) = (beads.ball(i), 0);
///     cells.for_each_near(centre, radius, |slot| {
///         let j = cells.ball_at(slot);
///         found += u32::from(j > i && (beads.ball(j).0 - centre).norm() < 2.0 * radius);
///     });
///     found
/// })?;
/// assert_eq!(touching, 99);
/// # Ok::<(), spelt::Error>(())
/// ```
#[portable]
pub struct CellList {
    /// From the smallest balls to the largest.
    grids: View<Grid>,
    grids_used: usize,
    cells_used: usize,
    starts: View<u32>,
    order: View<u32>,
}

impl CellList {
    /// An empty list with room for `capacity` balls.
    pub fn new(space: &ExecSpace, capacity: usize) -> Result<Self> {
        if capacity > MAX_BALLS {
            return Err(Error::Invalid(format!("a cell list holds at most {MAX_BALLS} balls")));
        }
        Ok(Self {
            grids: View::zeros(space, "grids", CLASSES)?,
            grids_used: 0,
            cells_used: 0,
            starts: View::zeros(
                space,
                "cell starts",
                CELLS_PER_BALL * capacity + CLASSES * TILE_CELLS + 1,
            )?,
            order: View::zeros(space, "balls by cell", capacity)?,
        })
    }

    /// Fits the cells to the first `count` balls, sorts those, and gives the box around their
    /// centres. `smallest` is about the least radius; it affects the speed and the order alone.
    pub fn build(
        &mut self,
        balls: &impl Balls,
        count: usize,
        period: Period,
        smallest: f64,
    ) -> Result<Bounds> {
        let (space, extremes) = (self.order.space(), (Each(Min), Each(Max), Each(Max)));
        let (lower, upper, radii) =
            parallel_reduce!(space, "cells: survey", 0..count, extremes, |i| {
                let (centre, radius) = balls.ball(i);
                let bounds = if radius < 0.0 { Bounds::EMPTY } else { Bounds::around(centre, 0.0) };
                let (mut class, mut limit) = (0, 2.0 * smallest);
                while class + 1 < CLASSES && radius > limit {
                    class += 1;
                    limit *= 2.0;
                }
                // Narrowed, to keep the reduction's value small, and so rounded up.
                let above = (radius * (1.0 + 1e-6)) as f32;
                let radii: [f32; CLASSES] =
                    array::from_fn(|k| if k == class && radius >= 0.0 { above } else { -1.0 });
                (bounds.lower.to_array(), bounds.upper.to_array(), radii)
            })?;
        let bounds = Bounds { lower: lower.into(), upper: upper.into() };
        let present = radii.into_iter().filter(|&radius| radius >= 0.0);
        let radii: Vec<_> = present.map(|radius| f64::from(radius).max(smallest)).collect();
        self.lay_out(bounds, period, &radii, count)?;
        self.sort(balls, count).map(|()| bounds)
    }

    /// Makes a grid for each of `radii`, which must ascend to that of the largest ball, with cells
    /// enough for `count` balls. Those outside `bounds` are still found.
    pub fn lay_out(
        &mut self,
        bounds: Bounds,
        period: Period,
        radii: &[f64],
        count: usize,
    ) -> Result<()> {
        if radii.len() > CLASSES || !radii.is_sorted() || radii.iter().any(|&radius| radius <= 0.0)
        {
            return Err(Error::Invalid(format!(
                "a cell list takes up to {CLASSES} positive radii in ascending order, not {radii:?}"
            )));
        }
        let (mut grids, mut first) = (Vec::new(), 0);
        for &radius in radii {
            let budget = CELLS_PER_BALL * count.min(self.order.len()) / radii.len();
            let grid = Grid::new(bounds, period, radius, budget, first);
            first += grid.len();
            grids.push(grid);
        }
        (self.grids_used, self.cells_used) = (grids.len(), first as usize);
        self.grids.slice_mut(..grids.len())?.copy_from_slice(&grids)
    }

    /// Sorts the first `count` balls into the present cells. It is queued, and can be recorded.
    pub fn sort(&mut self, balls: &impl Balls, count: usize) -> Result<()> {
        let space = self.order.space().clone();
        let Self { grids, starts, order, .. } = self;
        let (grids_used, cells) = (self.grids_used, self.cells_used);
        let mut tallies = View::<u32>::zeros(&space, "balls in cell", cells + 1)?;
        let mut places = View::<[u32; 2]>::zeros(&space, "cell and rank", count)?;
        let mut arrivals = View::<u32>::zeros(&space, "balls as they came", count)?;

        let tally = tallies.atomic();
        parallel_for!(space, "cells: count", 0..count, |i| {
            let (centre, radius) = balls.ball(i);
            if radius < 0.0 {
                places[i] = [LEFT_OUT, 0];
                return;
            }
            let mut grid = 0;
            while grid < grids_used && radius > grids[grid].radius {
                grid += 1;
            }
            assert!(grid < grids_used, "a ball is larger than the cells were made for");
            let cell = grids[grid].cell_of(centre);
            places[i] = [cell, tally[cell as usize].fetch_add(1)];
        })?;
        parallel_scan!(
            space,
            "cells: starts",
            0..cells + 1,
            Sum,
            |cell| tallies[cell],
            |cell, before| { starts[cell] = before }
        )?;

        let arrive = arrivals.atomic();
        parallel_for!(space, "cells: place", 0..count, |i| {
            let [cell, rank] = places[i];
            if cell != LEFT_OUT {
                arrive[(starts[cell as usize] + rank) as usize].store(i as u32);
            }
        })?;
        let sorted = order.atomic();
        parallel_for!(space, "cells: order", 0..count, |i| {
            let cell = places[i][0];
            if cell != LEFT_OUT {
                let (start, end) = (starts[cell as usize], starts[cell as usize + 1]);
                let mut slot = start;
                for k in start..end {
                    slot += u32::from(arrivals[k as usize] < i as u32);
                }
                sorted[slot as usize].store(i as u32);
            }
        })
    }

    /// The ball in each slot. Those that were left out have none, so the slots in use come first.
    /// Data that is put in this order can be indexed by slot, and is then read in runs.
    pub fn order(&self) -> &View<u32> {
        &self.order
    }
}

#[portable]
impl CellList {
    /// In portable code, the index of the ball in a slot.
    pub fn ball_at(&self, slot: usize) -> usize {
        self.order[slot] as usize
    }

    /// In portable code, calls `visit` once with the slot of each ball that meets this one in some
    /// image, and with those of some that do not.
    pub fn for_each_near(&self, centre: Vec3<f64>, radius: f64, mut visit: impl FnMut(usize)) {
        let next = |cell: u32, count: u32| if cell + 1 == count { 0 } else { cell + 1 };
        for level in 0..self.grids_used {
            let grid = self.grids[level];
            let (corner, counts) = grid.cover(Bounds::around(centre, radius + grid.radius));
            let (mut y, mut z, mut rows_done) = (corner.y, corner.z, 0);
            for _ in 0..counts.y * counts.z {
                let (mut x, mut left) = (corner.x, counts.x);
                while left > 0 {
                    // Two runs of slots at a time, so that a GPU's threads mostly stay in one loop.
                    let mut runs = [[0; 2]; 2];
                    for run in &mut runs {
                        let (cell, length) =
                            (grid.number(Vec3::new(x, y, z)), grid.run_from(x).min(left));
                        *run = [self.starts[cell as usize], self.starts[(cell + length) as usize]];
                        left -= length;
                        x = next(x + length - 1, grid.cells.x);
                    }
                    let [[start, stop], [restart, end]] = runs;
                    for k in start..stop + (end - restart) {
                        visit((if k < stop { k } else { k - stop + restart }) as usize);
                    }
                }
                rows_done += 1;
                y = next(y, grid.cells.y);
                if rows_done == counts.y {
                    rows_done = 0;
                    y = corner.y;
                    z = next(z, grid.cells.z);
                }
            }
        }
    }
}
