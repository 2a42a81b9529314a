//! The diffusive wave's right-hand side, for an integrator of the caller's own.

use spelt::prelude::*;

use super::layout::{Field, Numbering, indices};
use super::network::{Network, outline_edge};
use crate::mesh::Stencils;
use crate::physics::boundary::Outline;
use crate::physics::manning::{Column, RegularRoot, evaporation, outflow};
use crate::physics::number::larger;
use crate::{Error, Mesh, Model, Opening, Options, Order, Result};

type Wide = Lanes<f64>;

/// dV/dt of the diffusive wave, and its Jacobi preconditioner. Each call is queued, and can be
/// recorded in a graph.
///
/// Views are in the [`order`](Self::order) that suits the kernels, not in the mesh's. Volumes may
/// be negative, and a given or rated outflow goes on from an empty cell.
///
/// ```
/// use spelt::prelude::*;
/// use spelt_surface::{Rhs, hills};
///
/// let (space, model) = (ExecSpace::auto()?, hills(4)?);
/// let rhs = Rhs::new(&space, &model)?;
/// let volume = rhs.order().arrange(|cell| 0.05 * model.mesh.area(cell));
/// let volume = View::from_slice(&space, "volume", &volume)?;
/// let mut rate = View::zeros(&space, "rate", volume.len())?;
/// rhs.evaluate(&volume, &mut rate)?;
/// let rate = rhs.order().restore(&rate.to_vec()?);
/// assert!(rate.iter().sum::<f64>() < 0.0);
/// # Ok::<(), spelt_surface::Error>(())
/// ```
pub struct Rhs {
    numbering: Numbering,
    system: System,
    limiter_epsilon: f64,
}

#[portable]
struct System {
    network: Network,
    outline: Outline,
    /// Rain and coupling, in m/s.
    source: Field,
    evaporation: Field,
    root: RegularRoot,
    dry_depth: f64,
}

/// The water of a pack of cells, and by edge their neighbours' heads and their inflows.
#[portable]
struct Flows {
    here: Column<Wide>,
    heads: [Wide; 3],
    inflows: [Wide; 3],
    rate: Wide,
}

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
    /// Half the length times the normal, x and y for edges 0 and 1. The three sum to zero.
    normals: View<f64, 2>,
    stencils: Offsets,
    stencil_cells: Indices,
    weights: View<f64>,
}

#[portable]
impl System {
    fn flows(&self, volume: &View<f64>, pack: Pack) -> Flows {
        let network = &self.network;
        let column = |volume: Wide, inverse_area: Wide, bed: Wide, smoothness: Wide| {
            let depth = larger(volume, Wide::ZERO) * inverse_area;
            Column { head: bed + depth, depth, smoothness }
        };
        let inverse_area = network.inverse_area.load_lanes(pack);
        let (bed, smoothness) = (network.bed.load_lanes(pack), network.smoothness.load(pack));
        let here = column(volume.load_lanes(pack), inverse_area, bed, smoothness);
        let loss = evaporation(self.evaporation.load(pack), here.depth, self.dry_depth);
        let gain = (self.source.load(pack) - loss) / inverse_area;

        let (mut heads, mut inflows) = ([Wide::ZERO; 3], [Wide::ZERO; 3]);
        let mut links = [Wide::ZERO; 3];
        for edge in 0..3 {
            let cells = indices(&network.neighbours, edge, pack);
            let there = column(
                volume.gather(cells),
                network.inverse_area.gather(cells),
                network.bed.gather(cells),
                network.smoothness.gather(cells),
            );
            links[edge] = network.coefficients.load_lanes((edge, pack));
            heads[edge] = there.head;
            inflows[edge] = -outflow(here, there, links[edge], self.root);
        }
        // Apart, so that no branch stands between the loads above.
        for edge in 0..3 {
            if links[edge].is_less(Wide::ZERO).is_any() {
                inflows[edge] -= self.outline_flows(links[edge], here.depth);
            }
        }
        Flows { here, heads, inflows, rate: inflows[0] + inflows[1] + inflows[2] + gain }
    }

