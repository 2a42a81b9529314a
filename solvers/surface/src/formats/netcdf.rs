//! The header of a NetCDF file in the 64-bit offset format, which needs no HDF5 library.

/// Where the number of records stands in the file.
pub const RECORD_COUNT_AT: u64 = 4;

const DIMENSIONS: u32 = 10;
const VARIABLES: u32 = 11;
const ATTRIBUTES: u32 = 12;
const TEXT: u32 = 2;

#[derive(Clone, Copy)]
pub enum Kind {
    Int = 4,
    Float = 5,
    Double = 6,
}

pub struct Variable<'a> {
    pub name: &'a str,
    pub kind: Kind,
    /// Indices of dimensions. Dimension 0 counts the records.
    pub shape: &'a [usize],
    /// A value that is a whole number is written as one.
    pub attributes: Vec<(&'a str, &'a str)>,
}

#[derive(Default)]
struct Bytes(Vec<u8>);

impl Bytes {
    fn words(&mut self, words: &[u32]) {
        self.0.extend(words.iter().flat_map(|word| word.to_be_bytes()));
    }

    fn text(&mut self, text: &str) {
        self.words(&[text.len() as u32]);
        self.0.extend(text.as_bytes());
        self.0.resize(self.0.len().next_multiple_of(4), 0);
    }

    fn attributes(&mut self, attributes: &[(&str, &str)]) {
        self.words(&[ATTRIBUTES, attributes.len() as u32]);
        for (name, value) in attributes {
            self.text(name);
            if let Ok(number) = value.parse() {
                self.words(&[Kind::Int as u32, 1, number]);
            } else {
                self.words(&[TEXT]);
                self.text(value);
            }
        }
    }
}

/// The header of a file with no records yet. The variables' data must follow it in their order,
/// with those that have records last.
pub fn header(
    dimensions: &[(&str, usize)],
    attributes: &[(&str, &str)],
    variables: &[Variable],
) -> Vec<u8> {
    let starting_at = |mut offset: u64| {
        let mut bytes = Bytes(b"CDF\x02".to_vec());
        bytes.words(&[0, DIMENSIONS, dimensions.len() as u32]);
        for &(name, len) in dimensions {
            bytes.text(name);
            bytes.words(&[len as u32]);
        }
        bytes.attributes(attributes);
        bytes.words(&[VARIABLES, variables.len() as u32]);
        for Variable { name, kind, shape, attributes } in variables {
            let count: u64 = shape.iter().map(|&axis| dimensions[axis].1.max(1) as u64).product();
            let size = count * if matches!(kind, Kind::Double) { 8 } else { 4 };
            bytes.text(name);
            bytes.words(&[shape.len() as u32]);
            shape.iter().for_each(|&axis| bytes.words(&[axis as u32]));
            bytes.attributes(attributes);
            bytes.words(&[*kind as u32, size as u32, (offset >> 32) as u32, offset as u32]);
            offset += size;
        }
        bytes.0
    };
    starting_at(starting_at(0).len() as u64)
}
