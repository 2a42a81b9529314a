//! Means at vertices, of the values in the cells round them.

use std::array;

use spelt::prelude::*;

use crate::kernels::layout::{Numbering, rows};
use crate::kernels::nearby::Nearby;
use crate::mesh::Stencils;
use crate::{Mesh, Order, Result};

/// The cells round a vertex of a typical mesh.
const USUAL: usize = 6;

/// The usual number of each vertex's cells in rows, which load side by side, and any more in lists.
/// The first cell has the weight that the others leave.
#[portable]
pub struct Weights {
    cells: Nearby,
    weights: View<f64, 2>,
    lists: Offsets,
    listed_cells: Indices,
    listed_weights: View<f64>,
}

impl Weights {
    pub fn new(mesh: &Mesh, numbering: &Numbering, vertex_order: &Order) -> Result<Self> {
        let (Numbering { space, order, .. }, stencils) = (numbering, Stencils::new(mesh));
        let (mut cells, mut weights) = (Vec::new(), Vec::new());
        let (mut listed, mut ends) = (Vec::new(), vec![0]);
        for stencil in vertex_order.arrange(|vertex| stencils.weights(mesh, vertex)) {
            let placed = |&(cell, weight): &(usize, f64)| (order.place(cell) as u32, weight);
            let spare = (stencil.first().map_or(0, |first| placed(first).0), 0.0);
            let entry = |k: usize| stencil.get(k).map_or(spare, placed);
            cells.push(array::from_fn::<_, USUAL, _>(|k| entry(k).0));
            weights.push(array::from_fn::<_, { USUAL - 1 }, _>(|k| entry(k + 1).1));
            listed.extend(stencil.iter().skip(USUAL).map(placed));
            ends.push(listed.len() as u32);
        }
        let (more_cells, more): (Vec<_>, Vec<_>) = listed.into_iter().unzip();
        let count = mesh.cell_count();
        Ok(Self {
            cells: Nearby::new(space, "stencil", &cells, count)?,
            weights: rows(space, "weights", &weights)?,
            lists: Offsets::new(&View::from_slice(space, "lists", &ends)?, more.len())?,
            listed_cells: Indices::new(&View::from_slice(space, "listed", &more_cells)?, count)?,
            listed_weights: View::from_slice(space, "listed weights", &more)?,
        })
    }
}

#[portable]
impl Weights {
    pub fn mean(&self, vertex: usize, values: &View<f64>) -> f64 {
        let (list, near) = (self.lists.range(vertex), self.cells.get::<USUAL>(vertex));
        let (first, mut rise) = (values[near[0]], 0.0);
        for k in 1..USUAL {
            rise += self.weights[[k - 1, vertex]] * (values[near[k]] - first);
        }
        for k in list {
            rise += self.listed_weights[k] * (values[self.listed_cells.get(k)] - first);
        }
        first + rise
    }
}
