//! The impulse engine against exact answers.

use std::collections::BTreeMap;

use serde::Deserialize;
use spelt::ExecSpace;
use spelt_dem::*;

use crate::{is_quick, short_tests};

#[derive(Deserialize)]
struct Case {
    name: String,
    input: Input,
    expect: BTreeMap<String, Vec<Vec<f64>>>,
    tol: f64,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Input {
    x: Vec<[f64; 3]>,
    v: Vec<[f64; 3]>,
    w: Vec<[f64; 3]>,
    r: Vec<f64>,
    m: Vec<f64>,
    planes: Vec<[f64; 6]>,
    g: [f64; 3],
    e: f64,
    beta: f64,
    mu: f64,
    dt: Option<f64>,
    steps: u64,
    relax: u64,
    iters: Option<[u32; 2]>,
    r#box: Option<Periodic>,
    shape: Option<(String, f64)>,
    inertia: Vec<[f64; 3]>,
}

#[derive(Deserialize)]
struct Periodic {
    origin: [f64; 3],
    extent: [f64; 3],
    periodic: [bool; 3],
}

fn solve(space: &ExecSpace, input: &Input, precision: Precision) -> Result<Vec<Grain>> {
    let [position, velocity] = input.iters.unwrap_or([12, 8]);
    let domain = input.r#box.as_ref().map(|&Periodic { origin, extent, periodic }| Domain {
        lower: origin,
        upper: [0, 1, 2].map(|axis| origin[axis] + extent[axis]),
        periodic,
    });
    let settings = Settings {
        precision,
        gravity: input.g,
        domain,
        sweeps: Sweeps { position, velocity, ..Sweeps::default() },
        ..Settings::new(Engine::Impulse, input.dt.unwrap_or(1.0))
    };
    let material = Material {
        restitution: input.e,
        tangential_restitution: input.beta,
        friction: input.mu,
        ..Material::default()
    };
    let mut model = Model::new(settings, material);
    model
        .walls
        .extend(input.planes.iter().map(|&[x, y, z, a, b, c]| Wall::plane([x, y, z], [a, b, c])));
    let ball = Solid::Sphere { radius: 1.0, centre: [0.0; 3] };
    model.shapes.extend(input.shape.iter().map(|(_, half)| Shape::new(Solid::cube(2.0 * half))));
    model.shapes.extend(
        input
            .inertia
            .iter()
            .map(|&moments| Shape { inertia: Some(moments), ..Shape::new(ball.clone()) }),
    );

    let radius = input.shape.as_ref().map_or(1.0, |(_, half)| half * 3f64.sqrt());
    let grain = |(i, &x): (usize, _)| Grain {
        velocity: input.v.get(i).copied().unwrap_or_default(),
        spin: input.w.get(i).copied().unwrap_or_default(),
        mass: Some(input.m.get(i).copied().unwrap_or(1.0)),
        shape: (!model.shapes.is_empty()).then_some(0),
        ..Grain::sphere(i as u64, x, input.r.get(i).copied().unwrap_or(radius))
    };
    let grains: Vec<_> = input.x.iter().enumerate().map(grain).collect();
    let mut simulation = Simulation::new(space, model, &grains)?;
    (0..input.relax).try_for_each(|_| simulation.relax())?;
    simulation.advance(input.steps)?;
    simulation.grains()
}

/// Checks each case that `is_wanted`, and tells of all that fail.
fn check(
    space: &ExecSpace,
    precision: Precision,
    is_wanted: impl Fn(&Input) -> bool,
) -> Result<()> {
    let cases: Vec<Case> = serde_json::from_str(include_str!("../data/rigid_cases.json")).unwrap();
    let mut failures = Vec::new();
    for case in cases.iter().filter(|case| is_wanted(&case.input)) {
        let grains = solve(space, &case.input, precision)?;
        for (quantity, expected) in &case.expect {
            let found = grains.iter().flat_map(|grain| match quantity.as_str() {
                "x" => &grain.position[..],
                "v" => &grain.velocity[..],
                "w" => &grain.spin[..],
                _ => &grain.orientation[..],
            });
            assert_eq!(grains.len(), expected.len());
            let errors = found
                .zip(expected.iter().flatten())
                .map(|(found, expected)| (found - expected).abs());
            let error = errors.max_by(f64::total_cmp).unwrap();
            if error > case.tol || error.is_nan() {
                failures.push(format!("{}: {quantity} is off by {error:.1e}", case.name));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
    Ok(())
}

short_tests! {
    fn short_cases_are_exact(space) {
        check(space, Precision::Single, |input| input.steps <= 5)?;
    }

    fn long_cases_are_exact(space) {
        if is_quick(space) {
            check(space, Precision::Single, |input| input.steps > 5)?;
        }
    }

    fn all_cases_are_exact_in_double_precision(space) {
        check(space, Precision::Double, |input| is_quick(space) || input.relax > 0)?;
    }
}
