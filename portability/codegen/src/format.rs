//! What a kernel prints, as words that the host turns into text. A message is a list of *pieces*:
//! a word that says how to show the piece, and a word that holds it.

use std::fmt::Write;

/// How a piece is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Up to eight bytes of the format string.
    Text,
    /// `{}`.
    Display,
    /// `{:?}`.
    Debug,
    /// `{:e}`.
    Exponent,
    /// `{:x}`.
    Hexadecimal,
}

/// The type of a piece's value, which the kernel adds to the lowest byte of its first word.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the names are Rust's")]
pub enum Kind {
    Bool,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    Unsigned,
}

/// All of a piece's first word but its [`Kind`].
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    /// How it is shown.
    pub style: Style,
    /// The least number of characters.
    pub width: u8,
    /// The digits after the point, if they are set. It is below 255.
    pub precision: Option<u8>,
    /// Whether the message goes to stderr.
    pub is_error: bool,
}

impl Spec {
    /// The word, whose lowest byte is zero.
    pub fn word(self) -> u64 {
        let precision = self.precision.unwrap_or(u8::MAX);
        u64::from_le_bytes([
            0,
            self.style as u8,
            self.width,
            precision,
            self.is_error.into(),
            0,
            0,
            0,
        ])
    }

    fn from_word(word: u64) -> Self {
        use Style::*;
        let [_, style, width, precision, is_error, ..] = word.to_le_bytes();
        Self {
            style: [Text, Display, Debug, Exponent, Hexadecimal][style as usize],
            width,
            precision: (precision != u8::MAX).then_some(precision),
            is_error: is_error != 0,
        }
    }
}

/// The pieces that hold `text`, each of whole characters.
pub fn text_pieces(mut text: &str, is_error: bool) -> Vec<[u64; 2]> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let (piece, rest) = text.split_at(text.floor_char_boundary(8));
        let mut bytes = [0; 8];
        bytes[..piece.len()].copy_from_slice(piece.as_bytes());
        let spec = Spec { style: Style::Text, width: piece.len() as u8, precision: None, is_error };
        pieces.push([spec.word(), u64::from_le_bytes(bytes)]);
        text = rest;
    }
    pieces
}

/// The text of a message, and whether it goes to stderr.
pub fn render(pieces: &[[u64; 2]]) -> (String, bool) {
    let (mut text, mut is_error) = (String::new(), false);
    for &[word, bits] in pieces {
        let spec = Spec::from_word(word);
        is_error = spec.is_error;
        // Writing to a string cannot fail.
        let _ = write_piece(&mut text, spec, word as u8, bits);
    }
    (text, is_error)
}

fn write_piece(text: &mut String, spec: Spec, kind: u8, bits: u64) -> std::fmt::Result {
    use Kind::*;
    let width = usize::from(spec.width);
    macro_rules! show {
        ($value:expr $(, $style:ident $plain:literal $precise:literal)*) => {
            match (spec.style, spec.precision.map(usize::from)) {
                $(
                    (Style::$style, None) => write!(text, $plain, $value, width),
                    (Style::$style, Some(digits)) => write!(text, $precise, $value, width, digits),
                )*
                (_, None) => write!(text, "{:1$}", $value, width),
                (_, Some(digits)) => write!(text, "{:1$.2$}", $value, width, digits),
            }
        };
    }
    macro_rules! float {
        ($value:expr) => {
            show!($value, Debug "{:1$?}" "{:1$.2$?}", Exponent "{:1$e}" "{:1$.2$e}")
        };
    }
    macro_rules! integer {
        ($value:expr) => {
            show!($value, Hexadecimal "{:1$x}" "{:1$.2$x}", Exponent "{:1$e}" "{:1$.2$e}")
        };
    }
    if spec.style == Style::Text {
        return text.write_str(&String::from_utf8_lossy(&bits.to_le_bytes()[..width]));
    }
    match [Bool, F32, F64, I8, I16, I32, I64, Unsigned][kind as usize] {
        Bool => show!(bits != 0),
        F32 => float!(f32::from_bits(bits as u32)),
        F64 => float!(f64::from_bits(bits)),
        I8 => integer!(bits as i8),
        I16 => integer!(bits as i16),
        I32 => integer!(bits as i32),
        I64 => integer!(bits as i64),
        Unsigned => integer!(bits),
    }
}
