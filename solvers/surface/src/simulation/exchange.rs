//! The exchange with pipe nodes. Only the cells round the inlets pass between host and device.

use serde::{Deserialize, Serialize};
use spelt::{IndexList, Portable, View};

use super::Simulation;
use crate::kernels::inertial::geometry::level;
use crate::kernels::layout::Numbering;
use crate::kernels::water::{patch, sample};
use crate::mesh::{Stencils, norm};
use crate::{Error, Model, Result, Scheme, Site};

/// The cells that touch inlets.
pub(super) struct Inlets {
    /// Rising.
    cells: Vec<usize>,
    places: IndexList,
    /// For each inlet.
    members: Vec<Vec<Member>>,
    pub are_applied: bool,
}

struct Member {
    /// Among the cells that touch inlets.
    index: usize,
    weight: f64,
    distance: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Exchange {
    shares: Vec<Share>,
    /// Each inlet's volume into its node, up to the time `since`.
    totals: Vec<f64>,
    since: f64,
    /// What each of the cells had lost to drains by then; empty for none.
    drained: Vec<f64>,
}

/// The flow from one cell into one inlet.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Share {
    inlet: usize,
    index: usize,
    flow: f64,
}

impl Exchange {
    pub fn new(model: &Model) -> Self {
        Self { totals: vec![0.0; model.inlets.len()], ..Self::default() }
    }
}

impl Inlets {
    pub fn new(Model { mesh, inlets, .. }: &Model, numbering: &Numbering) -> Result<Self> {
        let stencils = std::cell::LazyCell::new(|| Stencils::new(mesh));
        let stencil = |site| match site {
            Site::Cell(cell) => vec![Member { index: cell, weight: 1.0, distance: 1.0 }],
            Site::Vertex(vertex) => {
                let away =
                    |cell| [0, 1].map(|k| mesh.centroid(cell)[k] - mesh.vertices()[vertex][k]);
                let member =
                    |(index, weight)| Member { index, weight, distance: norm(away(index)) };
                stencils.weights(mesh, vertex).into_iter().map(member).collect()
            }
        };
        let mut members: Vec<_> = inlets.iter().map(|inlet| stencil(inlet.site)).collect();
        if let Some(node) = members.iter().position(Vec::is_empty).map(|k| &inlets[k].node) {
            return Err(Error::Invalid(format!("node {node:?} lies at a vertex of no triangle")));
        }
        let mut cells: Vec<_> = members.iter().flatten().map(|member| member.index).collect();
        cells.sort_unstable();
        cells.dedup();
        for member in members.iter_mut().flatten() {
            member.index = cells.partition_point(|&cell| cell < member.index);
        }
        let places: Vec<_> = cells.iter().map(|&cell| numbering.order.place(cell) as u32).collect();
        let places = View::from_slice(&numbering.space, "inlet cells", &places)?;
        let places = IndexList::new(&places, mesh.cell_count())?;
        Ok(Self { cells, places, members, are_applied: false })
    }
}

