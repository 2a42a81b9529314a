//! Granular dynamics, with rigid or Hertz-Mindlin contacts, on every back end of [`spelt`].
//!
//! ```
//! use spelt::ExecSpace;
//! use spelt_dem::{Engine, Grain, Material, Model, Settings, Simulation, Wall};
//!
//! let settings = Settings { gravity: [0.0, 0.0, -9.81], ..Settings::new(Engine::Impulse, 1e-3) };
//! let mut model = Model::new(settings, Material::default());
//! model.walls.push(Wall::plane([0.0; 3], [0.0, 0.0, 1.0]));
//! let ball = Grain::sphere(1, [0.0, 0.0, 0.2], 0.1);
//!
//! let mut simulation = Simulation::new(&ExecSpace::auto()?, model, &[ball])?;
//! simulation.advance(1000)?;
//! assert!((simulation.grains()?[0].position[2] - 0.1).abs() < 1e-4);
//! # Ok::<(), spelt_dem::Error>(())
//! ```
//!
//! | to | use |
//! |---|---|
//! | describe grains and their surroundings | [`Model`], [`Grain`]; or [`Scene`], from a file |
//! | move them | [`Simulation`] |
//! | do so with files, insertion and checkpoints | [`Run`] |

#![forbid(unsafe_code)]
#![allow(clippy::redundant_field_names, reason = "`#[portable]` spells out field shorthands")]

mod error;
pub mod formats;
mod geometry;
mod kernels;
mod model;
mod physics;
mod pour;
mod run;
mod scene;
mod simulation;

pub use self::error::{Error, Result};
pub use self::kernels::{Contacts, Kinematics, Load, Totals};
pub use self::model::*;
pub use self::pour::{Pour, Quality};
pub use self::run::{
    Amount, Arrangement, Event, Insertion, Log, Outcome, Output, Packing, Plan, Run,
};
pub use self::scene::{EXAMPLES, Overrides, Scene, safe_step};
pub use self::simulation::{MAX_GRAINS, Progress, Simulation, State};
