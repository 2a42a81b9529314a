//! Every quantity of a first step, against VM2D's.

use std::f64::consts::{FRAC_PI_6, TAU};

use spelt::prelude::*;
use spelt_vortex::{Flow, Result, Scheme, Simulation};

use crate::{Expected, is_slow, reference};

fn check_panels(case: &str, simulation: &Simulation, flow: &Flow) {
    let (expected, count) = (Expected::read(case, "panels"), simulation.panels().len());
    expected.check_points(["x0", "y0"], simulation.panels().iter().map(|panel| panel.from), 1e-8);
    expected.check("rhs0", flow.right_side[..count].iter().copied(), 1e-8);
    if simulation.problem().scheme == Scheme::Linear {
        expected.check("rhs1", flow.right_side[count..2 * count].iter().copied(), 1e-8);
    }
    expected.check("gamma0", flow.sheet.iter().map(|sheet| sheet[0]), 1e-8);
    expected.check("gamma1", flow.sheet.iter().map(|sheet| sheet[1]), 1e-8);
    expected.check("friction", flow.frictions.iter().copied(), 1e-8);
}

fn check_loads(case: &str, flow: &Flow) {
    for (k, loads) in flow.loads.iter().enumerate() {
        let expected = Expected::read(case, &format!("forces-airfoil-{k}"));
        for (names, found) in
            [(&["Fx", "Fy", "Mz"][..], loads.pressure), (&["Ftaux", "Ftauy"], loads.friction)]
        {
            for (name, found) in names.iter().zip(found) {
                let [expected, scale] = [name, &names[0]].map(|name| expected.column(name)[0]);
                assert!(
                    (found - expected).abs() <= 1e-8 * scale.abs(),
                    "{name}: {found} for {expected}"
                );
            }
        }
    }
}

fn check_particles(case: &str, simulation: &Simulation, flow: &Flow) -> Result<()> {
    let (expected, moves) = (Expected::read(case, "particles"), flow.particles().to_vec()?);
    let moves = moves.iter();
    expected.check_points(["x", "y"], moves.clone().map(|own| own.particle.position), 1e-9);
    expected.check("gamma", moves.clone().map(|own| own.particle.circulation), 1e-9);
    expected.check_points(
        ["u", "v"],
        moves.clone().map(|own| own.convection - simulation.stream()),
        1e-9,
    );
    for (found, expected) in flow.spacings().to_vec()?.into_iter().zip(expected.column("eps_star"))
    {
        assert!((found - expected).abs() < 1e-9 * expected, "{found} for {expected}");
    }
    expected.check("I0", moves.clone().map(|own| own.walls.area), 1e-9);
    expected.check("I1", moves.clone().map(|own| own.neighbours.plain), 1e-9);
    expected.check_points(["I2x", "I2y"], moves.clone().map(|own| own.neighbours.directed), 1e-9);
    expected.check_points(["I3x", "I3y"], moves.clone().map(|own| own.walls.repulsion), 1e-9);
    expected.check_points(["wx", "wy"], moves.map(|own| own.diffusion), 1e-8);

    let expected = Expected::read(case, "points");
    let field = simulation.field(flow, &expected.points(["x", "y"]))?;
    expected.check_points(["Vx", "Vy"], field.iter().map(|at| at.0), 1e-9);
    expected.check("P", field.iter().map(|at| at.1), 1e-8);
    Ok(())
}

fn begin(space: &ExecSpace, case: &str) -> Result<(Simulation, Flow)> {
    let mut simulation = Simulation::new(space, reference(case)?)?;
    simulation.evaluate().map(|flow| (simulation, flow))
}

fn whole_step(space: &ExecSpace, case: &str) -> Result<()> {
    let (mut simulation, flow) = begin(space, case)?;
    check_panels(case, &simulation, &flow);
    check_particles(case, &simulation, &flow)?;
    check_loads(case, &flow);
    simulation.advance(flow)?;
    let through = Expected::read(case, "through");
    let absorbers =
        simulation.absorbed().iter().enumerate().filter(|(_, absorbed)| **absorbed != 0.0);
    through.check("panel", absorbers.clone().map(|(j, _)| j as f64), 0.0);
    through.check("gamma_through", absorbers.map(|(_, absorbed)| *absorbed), 1e-8);
    // Other pairs merge here, so only the total is the same.
    let expected = Expected::read(case, "after").column("gamma");
    let (wake, strength) =
        (simulation.wake().to_vec()?, expected.iter().map(|x| x.abs()).sum::<f64>());
    assert!(
        (wake.iter().map(|own| own.circulation).sum::<f64>() - expected.iter().sum::<f64>()).abs()
            < 1e-8 * strength
    );
    assert!(
        wake.len().abs_diff(expected.len()) < expected.len() / 20,
        "{} for {}",
        wake.len(),
        expected.len()
    );
    Ok(())
}

fn boundary_equation(space: &ExecSpace, case: &str) -> Result<(Simulation, Flow)> {
    let (simulation, flow) = begin(space, case)?;
    check_panels(case, &simulation, &flow);
    Ok((simulation, flow))
}

/// The cases that take an interpreter minutes.
fn larger_cases(space: &ExecSpace) -> Result<()> {
    let (simulation, flow) = begin(space, "cloud")?;
    check_particles("cloud", &simulation, &flow)?;
    whole_step(space, "step_linear")?;
    check_loads("potential_two_bodies", &boundary_equation(space, "potential_two_bodies")?.1);

    let (simulation, flow) = boundary_equation(space, "ellipse")?;
    let potential = |corner: usize| 0.75 * (TAU * corner as f64 / 100.0 - FRAC_PI_6).cos();
    let exact = |j: usize| potential(j + 1) - potential(j);
    let miss =
        (0..100).map(|j| (flow.sheet[j][0] * simulation.panels()[j].length() - exact(j)).abs());
    assert!(miss.sum::<f64>() <= 4e-4 * (0..100).map(|j| exact(j).abs()).sum::<f64>());
    Ok(())
}

running_tests! {
    fn a_whole_step_in_the_constant_scheme(space) {
        whole_step(space, "step_const")?;
    }

    fn a_spline_is_cut_into_panels(space) {
        boundary_equation(space, "spline_body")?;
    }

    fn a_cloud_and_the_linear_scheme(space) {
        if !is_slow(space) {
            larger_cases(space)?;
        }
    }

    #[ignore = "slow"]
    fn a_cloud_and_the_linear_scheme_on_slow_back_ends(space) {
        if is_slow(space) {
            larger_cases(space)?;
        }
    }
}
