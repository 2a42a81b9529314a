//! The files that are read and written.

mod frames;
mod grid;
pub mod inp;
mod netcdf;
mod rain;
mod tables;
mod terrain;

pub(crate) use frames::Frames;
pub use grid::{Grid, MAX_PIXELS};
pub use rain::read_rain;
pub use tables::continuity;
pub(crate) use tables::{Hydrograph, write_depths};
