//! The order in which the rows of a triangle can be solved.

use spelt::Result;
use spelt::prelude::*;

use crate::sort::sort_into_bins;
use crate::sparse::Csr;

/// The most rows that a team takes.
pub const BATCH_ROWS: usize = 128;
/// A team sleeps on one number until the level this far before its own is solved. Were all to
/// watch their own inputs from the start, they would crowd out those that can make progress.
const LOOK_AHEAD: usize = 4;

/// The entries on one side of the diagonal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Half {
    Lower,
    Upper,
}

/// A row's level is one more than the highest of the rows that it needs.
pub struct Levels {
    of_row: Vec<u32>,
    count: usize,
}

impl Levels {
    /// Every row has its diagonal entry.
    pub fn new(matrix: &Csr, half: Half) -> Self {
        let rows = matrix.shape()[0];
        // Counted from 1 at first, so that rows that are still to come count for nothing.
        let (mut of_row, mut count) = (vec![0u32; rows], 0);
        for step in 0..rows {
            let row = if half == Half::Lower { step } else { rows - 1 - step };
            let columns = matrix.columns_of(row).iter();
            let is_other = |&&column: &&u32| column as usize != row;
            let higher = |level: u32, &column: &u32| level.max(of_row[column as usize]);
            of_row[row] = 1 + match half {
                Half::Lower => columns.take_while(is_other).fold(0, higher),
                Half::Upper => columns.rev().take_while(is_other).fold(0, higher),
            };
            count = count.max(of_row[row]);
        }
        Self { of_row, count: count as usize + 1 }
    }
}

/// Rows of one level, at neighbouring positions of the order.
#[portable]
#[derive(Clone, Copy)]
pub struct Batch {
    pub first: u32,
    pub count: u32,
    /// The position to sleep on, or `u32::MAX`.
    pub gate: u32,
}

pub struct Schedule {
    /// The row at each position.
    pub rows: View<u32>,
    pub batches: View<Batch>,
    /// Hands out the batches in order, so that whatever a team waits for is already running.
    pub tickets: View<u32, 0>,
}

impl Schedule {
    pub fn new(space: &ExecSpace, Levels { of_row, count }: Levels) -> Result<Self> {
        let mut rows = View::zeros(space, "rows by level", of_row.len())?;
        let mut starts = View::<u32>::zeros(space, "level starts", count + 1)?;
        let levels = View::from_vec(space, "levels", of_row.len(), of_row)?;
        sort_into_bins(&levels, &mut rows, &mut starts)?;

        let (starts, mut batches) = (starts.to_vec()?, Vec::new());
        for (level, ends) in starts.windows(2).enumerate() {
            let gate = starts[(level + 1).saturating_sub(LOOK_AHEAD)].wrapping_sub(1);
            batches.extend((ends[0]..ends[1]).step_by(BATCH_ROWS).map(|first| Batch {
                first,
                count: (ends[1] - first).min(BATCH_ROWS as u32),
                gate,
            }));
        }
        Ok(Self {
            rows,
            batches: View::from_slice(space, "batches", &batches)?,
            tickets: View::zeros(space, "tickets", [])?,
        })
    }

    pub fn teams(&self) -> Teams {
        Teams::new(self.batches.len()).size(BATCH_ROWS)
    }
}
