//! Connectivity in half the bytes, for kernels that wait on memory.

use std::array;

use rayon::prelude::*;
use spelt::Result;
use spelt::prelude::*;

use super::layout::rows;

/// So many columns share an anchor.
const BLOCK: usize = 128;
/// In place of a step that is too long.
const FAR: i16 = i16::MIN;

/// Indices by row and column, of which most lie near those of the columns around them. Each is read
/// as a short step from an anchor. Along a Z-order curve, all but about one in 200 are that near.
#[portable]
pub struct Nearby {
    pub whole: Indices<2>,
    anchors: View<u32>,
    steps: View<i16, 2>,
    /// The last anchor and the highest index. Limits cost a device far less than the checks that they spare.
    limits: [usize; 2],
}

impl Nearby {
    pub fn new<const N: usize>(
        space: &ExecSpace,
        label: &str,
        columns: &[[u32; N]],
        bound: usize,
    ) -> Result<Self> {
        let median = |block: &[[u32; N]]| {
            *block.as_flattened().to_vec().select_nth_unstable(N * block.len() / 2).1
        };
        let anchors: Vec<_> = columns.par_chunks(BLOCK).map(median).collect();
        let shorten = |(place, column): (usize, &[u32; N])| {
            let anchor = i64::from(anchors[place / BLOCK]);
            column.map(|index| i16::try_from(i64::from(index) - anchor).unwrap_or(FAR))
        };
        let steps: Vec<_> = columns.par_iter().enumerate().map(shorten).collect();
        Ok(Self {
            whole: Indices::new(&rows(space, label, columns)?, bound)?,
            anchors: View::from_slice(space, label, &anchors)?,
            steps: rows(space, label, &steps)?,
            limits: [anchors.len(), bound].map(|count| count.saturating_sub(1)),
        })
    }
}

#[portable]
impl Nearby {
    /// The `N` indices of a column.
    pub fn get<const N: usize>(&self, column: usize) -> [usize; N] {
        let anchor = self.anchors[(column / BLOCK).min(self.limits[0])];
        let steps: [i16; N] = array::from_fn(|row| self.steps[[row, column]]);
        let mut indices = steps.map(|step| (anchor as i32 + step as i32) as u32);
        for row in 0..N {
            if steps[row] == FAR {
                indices[row] = self.whole.get([row, column]) as u32;
            }
        }
        indices.map(|index| (index as usize).min(self.limits[1]))
    }

    pub fn load_lanes(&self, pack: Pack) -> [Lanes<usize>; 3] {
        // Picking lanes apart would cost more than their bytes do.
        if lane_width() > 1 {
            array::from_fn(|row| self.whole.load_lanes((row, pack)))
        } else {
            self.get::<3>(pack.start()).map(|index| Lanes::splat(index))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    spelt::backend_tests! {
        fn near_and_far_indices_come_back(space) {
            let columns: Vec<_> = (0..300).map(|k| [40_000 + k, 7_000 + k, 72_700 + k, 40_000, 9 * k * k]).collect();
            let nearby = Nearby::new(space, "nearby", &columns, 810_000)?;
            let mut found = View::<[u32; 5]>::zeros(space, "found", 300)?;
            parallel_for!(space, 0..300, |k| found[k] = nearby.get::<5>(k).map(|index| index as u32))?;
            assert_eq!(found.to_vec()?, columns);
        }
    }
}
