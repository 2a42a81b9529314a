//! The velocity at the particles, and at other points.

use std::f64::consts::TAU;

use spelt::Result;
use spelt::prelude::*;

use super::cells::{Cells, NONE, Walk};
use super::passes;
use super::series::{CLEARANCE, Columns, Series};
use crate::plane::{ZERO, scale_add, splat, squared, turned};
use crate::{Point, Vortex};

/// The least ε², so that a particle's own term is zero times a finite number.
const LEAST_CORE: f64 = 1e-200;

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
    fn sum_over(&self, mut walk: Walk, point: Point) -> Point {
        let (grid, mut far, mut near) = (self.cells.grid, ZERO, ZERO);
        while let Some(leaf) = walk.next(&self.cells, |number, cell| {
            let (inner, scale) = (grid.inner(cell.square, point), grid.scale(cell.square.level));
            // Only the first level can be narrower than a core.
            let is_far =
                squared(inner) > CLEARANCE * CLEARANCE && self.core_squared * scale * scale < 2.0;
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
        let mut velocities = Columns::zeros(space, "velocities", [2, count])?;
        parallel_for!(space, "near field", Simd(0..count), |pack| {
            let cells = &sources.cells;
            let (points, mut total) = (cells.positions(pack), splat(ZERO));
            cells.for_each_leaf(pack, |leaf, is_own| {
                let (mut sum, mut deep) = (splat(ZERO), 0u32);
                for number in [leaf, cells.parent(leaf)] {
                    let square = cells.cell(number).square;
                    let scale = Lanes::splat(cells.grid.scale(square.level));
                    let inner = (points - splat(cells.grid.centre(square))) * scale;
                    sum = scale_add(locals.inner_value(number, inner).conj(), scale, sum);
                }
                for direction in 0..9 {
                    let other = cells.neighbour(leaf, direction);
                    if other != NONE {
                        let cell = cells.cell(other);
                        if cell.is_leaf() || cell.len() <= sources.few {
                            for k in cells.members(cell) {
                                sum = sources.add(sum, points, cells.particles[k]);
                            }
                        } else {
                            deep |= 1 << direction as u32;
                        }
                    }
                }
                while deep != 0 {
                    let walk = Walk::below(cells.neighbour(leaf, deep.trailing_zeros() as usize));
                    let parts = Lanes::from_fn(|lane| {
                        let point = points.map(|x| x.lane(lane));
                        if is_own.lane(lane) { sources.sum_over(walk, point) } else { ZERO }
                    });
                    sum += Point::new(parts.map(|part| part.re), parts.map(|part| part.im));
                    deep &= deep - 1;
                }
                total = Point::select(is_own, sum, total);
            });
            velocities.store_lanes((0, pack), total.im * (-1.0 / TAU));
            velocities.store_lanes((1, pack), total.re * (1.0 / TAU));
        })?;
        Ok(velocities)
    }

    pub fn at_points(&self, points: &View<Point>) -> Result<View<Point>> {
        let (sources, space) = (self, self.cells.all.space());
        let mut velocities = View::<Point>::zeros(space, "velocities", points.len())?;
        parallel_for!(space, "field at points", 0..points.len(), |i| {
            velocities[i] = turned(sources.sum_over(Walk::ALL, points[i])) * (1.0 / TAU);
        })?;
        Ok(velocities)
    }
}
