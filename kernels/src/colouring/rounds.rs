//! Colouring in rounds, after Jones and Plassmann (1993): an edge that outbids all others at both
//! of its ends takes the lowest colour that is free at both.

use spelt::Result;
use spelt::prelude::*;

use super::{COLOURS, Coloured, NO_VERTEX, begins_bundle};

/// An edge with no colour yet holds this plus the number of its round.
const WAITING: u32 = 1 << 8;
/// Far above the longest chain of falling bids, which is a few times the degree.
const MAX_ROUNDS: usize = 1 << 12;

pub(super) struct Rounds {
    ends: View<[u32; 2]>,
    colours: View<u32>,
    /// For each slot: the best bids of even and of odd rounds, and the colours that are taken.
    marks: View<u64, 2>,
    count: View<usize, 0>,
    is_done: View<bool, 0>,
    graph: Option<Graph>,
}

/// One to one, so that no two edges bid the same.
#[portable]
fn scramble(number: u32) -> u32 {
    let mixed = (number ^ (number >> 16)) * 0x7feb_352d;
    let mixed = (mixed ^ (mixed >> 15)) * 0x846c_a68b;
    mixed ^ (mixed >> 16)
}

impl Rounds {
    pub fn new(space: &ExecSpace, slots: usize, edges: usize) -> Result<Self> {
        Ok(Self {
            ends: View::zeros(space, "slots of edges", edges)?,
            colours: View::zeros(space, "colours", edges)?,
            marks: View::zeros(space, "bids and colours", [3, slots])?,
            count: View::zeros(space, "edges", [])?,
            is_done: View::zeros(space, "is coloured", [])?,
            graph: None,
        })
    }

    pub fn slots(&self) -> usize {
        self.marks.extent(1)
    }

    pub fn ends(&self) -> &View<[u32; 2]> {
        &self.ends
    }

    /// Those of the edges that begin bundles.
    pub fn colours(&self) -> &View<u32> {
        &self.colours
    }

    pub fn run(&mut self, ends: &View<[u32; 2]>, coloured: &Coloured) -> Result<()> {
        let (space, vertices) = (ends.space(), coloured.extras.len() as u32 - 1);
        parallel_for!(space, "colour: ends", 0..ends.len(), |edge| {
            let slot = |vertex: u32, other: u32| {
                let copies = if vertex == NO_VERTEX { 1 } else { coloured.copies(vertex as usize) };
                let copy = if copies == 1 { 0 } else { scramble(other) % copies };
                if copy == 0 {
                    vertex
                } else {
                    vertices + coloured.extras[vertex as usize] + copy - 1
                }
            };
            let [a, b] = ends[edge];
            self.ends[edge] = [slot(a, b), slot(b, a)];
            self.colours[edge] = if begins_bundle(ends, edge) { WAITING } else { 0 };
        })?;
        self.marks.fill(0)?;
        self.count.fill(ends.len())?;
        self.is_done.fill(false)?;
        let graph = match self.graph.take() {
            Some(graph) => graph,
            None => Graph::record(space, |g| {
                g.repeat_until(self.is_done.flag(), MAX_ROUNDS, |g| self.round(g))
            })?,
        };
        self.graph.insert(graph).run()
    }

    fn round(&mut self, space: &ExecSpace) -> Result<()> {
        let Self { ends, colours, is_done, .. } = self;
        let (marks, edges) = (self.marks.atomic(), Counted::new(0..ends.len(), &self.count));
        parallel_reduce!(space, "colour: round", edges, All => is_done, |edge| {
            if colours[edge] < WAITING {
                return true;
            }
            let (round, [a, b]) = ((colours[edge] - WAITING) as usize, ends[edge]);
            let (a, b) = (a as usize, if b == NO_VERTEX { a as usize } else { b as usize });
            let last_bid = ((round as u64) << 32) | scramble(edge as u32) as u64;
            let (now, before) = (round % 2, (round + 1) % 2);
            let has_won = (marks[[before, a]].load() == last_bid) & (marks[[before, b]].load() == last_bid);
            if round > 0 && has_won {
                let colour = (!(marks[[2, a]].load() | marks[[2, b]].load())).trailing_zeros();
                if colour < COLOURS as u32 {
                    marks[[2, a]].fetch_or(1 << colour);
                    marks[[2, b]].fetch_or(1 << colour);
                }
                colours[edge] = colour;
                return true;
            }
            let bid = last_bid + (1 << 32);
            for slot in [a, b] {
                if marks[[now, slot]].load() < bid {
                    marks[[now, slot]].fetch_max(bid);
                }
            }
            colours[edge] += 1;
            false
        })
    }
}
