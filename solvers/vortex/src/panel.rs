//! A straight piece of a wall, and what a sheet on it induces.

use std::f64::consts::TAU;

use spelt::prelude::*;

use crate::Point;
use crate::plane::{cross, dot, inverse, length, mul_add, product};

/// A straight piece of a wall, with the fluid on its right.
#[portable]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Panel {
    /// Where it starts.
    pub from: Point,
    /// Where it ends.
    pub to: Point,
}

#[portable]
impl Panel {
    /// Its midpoint.
    pub fn middle(self) -> Point {
        (self.from + self.to) * 0.5
    }

    /// From its start to its end.
    pub fn span(self) -> Point {
        self.to - self.from
    }

    /// L.
    pub fn length(self) -> f64 {
        length(self.span())
    }

    /// The unit vector τ along it.
    pub fn tangent(self) -> Point {
        self.span() * (1.0 / self.length())
    }

    /// The unit vector n = -iτ into the fluid.
    pub fn normal(self) -> Point {
        let tangent = self.tangent();
        Point::new(tangent.im, -tangent.re)
    }

    /// ζ: `point` in units in which the panel runs from -1/2 to 1/2.
    pub(crate) fn inner(self, point: Point) -> Point {
        product(point - self.middle(), inverse(self.span()))
    }

    /// The square of the distance to `point`.
    pub(crate) fn gap(self, point: Point) -> f64 {
        let (offset, span) = (point - self.from, self.span());
        (offset - span * (dot(offset, span) / span.norm_squared()).clamp(0.0, 1.0)).norm_squared()
    }

    /// The share of `path` that lies before its crossing with this panel, if they cross. A path
    /// through a corner crosses exactly one of its two panels.
    pub(crate) fn crossing(self, path: Self) -> Option<f64> {
        let side = |line: Self, point: Point| cross(line.span(), point - line.from);
        let (before, after) = (side(self, path.from), side(self, path.to));
        let parts_ends = (side(path, self.from) > 0.0) != (side(path, self.to) > 0.0);
        if parts_ends && (before > 0.0) != (after > 0.0) {
            Some(before / (before - after))
        } else {
            None
        }
    }

    /// u - iv at `point`, of a sheet whose density q - iγ is `sheet[0] + sheet[1] (s / L - 1/2)`.
    pub(crate) fn induced(self, sheet: [Point; 2], point: Point) -> Point {
        let [plain, weighted] = logarithms(self.inner(point));
        mul_add(sheet[0], plain, product(sheet[1], weighted)) * self.tangent().conj() * (1.0 / TAU)
    }
}

/// Log(a / b), or zero where that is infinite.
#[portable]
pub fn log_ratio(a: Point, b: Point) -> Point {
    let (above, below) = (a.norm_squared(), b.norm_squared());
    if above > 0.0 && below > 0.0 {
        Point::new(0.5 * (above / below).ln(), cross(b, a).atan2(dot(a, b)))
    } else {
        Point::new(0.0, 0.0)
    }
}

/// Λ = Log((ζ + 1/2) / (ζ - 1/2)), and ζΛ - 1.
#[portable]
pub fn logarithms(inner: Point) -> [Point; 2] {
    if inner.norm_squared() < 25.0 {
        let plain = log_ratio(inner + 0.5, inner - 0.5);
        return [plain, inner * plain - 1.0];
    }
    // The series of 2 artanh(1 / 2ζ) is quicker, and nothing cancels in it.
    let near = inverse(inner);
    let square = product(near, near) * 0.25;
    let mut weighted = Point::new(0.0, 0.0);
    for factor in [1.0 / 15.0, 1.0 / 13.0, 1.0 / 11.0, 1.0 / 9.0, 1.0 / 7.0, 0.2, 1.0 / 3.0] {
        weighted = product(weighted + factor, square);
    }
    [mul_add(weighted, near, near), weighted]
}
