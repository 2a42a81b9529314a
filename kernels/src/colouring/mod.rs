//! Gauss-Seidel sweeps over the edges of a graph that changes as a program runs.
//!
//! An [`EdgeColouring`] sorts the edges into colours whose edges share no vertex, and
//! [`sweep`](EdgeColouring::sweep) applies a [`Rule`] to a colour at a time, with no atomics. The
//! colours live on the device, so one recorded graph serves every colouring. For a graph that is
//! fixed and already coloured, there is [`spelt::Colouring`].
//!
//! - Neighbouring edges with the same ends form a *bundle*, which one thread takes in order.
//! - A vertex with more than 32 bundles is split into *copies* that share them out, and are
//!   averaged after each sweep. That bounds the number of colours.

mod rounds;
mod sweep;

use spelt::prelude::*;
use spelt::{Error, Result};

use self::rounds::Rounds;
use self::sweep::Progress;
pub use self::sweep::{Part, Rule};
use crate::sort::sort_into_bins;

/// The second end of an edge that has only one, such as a contact with a wall.
pub const NO_VERTEX: u32 = u32::MAX;

const COLOURS: usize = 64;
const MAX_DEGREE: u32 = 32;
/// What each copy of a vertex gets, on average.
const SHARE: u32 = 12;

#[portable]
#[derive(Clone, Copy, Debug)]
struct Edge {
    /// The slots of its vertices, or of their copies.
    slots: [u32; 2],
    /// The length of the bundle that it begins, or 0.
    bundle: u32,
    /// Its index before sorting.
    source: u32,
}

/// What kernels can know of an [`EdgeColouring`].
#[portable]
pub struct Coloured {
    edges: View<Edge>,
    /// Where the further copies of each vertex start, counted from the slot after the last vertex.
    extras: View<u32>,
}

#[portable]
impl Coloured {
    /// In portable code, the index that an edge had before it was sorted by colour.
    pub fn source(&self, edge: usize) -> usize {
        self.edges[edge].source as usize
    }

    /// In portable code, how many copies of a vertex there are: mostly 1. To share out a body's
    /// mass, multiply its inverse by this.
    pub fn copies(&self, vertex: usize) -> u32 {
        1 + self.extras[vertex + 1] - self.extras[vertex]
    }
}

/// A graph's edges, sorted by colour. The colours depend on the edges and their order alone.
pub struct EdgeColouring {
    coloured: Coloured,
    /// Where each colour starts; then those edges that found none.
    starts: View<u32>,
    rounds: Rounds,
    progress: Progress,
}

impl EdgeColouring {
    /// A graph with no edges, and room for this many vertices and edges.
    pub fn new(space: &ExecSpace, vertices: usize, edges: usize) -> Result<Self> {
        if vertices.max(edges) >= 1 << 31 {
            return Err(Error::Invalid(
                "a colouring takes fewer than 2^31 vertices and edges".into(),
            ));
        }
        Ok(Self {
            coloured: Coloured {
                edges: View::zeros(space, "edges by colour", edges)?,
                extras: View::zeros(space, "copies of vertices", vertices + 1)?,
            },
            starts: View::zeros(space, "colour starts", COLOURS + 2)?,
            rounds: Rounds::new(space, vertices + 2 * edges / SHARE as usize, edges)?,
            progress: Progress::new(space)?,
        })
    }

    /// How many values each plane of a sweep's vertices needs: the vertices, then their copies.
    pub fn slots(&self) -> usize {
        self.rounds.slots()
    }

    /// The part that kernels capture.
    pub fn coloured(&self) -> &Coloured {
        &self.coloured
    }

    /// How many colours there are. It waits.
    pub fn count(&self) -> Result<usize> {
        Ok(self.starts.to_vec()?.windows(2).filter(|ends| ends[0] < ends[1]).count())
    }

    /// Replaces the edges by those between `ends`, and colours them. It is queued.
    pub fn colour(&mut self, ends: &View<[u32; 2]>) -> Result<()> {
        let (space, count) = (ends.space(), ends.len());
        // Should anything below fail, no sweep may trust the old colours.
        self.starts.fill(0)?;
        let mut sorted = self.coloured.edges.slice_mut(..count)?;
        self.split_hubs(ends)?;
        self.rounds.run(ends, &self.coloured)?;

        let (colours, slots) = (self.rounds.colours(), self.rounds.ends());
        let mut keys = View::<u32>::zeros(space, "colours", count)?;
        parallel_for!(space, "colour: bundles", 0..count, |edge| {
            let mut first = edge;
            while !begins_bundle(ends, first) {
                first -= 1;
            }
            keys[edge] = colours[first].min(COLOURS as u32);
            assert!(colours[first] < COLOURS as u32, "an edge found none of the 64 colours free");
        })?;
        let mut order = View::<u32>::zeros(space, "edges by colour", count)?;
        let mut starts = View::<u32>::zeros(space, "colour starts", COLOURS + 2)?;
        sort_into_bins(&keys, &mut order, &mut starts)?;
        parallel_for!(space, "colour: gather", 0..count, |edge| {
            let (source, mut bundle) = (order[edge] as usize, 0);
            if begins_bundle(ends, source) {
                bundle = 1;
                while source + bundle < count && !begins_bundle(ends, source + bundle) {
                    bundle += 1;
                }
            }
            sorted[edge] =
                Edge { slots: slots[source], bundle: bundle as u32, source: source as u32 };
        })?;
        deep_copy(&mut self.starts, &starts)
    }

    fn split_hubs(&mut self, ends: &View<[u32; 2]>) -> Result<()> {
        let (space, extras) = (ends.space(), &mut self.coloured.extras);
        let (vertices, mut degrees) =
            (extras.len() - 1, View::<u32>::zeros(space, "degrees", extras.len())?);
        let tally = degrees.atomic();
        parallel_for!(space, "colour: degrees", 0..ends.len(), |edge| {
            if begins_bundle(ends, edge) {
                let [a, b] = ends[edge];
                assert!(
                    (a as usize) < vertices && a != b,
                    "an edge's first end is no vertex, or is its second"
                );
                tally[a as usize].fetch_add(1);
                if b != NO_VERTEX {
                    assert!((b as usize) < vertices, "an edge's second end is no vertex");
                    tally[b as usize].fetch_add(1);
                }
            }
        })?;
        parallel_scan!(
            space,
            "colour: copies",
            0..vertices + 1,
            Sum,
            |vertex| if degrees[vertex] > MAX_DEGREE { degrees[vertex] / SHARE } else { 0 },
            |vertex, before| extras[vertex] = before
        )
    }
}

#[portable]
fn begins_bundle(ends: &View<[u32; 2]>, edge: usize) -> bool {
    edge == 0 || ends[edge][0] != ends[edge - 1][0] || ends[edge][1] != ends[edge - 1][1]
}
