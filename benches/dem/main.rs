//! Granular dynamics: whole pours, and the steps of the beds that they leave.

use spelt_benches::{Bench, Outcome};
use spelt_dem::{Engine, Pour, Quality, Simulation};

/// Enough that starting a run of steps does not count.
const STEPS: u32 = 100;

fn main() -> Outcome {
    let mut bench = Bench::new()?;
    let pours = if bench.is_on_cpu() { &[Pour::SMALL][..] } else { &[Pour::SMALL, Pour::LARGE] };
    for (pour, engine) in
        pours.iter().flat_map(|pour| [(pour, Engine::Hertz), (pour, Engine::Impulse)])
    {
        let (model, grains) = (pour.model(engine), pour.grains());
        let (name, steps) = (
            format!("{engine:?}, {} grains", grains.len()),
            (Pour::UNTIL / model.settings.dt).round(),
        );

        // One pour is long enough to time by itself.
        let mut simulation = Simulation::new(&bench.space, model, &grains)?;
        simulation.submit_as(None)?;
        simulation.advance(steps as u64)?;
        let (seconds, quality) =
            (simulation.progress().seconds, Quality::of(&mut simulation, Pour::RADIUS)?);
        assert!(quality.ov_max < 0.015 && quality.ke < 2e-4, "{quality}");
        println!("pour, {name}: {:.4} ms a step; {quality}", 1e3 * seconds / steps);

        bench.time_after(
            &format!("step at rest, {name}"),
            STEPS,
            &mut simulation,
            |_| Ok(()),
            |simulation| Ok(simulation.advance(STEPS.into())?),
        );
    }
    Ok(())
}
