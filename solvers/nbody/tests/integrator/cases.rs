//! The reference cases; `tests/data/README.md` says which program computed each.

use std::path::{Path, PathBuf};

use spelt_io::TextFile;
use spelt_nbody::{Cluster, Parameters};

use crate::distance;

macro_rules! built_in {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../data/", $name)))),*] };
}

const BUILT_IN: &[(&str, &str)] = &built_in!(
    "summary.csv" "bench1024.in" "pn_binary.in" "pn_binary.expected.csv"
    "figure8.in" "figure8.hermite.txt" "figure8.ias15.txt"
    "kepler_e05.in" "kepler_e05.hermite.txt" "kepler_e05.ias15.txt"
    "kepler_e09.in" "kepler_e09.hermite.txt" "kepler_e09.ias15.txt"
    "pythagorean.in" "pythagorean.t10.hermite.txt" "pythagorean.t10.ias15.txt"
);

/// A file that is built in, or else one that we may not distribute.
pub fn text(name: &str) -> String {
    match BUILT_IN.iter().find(|(file, _)| *file == name) {
        Some((_, text)) => (*text).to_owned(),
        None => std::fs::read_to_string(reference_folder().join(name)).expect(name),
    }
}

/// A relative `SPELT_REFERENCE` starts at the workspace, which is here or above.
fn reference_folder() -> PathBuf {
    let folder = std::env::var_os("SPELT_REFERENCE").expect("SPELT_REFERENCE must name a folder");
    let here = std::env::current_dir().unwrap();
    let workspace = here.ancestors().find(|folder| folder.join("Cargo.lock").exists());
    workspace.unwrap_or(Path::new(".")).join(folder).join("nbody")
}

/// A case's particles, with the masses in single precision as GraviDy holds them.
pub fn input(case: &str) -> Cluster {
    let name = format!("{case}.in");
    let mut cluster = Cluster::parse(&TextFile::from_bytes(&name, text(&name).as_bytes())).unwrap();
    cluster.particles.iter_mut().for_each(|particle| particle.mass = single(particle.mass));
    cluster
}

/// GraviDy holds ε, ε² and η in single precision.
pub fn gravidy_parameters(softening: f64, eta: f64) -> Parameters {
    Parameters {
        softening: single(single(softening).powi(2)).sqrt(),
        eta: single(eta),
        ..Parameters::GRAVIDY
    }
}

fn single(value: f64) -> f64 {
    f64::from(value as f32)
}

/// The numbers on each line of a file, comments aside.
pub fn rows(name: &str) -> Vec<Vec<f64>> {
    let numbers = |line: &str| line.split_whitespace().map(|cell| cell.parse().unwrap()).collect();
    text(name).lines().filter(|line| !line.starts_with('#')).map(numbers).collect()
}

pub fn vector(row: &[f64], start: usize) -> [f64; 3] {
    *row[start..].first_chunk().unwrap()
}

/// The median and the largest distance of the particles from their places in a file of states.
pub fn distances_from(name: &str, cluster: &Cluster) -> (f64, f64) {
    let rows = rows(name);
    assert_eq!(rows.len(), cluster.particles.len());
    let pairs = rows.iter().zip(&cluster.particles);
    let mut distances: Vec<_> =
        pairs.map(|(row, particle)| distance(vector(row, 1), particle.position)).collect();
    distances.sort_by(f64::total_cmp);
    (distances[distances.len() / 2], distances[distances.len() - 1])
}
