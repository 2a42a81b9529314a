//! Sums over two-dimensional vortex particles, by an adaptive fast multipole method.
//!
//! A [`Tree`] is built from particles in a space's memory, and then gives the velocity that they
//! induce at themselves, at other points and along panels, their spacing, and the sums behind the
//! diffusive velocity. Points and velocities are complex numbers, x + iy and u + iv.
//!
//! ```
//! use spelt::prelude::*;
//! use spelt_vortex::{Point, Tree, Vortex};
//!
//! let space = ExecSpace::auto()?;
//! let pair = [0.0, 1.0].map(|x| Vortex { position: Point::new(x, 0.0), circulation: 1.0 });
//! let tree = Tree::new(&View::from_slice(&space, "pair", &pair)?, 1e-3, 1e-6)?;
//! let second = tree.velocities()?.to_vec()?[1];
//! assert!((second.im - 1.0 / std::f64::consts::TAU).abs() < 1e-15);
//! # Ok::<(), spelt_vortex::Error>(())
//! ```

#![forbid(unsafe_code)]

pub mod clouds;
mod error;
mod tree;
mod wake;

pub use error::{Error, Result};
use spelt::portable;
pub use tree::{Diffusion, Panel, Tree};
pub use wake::{parse_wake, read_wake};

/// A place x + iy, or a velocity u + iv.
pub type Point<T = f64> = spelt_kernels::Complex<T>;

/// A particle.
#[portable]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vortex {
    /// Where it is.
    pub position: Point,
    /// Γ, which is positive anticlockwise.
    pub circulation: f64,
}
