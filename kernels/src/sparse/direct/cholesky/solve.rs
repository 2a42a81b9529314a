//! Substitution with the factor and its transpose. A team takes a panel.

use spelt::Result;
use spelt::prelude::*;

use super::plan::{Plan, WIDTH};

/// So many items share the sum for one column.
const PARTS: usize = 8;

/// `x = L⁻¹ x`.
pub fn forward<T: Float>(plan: &Plan, l: &View<T>, x: &mut View<T>) -> Result<()> {
    let Plan { rows, panels, updates, .. } = plan;
    let x = x.unguarded();
    for level in &plan.levels {
        let first = level.panels.start;
        parallel_for!(l.space(), "Cholesky forward", Teams::new(level.panels.len()), |team| {
            let mut parts = team.scratch::<T>([PARTS, WIDTH]);
            let mut rest = team.scratch::<T>(WIDTH);
            let panel = panels[first + team.rank()];
            let (offset, width) = (panel.offset as usize, (panel.width as usize).min(WIDTH));
            team.for_each([0..PARTS, 0..WIDTH], |[part, column]| {
                let mut sum = T::ZERO;
                for update in panel.first_update..panel.end_update {
                    let update = updates[update as usize];
                    let Some(row) = update.row_of(column) else { continue };
                    let left = rows[update.block.first_row as usize] as usize;
                    for k in (part..update.depth as usize).step_by(PARTS) {
                        // SAFETY: these unknowns are those of earlier levels.
                        sum =
                            l[update.block.place(row, k)].mul_add(unsafe { x.read(left + k) }, sum);
                    }
                }
                parts[[part, column]] = sum;
            });
            team.for_each(0..width, |i| {
                // SAFETY: the panel's unknowns are this team's.
                let own = unsafe { x.read(panel.first_column as usize + i) };
                rest[i] = (0..PARTS).fold(own, |own, part| own - parts[[part, i]]);
            });
            for k in 0..width {
                let known = rest[k] / l[panel.block.place(offset + k, offset + k)];
                team.for_each(k..width, |i| {
                    rest[i] -= l[panel.block.place(offset + i, offset + k)] * known;
                    if i == k {
                        // SAFETY: as above.
                        unsafe { x.write(panel.first_column as usize + k, known) };
                    }
                });
            }
        })?;
    }
    Ok(())
}

/// `x = L⁻ᵀ x`.
pub fn backward<T: Float>(plan: &Plan, l: &View<T>, x: &mut View<T>) -> Result<()> {
    let Plan { rows, panels, .. } = plan;
    let x = x.unguarded();
    for level in plan.levels.iter().rev() {
        let first = level.panels.start;
        parallel_for!(l.space(), "Cholesky backward", Teams::new(level.panels.len()), |team| {
            let mut parts = team.scratch::<T>([WIDTH, PARTS]);
            let mut rest = team.scratch::<T>(WIDTH);
            let panel = panels[first + team.rank()];
            let (block, offset) = (panel.block, panel.offset as usize);
            let width = (panel.width as usize).min(WIDTH);
            team.for_each([0..width, 0..PARTS], |[column, part]| {
                let mut sum = T::ZERO;
                for row in (offset + width + part..block.height as usize).step_by(PARTS) {
                    // SAFETY: these unknowns are those of later levels.
                    let known = unsafe { x.read(rows[block.first_row as usize + row] as usize) };
                    sum = l[block.place(row, offset + column)].mul_add(known, sum);
                }
                parts[[column, part]] = sum;
            });
            team.for_each(0..width, |i| {
                // SAFETY: the panel's unknowns are this team's.
                let own = unsafe { x.read(panel.first_column as usize + i) };
                rest[i] = (0..PARTS).fold(own, |own, part| own - parts[[i, part]]);
            });
            for k in (0..width).rev() {
                let known = rest[k] / l[block.place(offset + k, offset + k)];
                team.for_each(0..k + 1, |i| {
                    rest[i] -= l[block.place(offset + k, offset + i)] * known;
                    if i == k {
                        // SAFETY: as above.
                        unsafe { x.write(panel.first_column as usize + k, known) };
                    }
                });
            }
        })?;
    }
    Ok(())
}
