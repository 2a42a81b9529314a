//! Tests of the kernels and the integrator, on every back end.
//!
//! The data is built in, so that the binary can be carried to a machine with a GPU.

mod cases;
mod devices;
mod failures;
mod fields;
mod forces;
mod orbits;
mod relativity;
mod repeatability;
mod runs;
mod sixth_order;
mod summary;

use spelt_nbody::physics::Vec3;
use spelt_nbody::{Cluster, Hermite, Parameters, Particle, Result, Setup, Snapshot};

const UNSOFTENED: Parameters = Parameters { softening: 0.0, ..Parameters::GRAVIDY };

/// Particles of this mass, position and velocity, with ids from 10 so that none is its own index.
fn cluster(particles: &[(f64, [f64; 3], [f64; 3])]) -> Cluster {
    let particle = |(&(mass, position, velocity), id)| Particle { id, mass, position, velocity };
    Cluster { time: 0.0, particles: particles.iter().zip(10..).map(particle).collect() }
}

/// An integration to `time`, with its state there and its energy error.
fn integrate(
    setup: impl Into<Setup>,
    cluster: &Cluster,
    parameters: Parameters,
    time: f64,
) -> Result<(Hermite, Snapshot, f64)> {
    let mut hermite = Hermite::new(setup, cluster, parameters)?;
    let start = hermite.snapshot()?;
    hermite.advance_to(time)?;
    let end = hermite.snapshot()?;
    let error = end.energy.error_since(&start.energy).softened;
    Ok((hermite, end, error))
}

fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    (Vec3::from(a) - Vec3::from(b)).norm()
}

fn norm(a: [f64; 3]) -> f64 {
    Vec3::from(a).norm()
}

fn largest_distance(a: &Cluster, b: &Cluster) -> f64 {
    let pairs = a.particles.iter().zip(&b.particles);
    pairs.map(|(a, b)| distance(a.position, b.position)).fold(0.0, f64::max)
}
