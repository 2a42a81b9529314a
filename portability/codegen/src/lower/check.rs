//! Faults. A check never branches: it notes the thread's first fault and gives a harmless value,
//! so that loads stay free to overlap. The pattern reports the fault when the thread ends.

use super::control::Exit;
use super::facts::{Facts, Linear};
use super::value::{Num, Value};
use super::{Flow, Lowerer, Stop, declare_zeroed};
use crate::fault::{DIVISION_BY_ZERO, Fault, Text};
use crate::ir::{BinaryOp, Expr, Kernel, Operand, Scalar, Stmt, UnaryOp, Var};

/// The variables that hold a thread's first fault.
pub(super) struct FaultState {
    site: Var,
    /// Sorts the faults of all threads as a serial run would meet them.
    order: Var,
    index: Var,
    extent: Var,
    pub is_possible: bool,
}

impl FaultState {
    pub fn new(kernel: &mut Kernel) -> Self {
        Self {
            site: declare_zeroed(kernel, "fault_site", Scalar::U32),
            order: declare_zeroed(kernel, "fault_order", Scalar::U64),
            index: declare_zeroed(kernel, "fault_index", Scalar::U64),
            extent: declare_zeroed(kernel, "fault_extent", Scalar::U64),
            is_possible: false,
        }
    }
}

fn site_of(fault: Fault) -> Num {
    Num::integer(Scalar::U32, fault.site().into())
}

