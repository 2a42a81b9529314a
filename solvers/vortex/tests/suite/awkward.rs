//! Clouds that trouble a tree.

use spelt::backend_tests;
use spelt::prelude::*;
use spelt_vortex::{Error, Panel, Point, Result, Vortex, clouds};

use crate::{direct, error, tree};

fn moved(count: usize, place: impl Fn(usize, Point) -> Point) -> Vec<Vortex> {
    let moved =
        |(i, vortex): (usize, Vortex)| Vortex { position: place(i, vortex.position), ..vortex };
    clouds::uniform(count).into_iter().enumerate().map(moved).collect()
}

/// Compares the velocities and spacings with their definitions.
fn check(space: &ExecSpace, particles: &[Vortex], core: f64) -> Result<()> {
    let tree = tree(space, particles, core, 1e-6)?;
    let expected: Vec<_> =
        particles.iter().map(|own| direct(particles, core, own.position)).collect();
    let error = error(&tree.velocities()?.to_vec()?, &expected);
    assert!(error < 1e-6, "{error:e} for {} particles", particles.len());
    for (own, spacing) in particles.iter().zip(tree.spacings()?.to_vec()?) {
        let squares = particles.iter().map(|other| (other.position - own.position).norm_squared());
        let mut squares: Vec<_> = squares.filter(|&square| square > 0.0).collect();
        squares.sort_by(f64::total_cmp);
        let nearest: f64 = squares.into_iter().chain([1e5; 3]).take(3).sum();
        assert_eq!(spacing, (nearest / 3.0).sqrt());
    }
    Ok(())
}

backend_tests! {
    fn heaps_lines_outliers_and_specks(space) {
        check(space, &moved(200, |_, _| Point::new(3.0, 4.0)), 0.0)?;
        check(space, &moved(300, |i, z| if i % 3 == 0 { z } else { Point::new(0.5, 0.25) }), 0.0)?;
        check(space, &moved(300, |_, z| Point::new(z.re, 7.0)), 0.0)?;
        check(space, &moved(300, |i, z| if i == 7 { z * 1e7 } else { z * 1e-3 }), 0.0)?;
        check(space, &moved(300, |_, z| z * 1e-40), 0.0)?;
    }
}

running_tests! {
    fn any_number_of_particles(space) {
        for count in [0, 1, 2, 3, 32, 33, 129, 513] {
            check(space, &clouds::street(count), 0.0)?;
        }
    }

    fn a_core_wider_than_the_leaves_is_honoured(space) {
        check(space, &clouds::uniform(700), 0.4)?;
    }

    fn a_particle_on_a_panels_end_gives_a_finite_moment(space) {
        let particles = clouds::uniform(5);
        let panel = Panel { from: particles[0].position, to: particles[1].position };
        let moments = tree(space, &particles, 0.0, 1e-6)?.panel_moments(&View::from_slice(space, "panels", &[panel])?)?;
        assert!(moments.to_vec()?[0].iter().all(|moment| moment.norm().is_finite()));
    }

    fn bad_numbers_are_named(space) {
        let spoilt = moved(50, |i, z| if i == 41 { z * f64::NAN } else { z });
        for (particles, core, tolerance, cause) in [
            (&spoilt[..], 0.0, 1e-3, "particle 41"),
            (&spoilt[..3], -1.0, 1e-3, "core radius"),
            (&spoilt[..3], 0.0, 0.0, "tolerance"),
        ] {
            assert!(matches!(tree(space, particles, core, tolerance), Err(Error::Invalid(message)) if message.contains(cause)));
        }
    }
}

#[test]
fn the_thread_count_changes_nothing() -> Result<()> {
    let [one, three] = [1, 3].map(|threads| -> Result<_> {
        Ok(tree(&ExecSpace::cpu_with_threads(threads)?, &clouds::street(5000), 1e-4, 1e-6)?
            .velocities()?
            .to_vec()?)
    });
    assert!(one? == three?);
    Ok(())
}
