//! The level of the water in a tilted triangle that may be only partly wet.

use spelt::prelude::*;

use super::manning::Tangent;

/// Below this wet fraction the level follows a straight line, so that it cannot rise too steeply.
const LEAST_WET: f64 = 0.01;

/// The mean depth under `head`, and the wet fraction. The corners `z` rise and are not all level.
#[portable]
fn mean_depth(z: [f64; 3], head: f64) -> Tangent<f64> {
    let full = head - (z[0] + z[1] + z[2]) / 3.0;
    if head >= z[2] {
        Tangent { value: full, slope: 1.0 }
    } else if head >= z[1] {
        let dry = (z[2] - head) * (z[2] - head) / ((z[2] - z[0]) * (z[2] - z[1]));
        Tangent { value: full + dry * (z[2] - head) / 3.0, slope: 1.0 - dry }
    } else {
        let wet = (head - z[0]) * (head - z[0]) / ((z[1] - z[0]) * (z[2] - z[0]));
        Tangent { value: wet * (head - z[0]) / 3.0, slope: wet }
    }
}

/// The level at which a triangle with the rising `corners` holds a mean `depth`.
#[portable]
pub fn level(corners: [f64; 3], depth: f64) -> f64 {
    let z = [0.0, corners[1] - corners[0], corners[2] - corners[0]];
    let mut head = (z[1] + z[2]) / 3.0 + depth;
    if head < z[2] && z[2] > 1e-9 {
        let bend = if z[1] >= LEAST_WET * z[2] {
            (LEAST_WET * z[1] * z[2]).sqrt()
        } else {
            z[2] - ((1.0 - LEAST_WET) * z[2] * (z[2] - z[1])).sqrt()
        };
        // The depth is convex in the level, so Newton's steps fall towards the root.
        for _ in 0..50 {
            let from = head.max(bend);
            let at = mean_depth(z, from);
            let next = from - (at.value - depth) / at.slope;
            if next >= head {
                break;
            }
            head = next;
        }
    }
    corners[0] + head
}
