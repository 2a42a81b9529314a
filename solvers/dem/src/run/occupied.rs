//! The room that grains take up, for the host to find free places.

use std::collections::HashMap;

use spelt_kernels::spatial::{Bounds, Period};

use crate::geometry::V3;

/// The balls that are in the way, by cell. Each is in every cell that its box meets.
pub struct Occupied {
    cells: HashMap<[i64; 3], Vec<(V3, f64)>>,
    bounds: Bounds,
    side: f64,
    period: Period,
}

impl Occupied {
    /// An empty one, which knows only of what lies within `bounds`.
    pub fn new(bounds: Bounds, side: f64, period: Period) -> Self {
        Self { cells: HashMap::new(), bounds, side, period }
    }

    fn cover(&self, centre: V3, radius: f64) -> impl Iterator<Item = [i64; 3]> + use<> {
        let ball = Bounds::around(centre, radius);
        let cell = |point: V3| ((point - self.bounds.lower) / self.side).map(|x| x.floor() as i64);
        let (low, high) =
            (cell(ball.lower.max(self.bounds.lower)), cell(ball.upper.min(self.bounds.upper)));
        (low.x..=high.x).flat_map(move |x| {
            (low.y..=high.y).flat_map(move |y| (low.z..=high.z).map(move |z| [x, y, z]))
        })
    }

    pub fn add(&mut self, centre: V3, radius: f64) {
        let shifts = self
            .period
            .lengths
            .map(|length| if length > 0.0 { &[0.0, -1.0, 1.0][..] } else { &[0.0] });
        for (&x, &y, &z) in shifts.x.iter().flat_map(|x| {
            shifts.y.iter().flat_map(move |y| shifts.z.iter().map(move |z| (x, y, z)))
        }) {
            let image = centre
                + V3::new(x, y, z).zip_map(self.period.lengths, |shift, length| shift * length);
            if Bounds::around(image, radius).meets(self.bounds) {
                self.cover(image, radius)
                    .for_each(|cell| self.cells.entry(cell).or_default().push((image, radius)));
            }
        }
    }

    pub fn is_free(&self, centre: V3, radius: f64) -> bool {
        let mut near =
            self.cover(centre, radius).filter_map(|cell| self.cells.get(&cell)).flatten();
        near.all(|&(other, reach)| (other - centre).norm() >= radius + reach)
    }
}
