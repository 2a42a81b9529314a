//! AVS's unstructured cell data. An element's id is its material.

use spelt_io::{Result, TextFile, quoted};

use super::elements::{Content, Element, HEX, LINE, POINT, QUAD};
use super::record::{Record, truncated};

/// Whether a line counts the nodes, the cells and three kinds of data.
pub fn is_head(line: &str) -> bool {
    line.split_whitespace().map(|word| word.parse::<u64>().is_ok()).eq([true; 5])
}

pub fn read(file: &TextFile) -> Result<Content<'_>> {
    let lines = file.lines().skip_while(|line| !is_head(line.text));
    let mut records = lines
        .map(Record::new)
        .filter(|own| own.words.first().is_some_and(|word| !word.starts_with('#')));
    let mut next = || records.next().ok_or_else(|| truncated(file));
    let (head, mut content) = (next()?, Content::default());
    for _ in 0..head.whole::<u64>(0)? {
        let node = next()?;
        content.name_vertex(node.line, node.whole(0)?)?;
        content.vertices.push(node.point(1)?);
    }
    for _ in 0..head.whole::<u64>(1)? {
        let cell = next()?;
        let layout = match cell.word(2)?.to_lowercase().as_str() {
            "pt" => Ok(POINT),
            "line" => Ok(LINE),
            "quad" => Ok(QUAD),
            "hex" => Ok(HEX),
            other => {
                Err(format!("the cell type {} cannot be used, only quad and hex", quoted(other)))
            }
        };
        let (id, nodes) = (cell.whole(1)?, cell.wholes_from(3)?);
        content.elements.push(Element { line: cell.line, layout, id, nodes });
    }
    // Data starts with a line of numbers.
    match records
        .next()
        .filter(|own| own.words.get(2).is_some_and(|word| word.starts_with(char::is_alphabetic)))
    {
        Some(cell) => Err(cell.line.error("there are more cells than the first line counts")),
        None => Ok(content),
    }
}
