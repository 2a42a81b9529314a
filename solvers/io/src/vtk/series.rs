//! A list of files by time.

use std::path::PathBuf;

use super::array::escaped;
use crate::{Result, write_atomically};

/// A `.pvd` file, which ParaView opens as an animation.
#[derive(Clone, Debug)]
pub struct Series {
    path: PathBuf,
    frames: Vec<(f64, String)>,
}

impl Series {
    /// An empty series. Nothing is written before the first frame.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self::resumed(path, Vec::new())
    }

    /// A series that goes on from earlier [`frames`](Self::frames).
    pub fn resumed(path: impl Into<PathBuf>, frames: Vec<(f64, String)>) -> Self {
        Self { path: path.into(), frames }
    }

    /// The time and the file of each frame.
    pub fn frames(&self) -> &[(f64, String)] {
        &self.frames
    }

    /// Adds a frame, whose `file` is relative to the series' folder, and rewrites the list.
    pub fn add(&mut self, time: f64, file: impl Into<String>) -> Result<()> {
        self.frames.push((time, file.into()));
        write_atomically(&self.path, |out| {
            super::open(out, "Collection")?;
            writeln!(out, "<Collection>")?;
            for (time, file) in &self.frames {
                writeln!(out, r#"<DataSet timestep="{time:?}" file="{}"/>"#, escaped(file))?;
            }
            writeln!(out, "</Collection>\n</VTKFile>")
        })
    }
}
