//! The order in which threads take the points of a range.

use std::ops::Range;

/// Three planes of fewer points stay in a core's own cache anyway.
const MIN_PLANE: usize = 1 << 15;
const BAND_POINTS: usize = 1 << 13;
/// How many planes a band is followed through.
const DEPTH: usize = 16;
const MIN_TASKS_PER_THREAD: usize = 4;

/// Points as tasks. A box with large planes is taken a band of rows at a time, through several
/// planes, so that a stencil finds the neighbouring planes in the cache.
#[derive(Clone, Copy)]
pub(crate) struct Bands {
    count: usize,
    /// The points of a plane and of a band of it, unless the points are taken in order.
    cut: Option<[usize; 2]>,
}

impl Bands {
    pub fn in_order(count: usize) -> Self {
        Self { count, cut: None }
    }

    pub fn of_box(extents: &[usize]) -> Self {
        let count = extents.iter().product();
        let cut = match *extents {
            [.., _, rows, row]
                if count > 0 && rows * row >= MIN_PLANE && 4 * row <= BAND_POINTS =>
            {
                Some([rows * row, rows.div_ceil(rows * row / BAND_POINTS) * row])
            }
            _ => None,
        };
        Self { count, cut }
    }

    /// Gives up the bands if they are too few to balance.
    pub(super) fn suiting(self, threads: usize) -> Self {
        if self.tasks() < MIN_TASKS_PER_THREAD * threads {
            Self::in_order(self.count)
        } else {
            self
        }
    }

    pub(super) fn tasks(&self) -> usize {
        match self.cut {
            Some([plane, band]) => (self.count / plane).div_ceil(DEPTH) * plane.div_ceil(band),
            None => self.count,
        }
    }

    /// Calls `run` on the points of `tasks`.
    pub(super) fn walk(&self, tasks: Range<usize>, mut run: impl FnMut(Range<usize>)) {
        let Some([plane, band]) = self.cut else { return run(tasks) };
        let bands = plane.div_ceil(band);
        for task in tasks {
            let (top, along) = (task / bands * DEPTH * plane, task % bands * band);
            for first in (top..self.count).step_by(plane).take(DEPTH) {
                run(first + along..first + plane.min(along + band));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thin_box_still_has_work_for_every_thread() {
        assert_eq!(Bands::of_box(&[16, 256, 128]).suiting(16).tasks(), 16 * 256 * 128);
    }

    #[test]
    fn every_point_is_met_once() {
        for extents in
            [&[7][..], &[0, 999, 99], &[1, 331, 101], &[35, 256, 128], &[2, 9, 40_000, 1]]
        {
            let bands = Bands::of_box(extents);
            let mut met = vec![0u8; bands.count];
            bands.walk(0..bands.tasks(), |points| points.for_each(|k| met[k] += 1));
            assert!(met.iter().all(|&times| times == 1), "{extents:?}");
        }
    }
}
