//! Both engines, on every back end.
//!
//! The data is built in, so that the binary can be carried to a machine with a GPU.

mod architectures;
mod contacts;
mod gas;
mod hertz;
mod multilevel;
mod pour;
mod repeatability;
mod rigid;
mod shapes;
mod walls;

use spelt::ExecSpace;
use spelt_dem::{Engine, Grain, Material, Model, Settings, Simulation, Wall};

const ENGINES: [Engine; 2] = [Engine::Hertz, Engine::Impulse];
const GRAVITY: [f64; 3] = [0.0, 0.0, -9.81];

/// Whether a space runs many thousands of steps in a moment, as the interpreter, the stand-in for
/// HIP and OpenCL on a CPU do not. `SPELT_TEST_FULL` asks for them all the same.
fn is_quick(space: &ExecSpace) -> bool {
    ["cpu", "cuda"].iter().any(|name| space.name().starts_with(name))
        || std::env::var_os("SPELT_TEST_FULL").is_some()
}

/// A model with gravity and a floor.
fn on_floor(engine: Engine, dt: f64, material: Material) -> Model {
    let settings = Settings { gravity: GRAVITY, ..Settings::new(engine, dt) };
    Model { walls: vec![Wall::plane([0.0; 3], [0.0, 0.0, 1.0])], ..Model::new(settings, material) }
}

fn run(
    space: &ExecSpace,
    model: Model,
    grains: &[Grain],
    steps: u64,
) -> spelt_dem::Result<Vec<Grain>> {
    let mut simulation = Simulation::new(space, model, grains)?;
    simulation.advance(steps)?;
    simulation.grains()
}

/// The rows of a table below its header.
fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    table.lines().skip(1).map(|line| line.split(',').collect())
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}

/// That of most balls here. `step_of` suits it.
const RADIUS: f64 = 0.01;

fn step_of(engine: Engine) -> f64 {
    if engine == Engine::Hertz { 2e-6 } else { 1e-4 }
}

fn steps_in(engine: Engine, time: f64) -> u64 {
    (time / step_of(engine)).round() as u64
}

fn ball(id: u64, position: [f64; 3], velocity: [f64; 3]) -> Grain {
    Grain { velocity, ..Grain::sphere(id, position, RADIUS) }
}

/// A model with no gravity and no walls.
fn in_space(engine: Engine, material: Material) -> Model {
    Model::new(Settings::new(engine, step_of(engine)), material)
}

/// Whether a space compiles for an architecture that is not here. It keeps nothing between tests, so
/// only those of `architectures` use it.
fn is_compile_only(space: &ExecSpace) -> bool {
    ["sm_", "gfx"].iter().any(|name| space.name().starts_with(name))
}

/// Declares tests for each space that passes a test.
macro_rules! tests_where {
    ($is_wanted:expr; $($(#[$attribute:meta])* fn $name:ident($space:ident) $body:block)*) => {
        spelt::backend_tests! {$(
            $(#[$attribute])*
            fn $name($space) {
                let is_wanted: fn(&spelt::ExecSpace) -> bool = $is_wanted;
                if is_wanted($space) $body
            }
        )*}
    };
}

macro_rules! short_tests {
    ($($tests:tt)*) => { crate::tests_where! { |space| !crate::is_compile_only(space); $($tests)* } };
}

/// For those that take too many steps for a space that is not quick.
macro_rules! long_tests {
    ($($tests:tt)*) => { crate::tests_where! { crate::is_quick; $($tests)* } };
}

use {long_tests, short_tests, tests_where};
