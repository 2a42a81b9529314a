//! Meshes by name.

use std::path::PathBuf;
use std::str::FromStr;

use serde::Deserialize;

use crate::error::{Error, Result, require};
use crate::formats::read_mesh;
use crate::mesh::Mesh;

/// Where a mesh comes from. As text it is `cube:N`, `warp:N`, `lshape`, `ball`, `shell` or a path.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
#[serde(try_from = "String")]
pub enum MeshSource {
    /// [`Mesh::cube`].
    Cube(usize),
    /// [`Mesh::warped_cube`].
    Warp(usize),
    /// [`Mesh::l_shape`].
    LShape,
    /// [`Mesh::ball`].
    Ball,
    /// [`Mesh::shell`].
    Shell,
    /// A file for [`read_mesh`].
    File(PathBuf),
}

impl MeshSource {
    /// The mesh. A file must have the dimension `dim`, and the others have 3 unless that is given.
    pub fn load(&self, dim: Option<usize>) -> Result<Mesh> {
        let built_in = dim.unwrap_or(3);
        match self {
            Self::Cube(side) => Mesh::cube(built_in, *side),
            Self::Warp(side) => Mesh::warped_cube(built_in, *side),
            Self::LShape => Mesh::l_shape(built_in),
            Self::Ball => Mesh::ball(built_in),
            Self::Shell => Mesh::shell(built_in),
            Self::File(path) => {
                let mesh = read_mesh(&spelt_io::TextFile::read(path)?)?;
                require(dim.is_none_or(|dim| dim == mesh.dim()), || {
                    format!(
                        "{}: the mesh has dimension {}, not {built_in}",
                        path.display(),
                        mesh.dim()
                    )
                })?;
                Ok(mesh)
            }
        }
    }
}

impl FromStr for MeshSource {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_lowercase();
        let (name, side) = name.split_once(':').unwrap_or((&name, "1"));
        let side = || {
            side.trim().parse().map_err(|_| {
                Error::Invalid(format!("`{text}` needs a whole number of cells, as in {name}:8"))
            })
        };
        Ok(match name {
            "cube" => Self::Cube(side()?),
            "warp" => Self::Warp(side()?),
            "lshape" if !text.contains(':') => Self::LShape,
            "ball" if !text.contains(':') => Self::Ball,
            "shell" if !text.contains(':') => Self::Shell,
            _ => Self::File(text.into()),
        })
    }
}

impl TryFrom<String> for MeshSource {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}
