//! The far field: multipoles up the tree, across it, and local expansions down again.

use spelt::Result;
use spelt::prelude::*;

use super::cells::{Cells, NONE};
use super::grid::power_of_two;
use super::series::{self, FACTORIALS, MOST_TERMS, RECIPROCALS, Series};
use crate::Point;
use crate::plane::{ZERO, inverse, mul_add, splat};

/// Expansions of which one kernel reads one level and writes another.
#[portable]
struct Shared(View<Atomic<f64>, 2, Left>);

#[portable]
impl Shared {
    fn term(&self, cell: u32, k: usize) -> Point {
        let cell = cell as usize;
        Point::new(self.0[[2 * k, cell]].load(), self.0[[2 * k + 1, cell]].load())
    }

    fn set(&self, cell: u32, k: usize, term: Point) {
        self.0[[2 * k, cell as usize]].store(term.re);
        self.0[[2 * k + 1, cell as usize]].store(term.im);
    }
}

/// A child's centre, in its parent's units.
#[portable]
fn centre_of(quarter: u32) -> Point {
    Point::new(quarter & 1, quarter >> 1 & 1).map(|half| if half == 1 { 0.25 } else { -0.25 })
}

pub fn multipoles(cells: &Cells, terms: usize) -> Result<Series> {
    let space = cells.all.space();
    let Series { terms, mut parts } = Series::zeros(space, "multipoles", terms, cells.all.len())?;
    parallel_for!(space, "leaves' multipoles", 0..cells.all.len(), |number| {
        let (cell, mut sums) = (cells.all[number], [ZERO; MOST_TERMS]);
        if cell.is_leaf() {
            for i in cells.members(cell) {
                let (particle, square) = (cells.particles[i], cell.square);
                let inner = cells.grid.inner(square, particle.position);
                series::add_powers(&mut sums, *terms, Point::new(particle.circulation, 0.0), inner);
            }
            let mut factor = 1.0;
            for k in 0..*terms {
                parts[[2 * k, number]] = sums[k].re * factor;
                parts[[2 * k + 1, number]] = sums[k].im * factor;
                factor *= RECIPROCALS[k + 1];
            }
        }
    })?;
    let shared = Shared(parts.atomic());
    for level in (1..cells.depth).rev() {
        let rows = [1..cells.parents.len(), 0..*terms];
        parallel_for!(space, "parents' multipoles", rows, |[family, k]| {
            let (parent, first) = (cells.parents[family], 4 * family as u32);
            if cells.cell(first).square.level == level + 1 {
                let mut sums = [ZERO; 4];
                // Every thread runs the whole loop, so that a device unrolls it and its loads overlap.
                for j in (0..*terms).rev() {
                    let (lower, share) = (k.saturating_sub(j), RECIPROCALS[j + 1]);
                    let weight = if j <= k { power_of_two(-(lower as i32)) } else { 0.0 };
                    for quarter in 0..4 {
                        let step = centre_of(quarter as u32) * share;
                        let term = shared.term(first + quarter as u32, lower) * weight;
                        sums[quarter] = mul_add(sums[quarter], step, term);
                    }
                }
                shared.set(parent, k, (sums[0] + sums[1]) + (sums[2] + sums[3]));
            }
        })?;
    }
    Ok(Series { terms, parts })
}

/// A leaf's expansion holds what its parent's lacks; any other holds all that does not touch its cell.
pub fn locals(cells: &Cells, multipoles: &Series) -> Result<Series> {
    let (space, count) = (cells.all.space(), cells.all.len());
    let mut locals = Series::zeros(space, "local expansions", multipoles.len(), count)?;
    add_cousins(cells, multipoles, &mut locals)?;
    add_large_leaves(cells, &mut locals)?;
    let (terms, shared) = (locals.terms, Shared(locals.parts.atomic()));
    for level in 3..cells.depth {
        parallel_for!(space, "hand down", [1..cells.parents.len(), 0..*terms], |[family, k]| {
            if cells.all[4 * family].square.level == level + 1 {
                let number = cells.parents[family];
                let (parent, shift, mut sum) = (cells.parent(number), centre_of(number), ZERO);
                for j in (0..*terms).rev() {
                    let term = shared.term(parent, (k + j).min(*terms - 1));
                    let term = if k + j < *terms { term } else { ZERO };
                    sum = mul_add(sum, shift * RECIPROCALS[j + 1], term);
                }
                shared.set(number, k, shared.term(number, k) + sum * power_of_two(-1 - k as i32));
            }
        })?;
    }
    Ok(locals)
}

