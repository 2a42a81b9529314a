//! The typed IR: one flat function of scalars, run by every thread of a one-dimensional grid.
//!
//! Calls are inlined and structs are split before a kernel gets here, and index checks are
//! ordinary statements, so whatever prints or runs the IR has no rules of the language to know.

mod op;
mod scalar;
mod walk;

pub use op::{AtomicOp, BinaryOp, UnaryOp};
pub use scalar::{Constant, Scalar};
pub use walk::{walk, walk_mut};

/// A kernel. It is launched with one pointer for each of `buffers` and `words` 64-bit arguments.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// The user's label: any text.
    pub label: String,
    /// Threads in a block.
    pub block_size: u32,
    /// How many blocks the compiler should leave registers for on one multiprocessor; 0 leaves it free.
    pub side_by_side: u32,
    /// Whether the compiler may fuse a multiplication with an addition.
    pub may_contract: bool,
    /// The buffer parameters. What one of them writes, no other touches, unless both are atomic.
    pub buffers: Vec<Buffer>,
    /// How many argument words follow the buffers.
    pub words: u32,
    /// Every variable, indexed by [`Var`].
    pub variables: Vec<Variable>,
    /// Arrays private to a thread, indexed by [`ArrayId`]. They start uninitialised.
    pub arrays: Vec<Array>,
    /// The size in bytes of each block-shared array: uninitialised, and aligned to 16 bytes.
    pub shared: Vec<u32>,
    /// The statements.
    pub body: Vec<Stmt>,
}

/// A pointer parameter: the start of an allocation, aligned to at least 16 bytes.
#[derive(Clone, Debug)]
pub struct Buffer {
    /// What the Rust source calls it: any text, not unique.
    pub name: String,
    /// What the kernel may do with it.
    pub access: Access,
}

/// What a kernel may do with a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Plain loads.
    Read,
    /// Plain loads and stores.
    Write,
    /// Atomics and coherent accesses, possibly through several parameters.
    Atomic,
}

/// The kind of memory that a pointer points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    /// A buffer.
    Global,
    /// Memory shared by a block.
    Shared,
}

/// The type of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A number or `bool`.
    Scalar(Scalar),
    /// An untyped pointer.
    Pointer(Memory),
}

/// An index into [`Kernel::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Var(pub u32);

/// An index into [`Kernel::arrays`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArrayId(pub u32);

/// Names a [`Stmt::Block`]. No two blocks of a kernel share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

/// A variable. Some are mentioned by no statement.
#[derive(Clone, Debug)]
pub struct Variable {
    /// What the Rust source calls it: any text, not unique, empty for a temporary.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// A mutable variable lives as long as the kernel and is set by [`Stmt::Assign`]; it may be
    /// copied before that, but the copy is then never used. Any other is defined by one
    /// [`Stmt::Let`] or [`Stmt::For`], and lives to the end of that list of statements.
    pub is_mutable: bool,
}

/// An array private to a thread. Some are mentioned by no statement.
#[derive(Clone, Debug)]
pub struct Array {
    /// As [`Variable::name`].
    pub name: String,
    /// The type of an element.
    pub ty: Type,
    /// The number of elements, at least 1.
    pub len: u32,
}

/// The input of an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// The current value of a variable.
    Var(Var),
    /// A constant.
    Const(Constant),
}

/// Where a scalar lies in global or shared memory. It is aligned to the scalar's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// A pointer variable.
    pub pointer: Var,
    /// Bytes past the pointer.
    pub offset: u32,
    /// Whether other blocks may access it during the launch, so that it must bypass a block's
    /// caches and is no race: a relaxed atomic load or store.
    pub is_coherent: bool,
    /// Which view it belongs to, if that is known. Only barrier placement looks at this.
    pub region: Option<u32>,
}

