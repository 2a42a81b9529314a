//! What the macros' expansions stand on, and the standard library as kernels see it.

pub mod arrays;
pub mod element;
pub mod fault;
pub mod integers;
pub mod intrinsics;
pub mod iterators;
pub mod operators;
pub mod print;
pub mod rules;
pub mod standard;
pub mod twin;
pub mod value;
pub mod visitor;
