//! Which bodies are joined at each level, and which contacts are left between them.

use spelt::Result;
use spelt::prelude::*;
use spelt_kernels::colouring::{EdgeColouring, NO_VERTEX};

use super::Multilevel;
use crate::kernels::World;
use crate::kernels::impulse::rows::{IDLE, IMPACT, STUCK};
use crate::kernels::impulse::{CONTACT, Impulse};
use crate::physics::widen;

/// The rounds of a matching. Each pairs about half of the aggregates that are left.
const ROUNDS: usize = 3;

/// A row that bears a load, or is about to.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Tie {
    pub row: u32,
    /// The roots of its aggregates.
    pub ends: [u32; 2],
    may_join: bool,
}

pub struct Level {
    /// For each root of the level below, the one that it is joined with; else itself.
    pub mates: View<u32>,
    /// That of each grain.
    pub roots: View<u32>,
    pub ties: View<Tie>,
    pub colouring: EdgeColouring,
    pub graph: Option<Graph>,
}

/// The `ties` whose ends differ.
fn open(ties: &View<Tie>) -> Result<View<Tie>> {
    let (space, mut count) = (ties.space(), View::<usize, 0>::zeros(ties.space(), "ties", [])?);
    let mut sources = View::<u32>::zeros(space, "open ties", ties.len())?;
    let source = sources.atomic();
    parallel_scan!(space, "multilevel: open ties", 0..ties.len(), Sum => count, |k| usize::from(ties[k].ends[0] != ties[k].ends[1]), |k, before, own| {
        if own == 1 {
            source[before].store(k as u32);
        }
    })?;
    let mut kept = View::<Tie>::zeros(space, "ties", count.get()?)?;
    parallel_for!(space, "multilevel: keep ties", 0..kept.len(), |k| kept[k] =
        ties[sources[k] as usize])?;
    Ok(kept)
}

impl<T: Float + Default> Impulse<T> {
    pub(super) fn ties(&self, world: &World<T>) -> Result<View<Tie>> {
        let (links, coloured, period) =
            (&world.lists.links, self.colouring.coloured(), world.geometry.period);
        let (places, impulses, solver) =
            (&world.grains.anchors.places, &self.impulses, &self.solver);
        let mut ties = View::<Tie>::zeros(&world.space, "ties", world.lists.count)?;
        parallel_for!(world.space, "multilevel: ties", 0..ties.len(), |row| {
            let (link, flags) = (links[coloured.source(row)], solver.flags[row]);
            let is_loaded =
                widen(impulses[[CONTACT, row]].xyz()).dot(widen(solver.rows[row].normal)) > 0.0;
            let is_closed = is_loaded || solver.rows[row].target > -solver.resting;
            let other = if link.is_wall() { NO_VERTEX } else { link.other };
            // An aggregate that wrapped round the box would have no centre.
            let offset = places[link.grain as usize].position - places[link.partner()].position;
            let is_direct = (period.nearest_image(offset) - offset).norm_squared() == 0.0;
            ties[row] = Tie {
                row: row as u32,
                ends: [
                    link.grain,
                    if is_closed && flags & (IDLE | IMPACT) == 0 { other } else { link.grain },
                ],
                may_join: flags & STUCK != 0 && is_direct,
            };
        })?;
        open(&ties)
    }
}

impl Level {
    /// Pairs the aggregates that `ties` may join, and tells whether there were any.
    fn pair(&mut self, ties: &View<Tie>) -> Result<bool> {
        let (space, mates) = (ties.space(), &mut self.mates);
        parallel_for!(space, "multilevel: single", 0..mates.len(), |i| mates[i] = i as u32)?;
        let (mut bids, mut pairs) = (View::<u32>::zeros(space, "bids", mates.len())?, 0);
        for _ in 0..ROUNDS {
            bids.fill(0)?;
            let best = bids.atomic();
            parallel_for!(space, "multilevel: bid", 0..ties.len(), |k| {
                let [a, b] = ties[k].ends;
                if ties[k].may_join && mates[a as usize] == a && mates[b as usize] == b {
                    best[a as usize].fetch_max(bid(k));
                    best[b as usize].fetch_max(bid(k));
                }
            })?;
            let mate = mates.atomic();
            pairs += parallel_reduce!(space, "multilevel: pair", 0..ties.len(), Sum, |k| {
                let [a, b] = ties[k].ends;
                let has_won =
                    ties[k].may_join && bids[a as usize] == bid(k) && bids[b as usize] == bid(k);
                if has_won {
                    mate[a as usize].store(b);
                    mate[b as usize].store(a);
                }
                usize::from(has_won)
            })?;
        }
        Ok(pairs > 0)
    }
}

/// Scattered, never 0, and different for each tie.
#[portable]
fn bid(tie: usize) -> u32 {
    (tie as u32 + 1) * 0x9e37_79b9
}

impl Multilevel {
    /// Makes levels for as long as there is something to join and to solve, and gives how many.
    pub(super) fn coarsen<T: Float>(
        &mut self,
        world: &World<T>,
        ties: &View<Tie>,
        most: usize,
    ) -> Result<usize> {
        let (space, grains) = (&world.space, self.aggregates.len());
        for depth in 0..most {
            if depth == self.levels.len() {
                self.levels.push(Level {
                    mates: View::zeros(space, "mates", grains)?,
                    roots: View::zeros(space, "roots", grains)?,
                    ties: View::zeros(space, "ties", 0)?,
                    colouring: EdgeColouring::new(space, grains, self.added.len())?,
                    graph: None,
                });
            }
            let (below, [level, ..]) = self.levels.split_at_mut(depth) else {
                unreachable!("it was pushed")
            };
            let mut ties = below.last().map_or(ties, |below| &below.ties).duplicate()?;
            if !level.pair(&ties)? {
                return Ok(depth);
            }
            let Level { mates, roots, .. } = level;
            match below.last() {
                Some(below) => deep_copy(roots, &below.roots)?,
                None => deep_copy(roots, mates)?,
            }
            parallel_for!(space, "multilevel: roots", 0..grains, |i| roots[i] =
                roots[i].min(mates[roots[i] as usize]))?;
            parallel_for!(space, "multilevel: ends", 0..ties.len(), |k| {
                ties[k].ends = ties[k]
                    .ends
                    .map(|end| if end == NO_VERTEX { end } else { roots[end as usize] });
            })?;
            level.ties = open(&ties)?;
            if level.ties.is_empty() {
                return Ok(depth);
            }
            let (ties, mut ends) =
                (&level.ties, View::<[u32; 2]>::zeros(space, "ends of ties", level.ties.len())?);
            parallel_for!(space, "multilevel: edges", 0..ends.len(), |k| ends[k] = ties[k].ends)?;
            level.colouring.colour(&ends)?;
        }
        Ok(most)
    }
}
