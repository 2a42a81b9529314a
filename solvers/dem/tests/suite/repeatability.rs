//! The same bits everywhere, however a run is submitted or broken off.

use spelt::{ExecSpace, Submit};
use spelt_dem::*;

use crate::{ENGINES, is_quick, short_tests};

/// A small lattice that is thrown at the floor. If `is_rich`, it has all that takes another path.
fn thrown(space: &ExecSpace, engine: Engine, is_rich: bool) -> Result<Simulation> {
    let pour = Pour { cells: [2, 2, 3] };
    let (mut model, mut grains) = (pour.model(engine), pour.grains());
    for grain in &mut grains {
        grain.position = grain.position.map(|x| 0.85 * x);
        grain.velocity[2] -= 1.0;
    }
    if is_rich {
        model.materials.push(Material { rolling_friction: 0.2, ..Material::default() });
        model.shapes.push(Shape { spacing: Some(1.0), ..Shape::new(Solid::cube(1.0)) });
        model.walls[0].movement.velocity[2] = 0.1;
        model.settings.growth = Some(Growth { start: 0.99, rate: 2.0 });
        grains.iter_mut().skip(1).for_each(|grain| grain.material = 1);
        grains[1].shape = Some(0);
    }
    Simulation::new(space, model, &grains)
}

fn steps(space: &ExecSpace, engine: Engine) -> u64 {
    (if engine == Engine::Hertz { 41 } else { 3 }) * if is_quick(space) { 20 } else { 1 }
}

short_tests! {
    fn every_way_gives_the_bits_of_one_thread(space) {
        for (engine, is_rich) in ENGINES.into_iter().flat_map(|engine| [(engine, false), (engine, true)]) {
            let mut reference = thrown(&ExecSpace::cpu_with_threads(1)?, engine, is_rich)?;
            reference.advance(steps(space, engine))?;
            assert!(reference.contacts(1e-5)?.pairs > 0);
            let ways = [None, Some(Submit::Launches), Some(Submit::Native), Some(Submit::Fused)];
            for way in ways.into_iter().take(if is_rich { 1 } else { 4 }) {
                let mut simulation = thrown(space, engine, is_rich)?;
                if matches!(simulation.submit_as(way), Err(Error::Backend(spelt::Error::Recording(_)))) && way != Some(Submit::Launches) {
                    assert!(!space.name().starts_with("cuda"), "CUDA has every way");
                    continue;
                }
                simulation.advance(steps(space, engine))?;
                assert_eq!(simulation.grains()?, reference.grains()?, "{engine:?}, {way:?}");
            }
        }
    }

    fn grains_that_are_added_in_place_go_on_as_in_a_new_engine(space) {
        for engine in ENGINES {
            let batch = |k: u64| [Grain { velocity: [0.0, 0.0, -1.0], ..Grain::sphere(100 + k, [0.003 + 0.006 * k as f64, 0.006, 0.018], Pour::RADIUS) }];
            let mut roomy = thrown(space, engine, false)?;
            roomy.add(&batch(0))?;
            roomy.advance(steps(space, engine))?;
            let mut tight = Simulation::restore(space, roomy.save()?)?;
            for simulation in [&mut roomy, &mut tight] {
                simulation.add(&batch(1))?;
                assert!(simulation.add(&batch(1)).is_err());
                simulation.advance(steps(space, engine))?;
            }
            assert_eq!((roomy.count(), roomy.grains()?), (26, tight.grains()?), "{engine:?}");
        }
    }

    fn a_restored_state_goes_on_alike(space) {
        for (engine, is_rich) in ENGINES.into_iter().flat_map(|engine| [(engine, false), (engine, true)]) {
            let mut unbroken = thrown(space, engine, is_rich)?;
            unbroken.advance(steps(space, engine))?;
            let mut restored = Simulation::restore(space, unbroken.save()?)?;
            unbroken.advance(steps(space, engine))?;
            restored.advance(steps(space, engine))?;
            assert_eq!(restored.grains()?, unbroken.grains()?, "{engine:?}");
        }
    }
}
