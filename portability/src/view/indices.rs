//! Lists of indices that are validated once, and cannot change afterwards.

use std::ops::{Deref, Range};

use super::layout::{Axes, Layout};
use super::{ReadOnly, View, copy::deep_copy};
use crate::language::intrinsics::within;
use crate::language::value::portable_wrapper;
use crate::{Error, Lanes, Max, Min, PackedAxes, Result, parallel_reduce, portable};

/// A private copy, which no other view can then change.
fn frozen<const N: usize, L: Layout>(entries: &View<u32, N, L>) -> Result<ReadOnly<View<u32, N>>> {
    // SAFETY: the copy writes every element.
    let mut copy =
        unsafe { View::uninitialized(entries.space(), entries.label(), entries.extents()) }?;
    deep_copy(&mut copy, entries).map(|()| ReadOnly(copy))
}

fn flat<const N: usize>(entries: &View<u32, N>) -> View<u32> {
    View::over(entries.buffer().clone(), entries.offset, [entries.len()], [1])
}

/// Connectivity: indices that are all known to lie below a bound. On a device, indexing a view of
/// at least that length with one costs no check.
#[portable]
#[derive(Debug)]
pub struct Indices<const N: usize = 1> {
    pub(super) entries: ReadOnly<View<u32, N>>,
    pub(super) bound: usize,
}

impl<const N: usize> Indices<N> {
    /// A copy of `entries`, if each is below `bound`.
    pub fn new<L: Layout>(entries: &View<u32, N, L>, bound: usize) -> Result<Self> {
        let entries = frozen(entries)?;
        let all = flat(&entries);
        let largest =
            parallel_reduce!(all.space(), "validate indices", 0..all.len(), Max, |k| all[k])?;
        if !all.is_empty() && largest as usize >= bound {
            return Err(Error::Invalid(format!(
                "view `{}` holds the index {largest}, but its bound is {bound}",
                all.label()
            )));
        }
        Ok(Self { entries, bound })
    }

    /// The entries.
    pub fn entries(&self) -> &View<u32, N> {
        &self.entries
    }
}

#[portable]
impl<const N: usize> Indices<N> {
    /// In portable code, the entry at `index`.
    pub fn get(&self, index: impl Axes<N>) -> usize {
        within(0, 0, self.entries[index] as usize, 0, self.bound)
    }

    /// In portable code, the entries at a pack of neighbouring indices, for [`View::gather`].
    pub fn load_lanes(&self, index: impl PackedAxes<N>) -> Lanes<usize> {
        self.entries.load_lanes(index).map(|entry| within(0, 0, entry as usize, 0, self.bound))
    }

    /// The extent of one axis.
    pub fn extent(&self, axis: usize) -> usize {
        self.entries.extent(axis)
    }

    /// What every entry is below.
    pub fn bound(&self) -> usize {
        self.bound
    }
}

/// Checks that the entries of each of `groups` differ from each other.
fn check_distinct<'a, const N: usize>(
    whole: &Indices<N>,
    groups: impl IntoIterator<Item = &'a View<u32, N>>,
) -> Result<()> {
    let (space, label) = (whole.entries.space(), whole.entries.label());
    let marks = View::<u32>::zeros(space, label, whole.bound)?.atomic();
    for (mark, group) in (1u32..).zip(groups) {
        let all = flat(group);
        let repeated = parallel_reduce!(space, "validate indices", 0..all.len(), Min, |k| {
            if marks[all[k] as usize].swap(mark) == mark { all[k] as usize } else { usize::MAX }
        })?;
        if repeated != usize::MAX {
            let place = if mark == 1 && group.len() == whole.entries.len() {
                String::new()
            } else {
                format!(" in colour {}", mark - 1)
            };
            return Err(Error::Invalid(format!(
                "view `{label}` holds the index {repeated} twice{place}, so writes through it would race"
            )));
        }
    }
    Ok(())
}

/// [`Indices`] that all differ, so that a kernel can write [`through`](View::through) them.
#[derive(Debug)]
pub struct Distinct<I>(I);

/// A duplicate-free list of indices.
pub type IndexList<const N: usize = 1> = Distinct<Indices<N>>;

portable_wrapper!(Distinct, |_| {});

impl<I> Deref for Distinct<I> {
    type Target = I;

    #[inline(always)]
    fn deref(&self) -> &I {
        &self.0
    }
}

impl<const N: usize> IndexList<N> {
    /// A copy of `entries`, if each is below `bound` and none is repeated.
    pub fn new<L: Layout>(entries: &View<u32, N, L>, bound: usize) -> Result<Self> {
        let indices = Indices::new(entries, bound)?;
        check_distinct(&indices, [indices.entries()]).map(|()| Self(indices))
    }
}

/// Items, such as contacts or cells, sorted into colours so that no two of one colour touch the
/// same element.
#[derive(Debug)]
pub struct Colouring {
    colours: Vec<(Range<usize>, IndexList<2>)>,
}

impl Colouring {
    /// Row `i` of `touched` holds the elements, each below `bound`, that item `i` writes. Colour
    /// `c` is the rows `offsets[c]..offsets[c + 1]`.
    pub fn new<L: Layout>(
        touched: &View<u32, 2, L>,
        offsets: &[usize],
        bound: usize,
    ) -> Result<Self> {
        let whole = Indices::new(touched, bound)?;
        let colour = |ends: &[usize]| {
            let entries = whole.entries.slice((ends[0]..ends[1], ..))?;
            Ok((ends[0]..ends[1], Distinct(Indices { entries, bound })))
        };
        let colours = offsets.windows(2).map(colour).collect::<Result<Vec<_>>>()?;
        check_distinct(&whole, colours.iter().map(|(_, list)| list.entries()))?;
        Ok(Self { colours })
    }

    /// For each colour, its items and the elements that they touch, in rows counted from 0.
    pub fn colours(
        &self,
    ) -> impl DoubleEndedIterator<Item = (Range<usize>, &IndexList<2>)> + ExactSizeIterator {
        self.colours.iter().map(|(items, list)| (items.clone(), list))
    }
}

/// The boundaries of segments, known never to decrease: segment `s` is `offsets[s]..offsets[s + 1]`.
#[portable]
#[derive(Debug)]
pub struct Offsets {
    pub(super) ends: Indices,
}

impl Offsets {
    /// A copy of `offsets`, if there is at least one, none decreases, and none exceeds `len`.
    pub fn new<L: Layout>(offsets: &View<u32, 1, L>, len: usize) -> Result<Self> {
        let ends = Indices::new(offsets, len.saturating_add(1))?;
        let (all, label) = (ends.entries(), offsets.label());
        if all.is_empty() {
            return Err(Error::Invalid(format!(
                "view `{label}` is empty, but n segments need n + 1 offsets"
            )));
        }
        let fall =
            parallel_reduce!(all.space(), "validate offsets", 1..all.len(), Min, |k| if all[k]
                < all[k - 1]
            {
                k
            } else {
                usize::MAX
            })?;
        if fall != usize::MAX {
            return Err(Error::Invalid(format!(
                "the offsets in view `{label}` decrease at index {fall}"
            )));
        }
        Ok(Self { ends })
    }
}

#[portable]
impl Offsets {
    /// The number of segments.
    pub fn count(&self) -> usize {
        self.ends.extent(0) - 1
    }

    /// In portable code, the elements of a segment.
    pub fn range(&self, segment: usize) -> Range<usize> {
        self.ends.get(segment)..self.ends.get(segment + 1)
    }
}
