//! The mesh, and the nodes that are coupled to it.

use std::collections::HashMap;

use spelt_io::{Result, parse_number};

use super::Reader;
use super::sections::Row;
use crate::mesh::Stencils;
use crate::{Error, Inlet, Mesh, Model, Orifice, Site};

/// The vertices and the cells that have each tag, by the tag in capitals.
#[derive(Default)]
pub struct Tags {
    pub vertices: HashMap<String, Vec<usize>>,
    pub cells: HashMap<String, Vec<usize>>,
}

impl Reader<'_> {
    pub(super) fn ground(&self) -> crate::Result<(Model, Tags)> {
        let (unit, mut tags) = (self.project.mesh_length, Tags::default());
        let mut vertices = Vec::new();
        for row in self.sections.rows("2D_VERTICES") {
            row.at_most(4)?;
            if row.get(3).is_some() {
                tags.vertices.entry(row.word(3)).or_default().push(vertices.len());
            }
            vertices.push(
                [row.number(0, "x")?, row.number(1, "y")?, row.number(2, "z")?].map(|x| x * unit),
            );
        }

        let (mut triangles, mut manning, mut depths) = (Vec::new(), Vec::new(), Vec::new());
        for row in self.sections.rows("2D_TRIANGLES") {
            let vertex = |k| row.index(k, "the vertex", vertices.len()).map(|index| index as u32);
            let (corners, n) =
                ([vertex(0)?, vertex(1)?, vertex(2)?], row.number(3, "Manning's n")?);
            if n < 1e-6 {
                return Err(row.error(3, "Manning's n", "but must be positive").into());
            }
            // A depth with a decimal comma must not pass for a tag.
            let is_number = |text: &str| parse_number(&text.replace(',', ".")).is_some();
            let has_depth = row.fields.len() > 5 || row.get(4).is_none_or(is_number);
            let depth = if has_depth { row.optional_size(4, "the initial depth")? } else { None };
            let tag = 4 + usize::from(has_depth);
            row.at_most(tag + 1)?;
            if row.get(tag).is_some() {
                tags.cells.entry(row.word(tag)).or_default().push(triangles.len());
            }
            triangles.push(corners);
            manning.push(n);
            depths.push(depth.unwrap_or(0.0) * unit);
        }
        let mut mesh = Mesh::new(vertices, triangles, manning).map_err(|error| match error {
            Error::Triangle { cell, .. } => {
                self.sections.lines("2D_TRIANGLES")[cell].error(error).into()
            }
            other => other,
        })?;
        self.conveyance(&mut mesh)?;
        Ok((Model { initial_depth: depths, ..Model::new(mesh) }, tags))
    }

    fn conveyance(&self, mesh: &mut Mesh) -> Result<()> {
        let mut stencils = None;
        for row in self.sections.rows("2D_EDGE_CONVEYANCE") {
            row.at_most(3)?;
            let vertex = |k| row.index(k, "the vertex", mesh.vertices().len());
            let (a, b) = (vertex(0)?, vertex(1)?);
            let cells = stencils.get_or_insert_with(|| Stencils::new(mesh)).cells(a);
            let mut slots = cells.flat_map(|cell| 3 * cell..3 * cell + 3);
            let slot = slots.find(|&slot| mesh.ends(slot) == [a.min(b), a.max(b)]);
            let slot =
                slot.ok_or_else(|| row.line.error(format!("no edge joins vertices {a} and {b}")))?;
            mesh.set_conveyance(slot, row.number(2, "the conveyance")?)
                .map_err(|e| row.line.error(e))?;
        }
        Ok(())
    }

    /// The floor and the rim of each node, by its name in capitals.
    fn nodes(&self) -> Result<HashMap<String, [f64; 2]>> {
        let mut nodes = HashMap::new();
        for section in ["JUNCTIONS", "STORAGE", "OUTFALLS", "DIVIDERS"] {
            for row in self.sections.rows(section) {
                let has_depth = matches!(section, "JUNCTIONS" | "STORAGE");
                let depth =
                    if has_depth { row.optional_size(2, "the node's depth")? } else { None };
                let floor = row.number(1, "the node's elevation")?;
                let levels = [floor, floor + depth.unwrap_or(0.0)];
                nodes.insert(row.word(0), levels.map(|level| level * self.project.length));
            }
        }
        Ok(nodes)
    }

    pub(super) fn inlets(&self, model: &mut Model, tags: &Tags, coefficient: f64) -> Result<()> {
        let mesh = &model.mesh;
        let maps = [
            (
                "2D_VERTEX_NODE_MAP",
                &tags.vertices,
                mesh.vertices().len(),
                Site::Vertex as fn(_) -> _,
            ),
            ("2D_TRIANGLE_NODE_MAP", &tags.cells, mesh.cell_count(), Site::Cell),
        ];
        for (section, tags, count, site) in maps {
            let nodes =
                if self.sections.lines(section).is_empty() { continue } else { self.nodes()? };
            for row in self.sections.rows(section) {
                row.at_most(4)?;
                let unknown = || row.error(1, "the node", "which the file does not define");
                let [invert, rim] = *nodes.get(&row.word(1)).ok_or_else(unknown)?;
                let area = row.optional_size(3, "the area")?;
                let orifice = Orifice {
                    coefficient: row.optional_size(2, "the coefficient")?.unwrap_or(coefficient),
                    area: area.map_or(1.0, |area| area * self.project.mesh_length.powi(2)),
                    invert,
                    rim,
                };
                let node = row.text(1, "the node")?.to_owned();
                model.inlets.push(Inlet {
                    node,
                    site: site(index_or_tag(&row, tags, count)?),
                    orifice,
                });
            }
        }
        Ok(())
    }
}

fn index_or_tag(row: &Row, tags: &HashMap<String, Vec<usize>>, count: usize) -> Result<usize> {
    if parse_number(row.text(0, "the index or tag")?).is_some() {
        return row.index(0, "the index", count);
    }
    match tags.get(&row.word(0)).map(Vec::as_slice) {
        Some(&[index]) => Ok(index),
        Some(all) => {
            Err(row.error(0, "the tag", &format!("which {} share; give an index", all.len())))
        }
        None => Err(row.error(0, "the tag", "which nothing has")),
    }
}
