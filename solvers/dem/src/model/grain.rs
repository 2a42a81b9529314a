//! Grains and their shapes.

use serde::{Deserialize, Serialize};

use super::{Model, Solid, check_index};
use crate::error::{direction, finite, positive};
use crate::{Error, Result};

/// One rigid body.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grain {
    /// Its name in files and messages. No two grains may share one.
    pub id: u64,
    /// That of its centre of mass.
    pub position: [f64; 3],
    /// That of its centre of mass.
    pub velocity: [f64; 3],
    /// Its angular velocity, in the world's frame.
    pub spin: [f64; 3],
    /// The quaternion x, y, z, w that turns its shape into the world's frame.
    pub orientation: [f64; 4],
    /// The distance from its centre of mass to its farthest point. Its shape is scaled to this.
    pub radius: f64,
    /// With none, its material's density gives it.
    pub mass: Option<f64>,
    /// An index into [`Model::materials`].
    pub material: usize,
    /// An index into [`Model::shapes`]; with none, it is a sphere.
    pub shape: Option<usize>,
    /// Whether it keeps its velocity whatever acts on it.
    pub is_fixed: bool,
}

impl Grain {
    /// A sphere at rest, of the first material.
    pub fn sphere(id: u64, position: [f64; 3], radius: f64) -> Self {
        Self {
            id,
            position,
            velocity: [0.0; 3],
            spin: [0.0; 3],
            orientation: [0.0, 0.0, 0.0, 1.0],
            radius,
            mass: None,
            material: 0,
            shape: None,
            is_fixed: false,
        }
    }

    pub(crate) fn check(&self, model: &Model) -> Result<()> {
        let check = || {
            finite("position", &self.position)?;
            finite("velocity", &self.velocity)?;
            finite("spin", &self.spin)?;
            direction("orientation", &self.orientation)?;
            positive("radius", self.radius)?;
            self.mass.map_or(Ok(()), |mass| positive("mass", mass))?;
            check_index("material", self.material, model.materials.len())?;
            self.shape.map_or(Ok(()), |shape| check_index("shape", shape, model.shapes.len()))
        };
        check().map_err(|cause| Error::Grain { id: self.id, cause: cause.into() })
    }
}

/// The shape of grains. Its volume, centre of mass and inertia follow from its solid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    /// It must be bounded.
    pub solid: Solid,
    /// The distance between the points of its surface with which it touches other shapes and walls.
    /// The default is a quarter of its least extent, or half the wall of a tube.
    pub spacing: Option<f64>,
    /// The moments of inertia about its axes for a mass of 1, if its density is not uniform.
    pub inertia: Option<[f64; 3]>,
}

impl Shape {
    /// A shape of uniform density.
    pub fn new(solid: Solid) -> Self {
        Self { solid, spacing: None, inertia: None }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.solid.check()?;
        self.spacing.map_or(Ok(()), |spacing| positive("spacing", spacing))?;
        self.inertia.iter().flatten().try_for_each(|&moment| positive("inertia", moment))
    }
}
