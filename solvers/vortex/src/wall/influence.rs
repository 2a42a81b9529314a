//! What a sheet on one panel induces along another.

use std::f64::consts::TAU;

use spelt::prelude::*;

use crate::panel::{log_ratio, logarithms};
use crate::plane::{ZERO, inverse};
use crate::{Panel, Point};

/// Half of Gauss's six points on -1/2 to 1/2, with their weights.
const GAUSS: [(f64, f64); 3] = [
    (0.119_309_593_041_598_45, 0.233_956_967_286_345_52),
    (0.330_604_693_233_132_26, 0.180_380_786_524_069_3),
    (0.466_234_757_101_576, 0.085_662_246_189_585_17),
];
/// From this many lengths away that rule is exact to rounding, where the closed form loses digits.
const APART: f64 = 4.0;

/// The mean over `target` of φ_k times the velocity along it, from the sheet φ_l on `source`: of
/// sources in the real part, and of vorticity in the imaginary. φ_0 is 1, and φ_1 is s / L - 1/2.
#[portable]
pub fn influence(target: Panel, k: usize, source: Panel, l: usize) -> Point {
    let (middle, span) = (source.inner(target.middle()), target.span() * inverse(source.span()));
    let mean = if source.gap(target.middle()) > APART * APART * target.span().norm_squared() {
        let mut sum = ZERO;
        for (place, weight) in GAUSS {
            for t in [-place, place] {
                let [plain, weighted] = logarithms(middle + span * t);
                sum += (if l == 0 { plain } else { weighted })
                    * if k == 0 { weight } else { weight * t };
            }
        }
        sum
    } else {
        let [zeroth, first, second] = integrals(middle, span);
        let (plain, raised) =
            if l == 0 { (zeroth, first) } else { (first - span, second - middle * span) };
        (if k == 0 { plain } else { (raised - middle * plain) * inverse(span) }) * inverse(span)
    };
    mean * target.tangent() * source.tangent().conj() * (1.0 / TAU)
}

/// ∫ ζ^n Λ dζ for n up to 2, along the segment of this middle and span. The logarithms are continued
/// from the middle, and each that is infinite at a shared corner has the factor zero.
#[portable]
fn integrals(middle: Point, span: Point) -> [Point; 3] {
    let central = log_ratio(middle + 0.5, middle - 0.5);
    let (mut zeroth, mut first, mut second) =
        (span * central, span * 0.5, middle * span * (1.0 / 3.0));
    for sign in [-1.0, 1.0] {
        let end = middle + span * (0.5 * sign);
        let (plus, minus) = (end + 0.5, end - 0.5);
        let (ahead, behind) = (log_ratio(plus, middle + 0.5), log_ratio(minus, middle - 0.5));
        let vanishing = plus * minus * (central + ahead - behind) * sign;
        zeroth += (plus * ahead - minus * behind) * sign;
        first += vanishing * 0.5;
        second += vanishing * end * (1.0 / 3.0);
    }
    [zeroth, first, second + zeroth * (1.0 / 12.0)]
}
