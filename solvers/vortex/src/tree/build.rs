//! Sorting the particles into an adaptive quadtree, all levels at once.
//!
//! A square is split if it holds over `leaf` particles, which shows in the keys of particles that
//! many places apart. So each particle knows how many families begin with it, and a scan numbers them.

use std::ops::Range;

use spelt::prelude::*;
use spelt_kernels::sort::sort_by_key;

use super::cells::{Cell, Cells, NONE};
use super::grid::Grid;
use super::work::unfilled;
use crate::plane::{Frame, ZERO};
use crate::{Error, Point, Result, Vortex};

/// Squares of distances must not overflow.
const FARTHEST: f64 = 1e100;
/// Numbers of cells must fit 32 bits.
const MOST_PARTICLES: usize = 1 << 30;
/// Keys of this many levels sort in half the time, and nearly always suffice.
const SHORT_DEPTH: u32 = 16;
/// They do not if one of their squares holds this many leaves' worth.
const CROWD: usize = 4;

/// The keys in order.
#[portable]
struct Keys {
    keys: View<u64>,
    count: usize,
    leaf: usize,
    depth: u32,
}

#[portable]
impl Keys {
    fn shared_levels(&self, i: usize, j: usize) -> u32 {
        (self.keys[i] ^ self.keys[j]).leading_zeros() / 2
    }

    /// The levels of the squares that begin with particle `i` and are split. The root always is.
    fn splits(&self, i: usize) -> Range<u32> {
        let first = if i == 0 { 0 } else { self.shared_levels(i - 1, i) + 1 };
        let is_followed = i + self.leaf < self.count;
        let end = if is_followed { self.shared_levels(i, i + self.leaf) + 1 } else { 0 };
        first..end.min(self.depth).max(first).max(1)
    }

    /// How many keys, halved, are under each of `bounds`, which is at least `first`. The search goes by quarters,
    /// and for both at once, since a device waits no longer for six loads than for one.
    fn ranks(&self, first: usize, bounds: [u64; 2]) -> [usize; 2] {
        let (mut ranks, mut step) = ([first; 2], 1 << ((self.count - first).max(1).ilog2() & !1));
        while step > 0 {
            ranks = [0, 1].map(|side| {
                let is_under = |i: usize| {
                    (i < self.count) & (self.keys[i.min(self.keys.len() - 1)] >> 1 < bounds[side])
                };
                ranks[side]
                    + step
                        * [1, 2, 3]
                            .map(|k| usize::from(is_under(ranks[side] + k * step - 1)))
                            .iter()
                            .fold(0, |a, b| a + *b)
            });
            step /= 4;
        }
        ranks
    }

    fn is_crowded(&self, i: usize) -> bool {
        i + CROWD * self.leaf < self.count && self.keys[i] == self.keys[i + CROWD * self.leaf]
    }
}

/// The particles' frame, and Σ |Γ|.
fn survey(particles: &View<Vortex>) -> Result<(Frame, f64)> {
    let (space, count) = (particles.space(), particles.len());
    Error::require(count <= MOST_PARTICLES, "the number of particles", count, "at most 2^30")?;
    let reducers = (Each(Min), Each(Max), Sum, Min);
    let (lower, upper, strength, first_bad) =
        parallel_reduce!(space, "bounds", 0..count, reducers, |i| {
            let Vortex { position: Point { re: x, im: y }, circulation } = particles[i];
            let is_sound = x.abs() < FARTHEST && y.abs() < FARTHEST && circulation.abs() < FARTHEST;
            ([x, y], [x, y], circulation.abs(), if is_sound { usize::MAX } else { i })
        })?;
    if first_bad < count {
        return Err(Error::Invalid(format!(
            "particle {first_bad} has a place or circulation that is not a number below 1e100"
        )));
    }
    let corners = [lower, upper].map(|[x, y]| if count > 0 { Point::new(x, y) } else { ZERO });
    Ok((Frame::around(corners), strength))
}

/// The index of each particle in the order of the keys.
fn order(particles: &View<Vortex>, grid: Grid) -> spelt::Result<View<u32>> {
    let (space, count) = (particles.space(), particles.len());
    let mut order: View<u32> = unfilled!(space, "order", count)?;
    if grid.depth <= SHORT_DEPTH {
        let mut keys: View<u32> = unfilled!(space, "short keys", count)?;
        parallel_for!(space, "short keys", 0..count, |i| {
            keys[i] = (grid.square_of(particles[i].position).key() >> 32) as u32;
            order[i] = i as u32;
        })?;
        sort_by_key(&mut keys, &mut order)?;
    } else {
        let mut keys: View<u64> = unfilled!(space, "long keys", count)?;
        parallel_for!(space, "long keys", 0..count, |i| {
            keys[i] = grid.square_of(particles[i].position).key();
            order[i] = i as u32;
        })?;
        sort_by_key(&mut keys, &mut order)?;
    }
    Ok(order)
}

