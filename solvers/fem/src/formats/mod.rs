//! Meshes in, and solutions out.

pub mod gmsh;
mod output;
mod picture;

pub use self::output::Plot;
