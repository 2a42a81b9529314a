//! Whole runs against OpenSWMM and against theory. A slow back end runs only to the first sample.

use std::path::Path;

use approx::assert_relative_eq;
use spelt::{ExecSpace, backend_tests};
use spelt_io::TextFile;
use spelt_surface::formats::inp;
use spelt_surface::{Boundary, Model, Result, Scheme, Simulation, hills};

use crate::{SCHEMES, advance, is_fast, l1_error, start};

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

/// Runs both schemes, and shows `look` each sample.
fn follow(
    space: &ExecSpace,
    model: &Model,
    [series, depths]: [&str; 2],
    mut look: impl FnMut(&Simulation, f64) -> Result<()>,
) -> Result<()> {
    // The original's rated flows lag by a window, so its outflow at an instant is another quantity.
    let is_rated = model.openings.iter().any(|o| matches!(o.boundary, Boundary::Rating(_)));
    for (k, scheme) in SCHEMES.into_iter().enumerate() {
        let mut model = model.clone();
        // The original's inertial results are those of a mesh with no berms: it ignores conveyance.
        if scheme == Scheme::Inertial {
            (0..3 * model.mesh.cell_count())
                .try_for_each(|slot| model.mesh.set_conveyance(slot, 1.0))?;
        }
        let mut simulation = start(space, model, scheme)?;
        let [times, volumes, outflows] = [0, 1 + 2 * k, 2 + 2 * k].map(|k| column(series, k));
        let peak = |values: &[f64]| values.iter().fold(0.0, |peak, x| x.abs().max(peak));
        let mut worst = [0.0f64; 2];
        for (row, &time) in
            times.iter().enumerate().take(if is_fast(space) { usize::MAX } else { 1 })
        {
            advance(&mut simulation, time)?;
            let outflow = simulation.opening_flows()?.iter().sum::<f64>();
            worst[0] =
                worst[0].max((simulation.balance()?.stored - volumes[row]).abs() / peak(&volumes));
            worst[1] = worst[1].max((outflow - outflows[row]).abs() / peak(&outflows));
            look(&simulation, outflow)?;
        }
        let error = if is_fast(space) {
            l1_error(&simulation.depths()?, &column(depths, 1 + k))
        } else {
            0.0
        };
        eprintln!(
            "{scheme}: volume, outflow {worst:.5?}, depth {error:.1e}, {:?}",
            simulation.progress()
        );
        match scheme {
            Scheme::Diffusive => {
                assert!(worst[0] < 0.002 && (is_rated || worst[1] < 0.01) && error < 1e-3)
            }
            Scheme::Inertial => assert!(worst[0] < 0.05),
        }
    }
    Ok(())
}

fn is_at(simulation: &Simulation, scheme: Scheme, time: f64) -> bool {
    (simulation.model().options.scheme, simulation.progress().time) == (scheme, time)
}

backend_tests! {
    fn five_boundaries(space) {
        let model = parse(include_str!("../data/five_boundaries.inp"))?;
        follow(space, &model, results!("five_boundaries"), |_, _| Ok(()))?;
    }

    fn plane(space) {
        follow(space, &parse(include_str!("../data/plane.inp"))?, results!("plane"), |simulation, outflow| {
            if is_at(simulation, Scheme::Diffusive, 1800.0) {
                assert_relative_eq!(outflow, 800.0 * 0.05 / 3600.0, max_relative = 1e-3);
                assert_relative_eq!(simulation.balance()?.stored, 6.737, max_relative = 1e-3);
            }
            Ok(())
        })?;
    }

    fn v_catchment(space) {
        let model = parse(include_str!("../data/vcatchment.inp"))?;
        follow(space, &model, results!("vcatchment"), |simulation, outflow| {
            if is_at(simulation, Scheme::Diffusive, 5400.0) {
                assert_relative_eq!(outflow, 4.86, max_relative = 1e-3);
            }
            Ok(())
        })?;
    }

    fn front(space) {
        let model = parse(include_str!("../data/front.inp"))?;
        // Hunter and others (2005), for n = 0.03 and 1 m/s.
        let exact = |cell| (7.0 / 3.0 * 9e-4 * (3600.0 - model.mesh.centroid(cell)[0]).max(0.0)).powf(3.0 / 7.0);
        let exact: Vec<_> = (0..model.mesh.cell_count()).map(exact).collect();
        follow(space, &model, results!("front"), |simulation, _| {
            if simulation.progress().time == 3600.0 {
                let error = l1_error(&simulation.depths()?, &exact);
                assert!(error < 0.02, "{error}");
            }
            Ok(())
        })?;
    }

    fn hills_24(space) {
        if is_fast(space) {
            follow(space, &hills(24)?, results!("hills24"), |_, _| Ok(()))?;
        }
    }

    fn hills_50(space) {
        if is_fast(space) {
            let mut simulation = start(space, hills(50)?, Scheme::Diffusive)?;
            advance(&mut simulation, 3600.0)?;
            let error = l1_error(&simulation.depths()?, &column(include_str!("../data/hills50_depth.csv"), 1));
            eprintln!("depth {error:.1e}, {:?}", simulation.progress());
            assert!(error < 1e-3);
            assert_relative_eq!(simulation.balance()?.stored, 1306.82, max_relative = 1e-4);
        }
    }
}
