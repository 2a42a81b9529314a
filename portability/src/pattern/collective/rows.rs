//! A reduction for each row of a box. Column `j` joins slot `j % 32`, and the slots are halved.

use super::{SUBGROUP, has_subgroups, store};
use crate::language::intrinsics::{
    block_size, is_constant, item, phase, shuffle_down, thread_index,
};
use crate::pattern::tree::halve;
use crate::{Element, Reducer, Team, View, portable};

#[portable]
impl Team {
    /// Sets each element of the scratch array `totals` to the combined terms of its row. This is
    /// Kokkos' `ThreadVectorRange` within a `TeamThreadRange`: if the number of rows is a constant,
    /// a GPU gives each row 32 threads, and otherwise one. The bits are the same either way.
    ///
    /// ```
    /// # use spelt::prelude::*;
    /// # let space = ExecSpace::auto()?;
    /// let m = View::<f64, 2>::from_fn(&space, "m", [16, 100], |[i, j]| (i * j) as f64)?;
    /// let mut y = View::<f64, 2>::zeros(&space, "y", [2, 8])?;
    /// parallel_for!(space, Teams::new(2), |team| {
    ///     let mut sums = team.scratch::<f64>(8);
    ///     team.reduce_rows(&mut sums, 100, Sum, |[i, j]| m[[8 * team.rank() + i, j]]);
    ///     team.for_each(0..8, |i| y[[team.rank(), i]] = sums[i]);
    /// })?;
    /// assert_eq!(y.read()?[[1, 2]], 49_500.0);
    /// # Ok::<(), spelt::Error>(())
    /// ```
    ///
    /// The closure writes nothing. Its first parameter here is supplied by the launch macro.
    pub fn reduce_rows<R: Element>(
        &self,
        totals: &mut View<R>,
        columns: usize,
        reducer: impl Reducer<R>,
        term: impl Fn(usize, [usize; 2]) -> R,
    ) {
        if ON_DEVICE {
            // A loop of run-time length ends early on a fault, which would leave a shuffle waiting.
            if has_subgroups() && is_constant(totals.len()) {
                reduce_in_subgroups(totals, columns, &reducer, |index| term(0, index));
            } else {
                self.for_each(0..totals.len(), |_, row| {
                    let total = reduce_row(columns, &reducer, |column| term(0, [row, column]));
                    // SAFETY: each row is one item's.
                    unsafe { store(totals, row, total) };
                });
            }
        } else {
            for row in 0..totals.len() {
                let total = reduce_row(columns, &reducer, |column| term(0, [row, column]));
                // SAFETY: a team is one thread.
                unsafe { store(totals, row, total) };
            }
        }
    }
}

#[portable]
fn reduce_row<R: Element>(
    columns: usize,
    reducer: &impl Reducer<R>,
    term: impl Fn(usize) -> R,
) -> R {
    let mut slots = [reducer.identity(); SUBGROUP];
    for first in (0..columns).step_by(SUBGROUP) {
        for slot in 0..SUBGROUP {
            if first + slot < columns {
                slots[slot] = reducer.join(slots[slot], term(first + slot));
            }
        }
    }
    halve(slots, columns, reducer)
}

#[portable]
fn reduce_in_subgroups<R: Element>(
    totals: &View<R>,
    columns: usize,
    reducer: &impl Reducer<R>,
    term: impl Fn([usize; 2]) -> R,
) {
    let (rows, subgroups) = (totals.len(), block_size() / SUBGROUP);
    phase(rows * SUBGROUP, || {
        for round in 0..rows.div_ceil(subgroups) {
            let (row, lane) =
                (round * subgroups + thread_index() / SUBGROUP, thread_index() % SUBGROUP);
            let mut total = reducer.identity();
            if row < rows {
                // The outer item keeps a fault from leaving the phase; the inner one orders faults.
                item(0, || {
                    for column in (lane..columns).step_by(SUBGROUP) {
                        let step = round * SUBGROUP + (column / SUBGROUP).min(SUBGROUP - 1);
                        item(step * block_size(), || {
                            total = reducer.join(total, term([row, column]))
                        });
                    }
                });
            }
            [16, 8, 4, 2, 1].map(|places| total = reducer.join(total, shuffle_down(total, places)));
            if row < rows && lane == 0 {
                // SAFETY: one thread of each subgroup writes that subgroup's row.
                unsafe { store(totals, row, total) };
            }
        }
    });
}
