//! A row's level is one more than the highest of the rows that it needs.

use spelt::Result;
use spelt::prelude::*;

use crate::sparse::sliced::Sliced;
use crate::sparse::{Csr, SparseMatrix};

/// A step of the front takes about as long as the host needs for so many rows.
const ROWS_PER_STEP: usize = 256;
/// So many threads share a row of the front.
const SPREAD: usize = 16;

/// The entries on one side of the diagonal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Half {
    Lower,
    Upper,
}

/// Levels count from 1.
pub struct Levels {
    pub of_row: View<u32>,
    pub highest: u32,
}

impl Levels {
    /// For the lower and the upper triangle. `diagonal` counts each row's entries in the lower.
    pub fn of_both<T: Float>(
        matrix: &SparseMatrix<T>,
        diagonal: &View<u32>,
        has_symmetric_pattern: bool,
    ) -> Result<[Self; 2]> {
        let (space, entries) = (matrix.space(), &**matrix.entries());
        if !has_symmetric_pattern {
            let on_host = |half| row_by_row(entries, half);
            let (lower, upper) = rayon::join(|| on_host(Half::Lower), || on_host(Half::Upper));
            return Ok([Self::new(space, lower)?, Self::new(space, upper)?]);
        }
        let lower = Self::front_by_front(&matrix.stored, diagonal)?
            .map_or_else(|| Self::new(space, row_by_row(entries, Half::Lower)), Ok)?;
        let (mut of_row, highest) = (lower.of_row.duplicate()?, lower.highest);
        parallel_for!(space, "reverse levels", 0..of_row.len(), |i| of_row[i] =
            highest + 1 - of_row[i])?;
        Ok([lower, Self { of_row, highest }])
    }

    fn new(space: &ExecSpace, of_row: Vec<u32>) -> Result<Self> {
        let highest = of_row.iter().copied().max().unwrap_or(0);
        Ok(Self { of_row: View::from_vec(space, "levels", of_row.len(), of_row)?, highest })
    }

    /// Kahn's method. With a symmetric pattern, a row's upper entries name the rows that need it.
    /// It gives up once the levels prove too many for that to pay.
    fn front_by_front<T: Float>(a: &Sliced<T>, diagonal: &View<u32>) -> Result<Option<Self>> {
        let (space, rows) = (diagonal.space(), diagonal.len());
        if rows < 2 * ROWS_PER_STEP {
            return Ok(None);
        }
        let (mut of_row, mut queue) = (
            View::<u32>::zeros(space, "levels", rows)?,
            View::<u32>::zeros(space, "fronts", rows)?,
        );
        let mut queued = View::<u32, 0>::zeros(space, "queued rows", [])?;
        let (missing, queue, end) =
            (diagonal.duplicate()?.atomic(), queue.atomic(), queued.atomic());
        parallel_for!(space, "first front", 0..rows, |i| {
            if diagonal[i] == 0 {
                queue[end[[]].fetch_add(1) as usize].store(i as u32);
            }
        })?;

        // Where the front starts and ends in the queue, and its level.
        let mut front = View::<[u32; 3], 0>::zeros(space, "front", [])?;
        let mut threads = View::<usize, 0>::zeros(space, "threads of the front", [])?;
        let mut is_done = View::<bool, 0>::zeros(space, "is done", [])?;
        let levels = of_row.atomic();
        let search = Graph::record(space, |g| {
            g.repeat_until(is_done.flag(), rows / ROWS_PER_STEP, |g| {
                let (next, count, is_last) =
                    (front.unguarded(), threads.unguarded(), is_done.unguarded());
                parallel_for!(g, "next front", 0..1, |_| {
                    // SAFETY: there is one iteration.
                    unsafe {
                        let ([_, first, level], last) = (next.read([]), end[[]].load());
                        next.write([], [first, last, level + 1]);
                        count.write([], (last - first) as usize * SPREAD);
                        is_last.write([], last as usize == rows);
                    }
                })?;
                parallel_for!(
                    g,
                    "advance front",
                    Counted::new(0..rows * SPREAD, &threads),
                    |thread| {
                        let [first, _, level] = front[[]];
                        let i = queue[first as usize + thread / SPREAD].load() as usize;
                        let row = a.row(i);
                        if thread % SPREAD == 0 {
                            levels[i].store(level);
                        }
                        for k in
                            (diagonal[i] as usize + 1 + thread % SPREAD..row.len).step_by(SPREAD)
                        {
                            let j = a.column(row, k);
                            if missing[j].fetch_sub(1) == 1 {
                                queue[end[[]].fetch_add(1) as usize].store(j as u32);
                            }
                        }
                    }
                )
            })
        })?;
        search.run()?;
        let highest = front.get()?[2];
        Ok(is_done.get()?.then_some(Self { of_row, highest }))
    }
}

/// Every row has its diagonal entry.
fn row_by_row(matrix: &Csr, half: Half) -> Vec<u32> {
    let rows = matrix.shape()[0];
    let mut of_row = vec![0; rows];
    for step in 0..rows {
        let row = if half == Half::Lower { step } else { rows - 1 - step };
        let columns = matrix.columns_of(row).iter();
        let is_other = |&&column: &&u32| column as usize != row;
        let higher = |level: u32, &column: &u32| level.max(of_row[column as usize]);
        of_row[row] = 1 + match half {
            Half::Lower => columns.take_while(is_other).fold(0, higher),
            Half::Upper => columns.rev().take_while(is_other).fold(0, higher),
        };
    }
    of_row
}
