//! The `spelt` command.

#![forbid(unsafe_code)]

mod console;
mod dem;
mod devices;
mod fem;
mod interrupt;
mod nbody;
mod options;
mod selftest;
mod sparse;
mod surface;
mod vortex;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use spelt::tools::Profile;

use crate::console::Console;
use crate::options::Options;

/// Every error's message is complete in itself.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Solvers that run on CPU threads, CUDA, HIP and OpenCL from one source.
#[derive(Parser)]
#[command(name = "spelt", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Integrate a star cluster by direct summation
    ///
    /// With no input, it runs an example: a Plummer sphere of 1024 stars, to t = 1.
    Nbody(Box<nbody::Arguments>),
    /// Simulate overland flow on a triangular mesh or an elevation grid
    ///
    /// With no model, it runs an example: an hour of rain on 5000 triangles of rolling ground.
    Surface(Box<surface::Arguments>),
    /// Move grains that touch: pack a bed, empty a silo, turn a drum
    ///
    /// With no scene, it runs an example: sand that falls into a box.
    Dem(Box<dem::Arguments>),
    /// Solve -div(a grad u) + c u = f by finite elements of high order
    ///
    /// With no input, it runs an example: Poisson's equation in the unit cube, with f = 1.
    Fem(Box<fem::Arguments>),
    /// Solve a sparse linear system
    ///
    /// With no input, it runs an example: a 27-point stencil on a grid of 4096 points.
    Sparse(Box<sparse::Arguments>),
    /// Simulate viscous flow round two-dimensional bodies with vortex particles
    ///
    /// With no input, it runs an example: a coarse cylinder that sheds vortices at Re = 100.
    Vortex(Box<vortex::Arguments>),
    /// List the back ends and devices, and why any cannot be used
    Devices,
    /// Compare a back end with the CPU, on the layer and on each solver
    Selftest,
}

fn main() -> ExitCode {
    let Arguments { command, options } = Arguments::parse();
    let console = Console::new(&options);
    let profile = options.profile.then(Profile::start);
    let outcome = interrupt::install().map_err(Into::into).and_then(|()| match command {
        Command::Nbody(arguments) => nbody::run(&arguments, &options, &console),
        Command::Surface(arguments) => surface::run(&arguments, &options, &console),
        Command::Dem(arguments) => dem::run(&arguments, &options, &console),
        Command::Fem(arguments) => fem::run(&arguments, &options, &console),
        Command::Sparse(arguments) => sparse::run(&arguments, &options, &console),
        Command::Vortex(arguments) => vortex::run(&arguments, &options, &console),
        Command::Devices => devices::run(&options, &console),
        Command::Selftest => selftest::run(&options, &console),
    });
    if let Some(profile) = profile {
        console.alert(profile.to_string().trim_end());
    }
    outcome.and_then(|code| console.check_stdout().map(|()| code)).unwrap_or_else(|error| {
        console.alert(format_args!("error: {error}"));
        ExitCode::FAILURE
    })
}
