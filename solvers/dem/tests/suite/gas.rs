//! Many grains with no gravity.

use std::f64::consts::PI;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use spelt_dem::*;

use crate::{assert_near, long_tests};

fn example(name: &str) -> Result<Scene> {
    let text = EXAMPLES.iter().find(|example| example.0 == name).unwrap().1;
    Scene::parse(text, Path::new(name), Overrides::default())
}

long_tests! {
    fn a_free_gas_cools_as_haff_and_enskog_say(space) {
        let (mut scene, restitution, diameter) = (example("packing")?, 0.9, 0.6);
        (scene.plan.packing, scene.model.settings.growth) = (None, None);
        (scene.plan.insertions[0].sizes[0][0], scene.model.materials[0].restitution) = (0.5 * diameter, restitution);
        let mut run = Run::start(space, scene, None)?;
        let simulation = run.simulation();
        simulation.set_thermostat(None)?;
        let (before, filling) = (simulation.totals()?, simulation.solid_fraction().unwrap());
        simulation.advance(1000)?;

        let (after, temperature) = (simulation.totals()?, before.linear_energy / 1500.0);
        let contact = (1.0 - 0.5 * filling) / (1.0 - filling).powi(3);
        let rate = 4.0 / 3.0 * (PI * temperature).sqrt() * (1.0 - restitution * restitution) * 1000.0 / 729.0 * diameter * diameter * contact;
        assert_near(after.linear_energy / before.linear_energy * (1.0 + 0.5 * rate * simulation.time()).powi(2), 1.0, 0.1);
        (0..3).for_each(|axis| assert_near(after.momentum[axis], before.momentum[axis], 1e-3));
    }

    #[ignore = "some ten seconds"]
    fn equal_spheres_jam_at_random_close_packing(space) {
        let mut run = Run::start(space, example("packing")?, None)?;
        run.complete(&AtomicBool::new(false), |event| assert!(matches!(event, Event::Reached(_)), "{event:?}"))?;
        let simulation = run.simulation();
        let (filling, diameter) = (simulation.solid_fraction().unwrap(), simulation.progress().scale);
        let contacts = simulation.contacts(0.002 * diameter)?;
        eprintln!("solid fraction {filling}, {contacts:?}");
        assert!((0.63..0.645).contains(&filling) && contacts.max_overlap < 0.006 * diameter);
        assert_near(contacts.pairs as f64 / 500.0, 6.0, 0.5);
    }
}
