//! The order in which the rows of a triangle can be solved.

use spelt::Result;
use spelt::prelude::*;

use super::levels::Levels;
use crate::sort::sort_into_bins;

/// The most rows that a team takes.
pub const BATCH_ROWS: usize = 128;
/// A team sleeps on one number until the level this far before its own is solved. Were all to
/// watch their own inputs from the start, they would crowd out those that can make progress.
const LOOK_AHEAD: usize = 6;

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
    pub fn new(space: &ExecSpace, Levels { of_row, highest }: Levels) -> Result<Self> {
        let mut rows = View::zeros(space, "rows by level", of_row.len())?;
        let mut starts = View::<u32>::zeros(space, "level starts", highest as usize + 2)?;
        sort_into_bins(&of_row, &mut rows, &mut starts)?;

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
