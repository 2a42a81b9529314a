//! The velocity at the particles, and at other points.

use std::f64::consts::TAU;

use spelt::Result;
use spelt::prelude::*;

use super::cells::{Cells, NONE, Walk};
use super::passes;
use super::series::{Columns, Series};
use super::work::{Worklist, unfilled};
use crate::plane::{ZERO, scale_add, splat, squared, turned};
use crate::{Point, Vortex};

/// The least ε², so that a particle's own term is zero times a finite number.
const LEAST_CORE: f64 = 1e-200;

/// A multipole serves a point from this many sides away from its cell's centre.
const CLEARANCE: f64 = 2.2;
/// The same for a particle, whose velocity comes mostly from those beside it.
const PARTICLES_CLEARANCE: f64 = 1.75;
/// A team takes this many of a leaf's particles at once.
const BATCH: usize = 32;
const TEAM_SIZE: usize = 256;

/// Particles with their multipoles.
#[portable]
pub struct Sources {
    pub cells: Cells,
    pub multipoles: Series,
    core_squared: f64,
    /// A neighbour of a leaf with no more particles than this is summed directly, split or not.
    few: u32,
}

#[portable]
impl Sources {
    /// `sum` plus the conjugate of one particle's term of f.
    fn add<T: Real>(&self, sum: Point<T>, points: Point<T>, source: Vortex) -> Point<T> {
        let offset = points - source.position.map(|x| T::from_f64(x));
        let (square, least) = (squared(offset), T::from_f64(self.core_squared));
        let root = T::select(square.is_less(least), least, square).fast_rsqrt();
        scale_add(offset, root * T::from_f64(source.circulation) * root, sum)
    }

    /// The conjugate of f at any point, from the particles that `walk` covers.
    fn sum_over(&self, mut walk: Walk, point: Point, clearance: f64) -> Point {
        let (grid, mut far, mut near) = (self.cells.grid, ZERO, ZERO);
        while let Some(leaf) = walk.next(&self.cells, |number, cell| {
            let (inner, scale) = (grid.inner(cell.square, point), grid.scale(cell.square.level));
            // Only the first level can be narrower than a core.
            let is_far =
                squared(inner) > clearance * clearance && self.core_squared * scale * scale < 2.0;
            if is_far {
                far = scale_add(self.multipoles.outer_value(number, inner), scale, far);
            }
            !is_far
        }) {
            for k in self.cells.members(leaf) {
                near = self.add(near, point, self.cells.particles[k]);
            }
        }
        far.conj() + near
    }

    /// A bit for each direction in which a leaf has a neighbour that is too large to sum directly.
    fn crowded_sides(&self, leaf: u32) -> u32 {
        self.cells.sides_where(leaf, |cell| !cell.is_leaf() & (cell.len() > self.few))
    }
}

impl Sources {
    pub fn new(cells: Cells, terms: usize, core: f64, few: usize) -> Result<Self> {
        let multipoles = passes::multipoles(&cells, terms)?;
        Ok(Self { cells, multipoles, core_squared: (core * core).max(LEAST_CORE), few: few as u32 })
    }

    /// u and v of each particle, in the tree's order.
    pub fn at_particles(&self) -> Result<Columns> {
        let (sources, locals) = (self, passes::locals(&self.cells, &self.multipoles)?);
        let (space, count) = (self.cells.all.space(), self.cells.particles.len());
        let mut velocities: Columns = unfilled!(space, "velocities", [2, count])?;
        let (fringe, teams) = Worklist::new(space, self.cells.all.len(), TEAM_SIZE)?;
        parallel_for!(space, "near field", Simd(0..count), |pack| {
            let cells = &sources.cells;
            let (points, mut total) = (cells.positions(pack), splat(ZERO));
            cells.for_each_leaf(pack, |leaf, is_own| {
                let value = |series: &Series, number: u32, cell: u32| {
                    let square = cells.cell(cell).square;
                    let scale = Lanes::splat(cells.grid.scale(square.level));
                    let inner = (points - splat(cells.grid.centre(square))) * scale;
                    series.inner_value(number, inner).conj() * scale
                };
                let mut sum = value(&locals.own, leaf, leaf)
                    + value(&locals.inherited, leaf / 4, cells.parent(leaf));
                let crowded = sources.crowded_sides(leaf);
                for direction in 0..9 {
                    let other = cells.neighbour(leaf, direction);
                    if other != NONE && crowded >> direction as u32 & 1 == 0 {
                        for k in cells.members(cells.cell(other)) {
                            sum = sources.add(sum, points, cells.particles[k]);
                        }
                    }
                }
                if crowded != 0 && cells.cell(leaf).start as usize >= pack.start() {
                    fringe.push(leaf);
                }
                total = Point::select(is_own, sum, total);
            });
            velocities.store_lanes((0, pack), total.im * (-1.0 / TAU));
            velocities.store_lanes((1, pack), total.re * (1.0 / TAU));
        })?;
        self.add_crowded_sides(&fringe.items, teams, &mut velocities)?;
        Ok(velocities)
    }

    /// Each particle of the leaves in `fringe` walks through their crowded neighbours. These walks are few
    /// and long, so each quarter of a neighbour gets a thread.
    fn add_crowded_sides(
        &self,
        fringe: &View<Atomic<u32>>,
        teams: Counted<Teams, 1>,
        velocities: &mut Columns,
    ) -> Result<()> {
        let (sources, space, velocities) = (self, self.cells.all.space(), velocities.atomic());
        parallel_for!(space, "crowded sides", teams, |team| {
            let mut parts = team.scratch::<Point>(8 * 4 * BATCH);
            let (cells, leaf) = (&sources.cells, fringe[team.rank()].load());
            let (crowded, members) = (sources.crowded_sides(leaf), cells.members(cells.cell(leaf)));
            let (quarters, end) = (4 * crowded.count_ones() as usize, members.end);
            for first in members.step_by(BATCH) {
                let batch = (end - first).min(BATCH);
                team.for_each(0..quarters * batch, |item| {
                    let later = (0..item / batch / 4).fold(crowded, |rest, _| rest & (rest - 1));
                    let other = cells.neighbour(leaf, later.trailing_zeros() as usize);
                    let walk = Walk::below(cells.cell(other).children + (item / batch % 4) as u32);
                    let point = cells.particles[first + item % batch].position;
                    parts[item] = sources.sum_over(walk, point, PARTICLES_CLEARANCE);
                });
                team.for_each(0..batch, |i| {
                    let sum = turned((0..quarters).fold(ZERO, |sum, k| sum + parts[k * batch + i]));
                    velocities[[0, first + i]].fetch_add(sum.re * (1.0 / TAU));
                    velocities[[1, first + i]].fetch_add(sum.im * (1.0 / TAU));
                });
            }
        })
    }

    pub fn at_points(&self, points: &View<Point>) -> Result<View<Point>> {
        let (sources, space) = (self, self.cells.all.space());
        let mut velocities: View<Point> = unfilled!(space, "velocities", points.len())?;
        parallel_for!(space, "field at points", 0..points.len(), |i| {
            velocities[i] = turned(sources.sum_over(Walk::ALL, points[i], CLEARANCE)) * (1.0 / TAU);
        })?;
        Ok(velocities)
    }
}
