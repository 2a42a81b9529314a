//! The mesh as the diffusive wave sees it: cells that are joined by conductances.

use spelt::Result;
use spelt::prelude::*;

use super::layout::{Field, Numbering, slots};
use super::nearby::Nearby;
use crate::Mesh;
use crate::mesh::norm;

#[portable]
pub struct Network {
    pub inverse_area: View<f64>,
    pub bed: View<f64>,
    /// 1 / n.
    pub smoothness: Field,
    /// By edge and cell. On the outline a cell is its own neighbour, so no level differs there.
    pub neighbours: Nearby,
    /// By edge and cell: ψ L / √d, or on the outline -1 less the edge's number.
    pub coefficients: View<f64, 2>,
}

impl Network {
    pub fn new(mesh: &Mesh, numbering: &Numbering) -> Result<Self> {
        let Numbering { space, order, .. } = numbering;
        let neighbour = |slot| order.place(mesh.twin(slot).unwrap_or(slot) / 3) as u32;
        let link =
            |slot| coefficient(mesh, slot).unwrap_or_else(|| -1.0 - numbering.edge(slot) as f64);
        let smoothness = order.arrange(|cell| 1.0 / mesh.manning()[cell]);
        let neighbours = order.arrange(|cell| slots(cell).map(neighbour));
        Ok(Self {
            inverse_area: numbering.by_cell("inverse area", |cell| 1.0 / mesh.area(cell))?,
            bed: numbering.by_cell("bed", |cell| mesh.bed()[cell])?,
            smoothness: Field::new(space, "smoothness", &smoothness)?,
            neighbours: Nearby::new(space, "neighbours", &neighbours, mesh.cell_count())?,
            coefficients: numbering.rows("coefficients", |cell| slots(cell).map(link))?,
        })
    }
}

/// ψ L / √d of an interior slot. Its twin has the same bits, so what one cell loses the other gains.
pub fn coefficient(mesh: &Mesh, slot: usize) -> Option<f64> {
    let distance = norm(mesh.stride(slot)?);
    Some(mesh.conveyance(slot) * mesh.side(slot).length / distance.sqrt())
}

/// The number of the outline's edge that a coefficient stands for, if it does.
#[portable]
pub fn outline_edge(coefficient: f64) -> Option<usize> {
    if coefficient < 0.0 { Some((-1.0 - coefficient) as u32 as usize) } else { None }
}
