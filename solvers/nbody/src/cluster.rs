//! A system of point masses at one time, on the host.

use std::array;

use serde::{Deserialize, Serialize};

/// A point mass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Particle {
    /// The particle's name in files and messages, unique within its cluster.
    pub id: u64,
    /// Zero for a test particle, which feels gravity and exerts none.
    pub mass: f64,
    /// x, y and z.
    pub position: [f64; 3],
    /// The rate of change of `position`.
    pub velocity: [f64; 3],
}

/// Particles that are all at the same time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cluster {
    /// The time at which positions and velocities hold.
    pub time: f64,
    /// The particles, in the order of the input.
    pub particles: Vec<Particle>,
}

impl Cluster {
    /// Σ m.
    pub fn total_mass(&self) -> f64 {
        self.particles.iter().map(|particle| particle.mass).sum()
    }

    /// All but the test particles.
    pub fn massive(&self) -> impl Iterator<Item = &Particle> + Clone {
        self.particles.iter().filter(|particle| particle.mass > 0.0)
    }

    /// Σ m x / Σ m, or the origin if there is no mass.
    pub fn centre_of_mass(&self) -> [f64; 3] {
        let mass = self.total_mass();
        let moment = self.mass_weighted_sum(|particle| particle.position);
        if mass > 0.0 { moment.map(|component| component / mass) } else { [0.0; 3] }
    }

    /// Σ m v² / 2.
    pub fn kinetic_energy(&self) -> f64 {
        let by_axis = self.mass_weighted_sum(|particle| particle.velocity.map(|v| v * v));
        0.5 * by_axis.iter().sum::<f64>()
    }

    /// Σ m v.
    pub fn momentum(&self) -> [f64; 3] {
        self.mass_weighted_sum(|particle| particle.velocity)
    }

    /// Σ m x × v, about the origin.
    pub fn angular_momentum(&self) -> [f64; 3] {
        self.mass_weighted_sum(|particle| {
            let ([x, y, z], [vx, vy, vz]) = (particle.position, particle.velocity);
            [y * vz - z * vy, z * vx - x * vz, x * vy - y * vx]
        })
    }

    /// Shifts positions and velocities so that the centre of mass rests at the origin.
    pub fn move_to_rest_frame(&mut self) {
        let mass = self.total_mass();
        if mass <= 0.0 {
            return;
        }
        let (centre, momentum) = (self.centre_of_mass(), self.momentum());
        for particle in &mut self.particles {
            particle.position = array::from_fn(|k| particle.position[k] - centre[k]);
            particle.velocity = array::from_fn(|k| particle.velocity[k] - momentum[k] / mass);
        }
    }

    fn mass_weighted_sum(&self, quantity: impl Fn(&Particle) -> [f64; 3]) -> [f64; 3] {
        self.particles.iter().fold([0.0; 3], |sum, particle| {
            let value = quantity(particle);
            array::from_fn(|k| sum[k] + particle.mass * value[k])
        })
    }
}