impl Cells {
    /// Leaves hold at most `leaf` particles, unless their children's side would be under `least`.
    pub fn new(particles: &View<Vortex>, leaf: usize, least: f64) -> Result<Self> {
        let (frame, strength) = survey(particles)?;
        let finest = Grid::covering(frame, least);
        let mut grid = finest;
        grid.depth = finest.depth.min(SHORT_DEPTH);
        loop {
            if let Some(cells) = Self::on(grid, particles, leaf, grid.depth < finest.depth)? {
                return Ok(Self { strength, ..cells });
            }
            grid = finest;
        }
    }

    /// Gives none if the grid is too coarse, and `has_finer`.
    fn on(grid: Grid, input: &View<Vortex>, leaf: usize, has_finer: bool) -> Result<Option<Self>> {
        let (space, count, order) = (input.space(), input.len(), order(input, grid)?);
        let mut particles: View<Vortex> = unfilled!(space, "sorted particles", count)?;
        let mut ranks: View<u32> = unfilled!(space, "ranks", count)?;
        // With no particles, one key stands for the root.
        let mut keys: View<u64> = if count > 0 {
            unfilled!(space, "keys", count)
        } else {
            View::zeros(space, "keys", 1)
        }?;
        let rank_of = ranks.atomic();
        parallel_for!(space, "reorder", 0..count, |i| {
            let (origin, particle) = (order[i] as usize, input[order[i] as usize]);
            particles[i] = particle;
            keys[i] = grid.square_of(particle.position).key();
            rank_of[origin].store(i as u32);
        })?;

        let (len, keys) = (keys.len(), Keys { keys, count, leaf, depth: grid.depth });
        let mut firsts: View<u32> = unfilled!(space, "first families", len)?;
        // At each level, a family has a leaf's worth of particles to itself.
        let mut starts: View<u32> =
            unfilled!(space, "starts", grid.depth as usize * (count / leaf) + 1)?;
        let mut totals: View<(u32, u32, bool), 0> = unfilled!(space, "size of the tree", [])?;
        let start_of = starts.atomic();
        parallel_scan!(space, "count families", 0..len, (Sum, Max, Any) => totals, |i| {
            let Range { start, end } = keys.splits(i);
            (end - start, if end > start { end } else { 0 }, keys.is_crowded(i))
        }, |i, before, own| {
            firsts[i] = before.0;
            for family in before.0..before.0 + own.0 {
                start_of[family as usize].store(i as u32);
            }
        })?;
        let (families, depth, is_crowded) = totals.get()?;
        if is_crowded && has_finer {
            return Ok(None);
        }

        let mut all: View<Cell> = unfilled!(space, "cells", 4 * families as usize)?;
        let mut parents: View<u32> = unfilled!(space, "parents", families as usize)?;
        let mut leaves: View<u32> = unfilled!(space, "leaves", count)?;
        let (parent_of, leaf_of) = (parents.atomic(), leaves.atomic());
        parallel_for!(space, "cells", 0..all.len(), |number| {
            let (family, quarter) = (number as u32 / 4, number as u32 % 4);
            let first = starts[family as usize] as usize;
            let level = keys.splits(first).start + family - firsts[first] + 1;
            let member = if count > 0 { particles[first].position } else { ZERO };
            let mut square = grid.square_of(member).ancestor(level);
            (square.x, square.y) = (square.x & !1 | quarter & 1, square.y & !1 | quarter >> 1);
            let lowest = square.key() >> 1;
            let [start, end] = keys.ranks(first, [lowest, lowest + (1 << (63 - 2 * level))]);
            let splits = if start < end { keys.splits(start) } else { 0..0 };
            let mut children = 0;
            if number == 0 {
                // The root has no cell. Any will do in its place, since nothing comes from there.
                parent_of[0].store(0);
            }
            if level < splits.end {
                children = 4 * (firsts[start] + level - splits.start);
                parent_of[children as usize / 4].store(number as u32);
            } else {
                for i in start..end {
                    leaf_of[i].store(number as u32);
                }
            }
            all[number] = Cell { start: start as u32, end: end as u32, children, square };
        })?;
        let around = neighbours(&all)?;
        let strength = 0.0;
        Ok(Some(Self { grid, depth, strength, particles, ranks, all, parents, leaves, around }))
    }
}

fn neighbours(all: &View<Cell>) -> spelt::Result<View<u32, 2>> {
    let mut around: View<u32, 2> = unfilled!(all.space(), "neighbours", [all.len(), 9])?;
    parallel_for!(all.space(), "neighbours", [0..all.len(), 0..9], |[number, direction]| {
        let (own, right, up) = (all[number], direction as i32 % 3 - 1, direction as i32 / 3 - 1);
        let mut found = NONE;
        if !own.is_empty()
            && let Some(square) = own.square.moved(right, up)
        {
            let (other, cell) = Cell::holding(all, square);
            let beside = own.square.ancestor(cell.square.level);
            // A large leaf off a corner may also lie along a side, and counts there.
            let is_along = beside.x == cell.square.x || beside.y == cell.square.y;
            if !(cell.is_empty() || right != 0 && up != 0 && is_along) {
                found = other;
            }
        }
        around[[number, direction]] = found;
    })?;
    Ok(around)
}
