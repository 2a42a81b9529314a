//! Scenes: a model, its grains and a plan, from a TOML file.

mod file;
mod grains;
mod reader;
mod step;

use std::path::Path;

use spelt_io::TextFile;

use self::reader::Reader;
pub use self::step::safe_step;
use crate::run::Plan;
use crate::{Engine, Grain, Load, Model, Precision, Result};

/// The largest scene file that is read. Grains and meshes go in files of their own.
const MAX_BYTES: u64 = 1 << 24;

/// The name and the text of each scene that is built in.
pub const EXAMPLES: [(&str, &str); 5] = [
    ("pour", include_str!("../../scenes/pour.toml")),
    ("silo", include_str!("../../scenes/silo.toml")),
    ("drum", include_str!("../../scenes/drum.toml")),
    ("packing", include_str!("../../scenes/packing.toml")),
    ("shapes", include_str!("../../scenes/shapes.toml")),
];

/// All that a [`Run`](crate::Run) starts from.
#[derive(Clone, Debug)]
pub struct Scene {
    /// What is simulated.
    pub model: Model,
    /// The grains at time 0, but for those that the plan inserts.
    pub grains: Vec<Grain>,
    /// Steady loads on some of those, by index.
    pub loads: Vec<(usize, Load)>,
    /// When to insert, to write and to stop.
    pub plan: Plan,
}

/// Settings that take the place of a scene's own.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs, reason = "they are the scene's keys")]
pub struct Overrides {
    pub engine: Option<Engine>,
    pub precision: Option<Precision>,
    pub dt: Option<f64>,
    pub until: Option<f64>,
}

impl Scene {
    /// Reads a scene, and the files that it names, which are found from its folder.
    pub fn read(path: &Path, overrides: Overrides) -> Result<Self> {
        if path.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
            return Err(spelt_io::Error::file(
                path,
                "the scene is larger than the limit of 16 MiB",
            )
            .into());
        }
        let text: String =
            TextFile::read(path)?.lines().flat_map(|line| [line.text, "\n"]).collect();
        Self::parse(&text, path, overrides)
    }

    /// As [`read`](Self::read), for text that is at hand.
    pub fn parse(text: &str, path: &Path, overrides: Overrides) -> Result<Self> {
        Reader { text, path }.scene(overrides)
    }
}
