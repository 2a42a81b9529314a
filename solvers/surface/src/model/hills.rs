//! The example and benchmark.

use std::f64::consts::TAU;

use libm::{cos, sin};

use super::{Boundary, Gauge, MM_PER_HOUR, Model, Opening, Series};
use crate::{Error, Mesh, Result};

/// Rolling ground of 2 `n`² triangles, 5 `n` metres square, that falls and drains to the east,
/// under 50 mm of rain in an hour. It is the same on every machine.
pub fn hills(n: usize) -> Result<Model> {
    Error::require((1..=4000).contains(&n), "the size of the hills", n as f64, "from 1 to 4000")?;
    let vertex = |index: usize| {
        let (i, j) = (index % (n + 1), index / (n + 1));
        let jitter = if i % n == 0 || j % n == 0 { 0.0 } else { 1.0 };
        let (i, j) = (i as f64, j as f64);
        let x = 5.0 * i + jitter * sin(1.7 * i + 2.3 * j);
        let y = 5.0 * j + jitter * cos(2.9 * i - 1.3 * j);
        let waves = 0.3 * sin(TAU * x / 200.0) * cos(TAU * y / 160.0);
        [x, y, 10.0 + 0.005 * (5.0 * n as f64 - x) + waves]
    };
    let square = |index: usize| {
        let (a, up) = ((index + index / n) as u32, n as u32 + 1);
        [[a, a + 1, a + up + 1], [a, a + up + 1, a + up]]
    };
    let vertices = (0..(n + 1).pow(2)).map(vertex).collect();
    let mesh = Mesh::new(vertices, (0..n * n).flat_map(square).collect(), vec![0.03; 2 * n * n])?;
    let east = |row: usize| Opening {
        slot: 6 * (row * n + n - 1),
        boundary: Boundary::NormalFlow(0.005),
        group: None,
    };
    Ok(Model {
        openings: (0..n).map(east).collect(),
        gauges: vec![Gauge { rates: Series::constant(50.0 * MM_PER_HOUR), place: None }],
        ..Model::new(mesh)
    })
}