/// The children of the parent's neighbours that do not touch the cell. A family goes through them in
/// step, so that it loads each once.
fn add_cousins(cells: &Cells, multipoles: &Series, locals: &mut Series) -> Result<()> {
    let parts = &mut locals.parts;
    parallel_for!(cells.all.space(), "cousins", Simd(4..cells.all.len()), |pack| {
        let numbers = pack.indices().map(|number| number as u32);
        let is_filled = numbers.map(|number| !cells.cell(number).is_empty());
        let [right, up] = [0u32, 1].map(|axis| numbers.map(|number| (number >> axis & 1) as f64));
        let (mut local, mut moments) = ([splat(ZERO); MOST_TERMS], [splat(ZERO); MOST_TERMS]);
        for direction in 0..9 {
            let families = numbers.map(|number| {
                let uncle = cells.neighbour(cells.parent(number), direction);
                if uncle == NONE || direction == 4 { 0 } else { cells.cell(uncle).children }
            });
            let mut quarter = 0;
            // Not a `for`, which a device would unroll.
            while quarter < 4 {
                let sources = families + quarter;
                let (x, y) = (direction as u32 % 3 * 2 + quarter % 2, direction as u32 / 3 * 2 + quarter / 2);
                let offset = Point::new(right + (2.0 - x as f64), up + (2.0 - y as f64));
                let is_wanted = is_filled
                    & sources.map(|source| source >= 4 && !cells.cell(source).is_empty())
                    & Lanes::splat(3.0).is_less(offset.norm_squared());
                if is_wanted.is_any() {
                    for k in 0..multipoles.len() {
                        let [re, im] = [0, 1].map(|part| {
                            sources.map(|source| multipoles.parts[[2 * k + part, source as usize]])
                        });
                        moments[k] = Point::new(re, im);
                    }
                    let near = Point::select(is_wanted, inverse(offset), splat(ZERO));
                    series::translate(&mut local, &mut moments, multipoles.len(), near);
                }
                quarter += 1;
            }
        }
        for k in 0..multipoles.len() {
            parts.store_lanes((2 * k, pack), local[k].re);
            parts.store_lanes((2 * k + 1, pack), local[k].im);
        }
    })
}

/// The particles of those leaves round the parent that do not touch the cell.
fn add_large_leaves(cells: &Cells, locals: &mut Series) -> Result<()> {
    let Series { terms, parts } = locals;
    let terms = *terms;
    parallel_for!(cells.all.space(), "large leaves", 4..cells.all.len(), |number| {
        let (own, parent) = (cells.all[number], cells.parent(number as u32));
        let mut directions = 0u32;
        for direction in 0..9 {
            let uncle = cells.neighbour(parent, direction);
            if uncle != NONE && cells.cell(uncle).is_leaf() && !own.is_empty() {
                directions |= u32::from(!own.square.touches(cells.cell(uncle).square)) << direction as u32;
            }
        }
        if directions != 0 {
            let mut sums = [ZERO; MOST_TERMS];
            while directions != 0 {
                let uncle = cells.neighbour(parent, directions.trailing_zeros() as usize);
                for i in cells.members(cells.cell(uncle)) {
                    let source = cells.particles[i];
                    let near = inverse(cells.grid.inner(own.square, source.position));
                    series::add_powers(&mut sums, *terms, near * -source.circulation, near);
                }
                directions &= directions - 1;
            }
            for k in 0..*terms {
                parts[[2 * k, number]] += sums[k].re * FACTORIALS[k];
                parts[[2 * k + 1, number]] += sums[k].im * FACTORIALS[k];
            }
        }
    })
}
