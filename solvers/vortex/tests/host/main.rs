//! What needs no device: reading files, and writing results.

mod folders;
mod results;
mod sections;
mod wake;

use std::fs;

use spelt_vortex::{Case, Folder, Result};
use tempfile::TempDir;

const PASSPORT: &str = "rho = 1; vInf = {1, 0}; nu = 0.01; dt = 0.05; timeStop = 0.2;
eps = 0.05; epscol = 0.03;\n";
const SQUARE: &str = "r = {{0.5, 0.5}, {-0.5, 0.5}, {-0.5, -0.5}, {0.5, -0.5}};";

/// A run folder with the problem `a`, whose passport ends with `more`, and with `files` besides.
fn folder(more: &str, files: &[(&str, &str)]) -> TempDir {
    let (folder, passport) = (tempfile::tempdir().unwrap(), format!("{PASSPORT}{more}"));
    fs::create_dir(folder.path().join("a")).unwrap();
    let usual =
        [("problems", "problems = { a() };"), ("a/passport", &passport), ("square", SQUARE)];
    for (name, text) in usual.iter().chain(files) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn case(more: &str, files: &[(&str, &str)]) -> Result<Case> {
    Folder::open(folder(more, files).path())?.case("a")
}
