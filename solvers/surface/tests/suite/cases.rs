//! Whole runs against OpenSWMM and against theory.
//!
//! A slow back end takes the first and the last stretch of a run, and must match the CPU's bits there.

use std::path::Path;

use approx::assert_relative_eq;
use spelt::{ExecSpace, backend_tests};
use spelt_io::TextFile;
use spelt_surface::formats::inp;
use spelt_surface::{
    Boundary, Gauge, MM_PER_HOUR, Model, Result, Scheme, Series, Simulation, hills,
};

use crate::{advance, is_fast, l1_error, start};

fn column(table: &str, k: usize) -> Vec<f64> {
    table.lines().skip(1).map(|line| line.split(',').nth(k).unwrap().parse().unwrap()).collect()
}

pub fn parse(text: &str) -> Result<Model> {
    Ok(inp::parse(
        &TextFile::from_bytes("case.inp", text.as_bytes()),
        Path::new("."),
        Default::default(),
    )?
    .model)
}

macro_rules! results {
    ($name:literal) => {
        [
            include_str!(concat!("../data/", $name, "_series.csv")),
            include_str!(concat!("../data/", $name, "_depth.csv")),
        ]
    };
}

/// The original's routing step in these cases.
const WINDOW: f64 = 10.0;

/// Advances `simulation`, which is on the CPU unless `space` is fast, and puts it on `space` for the
/// last seconds if they are `is_checked`.
fn reach(
    space: &ExecSpace,
    simulation: &mut Simulation,
    time: f64,
    is_checked: bool,
) -> Result<()> {
    if is_fast(space) || !is_checked {
        return advance(simulation, time);
    }
    advance(simulation, time - 2.0 * WINDOW)?;
    let mut slow = Simulation::resume(space, simulation.model().clone(), simulation.state()?)?;
    advance(&mut slow, time)?;
    advance(simulation, time)?;
    assert_eq!(slow.depths()?, simulation.depths()?);
    assert_eq!(slow.balance()?, simulation.balance()?);
    if time == simulation.model().duration {
        *simulation = slow;
    }
    Ok(())
}

fn start_fast(space: &ExecSpace, model: Model, scheme: Scheme) -> Result<Simulation> {
    start(&if is_fast(space) { space.clone() } else { ExecSpace::cpu()? }, model, scheme)
}

fn peak(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |peak, x| x.abs().max(peak))
}

/// How far a run is from the original's: in volume and in outflow, as shares of their peaks at the
/// worst sample, and in its final depths. `go_to` advances it to a sample.
fn deviations(
    simulation: &mut Simulation,
    [series, depths]: [&str; 2],
    mut go_to: impl FnMut(&mut Simulation, f64) -> Result<()>,
) -> Result<[f64; 3]> {
    let scheme = simulation.model().options.scheme;
    let k = usize::from(scheme == Scheme::Inertial);
    let [times, volumes, outflows] = [0, 1 + 2 * k, 2 + 2 * k].map(|k| column(series, k));
    let (mut volume, mut outflow) = (0f64, 0f64);
    for (row, &time) in times.iter().enumerate() {
        go_to(simulation, time)?;
        volume = volume.max((simulation.balance()?.stored - volumes[row]).abs() / peak(&volumes));
        outflow = outflow.max((net_outflow(simulation)? - outflows[row]).abs() / peak(&outflows));
    }
    let depth = l1_error(&simulation.depths()?, &column(depths, 1 + k));
    eprintln!("{scheme}: volume {volume:.1e}, outflow {outflow:.1e}, depth {depth:.1e}");
    Ok([volume, outflow, depth])
}

fn net_outflow(simulation: &Simulation) -> Result<f64> {
    Ok(simulation.opening_flows()?.iter().sum())
}

/// Runs a scheme, and shows `look` each sample.
fn follow(
    space: &ExecSpace,
    (model, scheme): (&Model, Scheme),
    results: [&str; 2],
    mut look: impl FnMut(&Simulation) -> Result<()>,
) -> Result<[f64; 3]> {
    let (first, last) = (column(results[0], 0)[0], model.duration);
    deviations(&mut start_fast(space, model.clone(), scheme)?, results, |simulation, time| {
        reach(space, simulation, time, time == first || time == last)?;
        look(simulation)
    })
}

fn follow_both(
    space: &ExecSpace,
    model: &Model,
    results: [&str; 2],
    mut look: impl FnMut(&Simulation) -> Result<()>,
) -> Result<()> {
    let [volume, outflow, depth] = follow(space, (model, Scheme::Diffusive), results, &mut look)?;
    assert!(volume < 0.002 && outflow < 0.01 && depth < 1e-3);
    assert!(follow(space, (model, Scheme::Inertial), results, look)?[0] < 0.05);
    Ok(())
}

