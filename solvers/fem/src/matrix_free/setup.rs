//! Fills the tables of the geometry.

use rayon::prelude::*;
use spelt::prelude::*;
use spelt_kernels::vector;

use super::Precision;
use super::exchange::Exchange;
use super::geometry::{COEFFICIENTS, Geometry};
use super::resample::{Resampler, table_sink};
use crate::basis::Quadrature;
use crate::error::Result;
use crate::space::FunctionSpace;

/// A quadrilateral's y is the kernels' z, and their y runs down through the plane, which keeps the
/// cell right-handed.
const FLAT_TANGENT_Z: f64 = -1.0;

pub fn geometry<T: Precision>(
    functions: &FunctionSpace,
    quadrature: Quadrature,
) -> Result<Geometry<T>> {
    if functions.mesh().is_curved() {
        curved(functions, quadrature)
    } else {
        multilinear(functions)
    }
}

fn multilinear<T: Precision>(functions: &FunctionSpace) -> Result<Geometry<T>> {
    let (space, mesh) = (functions.space(), functions.mesh());
    let (width, last, is_flat) =
        (space.limits().lane_width, mesh.cell_count() - 1, mesh.dim() == 2);
    let corners_of = |cell| {
        let corners = mesh.node(cell).corners;
        if is_flat { [0, 1, 0, 1, 2, 3, 2, 3].map(|k| corners[k]) } else { corners }
    };
    let corners: Vec<_> = (0..=last).into_par_iter().map(corners_of).collect();
    let corners = View::<[u32; 8]>::from_vec(space, "corners", corners.len(), corners)?;
    let vertices = View::from_slice(space, "vertices", mesh.vertices())?;

    let packs = functions.map().pack_count;
    let mut table = View::<T>::zeros(space, "cell coefficients", packs * COEFFICIENTS * width)?;
    let mut of_pack = table.chunks(COEFFICIENTS * width)?;
    parallel_for!(space, "cell coefficients", 0..packs, |pack| {
        for lane in 0..width {
            let corners = corners[(pack * width + lane).min(last)];
            for axis in 0..3 {
                // Differences are taken before rounding, as a small cell may lie far from the origin.
                let mut terms = corners.map(|vertex| vertices[vertex as usize][axis]);
                for bit in [1, 2, 4] {
                    for term in 0..8 {
                        if term & bit != 0 {
                            terms[term] -= terms[term ^ bit];
                        }
                    }
                }
                if is_flat && axis == 2 {
                    terms[2] = FLAT_TANGENT_Z;
                }
                for term in 0..8 {
                    of_pack[[pack, (3 * term + axis) * width + lane]] = T::from_f64(terms[term]);
                }
            }
        }
    })?;
    Ok(Geometry::Multilinear(table))
}

/// The coordinates are functions of the space itself, so hanging nodes leave no gaps.
fn curved<T: Precision>(functions: &FunctionSpace, quadrature: Quadrature) -> Result<Geometry<T>> {
    let (space, dim, points) = (functions.space(), functions.mesh().dim(), quadrature.rule().0);
    let len = functions.map().pack_count * points.len().pow(dim as u32) * space.limits().lane_width;
    let positions = functions.interpolate(|position| position);
    let (mut exchange, mut exact) =
        (Exchange::<f64>::new(functions, 1)?, View::<f64>::zeros(space, "map", len)?);
    let mut tables = View::<T, 2>::zeros(space, "maps", [12, len])?;
    for (kind, slope_axis) in [None, Some(0), Some(1), Some(2)].into_iter().enumerate() {
        let resampler = Resampler::to_points(functions, &points, slope_axis)?;
        for axis in 0..3 {
            let coordinate: Vec<_> = positions.iter().map(|position| position[axis]).collect();
            let source = exchange
                .source(functions.map(), &View::from_slice(space, "coordinate", &coordinate)?)?;
            resampler.run(&source, &table_sink(&mut exact, 1), 1)?;
            if dim == 2 && (slope_axis, axis) == (Some(1), 2) {
                exact.fill(FLAT_TANGENT_Z)?;
            }
            vector::convert(&exact, &mut tables.subview_mut((3 * kind + axis, ..))?)?;
        }
    }
    Ok(Geometry::Curved(tables, len / space.limits().lane_width - 1))
}
