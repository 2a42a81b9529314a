//! The clouds of particles that the benchmarks use. They must never change.

use std::f64::consts::TAU;

use spelt_kernels::random::SplitMix64;

use crate::{Body, Contour, Point, Problem, Result, Vortex};

/// `make` is given a particle's number and three uniform draws, and gives its place and N Γ.
fn cloud(count: usize, make: impl Fn(usize, [f64; 3]) -> (Point, f64)) -> Vec<Vortex> {
    let mut random = SplitMix64::new(1);
    let vortex = |number| {
        let draws = [(); 3].map(|()| random.uniform());
        let (position, strength) = make(number, draws);
        Vortex { position, circulation: strength / count as f64 }
    };
    (0..count).map(vortex).collect()
}

/// Particles of both signs, spread evenly over the unit square.
pub fn uniform(count: usize) -> Vec<Vortex> {
    cloud(count, |_, [x, y, w]| (Point::new(x, y), 2.0 * w - 1.0))
}

/// A boundary layer on a circle of radius 0.5, and sixteen vortices of alternate sign behind it.
pub fn street(count: usize) -> Vec<Vortex> {
    cloud(count, |number, [a, b, w]| {
        let (depth, direction) = (-(1.0 - a).ln(), Point::from_polar(1.0, TAU * b));
        if number % 10 < 3 {
            return (direction * (0.5 + 0.02 * depth), -10.0 * w * direction.im);
        }
        let place = number / 10 % 16;
        let side = if place % 2 == 0 { 1.0 } else { -1.0 };
        let centre = Point::new(1.5 + 1.2 * place as f64, 0.4 * side);
        (centre + direction * (0.15 * (2.0 * depth).sqrt()), -50.0 * w * side)
    })
}

/// Eight steps of the [`street`] behind its circle, of 1000 panels.
pub fn street_problem(count: usize) -> Result<Problem> {
    Ok(Problem {
        stream: Point::ONE,
        farthest: 30.0,
        least_length: 0.0,
        bodies: vec![Body::new(Contour::circle(1000)?)],
        wake: street(count),
        ..Problem::new(1e-3, 1e-3, 8e-3, 4e-4, 2e-4)
    })
}
