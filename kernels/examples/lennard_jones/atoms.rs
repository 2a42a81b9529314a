//! The atoms, their periodic box and the force between a pair, in reduced units.

use spelt::Result;
use spelt::prelude::*;
use spelt_kernels::Vec3;
use spelt_kernels::random::{Normal, Random};
use spelt_kernels::spatial::Period;

pub const CUTOFF: f64 = 2.5;
const DENSITY: f64 = 0.8442;

/// A struct of views, which kernels capture whole or field by field.
#[portable]
pub struct Atoms {
    pub positions: View<Vec3<f64>>,
    pub velocities: View<Vec3<f64>>,
    /// A row for each atom. Plain numbers can be updated atomically.
    pub forces: View<f64, 2>,
    pub period: Period,
}

impl Atoms {
    /// A face-centred cubic crystal of `cells` cubed unit cells, with thermal velocities.
    pub fn crystal(space: &ExecSpace, cells: usize, temperature: f64) -> Result<Self> {
        let (count, spacing) = (4 * cells.pow(3), (4.0 / DENSITY).cbrt());
        let mut positions = View::<Vec3<f64>>::zeros(space, "positions", count)?;
        let mut velocities = View::<Vec3<f64>>::zeros(space, "velocities", count)?;
        let (random, thermal) =
            (Random::new(1), Normal { mean: 0.0, deviation: temperature.sqrt() });
        parallel_for!(space, "crystal", 0..count, |i| {
            let (cell, site) = (i / 4, i % 4);
            let corner = [cell % cells, cell / cells % cells, cell / cells / cells];
            let shift = |axis: usize| if site == 3 || site == axis { 0.25 } else { 0.75 };
            positions[i] = Vec3::from_fn(|axis| (corner[axis] as f64 + shift(axis)) * spacing);
            let mut stream = random.stream(i);
            velocities[i] = Vec3::from_fn(|_| stream.sample(thermal));
        })?;
        let forces = View::zeros(space, "forces", [count, 3])?;
        let period = Period { origin: Vec3::ZERO, lengths: Vec3::splat(cells as f64 * spacing) };
        Ok(Self { positions, velocities, forces, period })
    }
}

/// The force on an atom at `offset` from another, and their energy, which is 0 from the cutoff on.
#[portable]
pub fn interaction(offset: Vec3<f64>) -> (Vec3<f64>, f64) {
    let squared = offset.norm_squared();
    if squared >= CUTOFF * CUTOFF {
        return (Vec3::splat(0.0), 0.0);
    }
    let (sixth, at_cutoff) = (squared.recip().powi(3), CUTOFF.powi(-6));
    let energy = 4.0 * (sixth * (sixth - 1.0) - at_cutoff * (at_cutoff - 1.0));
    (offset * (48.0 * sixth * (sixth - 0.5) / squared), energy)
}
