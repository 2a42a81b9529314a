//! Threads, phases and shared memory.

use std::mem;
use std::sync::Arc;

use super::control::Exit;
use super::facts::Facts;
use super::value::{Num, Pointer, Value};
use super::{Flow, Lowerer, declare_zeroed};
use crate::ir::{BinaryOp, Expr, Kernel, Memory, Operand, Scalar, Stmt, Type, Var};
use crate::twin::{Layout, Shape};

/// The bits of a team's fault order for each of the phase, the round and the thread.
const ORDER_FIELD_BITS: i128 = 10;

pub(super) struct TeamState {
    /// The most threads that any phase has work for.
    pub widest_phase: u32,
    pub scratch_elements: Vec<u32>,
    scratch_bytes: Num,
    is_in_phase: bool,
    rank: Num,
    /// Counts the starts and ends of phases at run time.
    progress: Var,
    /// Set once any thread of the team has faulted.
    fault_flag: Option<Pointer>,
    /// Whether a team-level loop asked for that flag.
    pub has_voted: bool,
}

impl TeamState {
    pub fn new(kernel: &mut Kernel) -> Self {
        Self {
            widest_phase: 0,
            scratch_elements: Vec::new(),
            scratch_bytes: Num::size(0),
            is_in_phase: false,
            rank: Num::size(0),
            progress: declare_zeroed(kernel, "progress", Scalar::U64),
            fault_flag: None,
            has_voted: false,
        }
    }
}

fn scalar(ty: Scalar) -> Layout {
    Layout { size: ty.size(), shape: Shape::Scalar(ty) }
}

