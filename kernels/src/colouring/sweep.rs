//! Sweeps. Each launch takes one colour, and leaves word for the next of what comes then.

use spelt::prelude::*;
use spelt::{Result, Unguarded};

use super::{COLOURS, Coloured, EdgeColouring, NO_VERTEX};
use crate::algorithms::partition_point;

/// The pairs of launches between two tests of the loop, which cost more than idle launches do.
const BETWEEN_TESTS: usize = 8;
/// In place of a colour: the launch that averages copies and decides on the next sweep.
const CLOSING: u32 = COLOURS as u32;

/// Whose value a [`Rule`] reads or writes.
#[portable]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    /// The edge's first vertex.
    First,
    /// Its second. If it has none, reads give the default value and writes do nothing.
    Second,
    /// The edge itself.
    Edge,
}

/// What a sweep does. A *mode* is any number but 0 by which the rule tells its sweeps apart.
#[portable]
pub trait Rule<P>: Portable {
    /// The mode of the next sweep, or 0 to stop. Before the first, `mode` is 0. `is_unsettled`
    /// tells what any edge reported in the last sweep.
    fn next_mode(&self, mode: u32, is_unsettled: [bool; 2]) -> u32;

    /// Updates an edge and its vertices, through functions of a part and a plane. It reports
    /// whether each of two quantities has yet to settle.
    fn relax(
        &self,
        mode: u32,
        edge: usize,
        read: impl Fn(Part, usize) -> P,
        write: impl Fn(Part, usize, P),
    ) -> [bool; 2];

    /// The mean of `count` copies of a vertex, from that of all but the last, and the last.
    fn mean(&self, earlier: P, last: P, count: u32) -> P;
}

#[portable]
#[derive(Clone, Copy, Debug)]
struct Cursor {
    mode: u32,
    colour: u32,
    start: u32,
    end: u32,
}

/// A launch reads one cursor and width, and writes the other.
pub(super) struct Progress {
    cursors: [View<Cursor, 0>; 2],
    widths: [View<usize, 0>; 2],
    is_unsettled: View<u32>,
    is_done: View<bool, 0>,
    sweeps: View<u64, 0>,
}

impl Progress {
    pub fn new(space: &ExecSpace) -> Result<Self> {
        Ok(Self {
            cursors: [View::zeros(space, "cursor", [])?, View::zeros(space, "cursor", [])?],
            widths: [View::zeros(space, "width", [])?, View::zeros(space, "width", [])?],
            is_unsettled: View::zeros(space, "is unsettled", 2)?,
            is_done: View::zeros(space, "is swept", [])?,
            sweeps: View::zeros(space, "sweeps", [])?,
        })
    }
}

#[portable]
impl Coloured {
    fn vertices(&self) -> usize {
        self.extras.len() - 1
    }

    fn extra_copies(&self) -> usize {
        self.extras[self.vertices()] as usize
    }

    fn vertex_of(&self, extra: usize) -> usize {
        partition_point(0..self.vertices(), |vertex| self.extras[vertex + 1] as usize <= extra)
    }

    /// If `extra` is the first further copy of a vertex, sets all its copies to their mean.
    ///
    /// # Safety
    /// Nothing else may use `values` meanwhile, but calls with other extras.
    unsafe fn average<P: Element>(
        &self,
        extra: usize,
        values: &Unguarded<P, 2>,
        planes: usize,
        rule: &impl Rule<P>,
    ) {
        let vertex = self.vertex_of(extra);
        if self.extras[vertex] as usize != extra {
            return;
        }
        let (first, copies) = (self.vertices() + extra, self.copies(vertex));
        for plane in 0..planes {
            // SAFETY: these slots are this vertex's, and only its first extra gets here.
            unsafe {
                let mut mean = values.read([plane, vertex]);
                for slot in first..first + copies as usize - 1 {
                    mean = rule.mean(mean, values.read([plane, slot]), (slot - first + 2) as u32);
                }
                values.write([plane, vertex], mean);
                for slot in first..first + copies as usize - 1 {
                    values.write([plane, slot], mean);
                }
            }
        }
    }
}

impl EdgeColouring {
    /// Sweeps until `rule` stops, or `most` times. It is queued, and best recorded in a graph.
    ///
    /// `vertices` has a row of [`slots`](Self::slots) values for each plane, of which the caller
    /// fills those of the vertices. `edges` has a row for each plane too, in the order of colours.
    pub fn sweep<P: Element + Default>(
        &mut self,
        space: &ExecSpace,
        vertices: &mut View<P, 2>,
        edges: &mut View<P, 2>,
        rule: &impl Rule<P>,
        most: usize,
    ) -> Result<()> {
        self.begin(space, vertices, rule)?;
        let tests = most.saturating_mul(COLOURS + 1).div_ceil(2 * BETWEEN_TESTS);
        self.progress.sweeps.fill(0)?;
        space.repeat_until(self.progress.is_done.flag(), tests, |space| {
            space.repeat(BETWEEN_TESTS, |space| {
                (0..2).try_for_each(|from| {
                    self.visit(space, from, vertices, edges, rule, most as u64)
                })
            })
        })
    }

