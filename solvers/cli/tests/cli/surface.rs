//! `spelt surface`.

use crate::Sandbox;

const PLANE: &str = include_str!("../../../surface/tests/data/plane.inp");
const VALLEY: &str = "ncols 4\nnrows 3\nxllcorner 500000\nyllcorner 4100000.5\ncellsize 10\n\
    NODATA_value -9999\n-9999 12 12 12\n12 10 11 12\n12 12 12 12\n";

#[test]
fn a_model_gives_all_its_results_and_keeps_earlier_ones() {
    let sandbox = Sandbox::new();
    sandbox.write("plane.inp", PLANE);
    let summary = sandbox.json("surface plane.inp --out run --scheme diffusive --duration 30min");
    assert!((summary["final_volume"].as_f64().unwrap() - 6.737).abs() < 0.005, "{summary}");
    assert!(summary["balance_error"].as_f64().unwrap() < 1e-12);
    let depths = sandbox.read("run/depth.csv");
    assert!(depths.starts_with("cell,depth\n0,") && depths.lines().count() == 401);
    assert!(
        sandbox
            .read("run/continuity.txt")
            .contains("  Rainfall Inflow ..........        20.000         0.020\n")
    );
    assert!(sandbox.read("run/hydrograph.csv").lines().last().unwrap().starts_with("1800,6.73"));
    assert!(sandbox.read("run/fields.pvd").contains("fields/000000.vtu"));
    assert!(sandbox.path("run/max_depth.png").exists() && sandbox.path("run/fields.nc").exists());

    assert_eq!(sandbox.json("surface plane.inp --out run --duration 60")["scheme"], "inertial");
    assert_eq!(sandbox.read("run/results.old/depth.csv"), depths);
}

#[test]
fn a_resumed_run_writes_the_files_of_an_unbroken_one() {
    let sandbox = Sandbox::new();
    let command = "surface --hills 4 --scheme diffusive --report-step 100";
    sandbox.run(&format!("{command} --duration 400 -o whole"));
    sandbox.run(&format!("{command} --duration 200 -o parts"));
    sandbox.refuses(&format!("{command} --rain 1 -o parts --resume"), "another model");
    sandbox.run(&format!("{command} --duration 400 -o parts --resume"));
    for name in ["depth.csv", "hydrograph.csv", "fields.pvd", "fields.nc", "fields/000004.vtu"] {
        let bytes = |folder| std::fs::read(sandbox.path(folder).join(name)).unwrap();
        assert!(bytes("whole") == bytes("parts"), "{name}");
    }
}

#[test]
fn a_grid_gives_a_flood_map_in_the_same_place() {
    let sandbox = Sandbox::new();
    sandbox.write("valley.asc", VALLEY);
    sandbox.write("valley.prj", "PROJCS[\"UTM\"]");
    sandbox.write("storm.csv", "time (min),rain (mm/h)\n0,60\n10,0\n");
    sandbox.refuses("surface valley.asc", "--rain");
    let summary = sandbox.json("surface valley.asc --rain-series storm.csv --duration 20min");
    assert!((summary["balance"]["rain"].as_f64().unwrap() - 11.0).abs() < 1e-12);
    assert!(summary["balance"]["boundary_outflow"].as_f64().unwrap() > 0.0);

    let map = sandbox.read("valley_results/max_depth.asc");
    assert!(map.lines().take(6).eq(VALLEY.lines().take(6)));
    let depths: Vec<f64> = map.split_whitespace().skip(12).map(|x| x.parse().unwrap()).collect();
    assert!(depths[0] == -9999.0 && depths[5] > 0.03 && depths[3] < 0.011, "{map}");
    assert_eq!(sandbox.read("valley_results/max_depth.prj").trim(), "PROJCS[\"UTM\"]");
}

#[test]
fn coupled_pipes_need_a_decision() {
    let sandbox = Sandbox::new();
    sandbox.write("town.inp", &format!("{PLANE}\n[2D_TRIANGLE_NODE_MAP]\n10 J1\n"));
    sandbox.refuses("surface town.inp", "--free-drains");
    assert!(!sandbox.path("town_results").exists());
    let drained = |flag| {
        sandbox.json(&format!("surface town.inp --duration 300 {flag}"))["balance"]["drained"]
            .as_f64()
    };
    assert_eq!(drained("--ignore-unsupported"), Some(0.0));
    assert!(drained("--free-drains") > Some(0.0));
    assert!(sandbox.read("town_results/hydrograph.csv").contains(",drained_J1\n"));
}

#[test]
fn bad_flags_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.refuses("surface absent.inp", "absent.inp: cannot read");
    sandbox.refuses("surface --hills 0", "from 1 to 4000");
    sandbox.refuses("surface --duration -5", "positive time");
    sandbox.refuses("surface --rain nan", "from 0 to");
    sandbox.refuses("surface --report-step 1e-6", "the report step");
    sandbox.refuses("surface --max-step 1e-9", "--max-step");
    sandbox.refuses("surface --manning 0", "--manning");
    sandbox.refuses("surface --resume", "checkpoint");
}
