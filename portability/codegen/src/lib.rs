//! Spelt's kernel compiler. Use it through the `spelt` crate; nothing here is a stable interface.

pub mod eval;
pub mod fault;
pub mod format;
pub mod fuse;
pub mod interpret;
pub mod ir;
pub mod lower;
pub mod passes;
pub mod print;
#[cfg(test)]
mod sketch;
pub mod syntax;
pub mod twin;
