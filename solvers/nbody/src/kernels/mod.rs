//! The launches, and the views that they work on.
//!
//! A block step is three kernels: `force` sums the pulls on the active stars in slices, `correct`
//! adds the slices and ends those stars' steps, and `predict` takes all stars to the next block.

pub mod correct;
pub mod energy;
pub mod force;
pub mod replica;
pub mod schedule;
pub mod source;
pub mod split;
pub mod system;
