//! Bodies that move, against what theory knows of them.

use std::f64::consts::{PI, TAU};

use spelt::backend_tests;
use spelt::prelude::*;
use spelt_vortex::{
    Body, Contour, Motion, Point, Pose, Problem, Result, Scheme, Simulation, Spring, Track, Vortex,
};

fn circle(panels: usize, motion: Motion) -> Result<Body> {
    Ok(Body { motion, ..Body::new(Contour::circle(panels)?) })
}

fn still_fluid(bodies: Vec<Body>, step: f64) -> Problem {
    Problem { bodies, tolerance: 1e-4, ..Problem::new(0.01, step, 10.0, 0.02, 0.02) }
}

/// A flat rotor and a cylinder that swings, inside a ring and near a source.
fn machine() -> Result<Problem> {
    let at = |x| Pose { place: [x, 0.0, 0.0], rate: [0.0; 3] };
    let rotor = Motion::Rotor { inertia: 0.05, spin: 12.0, spin_up: 0.04, torque: 0.1 };
    let rotor = Body {
        motion: rotor,
        start: at(-0.55),
        ..Body::new(Contour::circle(12)?.scaled([1.0, 0.3])?)
    };
    let swing = Body {
        start: at(0.6),
        ..circle(10, Motion::Sine { amplitude: Point::new(0.0, 0.2), period: 1.0 })?
    };
    let ring = Body { is_hollow: true, ..Body::new(Contour::circle(14)?.scaled([4.0; 2])?) };
    let (wake, sources) =
        (vec![[0.0, 1.0, 0.3].into()], vec![[0.0, -1.0, 0.1].into(), [0.3, -1.2, -0.1].into()]);
    Ok(Problem {
        wake,
        sources,
        scheme: Scheme::Linear,
        ..still_fluid(vec![rotor, swing, ring], 0.02)
    })
}

backend_tests! {
    fn circulation_is_kept_and_a_resumed_run_is_the_same(space) {
        let mut whole = Simulation::new(space, machine()?)?;
        let mut state = None;
        for step in 0..5 {
            state = if step == 3 { Some(whole.state()?) } else { state };
            whole.step()?;
            assert!((whole.total_circulation()? - 0.3).abs() < 1e-11, "{step}");
        }
        let mut resumed = Simulation::resume(space, machine()?, state.unwrap())?;
        resumed.step().and(resumed.step())?;
        assert!(resumed.state()? == whole.state()?);
        let [whole, resumed] = [whole, resumed].map(|mut run| run.evaluate().and_then(|flow| run.field(&flow, &[Point::I])));
        assert_eq!(whole?, resumed?);
    }
}

running_tests! {
    fn particles_on_corners_and_in_bodies_do_no_harm(space) {
        let wake = [[0.5, 0.0, 0.1], [0.1, 0.2, 0.2], [0.5, 0.0, 0.3]].map(Vortex::from).to_vec();
        let mut simulation = Simulation::new(space, Problem { wake, ..still_fluid(vec![circle(12, Motion::Fixed)?], 0.01) })?;
        let loads = simulation.step()?[0];
        assert!(loads.pressure.iter().chain(&loads.friction).all(|load| load.is_finite()));
        assert!(simulation.wake().to_vec()?.iter().all(|own| own.position.norm() > 0.48));
        assert!((simulation.total_circulation()? - 0.6).abs() < 1e-13);
    }
}

#[test]
fn a_cylinder_that_is_jerked_has_the_pressure_of_potential_flow() -> Result<()> {
    let track = Track::new(&[(0.0, [0.0; 3]), (10.0, [10.0, 0.0, 0.0])])?;
    let (bodies, step) = (vec![circle(200, Motion::Driven(track))?], 1e-4);
    let problem = Problem { bodies, ..Problem::new(0.0, step, 1.0, 0.01, 0.0) };
    let mut simulation = Simulation::new(&ExecSpace::cpu()?, problem)?;
    let (flow, point) = (simulation.evaluate()?, Point::new(0.6, 0.8));
    let (velocity, pressure) = simulation.field(&flow, &[point])?[0];
    // A dipole of strength R² has just appeared.
    let dipole = (point * point).recip().conj() * 0.25;
    assert!((velocity - dipole).norm() < 1e-3 && (pressure * step - 0.25 * point.re).abs() < 1e-3);
    assert!((flow.loads[0].pressure[0] * step + 0.25 * PI).abs() < 1e-3);
    Ok(())
}

#[test]
fn a_body_that_moves_is_a_stream_that_passes_it() -> Result<()> {
    let track = Track::new(&[(0.0, [0.0; 3]), (10.0, [-10.0, 0.0, 0.0])])?;
    let moving = still_fluid(vec![circle(60, Motion::Driven(track))?], 1e-3);
    let passed =
        Problem { stream: Point::ONE, ..still_fluid(vec![circle(60, Motion::Fixed)?], 1e-3) };
    let [moving, passed] = [moving, passed].map(|problem| -> Result<_> {
        let problem = Problem { tolerance: 1e-10, merging_radius: 0.0, ..problem };
        let mut simulation = Simulation::new(&ExecSpace::cpu()?, problem)?;
        let flow = simulation.step().and(simulation.evaluate())?;
        let point = simulation.poses()[0].centre() + Point::new(0.6, 0.8);
        Ok([
            simulation.field(&flow, &[point])?[0].1,
            flow.loads[0].pressure[0],
            flow.loads[0].friction[0],
        ])
    });
    let (moving, passed) = (moving?, passed?);
    assert!(moving.iter().zip(passed).all(|(a, b)| (a - b).abs() < 2e-3), "{moving:?}, {passed:?}");
    Ok(())
}

#[test]
fn a_source_is_drawn_to_a_cylinder_as_its_images_say() -> Result<()> {
    let sources = vec![[1.0, 0.0, TAU].into()];
    let problem = Problem {
        sources,
        tolerance: 1e-9,
        ..still_fluid(vec![circle(200, Motion::Fixed)?], 0.01)
    };
    let mut simulation = Simulation::new(&ExecSpace::cpu()?, problem)?;
    let (flow, z) = (simulation.evaluate()?, Point::new(-0.3, 0.9));
    let expected = ((z - 1.0).recip() + (z - 0.25).recip() - z.recip()).conj();
    assert!((simulation.field(&flow, &[z])?[0].0 - expected).norm() < 1e-3);
    Ok(())
}

#[test]
fn a_light_body_is_stable_and_converges_with_the_step() -> Result<()> {
    // A tenth of the mass of the fluid that it displaces. With that fluid's, its period is 1.
    let (mass, added) = (0.025 * PI, 0.25 * PI);
    let spring = Spring { mass, damping: 0.0, stiffness: (mass + added) * TAU * TAU };
    let place_after_half_a_period = |steps: u32| -> Result<f64> {
        let start = Pose { place: [0.0, 0.01, 0.0], rate: [0.0; 3] };
        let body = Body { start, ..circle(60, Motion::Sprung([None, Some(spring), None]))? };
        let problem =
            Problem { viscosity: 1e-4, ..still_fluid(vec![body], 0.5 / f64::from(steps)) };
        let mut simulation = Simulation::new(&ExecSpace::cpu()?, problem)?;
        (0..steps).try_for_each(|_| simulation.step().map(drop))?;
        Ok(simulation.poses()[0].place[1])
    };
    let [coarse, fine] = [place_after_half_a_period(25)?, place_after_half_a_period(100)?];
    assert!((fine + 0.01).abs() < 1e-3 && (coarse - fine).abs() < 5e-4, "{coarse}, {fine}");
    Ok(())
}
