//! The density centre, and the Lagrange radii about it.

use std::array;

use serde::{Deserialize, Serialize};

use super::neighbours::{kth_neighbour_distances, squared_distance};
use crate::Cluster;

/// The shares of the mass that the Lagrange radii enclose.
pub const MASS_FRACTIONS: [f64; 6] = [0.01, 0.05, 0.1, 0.2, 0.5, 0.75];

/// The neighbour whose distance measures the density around a particle.
const NEIGHBOUR: usize = 6;

/// Where a cluster's centre is, and how its mass is spread about it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Structure {
    /// Σ ρ x / Σ ρ, where ρ ∝ m / d³ and d is the distance to the sixth nearest other particle.
    /// With fewer than seven particles, the centre of mass.
    pub density_centre: [f64; 3],
    /// For each of [`MASS_FRACTIONS`], the distance from the density centre of the first particle
    /// whose predecessors outweigh that share of the mass.
    ///
    /// As in GraviDy, a particle marks at most one fraction. Those left over when the particles
    /// run out get the largest distance.
    pub lagrange_radii: [f64; 6],
}

impl Structure {
    /// Measures the massive particles of `cluster`, with the same bits on any number of threads.
    pub fn of(cluster: &Cluster) -> Self {
        let cluster =
            &Cluster { time: cluster.time, particles: cluster.massive().copied().collect() };
        let density_centre = density_centre(cluster);
        Self { density_centre, lagrange_radii: lagrange_radii(cluster, density_centre) }
    }

    /// The radius that encloses a tenth of the mass.
    pub fn core_radius(&self) -> f64 {
        self.lagrange_radii[2]
    }

    /// The radius that encloses half of the mass.
    pub fn half_mass_radius(&self) -> f64 {
        self.lagrange_radii[4]
    }
}

fn density_centre(cluster: &Cluster) -> [f64; 3] {
    let positions = cluster.particles.iter().map(|particle| particle.position);
    let distances = kth_neighbour_distances::<NEIGHBOUR>(positions);
    let least = distances.iter().copied().fold(f64::INFINITY, f64::min);
    if least.is_infinite() {
        return cluster.centre_of_mass();
    }

    let (mut moment, mut total) = ([0.0; 3], 0.0);
    for (particle, &distance) in cluster.particles.iter().zip(&distances) {
        // Relative to the densest place, so that coincident particles give the limit and not NaN.
        let ratio = if distance == least { 1.0 } else { least / distance };
        let density = particle.mass * ratio * ratio * ratio;
        moment = array::from_fn(|k| moment[k] + density * particle.position[k]);
        total += density;
    }
    moment.map(|component| component / total)
}

fn lagrange_radii(cluster: &Cluster, centre: [f64; 3]) -> [f64; 6] {
    let mut shells: Vec<_> = cluster
        .particles
        .iter()
        .map(|particle| (squared_distance(particle.position, centre).sqrt(), particle.mass))
        .collect();
    shells.sort_by(|a, b| a.0.total_cmp(&b.0));

    let total_mass = cluster.total_mass();
    let outermost = shells.last().map_or(0.0, |&(radius, _)| radius);
    let mut outwards = shells.iter().scan(0.0, |enclosed, &(radius, mass)| {
        let inside = *enclosed;
        *enclosed += mass;
        Some((radius, inside))
    });
    MASS_FRACTIONS.map(|fraction| {
        let beyond = outwards.find(|&(_, inside)| inside > fraction * total_mass);
        beyond.map_or(outermost, |(radius, _)| radius)
    })
}
