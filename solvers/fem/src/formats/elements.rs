//! What all mesh files hold, and the mesh that it makes.
//!
//! The elements of the highest dimension are the cells, and their ids the materials. Those of one
//! dimension less give boundary ids.

use std::collections::{HashMap, HashSet};

use spelt_io::{Line, TextFile};

use crate::error::{Error, Result};
use crate::mesh::{BoundaryTag, CoarseCell, Mesh};

/// The dimension of an element, and which of its nodes lies at each place of the tensor order.
pub type Layout = (usize, &'static [usize]);

pub const POINT: Layout = (0, &[0]);
pub const LINE: Layout = (1, &[0, 1]);
pub const CURVED_LINE: Layout = (1, &[0, 2, 1]);
pub const QUAD: Layout = (2, &[0, 1, 3, 2]);
pub const CURVED_QUAD: Layout = (2, &[0, 4, 1, 7, 8, 5, 3, 6, 2]);
pub const HEX: Layout = (3, &[0, 1, 3, 2, 4, 5, 7, 6]);

/// An element, as the file has it. Its corners come first.
pub struct Element<'a> {
    pub line: Line<'a>,
    /// Or why it cannot be used.
    pub layout: Result<Layout, String>,
    pub id: u32,
    pub nodes: Vec<u64>,
}

#[derive(Default)]
pub struct Content<'a> {
    pub vertices: Vec<[f64; 3]>,
    vertex_of_node: HashMap<u64, u32>,
    pub elements: Vec<Element<'a>>,
}

impl Content<'_> {
    /// Gives the first vertex that has no id this one.
    pub fn name_vertex(&mut self, line: Line, id: u64) -> spelt_io::Result<()> {
        let earlier = self.vertex_of_node.insert(id, self.vertex_of_node.len() as u32);
        earlier.map_or(Ok(()), |_| Err(line.error("an earlier node has this id too")))
    }

    pub fn into_mesh(self, file: &TextFile) -> Result<Mesh> {
        let Self { vertices, vertex_of_node, elements } = self;
        // The cells come last, and a complaint about them says more than one about their faces.
        if let Some(last) = elements.iter().rfind(|element| element.layout.is_err()) {
            let first =
                elements.iter().find(|element| element.layout == last.layout).unwrap_or(last);
            first.layout.as_ref().map_err(|cause| first.line.error(cause))?;
        }
        let dim =
            elements.iter().flat_map(|element| &element.layout).fold(0, |dim, own| own.0.max(dim));
        if dim < 2 {
            let cause = "there are no quadrilaterals or hexahedra; in Gmsh, put the cells in a physical group too";
            return Err(file.error(cause).into());
        }

        let (mut cells, mut lines, mut tags, mut seen) =
            (Vec::new(), Vec::new(), Vec::new(), HashSet::new());
        for Element { line, layout, id, nodes } in &elements {
            let &(own_dim, order) = layout.as_ref().map_err(|cause| line.error(cause))?;
            if nodes.len() != order.len() {
                let cause = format!(
                    "an element of this type has {} nodes, not {}",
                    order.len(),
                    nodes.len()
                );
                return Err(line.error(cause).into());
            }
            let vertex = |k: usize| {
                let found = vertex_of_node.get(&nodes[k]).copied();
                found.ok_or_else(|| line.error(format!("there is no node {}", nodes[k])))
            };
            if own_dim + 1 == dim && *id != 0 {
                let corners = (0..1 << own_dim).map(vertex).collect::<Result<_, _>>()?;
                tags.push(BoundaryTag { corners, id: *id });
            // Gmsh's version 2 repeats a cell for each of its groups.
            } else if own_dim == dim && seen.insert(nodes) {
                let vertices = order.iter().map(|&k| vertex(k)).collect::<Result<_, _>>()?;
                cells.push(CoarseCell { vertices, material: *id });
                lines.push(line);
            }
        }
        if dim == 2 && !is_level(&vertices, &cells) {
            let cause = "the cells are surfaces, but do not lie in a plane of constant z; are the volumes missing?";
            return Err(file.error(cause).into());
        }
        Mesh::new(dim, vertices, cells, &tags).map_err(|error| match error {
            Error::Cell { cell, cause } => lines[cell].error(format!("this cell {cause}")).into(),
            other => other,
        })
    }
}

fn is_level(vertices: &[[f64; 3]], cells: &[CoarseCell]) -> bool {
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let used = cells
            .iter()
            .flat_map(|cell| &cell.vertices)
            .map(|&vertex| vertices[vertex as usize][axis]);
        used.clone().fold(f64::MIN, f64::max) - used.fold(f64::MAX, f64::min)
    });
    z <= 1e-6 * x.max(y)
}
