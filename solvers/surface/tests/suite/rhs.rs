//! Every stage of the right-hand side against OpenSWMM's kernels.

use approx::assert_relative_eq;
use serde_json::Value;
use spelt::{ExecSpace, View, backend_tests};
use spelt_surface::{Boundary, Mesh, Model, Opening, Result, Rhs, Series, hills};

use crate::{basin, is_fast};

fn list<T: serde::de::DeserializeOwned>(part: &Value, name: &str) -> Vec<T> {
    serde_json::from_value(part[name].clone()).unwrap()
}

fn model(input: &Value) -> Result<Model> {
    let mut mesh =
        Mesh::new(list(input, "vertices"), list(input, "triangles"), list(input, "manning"))?;
    let mut openings = Vec::new();
    for (slot, share) in list(input, "conveyance").into_iter().enumerate() {
        mesh.set_conveyance(slot, share)?;
        let value = |name: &str| input[name][slot].as_f64().unwrap();
        let boundary = match input["bc_type"][slot].as_u64().unwrap() {
            0 => continue,
            1 => Boundary::NormalFlow(value("bc_slope")),
            2 => Boundary::Stage(Series::constant(value("bc_stage"))),
            3 => Boundary::Flow(Series::constant(value("bc_flow"))),
            _ => Boundary::Rating(Series::constant(value("bc_flow"))),
        };
        openings.push(Opening { slot, boundary, group: None });
    }
    let mut model = Model { openings, ..Model::new(mesh) };
    let [dry, limiter, flux] =
        ["dry_depth", "limiter_eps", "dh_eps"].map(|k| input[k].as_f64().unwrap());
    (model.options.dry_depth, model.options.limiter_epsilon, model.options.flux_epsilon) =
        (dry, limiter, flux);
    Ok(model)
}

fn compare(space: &ExecSpace, text: &str) -> Result<()> {
    let case: Value = serde_json::from_str(text).unwrap();
    let (input, model) = (&case["input"], model(&case["input"])?);
    let mut rhs = Rhs::new(space, &model)?;
    let (rain, coupling) = (list::<f64>(input, "rain"), list::<f64>(input, "coupling"));
    let source: Vec<_> = rain.iter().zip(coupling).map(|(a, b)| a + b).collect();
    rhs.set_sources(&source, &list(input, "evap"))?;

    let (order, cells) = (rhs.order(), model.mesh.cell_count());
    let view =
        |name| View::from_slice(space, name, &order.arrange(|k| input[name][k].as_f64().unwrap()));
    let (volume, residual, mut stages) = (view("volume")?, view("r")?, rhs.stages(&model.mesh)?);
    let [mut rate, mut alone, mut diagonal, mut solution] =
        [0; 4].map(|_| View::zeros(space, "out", cells).unwrap());
    rhs.evaluate(&volume, &mut alone)?;
    rhs.evaluate_all(&volume, &mut rate, &mut stages)?;
    rhs.precondition(&volume, &mut diagonal)?;
    rhs.solve(&diagonal, input["gamma"].as_f64().unwrap(), &residual, &mut solution)?;

    let check = |name, found: Vec<f64>| {
        let expected: Vec<Option<f64>> = list(&case["expected"], name);
        let size = expected.iter().flatten().fold(0.0, |size, x| x.abs().max(size));
        assert_eq!(found.len(), expected.len());
        for (k, (found, expected)) in found.into_iter().zip(expected).enumerate() {
            let is_close = expected.is_none_or(|expected| (found - expected).abs() <= 1e-10 * size);
            assert!(is_close, "{name}[{k}] is {found}, not {expected:?}");
        }
    };
    for (name, view) in [
        ("depth", &stages.depth),
        ("head", &stages.head),
        ("dVdt", &rate),
        ("dVdt", &alone),
        ("precond_diag", &diagonal),
        ("precond_z", &solution),
    ] {
        check(name, order.restore(&view.to_vec()?));
    }
    let gradients = [stages.gradient.to_vec()?, stages.limited_gradient.to_vec()?].concat();
    for (name, row) in
        ["grad_x", "grad_y", "grad_x_lim", "grad_y_lim"].into_iter().zip(gradients.chunks(cells))
    {
        check(name, order.restore(row));
    }
    let flux = stages.flux.to_vec()?;
    check(
        "edge_flux",
        (0..3 * cells).map(|slot| flux[slot % 3 * cells + order.place(slot / 3)]).collect(),
    );
    check("vert_head", stages.vertex_order.restore(&stages.vertex_head.to_vec()?));
    Ok(())
}

backend_tests! {
    fn every_stage_matches(space) {
        compare(space, include_str!("../data/rhs_mixed.json"))?;
        compare(space, include_str!("../data/rhs_bare_sqrt.json"))?;
    }

    fn a_tilted_surface_is_found_on_a_mesh_with_distant_neighbours(space) {
        let side = if is_fast(space) { 300 } else { 3 };
        let model = basin([side; 2], 2.0, |_, _| 0.0);
        let (mesh, rhs) = (&model.mesh, Rhs::new(space, &model)?);
        let level = |[x, y]: [f64; 2]| 1.0 + 0.01 * x + 0.02 * y;
        let volume = rhs.order().arrange(|cell| level(mesh.centroid(cell)) * mesh.area(cell));
        let volume = View::from_slice(space, "volume", &volume)?;
        let (mut rate, mut stages) = (volume.duplicate()?, rhs.stages(mesh)?);
        rhs.evaluate_all(&volume, &mut rate, &mut stages)?;

        let is_inner = |point: [f64; 2]| point.iter().all(|x| (1.5..f64::from(2 * side) - 1.5).contains(x));
        let (gradient, heads) = (stages.gradient.to_vec()?, stages.vertex_head.to_vec()?);
        for cell in (0..mesh.cell_count()).filter(|&cell| is_inner(mesh.centroid(cell))) {
            let found = [0, 1].map(|axis| gradient[axis * mesh.cell_count() + rhs.order().place(cell)]);
            assert_relative_eq!(found[..], [0.01, 0.02][..], epsilon = 1e-12);
        }
        for (vertex, &[x, y, _]) in mesh.vertices().iter().enumerate().filter(|(_, at)| is_inner([at[0], at[1]])) {
            assert_relative_eq!(heads[stages.vertex_order.place(vertex)], level([x, y]), epsilon = 1e-12);
        }
    }

    fn the_benchmark_has_its_checksum(space) {
        let model = hills(50)?;
        let (mesh, mut rhs) = (&model.mesh, Rhs::new(space, &model)?);
        rhs.set_sources(&[50.0 * spelt_surface::MM_PER_HOUR; 5000], &[0.0; 5000])?;
        let volume = rhs.order().arrange(|cell| {
            let [x, y] = mesh.centroid(cell);
            (0.05 + 0.04 * (x / 37.0).sin() * (y / 23.0).cos()) * mesh.area(cell)
        });
        let mut rate = View::zeros(space, "rate", 5000)?;
        rhs.evaluate(&View::from_slice(space, "volume", &volume)?, &mut rate)?;
        let sum: f64 = rate.to_vec()?.iter().map(|rate| rate.abs()).sum();
        assert!((sum - 411.3476805453).abs() < 1e-8, "{sum}");
    }
}