impl Lowerer<'_> {
    fn grid_index(&mut self, index: Expr, most: u32) -> Num {
        let facts = Facts::between(0, most.into());
        Num { ty: Scalar::U64, facts, ..self.compute(Scalar::U32, index) }
    }

    pub(super) fn thread_index(&mut self) -> Num {
        self.grid_index(Expr::ThreadIndex, self.kernel.block_size - 1)
    }

    pub(super) fn block_index(&mut self) -> Num {
        self.grid_index(Expr::BlockIndex, i32::MAX as u32)
    }

    /// Whether all threads of a team run the current statement together.
    pub(super) fn is_team_level(&self) -> bool {
        self.request.team.is_some() && !self.team.is_in_phase && self.is_inside(Exit::Item)
    }

    pub(super) fn is_in_team_phase(&self) -> bool {
        self.request.team.is_some() && self.team.is_in_phase
    }

    /// A pointer into shared memory, in a region of its own.
    fn shared_start(&mut self, start: Expr, element: Layout) -> Pointer {
        let var = self.define(Type::Pointer(Memory::Shared), start);
        Self::array_start(
            var,
            Memory::Shared,
            Arc::new(element),
            self.kernel.buffers.len() as u32 + var.0,
        )
    }

    pub(super) fn shared(&mut self, layout: &Layout, count: u32) -> Pointer {
        let element = layout.packed();
        self.kernel.shared.push(element.size.saturating_mul(count).max(1));
        self.shared_start(Expr::Shared(self.kernel.shared.len() as u32 - 1), element)
    }

    pub(super) fn scratch(&mut self, layout: &Layout, count: Num) -> Pointer {
        let element = layout.packed();
        let (start, size) = (self.team.scratch_bytes, Num::size(element.size as usize));
        self.team.scratch_elements.push(element.size);
        // An empty array keeps one element, for a clamped read to land on.
        let count = self.binary(BinaryOp::Max, count, Num::size(1));
        let bytes = self.binary(BinaryOp::Mul, count, size);
        let bytes = self.binary(BinaryOp::Add, bytes, Num::size(15));
        let bytes = self.binary(BinaryOp::And, bytes, Num::size(!15));
        self.team.scratch_bytes = self.binary(BinaryOp::Add, start, bytes);
        let pointer = self.define(Type::Pointer(Memory::Shared), Expr::Scratch);
        let index = self.held_as(start, Scalar::U32);
        self.shared_start(Expr::Element { pointer, index, size: 1, align: 16 }, element)
    }

    /// Runs `body` as an iteration that ends early on a fault.
    pub(super) fn iteration(
        &mut self,
        number: Num,
        body: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        match self.request.team {
            Some(_) if !self.team.is_in_phase => {
                self.team.rank = number;
                self.emit(Stmt::Assign(self.team.progress, Num::size(0).operand));
                self.set_team_order(Num::size(0));
            }
            Some(_) => self.set_team_order(number),
            None => self.set_order(number),
        }
        self.leavable(Exit::Item, |lowerer| body(lowerer).map(|()| Value::unit())).map(drop)
    }

    /// The host looks for what it is told wherever it looks for a fault.
    pub(super) fn tell(&mut self, function: Value) -> Flow<Value> {
        self.fault.is_possible = true;
        let context = self.request.arguments.last().map(|data| self.data(data));
        let thread = if self.is_team_level() { self.thread_index() } else { Num::size(0) };
        let is_speaker = self.binary(BinaryOp::Eq, thread, Num::size(0));
        let was_in_phase = std::mem::replace(&mut self.team.is_in_phase, true);
        let outcome = self.when(is_speaker, |lowerer| {
            lowerer.call_value(function, context.into_iter().collect()).map(drop)
        });
        self.team.is_in_phase = was_in_phase;
        outcome.map(|()| Value::unit())
    }

    /// Orders faults by team, then phase, then item. No two threads get the same order.
    fn set_team_order(&mut self, item: Num) {
        let progress = self.compute(Scalar::U64, Expr::Copy(Operand::Var(self.team.progress)));
        let round = self.binary(BinaryOp::Div, item, Num::size(self.kernel.block_size as usize));
        let mut order = self.team.rank;
        for field in [progress, round, self.thread_index()] {
            let field = self.binary(BinaryOp::Min, field, Num::size((1 << ORDER_FIELD_BITS) - 1));
            order = self.binary(BinaryOp::Shl, order, Num::integer(Scalar::U32, ORDER_FIELD_BITS));
            order = self.binary(BinaryOp::Add, order, field);
        }
        self.set_order(order);
    }

    fn advance(&mut self) {
        let progress = self.compute(Scalar::U64, Expr::Copy(Operand::Var(self.team.progress)));
        let progress = self.binary(BinaryOp::Add, progress, Num::size(1));
        self.emit(Stmt::Assign(self.team.progress, progress.operand));
    }

    /// Runs `body` as a phase that has work for `width` threads.
    pub(super) fn phase(
        &mut self,
        width: Num,
        body: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let most = if width.facts.least < 0 { i128::MAX } else { width.facts.most };
        self.team.widest_phase = self.team.widest_phase.max(most.min(1 << 16) as u32);
        self.advance();
        let was_in_phase = mem::replace(&mut self.team.is_in_phase, true);
        let run = |lowerer: &mut Self| body(lowerer).map(|()| Value::unit());
        // A fault may cut short a team's phase, but none of a pattern's own.
        let phase = match self.is_inside(Exit::Item) {
            true => self.branch(|lowerer| lowerer.leavable(Exit::Item, run))?,
            false => self.branch(run)?,
        };
        self.team.is_in_phase = was_in_phase;
        self.emit(Stmt::Phase(phase.statements));
        if self.is_team_level() {
            self.advance();
            self.set_team_order(Num::size(0));
        }
        Ok(())
    }

    /// A phase that may fault. It may then leave scratch unwritten, so on a device that would
    /// report the next phase's reads instead of the fault, the team stops here.
    pub(super) fn checked_phase(
        &mut self,
        width: Num,
        body: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let was_possible = mem::take(&mut self.fault.is_possible);
        self.phase(width, body)?;
        let may_fault = self.fault.is_possible;
        self.fault.is_possible |= was_possible;
        if may_fault && self.request.skips_bad_reads && self.is_team_level() {
            self.stop_if_faulted()?;
        }
        Ok(())
    }

    pub(super) fn on_first_thread(&mut self, body: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        self.phase(Num::size(1), |lowerer| {
            let thread = lowerer.thread_index();
            let is_first = lowerer.binary(BinaryOp::Eq, thread, Num::size(0));
            lowerer.when(is_first, body)
        })
    }

    /// Has one thread compute a number, and gives it to all.
    pub(super) fn broadcast(
        &mut self,
        ty: Scalar,
        compute: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let cell = self.shared(&scalar(ty), 1);
        self.on_first_thread(|lowerer| {
            compute(lowerer).and_then(|value| lowerer.store_memory(&cell, value))
        })?;
        Ok(self.load_memory(&cell))
    }

    pub(super) fn prepare_vote(&mut self) -> Flow<()> {
        let flag = self.shared(&scalar(Scalar::Bool), 1);
        self.on_first_thread(|lowerer| lowerer.store_memory(&flag, Num::bool(false).into()))?;
        self.team.fault_flag = Some(flag);
        Ok(())
    }

    /// Whether no thread of the team has faulted. All get the same answer, so that all leave a
    /// loop together and no barrier is left waiting.
    pub(super) fn vote(&mut self) -> Flow<Num> {
        self.team.has_voted = true;
        let Some(flag) = self.team.fault_flag.clone() else { return Ok(Num::bool(true)) };
        self.phase(Num::size(1), |lowerer| {
            let is_sound = lowerer.is_sound();
            let has_faulted = lowerer.not(is_sound);
            let flag = Pointer { is_coherent: true, is_valid: has_faulted, ..flag.clone() };
            lowerer.store_memory(&flag, Num::bool(true).into())
        })?;
        let has_faulted = self.load_memory(&flag);
        self.number(has_faulted).map(|has_faulted| self.not(has_faulted))
    }
}
