//! Memory for the tree's kernels.

use spelt::Result;
use spelt::prelude::*;

/// A view that the next kernel fills. Zeroing them all would take a tenth of a small tree's time.
macro_rules! unfilled {
    ($space:expr, $label:expr, $shape:expr) => {{
        let (space, label, shape) = ($space, $label, $shape);
        // SAFETY: each use writes an element before it reads it, as the `checked` back end verifies.
        unsafe { View::uninitialized(space, label, shape) }
    }};
}
pub(crate) use unfilled;

/// Items that one kernel leaves for the teams of the next, in no fixed order.
#[portable]
pub struct Worklist {
    pub items: View<Atomic<u32>>,
    count: View<Atomic<usize>, 0>,
}

impl Worklist {
    /// An empty list, and a policy with a team of `size` for each item that it comes to hold.
    pub fn new(space: &ExecSpace, most: usize, size: usize) -> Result<(Self, Counted<Teams, 1>)> {
        let mut items: View<u32> = unfilled!(space, "worklist", most)?;
        let mut count = View::<usize, 0>::zeros(space, "length of the worklist", [])?;
        let list = Self { items: items.atomic(), count: count.atomic() };
        Ok((list, Counted::new(Teams::new(most).size(size), &count)))
    }
}

#[portable]
impl Worklist {
    pub fn push(&self, item: u32) {
        self.items[self.count[[]].fetch_add(1)].store(item);
    }
}
