//! Forces from outside: a user's own, and the galaxy's tide.

use approx::assert_relative_eq;
use spelt::backend_tests;
use spelt::prelude::*;
use spelt_nbody::physics::{Field, Jet, Vec3};
use spelt_nbody::{Error, Hermite, Order, Parameters, Setup, plummer};

use crate::{UNSOFTENED, cluster, distance, integrate};

/// x'' = -4x - 0.5 x' + (0, 0, sin t).
#[portable]
struct Driven {
    damping: f64,
}

#[portable]
impl Field for Driven {
    fn acceleration(&self, time: Jet, position: Jet<Vec3>, velocity: Jet<Vec3>) -> Jet<Vec3> {
        let zero = Jet::constant(0.0);
        Jet::from_components([zero, zero, time.sin_cos().0])
            - 4.0 * position
            - self.damping * velocity
    }
}

/// A solution of that: a dying swing along x, and the steady one along z.
fn driven(t: f64) -> ([f64; 3], [f64; 3]) {
    let (omega, fade) = ((4.0 - 0.0625f64).sqrt(), (-0.25 * t).exp());
    let ((sin, cos), (drive_sin, drive_cos)) = ((omega * t).sin_cos(), t.sin_cos());
    (
        [fade * cos, 0.0, (3.0 * drive_sin - 0.5 * drive_cos) / 9.25],
        [-fade * (0.25 * cos + omega * sin), 0.0, (3.0 * drive_cos + 0.5 * drive_sin) / 9.25],
    )
}

backend_tests! {
    fn a_field_may_depend_on_time_and_velocity(space) {
        let setup = || Setup::from(space).with_field(Driven { damping: 0.5 });
        let mut start = cluster(&[(2.0, driven(0.7).0, driven(0.7).1)]);
        start.time = 0.7;
        for (order, tolerance) in [(Order::Fourth, 1e-6), (Order::Sixth, 1e-8)] {
            let mut hermite = Hermite::new(setup(), &start, Parameters { order, eta: 0.001, ..UNSOFTENED })?;
            let before = hermite.snapshot()?;
            hermite.advance_to(1.9)?;
            assert!(matches!(Hermite::resume(space, hermite.state()?), Err(Error::Invalid(_))));
            hermite = Hermite::resume(setup(), hermite.state()?)?;
            hermite.advance_to(3.0)?;
            let after = hermite.snapshot()?;
            let miss = distance(after.cluster.particles[0].position, driven(3.0).0);
            assert!(miss < tolerance, "{order:?}: {miss:e}");
            let gain = after.cluster.kinetic_energy() - before.cluster.kinetic_energy();
            assert_relative_eq!(after.outside_work, gain, max_relative = 10.0 * tolerance);
        }
    }

    fn the_tide_balances_the_pull_at_its_radius(space) {
        let at = |x| (0.0, [x, 0.0, 0.0], [0.0; 3]);
        let system = cluster(&[(3.0, [0.0; 3], [0.0; 3]), at(2.0), at(1.9), at(-2.1)]);
        let tidal = Parameters { tidal_radius: Some(2.0), ..UNSOFTENED };
        let end = integrate(space, &system, tidal, 1.0)?.1.cluster.particles;
        assert!(distance(end[1].position, [2.0, 0.0, 0.0]) < 1e-12);
        assert!(end[2].position[0] < 1.85 && end[3].position[0] < -2.15);
        // The Coriolis force turns one that falls in towards the front of the orbit.
        assert!(end[2].position[1] > 0.0);
    }

    fn the_tide_conserves_jacobis_integral(space) {
        let (stars, radius) = (plummer(30)?, 3.0);
        let (_, end, error) = integrate(space, &stars, Parameters { tidal_radius: Some(radius), ..Parameters::default() }, 0.6)?;
        let potential = |stars: &spelt_nbody::Cluster| -> f64 {
            let each = stars.particles.iter().map(|p| p.mass * (0.5 * p.position[2].powi(2) - 1.5 * p.position[0].powi(2)));
            each.sum::<f64>() / (3.0 * radius.powi(3))
        };
        assert!(error < 1e-7, "{error:e}");
        assert_relative_eq!(end.outside_work, potential(&stars) - potential(&end.cluster), max_relative = 1e-6);
    }
}
