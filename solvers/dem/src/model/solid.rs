//! Solids: primitives, sampled distance fields, and their unions and intersections.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{direction, finite, not_negative, positive, require};
use crate::{Error, Result};

const MAX_DEPTH: usize = 32;

/// A region of space. Centres default to the origin, and axes to y.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Solid {
    /// A ball.
    Sphere {
        radius: f64,
        #[serde(default)]
        centre: [f64; 3],
    },
    /// A box with edges of lengths `size`.
    Box {
        size: [f64; 3],
        #[serde(default)]
        centre: [f64; 3],
    },
    /// A cylinder, or with `top_radius` a cone that has that radius where `axis` points. With
    /// `wall` it is a tube: `radius` is the outer one, and the inner one is less by `wall`.
    #[serde(alias = "tube")]
    Cylinder {
        radius: f64,
        top_radius: Option<f64>,
        height: f64,
        wall: Option<f64>,
        #[serde(default = "y_axis")]
        axis: [f64; 3],
        #[serde(default)]
        centre: [f64; 3],
    },
    /// All that lies behind the plane through `point`; `normal` points out of it.
    HalfSpace { point: [f64; 3], normal: [f64; 3] },
    /// Where a sampled distance is negative.
    Grid(Samples),
    /// What lies in any of these.
    Union(Vec<Solid>),
    /// What lies in all of these.
    Intersection(Vec<Solid>),
    /// What lies in the first of these and in no other.
    Difference(Vec<Solid>),
    /// All the rest of space. As a wall, it keeps grains inside.
    Outside(Box<Solid>),
    /// `solid`, turned about the origin by as many degrees as `rotate` is long, and then moved.
    Placed {
        solid: Box<Solid>,
        #[serde(default)]
        rotate: [f64; 3],
        #[serde(default)]
        translate: [f64; 3],
    },
}

fn y_axis() -> [f64; 3] {
    [0.0, 1.0, 0.0]
}

/// Signed distances at the nodes of a lattice, negative in the solid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Samples {
    /// In a scene, the NumPy file that gives `nodes` and `values`.
    pub file: Option<PathBuf>,
    /// The place of the first node.
    pub origin: [f64; 3],
    /// The distance between nodes.
    pub spacing: f64,
    /// How many there are along x, y and z.
    #[serde(default)]
    pub nodes: [usize; 3],
    /// One for each node, with z running fastest.
    #[serde(default)]
    pub values: Vec<f64>,
}

impl Solid {
    /// A cube about the origin.
    pub fn cube(edge: f64) -> Self {
        Self::Box { size: [edge; 3], centre: [0.0; 3] }
    }

    /// A tube about the y axis.
    pub fn tube(radius: f64, height: f64, wall: f64) -> Self {
        Self::Cylinder {
            radius,
            top_radius: None,
            height,
            wall: Some(wall),
            axis: y_axis(),
            centre: [0.0; 3],
        }
    }

    pub(crate) fn parts_mut(&mut self) -> &mut [Solid] {
        match self {
            Self::Union(parts) | Self::Intersection(parts) | Self::Difference(parts) => parts,
            Self::Outside(solid) | Self::Placed { solid, .. } => std::slice::from_mut(solid),
            _ => &mut [],
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.check_at(0)
    }

    fn check_at(&self, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(Error::invalid("solid", format!("is nested more than {MAX_DEPTH} deep")));
        }
        match self {
            Self::Sphere { radius, centre } => {
                positive("radius", *radius).and(finite("centre", centre))
            }
            Self::Box { size, centre } => size
                .iter()
                .try_for_each(|&edge| positive("size", edge))
                .and(finite("centre", centre)),
            &Self::Cylinder { radius, top_radius, height, wall, axis, centre } => {
                positive("radius", radius)?;
                not_negative("top_radius", top_radius.unwrap_or(radius))?;
                positive("height", height)?;
                let least = top_radius.unwrap_or(radius).min(radius);
                if let Some(wall) = wall {
                    require(
                        wall > 0.0 && wall < least,
                        "wall",
                        wall,
                        "above 0 and below the radius",
                    )?;
                }
                direction("axis", &axis).and(finite("centre", &centre))
            }
            Self::HalfSpace { point, normal } => {
                finite("point", point).and(direction("normal", normal))
            }
            Self::Grid(samples) => samples.check(),
            Self::Union(parts) | Self::Intersection(parts) | Self::Difference(parts) => {
                if parts.is_empty() {
                    return Err(Error::invalid("solid", "has a list with nothing in it"));
                }
                parts.iter().try_for_each(|part| part.check_at(depth + 1))
            }
            Self::Outside(solid) => solid.check_at(depth + 1),
            Self::Placed { solid, rotate, translate } => {
                finite("rotate", rotate).and(finite("translate", translate))?;
                solid.check_at(depth + 1)
            }
        }
    }
}

impl Samples {
    fn check(&self) -> Result<()> {
        let count = self.nodes.iter().try_fold(1usize, |count, &nodes| count.checked_mul(nodes));
        if self.nodes.iter().any(|&nodes| nodes < 2) || count != Some(self.values.len()) {
            let (nodes, values) = (self.nodes, self.values.len());
            let cause = format!(
                "has {values} values for {nodes:?} nodes, but needs one for each, and 2 or more nodes along each axis"
            );
            return Err(Error::invalid("grid", cause));
        }
        finite("origin", &self.origin)?;
        positive("spacing", self.spacing)?;
        finite("grid", &self.values)
    }
}
