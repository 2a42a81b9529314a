//! The formulas, as `#[portable]` functions that kernels and the host share.

mod field;
mod gravity;
pub(crate) mod hermite;
mod jet;
pub(crate) mod outside;
pub(crate) mod relativity;
pub(crate) mod time_step;

pub use field::{Field, Tide};
pub use gravity::{Body, Force, Order, squared_softening};
pub use jet::Jet;

/// A vector of floats, or of their lanes.
pub type Vec3<T = f64> = spelt_kernels::Vec3<T>;
