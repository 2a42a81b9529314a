//! Probes of the overland flow solver, which gives the same bits everywhere.

use spelt::ExecSpace;
use spelt_surface::{Scheme, Simulation, hills};

use super::Probe;
use crate::Result;

pub const PROBES: &[Probe] = &[
    Probe {
        name: "diffusive wave",
        compute: |space| flood(space, Scheme::Diffusive),
        tolerance: None,
    },
    Probe {
        name: "local-inertial flow",
        compute: |space| flood(space, Scheme::Inertial),
        tolerance: None,
    },
];

/// The depths, and the volume that has left.
fn flood(space: &ExecSpace, scheme: Scheme) -> Result<Vec<f64>> {
    let mut model = hills(5)?;
    model.options.scheme = scheme;
    model.initial_depth.fill(0.02);
    let mut simulation = Simulation::new(space, model)?;
    simulation.advance_to(5.0)?;
    Ok([simulation.depths()?, vec![simulation.balance()?.boundary_outflow]].concat())
}
