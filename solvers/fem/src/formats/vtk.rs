//! VTK's legacy text files, which hold an unstructured grid. A cell array gives the elements' ids.

use std::iter::Peekable;

use spelt_io::{Line, Result, TextFile, parse_number, quoted};

use super::elements::{CURVED_LINE, CURVED_QUAD, Content, Element, HEX, LINE, Layout, POINT, QUAD};
use super::record::{coordinate, truncated, whole};

/// What deal.II, Gmsh, meshio and Spelt call that array.
const ID_ARRAYS: [&str; 4] = ["MaterialID", "CellEntityIds", "gmsh:physical", "material"];

fn layout(kind: u64) -> Result<Layout, String> {
    Ok(match kind {
        1 => POINT,
        3 => LINE,
        21 => CURVED_LINE,
        8 => (2, &[0, 1, 2, 3]),
        9 => QUAD,
        28 => CURVED_QUAD,
        11 => (3, &[0, 1, 2, 3, 4, 5, 6, 7]),
        12 => HEX,
        29 => (
            3,
            &[
                0, 8, 1, 11, 24, 9, 3, 10, 2, 16, 22, 17, 20, 26, 21, 19, 23, 18, 4, 12, 5, 15, 25,
                13, 7, 14, 6,
            ],
        ),
        _ => {
            return Err(format!(
                "cell type {kind} cannot be used, only quadrilaterals (8, 9, 28) and hexahedra (11, 12, 29)"
            ));
        }
    })
}

/// Line breaks mean nothing after the title.
struct Words<'a, I: Iterator> {
    file: &'a TextFile,
    rest: Peekable<I>,
}

impl<'a, I: Iterator<Item = (Line<'a>, &'a str)>> Words<'a, I> {
    fn next(&mut self) -> Result<(Line<'a>, &'a str)> {
        self.rest.next().ok_or_else(|| truncated(self.file))
    }

    fn whole(&mut self) -> Result<u64> {
        self.next().and_then(|(line, word)| whole(line, word))
    }

    /// Takes the next word if it is `keyword`, and then one more.
    fn skips(&mut self, keyword: &str) -> bool {
        self.rest
            .next_if(|(_, word)| word.eq_ignore_ascii_case(keyword))
            .and_then(|_| self.rest.next())
            .is_some()
    }

    /// Goes on to just after `keyword`.
    fn seeks(&mut self, keyword: &str) -> Option<Line<'a>> {
        self.rest.find(|(_, word)| word.eq_ignore_ascii_case(keyword)).map(|(line, _)| line)
    }

    /// Goes on to just after the name of the cells' array of ids.
    fn cell_ids(&mut self) -> Option<Line<'a>> {
        self.seeks("CELL_DATA")?;
        let names_ids = |word: &str| ID_ARRAYS.iter().any(|name| word.eq_ignore_ascii_case(name));
        let mut arrays =
            self.rest.by_ref().take_while(|(_, word)| !word.eq_ignore_ascii_case("POINT_DATA"));
        arrays.find(|(_, word)| names_ids(word)).map(|(line, _)| line)
    }

    /// Goes on to a section, and gives the count at its start.
    fn section(&mut self, name: &str) -> Result<u64> {
        self.seeks(name).ok_or_else(|| self.file.error(format!("there is no {name} section")))?;
        self.whole()
    }

    fn expect(&mut self, keyword: &str, remedy: &str) -> Result<()> {
        let (line, word) = self.next()?;
        if word.eq_ignore_ascii_case(keyword) {
            return Ok(());
        }
        Err(line.error(format!("expected {keyword}, not {}; {remedy}", quoted(word))))
    }

    /// The line and the nodes of each cell.
    fn cells(&mut self) -> Result<Vec<(Line<'a>, Vec<u64>)>> {
        let (count, _) = (self.section("CELLS")?, self.whole()?);
        let cell = |words: &mut Self, len: Option<u64>| {
            let line = words.rest.peek().ok_or_else(|| truncated(words.file))?.0;
            let len = len.map_or_else(|| words.whole(), Ok)?;
            Ok((line, (0..len).map(|_| words.whole()).collect::<Result<_>>()?))
        };
        if !self.skips("OFFSETS") {
            return (0..count).map(|_| cell(self, None)).collect();
        }
        let offsets = (0..count).map(|_| self.whole()).collect::<Result<Vec<_>>>()?;
        self.expect("CONNECTIVITY", "is the count of the cells right?")
            .and_then(|()| self.next())?;
        offsets.windows(2).map(|ends| cell(self, Some(ends[1].saturating_sub(ends[0])))).collect()
    }
}

pub fn read(file: &TextFile) -> Result<Content<'_>> {
    let lines =
        file.lines().skip_while(|line| !line.text.trim_start().to_lowercase().starts_with("# vtk"));
    let is_format =
        |line: &Line| ["ascii", "binary"].contains(&line.text.trim().to_lowercase().as_str());
    let lines = lines.skip_while(|line| !is_format(line));
    let rest = lines.flat_map(|line| line.text.split_whitespace().map(move |word| (line, word)));
    let (mut words, mut content) = (Words { file, rest: rest.peekable() }, Content::default());
    words.expect("ASCII", "save the file as text")?;
    for keyword in ["DATASET", "UNSTRUCTURED_GRID"] {
        words.expect(keyword, "save the mesh as an unstructured grid")?;
    }

    let (count, (head, _)) = (words.section("POINTS")?, words.next()?);
    for id in 0..count {
        let mut next = || words.next().and_then(|(line, word)| coordinate(line, word));
        content.vertices.push([next()?, next()?, next()?]);
        content.name_vertex(head, id)?;
    }
    let (cells, count) = (words.cells()?, words.section("CELL_TYPES")?);
    if count != cells.len() as u64 {
        return Err(file.error(format!("there are {} cells, but {count} cell types", cells.len())));
    }
    for (line, nodes) in cells {
        content.elements.push(Element { line, layout: layout(words.whole()?), id: 0, nodes });
    }

    if let Some(head) = words.cell_ids() {
        while words.rest.next_if(|(line, _)| line.number == head.number).is_some() {}
        words.skips("LOOKUP_TABLE");
        for element in &mut content.elements {
            let (line, word) = words.next()?;
            // Gmsh writes -1 for no group.
            let id = parse_number(word).filter(|id| id.fract() == 0.0 && *id <= u32::MAX.into());
            element.id = id
                .ok_or_else(|| line.error(format!("expected an id, not {}", quoted(word))))?
                as u32;
        }
    }
    Ok(content)
}
