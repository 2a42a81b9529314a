use std::fs;
use std::path::Path;

use spelt_io::TextFile;
use spelt_nbody::diagnostics::{Energy, History, Work};
use spelt_nbody::formats::{Dynamics, Restart, RunFiles, RunInfo, log_header};
use spelt_nbody::{Cluster, Parameters, Precision, Relativity, plummer};

use crate::{numbers_in, reference};

const DYNAMICS: Dynamics =
    Dynamics { acceleration: [1.0, 2.0, 3.0], jerk: [4.0, 5.0, 6.0], step: 0.125 };

fn info() -> RunInfo {
    RunInfo {
        particles: 32,
        parameters: Parameters::GRAVIDY,
        end_time: 0.25,
        print_screen: false,
        input: "p32.in".into(),
        output: "p32.in.out".into(),
        last_snapshot: Some(3),
    }
}

/// Writes the files of a run with four outputs, a third of a time unit apart.
fn write_run(folder: &Path) -> (RunFiles, Cluster, History) {
    let files = RunFiles::new(folder.join("p32.in")).numbered_for(0.25, 0.125);
    files.start().unwrap();
    let (mut cluster, mut history) = (plummer(32).unwrap(), History::default());
    for index in 0..4 {
        cluster.time = index as f64 / 3.0;
        let energy =
            Energy { softened: -0.25 + 1e-9 * cluster.time, unsoftened: -0.3 - cluster.time };
        let work =
            Work { block_steps: 7, particle_steps: 90, seconds: 1.5, interactions_per_second: 1e9 };
        let record = history.record(&cluster, energy, work);
        files.write_snapshot(index, &cluster).unwrap();
        files.write_all_data(index, &cluster, &[DYNAMICS; 32]).unwrap();
        files.append_log(&record).unwrap();
        files.append_radii(&record).unwrap();
    }
    files.write_info(&info()).unwrap();
    (files, cluster, history)
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn files_hold_their_columns_exactly() {
    let folder = tempfile::tempdir().unwrap();
    let (_, cluster, history) = write_run(folder.path());
    let read = |suffix: &str| numbers_in(folder.path().join(format!("p32.in.out.{suffix}")));

    let record = history.records()[2];
    let (energy, recent, total) = (record.energy, record.recent_error, record.total_error);
    let log = [
        &[0.0, 2.0 / 3.0, 7.0, 90.0, energy.unsoftened, recent.unsoftened, total.unsoftened][..],
        &[1.5, 48.0, energy.softened, total.softened],
        &record.momentum,
        &record.angular_momentum,
    ];
    assert_eq!(read("log")[2], log.concat());
    assert_eq!(log_header().split_whitespace().count(), log.concat().len());
    assert_eq!(
        read("radii")[2],
        [&[1.0, 2.0 / 3.0][..], &record.structure.lagrange_radii].concat()
    );

    let star = cluster.particles[5];
    let all =
        [[1.0, 5.0, star.mass], star.position, star.velocity, DYNAMICS.acceleration, DYNAMICS.jerk];
    assert_eq!(read("all.snap_0003")[5], [all.as_flattened(), &[DYNAMICS.step]].concat());
}

#[test]
fn a_second_run_keeps_the_first() {
    let folder = tempfile::tempdir().unwrap();
    let (files, ..) = write_run(folder.path());
    let first_run = names_in(folder.path());
    fs::write(folder.path().join("p32.in.out.snapshot_notes"), "").unwrap();

    let old = files.start().unwrap().unwrap();
    assert_eq!(names_in(&old), first_run);
    assert_eq!(names_in(folder.path()), ["p32.in.out.old", "p32.in.out.snapshot_notes"]);
}

#[test]
fn rewinding_sets_later_results_aside() {
    let folder = tempfile::tempdir().unwrap();
    let (files, ..) = write_run(folder.path());
    assert_eq!(files.rewind(1.0, 4).unwrap(), None);

    let old = files.rewind(2.0 / 3.0, 3).unwrap().unwrap();
    let moved = ["all.snap_0003", "log", "radii", "snapshot_03"];
    assert_eq!(names_in(&old), moved.map(|suffix| format!("p32.in.out.{suffix}")));
    for name in ["p32.in.out.log", "p32.in.out.radii"] {
        assert_eq!(numbers_in(folder.path().join(name)), numbers_in(old.join(name))[..3]);
    }
}

#[test]
fn a_restart_finds_its_snapshot_whatever_the_padding() {
    let folder = tempfile::tempdir().unwrap();
    let (_, cluster, _) = write_run(folder.path());
    let files = RunFiles::beside_info(folder.path().join("p32.in.out.info")).unwrap();
    let files = files.numbered_for(100.0, 0.125);
    assert_eq!(files.restart().unwrap(), Restart { info: info(), snapshot: 3, cluster });

    fs::remove_file(folder.path().join("p32.in.out.snapshot_03")).unwrap();
    assert!(files.restart().unwrap_err().to_string().ends_with("to resume from is missing"));

    files.write_info(&RunInfo { last_snapshot: None, ..info() }).unwrap();
    assert_eq!(files.restart().unwrap().snapshot, 2);

    files.write_snapshot(3, &plummer(31).unwrap()).unwrap();
    assert!(files.restart().unwrap_err().to_string().ends_with("31 particles, but the run had 32"));
}

#[test]
fn settings_that_gravidy_lacks_come_back() {
    let relativity =
        Relativity { light_speed: 16.5, terms: "1,2.5".parse().unwrap(), pair: Some([7, 3]) };
    let parameters = Parameters {
        precision: Some(Precision::Mixed),
        tidal_radius: Some(8.25),
        relativity: Some(relativity),
        ..Parameters::default()
    };
    let written = RunInfo { parameters, ..info() };
    let file = TextFile::from_bytes("i", written.to_string().as_bytes());
    assert_eq!(RunInfo::parse(&file).unwrap(), written);
}

#[test]
fn bad_settings_are_named() {
    for (from, to, message) in [
        ("0.01", "0", "i:3: EtaTimestep is \"0\", but must be a positive number"),
        ("0.0001", "nan", "i:2: Softening is \"nan\""),
        ("# Softening", "# Smoothing", "i: there is no line `# Softening: ...`"),
        ("# PrintScreen", "# EtaTimestep", "i:5: EtaTimestep differs from line 3"),
    ] {
        let file = TextFile::from_bytes("i", info().to_string().replace(from, to).as_bytes());
        let error = RunInfo::parse(&file).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn a_picture_is_drawn_even_of_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (files, cluster, history) = write_run(folder.path());
    let draw = |cluster, history| fs::read(files.write_picture(cluster, history).unwrap()).unwrap();
    let (nothing, no_history) = (Cluster::default(), History::default());
    let (full, empty) = (draw(&cluster, &history), draw(&nothing, &no_history));
    assert!(full.starts_with(b"\x89PNG") && empty.starts_with(b"\x89PNG"));
    assert!(full.len() > empty.len());
}

#[test]
#[ignore = "needs SPELT_REFERENCE"]
fn names_and_layouts_are_gravidys() {
    assert_eq!(RunInfo::read(reference("formats/p32.in.out.info")).unwrap(), info());

    let folder = tempfile::tempdir().unwrap();
    write_run(folder.path());
    for (suffix, added_columns) in
        [("snapshot_02", 0), ("all.snap_0002", 0), ("radii", 0), ("log", 8)]
    {
        let name = format!("p32.in.out.{suffix}");
        let theirs = numbers_in(reference("formats").join(&name));
        assert_eq!(numbers_in(folder.path().join(name))[0].len(), theirs[0].len() + added_columns);
    }
    let log = fs::read_to_string(reference("formats/p32.in.out.log")).unwrap();
    assert!(log_header().split_whitespace().take(9).eq(log.split_whitespace().take(9)));
}
