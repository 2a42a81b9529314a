//! OpenSWMM's own examples, which are not ours to distribute.

use std::path::Path;

use approx::assert_relative_eq;
use spelt_surface::Scheme;
use spelt_surface::formats::inp::{Choices, Pipes, read};

use crate::simulate;

#[test]
#[ignore = "needs the files in SPELT_REFERENCE"]
fn the_examples_run_with_their_rain() {
    // A relative path counts from the workspace.
    let reference = std::env::var_os("SPELT_REFERENCE").expect("SPELT_REFERENCE is not set");
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(reference)
        .join("surface/upstream");
    for (name, scheme, rain, warning) in [
        ("parking_lot_cvode.inp", Scheme::Diffusive, 1.0 / 3.0, "misses the bed"),
        ("parking_lot_explicit.inp", Scheme::Inertial, 1.0 / 3.0, "misses the bed"),
        ("mesh_hydrology.inp", Scheme::Inertial, 5.0, "groundwater"),
    ] {
        let path = folder.join(name);
        assert!(read(&path, Choices::default()).unwrap_err().to_string().contains("--free-drains"));
        let choices =
            Choices { pipes: Pipes::FreeDrains, ignores_unsupported: true, ..Choices::default() };
        let input = read(&path, choices).unwrap();
        assert_eq!(input.model.options.scheme, scheme);
        assert!(input.warnings[0].contains(warning) && input.notes.concat().contains("[CONDUITS]"));

        let balance = simulate(input.model).balance().unwrap();
        assert_relative_eq!(balance.rain, rain, max_relative = 1e-12);
        assert!(
            balance.error().abs() < 1e-10 && balance.stored >= 0.0 && balance.drained > 0.0,
            "{balance:?}"
        );
    }
}
