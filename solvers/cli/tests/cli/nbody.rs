//! Runs of `spelt nbody` that succeed.

use crate::{Sandbox, backends};

const FIGURE_EIGHT: &str = include_str!("../../../nbody/tests/data/figure8.in");

#[test]
fn a_file_is_integrated_with_gravidys_step_counts_on_every_back_end() {
    for backend in backends() {
        let sandbox = Sandbox::new();
        sandbox.write("eight.in", FIGURE_EIGHT);
        let summary = sandbox
            .json(&format!("nbody -i eight.in -t 8 -s 0 -z 4 --order 4 --backend {backend}"));
        assert!(summary["backend"].as_str().unwrap().starts_with(&backend));
        assert_eq!([&summary["block_steps"], &summary["particle_steps"]], [529, 1353]);
        assert!((summary["energy_error"].as_f64().unwrap() - 3.687e-7).abs() < 1e-10);
        assert!(summary["seconds"].as_f64().unwrap() > 0.0);
        assert!(sandbox.read("eight.in.out.snapshot_03").starts_with("# Time:8.0000\n"));
        assert!(std::fs::read(sandbox.path("eight.in.out.png")).unwrap().starts_with(b"\x89PNG"));
    }
}

#[test]
fn a_resumed_run_equals_an_unbroken_one_on_every_back_end() {
    for backend in backends() {
        let sandbox = Sandbox::new();
        let run = |flags| sandbox.json(&format!("nbody --backend {backend} {flags}"));
        let unbroken = run("--plummer 40 -t 0.5 -o whole -l");
        run("--plummer 40 -t 0.3 -o parts -l");
        let resumed = run("-r parts.out.info -t 0.5");
        for key in ["block_steps", "particle_steps", "energy_error"] {
            assert_eq!(resumed[key], unbroken[key]);
        }
        for file in ["snapshot_03", "snapshot_05", "radii"] {
            assert!(
                sandbox.read(&format!("parts.out.{file}"))
                    == sandbox.read(&format!("whole.out.{file}"))
            );
        }
    }
}

#[test]
fn the_physics_of_a_run_stays_when_it_is_resumed() {
    let sandbox = Sandbox::new();
    let flags = "nbody --plummer 30 --kroupa --scale --tidal-radius 4 --pn 1,2.5 --light-speed 30 -g 0 --threads 2";
    let whole = sandbox.json(&format!("{flags} -t 0.5 -o whole"));
    assert!(whole["energy_error"].as_f64().unwrap() < 1e-6, "{whole}");
    assert!((whole["energy"].as_f64().unwrap() + 0.25).abs() < 1e-6);
    sandbox.run(&format!("{flags} -t 0.25 -o parts"));
    sandbox.run("nbody -r parts.out.info -t 0.5");
    assert!(sandbox.read("parts.out.snapshot_05") == sandbox.read("whole.out.snapshot_05"));

    std::fs::remove_file(sandbox.path("parts.out.checkpoint")).unwrap();
    assert_eq!(sandbox.json("nbody -r parts.out.info -t 0.6")["order"], 6);
    let info = sandbox.read("parts.out.info");
    assert!(info.contains("TidalRadius") && info.contains("1,2.5"), "{info}");
}

#[test]
fn the_snapshots_of_a_resumed_run_sort_by_time() {
    let sandbox = Sandbox::new();
    sandbox.run("nbody --plummer 4 -t 0.25 -o run");
    // The first needs a third digit, and the second would by itself have two again.
    sandbox.run("nbody -r run.out.info -t 1.25");
    sandbox.run("nbody -r run.out.info -t 2.25 -z 1");
    let mut names: Vec<_> = (sandbox.path("").read_dir().unwrap())
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .filter(|name| name.contains("snapshot"))
        .collect();
    names.sort();
    assert_eq!(names, (0..13).map(|k| format!("run.out.snapshot_{k:03}")).collect::<Vec<_>>());
    assert!(sandbox.read("run.out.snapshot_001").starts_with("# Time:0.1250\n"));
}

