//! How a simulation is advanced.

use serde::{Deserialize, Serialize};
use spelt_kernels::Vec3;
use spelt_kernels::spatial::{Bounds, Period};

use crate::error::{finite, positive, require};
use crate::{Error, Result};

const MAX_SWEEPS: u32 = 10_000;

/// How contacts are resolved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Engine {
    /// Hertz-Mindlin springs, with short explicit steps.
    #[default]
    Hertz,
    /// Rigid contacts, solved by Gauss-Seidel sweeps, with long steps.
    Impulse,
}

/// That of velocities and contact forces. Positions are kept in `f64` either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Precision {
    /// `f32`.
    #[default]
    Single,
    /// `f64`.
    Double,
}

/// The engine, its step, and what acts on all grains.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// How contacts are resolved.
    pub engine: Engine,
    /// That of velocities and contact forces.
    pub precision: Precision,
    /// The time step. [`safe_step`](crate::safe_step) suggests one.
    pub dt: f64,
    /// The acceleration of a free grain.
    pub gravity: [f64; 3],
    /// Where grains may be. With none, they may be anywhere.
    pub domain: Option<Domain>,
    /// The impulse engine's effort.
    #[serde(with = "packed")]
    pub sweeps: Sweeps,
    /// Whether the impulse engine freezes grains that have come to rest.
    pub sleep: bool,
    /// Whether spheres' orientations are followed. Those of other shapes always are.
    pub orientations: bool,
    /// Makes all grains start small.
    pub growth: Option<Growth>,
    /// Keeps the grains agitated, or cools them.
    pub thermostat: Option<Thermostat>,
}

impl Settings {
    /// Settings with no gravity.
    pub fn new(engine: Engine, dt: f64) -> Self {
        Self {
            engine,
            precision: Precision::default(),
            dt,
            gravity: [0.0; 3],
            domain: None,
            sweeps: Sweeps::default(),
            sleep: false,
            orientations: false,
            growth: None,
            thermostat: None,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        positive("dt", self.dt)?;
        finite("gravity", &self.gravity)?;
        if self.sleep && self.engine == Engine::Hertz {
            return Err(Error::invalid("sleep", "needs the impulse engine"));
        }
        self.sweeps.check()?;
        self.domain.iter().try_for_each(Domain::check)?;
        self.growth.iter().try_for_each(Growth::check)?;
        self.thermostat.iter().try_for_each(Thermostat::check)
    }

    pub(crate) fn period(&self) -> Period {
        let Some(Domain { lower, upper, periodic }) = self.domain else { return Period::default() };
        let length = |axis: usize| if periodic[axis] { upper[axis] - lower[axis] } else { 0.0 };
        Period { origin: lower.into(), lengths: Vec3::from_fn(length) }
    }

    /// A grain whose centre leaves this is removed.
    pub(crate) fn limits(&self) -> Bounds {
        let limit = |axis: usize| match self.domain {
            Some(domain) if !domain.periodic[axis] => [domain.lower[axis], domain.upper[axis]],
            _ => [f64::MIN, f64::MAX],
        };
        Bounds {
            lower: Vec3::from_fn(|axis| limit(axis)[0]),
            upper: Vec3::from_fn(|axis| limit(axis)[1]),
        }
    }
}

/// A box. A grain that leaves it comes back on a periodic axis, and is removed on any other.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Domain {
    /// The corner with the least coordinates.
    pub lower: [f64; 3],
    /// The opposite one.
    pub upper: [f64; 3],
    /// Which axes are periodic.
    #[serde(default)]
    pub periodic: [bool; 3],
}

impl Domain {
    pub(crate) fn check(&self) -> Result<()> {
        finite("lower", &self.lower)?;
        let is_above = |(&upper, &lower)| require(upper > lower, "upper", upper, "above `lower`");
        self.upper.iter().zip(&self.lower).try_for_each(is_above)
    }

    /// Its volume.
    pub fn volume(&self) -> f64 {
        (0..3).map(|axis| self.upper[axis] - self.lower[axis]).product()
    }
}

/// The most sweeps of each kind in a step of the impulse engine. Each kind stops once it settles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sweeps {
    /// Those that find the impulses.
    pub velocity: u32,
    /// Those that push overlapping grains apart. They share their launches with the others.
    pub position: u32,
    /// Those that follow, in which a grain at rest on the ground does not yield to the one above.
    /// They steady tall stacks, and do not conserve momentum.
    pub one_sided: u32,
    /// Cycles that take the place of the one-sided sweeps if there are any. Each solves the contacts
    /// between ever larger aggregates of grains at rest. They cost more, and conserve momentum.
    pub multilevel: u32,
}

impl Default for Sweeps {
    fn default() -> Self {
        Self { velocity: 8, position: 10, one_sided: 2, multilevel: 0 }
    }
}

impl Sweeps {
    pub(crate) fn check(&self) -> Result<()> {
        let counts = [
            ("velocity", self.velocity),
            ("position", self.position),
            ("one_sided", self.one_sided),
            ("multilevel", self.multilevel),
        ];
        counts.into_iter().try_for_each(|(key, count)| {
            require(count <= MAX_SWEEPS, key, count.into(), &format!("at most {MAX_SWEEPS}"))
        })
    }
}

/// A checkpoint has three numbers for the sweeps, so the last two counts share one.
mod packed {
    use super::{Deserialize, Serialize, Sweeps};

    pub fn serialize<S: serde::Serializer>(sweeps: &Sweeps, out: S) -> Result<S::Ok, S::Error> {
        (sweeps.velocity, sweeps.position, sweeps.one_sided | sweeps.multilevel << 16)
            .serialize(out)
    }

    pub fn deserialize<'a, D: serde::Deserializer<'a>>(input: D) -> Result<Sweeps, D::Error> {
        let (velocity, position, both) = <(u32, u32, u32)>::deserialize(input)?;
        Ok(Sweeps { velocity, position, one_sided: both & 0xffff, multilevel: both >> 16 })
    }
}

/// All grains grow together to their full size. Their masses are those of the full size throughout.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Growth {
    /// The share of its size that a grain starts with.
    pub start: f64,
    /// Sizes go as exp(rate · t).
    pub rate: f64,
}

impl Growth {
    pub(crate) fn check(&self) -> Result<()> {
        require(
            self.start > 0.0 && self.start <= 1.0,
            "start",
            self.start,
            "above 0 and at most 1",
        )?;
        finite("rate", &[self.rate])
    }
}

/// Berendsen's thermostat, on the velocities and separately on the spins.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Thermostat {
    /// Two thirds of a grain's mean kinetic energy, which it steers towards.
    pub temperature: f64,
    /// How long it takes to act.
    pub time: f64,
}

impl Thermostat {
    pub(crate) fn check(&self) -> Result<()> {
        crate::error::not_negative("temperature", self.temperature)?;
        positive("time", self.time)
    }
}
