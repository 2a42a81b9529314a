//! Hanging nodes take the values of the coarser side's polynomial.

use spelt_kernels::sparse::Csr;

use super::numbering::{Entities, Numbering, Owner, Run, locate_node};
use crate::basis::{Basis, digits};
use crate::error::Result;

/// Weights below this are zeros but for rounding.
const NEGLIGIBLE: f64 = 1e-14;

/// The matrix that takes the unknowns to the slots of the hanging nodes.
pub fn constraints(
    entities: &Entities,
    numbering: &Numbering,
    owner_of: &[Owner],
    basis: &Basis,
) -> Result<Csr> {
    let (mesh, degree) = (entities.mesh, basis.nodes.len() - 1);
    let (dim, nodes) = (mesh.dim(), numbering.sources.len() / mesh.cell_count());
    let mut node_of_slot = vec![0; numbering.hanging];
    if numbering.hanging > 0 {
        for (entry, &source) in numbering.sources.iter().enumerate() {
            if let Some(slot) = (source as usize).checked_sub(numbering.count) {
                node_of_slot[slot] = entry;
            }
        }
    }
    Ok(Csr::from_rows([numbering.hanging, numbering.count], |slot, entries| {
        let (cell, node) = (node_of_slot[slot] / nodes, node_of_slot[slot] % nodes);
        let parent = mesh.parent(cell).expect("only a refined cell has hanging nodes");
        let (point, child) = (basis.node(dim, node), digits(mesh.node(cell).child.into(), 2));
        let in_parent = std::array::from_fn(|axis| 0.5 * (point[axis] + child[axis] as f64));
        // Only the parent's nodes on the edge or face count there, and a coarser cell has those.
        for (master, (weight, _)) in basis.shapes(dim, in_parent).enumerate() {
            if weight.abs() > NEGLIGIBLE {
                let (place, steps) = locate_node(degree, master);
                let owner = owner_of[entities.find(&parent.corners, place) as usize];
                entries.push((
                    Run::new(mesh, degree, owner, &parent.corners, place).at(steps),
                    weight,
                ));
            }
        }
    })?)
}
