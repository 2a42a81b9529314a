//! Gmsh's text files, of versions 1, 2, 4.0 and 4.1. An element's id is its physical group.

use std::collections::HashMap;

use spelt_io::{Line, Result, TextFile, parse_number};

use super::elements::{CURVED_LINE, CURVED_QUAD, Content, Element, HEX, LINE, Layout, POINT, QUAD};
use super::record::{Record, truncated, whole};

#[derive(Clone, Copy, PartialEq)]
enum Version {
    One,
    Two,
    Four,
    FourOne,
}

const CURVED_HEX: Layout = (
    3,
    &[
        0, 8, 1, 9, 20, 11, 3, 13, 2, 10, 21, 12, 22, 26, 23, 15, 24, 14, 4, 16, 5, 17, 25, 18, 7,
        19, 6,
    ],
);

fn layout(kind: u64) -> Result<Layout, String> {
    let (what, remedy) = match kind {
        15 => return Ok(POINT),
        1 => return Ok(LINE),
        8 => return Ok(CURVED_LINE),
        3 => return Ok(QUAD),
        10 => return Ok(CURVED_QUAD),
        5 => return Ok(HEX),
        12 => return Ok(CURVED_HEX),
        2 | 9 => (
            "a triangle",
            "only quadrilaterals and hexahedra can be used, which Mesh.SubdivisionAlgorithm makes",
        ),
        4 | 11 => (
            "a tetrahedron",
            "only hexahedra can be used, into which Mesh.SubdivisionAlgorithm = 2 cuts tetrahedra",
        ),
        16 | 17 => ("of incomplete second order", "set Mesh.SecondOrderIncomplete = 0"),
        _ => ("not supported", "use quadrilaterals or hexahedra of order 1 or 2"),
    };
    Err(format!("element type {kind} is {what}; {remedy}"))
}

/// The sign of a physical tag only gives an orientation.
fn physical(record: &Record, k: usize) -> Result<u32> {
    whole(record.line, record.word(k)?.trim_start_matches('-'))
}

struct Reader<'a, I> {
    file: &'a TextFile,
    lines: I,
    version: Version,
    /// The physical id of each entity, by its dimension and tag.
    physicals: HashMap<(usize, u64), u32>,
    content: Content<'a>,
}

pub fn read(file: &TextFile) -> Result<Content<'_>> {
    let lines = file.lines().filter(|line| !line.text.trim().is_empty());
    let mut reader = Reader {
        file,
        lines,
        version: Version::One,
        physicals: HashMap::new(),
        content: Content::default(),
    };
    let mut has_elements = false;
    while let Some(line) = reader.lines.next() {
        let name = line.text.trim().to_lowercase();
        match name.as_str() {
            "$meshformat" => reader.format()?,
            "$entities" => reader.entities()?,
            "$nod" | "$nodes" => reader.nodes()?,
            "$elm" | "$elements" => reader.elements().map(|()| has_elements = true)?,
            _ => continue,
        }
        let end =
            reader.lines.next().ok_or_else(|| line.error("the file ends within this section"))?;
        if !end.text.trim().to_lowercase().starts_with("$end") {
            return Err(end.error(format!(
                "expected the end of {}, by the count at its start",
                line.text.trim()
            )));
        }
    }
    if has_elements {
        Ok(reader.content)
    } else {
        Err(file.error("there is no $Elements section; is this a whole Gmsh mesh?"))
    }
}

impl<'a, I: Iterator<Item = Line<'a>>> Reader<'a, I> {
    fn record(&mut self) -> Result<Record<'a>> {
        let line = self.lines.next().ok_or_else(|| truncated(self.file))?;
        if line.text.trim_start().starts_with('$') {
            return Err(
                line.error("the section ends before it has as many entries as its start says")
            );
        }
        Ok(Record::new(line))
    }

    fn format(&mut self) -> Result<()> {
        let head = self.record()?;
        if head.word(1)? != "0" {
            return Err(head
                .line
                .error("the file is binary; save it as text, with Mesh.Binary = 0"));
        }
        self.version = match parse_number(head.word(0)?) {
            Some(2.0..3.0) => Version::Two,
            Some(4.0) => Version::Four,
            Some(4.1) => Version::FourOne,
            _ => return Err(head.line.error("only versions 1, 2, 4.0 and 4.1 can be read")),
        };
        Ok(())
    }

    fn entities(&mut self) -> Result<()> {
        let counts = self.record()?;
        for dim in 0..4 {
            for _ in 0..counts.whole::<u64>(dim)? {
                let entity = self.record()?;
                let groups = if dim == 0 && self.version == Version::FourOne { 4 } else { 7 };
                if entity.whole::<u64>(groups)? > 0 {
                    self.physicals.insert((dim, entity.whole(0)?), physical(&entity, groups + 1)?);
                }
            }
        }
        Ok(())
    }

    /// The head of each block, and how many entries follow. Early versions have one block.
    fn blocks(
        &mut self,
        mut read: impl FnMut(&mut Self, Record<'a>, u64) -> Result<()>,
    ) -> Result<()> {
        let (head, has_blocks) =
            (self.record()?, matches!(self.version, Version::Four | Version::FourOne));
        let count = head.whole(0)?;
        if !has_blocks {
            return read(self, head, count);
        }
        (0..count).try_for_each(|_| {
            let head = self.record()?;
            let count = head.whole(3)?;
            read(self, head, count)
        })
    }

    fn nodes(&mut self) -> Result<()> {
        self.blocks(|reader, _, count| {
            let are_ids_apart = reader.version == Version::FourOne;
            for _ in 0..count {
                let (node, content) = (reader.record()?, &mut reader.content);
                content.name_vertex(node.line, node.whole(0)?)?;
                if !are_ids_apart {
                    content.vertices.push(node.point(1)?);
                }
            }
            for _ in (0..count).take_while(|_| are_ids_apart) {
                let point = reader.record()?.point(0)?;
                reader.content.vertices.push(point);
            }
            Ok(())
        })
    }

    fn elements(&mut self) -> Result<()> {
        self.blocks(|reader, head, count| {
            for _ in 0..count {
                let own = reader.record()?;
                let of_entity = |dim, tag| {
                    Ok(reader
                        .physicals
                        .get(&(head.whole(dim)?, head.whole(tag)?))
                        .copied()
                        .unwrap_or(0))
                };
                let (kind, id, first_node) = match reader.version {
                    Version::One => (own.whole(1)?, physical(&own, 2)?, 5),
                    Version::Two => {
                        let tags = usize::from(own.whole::<u16>(2)?);
                        (own.whole(1)?, if tags > 0 { physical(&own, 3)? } else { 0 }, 3 + tags)
                    }
                    Version::Four => (head.whole(2)?, of_entity(1, 0)?, 1),
                    Version::FourOne => (head.whole(2)?, of_entity(0, 1)?, 1),
                };
                let nodes = own.wholes_from(first_node)?;
                reader.content.elements.push(Element {
                    line: own.line,
                    layout: layout(kind),
                    id,
                    nodes,
                });
            }
            Ok(())
        })
    }
}
