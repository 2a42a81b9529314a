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
}

/// Updates that one panel takes in at one level.
#[portable]
#[derive(Clone, Copy)]
pub struct Intake {
    pub panel: Panel,
    pub first_update: u32,
    pub end_update: u32,
}

/// `depth` columns of a block from `offset` on, whose rows `first..end` are columns of a panel.
#[portable]
#[derive(Clone, Copy)]
pub struct Update {
    pub block: Block,
    pub offset: u32,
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

/// Intakes that are ready, and then panels that lack no more, each with their tiles.
pub struct Level {
    pub intakes: Range<usize>,
    pub intake_tiles: Range<usize>,
    pub panels: Range<usize>,
    pub tiles: Range<usize>,
}

pub struct Plan {
    pub order: View<u32>,
    pub rows: View<u32>,
    pub panels: View<Panel>,
    pub intakes: View<Intake>,
    pub updates: View<Update>,
    /// An intake or a panel, and the first row within its block.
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
                panels.push(Panel { block, offset, first_column, width });
            }
        }
        let rows_of = |block: Block| &rows[block.first_row as usize..][..block.height as usize];
        let (places, entries) = place_entries(matrix, &order, |row, column| {
            let Panel { block, offset, first_column, .. } = panels[panel_of[column as usize]];
            let row = rows_of(block).partition_point(|&other| other < row);
            block.place(row, (offset + column - first_column) as usize)
        });

        // For each panel, the updates from other blocks and the level at which all are ready.
        let (mut outer, mut ready) = (vec![Vec::new(); panels.len()], vec![0; panels.len()]);
        let (mut level_of, mut inner) = (vec![0; panels.len()], Vec::new());
        for (source, &Panel { block, offset, width, .. }) in panels.iter().enumerate() {
            level_of[source] = if offset == 0 {
                ready[source]
            } else {
                ready[source].max(level_of[source - 1] + 1)
            };
            let (next_level, mut first) = (level_of[source] + 1, offset + width);
            // A panel updates the later ones of its block by itself, and the block all others as a whole.
            let is_last = panels.get(source + 1).is_none_or(|next| next.offset == 0);
            let same_panel = |a: &u32, b: &u32| panel_of[*a as usize] == panel_of[*b as usize];
            for run in rows_of(block)[first as usize..].chunk_by(same_panel) {
                let (target, end) = (panel_of[run[0] as usize], first + run.len() as u32);
                let columns = run.iter().map(|row| 1 << (row - panels[target].first_column)).sum();
                if is_last {
                    outer[target].push(Update {
                        block,
                        offset: 0,
                        depth: offset + width,
                        first,
                        end,
                        columns,
                    });
                    ready[target] = next_level.max(ready[target]);
                } else if panels[target].block.first_row == block.first_row {
                    inner.push((
                        next_level,
                        target,
                        Update { block, offset, depth: width, first, end, columns },
                    ));
                } else {
                    break;
                }
                first = end;
            }
        }
        let outer = (0..).zip(outer).flat_map(|(target, all): (usize, Vec<_>)| {
            let level = ready[target];
            all.into_iter().map(move |update| (level, target, update))
        });
        let mut timed: Vec<_> = outer.chain(inner).collect();
        timed.sort_by_key(|&(level, target, _)| (level, target));
        let updates: Vec<_> = timed.iter().map(|timed| timed.2).collect();
        let mut groups = timed.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).peekable();

        let mut by_level: Vec<_> = (0..panels.len()).collect();
        by_level.sort_by_key(|&panel| level_of[panel]);
        let (mut sorted, mut intakes, mut tiles, mut levels) =
            (vec![], Vec::<Intake>::new(), vec![], vec![]);
        let tiles_of = |number: usize, panel: Panel| {
            (panel.offset..panel.block.height).step_by(TILE).map(move |row| [number as u32, row])
        };
        for level in by_level.chunk_by(|&a, &b| level_of[a] == level_of[b]) {
            let (first_intake, first_panel, first_tile) =
                (intakes.len(), sorted.len(), tiles.len());
            while let Some(group) = groups.next_if(|group| group[0].0 == level_of[level[0]]) {
                let (panel, first_update) =
                    (panels[group[0].1], intakes.last().map_or(0, |last| last.end_update));
                tiles.extend(tiles_of(intakes.len(), panel));
                intakes.push(Intake {
                    panel,
                    first_update,
                    end_update: first_update + group.len() as u32,
                });
            }
            let intake_tiles = first_tile..tiles.len();
            for &number in level {
                tiles.extend(tiles_of(sorted.len(), panels[number]));
                sorted.push(panels[number]);
            }
            levels.push(Level {
                intakes: first_intake..intakes.len(),
                panels: first_panel..sorted.len(),
                tiles: intake_tiles.end..tiles.len(),
                intake_tiles,
            });
        }
        let plan = Self {
            order: View::from_slice(space, "order", &order)?,
            rows: View::from_slice(space, "supernodes' rows", &rows)?,
            panels: View::from_slice(space, "panels", &sorted)?,
            intakes: View::from_slice(space, "intakes", &intakes)?,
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
