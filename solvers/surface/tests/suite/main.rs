//! Tests of the kernels and the simulation, on every back end.
//!
//! The data is built in, so that the binary can be carried to a machine with a GPU.

mod cases;
mod forcing;
mod hard_inputs;
mod repeatability;
mod rhs;

use spelt::ExecSpace;
use spelt_surface::{Boundary, Mesh, Model, Opening, Result, Scheme, Simulation};

const SCHEMES: [Scheme; 2] = [Scheme::Diffusive, Scheme::Inertial];

/// Whether whole runs are affordable, as they are not on an interpreter or an emulated device.
fn is_fast(space: &ExecSpace) -> bool {
    let name = space.name();
    name.starts_with("cpu")
        || name.starts_with("cuda")
        || std::env::var_os("SPELT_TEST_FULL").is_some()
}

/// A basin of squares `size` wide, each cut in two, on the ground `z(x, y)`.
fn basin([nx, ny]: [u32; 2], size: f64, z: impl Fn(f64, f64) -> f64) -> Model {
    let vertex = |k: u32| [k % (nx + 1), k / (nx + 1)].map(|k| f64::from(k) * size);
    let vertices = (0..(nx + 1) * (ny + 1)).map(vertex).map(|[x, y]| [x, y, z(x, y)]).collect();
    let corners = (0..nx * ny).map(|k| k + k / nx);
    let triangles: Vec<_> =
        corners.flat_map(|a| [[a, a + 1, a + nx + 2], [a, a + nx + 2, a + nx + 1]]).collect();
    let manning = vec![0.03; triangles.len()];
    Model::new(Mesh::new(vertices, triangles, manning).unwrap())
}

/// Slot 4 is the west side of a basin's first square.
fn opened(model: Model, slot: usize, boundary: Boundary) -> Model {
    Model { openings: vec![Opening { slot, boundary, group: None }], ..model }
}

fn start(space: &ExecSpace, mut model: Model, scheme: Scheme) -> Result<Simulation> {
    model.options.scheme = scheme;
    Simulation::new(space, model)
}

/// Advances, and checks that the balance closes, and that the depths hold the stored volume.
fn advance(simulation: &mut Simulation, time: f64) -> Result<()> {
    simulation.advance_to(time)?;
    let (balance, mesh) = (simulation.balance()?, &simulation.model().mesh);
    assert!(balance.error().abs() < 1e-12, "{balance:?}");
    let (mut held, mut area) = (0.0, 0.0);
    for (cell, depth) in simulation.depths()?.into_iter().enumerate() {
        (held, area) = (held + depth * mesh.area(cell), area + mesh.area(cell));
    }
    assert!((held - balance.stored).abs() < 1e-6 * area, "{held} in {balance:?}");
    Ok(())
}

/// Σ |found - expected| / Σ expected.
fn l1_error(found: &[f64], expected: &[f64]) -> f64 {
    assert_eq!(found.len(), expected.len());
    found.iter().zip(expected).map(|(a, b)| (a - b).abs()).sum::<f64>()
        / expected.iter().sum::<f64>()
}
