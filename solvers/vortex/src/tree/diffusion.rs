//! The sums behind the diffusive velocity, over every neighbour within reach.

use std::array;

use spelt::Result;
use spelt::prelude::*;

use super::cells::{Cell, Cells, NONE, Walk};
use super::series::Columns;
use crate::Point;
use crate::plane::{Frame, ZERO, scale_add, splat, squared};

/// Diffusion reaches so many lengths.
pub const REACH: f64 = 8.0;
/// Particles nearer than this have no direction from each other.
const TOUCHING: f64 = 1e-10;
/// The parts that a team cuts its sum into.
const SHARES: usize = 64;

/// The sums behind a particle's diffusive velocity, ν I2 / (e I1).
#[portable]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Diffusion<T = f64> {
    /// I1 = Σ Γ exp(-r / e), over the others within 8 e.
    pub plain: T,
    /// I2: the same, with each term times the unit vector from that other particle.
    pub directed: Point<T>,
}

/// exp(-16 x) for x from 0 to 1/2, within 1e-14 of it. Unlike `exp`, it runs in SIMD registers.
#[portable]
fn decay<T: Real>(x: T) -> T {
    let (mut sum, from_middle) = (T::from_f64(TAYLOR[0]), T::from_f64(0.25) - x);
    for k in 1..TAYLOR.len() {
        sum = sum.mul_add(from_middle, T::from_f64(TAYLOR[k]));
    }
    (0..4).fold(sum, |root, _| root * root)
}

/// The series of exp about -1/4, from its highest term.
const TAYLOR: [f64; 12] = {
    let (mut table, mut k) = ([0.778_800_783_071_404_9; 12], 1);
    while k < 12 {
        table[11 - k] = table[12 - k] / k as f64;
        k += 1;
    }
    table
};

#[portable]
impl<T: Real> Diffusion<T> {
    pub(crate) const NOTHING: Self = Self { plain: T::ZERO, directed: Point::<T>::ZERO };

    /// Adds a particle at `offset` from the target. `rate` is 1 / (2 `reach`).
    pub(crate) fn add(&mut self, offset: Point<T>, circulation: T, reach: T, rate: T) {
        let square = squared(offset);
        let counts = square.is_less(reach * reach) & T::from_f64(TOUCHING * TOUCHING).is_less(square);
        if counts.is_any() {
            let root = square.fast_rsqrt();
            let weight = decay(square * root * rate) * circulation;
            self.plain = T::select(counts, self.plain + weight, self.plain);
            let directed = scale_add(offset, weight * root, self.directed);
            self.directed = Point::select(counts, directed, self.directed);
        }
    }
}

#[portable]
impl Cells {
    /// Nine runs that hold all within `reach` of particle `i`, as their starts and ends.
    fn runs_near(&self, i: usize, reach: f64) -> [(u32, u32); 9] {
        let (point, mut number) = (self.particles[i].position, self.leaves[i]);
        while number >= 4 && self.grid.margin(self.cell(number).square, point) < reach {
            number = self.parent(number);
        }
        array::from_fn(|direction| {
            let other = self.neighbour(number, direction);
            let cell = self.cell(if other == NONE { number } else { other });
            let is_near = other != NONE && self.grid.gap(cell.square, point) < reach * reach;
            (cell.start, if is_near { cell.end } else { cell.start })
        })
    }
}

