//! The bake-off operators on the warped cube of ten million unknowns, at each degree.

use spelt_benches::{Bench, Outcome};
use spelt_fem::bake_off::{Kind, STANDARD_SIDES, Workload};
use spelt_fem::{FunctionSpace, Mesh};

/// What each operator's `uᵀ A u` tends to as the mesh is refined.
const ENERGIES: [f64; 4] = [0.491360259, 7.120956372, 7.120956372, 11.378209301];

fn main() -> Outcome {
    let mut bench = Bench::new()?;
    let space = bench.space.clone();
    for (degree, side) in (1..).zip(STANDARD_SIDES) {
        // The first call is not timed, so it sets up only what the filter lets run.
        let mut functions = None;
        for ((name, kind), energy) in Kind::ALL.into_iter().zip(ENERGIES) {
            let name = format!("{name}, degree {degree}, {} unknowns", (side * degree + 1).pow(3));
            let mut workload = None;
            bench.time(&name, 20, || {
                let functions = match &mut functions {
                    Some(functions) => functions,
                    none => none.insert(FunctionSpace::new(
                        &space,
                        &Mesh::warped_cube(3, side)?,
                        degree,
                    )?),
                };
                let workload = match &mut workload {
                    Some(workload) => workload,
                    none => none.insert(Workload::new(functions, kind)?),
                };
                Ok(workload.apply()?)
            });
            if let Some(workload) = workload {
                assert!((workload.checksums()?[0] / energy - 1.0).abs() < 1e-3, "{name}");
            }
        }
    }
    Ok(())
}
