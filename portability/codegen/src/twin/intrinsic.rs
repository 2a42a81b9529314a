//! The operations that portable Rust is built from.

use super::{Data, Layout};
use crate::ir::{AtomicOp, BinaryOp, Scalar, UnaryOp};

/// An operation that lowering implements itself. Its arguments are given in brackets.
#[derive(Clone, Debug)]
pub enum Intrinsic {
    /// (x, ..): gives x.
    Identity,
    /// (..): gives the constant.
    Constant(Data),
    /// (x).
    Unary(UnaryOp),
    /// (a, b), with Rust's rules for shifts and for division.
    Binary(BinaryOp),
    /// (&mut a, b).
    Update(BinaryOp),
    /// (a, b, c).
    MulAdd,
    /// (condition, a, b).
    Select,
    /// (x).
    Cast(Scalar),
    /// (x).
    Bitcast(Scalar),

    /// (&array).
    Len,
    /// (&array, index).
    IndexArray,
    /// (f): an array of so many calls.
    FromFn(usize),
    /// (iterable, ..).
    Adapt(Adaptor),

    /// (index, extent, site): records a fault if out of bounds. Gives an index that is safe to
    /// use, and whether it was in bounds.
    Check,
    /// (a, b, c, start, end): `a * b + c`, which the caller knows to lie in `start..end`.
    Within,
    /// (x): an `isize` that came from an unsigned type, and is negative only if that wrapped.
    NotNegative,
    /// (x): whether lowering knows its value.
    IsConstant,

    /// (pointer, index, is_valid): a pointer to an element. Unless valid, writes to it are dropped.
    Offset,
    /// (pointer): a mutable reference.
    Deref,
    /// (pointer): a mutable reference to memory that other blocks use during the launch.
    DerefCoherent,
    /// (&atomic).
    AtomicLoad,
    /// (&atomic, value).
    AtomicStore,
    /// (&atomic, value).
    Atomic(AtomicOp),
    /// (&atomic, expected, value).
    CompareExchange,
    /// (count): a pointer to a new block-shared array of a constant length.
    Shared(Layout),
    /// (count): a pointer to the next part of the scratch memory.
    Scratch(Layout),
    /// (value, count): a mutable reference to a new private array of a constant length.
    Private,

    /// (): as a `usize`.
    ThreadIndex,
    /// (): as a `usize`.
    BlockIndex,
    /// (): as a constant `usize`.
    BlockSize,
    /// (): whether the first 32 threads may shuffle and vote.
    CanShuffle,
    /// (value, places).
    ShuffleDown,
    /// (a `u32`, place).
    Shuffle,
    /// (a `u32`).
    Ballot,
    /// ().
    DeviceFence,
    /// (count, f): runs f as a phase that has work for so many threads.
    Phase,
    /// (number, f): runs f as an iteration, which a fault may cut short.
    Item,
    /// (value, f): the value with each 32-bit word of it replaced by `f(number, word)`.
    MapWords,
    /// (): this thread's first fault as (site, order, index, extent); site 0 is none.
    Fault,
    /// (f): calls f on the driver's last argument, to tell the host something; for a team, once.
    Tell,
}

/// A method of Rust's iterators.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the names are Rust's")]
pub enum Adaptor {
    Iter,
    IterMut,
    Copied,
    Rev,
    StepBy,
    Enumerate,
    Zip,
    Map,
}