    fn outline_flows(&self, links: Wide, depth: Wide) -> Wide {
        Lanes::from_fn(|k| {
            let Some(edge) = outline_edge(links.lane(k)) else { return 0.0 };
            self.outline.outflow(self.outline.edges[edge], depth.lane(k), self.root).value
        })
    }
}

impl Rhs {
    /// For the mesh and options of `model`, with its boundaries at time 0, and no sources.
    pub fn new(space: &ExecSpace, model: &Model) -> Result<Self> {
        model.check()?;
        let Options { flux_epsilon, dry_depth, limiter_epsilon, .. } = model.options;
        let numbering = Numbering::new(space, &model.mesh);
        let system = System {
            network: Network::new(&model.mesh, &numbering)?,
            outline: numbering.outline(&model.mesh, &model.openings, 0.0)?,
            source: Field::new(space, "source", &[0.0])?,
            evaporation: Field::new(space, "evaporation", &[0.0])?,
            root: RegularRoot::new(flux_epsilon),
            dry_depth,
        };
        Ok(Self { numbering, system, limiter_epsilon })
    }

    /// The order of the cells in views.
    pub fn order(&self) -> &Order {
        &self.numbering.order
    }

    /// Sets rain plus coupling, and the potential evaporation: in m/s, in the mesh's order.
    /// Record any graph again afterwards.
    pub fn set_sources(&mut self, source: &[f64], evaporation: &[f64]) -> Result<()> {
        let field = |label, values: &[f64]| -> Result<_> {
            Error::require_each(label, values, self.system.network.bed.len(), -1e9)?;
            let values = self.order().arrange(|cell| values[cell]);
            Ok(Field::new(&self.numbering.space, label, &values)?)
        };
        let fields = (field("source", source)?, field("evaporation", evaporation)?);
        (self.system.source, self.system.evaporation) = fields;
        Ok(())
    }

    /// Sets the boundaries of the same mesh to their values at `time`. Record any graph again.
    pub fn set_boundaries(&mut self, mesh: &Mesh, openings: &[Opening], time: f64) -> Result<()> {
        openings.iter().try_for_each(|opening| opening.check(mesh))?;
        self.system.outline = self.numbering.outline(mesh, openings, time)?;
        Ok(())
    }

    /// Sets `rate` to dV/dt in m³/s, in one kernel.
    pub fn evaluate(&self, volume: &View<f64>, rate: &mut View<f64>) -> spelt::Result<()> {
        let (space, system) = (&self.numbering.space, &self.system);
        parallel_for!(space, "rate", Simd(0..system.network.bed.len()), |pack| {
            rate.store_lanes(pack, system.flows(volume, pack).rate);
        })
    }

