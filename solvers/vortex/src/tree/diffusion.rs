//! The sums behind the diffusive velocity, over every neighbour within reach.

use std::array;

use spelt::Result;
use spelt::prelude::*;

use super::cells::{Cells, NONE, Walk};
use super::series::Columns;
use super::work::{Worklist, unfilled};
use crate::Point;
use crate::decay::decay;
use crate::plane::{Frame, ZERO, scale_add, splat, squared};

/// Diffusion reaches so many lengths.
pub const REACH: f64 = 8.0;
/// Particles nearer than this have no direction from each other.
const TOUCHING: f64 = 1e-10;
/// This many particles in a row search together, so that a GPU's subgroup has one candidate at a time.
const GROUP: usize = 32;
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

#[portable]
impl<T: Real> Diffusion<T> {
    pub(crate) const NOTHING: Self = Self { plain: T::ZERO, directed: Point::<T>::ZERO };

    /// Adds a particle at `offset` from the target. `rate` is 1 / (2 `reach`).
    pub(crate) fn add(&mut self, offset: Point<T>, circulation: T, reach: T, rate: T) {
        let square = squared(offset);
        let is_near = square.is_less(reach * reach);
        if is_near.is_any() {
            let counts = is_near & T::from_f64(TOUCHING * TOUCHING).is_less(square);
            let root = square.fast_rsqrt();
            let weight = decay::<T, 4>(square * root, rate) * circulation;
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
/// `most` candidates gets a team, and the others go through theirs in groups.
pub fn sums(cells: &Cells, spacings: &View<f64>, floor: f64, most: u32) -> Result<Columns> {
    let (space, count) = (cells.all.space(), cells.particles.len());
    let mut reaches: View<f64> = unfilled!(space, "reaches", count)?;
    let reach_of = reaches.atomic();
    parallel_for!(space, "reaches", 0..count, |i| {
        reach_of[cells.ranks[i] as usize].store(REACH * spacings[i].max(floor));
    })?;
    let (lone, teams) = Worklist::new(space, count, SHARES)?;
    parallel_for!(space, "find lone particles", 0..count, |i| {
        if cells.runs_near(i, reaches[i]).iter().fold(0, |sum, run| sum + run.1 - run.0) > most {
            lone.push(i as u32);
            // The groups leave it out.
            reaches[i] = -reaches[i];
        }
    })?;
    let mut sums: Columns = unfilled!(space, "diffusion sums", [3, count])?;
    by_groups(cells, &reaches, &mut sums)?;
    by_teams(cells, &reaches, (&lone.items, teams), &mut sums)?;
    Ok(sums)
}

/// Two frames round all that each group reaches: before and after its longest jump.
fn frames(cells: &Cells, reaches: &View<f64>) -> Result<View<[Frame; 2]>> {
    let (space, count) = (reaches.space(), reaches.len());
    let mut frames: View<[Frame; 2]> = unfilled!(space, "frames", count.div_ceil(GROUP))?;
    parallel_for!(space, "frames of groups", 0..frames.len(), |group| {
        let (mut whole, mut parts, mut longest) = (Frame::EMPTY, [Frame::EMPTY; 2], 0.0);
        let mut last = cells.particles[group * GROUP].position;
        for k in 0..GROUP {
            let i = (group * GROUP + k).min(count - 1);
            let (point, reach) = (cells.particles[i].position, reaches[i]);
            if squared(point - last) > longest {
                (parts, longest) = ([whole, Frame::EMPTY], squared(point - last));
            }
            if reach > 0.0 {
                (whole, parts[1]) = (whole.holding(point, reach), parts[1].holding(point, reach));
            }
            last = point;
        }
        frames[group] = parts;
    })?;
    Ok(frames)
}

fn by_groups(cells: &Cells, reaches: &View<f64>, sums: &mut Columns) -> Result<()> {
    let frames = frames(cells, reaches)?;
    parallel_for!(reaches.space(), "diffusion sums", Simd(0..reaches.len()), |pack| {
        let (points, mut sum) = (cells.positions(pack), Diffusion::<Lanes<f64>>::NOTHING);
        let (grid, zero) = (cells.grid, Lanes::splat(0.0));
        let reach = reaches.load_lanes(pack).max(zero);
        let (rate, mut walk) = ((reach * 2.0).recip(), Walk::ALL);
        let spans = frames[pack.start() / GROUP].map(|frame| grid.span(frame));
        while let Some(leaf) =
            walk.next(cells, |_, cell| cell.square.meets(spans[0]) | cell.square.meets(spans[1]))
        {
            let half = 0.5 * grid.side(leaf.square.level);
            let outside = (points - splat(grid.centre(leaf.square))).map(|x| x.abs() - half);
            if squared(outside.map(|x| Lanes::select(zero.is_less(x), x, zero)))
                .is_less(reach * reach)
                .is_any()
            {
                for k in cells.members(leaf) {
                    let source = cells.particles[k];
                    sum.add(
                        points - splat(source.position),
                        Lanes::splat(source.circulation),
                        reach,
                        rate,
                    );
                }
            }
        }
        sums.store_lanes((0, pack), sum.plain);
        sums.store_lanes((1, pack), sum.directed.re);
        sums.store_lanes((2, pack), sum.directed.im);
    })
}

fn by_teams(
    cells: &Cells,
    reaches: &View<f64>,
    (lone, teams): (&View<Atomic<u32>>, Counted<Teams, 1>),
    sums: &mut Columns,
) -> Result<()> {
    let (space, sums) = (cells.all.space(), sums.atomic());
    parallel_for!(space, "lone diffusion sums", teams, |team| {
        let i = lone[team.rank()].load() as usize;
        let reach = -reaches[i];
        let (point, runs) = (splat(cells.particles[i].position), cells.runs_near(i, reach));
        let (reach, rate) = (Lanes::splat(reach), Lanes::splat(0.5 / reach));
        let total = team.reduce(0..SHARES / lane_width(), Each(Sum), |share| {
            let mut sum = Diffusion::<Lanes<f64>>::NOTHING;
            for (start, end) in runs {
                let end = (end as usize).min(cells.particles.len());
                for first in (start as usize + share * lane_width()..end).step_by(SHARES) {
                    let pack = Pack::new(first, end);
                    let offset =
                        Point::select(pack.mask(), point - cells.positions(pack), splat(ZERO));
                    sum.add(
                        offset,
                        pack.indices().map(|k| cells.particles[k].circulation),
                        reach,
                        rate,
                    );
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
