//! Lets a reducer fail on a device where it joins partial results, outside any iteration.

use crate::language::intrinsics::{block_index, block_size, item, thread_index};
use crate::{Element, Reducer, portable};

/// A failure in such a join comes after that of any iteration.
const AFTER_ALL_ITERATIONS: usize = 1 << 56;

/// A reducer whose failed join gives its first value, so that the pattern still ends.
#[portable]
pub(super) struct Guarded<J>(pub J);

#[portable]
impl<R: Element, J: Reducer<R>> Reducer<R> for Guarded<J> {
    fn identity(&self) -> R {
        self.0.identity()
    }

    fn join(&self, a: R, b: R) -> R {
        let mut joined = a;
        let order = AFTER_ALL_ITERATIONS + block_index() * block_size() + thread_index();
        item(order, || joined = self.0.join(a, b));
        joined
    }
}
