//! The numerical factorisation.

use std::array;

use spelt::Result;
use spelt::prelude::*;

use super::plan::{Intake, Plan, TILE, WIDTH};

/// An item updates so many columns of its row, and so loads each number of the row once for them.
const GROUP: usize = 4;

/// The scalar products of one row with each of a group, where `column(k)` gives their entries.
#[portable]
fn products<T: Float>(depth: usize, column: impl Fn(usize) -> (T, [T; GROUP])) -> [T; GROUP] {
    /// A GPU would otherwise wait for memory once for each column.
    const BATCH: usize = 8;
    let add = |sums: [T; GROUP], (own, others): (T, [T; GROUP])| {
        array::from_fn(|c| own.mul_add(others[c], sums[c]))
    };
    let mut sums = [T::ZERO; GROUP];
    for batch in 0..depth / BATCH {
        let columns: [(T, [T; GROUP]); BATCH] = array::from_fn(|k| column(batch * BATCH + k));
        for k in 0..BATCH {
            sums = add(sums, columns[k]);
        }
    }
    (depth / BATCH * BATCH..depth).fold(sums, |sums, k| add(sums, column(k)))
}

/// Turns the matrix's entries in `values` into the factor's. Gives the first column whose pivot is
/// not positive, if any.
pub fn factor<T: Float>(plan: &Plan, values: &mut View<T>) -> Result<Option<usize>> {
    let Plan { rows, panels, intakes, updates, tiles, .. } = plan;
    let space = rows.space();
    let mut failure = View::<u32, 0>::from_elements(space, "bad pivot", [], &[u32::MAX])?;
    let (l, first_bad) = (values.unguarded(), failure.atomic());
    for level in &plan.levels {
        let (first_tile, first_panel) = (level.tiles.start, level.panels.start);

        let first_intake_tile = level.intake_tiles.start;
        parallel_for!(space, "Cholesky update", Teams::new(level.intake_tiles.len()), |team| {
            let [intake, top] = tiles[first_intake_tile + team.rank()];
            let Intake { panel, first_update, end_update } = intakes[intake as usize];
            team.for_each([0..WIDTH / GROUP, 0..TILE], |[group, item]| {
                let (row, left) = (top as usize + item, group * GROUP);
                if row >= panel.block.height as usize || left >= panel.width as usize {
                    return;
                }
                let wanted = rows[panel.block.first_row as usize + row];
                let mut sums = [T::ZERO; GROUP];
                // SAFETY: this reads panels of earlier levels, and writes its own entries of this one.
                unsafe {
                    for update in first_update..end_update {
                        let update = updates[update as usize];
                        let block = update.block;
                        if (update.columns >> left as u32) % (1 << GROUP as u32) == 0 {
                            continue;
                        }
                        let found = match block.first_row == panel.block.first_row {
                            true => Some(row),
                            false => block.find(rows, update.first, block.height, wanted),
                        };
                        let Some(own) = found else { continue };
                        let others: [usize; GROUP] =
                            array::from_fn(|c| update.row_of(left + c).unwrap_or(own));
                        let dots = products(update.depth as usize, |k| {
                            let k = update.offset as usize + k;
                            (
                                l.read(block.place(own, k)),
                                others.map(|other| l.read(block.place(other, k))),
                            )
                        });
                        for c in 0..GROUP {
                            if update.row_of(left + c).is_some() {
                                sums[c] += dots[c];
                            }
                        }
                    }
                    for c in 0..GROUP {
                        if left + c < panel.width as usize {
                            let place = panel.block.place(row, panel.offset as usize + left + c);
                            l.write(place, l.read(place) - sums[c]);
                        }
                    }
                }
            });
        })?;

        parallel_for!(
            space,
            "Cholesky diagonal",
            Teams::new(level.panels.len()).size(WIDTH),
            |team| {
                let mut square = team.scratch::<T>([WIDTH, WIDTH]);
                let mut column = team.scratch::<T>(WIDTH);
                let panel = panels[first_panel + team.rank()];
                let (offset, width) = (panel.offset as usize, (panel.width as usize).min(WIDTH));
                team.for_each(0..width, |i| {
                    for j in 0..i + 1 {
                        // SAFETY: the square is this team's.
                        square[[j, i]] =
                            unsafe { l.read(panel.block.place(offset + i, offset + j)) };
                    }
                });
                for k in 0..width {
                    let pivot = square[[k, k]];
                    team.for_each(k..width, |i| {
                        if !(pivot > T::ZERO && pivot.is_finite()) {
                            first_bad[[]].fetch_min(panel.first_column + k as u32);
                        }
                        column[i] = square[[k, i]] / pivot.sqrt();
                        // SAFETY: as above, and row `i` is this item's.
                        unsafe { l.write(panel.block.place(offset + i, offset + k), column[i]) };
                    });
                    team.for_each(k + 1..width, |i| {
                        for j in k + 1..i + 1 {
                            square[[j, i]] -= column[i] * column[j];
                        }
                    });
                }
            }
        )?;

        parallel_for!(space, "Cholesky rows", Teams::new(level.tiles.len()).size(TILE), |team| {
            let mut solved = team.scratch::<T>([WIDTH, TILE]);
            let [panel, top] = tiles[first_tile + team.rank()];
            let panel = panels[panel as usize];
            let (block, offset, width) = (panel.block, panel.offset as usize, panel.width as usize);
            team.for_each(0..TILE, |item| {
                let row = top as usize + item;
                if row < offset + width || row >= block.height as usize {
                    return;
                }
                // SAFETY: this reads the finished square, and writes its own row below that.
                unsafe {
                    for j in 0..width {
                        let mut entry = l.read(block.place(row, offset + j));
                        for k in 0..j {
                            entry -=
                                solved[[k, item]] * l.read(block.place(offset + j, offset + k));
                        }
                        solved[[j, item]] = entry / l.read(block.place(offset + j, offset + j));
                        l.write(block.place(row, offset + j), solved[[j, item]]);
                    }
                }
            });
        })?;
    }
    Ok(Some(failure.get()?).filter(|&column| column != u32::MAX).map(|column| column as usize))
}
