//! Elimination within a matrix's own pattern.

use spelt::prelude::*;
use spelt::{AtomicNumber, Result};

use super::schedule::{BATCH_ROWS, Schedule};
use super::{publish, wait_for};
use crate::sparse::sliced::Sliced;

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

    let (work, finished, tickets) =
        (factors.unguarded(), finished.atomic(), schedule.tickets.atomic());
    let (rows, batches) = (&schedule.rows, &schedule.batches);
    parallel_for!(space, "incomplete factors", teams, |team| {
        let batch = batches[tickets[[]].fetch_add(1) as usize];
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
            // SAFETY: only this item uses the places of row `i` in `work`.
            unsafe {
                work.write(a.place(row, middle), boost * work.read(a.place(row, middle)));
                for k in 0..middle {
                    let j = a.column(row, k);
                    let (above, pivot) = (a.row(j), diagonal[j] as usize);
                    let factor =
                        work.read(a.place(row, k)) / wait_for(&finished[a.place(above, pivot)]);
                    work.write(a.place(row, k), factor);
                    let mut own = k + 1;
                    for other in pivot + 1..above.len {
                        let column = a.column(above, other);
                        while own < row.len && a.column(row, own) < column {
                            own += 1;
                        }
                        if own < row.len && a.column(row, own) == column {
                            let (place, u) =
                                (a.place(row, own), wait_for(&finished[a.place(above, other)]));
                            work.write(place, (-factor).mul_add(u, work.read(place)));
                        }
                    }
                }
                for k in middle..row.len {
                    publish(&finished[a.place(row, k)], work.read(a.place(row, k)));
                }
            }
        });
    })?;
    Ok(factors)
}
