//! The vortex tree's sums on the two standard clouds, and a whole step.

use spelt::View;
use spelt_benches::{Bench, Outcome};
use spelt_vortex::{Body, Contour, Pose, Simulation, Tree, clouds};

const CORE: f64 = 1e-6;

fn main() -> Outcome {
    let mut bench = Bench::new()?;
    let space = bench.space.clone();
    let circle = Body::new(Contour::circle(2000)?).panels(Pose::default());
    let circle = View::from_slice(&space, "circle", &circle)?;
    for count in [100_000, 1_000_000, 2_000_000] {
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
        // Merging thins the street, so each timing starts afresh, and takes steps 2 to 7.
        let restart = |simulation: &mut Option<Simulation>| {
            let fresh = simulation.insert(Simulation::new(&space, clouds::street_problem(count)?)?);
            Ok(fresh.step().and(fresh.step()).map(drop)?)
        };
        bench.time_after(
            &format!("street {count}, whole step"),
            6,
            &mut None,
            restart,
            |simulation| {
                Ok(simulation
                    .iter_mut()
                    .try_for_each(|own| (0..6).try_for_each(|_| own.step().map(drop)))?)
            },
        );
    }
    Ok(())
}
