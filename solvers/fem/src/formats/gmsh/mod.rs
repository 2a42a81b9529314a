//! Gmsh's text files, of versions 1, 2, 4.0 and 4.1.
//!
//! The physical id of a cell is its material, and that of a face its boundary id.

mod sections;

use std::collections::{HashMap, HashSet};

use spelt_io::{Line, TextFile};

use crate::error::{Error, Result};
use crate::mesh::{BoundaryTag, CoarseCell, Mesh};

/// An element, as the file has it.
struct Element<'a> {
    line: Line<'a>,
    kind: u64,
    physical: u32,
    nodes: Vec<u64>,
}

#[derive(Default)]
struct Content<'a> {
    vertices: Vec<[f64; 3]>,
    vertex_of_node: HashMap<u64, u32>,
    elements: Vec<Element<'a>>,
}

/// The dimension of an element, and its nodes in tensor order.
fn layout(kind: u64) -> Result<(usize, &'static [usize]), String> {
    let refusal =
        |what: &str, remedy: &str| Err(format!("element type {kind} is {what}; {remedy}"));
    Ok(match kind {
        15 => (0, &[0]),
        1 => (1, &[0, 1]),
        8 => (1, &[0, 2, 1]),
        3 => (2, &[0, 1, 3, 2]),
        10 => (2, &[0, 4, 1, 7, 8, 5, 3, 6, 2]),
        5 => (3, &[0, 1, 3, 2, 4, 5, 7, 6]),
        12 => (
            3,
            &[
                0, 8, 1, 9, 20, 11, 3, 13, 2, 10, 21, 12, 22, 26, 23, 15, 24, 14, 4, 16, 5, 17, 25,
                18, 7, 19, 6,
            ],
        ),
        2 | 9 => {
            return refusal(
                "a triangle",
                "only quadrilaterals and hexahedra can be used, which Mesh.SubdivisionAlgorithm makes",
            );
        }
        4 | 11 => {
            return refusal(
                "a tetrahedron",
                "only hexahedra can be used, into which Mesh.SubdivisionAlgorithm = 2 cuts tetrahedra",
            );
        }
        16 | 17 => {
            return refusal("of incomplete second order", "set Mesh.SecondOrderIncomplete = 0");
        }
        _ => return refusal("not supported", "use quadrilaterals or hexahedra of order 1 or 2"),
    })
}

/// Reads a mesh of quadrilaterals or hexahedra, of order 1 or 2.
pub fn read(file: &TextFile) -> Result<Mesh> {
    let Content { vertices, vertex_of_node, elements } = sections::read(file)?;
    // The cells come last, and a complaint about them says more than one about their faces.
    if let Some(last) = elements.iter().rfind(|element| layout(element.kind).is_err()) {
        let first = elements.iter().find(|element| element.kind == last.kind).unwrap_or(last);
        layout(first.kind).map_err(|cause| first.line.error(cause))?;
    }
    let dim = elements
        .iter()
        .filter_map(|element| layout(element.kind).ok())
        .fold(0, |dim, own| own.0.max(dim));
    if dim < 2 {
        return Err(file
            .error(
                "there are no quadrilaterals or hexahedra; put the cells in a physical group too",
            )
            .into());
    }

    let (mut cells, mut lines, mut tags, mut seen) =
        (Vec::new(), Vec::new(), Vec::new(), HashSet::new());
    for Element { line, kind, physical, nodes } in &elements {
        let (own_dim, order) = layout(*kind).map_err(|cause| line.error(cause))?;
        if nodes.len() != order.len() {
            return Err(line
                .error(format!(
                    "element type {kind} has {} nodes, not {}",
                    order.len(),
                    nodes.len()
                ))
                .into());
        }
        let vertex = |k: usize| {
            vertex_of_node
                .get(&nodes[k])
                .copied()
                .ok_or_else(|| line.error(format!("there is no node {}", nodes[k])))
        };
        if own_dim + 1 == dim && *physical != 0 {
            tags.push(BoundaryTag {
                corners: (0..1 << own_dim).map(vertex).collect::<Result<_, _>>()?,
                id: *physical,
            });
        // Version 2 repeats a cell for each of its groups.
        } else if own_dim == dim && seen.insert(nodes) {
            cells.push(CoarseCell {
                vertices: order.iter().map(|&k| vertex(k)).collect::<Result<_, _>>()?,
                material: *physical,
            });
            lines.push(line);
        }
    }
    if dim == 2 && !is_level(&vertices, &cells) {
        let cause = "the cells are surfaces, but do not lie in a plane of constant z; is a Physical Volume missing?";
        return Err(file.error(cause).into());
    }
    Mesh::new(dim, vertices, cells, &tags).map_err(|error| match error {
        Error::Cell { cell, cause } => lines[cell].error(format!("this cell {cause}")).into(),
        other => other,
    })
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
