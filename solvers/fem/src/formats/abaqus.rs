//! Abaqus' input files.
//!
//! The format has names for ids, so an id is the number at the end of a name: for a cell that of its
//! section's material or else of its set, and for a face that of its surface.

use std::collections::HashMap;

use spelt_io::{Line, Result, TextFile, quoted};

use super::elements::{Content, Element, HEX, LINE, Layout, POINT, QUAD};
use super::record::{Record, coordinate, whole};

/// The corners of the faces `S1`, `S2` and so on.
const HEX_FACES: [&[usize]; 6] =
    [&[0, 1, 2, 3], &[4, 7, 6, 5], &[0, 4, 5, 1], &[1, 5, 6, 2], &[2, 6, 7, 3], &[3, 7, 4, 0]];
const QUAD_FACES: [&[usize]; 4] = [&[0, 1], &[1, 2], &[2, 3], &[3, 0]];

/// A line that starts with `*`, in lower case and with no spaces, and the data below it.
struct Block<'a> {
    line: Line<'a>,
    head: String,
    records: Vec<Record<'a>>,
    /// Whether it is in the assembly, whose names and numbers are apart from those of its instance.
    is_outer: bool,
}

impl Block<'_> {
    fn keyword(&self) -> &str {
        self.head[1..].split(',').next().unwrap_or_default()
    }

    fn parameter(&self, name: &str) -> Option<&str> {
        let mut all = self.head.split(',').map(|part| part.split_once('=').unwrap_or((part, "")));
        all.find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    fn id(&self, parameter: &str) -> u32 {
        let name = self.parameter(parameter).unwrap_or_default();
        name.rsplit(|c: char| !c.is_ascii_digit())
            .next()
            .and_then(|digits| digits.parse().ok())
            .unwrap_or(0)
    }
}

fn normalised(name: &str) -> String {
    name.to_lowercase().replace([' ', '\t', '"'], "")
}

fn blocks(file: &TextFile) -> Vec<Block<'_>> {
    let (mut blocks, mut goes_on) = (Vec::<Block>::new(), false);
    for line in file.lines() {
        let text = line.text.trim();
        if text.is_empty() || text.starts_with("**") {
            continue;
        }
        let words = text.trim_end_matches(',').split(',').map(str::trim);
        match blocks.last_mut() {
            _ if text.starts_with('*') => blocks.push(Block {
                line,
                head: normalised(text),
                records: Vec::new(),
                is_outer: false,
            }),
            Some(block) if goes_on && block.records.is_empty() && text.contains('=') => {
                block.head += &normalised(text)
            }
            // Only an element of over 14 nodes needs a second line, and some files end each with a comma.
            Some(block) => {
                match block.records.last_mut().filter(|last| goes_on && last.words.len() > 9) {
                    Some(last) if block.head.starts_with("*element") => last.words.extend(words),
                    _ => block.records.push(Record { line, words: words.collect() }),
                }
            }
            None => {}
        }
        goes_on = text.ends_with(',');
    }
    blocks
}

/// Tells each block where it is, and checks that the file does not end in a part or the assembly.
fn place_in_scopes(blocks: &mut [Block]) -> Result<()> {
    let mut open = Vec::new();
    for block in blocks {
        match block.keyword() {
            "part" | "instance" => open.push((block.line, false)),
            "assembly" => open.push((block.line, true)),
            "endpart" | "endinstance" | "endassembly" => drop(open.pop()),
            _ => {}
        }
        block.is_outer = open.last().is_some_and(|scope| scope.1);
    }
    open.pop()
        .map_or(Ok(()), |(line, _)| Err(line.error("this has no *END; is the file cut short?")))
}

fn layout(kind: &str, nodes: usize) -> Result<Layout, String> {
    match (kind.contains("c3d") || kind.starts_with("sc"), nodes) {
        (true, 8) => Ok(HEX),
        (false, 4) => Ok(QUAD),
        (false, 2) => Ok(LINE),
        (false, 1) => Ok(POINT),
        _ => Err(format!(
            "an element {} of {nodes} nodes cannot be used, only quadrilaterals of 4 and hexahedra of 8",
            quoted(&kind.to_uppercase())
        )),
    }
}

#[derive(Default)]
struct Reader<'a> {
    content: Content<'a>,
    /// The place in `content` of each element, and of those of each set.
    places: HashMap<u64, usize>,
    sets: HashMap<(bool, String), Vec<usize>>,
}

impl<'a> Reader<'a> {
    /// Those that an element's number or a set's name stands for. An instance's name may come first.
    fn members(&self, line: Line, word: &str, is_outer: bool) -> Result<Vec<usize>> {
        let name = normalised(word);
        let find = |is_outer: bool, name: &str| match name.parse() {
            Ok(number) => self.places.get(&number).map(|&place| vec![place]),
            Err(_) => self.sets.get(&(is_outer, name.to_owned())).cloned(),
        };
        let found = find(is_outer, &name)
            .or_else(|| find(!is_outer, &name))
            .or_else(|| find(false, name.split_once('.')?.1));
        found.ok_or_else(|| line.error(format!("there is no element or set {}", quoted(word))))
    }

