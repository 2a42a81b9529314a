//! Joins the kernels of a graph into one that stays on the device, with its loops, and with a
//! barrier across the grid wherever one part needs what another did.
//!
//! Every block of the result must be resident at once. Each part walks its own blocks in strides.

mod hazards;
mod renumber;

use self::hazards::Pending;
use crate::ir::{
    Access, Address, BinaryOp, Buffer, Constant, Expr, Kernel, Label, Memory, Operand, Scalar,
    Stmt, Type, Var, Variable,
};

/// One kernel of a graph.
#[derive(Debug)]
pub struct Part {
    /// With the block size of the whole.
    pub kernel: Kernel,
    /// For each of its buffers, that of the whole.
    pub buffers: Vec<u32>,
    /// Where its words start among those of the whole.
    pub first_word: u32,
    /// Which buffers of the whole it uses in a way that other parts must wait for, and how.
    pub uses: Vec<(u32, Use)>,
}

/// How a part uses a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// It only reads.
    Read,
    /// It writes, or updates atomically.
    Write,
    /// Every block writes the same values, and so can read them without waiting for the others.
    Replicate,
}

/// A `bool` in memory that ends a loop.
#[derive(Clone, Copy, Debug)]
pub struct Flag {
    /// A buffer of the whole.
    pub buffer: u32,
    /// The word that holds its offset in bytes.
    pub offset_word: u32,
    /// The value at which the loop ends.
    pub stops_at: bool,
}

/// A graph.
#[derive(Debug)]
pub enum Step {
    /// A kernel.
    Part(Part),
    /// Repeats `body`, testing before each pass.
    Loop {
        /// The word that holds the most passes.
        limit_word: u32,
        /// What else ends it.
        flag: Option<Flag>,
        /// The steps.
        body: Vec<Step>,
    },
}

/// What the blocks meet with.
#[derive(Clone, Copy, Debug)]
pub struct Rendezvous {
    /// A buffer that starts with a `u32` of its own, zero at first.
    pub buffer: u32,
    /// The word that holds the number of blocks.
    pub blocks_word: u32,
}

/// A loop with a flag looks for a fault once in so many passes. Looking takes two barriers.
const PASSES_PER_LOOK: u64 = 128;
/// The label around the whole.
const END: Label = Label(0);

/// Fills the body of `whole`, whose buffers and words are set. Without a rendezvous, it must be
/// launched as one block. `faults` is a buffer whose first `u64` is not zero once a part has
/// faulted, which may have kept a loop's flag from ever being set.
pub fn fuse(
    mut whole: Kernel,
    steps: Vec<Step>,
    rendezvous: Option<Rendezvous>,
    faults: Option<u32>,
) -> Kernel {
    whole.shared = vec![1];
    let mut fuser = Fuser { whole, rendezvous, faults, labels: END.0 + 1 };
    fuser.whole.body = vec![Stmt::Block(END, fuser.steps(steps, &mut Pending::default()))];
    fuser.whole
}

/// A buffer of the whole. One that any part writes is not `restrict`, nor read through a cache
/// for constants.
pub fn merged_buffer(name: &str, is_written: bool) -> Buffer {
    Buffer { name: name.to_owned(), access: if is_written { Access::Atomic } else { Access::Read } }
}

struct Fuser {
    whole: Kernel,
    rendezvous: Option<Rendezvous>,
    faults: Option<u32>,
    labels: u32,
}

fn constant(ty: Scalar, bits: u64) -> Operand {
    Operand::Const(Constant::new(ty, bits))
}

fn coherent(pointer: Var) -> Address {
    Address { pointer, offset: 0, is_coherent: true, region: None }
}

impl Fuser {
    fn declare(&mut self, name: &str, ty: Type) -> Var {
        self.whole.variables.push(Variable { name: name.to_owned(), ty, is_mutable: false });
        Var(self.whole.variables.len() as u32 - 1)
    }

    fn define(&mut self, body: &mut Vec<Stmt>, ty: Type, value: Expr) -> Var {
        let var = self.declare("", ty);
        body.push(Stmt::Let(var, value));
        var
    }

    fn compute(&mut self, body: &mut Vec<Stmt>, ty: Scalar, value: Expr) -> Operand {
        Operand::Var(self.define(body, Type::Scalar(ty), value))
    }

    fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    fn steps(&mut self, steps: Vec<Step>, pending: &mut Pending) -> Vec<Stmt> {
        let mut body = Vec::new();
        for step in steps {
            match step {
                Step::Part(part) => {
                    self.wait_for(&mut body, &part.uses, pending);
                    // Parts share one arena, and a replicated write must reach its own block.
                    let is_cooperative = renumber::uses_shared_memory(&part.kernel);
                    body.push(self.absorb(part));
                    body.extend(is_cooperative.then_some(Stmt::Barrier));
                }
                Step::Loop { limit_word, flag, body: inner } => {
                    body.push(self.repeat(limit_word, flag, inner, pending))
                }
            }
        }
        body
    }

    fn wait_for(&mut self, body: &mut Vec<Stmt>, uses: &[(u32, Use)], pending: &mut Pending) {
        if pending.admit(uses) {
            self.grid_barrier(body);
        }
    }

