//! The benchmark, and beds like it.

use spelt::ExecSpace;
use spelt_dem::*;

use crate::{assert_near, long_tests, rows};

/// The bed's quality every 0.02 s, beside the row of LIGGGHTS for that time.
fn beside_reference(
    space: &ExecSpace,
    pour: Pour,
    engine: Engine,
) -> Result<Vec<(Quality, Vec<f64>)>> {
    let mut simulation = Simulation::new(space, pour.model(engine), &pour.grains())?;
    let is_wanted = |row: &Vec<&str>| row[0] == pour.cells[0].to_string() && row[6] == "liggghts";
    let steps = (0.02 / simulation.model().settings.dt).round() as u64;
    let measure = |row: Vec<&str>| {
        simulation.advance(steps)?;
        Ok((
            Quality::of(&mut simulation, Pour::RADIUS)?,
            row[8..].iter().map(|cell| cell.parse().unwrap()).collect(),
        ))
    };
    rows(include_str!("../data/pour.csv")).filter(is_wanted).map(measure).collect()
}

fn check(space: &ExecSpace, pour: Pour, engine: Engine) -> Result<()> {
    let history = beside_reference(space, pour, engine)?;
    for (found, row) in &history {
        let [time, .., zcm, ke] = row[..] else { unreachable!() };
        eprintln!("t = {time}: {found}; LIGGGHTS zcm {zcm}, ke {ke}");
        assert_near(found.zcm, zcm, 0.01 * zcm);
        if time <= 0.08 && engine == Engine::Hertz {
            assert_near(found.ke, ke, 0.1 * ke);
        }
    }
    let (found, row) = &history[7];
    assert!(found.ov_max <= 0.01 && found.ke <= 2e-4, "{found}");
    if engine == Engine::Hertz {
        assert_near(found.ov_mean, row[3], 0.15 * row[3]);
    }
    Ok(())
}

#[test]
fn the_lattice_is_that_of_the_reference() {
    let grains = Pour::SMALL.grains();
    for row in rows(include_str!("../data/pour_initial.csv")) {
        let grain = grains[row[0].parse::<usize>().unwrap()];
        let found = [&grain.position[..], &[grain.radius], &grain.velocity].concat();
        found
            .into_iter()
            .zip(&row[1..])
            .for_each(|(found, cell)| assert_near(found, cell.parse().unwrap(), 1e-11));
    }
}

long_tests! {
    fn many_grains_get_the_bits_of_the_cpu(space) {
        for engine in crate::ENGINES {
            let start = |space: &ExecSpace| {
                let mut simulation = Simulation::new(space, Pour::SMALL.model(engine), &Pour::SMALL.grains())?;
                simulation.advance(if engine == Engine::Hertz { 200 } else { 10 })?;
                Ok::<_, Error>((Quality::of(&mut simulation, Pour::RADIUS)?, simulation.wall_loads()?.to_vec()))
            };
            let found = start(space)?;
            assert_eq!(found, start(&ExecSpace::cpu()?)?);
        }
    }

    fn a_rigid_bed_comes_to_rest_and_stays(space) {
        let pour = Pour { cells: [3, 3, 6] };
        let mut simulation = Simulation::new(space, pour.model(Engine::Impulse), &pour.grains())?;
        simulation.advance(1500)?;
        let settled = Quality::of(&mut simulation, Pour::RADIUS)?;
        simulation.advance(1000)?;
        let later = Quality::of(&mut simulation, Pour::RADIUS)?;
        assert!(later.ov_max < 1e-3 && later.ke < 1e-5, "{later}");
        assert_near(later.zcm, settled.zcm, 0.01);
    }

    #[ignore = "some ten seconds"]
    fn a_tiny_pour_matches_liggghts(space) {
        check(space, Pour::TINY, Engine::Hertz)?;
    }

    #[ignore = "minutes without a GPU"]
    fn the_small_pour_matches_liggghts_in_both_engines(space) {
        check(space, Pour::SMALL, Engine::Hertz)?;
        check(space, Pour::SMALL, Engine::Impulse)?;
    }
}
