//! The diffusive wave's right-hand side, for an integrator of the caller's own.

mod flows;
mod stages;
mod vertices;

use spelt::prelude::*;

use self::flows::System;
pub use self::stages::Stages;
use super::layout::{Field, Numbering};
use super::network::Network;
use crate::physics::manning::RegularRoot;
use crate::physics::number::larger;
use crate::{Error, Mesh, Model, Opening, Options, Order, Result};

type Wide = Lanes<f64>;

/// dV/dt of the diffusive wave, and its Jacobi preconditioner. Each call is queued, and can be
/// recorded in a graph.
///
/// Views are in the [`order`](Self::order) that suits the kernels, not in the mesh's. Volumes may
/// be negative, and a given or rated outflow goes on from an empty cell.
///
/// ```
/// use spelt::prelude::*;
/// use spelt_surface::{Rhs, hills};
///
/// let (space, model) = (ExecSpace::auto()?, hills(4)?);
/// let rhs = Rhs::new(&space, &model)?;
/// let volume = rhs.order().arrange(|cell| 0.05 * model.mesh.area(cell));
/// let volume = View::from_slice(&space, "volume", &volume)?;
/// let mut rate = View::zeros(&space, "rate", volume.len())?;
/// rhs.evaluate(&volume, &mut rate)?;
/// let rate = rhs.order().restore(&rate.to_vec()?);
/// assert!(rate.iter().sum::<f64>() < 0.0);
/// # Ok::<(), spelt_surface::Error>(())
/// ```
pub struct Rhs {
    numbering: Numbering,
    system: System,
    limiter_epsilon: f64,
}

impl Rhs {
    /// For the mesh and options of `model`, with its boundaries at time 0, and no sources.
    pub fn new(space: &ExecSpace, model: &Model) -> Result<Self> {
        model.check()?;
        let Options { flux_epsilon, dry_depth, limiter_epsilon, .. } = model.options;
        let numbering = Numbering::new(space, &model.mesh);
        let system = System {
            network: Network::new(&model.mesh, &numbering)?,
            outline: numbering.outline(&model.mesh, &model.openings, 0.0)?,
            source: Field::Uniform(0.0),
            evaporation: Field::Uniform(0.0),
            root: RegularRoot::new(flux_epsilon),
            per_dry_depth: 1.0 / dry_depth,
        };
        Ok(Self { numbering, system, limiter_epsilon })
    }

    /// The order of the cells in views.
    pub fn order(&self) -> &Order {
        &self.numbering.order
    }

    /// Sets rain plus coupling, and the potential evaporation: in m/s, in the mesh's order.
    /// Record any graph again afterwards.
    pub fn set_sources(&mut self, source: &[f64], evaporation: &[f64]) -> Result<()> {
        let field = |label, values: &[f64]| -> Result<_> {
            Error::require_each(label, values, self.system.network.bed.len(), -1e9)?;
            let values = self.order().arrange(|cell| values[cell]);
            Ok(Field::new(&self.numbering.space, label, &values)?)
        };
        let fields = (field("source", source)?, field("evaporation", evaporation)?);
        (self.system.source, self.system.evaporation) = fields;
        Ok(())
    }

    /// Sets the boundaries of the same mesh to their values at `time`. Record any graph again.
    pub fn set_boundaries(&mut self, mesh: &Mesh, openings: &[Opening], time: f64) -> Result<()> {
        openings.iter().try_for_each(|opening| opening.check(mesh))?;
        self.system.outline = self.numbering.outline(mesh, openings, time)?;
        Ok(())
    }

    /// Sets `rate` to dV/dt in m³/s, in one kernel.
    pub fn evaluate(&self, volume: &View<f64>, rate: &mut View<f64>) -> spelt::Result<()> {
        let (space, system) = (&self.numbering.space, &self.system);
        parallel_for!(space, "rate", Simd(0..system.network.bed.len()), |pack| {
            rate.store_lanes(pack, system.flows(system.vicinity(volume, pack)).rate);
        })
    }

    /// Sets `diagonal` to the preconditioner's estimate of ∂(dV/dt)/∂V at `volume`, in 1/s.
    pub fn precondition(&self, volume: &View<f64>, diagonal: &mut View<f64>) -> spelt::Result<()> {
        let (space, system) = (&self.numbering.space, &self.system);
        parallel_for!(space, "diagonal", Simd(0..system.network.bed.len()), |pack| {
            let near = system.vicinity(volume, pack);
            let (flows, mut sum) = (system.flows(near), Wide::ZERO);
            for edge in 0..3 {
                let fall =
                    larger((near.here.head - near.around[edge].head).abs(), Wide::splat(1e-9));
                let conductance = flows.inflows[edge].abs() / fall;
                sum += Wide::select(near.links[edge].is_less(Wide::ZERO), Wide::ZERO, conductance);
            }
            diagonal.store_lanes(pack, -sum * near.inverse_area);
        })
    }

    /// Solves (1 - `gamma` `diagonal`) `solution` = `residual`.
    pub fn solve(
        &self,
        diagonal: &View<f64>,
        gamma: f64,
        residual: &View<f64>,
        solution: &mut View<f64>,
    ) -> spelt::Result<()> {
        parallel_for!(&self.numbering.space, "precondition", 0..diagonal.len(), |i| {
            let pivot = 1.0 - gamma * diagonal[i];
            solution[i] = residual[i] / pivot.abs().max(1e-12).copysign(pivot);
        })
    }
}
