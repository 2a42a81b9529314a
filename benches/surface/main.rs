//! Overland flow: one right-hand side, and whole runs, on the hills.

use spelt::View;
use spelt_benches::{Bench, Outcome};
use spelt_surface::{MM_PER_HOUR, Mesh, Model, Opening, Rhs, Scheme, Simulation, hills};

/// The same model with its cells in no order.
fn shuffled(model: &Model) -> spelt_surface::Result<Model> {
    let mesh = &model.mesh;
    let mut cells: Vec<_> = (0..mesh.cell_count()).collect();
    cells.sort_by_key(|&cell| (cell as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let mut places = vec![0; cells.len()];
    cells.iter().enumerate().for_each(|(place, &cell)| places[cell] = place);
    let moved =
        |old: &Opening| Opening { slot: 3 * places[old.slot / 3] + old.slot % 3, ..old.clone() };
    let triangles = cells.iter().map(|&cell| mesh.triangles()[cell]).collect();
    Ok(Model {
        mesh: Mesh::new(mesh.vertices().to_vec(), triangles, mesh.manning().to_vec())?,
        openings: model.openings.iter().map(moved).collect(),
        gauges: model.gauges.clone(),
        ..Model::new(mesh.clone())
    })
}

/// A rate or a roughness that differs from cell to cell, so that it must be read for each.
fn varied(value: f64, count: usize) -> Vec<f64> {
    (0..count).map(|cell| value * (1.0 + 0.1 * (cell % 3) as f64)).collect()
}

fn right_hand_side(bench: &mut Bench, name: &str, model: &Model, rain: &[f64]) -> Outcome {
    let (mesh, mut rhs) = (&model.mesh, Rhs::new(&bench.space, model)?);
    rhs.set_sources(rain, &vec![0.0; rain.len()])?;
    let volume = rhs.order().arrange(|cell| {
        let [x, y] = mesh.centroid(cell);
        (0.05 + 0.04 * (x / 37.0).sin() * (y / 23.0).cos()) * mesh.area(cell)
    });
    let (volume, mut stages) =
        (View::from_slice(&bench.space, "volume", &volume)?, rhs.stages(mesh)?);
    let (mut alone, mut rate) = (volume.duplicate()?, volume.duplicate()?);
    let has_run =
        bench.time(&format!("rate, {name}"), 1, || Ok(rhs.evaluate(&volume, &mut alone)?))
            & bench.time(&format!("all stages, {name}"), 1, || {
                Ok(rhs.evaluate_all(&volume, &mut rate, &mut stages)?)
            });
    assert!(!has_run || alone.to_vec()? == rate.to_vec()?);
    Ok(())
}

/// One run is long enough to time by itself.
fn whole_run(bench: &Bench, name: &str, model: &Model) -> Outcome {
    for scheme in [Scheme::Diffusive, Scheme::Inertial] {
        let mut model = model.clone();
        model.options.scheme = scheme;
        let mut simulation = Simulation::new(&bench.space, model)?;
        simulation.advance_to(3600.0)?;
        let (progress, balance) = (simulation.progress(), simulation.balance()?);
        assert!(balance.error().abs() < 1e-10);
        println!(
            "{scheme} hour, {name}: {:.3} s, {} steps, {} m³",
            progress.seconds, progress.steps, balance.stored
        );
    }
    Ok(())
}

fn main() -> Outcome {
    let mut bench = Bench::new()?;
    for n in [708, 2237] {
        let (model, cells) = (hills(n)?, 2 * n * n);
        let rain = vec![50.0 * MM_PER_HOUR; cells];
        right_hand_side(&mut bench, &format!("hills {n}"), &model, &rain)?;
        if n == 708 {
            right_hand_side(&mut bench, "hills 708 shuffled", &shuffled(&model)?, &rain)?;
        }
        let (vertices, triangles) =
            (model.mesh.vertices().to_vec(), model.mesh.triangles().to_vec());
        let model = Model { mesh: Mesh::new(vertices, triangles, varied(0.03, cells))?, ..model };
        right_hand_side(&mut bench, &format!("hills {n} varied"), &model, &varied(rain[0], cells))?;
    }
    let n = if bench.is_on_cpu() { 224 } else { 708 };
    let model = hills(n)?;
    whole_run(&bench, &format!("hills {n}"), &model)?;
    whole_run(&bench, &format!("hills {n} shuffled"), &shuffled(&model)?)
}
