//! `spelt vortex`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Args;
use serde_json::json;
use spelt::View;
use spelt_io::Exact;
use spelt_vortex::{Tree, read_wake};

use crate::Result;
use crate::console::Console;
use crate::options::Options;

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Arguments {
    /// Print the velocity and spacing of the particles in this file, which has rows of `x y gamma`
    #[arg(long, value_name = "WAKE_FILE")]
    induce: PathBuf,
    /// The radius of a particle's core
    #[arg(long, value_name = "E")]
    eps: f64,
    /// The error allowed in the velocities, as a share of their mean size
    #[arg(long, value_name = "T", default_value_t = 1e-6)]
    tolerance: f64,
}

pub fn run(arguments: &Arguments, options: &Options, console: &Console) -> Result<ExitCode> {
    let (particles, space) = (read_wake(&arguments.induce)?, options.space()?);
    let stopwatch = Instant::now();
    let resident = View::from_slice(&space, "particles", &particles)?;
    let tree = Tree::new(&resident, arguments.eps, arguments.tolerance)?;
    let (velocities, spacings) = (tree.velocities()?.to_vec()?, tree.spacings()?.to_vec()?);
    let seconds = stopwatch.elapsed().as_secs_f64();

    console.show(|out| {
        writeln!(out, "x,y,gamma,u,v,eps_star")?;
        for ((vortex, velocity), &spacing) in particles.iter().zip(&velocities).zip(&spacings) {
            let [x, y] = [vortex.position.re, vortex.position.im].map(Exact);
            let [gamma, u, v] = [vortex.circulation, velocity.re, velocity.im].map(Exact);
            writeln!(out, "{x},{y},{gamma},{u},{v},{}", Exact(spacing))?;
        }
        Ok(())
    });
    console.json(
        &json!({ "backend": space.name(), "particles": particles.len(), "seconds": seconds }),
    );
    Ok(ExitCode::SUCCESS)
}
