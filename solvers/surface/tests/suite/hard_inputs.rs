//! Inputs on which flood models are known to lose water, freeze or fail.

use approx::assert_relative_eq;
use spelt::backend_tests;
use spelt_surface::physics::closure;
use spelt_surface::{Boundary, Error, Mesh, Model, Scheme, Series, hills};

use crate::{SCHEMES, advance, basin, is_fast, l1_error, opened, start};

fn islands(x: f64, y: f64) -> f64 {
    (0.9 * x).sin() * (0.7 * y).cos()
}

backend_tests! {
    fn a_lake_with_islands_stays_at_rest(space) {
        let mut model = basin([6, 5], 2.0, islands);
        model.initial_depth = model.mesh.bed().iter().map(|bed| (0.2 - bed).max(0.0)).collect();
        assert!(model.initial_depth.contains(&0.0));
        for scheme in SCHEMES {
            let mut simulation = start(space, model.clone(), scheme)?;
            advance(&mut simulation, if is_fast(space) { 600.0 } else { 5.0 })?;
            for (now, before) in simulation.depths()?.iter().zip(&model.initial_depth) {
                assert!((now - before).abs() < 1e-12, "{scheme}: {now} was {before}");
            }
        }
    }

    fn tilted_cells_hold_a_level_lake(space) {
        let mut model = basin([5, 4], 2.0, |x, y| 0.1 * x + 0.03 * y);
        (model.options.has_tilted_cells, model.options.has_tilted_faces) = (true, true);
        for cell in 0..40 {
            let mut corners = model.mesh.corners(cell).map(|corner| corner[2]);
            corners.sort_by(f64::total_cmp);
            let halve = |depth: f64, k| depth + if closure::level(corners, depth + 0.5f64.powi(k)) < 0.55 { 0.5f64.powi(k) } else { 0.0 };
            model.initial_depth[cell] = (1..60).fold(0.0, halve);
        }
        let mut simulation = start(space, model.clone(), Scheme::Inertial)?;
        advance(&mut simulation, 10.0)?;
        assert!(l1_error(&simulation.depths()?, &model.initial_depth) < 1e-10);
        assert_relative_eq!(simulation.heads()?[0], 0.55, epsilon = 1e-10);
    }

    fn a_berm_scales_the_flow(space) {
        for scheme in SCHEMES {
            let passed = |share| -> spelt_surface::Result<f64> {
                let mut model = Model { initial_depth: vec![0.5, 0.0], ..basin([1, 1], 10.0, |_, _| 0.0) };
                model.mesh.set_conveyance(1, share)?;
                let mut simulation = start(space, model, scheme)?;
                advance(&mut simulation, 0.001)?;
                Ok(simulation.depths()?[1])
            };
            assert_eq!(passed(0.0)?, 0.0);
            assert_relative_eq!(passed(0.3)? / passed(1.0)?, 0.3, max_relative = 0.01);
        }
    }

    fn an_outflow_takes_only_what_is_there(space) {
        let in_depths = Boundary::Rating(vec![[0.0, 0.0], [2.0, 1.8]].into());
        for boundary in [Boundary::Flow(Series::constant(0.5)), in_depths] {
            let model = Model { initial_depth: vec![0.05; 4], ..opened(basin([2, 1], 5.0, |x, _| 100.0 + 0.02 * x), 4, boundary) };
            for scheme in SCHEMES {
                let mut simulation = start(space, model.clone(), scheme)?;
                advance(&mut simulation, 200.0)?;
                let balance = simulation.balance()?;
                assert!(balance.stored >= 0.0 && balance.stored < 0.1 * balance.initial, "{balance:?}");
            }
        }
    }

    fn a_high_stage_floods_dry_cells(space) {
        let model = opened(basin([2, 1], 10.0, |x, _| 0.01 * x), 4, Boundary::Stage(Series::constant(4.5)));
        for scheme in SCHEMES {
            let mut simulation = start(space, model.clone(), scheme)?;
            advance(&mut simulation, 300.0)?;
            eprintln!("{:?}", simulation.progress());
            for head in simulation.heads()? {
                assert_relative_eq!(head, 4.5, epsilon = 0.01);
            }
        }
    }

    fn a_closed_basin_ponds_and_keeps_its_water_at_any_tolerance(space) {
        let (size, time) = if is_fast(space) { (24, 3600.0) } else { (3, 300.0) };
        let mut model = Model { openings: Vec::new(), ..hills(size)? };
        for (scheme, tolerance) in [(Scheme::Inertial, 1e-4), (Scheme::Diffusive, 1e-4), (Scheme::Diffusive, 0.05)] {
            model.options.relative_tolerance = tolerance;
            let mut simulation = start(space, model.clone(), scheme)?;
            advance(&mut simulation, time)?;
            let rain = 25.0 * (size * size) as f64 * 0.05 * time / 3600.0;
            assert_relative_eq!(simulation.balance()?.stored, rain, max_relative = 1e-12);
            if is_fast(space) {
                assert_relative_eq!(simulation.depths()?.into_iter().fold(0.0, f64::max), 0.34, epsilon = 0.01);
            }
        }
    }

    fn a_tiny_cell_is_named(space) {
        let model = basin([3, 3], 10.0, |_, _| 0.0);
        let (mut vertices, triangles) = (model.mesh.vertices().to_vec(), model.mesh.triangles().to_vec());
        (vertices[6], vertices[10]) = ([10.01, 10.0, 0.0], [10.01, 10.01, 0.0]);
        let mesh = Mesh::new(vertices, triangles, vec![0.03; 18])?;
        let mut simulation = start(space, Model { initial_depth: vec![1.0; 18], ..Model::new(mesh) }, Scheme::Inertial)?;
        advance(&mut simulation, 0.01)?;
        assert_eq!(simulation.limiting_cell()?, 8);
    }

    fn a_step_that_collapses_is_an_error(space) {
        let model = Model { initial_depth: vec![1e9, 0.0], ..basin([1, 1], 1e-5, |_, _| 0.0) };
        for scheme in SCHEMES {
            let outcome = start(space, model.clone(), scheme)?.advance_to(1.0);
            assert!(matches!(outcome, Err(Error::Stalled { .. })), "{scheme}: {outcome:?}");
        }
    }

    fn map_coordinates_change_nothing(space) {
        let near = hills(3)?;
        let moved = near.mesh.vertices().iter().map(|[x, y, z]| [x + 6e5, y + 5e6, z + 2e3]).collect();
        let mesh = Mesh::new(moved, near.mesh.triangles().to_vec(), near.mesh.manning().to_vec())?;
        let far = Model { mesh, ..near.clone() };
        for scheme in SCHEMES {
            let [mut near, mut far] = [start(space, near.clone(), scheme)?, start(space, far.clone(), scheme)?];
            advance(&mut near, 240.0)?;
            advance(&mut far, 240.0)?;
            assert!(l1_error(&far.depths()?, &near.depths()?) < 1e-6);
        }
    }
}
