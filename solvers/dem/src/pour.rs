//! The benchmark: a loose lattice of grains collapses into a box.

use std::fmt;

use serde::Serialize;
use spelt_kernels::random::SplitMix64;

use crate::model::{Engine, Grain, Material, Model, Settings, Wall};
use crate::{Overrides, Plan, Result, Scene, Simulation};

/// A body-centred lattice of spheres with scattered radii and velocities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pour {
    /// How many cells of two grains lie along x, y and z.
    pub cells: [usize; 3],
}

impl Pour {
    /// 1,440 grains.
    pub const TINY: Self = Self { cells: [6, 6, 20] };
    /// 25,000 grains.
    pub const SMALL: Self = Self { cells: [25, 25, 20] };
    /// A million.
    pub const LARGE: Self = Self { cells: [125, 200, 20] };
    /// The mean radius.
    pub const RADIUS: f64 = 2e-3;
    /// When it ends.
    pub const UNTIL: f64 = 0.16;
    const SPACING: f64 = 2.7 * Self::RADIUS;

    /// The floor, the four sides, and the engine's standard step.
    pub fn model(self, engine: Engine) -> Model {
        let dt = if engine == Engine::Hertz { 1e-5 } else { 2e-4 };
        let settings = Settings { gravity: [0.0, 0.0, -9.81], ..Settings::new(engine, dt) };
        let [x, y, _] = self.cells.map(|cells| (cells as f64 + 0.5) * Self::SPACING);
        let walls = vec![
            Wall::plane([0.0; 3], [0.0, 0.0, 1.0]),
            Wall::plane([0.0; 3], [1.0, 0.0, 0.0]),
            Wall::plane([0.0; 3], [0.0, 1.0, 0.0]),
            Wall::plane([x, y, 0.0], [-1.0, 0.0, 0.0]),
            Wall::plane([x, y, 0.0], [0.0, -1.0, 0.0]),
        ];
        Model { walls, ..Model::new(settings, Material::default()) }
    }

    /// The whole benchmark.
    pub fn scene(self, overrides: Overrides) -> Scene {
        let mut model = self.model(overrides.engine.unwrap_or_default());
        model.settings.dt = overrides.dt.unwrap_or(model.settings.dt);
        model.settings.precision = overrides.precision.unwrap_or_default();
        let mut plan = Plan::new(overrides.until.unwrap_or(Self::UNTIL));
        plan.output.log_every = Some(0.02);
        Scene { model, grains: self.grains(), loads: Vec::new(), plan }
    }

    /// The grains at the start.
    pub fn grains(self) -> Vec<Grain> {
        let [nx, ny, nz] = self.cells;
        let mut random = SplitMix64::new(0);
        let grain = |p: usize| {
            let (c, offset) = (p / 2, 0.5 + 0.5 * (p % 2) as f64);
            let position = [c % nx, c / nx % ny, c / nx / ny]
                .map(|cell| Self::SPACING * (cell as f64 + offset));
            let draws = [(); 4].map(|()| random.uniform());
            let uniform = |j: usize| draws[j];
            let velocity = [1, 2, 3].map(|j| 0.2 * (2.0 * uniform(j) - 1.0));
            Grain {
                velocity,
                ..Grain::sphere(p as u64 + 1, position, Self::RADIUS * (0.9 + 0.2 * uniform(0)))
            }
        };
        (0..2 * nx * ny * nz).map(grain).collect()
    }
}

/// How well a bed has settled.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Quality {
    /// The deepest overlap, in radii.
    pub ov_max: f64,
    /// The mean overlap between grains, in radii.
    pub ov_mean: f64,
    /// How many others a grain overlaps.
    pub touch: f64,
    /// The root mean square of the speed at which those approach.
    pub resid: f64,
    /// The height of the centre of mass, in radii.
    pub zcm: f64,
    /// The kinetic energy per mass.
    pub ke: f64,
}

impl Quality {
    /// That of the present state, with lengths in units of `radius`.
    pub fn of(simulation: &mut Simulation, radius: f64) -> Result<Self> {
        let (totals, contacts) = (simulation.totals()?, simulation.contacts(0.0)?);
        Ok(Self {
            ov_max: contacts.max_overlap / radius,
            ov_mean: contacts.mean_overlap / radius,
            touch: 2.0 * contacts.pairs as f64 / simulation.count().max(1) as f64,
            resid: contacts.approach,
            zcm: totals.centre[2] / radius,
            ke: totals.energy() / totals.mass.max(f64::MIN_POSITIVE),
        })
    }
}

impl fmt::Display for Quality {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ov_max, ov_mean, touch, resid, zcm, ke } = self;
        write!(
            formatter,
            "ov_max {ov_max:.4}, ov_mean {ov_mean:.4}, touch {touch:.2}, resid {resid:.1e}, zcm {zcm:.2}, ke {ke:.1e}"
        )
    }
}
