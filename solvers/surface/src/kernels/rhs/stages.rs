//! The stages that dV/dt does not need: gradients, and the heads at vertices.

use spelt::prelude::*;

use super::vertices::Weights;
use super::{Rhs, Wide};
use crate::kernels::nearby::Nearby;
use crate::{Mesh, Order, Result};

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
    corners: Nearby,
    points: View<[f64; 2]>,
    weights: Weights,
}

impl Rhs {
    /// Room for [`evaluate_all`](Self::evaluate_all) on the same mesh.
    pub fn stages(&self, mesh: &Mesh) -> Result<Stages> {
        let (space, cells) = (&self.numbering.space, mesh.cell_count());
        let order = Order::of_vertices(mesh, self.order());
        let points = order.arrange(|vertex| [0, 1].map(|k| mesh.vertices()[vertex][k]));
        let corners = |cell: usize| mesh.triangles()[cell].map(|v| order.place(v as usize) as u32);
        Ok(Stages {
            depth: View::zeros(space, "depth", cells)?,
            head: View::zeros(space, "head", cells)?,
            gradient: View::zeros(space, "gradient", [2, cells])?,
            limited_gradient: View::zeros(space, "limited gradient", [2, cells])?,
            flux: View::zeros(space, "flux", [3, cells])?,
            vertex_head: View::zeros(space, "vertex head", points.len())?,
            corners: Nearby::new(space, "corners", &self.order().arrange(corners), points.len())?,
            points: View::from_slice(space, "points", &points)?,
            weights: Weights::new(mesh, &self.numbering, &order)?,
            vertex_order: order,
        })
    }

    /// As [`evaluate`](Self::evaluate), and fills `stages` too, in two kernels.
    pub fn evaluate_all(
        &self,
        volume: &View<f64>,
        rate: &mut View<f64>,
        stages: &mut Stages,
    ) -> spelt::Result<()> {
        let (space, system) = (&self.numbering.space, &self.system);
        let Stages { depth, head, gradient, flux, corners, points, .. } = stages;
        parallel_for!(space, "flux and gradient", Simd(0..depth.len()), |pack| {
            let near = system.vicinity(volume, pack);
            let at = corners.load_lanes(pack).map(|corner| points.gather(corner));
            let from_last = |k: usize, axis: usize| {
                Wide::from_fn(|n| at[k].lane(n)[axis] - at[2].lane(n)[axis])
            };
            let (a, b) = ([from_last(0, 0), from_last(0, 1)], [from_last(1, 0), from_last(1, 1)]);
            let scale = (near.inverse_area * 0.5).copysign(a[0] * b[1] - a[1] * b[0]);
            // The normals sum to zero, so only differences of the neighbours' heads count.
            let rises = [0, 1].map(|edge| near.around[edge].head - near.around[2].head);
            gradient.store_lanes((0, pack), (rises[1] * a[1] - rises[0] * b[1]) * scale);
            gradient.store_lanes((1, pack), (rises[0] * b[0] - rises[1] * a[0]) * scale);
            depth.store_lanes(pack, near.here.depth);
            head.store_lanes(pack, near.here.head);

            let flows = system.flows(near);
            rate.store_lanes(pack, flows.rate);
            for edge in 0..3 {
                flux.store_lanes((edge, pack), flows.inflows[edge]);
            }
        })?;
        self.average(stages)
    }

    /// The limited gradients and the vertices' heads, which share a launch to save its latency.
    fn average(&self, stages: &mut Stages) -> spelt::Result<()> {
        let (space, neighbours) = (&self.numbering.space, &self.system.network.neighbours);
        let Stages { head, gradient, limited_gradient, vertex_head, weights, .. } = stages;
        let (cells, vertices, floor) =
            (head.len(), vertex_head.len(), self.limiter_epsilon.powi(2));
        parallel_for!(space, "limiter and vertex head", 0..cells.max(vertices), |i| {
            if i < cells {
                let of = |cell: usize| [gradient[[0, cell]], gradient[[1, cell]]];
                let [a, b, c] = neighbours.get::<3>(i);
                let [x, y] = limited(of(i), [of(a), of(b), of(c)], floor);
                limited_gradient[[0, i]] = x;
                limited_gradient[[1, i]] = y;
            }
            if i < vertices {
                vertex_head[i] = weights.mean(i, head);
            }
        })
    }
}

/// The mean of four gradients, each weighted by 1 / (its square + `floor`).
#[portable]
fn limited([x, y]: [f64; 2], around: [[f64; 2]; 3], floor: f64) -> [f64; 2] {
    // Sums over a common denominator, so that one division serves all four weights.
    let (mut sums, mut common) = ([x, y, 1.0], x * x + y * y + floor);
    for [x, y] in around {
        let size = x * x + y * y + floor;
        sums = [sums[0] * size + x * common, sums[1] * size + y * common, sums[2] * size + common];
        common *= size;
    }
    let scale = sums[2].recip();
    [sums[0] * scale, sums[1] * scale]
}
