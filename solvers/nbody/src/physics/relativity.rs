//! Post-Newtonian terms for one pair, in harmonic gauge (Kupi, Amaro-Seoane and Spurzem 2006).

use spelt::prelude::*;

use super::hermite::Path;
use super::{Jet, Vec3};

/// A pair of stars that feels more than Newton's softened law.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Binary {
    pub members: [usize; 2],
    /// 1/c², 1/c⁴ and 1/c⁵, or zero for a term that is left out.
    pub weights: [f64; 3],
    pub eps2: f64,
}

#[portable]
impl Binary {
    /// What `own` feels from `other` beyond the softened pull.
    pub fn correction(&self, own: Path, other: Path) -> Jet<Vec3> {
        let (x, v1, v2) = (own.position - other.position, own.velocity, other.velocity);
        let (r2, v) = (x.dot(x), v1 - v2);
        let inverse = r2.sqrt().recip();
        let n = x * inverse;
        let (uu, ww, uw, p, q) = (v1.dot(v1), v2.dot(v2), v1.dot(v2), n.dot(v1), n.dot(v2));
        let (a, b, qq) = (own.mass * inverse, other.mass * inverse, q * q);

        let first = n * (-uu - 2.0 * ww + 4.0 * uw + 1.5 * qq + 5.0 * a + 4.0 * b)
            + v * (4.0 * p - 3.0 * q);

        let along_n = -2.0 * (ww - uw) * (ww - uw)
            + qq * (1.5 * uu + 4.5 * ww - 6.0 * uw - 1.875 * qq)
            + a * (-3.75 * uu + 1.25 * ww - 2.5 * uw + 19.5 * p * p - 39.0 * p * q + 8.5 * qq)
            + b * (4.0 * ww - 8.0 * uw + 2.0 * p * p - 4.0 * p * q - 6.0 * qq)
            - (14.25 * a * a + 9.0 * b * b + 34.5 * a * b);
        let along_v = uu * q + ww * (4.0 * p - 5.0 * q) - 4.0 * uw * (p - q)
            + qq * (4.5 * q - 6.0 * p)
            + a * (13.75 * q - 15.75 * p)
            - 2.0 * b * (p + q);
        let second = n * along_n + v * along_v;

        let vv = v.dot(v);
        let radiation = (v * (2.0 * a - 8.0 * b - vv)
            + n * ((p - q) * (3.0 * vv - 6.0 * a + 52.0 / 3.0 * b)))
            * (0.8 * a);

        let softened = r2 / (r2 + self.eps2);
        let unsoftening = n * (softened * softened.sqrt() + -1.0);
        let [c2, c4, c5] = self.weights;
        (unsoftening + c2 * first + c4 * second + c5 * radiation) * (b * inverse)
    }
}
