//! Cubic splines through points of the plane.

use crate::Point;
use crate::plane::ZERO;

/// Each at least halves the error in the second derivatives.
const SWEEPS: usize = 60;

#[derive(Clone, Debug, PartialEq)]
pub struct Spline {
    /// Parameters that rise, with their points.
    knots: Vec<(f64, Point)>,
    /// The second derivative at each.
    bends: Vec<Point>,
}

impl Spline {
    /// A natural spline through at least two knots, or a periodic one if it `is_closed`.
    pub fn new(knots: Vec<(f64, Point)>, is_closed: bool) -> Self {
        let (last, mut bends) = (knots.len() - 1, vec![ZERO; knots.len()]);
        let width = |k: usize| knots[k + 1].0 - knots[k].0;
        let slope = |k: usize| (knots[k + 1].1 - knots[k].1) / width(k);
        for _ in 0..SWEEPS {
            for k in usize::from(!is_closed)..last {
                let before = (k + last - 1) % last;
                let others = bends[before] * width(before) + bends[k + 1] * width(k);
                bends[k] = ((slope(k) - slope(before)) * 6.0 - others)
                    / (2.0 * (width(before) + width(k)));
            }
            bends[last] = bends[0];
        }
        Self { knots, bends }
    }

    /// Its first and last parameter.
    pub fn ends(&self) -> [f64; 2] {
        [self.knots[0].0, self.knots[self.knots.len() - 1].0]
    }

    /// The point and its derivative.
    pub fn at(&self, parameter: f64) -> [Point; 2] {
        let k =
            self.knots.partition_point(|knot| knot.0 <= parameter).clamp(1, self.knots.len() - 1);
        let ((start, from), (end, to)) = (self.knots[k - 1], self.knots[k]);
        let (width, t) = (end - start, parameter - start);
        let (bend, change) = (self.bends[k - 1], (self.bends[k] - self.bends[k - 1]) / width);
        let slope = (to - from) / width - (bend * 0.5 + change * (width / 6.0)) * width;
        [
            from + (slope + (bend * 0.5 + change * (t / 6.0)) * t) * t,
            slope + (bend + change * (0.5 * t)) * t,
        ]
    }
}
