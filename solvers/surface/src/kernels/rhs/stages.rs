//! The stages that dV/dt does not need: gradients, and the heads at vertices.

use std::array;

use spelt::prelude::*;

use super::{Rhs, Wide};
use crate::kernels::layout::{Numbering, rows};
use crate::mesh::Stencils;
use crate::{Mesh, Order, Result};

/// The cells round a vertex of a typical mesh.
const USUAL: usize = 6;

/// What [`Rhs::evaluate_all`] finds besides dV/dt.
pub struct Stages {
    /// The depth of each cell.
    pub depth: View<f64>,
    /// The level of its water.
    pub head: View<f64>,
    /// The Green-Gauss gradient of that, by axis and cell.
    pub gradient: View<f64, 2>,
    /// The limited gradient, by axis and cell.
    pub limited_gradient: View<f64, 2>,
    /// The flow in m³/s, inward positive, by edge and cell.
    pub flux: View<f64, 2>,
    /// The level at each vertex, in [`vertex_order`](Self::vertex_order).
    pub vertex_head: View<f64>,
    /// The order of the vertices.
    pub vertex_order: Order,
    /// By corner and cell. Normals are computed from these, since that reads fewer bytes.
    corners: Indices<2>,
    points: View<[f64; 2]>,
    weights: Weights,
}

/// The usual number of each vertex's cells in rows, which load side by side, and any more in lists.
#[portable]
struct Weights {
    cells: Indices<2>,
    weights: View<f64, 2>,
    lists: Offsets,
    listed_cells: Indices,
    listed_weights: View<f64>,
}

impl Weights {
    fn new(mesh: &Mesh, numbering: &Numbering, vertex_order: &Order) -> Result<Self> {
        let (Numbering { space, order, .. }, stencils) = (numbering, Stencils::new(mesh));
        let (mut usual, mut listed, mut ends) = (Vec::new(), Vec::new(), vec![0]);
        for stencil in vertex_order.arrange(|vertex| stencils.weights(mesh, vertex)) {
            let placed = |&(cell, weight): &(usize, f64)| (order.place(cell) as u32, weight);
            let spare = (stencil.first().map_or(0, |first| placed(first).0), 0.0);
            usual.push(array::from_fn::<_, USUAL, _>(|k| stencil.get(k).map_or(spare, placed)));
            listed.extend(stencil.iter().skip(USUAL).map(placed));
            ends.push(listed.len() as u32);
        }
        let split = |row: [(u32, f64); USUAL]| (row.map(|pair| pair.0), row.map(|pair| pair.1));
        let (cells, weights): (Vec<_>, Vec<_>) = usual.into_iter().map(split).unzip();
        let (more_cells, more): (Vec<_>, Vec<_>) = listed.into_iter().unzip();
        let count = mesh.cell_count();
        Ok(Self {
            cells: Indices::new(&rows(space, "stencil", &cells)?, count)?,
            weights: rows(space, "weights", &weights)?,
            lists: Offsets::new(&View::from_slice(space, "lists", &ends)?, more.len())?,
            listed_cells: Indices::new(&View::from_slice(space, "listed", &more_cells)?, count)?,
            listed_weights: View::from_slice(space, "listed weights", &more)?,
        })
    }
}

#[portable]
impl Weights {
    fn mean(&self, vertex: usize, values: &View<f64>) -> f64 {
        let (list, mut sum) = (self.lists.range(vertex), 0.0);
        for k in 0..USUAL {
            sum += self.weights[[k, vertex]] * values[self.cells.get([k, vertex])];
        }
        for k in list {
            sum += self.listed_weights[k] * values[self.listed_cells.get(k)];
        }
        sum
    }
}