#[test]
fn a_folder_as_the_prefix_gets_files_named_after_the_input() {
    let sandbox = Sandbox::new();
    sandbox.write("eight.in", FIGURE_EIGHT);
    for (flags, log) in [
        ("-i ./eight.in -o runs/", "runs/eight.in.out.log"),
        ("--plummer 4 -o .", "plummer4.out.log"),
        ("--plummer 5 -o runs/..", "plummer5.out.log"),
        ("--plummer 4 -o runs", "runs.out.log"),
    ] {
        sandbox.run(&format!("nbody -t 0 {flags}"));
        assert!(sandbox.path(log).exists(), "{flags}");
    }
}

#[test]
fn threads_change_no_digit() {
    let sandbox = Sandbox::new();
    let [one, three] = [1, 3].map(|threads| {
        let summary = sandbox.json(&format!("nbody --plummer 300 -t 0.05 --threads {threads}"));
        assert_eq!(summary["backend"], format!("cpu:{threads}"));
        sandbox.read("plummer300.out.snapshot_01")
    });
    assert!(one == three);
}

#[test]
fn the_example_and_the_benchmarks_need_no_file() {
    for flags in ["", "--benchmark small"] {
        assert_eq!(Sandbox::new().json(&format!("nbody -t 0 {flags}"))["particles"], 1024);
    }
}

#[test]
fn a_snapshot_is_an_input_and_sets_the_start_time() {
    let sandbox = Sandbox::new();
    sandbox.run("nbody --plummer 16 -t 0.3 -o first");
    let (_, notes) = sandbox.run("nbody -i first.out.snapshot_03 -t 0.5 -o later/second");
    assert!(notes.contains("from t = 0.3 to 0.5"), "{notes}");
    assert!(sandbox.read("later/second.out.snapshot_01").starts_with("# Time:0.4250\n"));
}

#[test]
fn the_screen_gets_the_log_the_radii_and_all_data() {
    let sandbox = Sandbox::new();
    let (screen, notes) = sandbox.run("nbody --plummer 16 -t 0.25 -p -l -a --quiet");
    assert_eq!(notes, "");
    let count = |start| screen.lines().filter(|line| line.starts_with(start)).count();
    assert_eq!([count("#"), count("00 "), count("01 "), count("0.2500 ")], [1, 3, 3, 16]);
    assert_eq!(sandbox.read("plummer16.out.all.snap_0002").lines().count(), 16);
    // Beside --json, the screen is stderr.
    assert_eq!(sandbox.json("nbody --plummer 16 -t 0.25 -p")["particles"], 16);
}

#[test]
fn earlier_results_are_moved_aside_and_the_user_is_told() {
    let sandbox = Sandbox::new();
    sandbox.run("nbody --plummer 8 -t 0.125 -o run");
    let earlier = sandbox.read("run.out.snapshot_01");
    let (_, notes) = sandbox.run("nbody --plummer 9 -t 0.125 -o run --quiet");
    assert!(notes.contains("run.out.old"), "{notes}");
    assert!(sandbox.read("run.out.old/run.out.snapshot_01") == earlier);
}

#[test]
fn the_smallest_systems_run() {
    for count in 0..4 {
        let summary = Sandbox::new().json(&format!("nbody --plummer {count} -t 0.3 -s 0 -l -a"));
        assert!(summary["energy_error"].as_f64().unwrap() < 1e-5, "{summary}");
    }
}

#[test]
fn a_hard_binary_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("hard.in", "7 0.5 5e-7 0 0 0 500 0\n9 0.5 -5e-7 0 0 0 -500 0\n");
    let (_, notes) = sandbox.run("nbody -i hard.in -s 0 -t 1e-8 --quiet");
    assert!(notes.contains("particles 7 and 9 are 1.0e-6 apart"), "{notes}");
}

#[test]
fn closed_streams_do_not_stop_a_run() {
    let sandbox = Sandbox::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    for arguments in ["nbody --plummer 8 -t 0.25 -p -a", "nbody --plummer 8 --json", "devices"] {
        let mut command = sandbox.command(arguments);
        command.stdout(writer.try_clone().unwrap()).stderr(writer.try_clone().unwrap());
        assert!(command.status().unwrap().success(), "spelt {arguments}");
    }
    assert!(sandbox.path("plummer8.out.snapshot_09").exists());
}
