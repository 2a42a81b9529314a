//! The tree's sums, on every back end.

mod awkward;
mod reference;

use std::f64::consts::TAU;

use spelt::prelude::*;
use spelt_vortex::{Point, Result, Tree, Vortex};

fn tree(space: &ExecSpace, particles: &[Vortex], core: f64, tolerance: f64) -> Result<Tree> {
    Tree::new(&View::from_slice(space, "particles", particles)?, core, tolerance)
}

/// The velocity at `point`, straight from its definition.
fn direct(particles: &[Vortex], core: f64, point: Point) -> Point {
    particles.iter().filter(|source| source.position != point).fold(
        Point::new(0.0, 0.0),
        |sum, source| {
            let offset = point - source.position;
            sum + Point::new(-offset.im, offset.re)
                * (source.circulation / (TAU * offset.norm_squared().max(core * core)))
        },
    )
}

/// Σ |error| / Σ |velocity|.
fn error(found: &[Point], expected: &[Point]) -> f64 {
    assert_eq!(found.len(), expected.len());
    let miss: f64 = found.iter().zip(expected).map(|(&a, &b)| (a - b).norm()).sum();
    if miss == 0.0 { 0.0 } else { miss / expected.iter().map(|v| v.norm()).sum::<f64>() }
}
