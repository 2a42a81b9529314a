//! The force on every particle, apart from any integration.

use spelt::prelude::*;

use crate::kernels::force::{Gravity, partial_force};
use crate::kernels::split::Tile;
use crate::physics::hermite::Star;
use crate::physics::{Force, Order};
use crate::{Cluster, Error, Precision, Result};

/// A cluster in a space's memory, on which the integrator's force kernel runs for all N² pairs. It
/// finds accelerations and jerks, in double precision.
///
/// ```
/// use spelt::ExecSpace;
/// use spelt_nbody::{AllPairs, plummer};
///
/// let mut pairs = AllPairs::new(&ExecSpace::cpu()?, &plummer(100)?, 1e-4)?;
/// pairs.evaluate()?;
/// let net: f64 = pairs.forces().to_vec()?.iter().map(|force| force.acceleration.x).sum();
/// assert!(net.abs() < 1e-12);
/// # Ok::<(), spelt_nbody::Error>(())
/// ```
pub struct AllPairs {
    space: ExecSpace,
    gravity: Gravity,
    forces: View<Force>,
}

impl AllPairs {
    /// Copies `cluster` to `space`. `softening` is the length ε.
    pub fn new(space: &ExecSpace, cluster: &Cluster, softening: f64) -> Result<Self> {
        let count = cluster.particles.len();
        let targets = u32::try_from(count).map_err(|_| Error::TooManyParticles { count })?;
        let scheme = (Order::Fourth, Precision::Double);
        let mut gravity = Gravity::new(space, count, 0..count, scheme, softening)?;
        let body = |i: usize| Star::from(&cluster.particles[i]).predict(Order::Fourth, 0.0);
        gravity.bodies = View::from_fn(space, "bodies", count, body)?;
        gravity.sums.targets = View::from_fn(space, "targets", count, |i| i as u32)?;
        gravity.sums.count.fill(targets)?;
        Ok(Self { space: space.clone(), gravity, forces: View::zeros(space, "forces", count)? })
    }

    /// Queues the evaluation. To time it, [`fence`](ExecSpace::fence) the space.
    pub fn evaluate(&mut self) -> Result<()> {
        let Self { space, gravity, forces } = self;
        gravity.evaluate(space)?;
        let (partial, tile) = (&gravity.sums.partial, Tile::new(space.limits().lane_width));
        let split = gravity.sums.splitter.split(forces.len() as u32, tile);
        Ok(parallel_for!(space, "add slices", 0..forces.len(), |i| {
            let part = |slice: usize| partial_force(partial, Order::Fourth, split, [i, slice]);
            forces[i] =
                (0..split.slices as usize).fold(Force::zero(), |sum, slice| sum + part(slice));
        })?)
    }

    /// The force on each particle, as of the last evaluation.
    pub fn forces(&self) -> &View<Force> {
        &self.forces
    }
}
