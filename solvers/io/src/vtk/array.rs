//! Arrays of numbers, in base 64 so that the file stays well-formed XML.

use std::io::{self, BufWriter, Write};

use base64::engine::general_purpose::STANDARD;
use base64::write::EncoderWriter;

/// What a field can hold: a number, or an array of them. Give vectors three components.
pub trait Datum: Copy + 'static {
    /// VTK's name for the type of one component.
    const TYPE: &'static str;
    /// How many numbers it holds.
    const COMPONENTS: usize = 1;

    /// Writes its bytes, the least significant first.
    fn write(self, out: &mut impl Write) -> io::Result<()>;
}

macro_rules! numbers {
    ($($ty:ident $name:literal)*) => {$(
        impl Datum for $ty {
            const TYPE: &'static str = $name;

            fn write(self, out: &mut impl Write) -> io::Result<()> {
                out.write_all(&self.to_le_bytes())
            }
        }
    )*};
}

numbers!(f32 "Float32" f64 "Float64" u8 "UInt8" i32 "Int32" u32 "UInt32" i64 "Int64" u64 "UInt64");

impl<T: Datum, const N: usize> Datum for [T; N] {
    const TYPE: &'static str = T::TYPE;
    const COMPONENTS: usize = N * T::COMPONENTS;

    fn write(self, out: &mut impl Write) -> io::Result<()> {
        self.into_iter().try_for_each(|component| component.write(out))
    }
}

type Encode<'a> = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + 'a>;

pub(super) struct Array<'a> {
    pub name: String,
    pub len: usize,
    pub components: usize,
    kind: &'static str,
    encode: Encode<'a>,
}

impl<'a> Array<'a> {
    pub fn new<T: Datum>(name: &str, mut values: impl ExactSizeIterator<Item = T> + 'a) -> Self {
        let len = values.len();
        let encode = Box::new(move |out: &mut dyn Write| {
            let mut bytes = BufWriter::new(EncoderWriter::new(out, &STANDARD));
            ((len * size_of::<T>()) as u64).write(&mut bytes)?;
            values.try_for_each(|value| value.write(&mut bytes))?;
            bytes.into_inner().map_err(|error| error.into_error())?.finish().map(drop)
        });
        Self { name: name.to_owned(), len, components: T::COMPONENTS, kind: T::TYPE, encode }
    }

    pub fn write(self, out: &mut dyn Write) -> io::Result<()> {
        let (name, kind, components) = (escaped(&self.name), self.kind, self.components);
        write!(out, r#"<DataArray type="{kind}" Name="{name}" "#)?;
        writeln!(out, r#"NumberOfComponents="{components}" format="binary">"#)?;
        (self.encode)(out)?;
        writeln!(out, "\n</DataArray>")
    }
}

/// `text` as the value of an XML attribute. XML cannot hold control characters.
pub(super) fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '<' | '>' | '"' => format!("&#{};", u32::from(c)),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}