impl Simulation {
    /// Takes the head of the node at each inlet, and gives the flow into each, in m³/s. Those flows
    /// hold until the next call, as long as there is water; [`exchanged`](Self::exchanged) tells
    /// what did flow.
    pub fn exchange(&mut self, node_heads: &[f64]) -> Result<Vec<f64>> {
        Error::require_each("the nodes' heads", node_heads, self.model.inlets.len(), -1e9)?;
        self.settle_inlets()?;
        let (model, Inlets { cells, places, members, .. }) = (&self.model, &self.inlets);
        let volumes = cells.iter().zip(sample(&self.water.volume, places)?);
        let depths: Vec<_> =
            volumes.map(|(&cell, held)| held.max(0.0) / model.mesh.area(cell)).collect();
        let head = |member: &Member| match (model.options.scheme, cells[member.index]) {
            (Scheme::Inertial, cell) => level(model, cell, depths[member.index]),
            (Scheme::Diffusive, cell) => model.mesh.bed()[cell] + depths[member.index],
        };

        let (mut flows, mut shares, dry) = (Vec::new(), Vec::new(), model.options.dry_depth);
        for (inlet, members) in members.iter().enumerate() {
            let surface = members.iter().map(|member| member.weight * head(member)).sum();
            let deepest = members.iter().map(|member| depths[member.index]).fold(0.0, f64::max);
            let flow = model.inlets[inlet].orifice.flow(surface, deepest, node_heads[inlet], dry);
            // A drain draws on the wet cells above it, and a spill runs to those below.
            let can_give =
                |m: &Member| f64::from(flow < 0.0 || depths[m.index] >= dry.min(deepest));
            let slope =
                |m: &Member| ((head(m) - surface) * flow.signum() / m.distance - 1e-9).max(0.0);
            let rules: [&dyn Fn(&Member) -> f64; 3] = [&slope, &|m| m.weight, &|_| 1.0];
            for rule in rules {
                let sum: f64 = members.iter().map(|member| rule(member) * can_give(member)).sum();
                if sum > 0.0 {
                    let part = |m: &Member| flow * rule(m) * can_give(m) / sum;
                    shares.extend(members.iter().map(|m| Share {
                        inlet,
                        index: m.index,
                        flow: part(m),
                    }));
                    break;
                }
            }
            flows.push(flow);
        }
        (self.books.exchange.shares, self.inlets.are_applied) = (shares, false);
        Ok(flows)
    }

    /// The volume that has gone into the node of each inlet, less what has spilled from it, in m³.
    pub fn exchanged(&self) -> Result<Vec<f64>> {
        Ok(self.totals_given(&self.drained()?))
    }

    fn drained(&self) -> Result<Vec<f64>> {
        let Some(losses) = &self.water.losses else { return Ok(Vec::new()) };
        Ok(sample(&losses.lost, &self.inlets.places)?.iter().map(|lost| lost.drained).collect())
    }

    fn totals_given(&self, drained: &[f64]) -> Vec<f64> {
        let (exchange, asked) = (&self.books.exchange, self.drains());
        let at = |volumes: &[f64], index: usize| volumes.get(index).copied().unwrap_or(0.0);
        let mut totals = exchange.totals.clone();
        for &Share { inlet, index, flow } in &exchange.shares {
            totals[inlet] += match flow > 0.0 {
                true => (at(drained, index) - at(&exchange.drained, index)) * flow / asked[index],
                false => flow * (self.books.time - exchange.since),
            };
        }
        totals
    }

    /// Books what has flowed, before the rates change.
    pub(super) fn settle_inlets(&mut self) -> Result<()> {
        let drained = self.drained()?;
        let (totals, exchange) = (self.totals_given(&drained), &mut self.books.exchange);
        (exchange.totals, exchange.drained, exchange.since) = (totals, drained, self.books.time);
        Ok(())
    }

    /// All that is asked of each of the cells, in m³/s.
    fn drains(&self) -> Vec<f64> {
        let coupled = |&cell: &usize| self.books.forcing.drain(&self.model, cell);
        let mut drains: Vec<_> = self.inlets.cells.iter().map(coupled).collect();
        self.books.exchange.shares.iter().for_each(|s| drains[s.index] += s.flow.max(0.0));
        drains
    }

    /// The cells that nodes spill into, with the flows.
    pub(super) fn spills(&self) -> impl Iterator<Item = (usize, f64)> {
        let spills = self.books.exchange.shares.iter().filter(|share| share.flow < 0.0);
        spills.map(|share| (self.inlets.cells[share.index], -share.flow))
    }

    pub(super) fn apply_inlets(&mut self) -> Result<()> {
        if self.inlets.are_applied || self.books.exchange.shares.is_empty() {
            return Ok(());
        }
        let mut gains: Vec<_> =
            self.inlets.cells.iter().map(|&cell| self.applied.gain[cell]).collect();
        self.books.exchange.shares.iter().for_each(|s| gains[s.index] -= s.flow.min(0.0));
        let (drains, places) = (self.drains(), self.inlets.places.share());
        patch(&mut self.water.gain, &places, &gains)?;
        patch(&mut self.losses()?.sinks.drain, &places, &drains)?;
        self.inlets.are_applied = true;
        Ok(())
    }
}
