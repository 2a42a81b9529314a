//! The laws of flow, in SI units. Most are portable, for use in kernels of your own.

pub mod boundary;
pub mod closure;
pub mod exchange;
pub mod manning;
pub mod momentum;
pub mod number;
pub mod soil;

/// Standard gravity, in m/s².
pub const GRAVITY: f64 = 9.80665;
