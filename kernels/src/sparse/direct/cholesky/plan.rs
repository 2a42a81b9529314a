//! Where the factor's numbers lie, and what each panel depends on.

use std::ops::Range;

use spelt::prelude::*;
use spelt_factor::Supernodes;

use crate::sparse::{Csr, Result};

/// The most columns of a panel.
pub const WIDTH: usize = 32;
/// The most rows of a panel that one team takes.
pub const TILE: usize = 32;

/// The dense block of a supernode: its own columns as rows, and then the rows below.
#[portable]
#[derive(Clone, Copy)]
pub struct Block {
    first_value: usize,
    row_stride: u32,
    column_stride: u32,
    /// Where its rows are listed.
    pub first_row: u32,
    pub height: u32,
}

#[portable]
impl Block {
    pub fn place(self, row: usize, column: usize) -> usize {
        self.first_value + row * self.row_stride as usize + column * self.column_stride as usize
    }

    /// Which of its rows from `low` and below `high` is row `wanted` of the matrix, if any.
    pub fn find(self, rows: &View<u32>, mut low: u32, end: u32, wanted: u32) -> Option<usize> {
        let mut high = end;
        while low < high {
            let middle = (low + high) / 2;
            if rows[(self.first_row + middle) as usize] < wanted {
                low = middle + 1
            } else {
                high = middle
            }
        }
        let is_found = low < end && rows[(self.first_row + low) as usize] == wanted;
        if is_found { Some(low as usize) } else { None }
    }
}

#[portable]
#[derive(Clone, Copy)]
pub struct Panel {
    pub block: Block,
    /// Its first column within the block, and within the matrix.
    pub offset: u32,
    pub first_column: u32,
    pub width: u32,
    pub first_update: u32,
    pub end_update: u32,
}

/// The first `depth` columns of a block, whose rows `first..end` are columns of a panel.
#[portable]
#[derive(Clone, Copy)]
pub struct Update {
    pub block: Block,
    pub depth: u32,
    pub first: u32,
    pub end: u32,
    /// A bit for each column of the panel that is among those rows.
    pub columns: u32,
}

#[portable]
impl Update {
    /// The block's row for a column of the panel, if it has one.
    pub fn row_of(self, column: usize) -> Option<usize> {
        let row = self.first + (self.columns & ((1u32 << column as u32) - 1)).count_ones();
        if self.columns >> column as u32 & 1 == 1 { Some(row as usize) } else { None }
    }
}

/// Panels that need nothing from each other, and their tiles.
pub struct Level {
    pub panels: Range<usize>,
    pub tiles: Range<usize>,
}

pub struct Plan {
    pub order: View<u32>,
    pub rows: View<u32>,
    pub panels: View<Panel>,
    pub updates: View<Update>,
    /// A panel, and the first row within its block.
    pub tiles: View<[u32; 2]>,
    pub levels: Vec<Level>,
    pub value_count: usize,
}

