//! Meshes in, and solutions out.

mod abaqus;
mod elements;
mod gmsh;
mod output;
mod picture;
mod record;
mod ucd;
mod vtk;

use spelt_io::TextFile;

pub use self::output::Plot;
use crate::error::Result;
use crate::mesh::Mesh;

/// Reads a mesh of quadrilaterals or hexahedra from a text file of Gmsh, Abaqus, AVS UCD or legacy
/// VTK. The content tells which, since `.inp` names two of them.
pub fn read_mesh(file: &TextFile) -> Result<Mesh> {
    let mut lines = file.lines().map(|line| line.text.trim().to_lowercase());
    let read = lines.find_map(|line| -> Option<fn(_) -> _> {
        match line.as_bytes() {
            _ if line.starts_with("# vtk") => Some(vtk::read),
            [b'$', ..] => Some(gmsh::read),
            [b'*', ..] => Some(abaqus::read),
            _ if ucd::is_head(&line) => Some(ucd::read),
            _ => None,
        }
    });
    let cause = "this is not a text mesh of Gmsh, Abaqus, AVS UCD or legacy VTK";
    read.ok_or_else(|| file.error(cause))?(file)?.into_mesh(file)
}
