//! Ranges of one or more axes, and the indices in them.

use std::array;
use std::fmt::Debug;
use std::ops::Range;

use crate::language::intrinsics::not_negative;
use crate::{Integer, Pack, portable};

/// An integer that a range can count in: one of 32 or 64 bits.
#[portable]
pub trait Coordinate: Integer + Debug {
    /// Whether it keeps its value as a position.
    #[doc(hidden)]
    fn is_position(self) -> bool;
    #[doc(hidden)]
    fn to_position(self) -> isize;
    #[doc(hidden)]
    fn from_position(position: isize) -> Self;
}

macro_rules! coordinates {
    ($($ty:ident)*) => {$(
        #[portable]
        impl Coordinate for $ty {
            fn is_position(self) -> bool {
                Self::MIN != 0 || self as isize >= 0
            }

            fn to_position(self) -> isize {
                self as isize
            }

            fn from_position(position: isize) -> Self {
                (if Self::MIN == 0 { not_negative(position) } else { position }) as Self
            }
        }
    )*};
}

coordinates!(i32 i64 isize u32 u64 usize);

/// Keeps other crates from making a range that repeats an index.
pub trait Sealed {}
impl<I> Sealed for Range<I> {}
impl<I, const N: usize> Sealed for [Range<I>; N] {}
impl<S> Sealed for Simd<S> {}

/// A box of `N` half-open ranges: `a..b`, `[a..b, c..d]`, or [`Simd`] of either.
#[portable]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a range that a kernel or phase can run over",
    note = "use a half-open range of 32- or 64-bit integers, an array of such ranges, or `Simd` of either"
)]
pub trait Span<const N: usize>: Sealed + Sized + 'static {
    /// What a closure is given for each point.
    type Index: 'static;
    #[doc(hidden)]
    type Coordinate: Coordinate;
    /// Whether the last axis advances a [`Pack`] at a time.
    #[doc(hidden)]
    const IS_PACKED: bool = false;

    #[doc(hidden)]
    fn ranges(self) -> [Range<Self::Coordinate>; N];
    /// `end` is that of each axis.
    #[doc(hidden)]
    fn index(point: [isize; N], end: [isize; N]) -> Self::Index;
    /// As `index`, for a pack that is known to be full.
    #[doc(hidden)]
    fn whole_index(point: [isize; N], end: [isize; N]) -> Self::Index {
        Self::index(point, end)
    }
}

#[portable]
impl<I: Coordinate> Span<1> for Range<I> {
    type Index = I;
    type Coordinate = I;

    fn ranges(self) -> [Self; 1] {
        [self]
    }

    fn index(point: [isize; 1], _: [isize; 1]) -> I {
        I::from_position(point[0])
    }
}

#[portable]
impl<I: Coordinate, const N: usize> Span<N> for [Range<I>; N] {
    type Index = [I; N];
    type Coordinate = I;

    fn ranges(self) -> Self {
        self
    }

    fn index(point: [isize; N], _: [isize; N]) -> [I; N] {
        array::from_fn(|axis| I::from_position(point[axis]))
    }
}

/// A range whose last axis runs a [`Pack`] at a time, for kernels that compute on
/// [`Lanes`](crate::Lanes). `Simd(0..n)` gives `|pack|`, and `Simd([0..m, 0..n])` gives `|(i, pack)|`.
#[portable]
#[derive(Clone, Debug)]
pub struct Simd<S>(pub S);

macro_rules! simd_spans {
    ($($rank:literal $ranges:ty => $index:ty, |$point:ident, $pack:ident| $make:expr;)*) => {$(
        #[portable]
        impl Span<$rank> for Simd<$ranges> {
            type Index = $index;
            type Coordinate = usize;
            const IS_PACKED: bool = true;

            fn ranges(self) -> [Range<usize>; $rank] {
                self.0.ranges()
            }

            fn index(point: [isize; $rank], end: [isize; $rank]) -> $index {
                let $point = point.map(|position| usize::from_position(position));
                let $pack = Pack::new($point[$rank - 1], end[$rank - 1] as usize);
                $make
            }

            fn whole_index(point: [isize; $rank], _: [isize; $rank]) -> $index {
                let $point = point.map(|position| usize::from_position(position));
                let $pack = Pack::whole($point[$rank - 1]);
                $make
            }
        }
    )*};
}

simd_spans! {
    1 Range<usize> => Pack, |at, pack| pack;
    2 [Range<usize>; 2] => (usize, Pack), |at, pack| (at[0], pack);
    3 [Range<usize>; 3] => (usize, usize, Pack), |at, pack| (at[0], at[1], pack);
}