impl Plan {
    /// Also gives the place and the value of each entry of the lower triangle.
    pub fn new(space: &ExecSpace, matrix: &Csr) -> Result<(Self, Vec<usize>, Vec<f64>)> {
        let Supernodes { order, firsts, below } =
            Supernodes::new(matrix.parts().0, matrix.parts().1)?;
        // A CPU thread runs along a row, while neighbouring threads of a GPU take neighbouring rows.
        let is_by_rows = space.limits().lane_width > 1;
        let (mut rows, mut panels, mut panel_of) = (Vec::new(), Vec::new(), Vec::new());
        let mut value_count = 0;
        for (ends, below) in firsts.windows(2).zip(&below) {
            let (width, first_row) = (ends[1] - ends[0], rows.len() as u32);
            let height = width + below.len() as u32;
            let (row_stride, column_stride) = if is_by_rows { (width, 1) } else { (1, height) };
            let block =
                Block { first_value: value_count, row_stride, column_stride, first_row, height };
            value_count += width as usize * height as usize;
            rows.extend((ends[0]..ends[1]).chain(below.iter().copied()));
            for offset in (0..width).step_by(WIDTH) {
                let (first_column, width) = (ends[0] + offset, (width - offset).min(WIDTH as u32));
                panel_of.extend((0..width).map(|_| panels.len()));
                panels.push(Panel {
                    block,
                    offset,
                    first_column,
                    width,
                    first_update: 0,
                    end_update: 0,
                });
            }
        }
        let rows_of = |block: Block| &rows[block.first_row as usize..][..block.height as usize];
        let (places, entries) = place_entries(matrix, &order, |row, column| {
            let Panel { block, offset, first_column, .. } = panels[panel_of[column as usize]];
            let row = rows_of(block).partition_point(|&other| other < row);
            block.place(row, (offset + column - first_column) as usize)
        });

        let (mut updates_of, mut level_of) =
            (vec![Vec::new(); panels.len()], vec![0; panels.len()]);
        for (source, &Panel { block, offset, width, .. }) in panels.iter().enumerate() {
            // A block updates its own next panel as far as it is done, and all others as a whole.
            let is_last = panels.get(source + 1).is_none_or(|next| next.offset == 0);
            let (depth, mut first) = (offset + width, offset + width);
            let same_panel = |a: &u32, b: &u32| panel_of[*a as usize] == panel_of[*b as usize];
            let runs = rows_of(block)[depth as usize..].chunk_by(same_panel);
            for run in runs.take(if is_last { usize::MAX } else { 1 }) {
                let (target, end) = (panel_of[run[0] as usize], first + run.len() as u32);
                let columns = run.iter().map(|row| 1 << (row - panels[target].first_column)).sum();
                updates_of[target].push(Update { block, depth, first, end, columns });
                level_of[target] = level_of[target].max(level_of[source] + 1);
                first = end;
            }
        }

        let mut by_level: Vec<_> = (0..panels.len()).collect();
        by_level.sort_by_key(|&panel| level_of[panel]);
        let (mut sorted, mut updates, mut tiles, mut levels) = (vec![], vec![], vec![], vec![]);
        for level in by_level.chunk_by(|&a, &b| level_of[a] == level_of[b]) {
            let (first_panel, first_tile) = (sorted.len(), tiles.len());
            for &number in level {
                let (panel, first_update) = (panels[number], updates.len() as u32);
                updates.extend_from_slice(&updates_of[number]);
                let starts = (panel.offset..panel.block.height).step_by(TILE);
                tiles.extend(starts.map(|row| [sorted.len() as u32, row]));
                sorted.push(Panel { first_update, end_update: updates.len() as u32, ..panel });
            }
            levels
                .push(Level { panels: first_panel..sorted.len(), tiles: first_tile..tiles.len() });
        }
        let plan = Self {
            order: View::from_slice(space, "order", &order)?,
            rows: View::from_slice(space, "supernodes' rows", &rows)?,
            panels: View::from_slice(space, "panels", &sorted)?,
            updates: View::from_slice(space, "updates", &updates)?,
            tiles: View::from_slice(space, "tiles", &tiles)?,
            levels,
            value_count,
        };
        Ok((plan, places, entries))
    }
}

/// Takes the entries that the analysis saw, those of the lower triangle, to `place(row, column)` in
/// the lower triangle of the reordered matrix.
fn place_entries(
    matrix: &Csr,
    order: &[u32],
    place: impl Fn(u32, u32) -> usize,
) -> (Vec<usize>, Vec<f64>) {
    let mut position = vec![0; order.len()];
    (0..).zip(order).for_each(|(at, &row)| position[row as usize] = at);
    let placed =
        matrix.triplets().filter(|(row, column, _)| column <= row).map(|(row, column, value)| {
            let (i, j) = (position[row as usize], position[column as usize]);
            (place(u32::max(i, j), i.min(j)), value)
        });
    placed.unzip()
}
