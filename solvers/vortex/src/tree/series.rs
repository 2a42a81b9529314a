//! Expansions of f(z) = Σ Γ / (z - z_j), whose conjugate times i / 2π is the velocity.
//!
//! Both kinds are scaled by their disc's radius, so that no term overflows, however small it is:
//! a multipole is Σ M_k r^k / (z - c)^(k+1), and a local expansion is Σ L_k ((z - c) / r)^k.

use std::array;

use spelt::prelude::*;

use crate::Point;

/// The most terms that an expansion has.
pub const MOST_TERMS: usize = 22;

/// C(k + l, k).
const PASCAL: [[f64; MOST_TERMS]; MOST_TERMS] = {
    let (mut table, mut at) = ([[1.0; MOST_TERMS]; MOST_TERMS], 0);
    while at < MOST_TERMS * MOST_TERMS {
        let (k, l) = (at / MOST_TERMS, at % MOST_TERMS);
        if k > 0 && l > 0 {
            table[k][l] = table[k - 1][l] + table[k][l - 1];
        }
        at += 1;
    }
    table
};

pub const ZERO: Point = Point::new(0.0, 0.0);

/// A circle round a node's particles.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Disc {
    pub centre: Point,
    pub radius: f64,
}

#[portable]
impl Disc {
    /// 1 / r, or zero if all its particles are at the centre, where only the first term is left.
    pub fn scale(self) -> f64 {
        if self.radius > 0.0 { 1.0 / self.radius } else { 0.0 }
    }

    /// `point` in the disc's own units.
    pub fn inner(self, point: Point) -> Point {
        (point - self.centre) * self.scale()
    }
}

/// `a * b + c`, in fused operations.
#[portable]
pub fn mul_add<T: Real>(a: Point<T>, b: Point<T>, c: Point<T>) -> Point<T> {
    Point::new(
        a.re.mul_add(b.re, (-a.im).mul_add(b.im, c.re)),
        a.re.mul_add(b.im, a.im.mul_add(b.re, c.im)),
    )
}

#[portable]
fn product(a: Point, b: Point) -> Point {
    Point::new(a.re.mul_add(b.re, -(a.im * b.im)), a.re.mul_add(b.im, a.im * b.re))
}

#[portable]
pub fn splat(point: Point) -> Point<Lanes<f64>> {
    point.map(|x| Lanes::splat(x))
}

/// 1 / z, for a z that is neither tiny nor huge.
#[portable]
pub fn inverse<T: Real>(z: Point<T>) -> Point<T> {
    z.conj() * z.norm_squared().recip()
}

/// `first`, and its products with the powers of `factor`.
#[portable]
pub fn powers<const P: usize>(first: Point, factor: Point) -> [Point; P] {
    let mut power = first;
    array::from_fn(|k| {
        if k > 0 {
            power = product(power, factor);
        }
        power
    })
}

/// Σ terms_k w^k.
#[portable]
pub fn polynomial<const P: usize>(terms: [Point; P], w: Point<Lanes<f64>>) -> Point<Lanes<f64>> {
    let mut sum = splat(terms[P - 1]);
    for k in 1..P {
        sum = mul_add(sum, w, splat(terms[P - 1 - k]));
    }
    sum
}

#[portable]
fn rescaled<const P: usize>(terms: [Point; P], ratio: f64) -> [Point; P] {
    let mut power = 1.0;
    array::from_fn(|k| {
        if k > 0 {
            power *= ratio;
        }
        terms[k] * power
    })
}

/// A child's multipole about its parent's disc.
#[portable]
pub fn raise<const P: usize>(moments: [Point; P], child: Disc, parent: Disc) -> [Point; P] {
    let (mut terms, shift) =
        (rescaled(moments, child.radius * parent.scale()), parent.inner(child.centre));
    for first in 1..P {
        for back in 0..P - first {
            terms[P - 1 - back] = mul_add(terms[P - 2 - back], shift, terms[P - 1 - back]);
        }
    }
    terms
}

/// A parent's local expansion about its child's disc.
#[portable]
pub fn lower<const P: usize>(mut terms: [Point; P], parent: Disc, child: Disc) -> [Point; P] {
    let shift = parent.inner(child.centre);
    for first in 1..P {
        for back in 0..P - first {
            terms[P - 2 - back] = mul_add(terms[P - 1 - back], shift, terms[P - 2 - back]);
        }
    }
    rescaled(terms, child.radius * parent.scale())
}

/// `local` plus the multipole of `source`, about `target`. Terms whose two powers add up to `P` or
/// more are no larger than the first that either expansion lacks, and are left out.
#[portable]
pub fn translate<const P: usize>(
    local: [Point; P],
    target: Disc,
    moments: [Point; P],
    source: Disc,
) -> [Point; P] {
    let near = inverse(target.centre - source.centre);
    let inward: [Point; P] = powers(near, near * source.radius);
    let scaled: [Point; P] = array::from_fn(|k| product(moments[k], inward[k]));
    let outward: [Point; P] = powers(Point::new(1.0, 0.0), near * -target.radius);
    array::from_fn(|l| {
        let mut sum = scaled[0];
        for k in 1..P - l {
            sum = Point::new(
                scaled[k].re.mul_add(PASCAL[k][l], sum.re),
                scaled[k].im.mul_add(PASCAL[k][l], sum.im),
            );
        }
        mul_add(sum, outward[l], local[l])
    })
}
