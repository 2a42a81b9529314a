//! Copies between views that are contiguous along different axes.

use std::array;

use super::View;
use crate::{Element, Result, Strided, Teams, lane_width, parallel_for, portable};

/// The side of a tile on a device. Each of its rows is read or written in whole cache lines.
const TILE: usize = 32;
/// On the CPU, whose prefetcher needs longer rows to get going.
const LONG_TILE: usize = 128;
/// A tile of larger elements would not fit in the 32 KiB of scratch that every device has.
const MAX_ELEMENT_BYTES: usize = 24;

/// Whether a copy along these two axes fills enough of its tiles to gain by them.
pub(super) fn pays<T>(extents: [usize; 2]) -> bool {
    size_of::<T>() <= MAX_ELEMENT_BYTES && extents.iter().all(|&extent| extent >= TILE / 2)
}

#[portable]
fn side(lane_width: usize) -> usize {
    if lane_width > 1 { LONG_TILE } else { TILE }
}

/// Copies tile by tile through scratch. `from` is contiguous along the last axis but one, and `to`
/// along the last.
pub(super) fn copy<T: Element, const N: usize>(
    mut to: View<T, N, Strided>,
    from: &View<T, N, Strided>,
) -> Result<()> {
    let (space, extents) = (to.space().clone(), to.extents);
    let length = side(space.limits().lane_width);
    let tiles: [usize; N] =
        array::from_fn(
            |axis| if axis + 2 < N { extents[axis] } else { extents[axis].div_ceil(length) },
        );
    let to = to.unguarded();
    parallel_for!(space, "deep_copy", Teams::new(tiles.iter().product()), |team| {
        // The spare column keeps a column of the tile on different banks.
        let mut tile = team.scratch::<T>([side(lane_width()), side(lane_width()) + 1]);
        let (mut corner, mut rest) = ([0; N], team.rank());
        for axis in (0..N).rev() {
            corner[axis] = rest % tiles[axis] * if axis + 2 < N { 1 } else { side(lane_width()) };
            rest /= tiles[axis];
        }
        let index = |row: usize, column: usize| -> [usize; N] {
            array::from_fn(|axis| {
                corner[axis]
                    + if axis + 1 == N {
                        column
                    } else if axis + 2 == N {
                        row
                    } else {
                        0
                    }
            })
        };
        // The CPU's loops stop at the edge. A device's are of constant length, and test each index.
        let is_cut = lane_width() > 1;
        let [rows, columns] = [N - 2, N - 1].map(|axis| {
            if is_cut { LONG_TILE.min(from.extent(axis) - corner[axis]) } else { TILE }
        });
        let is_inside =
            |index: [usize; N]| is_cut || (0..N).all(|axis| index[axis] < from.extent(axis));
        team.for_each([0..columns, 0..rows], |[column, row]| {
            if is_inside(index(row, column)) {
                tile[[column, row]] = from[index(row, column)];
            }
        });
        team.for_each([0..rows, 0..columns], |[row, column]| {
            if is_inside(index(row, column)) {
                // SAFETY: tiles do not overlap, and each item has its own element of one.
                unsafe { to.write(index(row, column), tile[[column, row]]) };
            }
        });
    })
}
