//! Results of other programs; `tests/data/README.md` says which.

use spelt::backend_tests;
use spelt::prelude::*;
use spelt_io::TextFile;
use spelt_vortex::{Panel, Point, Vortex, clouds, parse_wake};

use crate::{direct, error, tree};

fn rows(text: &str) -> Vec<Vec<f64>> {
    text.lines()
        .skip(1)
        .map(|line| line.split(',').filter_map(|cell| cell.parse().ok()).collect())
        .collect()
}

fn points(rows: &[Vec<f64>], column: usize) -> Vec<Point> {
    rows.iter().map(|row| Point::new(row[column], row[column + 1])).collect()
}

fn cloud() -> (Vec<Vec<f64>>, Vec<Vortex>) {
    let rows = rows(include_str!("../data/cloud.csv"));
    let particles = rows
        .iter()
        .map(|row| Vortex { position: Point::new(row[0], row[1]), circulation: row[2] })
        .collect();
    (rows, particles)
}

/// Checks a column against its largest magnitude.
fn check(
    found: impl Iterator<Item = f64>,
    expected: impl Iterator<Item = f64> + Clone,
    tolerance: f64,
) {
    let scale = expected.clone().fold(0.0, |most: f64, x| most.max(x.abs()));
    for (k, (found, expected)) in found.zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance * scale, "row {k}: {found} for {expected}");
    }
}

backend_tests! {
    fn velocities_keep_their_tolerance(space) {
        let ((table, particles), others) = (cloud(), rows(include_str!("../data/cloud_points.csv")));
        let places = View::from_slice(space, "points", &points(&others, 0))?;
        for tolerance in [1e-3, 1e-6, 1e-9] {
            let tree = tree(space, &particles, 0.004, tolerance)?;
            assert!(error(&tree.velocities()?.to_vec()?, &points(&table, 3)) < tolerance);
            assert!(error(&tree.velocities_at(&places)?.to_vec()?, &points(&others, 2)) < tolerance);
        }
    }

    fn spacings_and_diffusion_sums_are_exact(space) {
        let (table, particles) = cloud();
        let tree = tree(space, &particles, 0.004, 1e-3)?;
        let spacings = tree.spacings()?;
        for (found, row) in spacings.to_vec()?.into_iter().zip(&table) {
            assert!((found - row[5]).abs() < 1e-9 * row[5], "{found} for {row:?}");
        }
        let sums = tree.diffusion(&spacings, 0.002)?.to_vec()?;
        check(sums.iter().map(|sum| sum.plain), table.iter().map(|row| row[6]), 1e-9);
        check(sums.iter().map(|sum| sum.directed.re), table.iter().map(|row| row[7]), 1e-9);
        check(sums.iter().map(|sum| sum.directed.im), table.iter().map(|row| row[8]), 1e-9);
    }

    fn panel_moments_give_the_right_side_of_the_boundary_equation(space) {
        let particles = parse_wake(&TextFile::from_bytes("wake", include_bytes!("../data/wall.wake")))?;
        let table = rows(include_str!("../data/wall_panels.csv"));
        let corners = points(&table, 0);
        let panels: Vec<_> = (0..corners.len()).map(|k| Panel { from: corners[k], to: corners[(k + 1) % corners.len()] }).collect();
        let moments = tree(space, &particles, 0.008, 1e-10)?.panel_moments(&View::from_slice(space, "panels", &panels)?)?.to_vec()?;
        let stream = |Panel { from, to }: &Panel| ((*to - *from).re + 0.2 * (*to - *from).im) / (*to - *from).norm();
        check(moments.iter().zip(&panels).map(|(b, panel)| -b[0] - stream(panel)), table.iter().map(|row| row[2]), 1e-8);
        check(moments.iter().map(|b| -b[1]), table.iter().map(|row| row[3]), 1e-8);
    }
}

#[test]
#[ignore = "slow unless built with --release"]
fn the_benchmark_clouds_keep_every_tolerance() -> Result<(), Box<dyn std::error::Error>> {
    let (space, text) = (ExecSpace::auto()?, include_str!("../data/benchmark_clouds.csv"));
    for (name, particles) in
        [("uniform", clouds::uniform(100_000)), ("street", clouds::street(100_000))]
    {
        let spacings = tree(&space, &particles, 1e-6, 1e-3)?.spacings()?.to_vec()?;
        for (_, row) in
            text.lines().skip(1).zip(rows(text)).filter(|(line, _)| line.starts_with(name))
        {
            let i = row[0] as usize;
            let velocity = direct(&particles, 1e-6, particles[i].position);
            assert!(
                error(
                    &[particles[i].position, velocity],
                    &[Point::new(row[1], row[2]), Point::new(row[4], row[5])]
                ) < 1e-10
            );
            assert!((spacings[i] - row[6]).abs() < 1e-9 * row[6]);
        }
        let expected: Vec<_> = particles
            .iter()
            .step_by(333)
            .map(|own| direct(&particles, 1e-6, own.position))
            .collect();
        let places: Vec<_> = particles.iter().step_by(333).map(|own| own.position).collect();
        for tolerance in [1e-2, 1e-4, 1e-7, 1e-13] {
            let tree = tree(&space, &particles, 1e-6, tolerance)?;
            let found: Vec<_> = tree.velocities()?.to_vec()?.into_iter().step_by(333).collect();
            let apart =
                tree.velocities_at(&View::from_slice(&space, "points", &places)?)?.to_vec()?;
            let shares = [found, apart].map(|found| error(&found, &expected) / tolerance);
            assert!(shares[0] < 1.0 && shares[1] < 1.0, "{name} at {tolerance:e}: {shares:?}");
        }
    }
    Ok(())
}
