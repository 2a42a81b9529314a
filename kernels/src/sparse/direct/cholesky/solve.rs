//! Substitution with the factor and its transpose. A team takes a panel.

use std::array;
use std::ops::Range;

use spelt::prelude::*;
use spelt::{Result, Unguarded};

use super::plan::{Intake, Plan, WIDTH};

/// So many items share the sum for one column.
const PARTS: usize = 8;

/// `sum` plus the products of `pair(k)` for every `PARTS`-th `k` of a range.
#[portable]
fn add_products<T: Float>(mut sum: T, range: Range<usize>, pair: impl Fn(usize) -> (T, T)) -> T {
    /// A GPU would otherwise wait for memory once for each.
    const BATCH: usize = 8;
    let end = range.end;
    for first in range.step_by(BATCH * PARTS) {
        let pairs: [(T, T); BATCH] = array::from_fn(|k| {
            if first + k * PARTS < end { pair(first + k * PARTS) } else { (T::ZERO, T::ZERO) }
        });
        for k in 0..BATCH {
            sum = pairs[k].0.mul_add(pairs[k].1, sum);
        }
    }
    sum
}

/// `x = L⁻¹ x`.
pub fn forward<T: Float>(plan: &Plan, l: &View<T>, x: &mut View<T>) -> Result<()> {
    let Plan { rows, intakes, updates, .. } = plan;
    let x = x.unguarded();
    for level in &plan.levels {
        let first = level.intakes.start;
        parallel_for!(l.space(), "Cholesky forward", Teams::new(level.intakes.len()), |team| {
            let mut parts = team.scratch::<T>([PARTS, WIDTH]);
            let Intake { panel, first_update, end_update } = intakes[first + team.rank()];
            team.for_each([0..PARTS, 0..WIDTH], |[part, column]| {
                let mut sum = T::ZERO;
                for number in first_update..end_update {
                    let update = updates[number as usize];
                    let Some(row) = update.row_of(column) else { continue };
                    let (left, offset) =
                        (rows[update.block.first_row as usize] as usize, update.offset as usize);
                    sum = add_products(sum, offset + part..offset + update.depth as usize, |k| {
                        // SAFETY: these unknowns are those of earlier levels.
                        (l[update.block.place(row, k)], unsafe { x.read(left + k) })
                    });
                }
                parts[[part, column]] = sum;
            });
            team.for_each(0..(panel.width as usize).min(WIDTH), |i| {
                let own = panel.first_column as usize + i;
                // SAFETY: a panel has one intake in a level, so its unknowns are this team's.
                unsafe {
                    x.write(own, (0..PARTS).fold(x.read(own), |rest, part| rest - parts[[part, i]]))
                };
            });
        })?;
        substitute(plan, level.panels.clone(), l, &x, false)?;
    }
    Ok(())
}

/// `x = L⁻ᵀ x`.
pub fn backward<T: Float>(plan: &Plan, l: &View<T>, x: &mut View<T>) -> Result<()> {
    let x = x.unguarded();
    plan.levels
        .iter()
        .rev()
        .try_for_each(|level| substitute(plan, level.panels.clone(), l, &x, true))
}

/// Solves with the square of each panel. With its transpose, it first takes in the rows below.
fn substitute<T: Float>(
    plan: &Plan,
    numbers: Range<usize>,
    l: &View<T>,
    x: &Unguarded<T>,
    is_transposed: bool,
) -> Result<()> {
    let (Plan { rows, panels, .. }, first) = (plan, numbers.start);
    parallel_for!(l.space(), "Cholesky substitute", Teams::new(numbers.len()), |team| {
        let mut parts = team.scratch::<T>([WIDTH, PARTS]);
        let mut square = team.scratch::<T>([WIDTH, WIDTH]);
        let mut rest = team.scratch::<T>(WIDTH);
        let panel = panels[first + team.rank()];
        let (block, offset, width) =
            (panel.block, panel.offset as usize, (panel.width as usize).min(WIDTH));
        // The transpose is lower triangular too, if the unknowns are taken from the last.
        let turned = |k: usize| if is_transposed { width - 1 - k } else { k };
        team.for_each([0..width, 0..width], |[k, i]| {
            let (a, b) = (turned(i), turned(k));
            square[[k, i]] = l[block.place(offset + a.max(b), offset + a.min(b))];
        });
        team.for_each([0..width, 0..PARTS], |[i, part]| {
            let end = if is_transposed { block.height as usize } else { 0 };
            parts[[i, part]] = add_products(T::ZERO, offset + width + part..end, |row| {
                // SAFETY: these unknowns are those of later levels.
                let known = unsafe { x.read(rows[block.first_row as usize + row] as usize) };
                (l[block.place(row, offset + turned(i))], known)
            });
        });
        team.for_each(0..width, |i| {
            // SAFETY: the panel's unknowns are this team's.
            let own = unsafe { x.read(panel.first_column as usize + turned(i)) };
            rest[i] = (0..PARTS).fold(own, |own, part| own - parts[[i, part]]);
        });
        for k in 0..width {
            let known = rest[k] / square[[k, k]];
            team.for_each(k + 1..width, |i| rest[i] -= square[[k, i]] * known);
        }
        team.for_each(0..width, |i| {
            // SAFETY: as above.
            unsafe { x.write(panel.first_column as usize + turned(i), rest[i] / square[[i, i]]) };
        });
    })
}
