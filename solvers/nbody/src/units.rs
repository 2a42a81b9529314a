//! N-body units, in which G = M = 1 and the energy is -1/4 (Heggie and Mathieu 1986).

use serde::Serialize;
use spelt::{ExecSpace, View};

use crate::kernels::energy::total_energy;
use crate::physics::hermite::Star;
use crate::physics::squared_softening;
use crate::{Cluster, Error, Result};

/// The N-body units of a cluster, in those that it had before.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Units {
    /// The total mass.
    pub mass: f64,
    /// -M² / 4E, which in equilibrium is the virial radius.
    pub length: f64,
    /// √(length³ / mass).
    pub time: f64,
}

impl Cluster {
    /// Moves it to its rest frame and scales it to N-body units, which keeps its virial ratio.
    /// `space` sums the potential energy.
    ///
    /// # Errors
    /// If the cluster is not bound. It is then left as it was.
    pub fn scale_to_nbody_units(&mut self, space: &ExecSpace) -> Result<Units> {
        let mut scaled = self.clone();
        scaled.move_to_rest_frame();
        let (mass, energy) = (scaled.total_mass(), scaled.energy(space)?);
        Error::require(energy < 0.0, "the energy", energy, "negative, to be scaled to -1/4")?;
        let length = -mass * mass / (4.0 * energy);
        let time = (length.powi(3) / mass).sqrt();
        for particle in &mut scaled.particles {
            particle.mass /= mass;
            particle.position = particle.position.map(|x| x / length);
            particle.velocity = particle.velocity.map(|v| v * time / length);
        }
        *self = Self { time: scaled.time / time, ..scaled };
        Ok(Units { mass, length, time })
    }

    /// The total energy, with no softening.
    fn energy(&self, space: &ExecSpace) -> Result<f64> {
        let star = |i: usize| Star::from(&self.particles[i]);
        let stars = View::from_fn(space, "stars", self.particles.len(), star)?;
        Ok(total_energy(space, &stars, squared_softening(0.0))?.unsoftened)
    }
}
