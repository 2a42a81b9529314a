//! Grains against each other, in both engines.

use spelt_dem::*;

use crate::{
    ENGINES, GRAVITY, RADIUS, assert_near, ball, in_space, long_tests, on_floor, run, short_tests,
    step_of, steps_in,
};

/// Small spheres all over a large one at the origin, a little apart from it and moving inwards.
fn swarm() -> Vec<Grain> {
    let small = |k: u64| {
        let (z, angle) = (1.0 - (2 * k + 1) as f64 / 80.0, 2.399963 * k as f64);
        let ring = (1.0 - z * z).sqrt();
        let direction = [ring * angle.cos(), ring * angle.sin(), z];
        ball(k + 1, direction.map(|x| 7.0001 * RADIUS * x), direction.map(|x| -x * (1.0 + 0.5 * z)))
    };
    (0..80).map(small).chain([Grain::sphere(0, [0.0; 3], 6.0 * RADIUS)]).collect()
}

short_tests! {
    fn spheres_at_one_place_part(space) {
        for engine in ENGINES {
            let twins = [1, 2].map(|id| ball(id, [0.0; 3], [0.0; 3]));
            let after = run(space, in_space(engine, Material::default()), &twins, 3)?;
            assert!((after[0].position[2] - after[1].position[2]).abs() > 0.0, "{after:?}");
        }
    }

    fn no_contact_of_a_large_grain_is_dropped(space) {
        for engine in ENGINES {
            let mut simulation = Simulation::new(space, in_space(engine, Material::default()), &swarm())?;
            assert_eq!(simulation.contacts(0.01 * RADIUS)?.pairs, 80);
            let before = simulation.totals()?;
            simulation.advance(if engine == Engine::Hertz { 10 } else { 2 })?;
            let (after, grains) = (simulation.totals()?, simulation.grains()?);
            assert_near(after.momentum[2], before.momentum[2], 1e-5 * before.momentum[2].abs());
            assert!(after.energy() < before.energy());
            assert!(grains.iter().zip(swarm()).all(|(now, then)| now.velocity != then.velocity));
        }
    }

    fn grains_that_leave_the_domain_are_counted(space) {
        for engine in ENGINES {
            let mut model = in_space(engine, Material::default());
            model.settings.domain = Some(Domain { lower: [-1.0; 3], upper: [1.0; 3], periodic: [true, false, false] });
            let grains = [ball(1, [0.0, 0.0, -0.999999], [0.0, 0.0, -1.0]), ball(2, [0.999999, 0.0, 0.0], [1.0, 0.0, 0.0])];
            let mut simulation = Simulation::new(space, model, &grains)?;
            let mass = simulation.totals()?.mass / 2.0;
            simulation.advance(2)?;
            let left = simulation.grains()?;
            assert!(left.len() == 1 && left[0].id == 2 && left[0].position[0] < -0.99, "{left:?}");
            assert_near(simulation.progress().removed_mass, mass, 1e-9);
            simulation.edit(|grain| grain.position[1] = 5.0)?;
            simulation.advance(2)?;
            assert_eq!((simulation.count(), simulation.progress().removed), (0, 2));
        }
    }

    fn loads_act_on_their_own_grains(space) {
        for engine in ENGINES {
            let grains = [1.0, 0.0].map(|x| Grain { mass: Some(2.0), ..ball(x as u64, [x, 0.0, 0.0], [0.0; 3]) });
            let mut simulation = Simulation::new(space, in_space(engine, Material::default()), &grains)?;
            let load = Load { force: [4.0, 0.0, 0.0].into(), torque: [0.0, 0.8 * RADIUS * RADIUS, 0.0].into() };
            simulation.loads_mut()?.copy_from_slice(&[load, Load::default()])?;
            simulation.advance(5)?;
            let (time, now) = (simulation.time(), simulation.kinematics()?.to_vec()?);
            assert_near(now[0].velocity.x, 2.0 * time, 1e-6 * time);
            assert_near(now[0].spin.y, time, 1e-6 * time);
            assert_eq!(now[1].velocity.x, 0.0);
        }
    }
}

