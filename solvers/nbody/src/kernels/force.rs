//! The pulls on a list of targets: nearly all of a run's arithmetic.

use std::array;
use std::ops::Range;

use spelt::Result;
use spelt::prelude::*;

use super::source::{Narrow, Source, Targets};
use super::split::{MAX_DEPTH, Split, Splitter, Tile};
use crate::Precision;
use crate::physics::{Body, Force, Order, Vec3, squared_softening};

/// The least ε² in `f32`: a body's pull on itself must stay finite.
const NARROW_FLOOR: f64 = 1e-20;
/// How many pulls are added in `f32` before their sum goes to an `f64`.
const RUN: u32 = 256;
/// A small system has few teams, since all must meet three times in each step.
const BODIES_PER_TEAM: usize = 8;
/// Heavy teams fill a GPU with a quarter of its threads, and a CPU's threads balance four teams each.
const SLACK: usize = 4;

/// The numbers in the force of a scheme.
#[portable]
pub fn components(order: Order) -> usize {
    if order == Order::Sixth { 9 } else { 6 }
}

/// What an evaluation reads and writes.
pub struct Gravity {
    /// The predicted stars, in the one of these that `is_mixed` chooses. The other is empty.
    pub bodies: View<Body>,
    pub narrow: View<Narrow>,
    pub is_mixed: bool,
    pub sums: Sums,
}

/// The targets of an evaluation, and its outcome.
pub struct Sums {
    /// The index of the body in each slot. The order changes no result.
    pub targets: View<u32>,
    /// How many slots are in use.
    pub count: View<u32, 0>,
    /// For each slice and slot, the components of a force.
    pub partial: View<f64>,
    pub order: Order,
    pub splitter: Splitter,
    /// The bodies that attract.
    sources: Range<usize>,
    softening: f64,
    teams: usize,
}

/// The force of one slice on the target in `slot`.
#[portable]
pub fn partial_force(
    partial: &View<f64>,
    order: Order,
    split: Split,
    [slot, slice]: [usize; 2],
) -> Force {
    let first = split.place(slice, slot) * components(order);
    let vector = |at: usize| {
        Vec3::from_fn(|axis| if at < components(order) { partial[first + at + axis] } else { 0.0 })
    };
    Force { acceleration: vector(0), jerk: vector(3), snap: vector(6) }
}

impl Gravity {
    /// For `bodies` possible targets, fewer than 2^32.
    pub fn new(
        space: &ExecSpace,
        bodies: usize,
        sources: Range<usize>,
        (order, precision): (Order, Precision),
        softening: f64,
    ) -> Result<Self> {
        let (limits, is_mixed) = (space.limits(), precision == Precision::Mixed);
        let tile = Tile::new(limits.lane_width);
        let splitter = Splitter::new(sources.len() as u32, tile);
        let pieces = splitter.most_pieces(bodies, tile);
        let filling = match tile.rows {
            1 => SLACK * limits.concurrency,
            _ => limits.concurrency.div_ceil(SLACK * tile.items()),
        };
        Ok(Self {
            bodies: View::zeros(space, "bodies", if is_mixed { 0 } else { bodies })?,
            narrow: View::zeros(space, "bodies", if is_mixed { bodies } else { 0 })?,
            is_mixed,
            sums: Sums {
                targets: View::zeros(space, "targets", bodies)?,
                count: View::zeros(space, "target count", [])?,
                partial: View::zeros(
                    space,
                    "partial forces",
                    pieces * tile.targets() * components(order),
                )?,
                order,
                splitter,
                sources,
                softening,
                teams: pieces.min(filling).min(bodies.div_ceil(BODIES_PER_TEAM)),
            },
        })
    }

    /// Fills the partial sums.
    pub fn evaluate(&mut self, space: &ExecSpace) -> Result<()> {
        let Self { bodies, narrow, sums, .. } = self;
        let eps2 = squared_softening(sums.softening);
        let narrow_eps2 = eps2.max(NARROW_FLOOR) as f32;
        match (self.is_mixed, sums.order) {
            (false, Order::Fourth) => sums.fill::<_, _, false>(space, bodies, eps2),
            (false, Order::Sixth) => sums.fill::<_, _, true>(space, bodies, eps2),
            (true, Order::Fourth) => sums.fill::<_, _, false>(space, narrow, narrow_eps2),
            (true, Order::Sixth) => sums.fill::<_, _, true>(space, narrow, narrow_eps2),
        }
    }
}

/// The CPU's inner loop needs the order as a constant.
#[portable]
fn order_of(has_snap: bool) -> Order {
    if has_snap { Order::Sixth } else { Order::Fourth }
}

impl Sums {
    /// For each target, the components of its force from all slices.
    pub fn totals(&self, split: Split) -> Result<View<f64, 2>> {
        let (partial, width, slices) =
            (&self.partial, components(self.order), split.slices as usize);
        let shape = [split.targets as usize, width];
        let mut totals = View::<f64, 2>::zeros(partial.space(), "total forces", shape)?;
        parallel_for!(partial.space(), "add slices", [0..shape[0], 0..width], |[slot, k]| {
            totals[[slot, k]] =
                (0..slices).map(|slice| partial[split.place(slice, slot) * width + k]).sum();
        })?;
        Ok(totals)
    }

