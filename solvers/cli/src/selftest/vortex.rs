//! Probes of the vortex solver. Its reciprocal root rounds differently from device to device.

use spelt::{ExecSpace, View};
use spelt_vortex::{Polar, Section, Simulation, Tree, clouds};

use super::Probe;
use crate::Result;

pub const PROBES: &[Probe] = &[
    Probe { name: "vortex tree", compute: induce, tolerance: Some(1e-12) },
    Probe { name: "vortex flow", compute: start, tolerance: Some(1e-9) },
];

fn induce(space: &ExecSpace) -> Result<Vec<f64>> {
    let tree = Tree::new(&View::from_slice(space, "street", &clouds::street(700))?, 1e-3, 1e-3)?;
    let velocities = tree.velocities()?.to_vec()?.into_iter().flat_map(|v| [v.re, v.im]);
    Ok(velocities.chain(tree.spacings()?.to_vec()?).collect())
}

/// The loads of the first steps. The section has no symmetry, whose ties rounding would break.
fn start(space: &ExecSpace) -> Result<Vec<f64>> {
    let polar =
        Polar { section: Section::naca("4430")?, reynolds: 100.0, duration: 1.0, resolution: 0.2 };
    let (mut simulation, mut numbers) = (Simulation::new(space, polar.problem(10.0)?)?, Vec::new());
    for _ in 0..4 {
        let loads = simulation.step()?[0];
        numbers.extend(loads.pressure.into_iter().chain(loads.friction));
    }
    Ok(numbers)
}
