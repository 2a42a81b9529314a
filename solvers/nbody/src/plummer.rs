//! The Plummer sphere, the customary model of a star cluster.

use std::f64::consts::{PI, TAU};

// The system's maths library rounds differently from one platform to the next.
use libm::{pow, sincos};
use spelt_kernels::random::SplitMix64;

use crate::{Cluster, Error, Particle, Result};

/// The scale length that gives the continuous model an energy of -1/4.
const SCALE_LENGTH: f64 = 3.0 * PI / 16.0;

/// The share of the model's mass that is sampled. The rest lies beyond 39 scale lengths.
const SAMPLED_MASS: f64 = 0.999;

/// A Plummer sphere of `count` equal stars with total mass 1, at rest at the origin at time 0.
///
/// The same count gives the same bits on every machine. The sample is not rescaled, so its energy
/// is -1/4 only to within its noise.
pub fn plummer(count: usize) -> Result<Cluster> {
    let mut particles = Vec::new();
    particles.try_reserve_exact(count).map_err(|_| Error::TooManyParticles { count })?;

    let mut random = Draws(SplitMix64::new(1));
    particles.extend((0..count as u64).map(|id| draw_star(id, 1.0 / count as f64, &mut random)));

    let mut cluster = Cluster { time: 0.0, particles };
    cluster.move_to_rest_frame();
    Ok(cluster)
}

fn draw_star(id: u64, mass: f64, random: &mut Draws) -> Particle {
    // In scale lengths: the radius that encloses a uniformly drawn share of the mass.
    let radius = 1.0 / (pow(SAMPLED_MASS * random.uniform(), -2.0 / 3.0) - 1.0).sqrt();
    let position = random.vector_of_length(SCALE_LENGTH * radius);

    let escape_speed = (2.0 / SCALE_LENGTH).sqrt() * pow(1.0 + radius * radius, -0.25);
    let speed = draw_share_of_escape_speed(random) * escape_speed;
    Particle { id, mass, position, velocity: random.vector_of_length(speed) }
}

/// Samples the density q² (1 - q²)^3.5 by rejection. It peaks just below 0.1.
fn draw_share_of_escape_speed(random: &mut Draws) -> f64 {
    loop {
        let q = random.uniform();
        if 0.1 * random.uniform() <= q * q * pow(1.0 - q * q, 3.5) {
            return q;
        }
    }
}

/// These are part of the benchmark's definition, so they must never change.
struct Draws(SplitMix64);

impl Draws {
    /// A number strictly between 0 and 1.
    fn uniform(&mut self) -> f64 {
        ((self.0.bits() >> 12) as f64 + 0.5) * f64::EPSILON
    }

    fn vector_of_length(&mut self, length: f64) -> [f64; 3] {
        let z = 2.0 * self.uniform() - 1.0;
        let (sin, cos) = sincos(TAU * self.uniform());
        let across = (1.0 - z * z).sqrt();
        [across * cos, across * sin, z].map(|component| length * component)
    }
}
