//! The devices and the cluster that a run starts with.

use std::path::PathBuf;

use spelt::ExecSpace;
use spelt_nbody::{Cluster, plummer};

use super::arguments::{Arguments, Benchmark};
use crate::Result;
use crate::console::Console;

/// `first`, and the devices of its back end that follow it: `wanted` in all, or for 0 all that there are.
pub fn spaces(first: ExecSpace, wanted: usize) -> Result<Vec<ExecSpace>> {
    // The number in a CPU's name counts threads. Only a device has memory of its own.
    let (name, is_device) = (first.name().to_owned(), first.limits().memory_bytes.is_some());
    let mut spaces = vec![first];
    if let Some((backend, index)) = name.split_once(':').filter(|_| is_device) {
        let indices = index.parse::<usize>()? + 1..;
        let others =
            indices.map_while(|index| ExecSpace::named(&format!("{backend}:{index}")).ok());
        spaces.extend(others.take(wanted.checked_sub(1).unwrap_or(usize::MAX)));
    }
    if spaces.len() < wanted {
        let found = spaces.len();
        let cause = format!("-g asks for {wanted} devices from {name} on, but there are {found}");
        return Err(format!("{cause}; `spelt devices` lists them").into());
    }
    Ok(spaces)
}

/// The cluster, and the name of its input.
pub fn cluster(
    arguments: &Arguments,
    space: &ExecSpace,
    console: &Console,
) -> Result<(Cluster, PathBuf)> {
    let (mut cluster, name) = match &arguments.input {
        Some(path) => (Cluster::read(path)?, path.clone()),
        None => {
            let standard = arguments.benchmark.unwrap_or(Benchmark::Small);
            let count = arguments.plummer.unwrap_or(standard.particles());
            (plummer(count)?, format!("plummer{count}").into())
        }
    };
    if let Some([least, most]) = arguments.kroupa {
        let suns = cluster.draw_kroupa_masses(least..=most)?;
        console.note(format_args!("Drew {suns:.1} solar masses of stars from {least} to {most}"));
    }
    if arguments.scale {
        let units = cluster.scale_to_nbody_units(space)?;
        console.note(format_args!(
            "Scaled to N-body units: mass {:.6e}, length {:.6e} and time {:.6e} of the input's",
            units.mass, units.length, units.time
        ));
    }
    Ok((cluster, name))
}