long_tests! {
    fn restitution_holds_for_all_sizes_places_and_periodic_faces(space) {
        for (engine, ratio, x) in ENGINES.into_iter().flat_map(|engine| [(engine, 1.0, 0.0), (engine, 10.0, 1e6), (engine, 3.0, 0.999)]) {
            let mut model = in_space(engine, Material { restitution: 0.7, ..Material::default() });
            if x == 0.999 {
                model.settings.domain = Some(Domain { lower: [0.0, -1.0, -1.0], upper: [1.0; 3], periodic: [true, false, false] });
            }
            let other = Grain::sphere(2, [x + (1.01 + ratio) * RADIUS, 0.0, 0.0], ratio * RADIUS);
            let after = run(space, model, &[ball(1, [x, 0.0, 0.0], [1.0, 0.0, 0.0]), other], steps_in(engine, 3e-3))?;
            assert_near(after[1].velocity[0] - after[0].velocity[0], 0.7, 3e-3);
            assert_near(after[0].velocity[0] + ratio * ratio * ratio * after[1].velocity[0], 1.0, 1e-5);
        }
    }

    fn single_precision_falls_true_with_tiny_steps_far_away(space) {
        let settings = Settings { gravity: GRAVITY, ..Settings::new(Engine::Hertz, 2e-8) };
        let start = ball(1, [0.0, 0.0, 1e5], [0.0, 0.0, -8.0]);
        let after = run(space, Model::new(settings, Material::default()), &[start], 20_000)?[0];
        assert_near(after.velocity[2] + 8.0, -9.81 * 4e-4, 1e-5);
        assert_near(after.position[2] - 1e5, -8.0 * 4e-4 - 0.5 * 9.81 * 16e-8, 2e-7);
    }

    fn an_elastic_ball_never_bounces_higher(space) {
        let model = on_floor(Engine::Impulse, 1e-3, Material { restitution: 1.0, ..Material::default() });
        let after = run(space, model, &[ball(1, [0.0, 0.0, 0.05], [0.0; 3])], 4000)?[0];
        assert_near(after.position[2] + after.velocity[2].powi(2) / (2.0 * 9.81), 0.05, 1e-5);
    }

    fn rolling_friction_slows_a_ball_steadily(space) {
        for engine in ENGINES {
            let model = on_floor(engine, 5.0 * step_of(engine), Material { rolling_friction: 0.1, ..Material::default() });
            let start = Grain { spin: [0.0, 0.2 / RADIUS, 0.0], ..ball(1, [0.0, 0.0, RADIUS], [0.2, 0.0, 0.0]) };
            let after = run(space, model, &[start], steps_in(engine, 0.1 / 5.0))?[0];
            assert_near(after.velocity[0], 0.2 - 0.1 * 9.81 / 1.4 * 0.1, 1e-3);
        }
    }

    fn a_sleeper_wakes_when_thrown_struck_or_let_down(space) {
        let mut model = on_floor(Engine::Impulse, 1e-3, Material::default());
        model.settings.sleep = true;
        let stack = [ball(1, [0.0, 0.0, RADIUS], [0.0; 3]), ball(2, [0.0, 0.0, 3.0 * RADIUS], [0.0; 3])];
        let asleep = |model: &Model| {
            let mut simulation = Simulation::new(space, model.clone(), &stack)?;
            simulation.advance(100)?;
            assert_eq!(simulation.totals()?.sleepers, 2);
            Ok::<_, Error>(simulation)
        };
        let mut thrown = asleep(&model)?;
        thrown.edit(|grain| grain.velocity[2] = if grain.id == 2 { 1.0 } else { 0.0 })?;
        thrown.advance(10)?;
        assert_near(thrown.grains()?[1].velocity[2], 1.0 - 0.0981, 1e-5);

        let mut struck = asleep(&model)?;
        struck.add(&[ball(3, [-3.0 * RADIUS, 0.0, 3.0 * RADIUS], [1.0, 0.0, 0.0])])?;
        struck.advance(20)?;
        assert_near(struck.grains()?[1].velocity[0], 0.75, 0.1);

        model.walls[0].until = Some(0.11);
        let mut let_down = asleep(&model)?;
        let_down.advance(110)?;
        assert!(let_down.grains()?.iter().all(|grain| grain.velocity[2] < -0.8));
    }
}