    fn extend_set(&mut self, block: &Block, members: Vec<usize>) {
        let Some(name) = block.parameter("elset") else { return };
        let set = self.sets.entry((block.is_outer, name.to_owned())).or_default();
        set.extend(members);
        set.sort_unstable();
        set.dedup();
    }

    fn node(&mut self, node: &Record) -> Result<()> {
        let at = |k: usize| node.words.get(k).map_or(Ok(0.0), |word| coordinate(node.line, word));
        self.content.name_vertex(node.line, node.whole(0)?).and(node.word(2))?;
        self.content.vertices.push([at(1)?, at(2)?, at(3)?]);
        Ok(())
    }

    fn elements(&mut self, block: &Block<'a>) -> Result<()> {
        let kind =
            block.parameter("type").ok_or_else(|| block.line.error("the elements have no TYPE"))?;
        let (elements, id) = (&mut self.content.elements, block.id("elset"));
        let first = elements.len();
        for own in &block.records {
            if self.places.insert(own.whole(0)?, elements.len()).is_some() {
                return Err(own.line.error("an earlier element has this number too"));
            }
            let nodes = own.wholes_from(1)?;
            elements.push(Element { line: own.line, layout: layout(kind, nodes.len()), id, nodes });
        }
        self.extend_set(block, (first..self.content.elements.len()).collect());
        Ok(())
    }

    fn set(&mut self, block: &Block) -> Result<()> {
        let mut members = Vec::new();
        for own in &block.records {
            if block.parameter("generate").is_none() {
                for word in &own.words {
                    members.extend(self.members(own.line, word, block.is_outer)?);
                }
                continue;
            }
            let (first, last): (u64, u64) = (own.whole(0)?, own.whole(1)?);
            let step: usize = own.words.get(2).map_or(Ok(1), |word| whole(own.line, word))?;
            for number in (first..=last).step_by(step.max(1)) {
                members.extend(self.members(own.line, &number.to_string(), block.is_outer)?);
            }
        }
        self.extend_set(block, members);
        Ok(())
    }

    fn faces(&mut self, block: &Block, own: &Record<'a>) -> Result<()> {
        let id = block.id("name");
        let label = own.words.get(1).copied().unwrap_or_default();
        for place in self.members(own.line, own.word(0)?, block.is_outer)? {
            let cell = &self.content.elements[place];
            let (layout, faces) = match cell.layout {
                Ok(HEX) => (QUAD, &HEX_FACES[..]),
                Ok(QUAD) => (LINE, &QUAD_FACES[..]),
                _ => continue,
            };
            let number = label.get(1..).and_then(|number| number.parse::<usize>().ok());
            let face =
                number.and_then(|number| faces.get(number.wrapping_sub(1))).ok_or_else(|| {
                    own.line.error(format!(
                        "expected a face from S1 to S{}, not {}",
                        faces.len(),
                        quoted(label)
                    ))
                })?;
            let nodes = face.iter().map(|&corner| cell.nodes[corner]).collect();
            self.content.elements.push(Element { line: own.line, layout: Ok(layout), id, nodes });
        }
        Ok(())
    }
}

pub fn read(file: &TextFile) -> Result<Content<'_>> {
    let (mut reader, mut blocks, mut instances) = (Reader::default(), blocks(file), 0);
    place_in_scopes(&mut blocks)?;
    for block in &blocks {
        instances += usize::from(block.keyword() == "instance");
        let is_indirect = match block.keyword() {
            "include" | "ngen" | "nfill" | "ncopy" | "nmap" | "elgen" | "elcopy" => true,
            "instance" | "system" => instances > 1 || !block.records.is_empty(),
            "node" | "element" => {
                block.parameter("input").is_some()
                    || block.parameter("system").is_some_and(|system| system != "r")
            }
            _ => false,
        };
        if is_indirect {
            return Err(block.line.error(
                "a mesh cannot be included, generated, repeated or moved; write one flat file, with no parts",
            ));
        }
        match block.keyword() {
            // The assembly's own are reference points and connectors.
            "node" | "element" if block.is_outer => {}
            "node" => block.records.iter().try_for_each(|node| reader.node(node))?,
            "element" => reader.elements(block)?,
            "elset" => reader.set(block)?,
            _ => {}
        }
    }
    // These may come before the sets that they name.
    for block in &blocks {
        match (block.keyword(), block.parameter("elset")) {
            ("solidsection" | "shellsection", Some(set)) if block.id("material") > 0 => {
                for place in reader.members(block.line, set, block.is_outer)? {
                    reader.content.elements[place].id = block.id("material");
                }
            }
            ("surface", _) if block.parameter("type").is_none_or(|kind| kind == "element") => {
                block.records.iter().try_for_each(|own| reader.faces(block, own))?;
            }
            _ => {}
        }
    }
    Ok(reader.content)
}
