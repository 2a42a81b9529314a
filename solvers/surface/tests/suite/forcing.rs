//! Sources, losses and pipe nodes, and changing them in the middle of a run.

use approx::assert_relative_eq;
use spelt::backend_tests;
use spelt_surface::{
    Boundary, Gauge, Inlet, MM_PER_HOUR, Model, Orifice, Override, Series, Site, Soil,
};

use crate::{SCHEMES, advance, basin, opened, start};

/// Two cells of 2500 m² each, so that explicit steps are long.
fn pond(depth: f64) -> Model {
    Model { initial_depth: vec![depth; 2], ..basin([1, 1], 5000f64.sqrt(), |_, _| 0.0) }
}

backend_tests! {
    fn ponded_ground_follows_its_law(space) {
        let (first, last, decay, time) = (75.0 * MM_PER_HOUR, 10.0 * MM_PER_HOUR, 4.0 / 3600.0, 600.0);
        let horton = last * time + (first - last) / decay * (1.0 - f64::exp(-decay * time));
        // F = K t + S ln(1 + F / S), where the pond is too deep for its fall to matter much.
        let green_ampt = (0..200).fold(0.01, |f: f64, _| last * time + 0.09 * (f / 0.09).ln_1p());
        for (soil, expected, tolerance) in [
            (Soil::constant(last), last * time, 1e-12),
            (Soil::horton(first, last, decay), horton, 1e-6),
            (Soil::modified_horton(first, last, decay), horton, 1e-6),
            (Soil::horton(first, last, decay).holding(0.002), 0.002, 1e-12),
            (Soil::green_ampt(0.1, last, 0.3), green_ampt, 0.02),
        ] {
            for scheme in SCHEMES {
                let mut simulation = start(space, Model { soils: vec![soil; 2], ..pond(0.2) }, scheme)?;
                advance(&mut simulation, time)?;
                assert_relative_eq!(simulation.balance()?.infiltrated / 5000.0, expected, max_relative = tolerance);
            }
        }
    }

    fn light_rain_all_soaks_in(space) {
        let gauges = vec![Gauge { rates: vec![[0.0, 1e-6], [95.0, 0.0]].into(), place: None }];
        let model = Model { gauges, soils: vec![Soil::green_ampt(0.1, 2e-6, 0.3); 2], ..pond(0.0) };
        for scheme in SCHEMES {
            let mut simulation = start(space, model.clone(), scheme)?;
            advance(&mut simulation, 120.0)?;
            assert_relative_eq!(simulation.balance()?.infiltrated, 95e-6 * 5000.0, max_relative = 1e-12);
            assert!(simulation.max_depths()?[0] < 1e-9);
        }
    }

    fn forcing_changes_between_steps(space) {
        for scheme in SCHEMES {
            let mut simulation = start(space, pond(0.01), scheme)?;
            simulation.set_rain(Override::Replace(vec![1e-5, 3e-5]))?;
            advance(&mut simulation, 20.0)?;
            simulation.set_rain(Override::None)?;
            simulation.set_evaporation(Override::Add(vec![1e-6; 2]))?;
            simulation.set_coupling(&[2e-5, -1e-5])?;
            simulation.set_boundary(4, Boundary::Flow(Series::constant(-1e-3)))?;
            advance(&mut simulation, 50.0)?;
            assert_relative_eq!(simulation.flows()?[4], -1e-3 * 5000f64.sqrt(), max_relative = 1e-12);
            simulation.set_boundary(4, Boundary::Wall)?;
            advance(&mut simulation, 60.0)?;

            let b = simulation.balance()?;
            let found = [b.rain, b.evaporated, b.spill, b.drained, b.boundary_inflow];
            let expected = [2.0, 0.2, 2.0, 1.0, 0.03 * 5000f64.sqrt()];
            assert_relative_eq!(found[..], expected[..], max_relative = 1e-12);
            assert!(simulation.set_boundary(1, Boundary::Wall).is_err());
            assert!(simulation.set_rain(Override::Add(vec![f64::NAN; 2])).is_err());
        }
    }

    fn an_inflow_hydrograph_is_held_over_each_window(space) {
        let model = opened(pond(0.0), 4, Boundary::Flow(vec![[0.0, 0.0], [40.0, -0.004]].into()));
        for scheme in SCHEMES {
            let mut simulation = start(space, model.clone(), scheme)?;
            advance(&mut simulation, 60.0)?;
            let expected = 10.0 * (0.001 + 0.002 + 0.003 + 0.004 + 0.004) * 5000f64.sqrt();
            assert_relative_eq!(simulation.balance()?.boundary_inflow, expected, max_relative = 1e-12);
        }
    }

    fn nodes_drain_and_spill(space) {
        let orifice = Orifice { coefficient: 0.6, area: 0.5, invert: -2.0, rim: 0.0 };
        let inlets = [Site::Vertex(0), Site::Cell(1)].map(|site| Inlet { node: "J".into(), site, orifice });
        for scheme in SCHEMES {
            let mut simulation = start(space, Model { inlets: inlets.to_vec(), ..pond(0.1) }, scheme)?;
            let flows = simulation.exchange(&[-0.9, 0.35])?;
            let unit = 0.6 * 0.5 * 2.0 * f64::sqrt(2.0 * 9.80665);
            assert_relative_eq!(flows[..], [unit, -0.5 * unit][..], max_relative = 1e-12);
            advance(&mut simulation, 10.0)?;
            assert_relative_eq!(simulation.exchanged()?[..], [10.0 * unit, -5.0 * unit][..], max_relative = 1e-12);

            // Held too long, the drains run dry.
            simulation.exchange(&[-2.0, -2.0])?;
            advance(&mut simulation, 300.0)?;
            let (exchanged, balance) = (simulation.exchanged()?, simulation.balance()?);
            assert!(simulation.depths()?[1] < 1e-3, "{balance:?}");
assert_relative_eq!(exchanged[0] + exchanged[1], balance.initial - balance.stored, max_relative = 1e-12);
        }
    }
}
