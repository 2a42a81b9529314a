//! The stages of the cell loop one by one, for work on the values at each cell's own nodes.

use spelt::prelude::*;

use super::physics::{Physics, Precision};
use super::resample::{table_sink, table_source};
use super::{MatrixFree, lock};
use crate::error::{Result, require};

/// A number for each component at each node of each cell, with none shared between cells. A cell
/// lists its nodes with its first reference axis fastest.
#[derive(Debug)]
pub struct NodeData<T> {
    /// All the numbers, in the order that `layout` gives.
    pub values: View<T>,
    /// Where each lies.
    pub layout: NodeLayout,
}

/// The order of a [`NodeData`], which depends on the space.
#[portable]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeLayout {
    packs: usize,
    nodes: usize,
    lanes: usize,
}

#[portable]
impl NodeLayout {
    /// The index of one number.
    pub fn index(self, cell: usize, component: usize, node: usize) -> usize {
        ((component * self.packs + cell / self.lanes) * self.nodes + node) * self.lanes
            + cell % self.lanes
    }

    /// The cell, the component and the node at an index. Spare cells count on past the mesh's end.
    pub fn locate(self, index: usize) -> [usize; 3] {
        let (entry, lane) = (index / self.lanes, index % self.lanes);
        let pack = entry / self.nodes;
        [pack % self.packs * self.lanes + lane, pack / self.packs, entry % self.nodes]
    }
}

impl NodeLayout {
    pub(super) fn new<T: Precision, const C: usize>(
        cells: &MatrixFree<T, C>,
        packs: usize,
    ) -> Self {
        Self {
            packs,
            nodes: cells.functions.node_count(),
            lanes: cells.space().limits().lane_width,
        }
    }

    pub(super) fn zeros<T: Precision>(
        self,
        space: &ExecSpace,
        components: usize,
    ) -> Result<NodeData<T>> {
        let values =
            View::zeros(space, "node data", components * self.packs * self.nodes * self.lanes)?;
        Ok(NodeData { values, layout: self })
    }
}

impl<T: Precision, const C: usize> MatrixFree<T, C> {
    fn node_layout(&self) -> NodeLayout {
        NodeLayout::new(self, self.functions.map().pack_count)
    }

    fn check_nodes(&self, nodes: &NodeData<T>) -> Result<usize> {
        let own @ NodeLayout { packs, nodes: count, lanes } = self.node_layout();
        require(self.wanted.is_none(), || "a filtered loop has no node data".into())?;
        require(nodes.layout == own && nodes.values.len() == C * packs * count * lanes, || {
            "the node data belongs to another cell loop".into()
        })?;
        Ok(packs * count)
    }

    /// A table of zeros.
    pub fn node_data(&self) -> Result<NodeData<T>> {
        self.node_layout().zeros(self.space(), C)
    }

    /// Sets `nodes` to the values of the field `u`, at hanging nodes too.
    pub fn read_nodes(&self, u: &View<T>, nodes: &mut NodeData<T>) -> Result<()> {
        let (entries, mut exchange) = (self.check_nodes(nodes)?, lock(&self.exchange));
        let (source, table) = (exchange.source(self.functions.map(), u)?, &mut nodes.values);
        Ok(parallel_for!(self.space(), "read nodes", Simd(0..table.len()), |lanes| {
            let entry = lanes.start() / lane_width();
            table.store_lanes(lanes, source.get(entry / entries, (entry % entries) as u32));
        })?)
    }

    /// Sets `v` to the weak form of `u`, in each cell by itself.
    pub fn apply_to_nodes(
        &self,
        physics: &impl Physics<T, C>,
        u: &NodeData<T>,
        v: &mut NodeData<T>,
    ) -> Result<()> {
        self.check_nodes(u).and(self.check_nodes(v))?;
        let (source, sink) = (table_source(&u.values, C)?, table_sink(&mut v.values, C));
        Ok(self.run(physics, u.layout.packs, &None, &source, &sink)?)
    }

    /// Adds each of `nodes` to the unknowns of its node: the transpose of [`read_nodes`](Self::read_nodes).
    pub fn add_nodes(&self, nodes: &NodeData<T>, v: &mut View<T>) -> Result<()> {
        let (entries, mut exchange) = (self.check_nodes(nodes)?, lock(&self.exchange));
        let (sink, table) = (exchange.sink(self.map(), v, true)?, &nodes.values);
        parallel_for!(self.space(), "add nodes", Simd(0..table.len()), |lanes| {
            let entry = lanes.start() / lane_width();
            sink.put(
                entry / entries,
                sink.places((entry % entries) as u32),
                table.load_lanes(lanes),
            );
        })?;
        Ok(exchange.finish(v)?)
    }
}
