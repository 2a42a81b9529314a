//! Probes of the granular solver, which gives the same bits everywhere.

use spelt::ExecSpace;
use spelt_dem::{Engine, Pour, Simulation};

use super::Probe;
use crate::Result;

pub const PROBES: &[Probe] = &[
    Probe { name: "DEM, Hertz", compute: |space| pour(space, Engine::Hertz), tolerance: None },
    Probe { name: "DEM, impulse", compute: |space| pour(space, Engine::Impulse), tolerance: None },
];

/// The grains of a small lattice, soon after it is thrown at the floor.
fn pour(space: &ExecSpace, engine: Engine) -> Result<Vec<f64>> {
    let pour = Pour { cells: [2, 2, 3] };
    let (model, mut grains) = (pour.model(engine), pour.grains());
    grains.iter_mut().for_each(|grain| grain.velocity[2] -= 1.0);
    let steps = (3e-3 / model.settings.dt) as u64;
    let mut simulation = Simulation::new(space, model, &grains)?;
    simulation.advance(steps)?;
    let grains = simulation.grains()?;
    Ok(grains
        .iter()
        .flat_map(|grain| [grain.position, grain.velocity, grain.spin])
        .flatten()
        .collect())
}
