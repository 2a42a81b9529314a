//! `spelt fem`.

use crate::{Sandbox, backends};

#[test]
fn flags_solve_step_64_on_every_backend() {
    for backend in backends() {
        let flags = "--mesh cube:1 --refine 1 --degree 3 --c 10/(0.05+2*r^2) --probe 0,0.5,0.5 --probe -1,0,0";
        let summary = Sandbox::new().json(&format!("fem {flags} --backend {backend}"));
        let number = |name: &str| summary[name].as_f64().expect(name);
        assert_eq!((number("dofs"), number("free_dofs")), (343.0, 125.0));
        assert!(
            (number("l2_u") - 2.05439331638e-2).abs() < 1e-11
                && (number("h1_u") - 0.118130355538).abs() < 1e-10
        );
        assert!(
            number("iterations") <= 7.0 && number("residual") < 1e-11 && number("seconds") > 0.0
        );
        assert!(
            summary["probes"][0].as_f64().unwrap().abs() < 1e-14 && summary["probes"][1].is_null()
        );
    }
}

#[test]
fn flags_replace_a_files_entries_and_results_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("p.toml", "mesh = 'cube:2'\ndim = 2\ndegree = 1\nf = 0\nneumann = 0\n[boundary.0]\ndirichlet = 0\n[boundary.1]\ndirichlet = 2\n");
    let summary = sandbox.json("fem p.toml --degree 2 --exact 2*x --out run");
    assert!(summary["dofs"] == 25 && summary["l2_error"].as_f64().unwrap() < 1e-12);
    assert!(
        sandbox.run("fem p.toml --adapt 1 --f -1 --out run").1.contains("Moved earlier results")
    );
    for name in ["solution.vtu", "solution.png", "solution.old/solution.vtu"] {
        assert!(sandbox.path("run").join(name).is_file(), "{name}");
    }
}

#[test]
fn a_benchmark_reports_its_checksums() {
    let summary = Sandbox::new().json("fem --benchmark bp3 --mesh warp:3 --degree 1");
    assert!((summary["uAu"].as_f64().unwrap() - 5.856144190002).abs() < 1e-11);
}

#[test]
fn bad_input_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.refuses("fem --f sin(x", "expected `)`");
    sandbox.refuses("fem --mesh cube:many", "whole number of cells");
    sandbox.refuses("fem --mesh missing.msh", "missing.msh: cannot read");
    sandbox.refuses("fem --benchmark bp1 --f 2", "takes only --mesh");
    sandbox.refuses("fem --benchmark bp1 --degree 0", "from 1 to 10");
    sandbox.refuses(
        "fem --mesh cube:2 --preconditioner none --max-iterations 3",
        "did not converge in 3",
    );
}
