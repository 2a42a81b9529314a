//! Elimination within a matrix's own pattern.

use std::array;

use spelt::prelude::*;
use spelt::{AtomicNumber, Result, Unguarded};

use super::schedule::{BATCH_ROWS, Schedule};
use super::{MAX_IN_FLIGHT, NO_ENTRY, publish, wait_for, wait_for_all};
use crate::sparse::sliced::{Row, Sliced};

/// So many entries of a row stay with its thread, where each step finds them far sooner.
const NEAR: usize = 32;

/// A row that is being eliminated. Its entries past the near ones stay in the factors.
#[portable]
struct Work<T> {
    row: Row,
    columns: [u32; NEAR],
    values: [T; NEAR],
}

#[portable]
impl<T: Float> Work<T> {
    fn new(a: &Sliced<T>, row: Row) -> Self {
        Self {
            row,
            columns: array::from_fn(|k| if k < row.len { a.column(row, k) as u32 } else { 0 }),
            values: array::from_fn(|k| if k < row.len { a.value(row, k) } else { T::ZERO }),
        }
    }

    /// Past the row's end, one that no entry has.
    fn column(&self, a: &Sliced<T>, k: usize) -> u32 {
        if k >= self.row.len {
            NO_ENTRY
        } else if k < NEAR {
            self.columns[k]
        } else {
            a.column(self.row, k) as u32
        }
    }

    /// Replaces entry `k` by `change` of it, and gives that.
    ///
    /// # Safety
    /// No other thread may use the row's places in `factors`.
    unsafe fn update(
        &mut self,
        a: &Sliced<T>,
        factors: &Unguarded<T>,
        k: usize,
        change: impl Fn(T) -> T,
    ) -> T {
        if k < NEAR {
            self.values[k] = change(self.values[k]);
            return self.values[k];
        }
        // SAFETY: as the caller promised.
        unsafe {
            let value = change(factors.read(a.place(self.row, k)));
            factors.write(a.place(self.row, k), value);
            value
        }
    }
}

/// `L` below the diagonal and `U` on and above it, at the places of the matrix's own values.
/// `diagonal` tells which entry of each row is on the diagonal, and that is taken `boost` times.
pub fn eliminate<T: Float + AtomicNumber>(
    a: &Sliced<T>,
    diagonal: &View<u32>,
    schedule: &mut Schedule,
    boost: T,
) -> Result<View<T>> {
    let (space, teams) = (diagonal.space(), schedule.teams());
    let mut factors = a.values.duplicate()?;
    let mut finished = View::<T>::zeros(space, "finished rows", factors.len())?;
    finished.fill(T::from_f64(f64::NAN))?;
    schedule.tickets.fill(0)?;

    let (shared, finished, tickets) =
        (factors.unguarded(), finished.atomic(), schedule.tickets.atomic());
    let (rows, batches) = (&schedule.rows, &schedule.batches);
    parallel_for!(space, "incomplete factors", teams, |team| {
        let batch = batches[tickets[[]].fetch_add(1) as usize];
        let most = team.reduce(0..batch.count as usize, Max, |item| {
            diagonal[rows[batch.first as usize + item] as usize]
        }) as usize;
        team.once(|| {
            if batch.gate != u32::MAX {
                let gate = rows[batch.gate as usize] as usize;
                wait_for(&finished[a.place(a.row(gate), diagonal[gate] as usize)]);
            }
        });
        team.for_each(0..BATCH_ROWS, |item| {
            if item >= batch.count as usize {
                return;
            }
            let i = rows[batch.first as usize + item] as usize;
            let (row, middle) = (a.row(i), diagonal[i] as usize);
            let mut work = Work::new(a, row);
            let row_above = |j: u32| (a.row(j as usize), diagonal[j as usize] as usize);
            // SAFETY: only this item uses the places of row `i` in the factors.
            unsafe {
                work.update(a, &shared, middle, |value| boost * value);
                // A row's last steps need the latest rows. Short rows idle first, so that a subgroup
                // does not wait for those with most of its steps still to come.
                let (idle, mut next) = ((most - middle).min(NEAR), row_above(work.column(a, 0)));
                for step in 0..idle + middle {
                    if step < idle {
                        continue;
                    }
                    let (k, (above, pivot)) = (step - idle, next);
                    next = row_above(work.column(a, k + 1));
                    let (mut factor, mut own) = (T::ZERO, k + 1);
                    for first in (pivot..above.len).step_by(MAX_IN_FLIGHT) {
                        let entries: [(u32, u32); MAX_IN_FLIGHT] =
                            array::from_fn(|step| match first + step < above.len {
                                true => (
                                    a.place(above, first + step) as u32,
                                    a.column(above, first + step) as u32,
                                ),
                                false => (NO_ENTRY, 0),
                            });
                        // Watching them all would crowd out the rows that can make progress.
                        wait_for(&finished[entries[0].0 as usize]);
                        let upper = wait_for_all(&finished, entries.map(|entry| entry.0));
                        if first == pivot {
                            factor = work.update(a, &shared, k, |value| value / upper[0]);
                        }
                        // The pivot's column, and the 0 of an entry past the end, lie left of `own`.
                        for step in 0..MAX_IN_FLIGHT {
                            while work.column(a, own) < entries[step].1 {
                                own += 1;
                            }
                            if work.column(a, own) == entries[step].1 {
                                work.update(a, &shared, own, |value| {
                                    (-factor).mul_add(upper[step], value)
                                });
                            }
                        }
                    }
                }
                for k in (middle..row.len).rev() {
                    publish(&finished[a.place(row, k)], work.update(a, &shared, k, |value| value));
                }
                for k in 0..row.len.min(NEAR) {
                    shared.write(a.place(row, k), work.values[k]);
                }
            }
        });
    })?;
    Ok(factors)
}
