//! The tree's sums and the time step, on every back end.

/// As `backend_tests!`, without the spaces that only add a compiler. Two tests take every kernel through those.
macro_rules! running_tests {
    ($($(#[$attribute:meta])* fn $name:ident($space:ident) $body:block)*) => {
        spelt::backend_tests! {$(
            $(#[$attribute])*
            fn $name($space) {
                if !["sm_", "gfx"].iter().any(|start| $space.name().starts_with(start)) $body
            }
        )*}
    };
}

mod awkward;
mod bodies;
mod first_step;
mod runs;
mod sums;

use std::f64::consts::TAU;
use std::path::PathBuf;

use spelt::prelude::*;
use spelt_vortex::{Folder, Point, Problem, Result, Tree, Vortex, WallTerms};

/// `SPELT_VORTEX_DATA` names the folder, if the test has been moved.
fn data() -> PathBuf {
    std::env::var_os("SPELT_VORTEX_DATA")
        .map_or(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data").into(), PathBuf::from)
}

/// A reference case, set up as VM2D ran it.
fn reference(name: &str) -> Result<Problem> {
    let problem = Folder::open(data().join("folder"))?.case(name)?.problem;
    Ok(Problem { wall_terms: WallTerms::VM2D, tolerance: 1e-12, ..problem })
}

/// Whether the space interprets or emulates a device.
fn is_slow(space: &ExecSpace) -> bool {
    !(space.name().starts_with("cpu") || space.name().starts_with("cuda"))
}

/// A CSV file of results.
struct Expected(String);

impl Expected {
    fn read(case: &str, file: &str) -> Self {
        Self(
            std::fs::read_to_string(data().join(format!("folder/{case}/expected/{file}.csv")))
                .unwrap(),
        )
    }

    fn column(&self, name: &str) -> Vec<f64> {
        let mut rows = self.0.lines().map(|line| line.split(','));
        let place = rows.next().unwrap().position(|heading| heading == name).unwrap();
        rows.map(|mut row| row.nth(place).unwrap().parse().unwrap()).collect()
    }

    fn points(&self, [x, y]: [&str; 2]) -> Vec<Point> {
        self.column(x).into_iter().zip(self.column(y)).map(|(x, y)| Point::new(x, y)).collect()
    }

    /// Checks a column against its largest magnitude.
    #[track_caller]
    fn check(&self, name: &str, found: impl IntoIterator<Item = f64>, tolerance: f64) {
        let (expected, found) = (self.column(name), found.into_iter().collect::<Vec<_>>());
        let scale = expected.iter().fold(0.0, |most: f64, x| most.max(x.abs()));
        assert_eq!(found.len(), expected.len(), "{name}");
        for (k, (found, expected)) in found.into_iter().zip(expected).enumerate() {
            assert!(
                (found - expected).abs() <= tolerance * scale,
                "{name}, row {k}: {found} for {expected}"
            );
        }
    }

    #[track_caller]
    fn check_points(
        &self,
        [x, y]: [&str; 2],
        found: impl Iterator<Item = Point> + Clone,
        tolerance: f64,
    ) {
        self.check(x, found.clone().map(|z| z.re), tolerance);
        self.check(y, found.map(|z| z.im), tolerance);
    }
}

fn tree(space: &ExecSpace, particles: &[Vortex], core: f64, tolerance: f64) -> Result<Tree> {
    Tree::new(&View::from_slice(space, "particles", particles)?, core, tolerance)
}

/// The velocity at `point`, straight from its definition.
fn direct(particles: &[Vortex], core: f64, point: Point) -> Point {
    particles.iter().filter(|source| source.position != point).fold(
        Point::new(0.0, 0.0),
        |sum, source| {
            let offset = point - source.position;
            sum + Point::new(-offset.im, offset.re)
                * (source.circulation / (TAU * offset.norm_squared().max(core * core)))
        },
    )
}

/// Σ |error| / Σ |velocity|.
fn error(found: &[Point], expected: &[Point]) -> f64 {
    assert_eq!(found.len(), expected.len());
    let miss: f64 = found.iter().zip(expected).map(|(&a, &b)| (a - b).norm()).sum();
    if miss == 0.0 { 0.0 } else { miss / expected.iter().map(|v| v.norm()).sum::<f64>() }
}