/// I1 and the two parts of I2, in the tree's order. `spacings` are in the order of the input.
///
/// A lone particle reaches far, and may have most of the cloud for neighbours. So one with over
/// `most` candidates gets a team, and the others of a leaf go through theirs together.
pub fn sums(cells: &Cells, spacings: &View<f64>, floor: f64, most: u32) -> Result<Columns> {
    let (space, count) = (cells.all.space(), cells.particles.len());
    let mut reaches = View::<f64>::zeros(space, "reaches", count)?;
    let reach_of = reaches.atomic();
    parallel_for!(space, "reaches", 0..count, |i| {
        reach_of[cells.ranks[i] as usize].store(REACH * spacings[i].max(floor));
    })?;
    let lone = Appender::<(usize, f64)>::new(space, "lone particles", count)?;
    parallel_for!(space, "find lone particles", 0..count, |i| {
        if cells.runs_near(i, reaches[i]).iter().fold(0, |sum, run| sum + run.1 - run.0) > most {
            lone.push((i, reaches[i]));
            reaches[i] = 0.0;
        }
    })?;
    let lone = lone.items()?;
    let mut sums = Columns::zeros(space, "diffusion sums", [3, count])?;
    by_leaves(cells, &reaches, &mut sums)?;
    by_teams(cells, &lone, &mut sums)?;
    Ok(sums)
}

fn by_leaves(cells: &Cells, reaches: &View<f64>, sums: &mut Columns) -> Result<()> {
    parallel_for!(reaches.space(), "diffusion sums", Simd(0..reaches.len()), |pack| {
        let (points, mut sum) = (cells.positions(pack), Diffusion::<Lanes<f64>>::NOTHING);
        cells.for_each_leaf(pack, |number, is_own| {
            let (own, mut frame, mut longest) = (cells.cell(number), Frame::EMPTY, 0.0f64);
            for k in cells.members(own) {
                frame = frame.holding(cells.particles[k].position, reaches[k]);
                longest = longest.max(reaches[k]);
            }
            let (grid, half) = (cells.grid, frame.size() * 0.5);
            let (centre, radius) = (grid.centre(own.square), 0.5 * grid.side(own.square.level));
            let is_near = |_: u32, cell: Cell| {
                let outside = grid.outside(cell.square, frame.centre());
                let gap = (grid.outside(cell.square, centre)).map(|x| (x - radius).max(0.0));
                outside.re <= half.re && outside.im <= half.im && squared(gap) < longest * longest
            };
            let reach = Lanes::select(is_own, reaches.load_lanes(pack), Lanes::splat(0.0));
            let (rate, mut walk) = ((reach * 2.0).recip(), Walk::ALL);
            while let Some(leaf) = walk.next(cells, |number, cell| is_near(number, cell)) {
                for k in cells.members(leaf) {
                    let source = cells.particles[k];
                    let offset = points - splat(source.position);
                    sum.add(offset, Lanes::splat(source.circulation), reach, rate);
                }
            }
        });
        sums.store_lanes((0, pack), sum.plain);
        sums.store_lanes((1, pack), sum.directed.re);
        sums.store_lanes((2, pack), sum.directed.im);
    })
}

fn by_teams(cells: &Cells, lone: &View<(usize, f64)>, sums: &mut Columns) -> Result<()> {
    let (space, sums) = (cells.all.space(), sums.atomic());
    parallel_for!(space, "lone diffusion sums", Teams::new(lone.len()).size(SHARES), |team| {
        let (i, reach) = lone[team.rank()];
        let (point, runs) = (splat(cells.particles[i].position), cells.runs_near(i, reach));
        let (reach, rate) = (Lanes::splat(reach), Lanes::splat(0.5 / reach));
        let total = team.reduce(0..SHARES / lane_width(), Each(Sum), |share| {
            let mut sum = Diffusion::<Lanes<f64>>::NOTHING;
            for (start, end) in runs {
                let end = (end as usize).min(cells.particles.len());
                for first in (start as usize + share * lane_width()..end).step_by(SHARES) {
                    let pack = Pack::new(first, end);
                    let offset = Point::select(pack.mask(), point - cells.positions(pack), splat(ZERO));
                    sum.add(offset, pack.indices().map(|k| cells.particles[k].circulation), reach, rate);
                }
            }
            [sum.plain, sum.directed.re, sum.directed.im].map(|part| part.reduce(|a, b| a + b))
        });
        team.once(|| {
            for row in 0..3 {
                sums[[row, i]].store(total[row]);
            }
        });
    })
}
