//! The map from a cell's reference coordinates to space.

use std::array::from_fn;
use std::sync::LazyLock;

use spelt_kernels::Vec3;

use super::{Forest, Node};
use crate::basis::{Basis, digits};

/// Half the side of the cube in the middle of a ball.
pub(super) const BALL_CORE: f64 = 0.35;

pub(super) static QUADRATIC: LazyLock<Basis> = LazyLock::new(|| Basis::new(2));
pub static LINEAR: LazyLock<Basis> = LazyLock::new(|| Basis::new(1));

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Multilinear,
    /// The 9 or 27 nodes of each root, with x fastest.
    Quadratic(Vec<Vec<[f64; 3]>>),
    /// The vertices fill the cube from -1 to 1, which is bent into the unit ball.
    Ball,
    /// Each cube about the origin is bent into the sphere that it encloses.
    Shell,
}

/// A point, and its derivatives along the reference axes. In 2D the third is the unit normal.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub position: Vec3<f64>,
    pub tangents: [Vec3<f64>; 3],
}

impl Frame {
    /// At `reference` in the cell that interpolates `nodes`.
    pub fn new(basis: &Basis, dim: usize, nodes: &[[f64; 3]], reference: [f64; 3]) -> Self {
        let mut frame = Self { position: Vec3::splat(0.0), tangents: [Vec3::splat(0.0); 3] };
        for ((value, slopes), &node) in basis.shapes(dim, reference).zip(nodes) {
            frame.position += Vec3::from(node) * value;
            (0..dim).for_each(|axis| frame.tangents[axis] += Vec3::from(node) * slopes[axis]);
        }
        if dim == 2 {
            frame.tangents[2].z = 1.0;
        }
        frame
    }

    /// The gradient of a reference coordinate times the volume: a face's normal times its area.
    pub fn cofactor(&self, axis: usize) -> Vec3<f64> {
        self.tangents[(axis + 1) % 3].cross(self.tangents[(axis + 2) % 3])
    }

    pub fn volume(&self) -> f64 {
        self.tangents[0].dot(self.cofactor(0))
    }

    /// The gradient in space of a function with these slopes along the reference axes.
    pub fn gradient(&self, slopes: [f64; 3]) -> Vec3<f64> {
        (0..3).fold(Vec3::splat(0.0), |sum, axis| sum + self.cofactor(axis) * slopes[axis])
            / self.volume()
    }
}

impl Forest {
    pub(super) fn position(&self, node: &Node, reference: [f64; 3]) -> [f64; 3] {
        let straight = || {
            let mut points = node.corners.map(|corner| Vec3::from(self.vertices[corner as usize]));
            for axis in (0..self.dim).rev() {
                let t = reference[axis];
                (0..1 << axis)
                    .for_each(|k| points[k] = points[k] * (1.0 - t) + points[k + (1 << axis)] * t);
            }
            (points[0], points[0].abs().max_component())
        };
        let point = match (&self.shape, self.parent(node)) {
            (Shape::Multilinear, _) => straight().0,
            (Shape::Quadratic(_), Some(parent)) => {
                let child = digits(node.child.into(), 2);
                return self.position(
                    parent,
                    from_fn(|axis| 0.5 * (reference[axis] + child[axis] as f64)),
                );
            }
            (Shape::Quadratic(roots), None) => {
                Frame::new(&QUADRATIC, self.dim, &roots[node.root as usize], reference).position
            }
            (Shape::Ball, _) => {
                let (point, reach) = straight();
                let out = (reach - BALL_CORE) / (1.0 - BALL_CORE);
                if out <= 0.0 {
                    point
                } else {
                    point * ((1.0 - out) * BALL_CORE / reach + out / point.norm())
                }
            }
            (Shape::Shell, _) => {
                let (point, reach) = straight();
                point * (reach / point.norm())
            }
        };
        point.into()
    }
}
