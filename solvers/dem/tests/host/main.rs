//! Scenes, files and whole runs, on the CPU.

mod files;
mod runs;
mod scenes;

use std::path::PathBuf;

use spelt_dem::{Overrides, Result, Scene};
use tempfile::TempDir;

/// An empty folder to put files in.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).expect(name)
    }

    fn scene(&self, text: &str) -> Result<Scene> {
        Scene::read(&self.write("scene.toml", text), Overrides::default())
    }
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, expected: &str) {
    let message = outcome.map(drop).expect_err(expected).to_string();
    assert!(message.contains(expected), "{message}");
}
