//! Post-Newtonian terms.

use std::f64::consts::{PI, TAU};

use approx::assert_relative_eq;
use spelt::{ExecSpace, backend_tests};
use spelt_nbody::physics::Vec3;
use spelt_nbody::{Cluster, Error, Hermite, Order, Parameters, Relativity, Result, plummer};

use crate::cases::{input, text, vector};
use crate::orbits::elements;
use crate::{cluster, distance, integrate};

fn with_terms(terms: &str, light_speed: f64, order: Order, eta: f64) -> Parameters {
    let relativity = Some(Relativity { light_speed, terms: terms.parse().unwrap(), pair: None });
    Parameters { relativity, order, eta, ..Parameters::default() }
}

/// How far the binary ends from where DOP853 puts it, and its energy error.
fn miss(space: &ExecSpace, terms: &str, order: Order, eta: f64) -> Result<(f64, f64)> {
    let (_, end, error) =
        integrate(space, &input("pn_binary"), with_terms(terms, 16.0, order, eta), 32.0)?;
    let table = text("pn_binary.expected.csv");
    let rows = table.lines().filter_map(|line| line.strip_prefix(terms)?.strip_prefix(','));
    let misses = rows.zip(&end.cluster.particles).map(|(row, body)| {
        let row: Vec<f64> = row.split(',').map(|cell| cell.parse().unwrap()).collect();
        distance(vector(&row, 3), body.position).max(distance(vector(&row, 6), body.velocity))
    });
    Ok((misses.reduce(f64::max).unwrap(), error))
}

/// The direction of the periapsis of an orbit in the x-y plane.
fn periapsis(Cluster { particles, .. }: &Cluster) -> f64 {
    let r = Vec3::from(particles[0].position) - particles[1].position.into();
    let v = Vec3::from(particles[0].velocity) - particles[1].velocity.into();
    let towards = r.normalized() - v.cross(r.cross(v));
    towards.y.atan2(towards.x)
}

backend_tests! {
    fn each_term_matches_an_independent_integration(space) {
        for terms in ["1", "1+2", "2.5", "1+2+2.5"] {
            let (miss, error) = miss(space, terms, Order::Sixth, 0.002)?;
            assert!(miss < 1e-7 && error < 1e-7, "{terms}: {miss:e}, energy error {error:e}");
        }
    }

    fn the_error_falls_as_the_fourth_power_of_the_step(space) {
        let [coarse, fine] = [0.004, 0.001].map(|eta| miss(space, "1+2+2.5", Order::Fourth, eta));
        let gain = coarse?.0 / fine?.0;
        assert!(gain > 14.0, "{gain}");
    }

    // The binary has M = a = 1 and e = 0.5.
    fn the_periapsis_advances_as_einstein_found(space) {
        let (start, c) = (input("pn_binary"), 100.0);
        let mut hermite = Hermite::new(space, &start, with_terms("1", c, Order::Sixth, 0.002))?;
        hermite.advance_to(2.0 * TAU)?;
        let advance = periapsis(&hermite.snapshot()?.cluster) - periapsis(&start);
        assert_relative_eq!(advance / 2.0, 6.0 * PI / (c * c * 0.75), max_relative = 1e-3);
    }

    fn the_orbit_shrinks_at_peters_rate_in_any_plane(space) {
        let (mut start, c, e2) = (input("pn_binary"), 30f64, 0.25f64);
        for body in &mut start.particles {
            let tilt = |[x, y, _]: [f64; 3]| [0.6 * x, y, 0.8 * x];
            (body.position, body.velocity) = (tilt(body.position), tilt(body.velocity));
        }
        let (_, end, _) = integrate(space, &start, with_terms("2.5", c, Order::Sixth, 0.002), 2.0 * TAU)?;
        let (axis, _) = elements(&end.cluster.particles[0], &end.cluster.particles[1]);
        let shape = (1.0 + 73.0 / 24.0 * e2 + 37.0 / 96.0 * e2 * e2) / (1.0 - e2).powf(3.5);
        assert_relative_eq!((axis - 1.0) / (2.0 * TAU), -12.8 * 0.75 * 0.25 * shape / c.powi(5), max_relative = 1e-3);
    }

    fn a_pair_among_light_stars_moves_as_it_does_alone(space) {
        let (alone, mut all) = (input("pn_binary"), plummer(20)?);
        for star in &mut all.particles {
            (star.id, star.mass) = (star.id + 2, 1e-12 * (star.id % 2) as f64);
            star.position[2] += 30.0;
        }
        all.particles.splice(7..7, alone.particles.clone());
        let mut parameters = with_terms("1,2,2.5", 16.0, Order::Sixth, 0.01);
        let expected = integrate(space, &alone, parameters, 4.0)?.1.cluster.particles[1].position;
        for pair in [None, Some([1, 0])] {
            parameters.relativity.as_mut().unwrap().pair = pair;
            let found = integrate(space, &all, parameters, 4.0)?.1.cluster.particles[8].position;
            assert!(distance(found, expected) < 1e-10);
        }
    }

    fn an_unclear_pair_is_refused(space) {
        let (one, equals) = (cluster(&[(1.0, [0.0; 3], [0.0; 3])]), plummer(3)?);
        for (stars, pair, cause) in [
            (&one, None, "fewer than two"),
            (&equals, None, "name the pair"),
            (&equals, Some([1, 1]), "both ids are 1"),
            (&equals, Some([1, 3]), "no particle has the id 3"),
        ] {
            let mut parameters = with_terms("1", 10.0, Order::Sixth, 0.01);
            parameters.relativity.as_mut().unwrap().pair = pair;
            let refusal = Hermite::new(space, stars, parameters).err();
            assert!(matches!(&refusal, Some(Error::Invalid(message)) if message.contains(cause)), "{refusal:?}");
        }
    }
}
