//! Meshes that need no file.

use std::array::from_fn;
use std::f64::consts::PI;
use std::sync::Arc;

use rayon::prelude::*;

use super::coarse::check_dim;
use super::entities::{corners_at, face_place};
use super::shape::{BALL_CORE, Shape};
use super::{BoundaryTag, CoarseCell, Mesh, check_cell_count};
use crate::basis::digits;
use crate::error::Result;

impl Mesh {
    /// The unit square or cube, with `side` cells along each axis. Its faces have the ids 0 to 5:
    /// low x, high x, low y and so on. Factors of 2 in `side` become levels of multigrid.
    pub fn cube(dim: usize, side: usize) -> Result<Self> {
        check_dim(dim)?;
        check_cell_count(side.saturating_pow(dim as u32))?;
        let levels = side.trailing_zeros() as usize;
        let roots = side >> levels;
        let (vertices, cells) = lattice(dim, roots, |step| step as f64 / roots as f64);
        let mut tags = Vec::new();
        for (number, cell) in cells.iter().enumerate() {
            let is_outer = |face: &usize| digits(number, roots)[face / 2] == face % 2 * (roots - 1);
            tags.extend(
                (0..2 * dim).filter(is_outer).map(|face| tag(dim, cell, face, face as u32)),
            );
        }
        Self::new(dim, vertices, cells, &tags)?.refined(levels)
    }

    /// As [`cube`](Self::cube), with its vertices moved by `sin(πx) sin(πy) sin(πz)` times
    /// (0.1, -0.05, 0.075), so that no cell is a parallelepiped.
    pub fn warped_cube(dim: usize, side: usize) -> Result<Self> {
        let mut mesh = Self::cube(dim, side)?;
        Arc::make_mut(&mut mesh.forest).vertices.par_iter_mut().for_each(|vertex| {
            let bump: f64 = vertex[..dim].iter().map(|x| (PI * x).sin()).product();
            (0..dim).for_each(|axis| vertex[axis] += 0.1 * bump * [1.0, -0.5, 0.75][axis]);
        });
        Ok(mesh)
    }

    /// The square or cube from -1 to 1, less the part where all coordinates are positive.
    pub fn l_shape(dim: usize) -> Result<Self> {
        check_dim(dim)?;
        let (vertices, mut cells) = lattice(dim, 2, |step| step as f64 - 1.0);
        cells.pop();
        Self::new(dim, vertices, cells, &[])
    }

    /// The unit disc or ball, in 5 or 7 curved cells.
    pub fn ball(dim: usize) -> Result<Self> {
        Self::round(dim, BALL_CORE, Shape::Ball)
    }

    /// The ring or shell between the radii 0.5 (boundary id 0) and 1 (id 1), in 4 or 6 curved cells.
    pub fn shell(dim: usize) -> Result<Self> {
        Self::round(dim, 0.5, Shape::Shell)
    }

    /// A cell joins each face of an inner cube to that of the cube from -1 to 1.
    fn round(dim: usize, inner: f64, shape: Shape) -> Result<Self> {
        check_dim(dim)?;
        let cube = |half: f64| lattice(dim, 1, |step| half * (2.0 * step as f64 - 1.0));
        let ((mut vertices, core), (outer, _)) = (cube(inner), cube(1.0));
        vertices.extend(outer);
        let joining = |face| {
            let inside = corners_at(face_place(dim, face)).map(|corner| corner as u32);
            let vertices = inside.clone().chain(inside.map(|corner| corner + (1 << dim))).collect();
            CoarseCell { vertices, material: 0 }
        };
        let (mut cells, mut tags): (Vec<_>, _) = ((0..2 * dim).map(joining).collect(), Vec::new());
        match shape {
            Shape::Ball => cells.extend(core),
            _ => tags.extend(cells.iter().map(|cell| tag(dim, cell, 2 * dim - 1, 1))),
        }
        let mut mesh = Self::new(dim, vertices, cells, &tags)?;
        Arc::make_mut(&mut mesh.forest).shape = shape;
        Ok(mesh)
    }
}

/// The vertices and the cells of a grid of `side` cells along each axis, with x fastest.
fn lattice(
    dim: usize,
    side: usize,
    coordinate: impl Fn(usize) -> f64,
) -> (Vec<[f64; 3]>, Vec<CoarseCell>) {
    let vertices = (0..(side + 1).pow(dim as u32)).map(|k| digits(k, side + 1).map(&coordinate));
    let cell = |number| {
        let vertex = |corner| {
            let [x, y, z] = from_fn(|axis| digits(number, side)[axis] + digits(corner, 2)[axis]);
            (x + (side + 1) * (y + (side + 1) * z)) as u32
        };
        CoarseCell { vertices: (0..1 << dim).map(vertex).collect(), material: 0 }
    };
    (vertices.collect(), (0..side.pow(dim as u32)).into_par_iter().map(cell).collect())
}

fn tag(dim: usize, cell: &CoarseCell, face: usize, id: u32) -> BoundaryTag {
    BoundaryTag {
        corners: corners_at(face_place(dim, face)).map(|k| cell.vertices[k]).collect(),
        id,
    }
}
