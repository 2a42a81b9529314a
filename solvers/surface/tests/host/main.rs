//! Tests of the readers and the host's geometry.

mod grid;
mod inp;
mod originals;
mod refusals;

use std::path::Path;

use spelt::ExecSpace;
use spelt_io::TextFile;
use spelt_surface::formats::inp::{Choices, Input, parse};
use spelt_surface::{Model, Result, Simulation};

/// Two triangles of 50 m², for a minute. The next line is line 12.
const SQUARE: &str = "[OPTIONS]\nFLOW_UNITS CMS\nEND_TIME 0:01\n\
    [2D_VERTICES]\n0 0 0\n10 0 0 gully\n10 10 0\n0 10 0\n\
    [2D_TRIANGLES]\n0 1 2 0.03 lawn\n0 2 3 0.03 0.1 road\n";

fn read(text: &str) -> Result<Input> {
    parse(&TextFile::from_bytes("m.inp", text.as_bytes()), Path::new("."), Choices::default())
}

fn simulate(model: Model) -> Simulation {
    let duration = model.duration;
    let mut simulation = Simulation::new(&ExecSpace::cpu_with_threads(1).unwrap(), model).unwrap();
    simulation.advance_to(duration).unwrap();
    simulation
}