    /// How many sweeps the last [`sweep`](Self::sweep) made.
    pub fn sweeps(&self) -> &View<u64, 0> {
        &self.progress.sweeps
    }

    /// A colour of pairs has no more edges than this. Threads take turns in one that does.
    fn threads(&self) -> usize {
        self.coloured.extras.len().div_ceil(2)
    }

    fn begin<P: Element>(
        &mut self,
        space: &ExecSpace,
        vertices: &mut View<P, 2>,
        rule: &impl Rule<P>,
    ) -> Result<()> {
        let (threads, planes, values) = (self.threads(), vertices.extent(0), vertices.unguarded());
        let Self { coloured, starts, progress, .. } = self;
        let (cursor, width) = (progress.cursors[0].unguarded(), progress.widths[0].unguarded());
        let (is_done, is_unsettled) =
            (progress.is_done.unguarded(), progress.is_unsettled.atomic());
        // SAFETY: one thread writes the cursor and one each copy, and none writes a vertex.
        parallel_for!(space, "sweep: begin", 0..threads, |thread| unsafe {
            if thread == 0 {
                let mode = rule.next_mode(0, [true, true]);
                cursor.write([], Cursor { mode, colour: 0, start: 0, end: starts[1] });
                width.write([], (starts[1] as usize).clamp(1, threads));
                is_done.write([], mode == 0 || starts[1] == 0);
                is_unsettled[0].store(0);
                is_unsettled[1].store(0);
            }
            for extra in (thread..coloured.extra_copies()).step_by(threads) {
                let (vertex, slot) = (coloured.vertex_of(extra), coloured.vertices() + extra);
                for plane in 0..planes {
                    values.write([plane, slot], values.read([plane, vertex]));
                }
            }
        })
    }

    fn visit<P: Element + Default>(
        &mut self,
        space: &ExecSpace,
        from: usize,
        vertices: &mut View<P, 2>,
        edges: &mut View<P, 2>,
        rule: &impl Rule<P>,
        most: u64,
    ) -> Result<()> {
        let (threads, planes) = (self.threads(), vertices.extent(0));
        let (values, states) = (vertices.unguarded(), edges.unguarded());
        let Self { coloured, starts, progress, .. } = self;
        let (next, width) =
            (progress.cursors[1 - from].unguarded(), progress.widths[1 - from].unguarded());
        let (is_done, is_unsettled) =
            (progress.is_done.unguarded(), progress.is_unsettled.atomic());
        let (sweeps, now) = (progress.sweeps.unguarded(), &progress.cursors[from]);
        let range = Counted::new(0..threads, &progress.widths[from]);
        // SAFETY: the bundles of a colour share no slot, each has one thread, and a rule can name
        // nothing but its own edge and ends. Thread 0 alone writes the progress.
        parallel_for!(space, "sweep", range, |thread| unsafe {
            let Cursor { mode, colour, start, end } = now[[]];
            // Read early, so that nothing waits for them later.
            let following = starts[(colour as usize + 2).min(COLOURS)];
            let was_unsettled = [is_unsettled[0].load() != 0, is_unsettled[1].load() != 0];
            for first in (start as usize + thread..end as usize).step_by(threads) {
                if colour == CLOSING {
                    coloured.average(first, &values, planes, rule);
                    continue;
                }
                let edge = coloured.edges[first];
                let (a, b, has_second) =
                    (edge.slots[0] as usize, edge.slots[1] as usize, edge.slots[1] != NO_VERTEX);
                for own in first..first + edge.bundle as usize {
                    let read = |part: Part, plane: usize| match part {
                        Part::First => values.read([plane, a]),
                        Part::Second => {
                            if has_second {
                                values.read([plane, b])
                            } else {
                                P::default()
                            }
                        }
                        Part::Edge => states.read([plane, own]),
                    };
                    let write = |part: Part, plane: usize, value: P| match part {
                        Part::First => values.write([plane, a], value),
                        Part::Second => {
                            if has_second {
                                values.write([plane, b], value)
                            }
                        }
                        Part::Edge => states.write([plane, own], value),
                    };
                    let report = rule.relax(mode, own, read, write);
                    for k in 0..2 {
                        if report[k] && !was_unsettled[k] {
                            is_unsettled[k].store(1);
                        }
                    }
                }
            }
            if thread == 0 {
                let mut cursor = Cursor { mode, colour: colour + 1, start: end, end: following };
                if mode != 0 && colour == CLOSING {
                    let done = sweeps.read([]) + 1;
                    let mode = if done < most { rule.next_mode(mode, was_unsettled) } else { 0 };
                    cursor = Cursor { mode, colour: 0, start: 0, end: starts[1] };
                    sweeps.write([], done);
                    is_done.write([], mode == 0);
                    is_unsettled[0].store(0);
                    is_unsettled[1].store(0);
                } else if following == end {
                    cursor = Cursor {
                        mode,
                        colour: CLOSING,
                        start: 0,
                        end: coloured.extra_copies() as u32,
                    };
                }
                if cursor.mode == 0 {
                    cursor = Cursor { mode: 0, colour: 0, start: 0, end: 0 };
                }
                next.write([], cursor);
                width.write([], ((cursor.end - cursor.start) as usize).clamp(1, threads));
            }
        })
    }
}