    /// Room for [`evaluate_all`](Self::evaluate_all) on the same mesh.
    pub fn stages(&self, mesh: &Mesh) -> Result<Stages> {
        let (Numbering { space, order, .. }, cells) = (&self.numbering, mesh.cell_count());
        let (vertex_order, stencils) = (Order::of_vertices(mesh), Stencils::new(mesh));
        let (mut ends, mut members, mut weights) = (vec![0], Vec::new(), Vec::new());
        for stencil in vertex_order.arrange(|vertex| stencils.weights(mesh, vertex)) {
            members.extend(stencil.iter().map(|&(cell, _)| order.place(cell) as u32));
            weights.extend(stencil.iter().map(|&(_, weight)| weight));
            ends.push(weights.len() as u32);
        }
        let normals = |cell: usize| {
            let sides = [mesh.side(3 * cell), mesh.side(3 * cell + 1)];
            [0, 1, 2, 3].map(|k| 0.5 * sides[k / 2].length * sides[k / 2].normal[k % 2])
        };
        Ok(Stages {
            depth: View::zeros(space, "depth", cells)?,
            head: View::zeros(space, "head", cells)?,
            gradient: View::zeros(space, "gradient", [2, cells])?,
            limited_gradient: View::zeros(space, "limited gradient", [2, cells])?,
            flux: View::zeros(space, "flux", [3, cells])?,
            vertex_head: View::zeros(space, "vertex head", mesh.vertices().len())?,
            vertex_order,
            normals: self.numbering.rows("normals", normals)?,
            stencils: Offsets::new(&View::from_slice(space, "stencils", &ends)?, weights.len())?,
            stencil_cells: Indices::new(&View::from_slice(space, "stencil", &members)?, cells)?,
            weights: View::from_slice(space, "weights", &weights)?,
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
        let Stages { depth, head, gradient, flux, normals, .. } = stages;
        parallel_for!(space, "flux and gradient", Simd(0..depth.len()), |pack| {
            let normals: [Wide; 4] = std::array::from_fn(|k| normals.load_lanes((k, pack)));
            let flows = system.flows(volume, pack);
            rate.store_lanes(pack, flows.rate);
            depth.store_lanes(pack, flows.here.depth);
            head.store_lanes(pack, flows.here.head);
            for edge in 0..3 {
                flux.store_lanes((edge, pack), flows.inflows[edge]);
            }
            let rises = [flows.heads[0] - flows.heads[2], flows.heads[1] - flows.heads[2]];
            let inverse_area = system.network.inverse_area.load_lanes(pack);
            for axis in 0..2 {
                let sum = rises[0] * normals[axis] + rises[1] * normals[2 + axis];
                gradient.store_lanes((axis, pack), sum * inverse_area);
            }
        })?;
        self.limit_gradient(stages)?;
        let Stages { head, vertex_head, stencils, stencil_cells, weights, .. } = stages;
        parallel_for!(space, "vertex head", 0..vertex_head.len(), |v| {
            let mut level = 0.0;
            for k in stencils.range(v) {
                level += weights[k] * head[stencil_cells.get(k)];
            }
            vertex_head[v] = level;
        })
    }

    fn limit_gradient(&self, stages: &mut Stages) -> spelt::Result<()> {
        let (space, neighbours) = (&self.numbering.space, &self.system.network.neighbours);
        let (Stages { gradient, limited_gradient, .. }, floor) =
            (stages, self.limiter_epsilon.powi(2));
        parallel_for!(space, "limit gradient", Simd(0..gradient.extent(1)), |pack| {
            let mut sums = [Wide::ZERO; 3];
            for k in 0..4 {
                let cells = if k == 3 { pack.indices() } else { indices(neighbours, k, pack) };
                let (x, y) = (cells.map(|i| gradient[[0, i]]), cells.map(|i| gradient[[1, i]]));
                let weight = (x * x + y * y + floor).recip();
                sums = [sums[0] + weight * x, sums[1] + weight * y, sums[2] + weight];
            }
            let scale = sums[2].recip();
            limited_gradient.store_lanes((0, pack), sums[0] * scale);
            limited_gradient.store_lanes((1, pack), sums[1] * scale);
        })
    }

    /// Sets `diagonal` to the preconditioner's estimate of ∂(dV/dt)/∂V at `volume`, in 1/s.
    pub fn precondition(&self, volume: &View<f64>, diagonal: &mut View<f64>) -> spelt::Result<()> {
        let (space, system) = (&self.numbering.space, &self.system);
        parallel_for!(space, "diagonal", Simd(0..system.network.bed.len()), |pack| {
            let (flows, mut sum) = (system.flows(volume, pack), Wide::ZERO);
            for edge in 0..3 {
                let fall = larger((flows.here.head - flows.heads[edge]).abs(), Wide::splat(1e-9));
                let link = system.network.coefficients.load_lanes((edge, pack));
                let conductance = flows.inflows[edge].abs() / fall;
                sum += Wide::select(link.is_less(Wide::ZERO), Wide::ZERO, conductance);
            }
            diagonal.store_lanes(pack, -sum * system.network.inverse_area.load_lanes(pack));
        })
    }

    /// Solves (1 - `gamma` `diagonal`) `solution` = `residual`.
    pub fn solve(
        &self,
        diagonal: &View<f64>,
        gamma: f64,
        residual: &View<f64>,
        solution: &mut View<f64>,
    ) -> spelt::Result<()> {
        parallel_for!(&self.numbering.space, "precondition", 0..diagonal.len(), |i| {
            let pivot = 1.0 - gamma * diagonal[i];
            solution[i] = residual[i] / pivot.abs().max(1e-12).copysign(pivot);
        })
    }
}