    fn repeat(
        &mut self,
        limit_word: u32,
        flag: Option<Flag>,
        steps: Vec<Step>,
        pending: &mut Pending,
    ) -> Stmt {
        let (done, mut head, mut body) = (self.label(), Vec::new(), Vec::new());
        pending.enter_loop(flag, &steps);
        let mut on_exit = pending.clone();
        if let Some(Flag { buffer, offset_word, stops_at }) = flag {
            self.wait_for(&mut body, &[(buffer, Use::Read)], pending);
            on_exit.merge(pending);
            let global = Type::Pointer(Memory::Global);
            let (pointer, index) = (
                self.define(&mut head, global, Expr::Buffer(buffer)),
                self.compute(&mut head, Scalar::U64, Expr::Argument(offset_word)),
            );
            let pointer =
                self.define(&mut head, global, Expr::Element { pointer, index, size: 1, align: 1 });
            let is_set = self.compute(&mut body, Scalar::Bool, Expr::Load(coherent(pointer)));
            let (stop, go_on) = (vec![Stmt::Break(done)], Vec::new());
            body.push(if stops_at {
                Stmt::If(is_set, stop, go_on)
            } else {
                Stmt::If(is_set, go_on, stop)
            });
        }
        body.extend(self.steps(steps, pending));
        *pending = on_exit;
        let (counter, end) = (
            self.declare("pass", Type::Scalar(Scalar::U64)),
            self.compute(&mut head, Scalar::U64, Expr::Argument(limit_word)),
        );
        if let (Some(_), Some(faults)) = (flag, self.faults) {
            self.end_if_faulted(&mut body, counter, faults);
        }
        head.push(Stmt::For {
            counter,
            start: constant(Scalar::U64, 0),
            end,
            step: constant(Scalar::U64, 1),
            unroll: Some(1),
            body,
        });
        Stmt::Block(done, head)
    }

    /// No part runs between the two barriers, so all blocks read the same and leave together.
    fn end_if_faulted(&mut self, body: &mut Vec<Stmt>, pass: Var, faults: u32) {
        use Scalar::{Bool, U64};
        let (last, mut look) = (constant(U64, PASSES_PER_LOOK - 1), Vec::new());
        self.grid_barrier(&mut look);
        let record = self.define(&mut look, Type::Pointer(Memory::Global), Expr::Buffer(faults));
        let owner = self.compute(&mut look, U64, Expr::Load(coherent(record)));
        self.grid_barrier(&mut look);
        let has_faulted =
            self.compute(&mut look, Bool, Expr::Binary(BinaryOp::Ne, owner, constant(U64, 0)));
        look.push(Stmt::If(has_faulted, vec![Stmt::Break(END)], Vec::new()));

        let place = self.compute(body, U64, Expr::Binary(BinaryOp::And, Operand::Var(pass), last));
        let is_due = self.compute(body, Bool, Expr::Binary(BinaryOp::Eq, place, last));
        body.push(Stmt::If(is_due, look, Vec::new()));
    }

    /// The blocks' arrivals add up to 2^31, so the counter's top bit flips when the last has come,
    /// and the rest of it is back where it was.
    fn grid_barrier(&mut self, body: &mut Vec<Stmt>) {
        use Scalar::{Bool, U32};
        const TOP: u64 = 1 << 31;
        body.push(Stmt::Barrier);
        let Some(Rendezvous { buffer, blocks_word }) = self.rendezvous else { return };
        let mut first = Vec::new();
        let counter =
            coherent(self.define(&mut first, Type::Pointer(Memory::Global), Expr::Buffer(buffer)));
        let (blocks, block) = (
            self.compute(&mut first, U32, Expr::Argument(blocks_word)),
            self.compute(&mut first, U32, Expr::BlockIndex),
        );
        let rest = self.compute(
            &mut first,
            U32,
            Expr::Binary(BinaryOp::Sub, constant(U32, TOP + 1), blocks),
        );
        let is_first_block =
            self.compute(&mut first, Bool, Expr::Binary(BinaryOp::Eq, block, constant(U32, 0)));
        let share =
            self.compute(&mut first, U32, Expr::Select(is_first_block, rest, constant(U32, 1)));
        let before = self.compute(&mut first, U32, Expr::Release(counter, share));

        let (flipped, mut spin) = (self.label(), Vec::new());
        let now = self.compute(&mut spin, U32, Expr::Acquire(counter));
        let changes = self.compute(&mut spin, U32, Expr::Binary(BinaryOp::Xor, before, now));
        let has_flipped =
            self.compute(&mut spin, Bool, Expr::Binary(BinaryOp::Le, constant(U32, TOP), changes));
        spin.push(Stmt::If(has_flipped, vec![Stmt::Break(flipped)], Vec::new()));
        first.push(Stmt::Block(flipped, vec![Stmt::Loop(spin)]));

        let thread = self.compute(body, U32, Expr::ThreadIndex);
        let is_first_thread =
            self.compute(body, Bool, Expr::Binary(BinaryOp::Eq, thread, constant(U32, 0)));
        body.extend([Stmt::If(is_first_thread, first, Vec::new()), Stmt::Barrier]);
    }
}