fn five_boundaries() -> Result<(Model, [&'static str; 2])> {
    Ok((parse(include_str!("../data/five_boundaries.inp"))?, results!("five_boundaries")))
}

/// Sets each of `model`'s rated openings to the flow that its curve now gives, as the original does
/// for each window.
fn hold_ratings(model: &Model, simulation: &mut Simulation) -> Result<()> {
    let heads = simulation.heads()?;
    for opening in &model.openings {
        if let Boundary::Rating(curve) = &opening.boundary {
            let flow = Series::constant(curve.linear(heads[opening.slot / 3]));
            simulation.set_boundary(opening.slot, Boundary::Flow(flow))?;
        }
    }
    Ok(())
}

fn is_at(simulation: &Simulation, scheme: Scheme, time: f64) -> bool {
    (simulation.model().options.scheme, simulation.progress().time) == (scheme, time)
}

backend_tests! {
    fn five_boundaries_diffusive(space) {
        let (model, results) = five_boundaries()?;
        let [volume, _, depth] = follow(space, (&model, Scheme::Diffusive), results, |_| Ok(()))?;
        assert!(volume < 0.002 && depth < 1e-3);

        // The original's outflow at an instant is that of a rating which lags by a window.
        let mut held = start_fast(space, model.clone(), Scheme::Diffusive)?;
        let [volume, outflow, depth] = deviations(&mut held, results, |simulation, time| {
            while simulation.progress().time < time {
                hold_ratings(&model, simulation)?;
                advance(simulation, simulation.progress().time + WINDOW)?;
            }
            Ok(())
        })?;
        assert!(volume < 0.002 && outflow < 0.01 && depth < 1e-3);
    }

    fn five_boundaries_inertial(space) {
        // The original's inertial scheme ignores berms.
        let (model, results) = five_boundaries()?;
        let mut level = model.clone();
        (0..3 * model.mesh.cell_count()).try_for_each(|slot| level.mesh.set_conveyance(slot, 1.0))?;
        assert!(follow(space, (&level, Scheme::Inertial), results, |_| Ok(()))?[0] < 0.05);

        // So they are held to what they keep back in its diffusive scheme.
        let stored = |model: &Model, scheme| -> Result<f64> {
            let mut simulation = start_fast(space, model.clone(), scheme)?;
            reach(space, &mut simulation, model.duration, true)?;
            Ok(simulation.balance()?.stored)
        };
        let expected = column(results[0], 1)[14] - stored(&level, Scheme::Diffusive)?;
        let kept_back = stored(&model, Scheme::Inertial)? - stored(&level, Scheme::Inertial)?;
        assert_relative_eq!(kept_back, expected, max_relative = 0.05);
    }

    fn light_rain_leaves_a_plane_without_surges(space) {
        let mut plane = parse(include_str!("../data/plane.inp"))?;
        for (rate, moving_depth) in [(2.0, 0.0), (50.0, 0.0), (2.0, 0.003), (10.0, 0.003), (50.0, 0.003), (10.0, 0.01)] {
            plane.gauges = vec![Gauge { rates: Series::constant(rate * MM_PER_HOUR), place: None }];
            plane.options.moving_depth = moving_depth;
            let mut simulation = start_fast(space, plane.clone(), Scheme::Inertial)?;
            let mut shares = Vec::new();
            for minute in 1..=240 {
                reach(space, &mut simulation, 60.0 * f64::from(minute), minute == 240)?;
                shares.push(net_outflow(&simulation)? / (800.0 * rate * MM_PER_HOUR));
            }
            assert!(peak(&shares) < 1.005 && shares[239] > 0.995, "{shares:.3?}");
        }
    }

    fn plane(space) {
        follow_both(space, &parse(include_str!("../data/plane.inp"))?, results!("plane"), |simulation| {
            if is_at(simulation, Scheme::Diffusive, 1800.0) {
                assert_relative_eq!(net_outflow(simulation)?, 800.0 * 0.05 / 3600.0, max_relative = 1e-3);
                assert_relative_eq!(simulation.balance()?.stored, 6.737, max_relative = 1e-3);
            }
            Ok(())
        })?;
    }

    fn v_catchment(space) {
        let model = parse(include_str!("../data/vcatchment.inp"))?;
        follow_both(space, &model, results!("vcatchment"), |simulation| {
            if is_at(simulation, Scheme::Diffusive, 5400.0) {
                assert_relative_eq!(net_outflow(simulation)?, 4.86, max_relative = 1e-3);
            }
            Ok(())
        })?;
    }

    fn front(space) {
        let model = parse(include_str!("../data/front.inp"))?;
        // Hunter and others (2005), for n = 0.03 and 1 m/s.
        let exact = |cell| (7.0 / 3.0 * 9e-4 * (3600.0 - model.mesh.centroid(cell)[0]).max(0.0)).powf(3.0 / 7.0);
        let exact: Vec<_> = (0..model.mesh.cell_count()).map(exact).collect();
        follow_both(space, &model, results!("front"), |simulation| {
            if simulation.progress().time == 3600.0 {
                let error = l1_error(&simulation.depths()?, &exact);
                assert!(error < 0.02, "{error}");
            }
            Ok(())
        })?;
    }

    fn hills_24(space) {
        follow_both(space, &hills(24)?, results!("hills24"), |_| Ok(()))?;
    }

    fn hills_50(space) {
        let mut simulation = start_fast(space, hills(50)?, Scheme::Diffusive)?;
        reach(space, &mut simulation, 3600.0, true)?;
        let error = l1_error(&simulation.depths()?, &column(include_str!("../data/hills50_depth.csv"), 1));
        assert!(error < 1e-3, "{error}");
        assert_relative_eq!(simulation.balance()?.stored, 1306.82, max_relative = 1e-4);
    }
}
