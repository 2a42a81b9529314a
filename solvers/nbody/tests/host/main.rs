//! Tests of everything that needs no kernel, in one binary so that it is linked once.

mod diagnostics;
mod input;
mod input_properties;
mod kroupa;
mod output;
mod plummer;

use std::path::{Path, PathBuf};

use spelt_io::TextFile;
use spelt_nbody::{Cluster, Result};

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

/// A file that we may not distribute. A relative `SPELT_REFERENCE` starts at the workspace.
fn reference(name: &str) -> PathBuf {
    let folder = std::env::var_os("SPELT_REFERENCE").expect("SPELT_REFERENCE must name a folder");
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder).join("nbody").join(name)
}

fn parse(text: impl AsRef<[u8]>) -> Result<Cluster> {
    Cluster::parse(&TextFile::from_bytes("stars.in", text.as_ref()))
}

/// The numbers on each line of a file, comments aside.
fn numbers_in(path: impl AsRef<Path>) -> Vec<Vec<f64>> {
    let text = std::fs::read_to_string(path).unwrap();
    let rows = text.lines().filter(|line| !line.starts_with('#'));
    rows.map(|row| row.split_whitespace().map(|cell| cell.parse().unwrap()).collect()).collect()
}
