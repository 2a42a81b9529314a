//! Multilevel stabilisation.

use spelt::ExecSpace;
use spelt_dem::*;

use crate::{RADIUS, assert_near, ball, long_tests, on_floor, short_tests};

fn with_cycles(mut model: Model, multilevel: u32) -> Model {
    model.settings.sweeps = Sweeps { one_sided: 0, multilevel, ..Sweeps::default() };
    model
}

fn column(count: u64) -> Vec<Grain> {
    (0..count).map(|k| ball(k, [0.0, 0.0, (2 * k + 1) as f64 * RADIUS], [0.0; 3])).collect()
}

short_tests! {
    fn a_push_crosses_a_falling_chain_in_one_step_and_momentum_is_kept(space) {
        let (count, dt) = (48, 1e-3);
        let pushed = |space: &ExecSpace, cycles| {
            let model = Model { walls: Vec::new(), ..on_floor(Engine::Impulse, dt, Material::default()) };
            let mut simulation = Simulation::new(space, with_cycles(model, cycles), &column(count))?;
            let (mut loads, mass) = (vec![Load::default(); count as usize], simulation.totals()?.mass);
            loads[0].force.z = 3.0 * mass;
            simulation.loads_mut()?.copy_from_slice(&loads)?;
            simulation.advance(1)?;
            assert_near(simulation.totals()?.momentum[2] / mass, (3.0 - 9.81) * dt, 1e-8);
            simulation.grains()
        };
        let share_at_top = |grains: &[Grain]| (grains[47].velocity[2] / dt + 9.81) / 3.0;
        let (joined, plain) = (pushed(space, 2)?, pushed(&ExecSpace::cpu()?, 0)?);
        assert_near(share_at_top(&plain), 0.0, 0.01);
        assert_near(share_at_top(&joined), 1.0, 0.5);
        assert_eq!(joined, pushed(&ExecSpace::cpu_with_threads(1)?, 2)?);
    }
}

long_tests! {
    fn a_tall_column_stands_and_weighs_on_the_floor(space) {
        let model = with_cycles(on_floor(Engine::Impulse, 1e-3, Material::default()), 4);
        let mut simulation = Simulation::new(space, model, &column(60))?;
        for _ in 0..3 {
            simulation.advance(100)?;
            assert_near(simulation.grains()?[59].position[2], 119.0 * RADIUS, 0.05 * RADIUS);
        }
        let weight = 9.81 * simulation.totals()?.mass;
        assert_near(-simulation.wall_loads()?[0].force.z, weight, 0.02 * weight);
    }

    fn a_bed_comes_to_rest(space) {
        let pour = Pour { cells: [3, 3, 6] };
        let mut simulation = Simulation::new(space, with_cycles(pour.model(Engine::Impulse), 2), &pour.grains())?;
        simulation.advance(1500)?;
        let settled = Quality::of(&mut simulation, Pour::RADIUS)?;
        assert!(settled.ov_max < 1e-3 && settled.ke < 1e-5, "{settled}");
    }
}
