//! `spelt dem`.

use crate::{Sandbox, backends};

const SCENE: &str = r#"
engine = "hertz"
dt = 1e-5
until = 0.002
gravity = [0, 0, -9.81]
[material]
density = 2500
restitution = 0.5
friction = 0.3
young = 1e8
poisson = 0.2
[[plane]]
point = [0, 0, 0]
normal = [0, 0, 1]
[[grains]]
file = "start.csv"
"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("scene.toml", SCENE);
    sandbox.write(
        "start.csv",
        "x,y,z,radius,vx,vy,vz\n0,0,0.0021,0.002,0.1,0,-1\n0.001,0,0.0062,0.002,0,0,-1\n",
    );
    sandbox
}

#[test]
fn every_back_end_writes_the_same_dump() {
    for engine in ["hertz", "impulse"] {
        let sandbox = sandbox();
        let summary = sandbox.json(&format!("dem scene.toml --engine {engine} --submit launches"));
        assert_eq!(
            (&summary["steps"], &summary["grains"], &summary["submit"]),
            (&200.into(), &2.into(), &"launches".into())
        );
        assert!(
            summary["totals"]["momentum"][2].as_f64().unwrap() > 0.0 && summary["seconds"].is_f64()
        );
        for backend in backends() {
            sandbox.run(&format!(
                "dem scene.toml --engine {engine} --out {backend} --backend {backend}"
            ));
            assert_eq!(
                sandbox.read(&format!("{backend}/final.dump")),
                sandbox.read("scene.out/final.dump")
            );
        }
    }
}

#[test]
fn earlier_results_are_kept_and_a_run_goes_on() {
    let sandbox = sandbox();
    sandbox.run("dem scene.toml --out a");
    let first = sandbox.read("a/final.dump");
    assert!(sandbox.run("dem -r a --until 0.003").1.contains("Moved earlier results"));
    assert_eq!(sandbox.read("a/results.old/final.dump"), first);
    assert!(sandbox.read("a/final.dump").starts_with("ITEM: TIMESTEP\n300\n"));
    sandbox.run("dem scene.toml --out a");
    assert_eq!(sandbox.read("a/final.dump"), first);
    assert!(
        sandbox.path("a/results.old.2/checkpoint").exists()
            && sandbox.path("a/picture.png").exists()
    );
}

#[test]
fn examples_run_as_printed() {
    let sandbox = Sandbox::new();
    for name in ["pour", "silo", "drum", "packing", "shapes"] {
        sandbox.write("mine.toml", &sandbox.run(&format!("dem --example {name} --print")).0);
        assert!(sandbox.json("dem mine.toml --until 0.002")["grains"].as_u64().unwrap() >= 60);
    }
    assert!(
        sandbox.json("dem --benchmark tiny --until 0.001")["quality"]["zcm"].as_f64().unwrap()
            > 27.0
    );
}

#[test]
fn bad_input_is_refused() {
    let sandbox = sandbox();
    sandbox.refuses("dem none.toml", "none.toml: cannot read");
    sandbox.refuses("dem scene.toml --dt -1", "`dt` is -1.0");
    sandbox.refuses("dem scene.toml --submit graph", "cannot submit this graph");
    sandbox.refuses("dem scene.toml --example silo", "cannot be used with");
    sandbox.refuses("dem -r nowhere", "checkpoint: cannot read");
    sandbox.write("start.csv", "x,y,z,radius\n0,0,1,-2\n");
    sandbox.refuses("dem scene.toml", "start.csv:2: radius");
}
