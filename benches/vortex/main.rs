//! The vortex tree's sums on the two standard clouds.

use std::f64::consts::TAU;

use spelt::View;
use spelt_benches::{Bench, Outcome};
use spelt_vortex::{Panel, Point, Tree, clouds};

const CORE: f64 = 1e-6;
const PANELS: usize = 2000;

fn main() -> Outcome {
    let mut bench = Bench::new()?;
    let space = bench.space.clone();
    let corner = |k: usize| Point::from_polar(0.5, TAU * k as f64 / PANELS as f64);
    let circle = View::from_fn(&space, "circle", PANELS, |k: usize| Panel {
        from: corner(k),
        to: corner(k + 1),
    })?;
    for count in [100_000, 1_000_000] {
        for (name, cloud) in
            [("uniform", clouds::uniform(count)), ("street", clouds::street(count))]
        {
            let particles = View::from_slice(&space, "particles", &cloud)?;
            for tolerance in [1e-3, 1e-6, 1e-9] {
                bench.time(
                    &format!("{name} {count}, tree, velocity and spacing to {tolerance:e}"),
                    1,
                    || {
                        let tree = Tree::new(&particles, CORE, tolerance)?;
                        Ok(tree.velocities().and(tree.spacings()).map(drop)?)
                    },
                );
            }
            let tree = Tree::new(&particles, CORE, 1e-6)?;
            let spacings = tree.spacings()?;
            bench.time(&format!("{name} {count}, diffusion"), 1, || {
                Ok(tree.diffusion(&spacings, 0.0).map(drop)?)
            });
            bench.time(&format!("{name} {count}, panels"), 1, || {
                Ok(tree.panel_moments(&circle).map(drop)?)
            });
        }
    }
    Ok(())
}