impl Lowerer<'_> {
    fn current(&mut self, var: Var, ty: Scalar) -> Num {
        self.compute(ty, Expr::Copy(Operand::Var(var)))
    }

    pub(super) fn is_sound(&mut self) -> Num {
        let site = self.current(self.fault.site, Scalar::U32);
        self.binary(BinaryOp::Eq, site, Num::integer(Scalar::U32, 0))
    }

    fn assign_if(&mut self, condition: Num, var: Var, value: Num) {
        let old = self.current(var, value.ty);
        let new = self.select(condition, value, old);
        let new = self.operand(new);
        self.emit(Stmt::Assign(var, new));
    }

    fn record(&mut self, is_bad: Num, site: Num, details: Option<[Num; 2]>) {
        if is_bad.known_bool() == Some(false) {
            return;
        }
        self.fault.is_possible = true;
        let is_sound = self.is_sound();
        let is_first = self.binary(BinaryOp::And, is_bad, is_sound);
        self.assign_if(is_first, self.fault.site, site);
        if let Some([index, extent]) = details {
            self.assign_if(is_first, self.fault.index, index);
            self.assign_if(is_first, self.fault.extent, extent);
        }
    }

    /// Sets the order of a fault met from here on.
    pub(super) fn set_order(&mut self, order: Num) {
        let is_sound = self.is_sound();
        self.assign_if(is_sound, self.fault.order, order);
    }

    pub(super) fn first_fault(&mut self) -> Value {
        let FaultState { site, order, index, extent, .. } = self.fault;
        let site = self.current(site, Scalar::U32);
        let [order, index, extent] =
            [order, index, extent].map(|var| self.current(var, Scalar::U64));
        Value::tuple([site, order, index, extent].map(Value::Num))
    }

    fn is_surely_below(&mut self, index: Facts, extent: Facts) -> bool {
        let is_positive = index.least >= 0
            || index.floor.is_some_and(|floor| self.assume(Linear::constant(-1), floor));
        if !is_positive || extent.least < 0 {
            return false;
        }
        // A bound that comes from a type's size alone would fail at nearly every launch.
        let fixed = (index.most < 1 << 16).then(|| Linear::constant(index.most));
        index.most < extent.least
            || match (index.ceiling.or(fixed), extent.linear()) {
                (Some(ceiling), Some(extent)) => self.assume(ceiling, extent),
                _ => false,
            }
    }

    /// An index below `extent` (or 0), and whether it is the one that was asked for.
    pub(super) fn check(&mut self, index: Num, extent: Num, site: Num) -> (Num, Num) {
        let (index, extent) = (self.refined(index), self.refined(extent));
        let zero = Num::size(0);
        let mut known = [Some(index.facts), self.facts_from_origin(index)].into_iter().flatten();
        if known.any(|facts| self.is_surely_below(facts, extent.facts)) {
            return (self.within([zero, zero, index], zero, extent), Num::bool(true));
        }
        let is_valid = self.binary(BinaryOp::Lt, index, extent);
        let is_bad = self.not(is_valid);
        self.record(is_bad, site, Some([index, extent]));
        let held_as = super::arithmetic::narrowest(Scalar::U64, &[extent.facts]).unsigned();
        let narrow = self.cast(index, held_as);
        let clamped = self.select(is_valid, narrow, Num::integer(held_as, 0));
        let mut clamped = self.cast(clamped, Scalar::U64);
        if extent.facts.least >= 0 {
            clamped.facts = Facts::between(0, (extent.facts.most - 1).max(0));
        }
        (clamped, is_valid)
    }

    pub(super) fn check_array(&mut self, index: Num, len: usize) -> (Num, Num) {
        self.check(index, Num::size(len), site_of(Fault::ArrayIndex))
    }

    /// `num` if it is not zero; else a fault with this message, and 1.
    pub(super) fn check_not_zero(&mut self, num: Num, message: &str) -> Num {
        let num = self.refined(num);
        let is_positive = num.facts.least >= 0
            && num.facts.floor.is_some_and(|floor| self.assume(Linear::constant(0), floor));
        if is_positive {
            return Num { facts: num.facts.at_least(&Facts::between(1, 1), 0), ..num };
        }
        let is_zero = self.binary(BinaryOp::Eq, num, Num::integer(num.ty, 0));
        self.record(is_zero, site_of(Fault::Failure(Text::new(message))), None);
        self.select(is_zero, Num::integer(num.ty, 1), num)
    }

    pub(super) fn fail(&mut self, message: &str) -> Stop {
        self.record(Num::bool(true), site_of(Fault::Failure(Text::new(message))), None);
        self.exit(Exit::Item, Value::unit())
    }

    /// Ends the iteration after a fault, since a clamped read could keep the next loop going.
    pub(super) fn stop_if_faulted(&mut self) -> Flow<()> {
        if !self.is_inside(Exit::Item) {
            return Ok(());
        }
        let is_sound = if self.is_team_level() { self.vote()? } else { self.is_sound() };
        let has_faulted = self.not(is_sound);
        self.when(has_faulted, |lowerer| Err(lowerer.exit(Exit::Item, Value::unit())))
    }

    /// `a op b` as Rust means it.
    pub(super) fn operate(&mut self, op: BinaryOp, a: Num, b: Num) -> Num {
        match op {
            BinaryOp::Shl | BinaryOp::Shr => {
                let places = self.cast(b, Scalar::U32);
                let mask = Num::integer(Scalar::U32, (a.ty.size() * 8 - 1).into());
                let places = self.binary(BinaryOp::And, places, mask);
                self.binary(op, a, places)
            }
            BinaryOp::Div | BinaryOp::Rem if a.ty.is_integer() => self.divide(op, a, b),
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul if a.ty.size() == 2 => {
                let result = self.binary(op, a, b);
                self.hidden(result)
            }
            BinaryOp::Hypot => self.hypot(a, b),
            _ => self.binary(op, a, b),
        }
    }

    /// `num`, by a way that no compiler can see through. NVIDIA's widens a 16-bit negation before
    /// it has wrapped.
    fn hidden(&mut self, num: Num) -> Num {
        if num.known().is_some() {
            return num;
        }
        let zero = self.compute(num.ty, Expr::Argument(super::ZERO_WORD));
        Num { facts: num.facts, ..self.binary(BinaryOp::Xor, num, zero) }
    }

    /// A vendor's function may round the largest number up to infinity, so it is not asked when
    /// the smaller side cannot matter.
    fn hypot(&mut self, a: Num, b: Num) -> Num {
        let sides = [a, b].map(|side| self.unary(UnaryOp::Abs, side));
        let [short, long] =
            [BinaryOp::Min, BinaryOp::Max].map(|op| self.binary(op, sides[0], sides[1]));
        let ratio = self.cast(Num::integer(Scalar::U32, 1 << 30), a.ty);
        let raised = self.binary(BinaryOp::Mul, short, ratio);
        let (is_negligible, exact) =
            (self.binary(BinaryOp::Lt, raised, long), self.binary(BinaryOp::Hypot, a, b));
        self.select(is_negligible, long, exact)
    }

    fn divide(&mut self, op: BinaryOp, a: Num, b: Num) -> Num {
        let (a, b) = (self.refined(a), self.check_not_zero(b, DIVISION_BY_ZERO));
        if let Some(quotient) = self.divide_by_argument(a, b) {
            if op == BinaryOp::Div {
                return quotient;
            }
            let negated = self.unary(UnaryOp::Neg, b);
            return self.within([quotient, negated, a], Num::integer(a.ty, 0), b);
        }
        if !a.ty.is_signed() {
            return self.binary(op, a, b);
        }
        // `MIN / -1` traps or is undefined in C.
        let is_minus_one = self.binary(BinaryOp::Eq, b, Num::integer(a.ty, -1));
        let divisor = self.select(is_minus_one, Num::integer(a.ty, 1), b);
        let result = self.binary(op, a, divisor);
        let negated = self.unary(UnaryOp::Neg, result);
        self.select(is_minus_one, negated, result)
    }
}
