//! Systems whose true motion is known.

use std::f64::consts::TAU;

use approx::assert_abs_diff_eq;
use spelt::backend_tests;
use spelt_nbody::physics::Vec3;
use spelt_nbody::{Hermite, Parameters, Particle};

use crate::cases::{distances_from, input};
use crate::{UNSOFTENED, cluster, distance, integrate};

/// The semi-major axis and the eccentricity.
pub fn elements(a: &Particle, b: &Particle) -> (f64, f64) {
    let r = Vec3::from(a.position) - b.position.into();
    let v = Vec3::from(a.velocity) - b.velocity.into();
    let mass = a.mass + b.mass;
    let axis = 1.0 / (2.0 / r.norm() - v.dot(v) / mass);
    let momentum_squared = r.dot(r) * v.dot(v) - r.dot(v).powi(2);
    (axis, (1.0 - momentum_squared / (mass * axis)).sqrt())
}

backend_tests! {
    fn the_figure_eight_returns_after_its_period(space) {
        let start = input("figure8");
        let (_, end, _) = integrate(space, &start, Parameters { eta: 0.000625, ..UNSOFTENED }, 6.32591398)?;
        for (before, after) in start.particles.iter().zip(&end.cluster.particles) {
            assert!(distance(before.position, after.position) < 1e-6);
        }
    }

    // Its closest encounters need steps below 2^-23, and positions summed with compensation.
    #[ignore = "440,000 block steps take minutes on the checked back end"]
    fn the_pythagorean_problem_ends_in_a_binary_and_an_escape(space) {
        let parameters = Parameters { eta: 1e-4, ..UNSOFTENED };
        let (_, early, _) = integrate(space, &input("pythagorean"), parameters, 10.0)?;
        assert!(distances_from("pythagorean.t10.ias15.txt", &early.cluster).1 < 1e-8);

        let parameters = Parameters { eta: 2e-5, ..UNSOFTENED };
        let (_, late, _) = integrate(space, &input("pythagorean"), parameters, 70.0)?;
        let [lightest, a, b] = late.cluster.particles[..] else { unreachable!() };
        assert!(distance(lightest.position, [6.93, 20.26, 0.0]) < 0.1, "{lightest:?}");
        let (axis, eccentricity) = elements(&a, &b);
        assert_abs_diff_eq!(axis, 0.5525, epsilon = 0.003);
        assert_abs_diff_eq!(eccentricity, 0.9887, epsilon = 0.0003);
    }

    fn outputs_between_steps_are_at_the_time_asked(space) {
        let mut binary = cluster(&[(0.5, [0.5, 0.0, 0.0], [0.0, 0.5, 0.0]), (0.5, [-0.5, 0.0, 0.0], [0.0, -0.5, 0.0])]);
        binary.time = -0.7;
        let mut hermite = Hermite::new(space, &binary, Parameters { eta: 1e-4, ..UNSOFTENED })?;
        // Steps are h = 2^-7. A velocity that was only predicted would be off by up to h³ / 12.
        let tolerance = 2f64.powi(-7 * 4);
        for time in [-0.7 + 1e-15, -0.699, -0.4, 0.0, 0.3, 1.0 / 3.0] {
            hermite.advance_to(time)?;
            let now = hermite.snapshot()?.cluster;
            let (sin, cos) = (time + 0.7).sin_cos();
            assert_eq!(now.time, time);
            assert!(distance(now.particles[0].position, [0.5 * cos, 0.5 * sin, 0.0]) < tolerance);
            assert!(distance(now.particles[0].velocity, [-0.5 * sin, 0.5 * cos, 0.0]) < tolerance);
        }
    }

    // Scaling lengths by 4^-12 scales times by 8^-12, exactly: the same orbit, on steps near 2^-40.
    fn a_hard_binary_is_as_accurate_as_a_wide_one(space) {
        let binary = |scale: f64| {
            let (x, v) = (0.75 * scale, 0.3 / scale.sqrt());
            cluster(&[(0.5, [x, 0.0, 0.0], [0.0, v, 0.0]), (0.5, [-x, 0.0, 0.0], [0.0, -v, 0.0])])
        };
        let (_, _, wide_error) = integrate(space, &binary(1.0), UNSOFTENED, 8.0)?;
        let (hermite, _, error) = integrate(space, &binary(4f64.powi(-12)), UNSOFTENED, 8f64.powi(-11))?;
        assert!(error < 2.0 * wide_error, "{error:e} against {wide_error:e}");
        assert!(hermite.progress().last_step < 1e-10);
        let mut ids = hermite.tightest_pair()?.unwrap().ids;
        ids.sort();
        assert_eq!(ids, [10, 11]);
    }

    fn the_sun_venus_and_the_earth_need_no_softening(space) {
        let planet = |mass, radius: f64| (mass, [radius, 0.0, 0.0], [0.0, radius.sqrt().recip(), 0.0]);
        let system = cluster(&[(1.0, [0.0; 3], [0.0; 3]), planet(2.4e-6, 0.723), planet(3e-6, 1.0)]);
        let (_, end, error) = integrate(space, &system, UNSOFTENED, TAU)?;
        assert!(error < 1e-6);
        assert!(distance(end.cluster.particles[2].position, [1.0, 0.0, 0.0]) < 1e-3);
    }

    fn massless_particles_feel_forces_and_exert_none(space) {
        let tracer = (0.0, [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]);
        let system = cluster(&[tracer, (1.0, [0.0; 3], [0.0; 3]), tracer]);
        let (_, end, _) = integrate(space, &system, UNSOFTENED, 1.0)?;
        let [first, sun, second] = end.cluster.particles[..] else { unreachable!() };
        assert_eq!(sun, system.particles[1]);
        assert_eq!((first.id, second.id, first.position), (10, 12, second.position));
        assert!(distance(first.position, [1f64.cos(), 1f64.sin(), 0.0]) < 1e-6);
    }

    // The pulls on the centre cancel, up to rounding.
    fn the_centre_of_a_ring_takes_long_steps(space) {
        let mut bodies = vec![(1.0, [0.0; 3], [0.0; 3])];
        bodies.extend((0..9).map(|k| {
            let (sin, cos) = (TAU * f64::from(k) / 9.0).sin_cos();
            (1e-3, [cos, sin, 0.0], [-sin, cos, 0.0])
        }));
        let (hermite, _, error) = integrate(space, &cluster(&bodies), UNSOFTENED, 2.0)?;
        assert!(hermite.progress().block_steps < 200, "{:?}", hermite.progress());
        assert!(error < 1e-6);
    }

    fn nothing_but_drift_happens_to_fewer_than_two_masses(space) {
        let drifter = |mass| (mass, [1.0, 2.0, 3.0], [0.5, 0.0, -1.0]);
        for bodies in [&[][..], &[drifter(2.0)], &[drifter(0.0), drifter(0.0)]] {
            let (hermite, end, error) = integrate(space, &cluster(bodies), UNSOFTENED, 1.0)?;
            assert!(hermite.progress().block_steps < 32);
            assert_eq!((end.cluster.time, end.cluster.particles.len(), error), (1.0, bodies.len(), 0.0));
            assert!(end.cluster.particles.iter().all(|p| p.position == [1.5, 2.0, 2.0]));
        }
    }
}
