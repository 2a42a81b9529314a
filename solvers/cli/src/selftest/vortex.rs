//! Probes of the vortex tree. Its reciprocal root rounds differently from device to device.

use spelt::{ExecSpace, View};
use spelt_vortex::{Tree, clouds};

use super::Probe;
use crate::Result;

pub const PROBES: &[Probe] =
    &[Probe { name: "vortex tree", compute: induce, tolerance: Some(1e-12) }];

fn induce(space: &ExecSpace) -> Result<Vec<f64>> {
    let tree = Tree::new(&View::from_slice(space, "street", &clouds::street(700))?, 1e-3, 1e-3)?;
    let velocities = tree.velocities()?.to_vec()?.into_iter().flat_map(|v| [v.re, v.im]);
    Ok(velocities.chain(tree.spacings()?.to_vec()?).collect())
}