    /// The teams share out the pieces themselves, so no kernel need run between listing the targets
    /// and this one.
    fn fill<T: Float, S: Source<T>, const HAS_SNAP: bool>(
        &mut self,
        space: &ExecSpace,
        bodies: &View<S>,
        eps2: T,
    ) -> Result<()> {
        let (targets, count, splitter) = (&self.targets, &self.count, self.splitter);
        let (sources, partial) = (bodies.slice(self.sources.clone())?, self.partial.atomic());
        // No index is beyond these. Saying so moves the checks to the launch, and frees their registers.
        let [last, last_sum] = [bodies.len(), partial.len()].map(|len| len.saturating_sub(1));
        let teams = self.teams;
        parallel_for!(space, "force", Teams::new(teams).side_by_side(2), |team| {
            let mut sums = team.scratch::<f64>([
                Tile::new(lane_width()).depth * components(order_of(HAS_SNAP)),
                Tile::new(lane_width()).items(),
            ]);
            let (tile, order) = (Tile::new(lane_width()), order_of(HAS_SNAP));
            let (split, width) = (splitter.split(count[[]], tile), components(order));
            let pieces = (split.tiles * split.slices) as usize;
            let share = |rank: usize| (rank * pieces / teams) as u32;
            for piece in share(team.rank())..share(team.rank() + 1) {
                let (slice, first) =
                    (piece / split.tiles, piece % split.tiles * tile.targets() as u32);
                let (start, live) = (slice * split.slice_len, (split.targets - first) as usize);
                let end = start + split.slice_len;

                team.for_each(Simd(0..tile.items()), |items| {
                    let (row, column) =
                        (items.start() / tile.columns, items.start() % tile.columns);
                    if column < live {
                        let own = column_at(bodies, targets, first + column as u32, last);
                        let run_len =
                            if S::IS_SPLIT { RUN * tile.rows as u32 } else { split.slice_len };
                        for run in 0..if S::IS_SPLIT {
                            split.slice_len.div_ceil(run_len).max(1)
                        } else {
                            1
                        } {
                            let from = start + run * run_len;
                            let numbers =
                                (from + row as u32) as usize..end.min(from + run_len) as usize;
                            let forces = sum_run(own, &sources, numbers, eps2, order);
                            for level in 0..tile.depth {
                                for component in 0..width {
                                    let k = level * width + component;
                                    let mut sum = forces[level][component].map(|x| x.to_f64());
                                    if run > 0 {
                                        sum += sums.load_lanes((k, items));
                                    }
                                    sums.store_lanes((k, items), sum);
                                }
                            }
                        }
                    }
                });
                team.for_each([0..width, 0..tile.targets()], |[component, place]| {
                    if place < live {
                        let (k, column) =
                            (place / tile.columns * width + component, place % tile.columns);
                        let mut total = 0.0;
                        for row in 0..tile.rows {
                            total += sums[[k, row * tile.columns + column]];
                        }
                        let sum = split.place(slice as usize, first as usize + place);
                        partial[(sum * width + component).min(last_sum)].store(total);
                    }
                });
            }
        })
    }
}

/// The targets of the columns from slot `first`. Nothing reads the sums of slots that are not in use.
#[portable]
fn column_at<T: Float>(
    bodies: &View<impl Source<T>>,
    targets: &View<u32>,
    first: u32,
    last: usize,
) -> [Targets<T>; MAX_DEPTH] {
    let tile = Tile::new(lane_width());
    array::from_fn(|level| {
        let slots = Lanes::from_fn(|k| first as usize + k + level % tile.depth * tile.columns);
        let indices = slots.map(|slot| targets[slot.min(last)] as usize);
        Targets::at(bodies, indices.map(|index| index.min(last)))
    })
}

/// The components of the pulls of one row's sources in `run`. Lanes run across targets.
#[portable]
fn sum_run<T: Float, S: Source<T>>(
    targets: [Targets<T>; MAX_DEPTH],
    sources: &View<S>,
    run: Range<usize>,
    eps2: T,
    order: Order,
) -> [[Lanes<T>; 9]; MAX_DEPTH] {
    let (tile, mut forces) = (Tile::new(lane_width()), [Force::zero(); MAX_DEPTH]);
    let mut add = |source: S| {
        for level in 0..tile.depth {
            forces[level] =
                forces[level].add_pull(targets[level].see(source), Lanes::splat(eps2), order);
        }
    };
    // With no lanes, no other thread has a row's sources in its cache, so it waits for several at once.
    let at_once = if tile.rows > 1 { S::AT_ONCE } else { 1 };
    // Bounding both ends lets every back end drop the index checks from the loops.
    let (start, end) = (run.start.min(sources.len()), run.end.min(sources.len()));
    let mut rest = start;
    for last in (start + (at_once - 1) * tile.rows..end).step_by(at_once * tile.rows) {
        // Unlike a loop, `map` is sure to be unrolled.
        [3, 2, 1, 0].map(|back: usize| {
            if back < at_once {
                add(sources[last - back * tile.rows]);
            }
        });
        rest = last + tile.rows;
    }
    if at_once > 1 {
        for k in (rest..end).step_by(tile.rows) {
            add(sources[k]);
        }
    }
    forces.map(|Force { acceleration: a, jerk: j, snap: s }| {
        [a.x, a.y, a.z, j.x, j.y, j.z, s.x, s.y, s.z]
    })
}
