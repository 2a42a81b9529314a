//! `println!` in portable code. A device logs a message's pieces, and the host formats them, so the
//! text is the same on every back end.

use spelt_codegen::format::{Kind, render};

use super::intrinsics::tell;
use crate::launch::job::Context;
use crate::portable;

/// A value that portable code can print.
#[portable]
#[diagnostic::on_unimplemented(
    message = "portable code cannot print a `{Self}`",
    note = "print numbers and `bool`s, one for each placeholder"
)]
pub trait Printable: Copy {
    /// Its [`Kind`], and its bits.
    fn piece(self) -> [u64; 2];
}

macro_rules! printable {
    ($($ty:ty: $kind:ident, |$value:ident| $bits:expr;)*) => {$(
        #[portable]
        impl Printable for $ty {
            fn piece(self) -> [u64; 2] {
                let $value = self;
                [const { Kind::$kind as u64 }, $bits]
            }
        }
    )*};
}

printable! {
    bool: Bool, |x| x as u64;
    f32: F32, |x| x.to_bits() as u64;
    f64: F64, |x| x.to_bits();
    i8: I8, |x| x as u64;
    i16: I16, |x| x as u64;
    i32: I32, |x| x as u64;
    i64: I64, |x| x as u64;
    isize: I64, |x| x as u64;
    u8: Unsigned, |x| x as u64;
    u16: Unsigned, |x| x as u64;
    u32: Unsigned, |x| x as u64;
    u64: Unsigned, |x| x;
    usize: Unsigned, |x| x as u64;
}

/// The piece that shows `value` as `spec` says.
#[portable]
pub fn printed(spec: u64, value: impl Printable) -> [u64; 2] {
    let [kind, bits] = value.piece();
    [spec | kind, bits]
}

/// Prints a message.
#[portable]
pub fn print<const N: usize>(pieces: [[u64; 2]; N]) {
    if ON_DEVICE {
        tell(|context: &Context| context.reporter.log(pieces));
    } else {
        show(&pieces);
    }
}

#[cold]
#[inline(never)]
fn show(pieces: &[[u64; 2]]) {
    match render(pieces) {
        (text, true) => eprint!("{text}"),
        (text, false) => print!("{text}"),
    }
}

/// Prints the entries of a device's log.
pub(crate) fn show_log(mut log: &[u64]) {
    while let [len @ (1..), rest @ ..] = log
        && let Some((entry, rest)) = rest.split_at_checked(*len as usize)
    {
        show(entry.as_chunks().0);
        log = rest;
    }
}
