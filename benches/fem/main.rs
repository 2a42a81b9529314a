//! The bake-off operators on the warped cube of ten million unknowns, at each degree.

use spelt_benches::{Bench, Outcome};
use spelt_fem::bake_off::{Kind, STANDARD_SIDES, Workload};
use spelt_fem::{FunctionSpace, Mesh};

/// What each operator's `uᵀ A u` tends to as the mesh is refined.
const ENERGIES: [f64; 4] = [0.491360259, 7.120956372, 7.120956372, 11.378209301];

fn main() -> Outcome {
    let mut bench = Bench::new()?;
    for (degree, side) in (1..).zip(STANDARD_SIDES) {
        let functions = FunctionSpace::new(&bench.space, &Mesh::warped_cube(3, side)?, degree)?;
        for ((name, kind), energy) in Kind::ALL.into_iter().zip(ENERGIES) {
            let mut workload = Workload::new(&functions, kind)?;
            let name = format!("{name}, degree {degree}, {} unknowns", functions.unknown_count());
            if bench.time(&name, 20, || Ok(workload.apply()?)) {
                assert!((workload.checksums()?[0] / energy - 1.0).abs() < 1e-3, "{name}");
            }
        }
    }
    Ok(())
}