impl Rhs {
    /// Room for [`evaluate_all`](Self::evaluate_all) on the same mesh.
    pub fn stages(&self, mesh: &Mesh) -> Result<Stages> {
        let (space, cells, order) =
            (&self.numbering.space, mesh.cell_count(), Order::of_vertices(mesh));
        let points = order.arrange(|vertex| [0, 1].map(|k| mesh.vertices()[vertex][k]));
        let corners = |cell: usize| mesh.triangles()[cell].map(|v| order.place(v as usize) as u32);
        Ok(Stages {
            depth: View::zeros(space, "depth", cells)?,
            head: View::zeros(space, "head", cells)?,
            gradient: View::zeros(space, "gradient", [2, cells])?,
            limited_gradient: View::zeros(space, "limited gradient", [2, cells])?,
            flux: View::zeros(space, "flux", [3, cells])?,
            vertex_head: View::zeros(space, "vertex head", points.len())?,
            corners: Indices::new(&self.numbering.rows("corners", corners)?, points.len())?,
            points: View::from_slice(space, "points", &points)?,
            weights: Weights::new(mesh, &self.numbering, &order)?,
            vertex_order: order,
        })
    }

    /// As [`evaluate`](Self::evaluate), and fills `stages` too, in three kernels.
    pub fn evaluate_all(
        &self,
        volume: &View<f64>,
        rate: &mut View<f64>,
        stages: &mut Stages,
    ) -> spelt::Result<()> {
        let (space, system) = (&self.numbering.space, &self.system);
        let Stages { depth, head, gradient, flux, corners, points, .. } = stages;
        parallel_for!(space, "flux and gradient", Simd(0..depth.len()), |pack| {
            let at: [Lanes<[f64; 2]>; 3] =
                array::from_fn(|k| points.gather(corners.load_lanes((k, pack))));
            let from_last = |k: usize, axis: usize| {
                Wide::from_fn(|n| at[k].lane(n)[axis] - at[2].lane(n)[axis])
            };
            let (a, b) = ([from_last(0, 0), from_last(0, 1)], [from_last(1, 0), from_last(1, 1)]);
            let half = system.network.inverse_area.load_lanes(pack) * 0.5;
            let scale = half.copysign(a[0] * b[1] - a[1] * b[0]);

            let flows = system.flows(volume, pack);
            rate.store_lanes(pack, flows.rate);
            depth.store_lanes(pack, flows.here.depth);
            head.store_lanes(pack, flows.here.head);
            for edge in 0..3 {
                flux.store_lanes((edge, pack), flows.inflows[edge]);
            }
            // The normals sum to zero, so only differences of the neighbours' heads count.
            let rises = [flows.heads[0] - flows.heads[2], flows.heads[1] - flows.heads[2]];
            gradient.store_lanes((0, pack), (rises[1] * a[1] - rises[0] * b[1]) * scale);
            gradient.store_lanes((1, pack), (rises[0] * b[0] - rises[1] * a[0]) * scale);
        })?;
        self.limit_gradient(stages)?;
        let Stages { head, vertex_head, weights, .. } = stages;
        parallel_for!(space, "vertex head", 0..vertex_head.len(), |v| {
            vertex_head[v] = weights.mean(v, head);
        })
    }

    fn limit_gradient(&self, stages: &mut Stages) -> spelt::Result<()> {
        let (space, neighbours) = (&self.numbering.space, &self.system.network.neighbours);
        let (Stages { gradient, limited_gradient, .. }, floor) =
            (stages, self.limiter_epsilon.powi(2));
        let (along_x, along_y) = (gradient.subview((0, ..))?, gradient.subview((1, ..))?);
        parallel_for!(space, "limit gradient", Simd(0..along_x.len()), |pack| {
            // Sums over a common denominator, so that one division serves all four weights.
            let (x, y) = (along_x.load_lanes(pack), along_y.load_lanes(pack));
            let (mut sums, mut common) = ([x, y, Wide::ONE], x * x + y * y + floor);
            for edge in 0..3 {
                let cells = neighbours.load_lanes((edge, pack));
                let (x, y) = (along_x.gather(cells), along_y.gather(cells));
                let size = x * x + y * y + floor;
                sums = [
                    sums[0] * size + x * common,
                    sums[1] * size + y * common,
                    sums[2] * size + common,
                ];
                common *= size;
            }
            let scale = sums[2].recip();
            limited_gradient.store_lanes((0, pack), sums[0] * scale);
            limited_gradient.store_lanes((1, pack), sums[1] * scale);
        })
    }
}
