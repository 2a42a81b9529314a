//! Direct N-body integration of star clusters, in units where G = 1.
//!
//! A [`Cluster`] comes from [`Cluster::read`] or from [`plummer`]. [`Hermite`] advances it on any
//! back end, and a [`Run`] does so with outputs and checkpoints, as the command line does.
//! [`diagnostics`] measures a cluster, [`formats`] writes a run's files in GraviDy's columns, and
//! [`picture`] draws the result. [`AllPairs`] is the force kernel alone.
//!
//! ```
//! use spelt_nbody::{diagnostics::Structure, plummer};
//!
//! let cluster = plummer(1024)?;
//! let half_mass_radius = Structure::of(&cluster).half_mass_radius();
//! assert!((half_mass_radius - 0.77).abs() < 0.05);
//! # Ok::<(), spelt_nbody::Error>(())
//! ```

#![forbid(unsafe_code)]

mod all_pairs;
mod cluster;
pub mod diagnostics;
mod error;
pub mod formats;
mod integrator;
mod kernels;
mod kroupa;
pub mod physics;
mod picture;
mod plummer;
mod run;
mod units;

pub use all_pairs::AllPairs;
pub use cluster::{Cluster, Particle};
pub use error::{Error, Result};
pub use integrator::{
    Hermite, Pair, Parameters, Precision, Progress, Relativity, Setup, Snapshot, State, Terms,
};
pub use physics::Order;
pub use picture::picture;
pub use plummer::plummer;
pub use run::{Event, Outcome, Run, Settings, Summary};
pub use units::Units;
