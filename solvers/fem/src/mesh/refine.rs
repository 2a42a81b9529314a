//! Splitting cells, and undoing that.

use std::array::from_fn;
use std::sync::Arc;

use spelt_kernels::Vec3;

use super::entities::{
    EntityMap, NONE, corner_place, corners_at, key_at, place_in_parent, place_of, rank_of,
};
use super::{Forest, Mesh, Node, check_cell_count};
use crate::basis::digits;
use crate::error::{Result, require};

/// Beyond this a cell's corners would differ in their last digits only.
const MAX_DEPTH: u8 = 40;

impl Mesh {
    /// The mesh with every cell split so many times over.
    pub fn refined(&self, times: usize) -> Result<Self> {
        let factor = (1usize << self.dim()).saturating_pow(times.min(64) as u32);
        check_cell_count(self.cell_count().saturating_mul(factor))?;
        (0..times).try_fold(self.clone(), |mesh, _| mesh.refined_where(|_| true))
    }

    /// The mesh with the marked cells split, and as many others as keep neighbours within one level.
    pub fn refined_where(&self, is_marked: impl FnMut(usize) -> bool) -> Result<Self> {
        let mut marks: Vec<_> = (0..self.cell_count()).map(is_marked).collect();
        if marks.contains(&false) {
            self.balance(&mut marks);
        }
        let split = marks.iter().filter(|&&mark| mark).count();
        check_cell_count(self.cell_count() + split * ((1 << self.dim()) - 1))?;

        let (mut forest, mut leaves) = (Forest::clone(&self.forest), Vec::new());
        for (&leaf, mark) in self.leaves.iter().zip(marks) {
            if mark {
                let first = forest.nodes.len() as u32;
                forest.split(leaf)?;
                leaves.extend(first..forest.nodes.len() as u32);
            } else {
                leaves.push(leaf);
            }
        }
        Ok(Self::in_rows(Arc::new(forest), &leaves))
    }

    /// A cell must be split if a marked cell lies along half of one of its edges.
    fn balance(&self, marks: &mut [bool]) {
        let edges: Vec<_> =
            (0..3usize.pow(self.dim() as u32)).filter(|&at| rank_of(at) == 1).collect();
        let mut doomed = EntityMap::default();
        let mut fresh: Vec<_> = (0..marks.len()).filter(|&cell| marks[cell]).collect();
        while !fresh.is_empty() {
            for cell in fresh.drain(..) {
                let (Some(parent), child) = (self.parent(cell), self.node(cell).child) else {
                    continue;
                };
                for &edge in edges.iter().filter(|&&edge| place_in_parent(edge, child) == edge) {
                    doomed.get_or_insert(key_at(&parent.corners, edge), || 0);
                }
            }
            let is_doomed = |cell| {
                edges
                    .iter()
                    .any(|&edge| doomed.get(key_at(&self.node(cell).corners, edge)).is_some())
            };
            fresh.extend((0..marks.len()).filter(|&cell| !marks[cell] && is_doomed(cell)));
            fresh.iter().for_each(|&cell| marks[cell] = true);
        }
    }

    /// The mesh with its finest cells merged, if it has been refined. Also gives, for each cell, the
    /// coarse one that holds it and whether that is its parent.
    pub(crate) fn coarsened(&self) -> Option<(Self, Vec<(u32, bool)>)> {
        let finest = (0..self.cell_count())
            .map(|cell| self.node(cell).depth)
            .max()
            .filter(|&depth| depth > 0)?;
        let (mut leaves, mut cell_of_node) = (Vec::new(), vec![NONE; self.forest.nodes.len()]);
        let holder = |cell| {
            let is_merged = self.node(cell).depth == finest;
            let leaf = if is_merged { self.node(cell).parent } else { self.leaves[cell] };
            if cell_of_node[leaf as usize] == NONE {
                cell_of_node[leaf as usize] = leaves.len() as u32;
                leaves.push(leaf);
            }
            (cell_of_node[leaf as usize], is_merged)
        };
        let holders = (0..self.cell_count()).map(holder).collect();
        Some((Self { forest: self.forest.clone(), leaves: Arc::new(leaves) }, holders))
    }
}

impl Forest {
    /// Appends the children of a node.
    fn split(&mut self, parent: u32) -> Result<()> {
        let (node, dim) = (self.nodes[parent as usize], self.dim);
        require(node.depth < MAX_DEPTH, || {
            format!("a cell can be refined at most {MAX_DEPTH} times")
        })?;
        let mut lattice = [0; 27];
        (0..1 << dim).for_each(|corner| lattice[corner_place(corner)] = node.corners[corner]);
        for place in (0..3usize.pow(dim as u32)).filter(|&place| rank_of(place) > 0) {
            let vertices = &mut self.vertices;
            let mut centre = || {
                let points = corners_at(place)
                    .map(|corner| Vec3::from(vertices[node.corners[corner] as usize]));
                let sum = points.fold(Vec3::splat(0.0), |sum, point| sum + point);
                vertices.push((sum / f64::from(1 << rank_of(place))).into());
                vertices.len() as u32 - 1
            };
            lattice[place] = match rank_of(place) == dim {
                true => centre(),
                false => self.centres.get_or_insert(key_at(&node.corners, place), centre),
            };
        }
        for child in 0..1 << dim {
            let shift = digits(child, 2);
            let corners = from_fn(|corner| {
                let offset = digits(corner % (1 << dim), 2);
                lattice[place_of(from_fn(|axis| shift[axis] + offset[axis]))]
            });
            let touched: u8 = (0..dim).map(|axis| 1 << (2 * axis + shift[axis])).sum();
            let (outer_faces, depth) = (node.outer_faces & touched, node.depth + 1);
            self.nodes.push(Node {
                corners,
                parent,
                root: node.root,
                depth,
                child: child as u8,
                outer_faces,
            });
        }
        Ok(())
    }
}
