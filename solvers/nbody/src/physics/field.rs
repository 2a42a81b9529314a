//! Forces from outside the cluster.

use spelt::prelude::*;

use super::{Jet, Vec3};

/// A force from outside, written once for every back end. It may depend on the time and the
/// velocity. The integrator gets its derivatives from the [`Jet`]s, and keeps count of its work.
///
/// ```
/// use spelt::prelude::*;
/// use spelt_nbody::physics::{Field, Jet, Vec3};
/// use spelt_nbody::{Hermite, Parameters, Setup, plummer};
///
/// /// A halo with a flat rotation curve.
/// #[portable]
/// struct Halo {
///     speed: f64,
///     core: f64,
/// }
///
/// #[portable]
/// impl Field for Halo {
///     fn acceleration(&self, _time: Jet, x: Jet<Vec3>, _v: Jet<Vec3>) -> Jet<Vec3> {
///         -self.speed.powi(2) * x / (x.dot(x) + self.core.powi(2))
///     }
/// }
///
/// let setup = Setup::from(&ExecSpace::auto()?).with_field(Halo { speed: 1.0, core: 2.0 });
/// let mut hermite = Hermite::new(setup, &plummer(32)?, Parameters::default())?;
/// let before = hermite.snapshot()?.energy;
/// hermite.advance_to(0.5)?;
/// assert!(hermite.snapshot()?.energy.error_since(&before).softened < 1e-6);
/// # Ok::<(), spelt_nbody::Error>(())
/// ```
#[portable]
pub trait Field: Portable {
    /// What it adds to the acceleration of a particle at this position and velocity.
    fn acceleration(&self, time: Jet, position: Jet<Vec3>, velocity: Jet<Vec3>) -> Jet<Vec3>;
}

/// The tide of a point-mass galaxy on a cluster in a circular orbit (Hill's equations). The frame
/// turns with the orbit: x points away from the galaxy, and y along the orbit.
#[portable]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tide {
    /// The angular speed Ω of the orbit.
    pub angular_speed: f64,
}

impl Tide {
    /// The tide that balances the pull of `mass` at `radius` along x.
    pub fn with_radius(radius: f64, mass: f64) -> Self {
        Self { angular_speed: (mass / (3.0 * radius.powi(3))).sqrt() }
    }
}

#[portable]
impl Field for Tide {
    fn acceleration(&self, _: Jet, position: Jet<Vec3>, velocity: Jet<Vec3>) -> Jet<Vec3> {
        let ([x, _, z], [vx, vy, _]) = (position.components(), velocity.components());
        let omega = self.angular_speed;
        omega * Jet::from_components([3.0 * omega * x + 2.0 * vy, -2.0 * vx, -omega * z])
    }
}
