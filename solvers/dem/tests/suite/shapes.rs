//! Grains that are not spheres.

use spelt::ExecSpace;
use spelt_dem::*;

use crate::{
    ENGINES, assert_near, in_space, is_quick, long_tests, on_floor, run, short_tests, step_of,
    steps_in,
};

fn shaped(id: u64, position: [f64; 3], radius: f64) -> Grain {
    Grain { shape: Some(0), ..Grain::sphere(id, position, radius) }
}

/// Those of a grain with a density of 1.
fn mass_and_moments(space: &ExecSpace, solid: Solid, radius: f64) -> Result<(f64, [f64; 3])> {
    let model = Model {
        shapes: vec![Shape::new(solid)],
        ..in_space(Engine::Impulse, Material { density: 1.0, ..Material::default() })
    };
    let (mut simulation, mut moments) =
        (Simulation::new(space, model, &[shaped(1, [0.0; 3], radius)])?, [0.0; 3]);
    for (axis, moment) in moments.iter_mut().enumerate() {
        simulation.edit(|grain| grain.spin = [0, 1, 2].map(|k| f64::from(k == axis)))?;
        *moment = 2.0 * simulation.totals()?.angular_energy;
    }
    Ok((simulation.totals()?.mass, moments))
}

short_tests! {
    fn a_cube_strikes_a_sphere_and_another_cube(space) {
        for engine in ENGINES {
            let model = Model { shapes: vec![Shape::new(Solid::cube(0.02))], ..in_space(engine, Material::default()) };
            let cube = |id, x| shaped(id, [x, 0.001 * id as f64, 0.002 * id as f64], 0.01 * 3f64.sqrt());
            for target in [Grain::sphere(2, [0.02, 0.003, 0.0], 0.01), cube(2, 0.02)] {
                let mut simulation = Simulation::new(space, model.clone(), &[Grain { velocity: [1.0, 0.0, 0.0], ..cube(1, 0.0) }, target])?;
                let before = simulation.totals()?;
                simulation.advance(if is_quick(space) { steps_in(engine, 2e-3) } else { 3 })?;
                let after = simulation.totals()?;
                assert_near(after.momentum[0], before.momentum[0], 1e-5 * before.momentum[0]);
                assert!(after.energy() < before.energy() && simulation.grains()?[1].velocity[0] > 0.0);
            }
        }
    }
}

long_tests! {
    fn a_cube_that_lands_flat_rebounds_whatever_its_spacing(space) {
        for (engine, spacing) in ENGINES.into_iter().flat_map(|engine| [(engine, 0.005), (engine, 0.002)]) {
            let mut model = in_space(engine, Material::default());
            model.shapes.push(Shape { spacing: Some(spacing), ..Shape::new(Solid::cube(0.02)) });
            model.walls.push(Wall::plane([0.0; 3], [0.0, 0.0, 1.0]));
            let cube = Grain { velocity: [0.0, 0.0, -1.0], ..shaped(1, [0.0, 0.0, 0.01001], 0.01 * 3f64.sqrt()) };
            assert_near(run(space, model, &[cube], steps_in(engine, 1e-3))?[0].velocity[2], 0.5, 0.03);
        }
    }

    fn inertia_follows_from_the_solid(space) {
        let (mass, moments) = mass_and_moments(space, Solid::cube(1e-3), 0.5e-3 * 3f64.sqrt())?;
        assert_near(mass, 1e-9, 1e-15);
        moments.into_iter().for_each(|moment| assert_near(moment, 1e-15 / 6.0, 1e-21));

        let (mass, [across, axial, _]) = mass_and_moments(space, Solid::tube(1.0, 3.0, 0.3), 1.5f64.hypot(1.0))?;
        assert_near(mass, std::f64::consts::PI * 0.51 * 3.0, 0.01);
        assert_near(axial / mass, 1.49 / 2.0, 2e-3);
        assert_near(across / mass, 1.49 / 4.0 + 0.75, 2e-3);

        // A ball of radius 1 that is sampled off its centre.
        let distance = |node: usize| [node / 1089, node / 33 % 33, node % 33].map(|k| (0.08 * k as f64 - 1.25).powi(2)).iter().sum::<f64>().sqrt() - 1.0;
        let grid = Samples { file: None, origin: [3.0; 3], spacing: 0.08, nodes: [33; 3], values: (0..33 * 1089).map(distance).collect() };
        let (mass, moments) = mass_and_moments(space, Solid::Grid(grid), 1.0)?;
        assert_near(mass, 4.0 / 3.0 * std::f64::consts::PI, 0.03);
        assert_near(moments[0] / mass, 0.4, 2e-3);
    }

    fn a_stack_of_cubes_stands_on_a_mesh(space) {
        for engine in ENGINES {
            let mut model = on_floor(engine, 2.0 * step_of(engine), Material::default());
            model.shapes.push(Shape::new(Solid::cube(0.02)));
            let corner = |x: f64, y: f64| [x, y, 0.0];
            let triangles = vec![[corner(-1.0, -1.0), corner(1.0, -1.0), corner(1.0, 1.0)], [corner(-1.0, -1.0), corner(1.0, 1.0), corner(-1.0, 1.0)]];
            model.walls[0].surface = Surface::Mesh(triangles);
            let stack = [0, 1, 2].map(|k| shaped(k, [0.002 * k as f64, 0.001 * k as f64, 0.01 + 0.02 * k as f64], 0.01 * 3f64.sqrt()));
            for (after, before) in run(space, model, &stack, steps_in(engine, 0.01))?.iter().zip(stack) {
                (0..3).for_each(|axis| assert_near(after.position[axis], before.position[axis], 2e-5));
            }
        }
    }

    fn a_thin_rim_is_felt_whichever_grain_comes_first(space) {
        for ids in [[1, 2], [2, 1]] {
            let shapes = vec![Shape::new(Solid::tube(0.01, 0.02, 0.002)), Shape::new(Solid::cube(0.1))];
            let model = Model { shapes, ..in_space(Engine::Impulse, Material::default()) };
            // No point of the cube lies on the rim.
            let tube = Grain { velocity: [0.0, -1.0, 0.0], ..shaped(ids[0], [0.0125, 0.0601, 0.0125], 0.01 * 2f64.sqrt()) };
            let mut grains = [tube, Grain { shape: Some(1), is_fixed: true, ..shaped(ids[1], [0.0; 3], 0.05 * 3f64.sqrt()) }];
            grains.sort_by_key(|grain| grain.id);
            assert_near(run(space, model, &grains, 10)?[ids[0] as usize - 1].velocity[1], 0.5, 0.1);
        }
    }
}
