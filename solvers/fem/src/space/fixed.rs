//! Dirichlet conditions.

use spelt::prelude::*;

use super::FunctionSpace;
use crate::error::Result;

/// The entries of a vector whose values are prescribed.
pub struct FixedUnknowns {
    entries: Vec<u32>,
    list: IndexList,
}

impl FixedUnknowns {
    /// Fixes a field of so many components wherever `is_fixed(boundary id, component)`.
    pub fn on_boundary(
        functions: &FunctionSpace,
        components: usize,
        is_fixed: impl Fn(u32, usize) -> bool,
    ) -> Result<Self> {
        let count = functions.unknown_count();
        let of_component = |component| {
            let unknowns = functions.boundary_unknowns(|id| is_fixed(id, component));
            unknowns.into_iter().map(move |unknown| unknown + (component * count) as u32)
        };
        Self::new(
            functions.space(),
            (0..components).flat_map(of_component).collect(),
            components * count,
        )
    }

    /// Fixes these distinct entries of a vector of `len`.
    pub fn new(space: &ExecSpace, entries: Vec<u32>, len: usize) -> Result<Self> {
        let list = IndexList::new(&View::from_slice(space, "fixed unknowns", &entries)?, len)?;
        Ok(Self { entries, list })
    }

    /// The entries.
    pub fn entries(&self) -> &[u32] {
        &self.entries
    }

    /// Sets the fixed entries of `y` to `value`, and leaves the others.
    pub fn fill<T: Float>(&self, value: T, y: &mut View<T>) -> spelt::Result<()> {
        let (space, mut y) = (self.list.entries().space(), y.through(&self.list));
        parallel_for!(space, "set fixed", 0..self.entries.len(), |k| y[k] = value)
    }

    /// Sets the fixed entries of `y` to those of `x`, and leaves the others.
    pub fn copy<T: Float>(&self, x: &View<T>, y: &mut View<T>) -> spelt::Result<()> {
        let (list, mut y) = (&self.list, y.through(&self.list));
        parallel_for!(x.space(), "copy fixed", 0..self.entries.len(), |k| y[k] = x[list.get(k)])
    }
}