/// A computation. Its type is that of the variable that it defines.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// The operand itself.
    Copy(Operand),
    /// An operation on one scalar.
    Unary(UnaryOp, Operand),
    /// An operation on two scalars.
    Binary(BinaryOp, Operand, Operand),
    /// `a * b + c` on floats, rounded once.
    MulAdd(Operand, Operand, Operand),
    /// `if a { b } else { c }`, on scalars or pointers.
    Select(Operand, Operand, Operand),
    /// Rust's `as`: from float to integer it saturates, and NaN gives 0. Never to `bool`.
    Cast(Operand),
    /// The same bits as another type of the same size.
    Bitcast(Operand),
    /// The low bytes of an argument word.
    Argument(u32),
    /// A pointer parameter.
    Buffer(u32),
    /// The start of one of [`Kernel::shared`].
    Shared(u32),
    /// The start of the shared memory that is sized at launch, aligned to 16 bytes.
    Scratch,
    /// `pointer + index * size` bytes, computed in 64 bits.
    Element {
        /// A pointer variable.
        pointer: Var,
        /// A `u32` or `u64`.
        index: Operand,
        /// Bytes in an element.
        size: u32,
        /// The result is a multiple of this, so neighbouring accesses can be merged.
        align: u32,
    },
    /// Reads memory. A `bool` is a byte, true unless zero.
    Load(Address),
    /// Reads an element of a private array, at a `u32` index that is in bounds.
    ArrayLoad(ArrayId, Operand),
    /// Updates memory with the operand, and gives the old value.
    Atomic(AtomicOp, Address, Operand),
    /// Adds to a `u32` in global memory once the block's earlier writes can be seen, and gives the old value.
    Release(Address, Operand),
    /// Reads a `u32` in global memory. The block's later reads see what was released with that value.
    Acquire(Address),
    /// Stores the second operand if memory holds the bits of the first; gives the old value.
    CompareExchange(Address, Operand, Operand),
    /// The thread's index in its block, a `u32`.
    ThreadIndex,
    /// The block's index in the grid, a `u32`.
    BlockIndex,
    /// The 32- or 64-bit operand as the thread so many places up in its *subgroup* holds it; one
    /// that looks past the end gets any value.
    ///
    /// A subgroup is 32 threads of a block from a multiple of 32, so half of a 64-wide wavefront.
    /// All of them run this together. Only for a device whose own subgroups are at least as wide.
    ShuffleDown(Operand, u32),
    /// As [`Self::ShuffleDown`], from the place in the subgroup that the second operand names, a `u32`.
    Shuffle(Operand, Operand),
    /// A `u32` with a bit for each thread of the subgroup whose `u32` is, like this thread's, zero
    /// or not zero. All of them run this together.
    Ballot(Operand),
}

/// A statement.
#[derive(Clone, Debug)]
pub enum Stmt {
    /// Defines an immutable variable.
    Let(Var, Expr),
    /// Sets a mutable variable.
    Assign(Var, Operand),
    /// Writes memory.
    Store(Address, Operand),
    /// Writes an element of a private array: the array, a `u32` index in bounds, and the value.
    ArrayStore(ArrayId, Operand, Operand),
    /// Runs the first list if the `bool` holds, else the second.
    If(Operand, Vec<Stmt>, Vec<Stmt>),
    /// `for (counter = start; counter < end; counter += step)`. The addition never overflows, and
    /// the body changes none of the four.
    For {
        /// An integer, of the same type as the operands.
        counter: Var,
        /// The first value.
        start: Operand,
        /// The bound.
        end: Operand,
        /// Positive.
        step: Operand,
        /// How many iterations the compiler should unroll; `None` leaves it the choice.
        unroll: Option<u32>,
        /// The statements.
        body: Vec<Stmt>,
    },
    /// Repeats until a [`Stmt::Break`] leaves a block around it.
    Loop(Vec<Stmt>),
    /// Statements that a [`Stmt::Break`] can leave.
    Block(Label, Vec<Stmt>),
    /// Jumps to the end of an enclosing block.
    Break(Label),
    /// One phase of a team. It runs as its statements do; barrier placement looks for it.
    Phase(Vec<Stmt>),
    /// Waits for every thread of the block, and orders their shared and global accesses.
    Barrier,
    /// Makes this thread's earlier writes visible to the whole device before its later ones.
    /// Only in kernels for a device that has such a fence.
    DeviceFence,
    /// The statements that follow came from this file and line.
    Line(&'static str, u32),
}
