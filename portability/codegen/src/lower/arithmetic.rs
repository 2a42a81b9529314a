//! Operations on numbers: folded where possible, and in 32 bits where the facts allow.

use super::Lowerer;
use super::facts::Facts;
use super::value::Num;
use crate::eval;
use crate::ir::{BinaryOp, Expr, Operand, Scalar, Type, UnaryOp};

/// `less + gap <= greater`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Order {
    less: Num,
    greater: Num,
    gap: i128,
}

/// What follows when a `bool` is false, and when it is true.
pub(super) type Implications = [Vec<Order>; 2];

/// The type in which integers of type `ty` with these facts can be held.
pub(super) fn narrowest(ty: Scalar, facts: &[Facts]) -> Scalar {
    let fits = |narrow: &Scalar| facts.iter().all(|facts| facts.fits(*narrow));
    [Scalar::U32, Scalar::I32].into_iter().filter(|_| ty.size() == 8).find(fits).unwrap_or(ty)
}

impl Lowerer<'_> {
    /// The operand for `num` in the integer type `ty`, cut or extended; any other as it is.
    pub(super) fn held_as(&mut self, num: Num, ty: Scalar) -> Operand {
        let var = match num.operand {
            Operand::Const(constant) if constant.ty == ty => return num.operand,
            Operand::Const(constant) => return Operand::Const(eval::cast(constant, ty)),
            Operand::Var(var) => var,
        };
        if self.kernel.variables[var.0 as usize].ty == Type::Scalar(ty) {
            return num.operand;
        }
        self.compute(ty, Expr::Cast(num.operand)).operand
    }

    /// The operand for `num` in its own type.
    pub(super) fn operand(&mut self, num: Num) -> Operand {
        self.held_as(num, num.ty)
    }

    /// `num` with what the enclosing branches tell about it.
    pub(super) fn refined(&self, num: Num) -> Num {
        let Operand::Var(var) = num.operand else { return num };
        let learnt = self.refinements.iter().filter(|refinement| refinement.0 == var);
        let facts =
            learnt.fold(num.facts, |facts, (_, more)| facts.at_least(more, 0).at_most(more, 0));
        Num { facts, ..num }
    }

    /// The facts of `num` as an earlier number plus a constant, with what the enclosing branches tell
    /// about that number. A guard often comes after the index that it guards has been computed.
    pub(super) fn facts_from_origin(&self, num: Num) -> Option<Facts> {
        let Operand::Var(var) = num.operand else { return None };
        let &(op, origin, amount) = self.origins.get(&var)?;
        (origin.ty == num.ty).then(|| Facts::after(op, self.refined(origin).facts, amount, num.ty))
    }

    /// Notes, until the current branch ends, that `condition` is `outcome`.
    pub(super) fn learn(&mut self, condition: Num, outcome: bool) {
        for Order { less, greater, gap } in self.implied(condition, outcome) {
            // A `u64` whose facts reach below zero may be huge. The launch can tell for `n - 1`.
            let is_argument = less.ty == Scalar::U64 && greater.facts.linear().is_some();
            let greater = if is_argument { self.not_negative(greater) } else { greater };
            let (low, high) = (less.facts, greater.facts);
            if less.ty == Scalar::U64 && high.least < 0 {
                continue;
            }
            let low =
                if less.ty == Scalar::U64 { low.at_least(&Facts::between(0, 0), 0) } else { low };
            for (num, facts) in
                [(less, low.at_most(&high, -gap)), (greater, high.at_least(&low, gap))]
            {
                if let Operand::Var(var) = num.operand {
                    self.refinements.push((var, facts));
                }
            }
        }
    }

    fn implied(&self, condition: Num, outcome: bool) -> Vec<Order> {
        let Operand::Var(var) = condition.operand else { return Vec::new() };
        self.implications.get(&var).map_or(Vec::new(), |known| known[usize::from(outcome)].clone())
    }

    /// Notes that when `whole` is `outcome`, so are both `parts`.
    pub(super) fn imply(&mut self, whole: Num, outcome: bool, parts: [Num; 2]) {
        let orders = parts.map(|part| self.implied(part, outcome)).concat();
        if let Operand::Var(var) = whole.operand {
            self.implications.entry(var).or_default()[usize::from(outcome)] = orders;
        }
    }

    pub(super) fn unary(&mut self, op: UnaryOp, num: Num) -> Num {
        if let Some(constant) = num.known() {
            return Num::constant(eval::unary(op, constant));
        }
        if op == UnaryOp::Neg && num.ty.is_integer() {
            return self.operate(BinaryOp::Sub, Num::integer(num.ty, 0), num);
        }
        let operand = self.operand(num);
        if matches!(op, UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros) {
            let facts = Facts::between(0, (num.ty.size() * 8).into());
            return Num { facts, ..self.compute(Scalar::U32, Expr::Unary(op, operand)) };
        }
        let result = self.compute(num.ty, Expr::Unary(op, operand));
        if let (Scalar::Bool, Operand::Var(var)) = (num.ty, result.operand) {
            self.implications.insert(var, [self.implied(num, true), self.implied(num, false)]);
        }
        result
    }

    pub(super) fn not(&mut self, num: Num) -> Num {
        self.unary(UnaryOp::Not, num)
    }

    /// `a op b` under the IR's rules for shifts and division.
    pub(super) fn binary(&mut self, op: BinaryOp, a: Num, b: Num) -> Num {
        if let (Some(a), Some(b)) = (a.known(), b.known()) {
            return Num::constant(eval::binary(op, a, b));
        }
        let (a, b) = (self.refined(a), self.refined(b));
        if let Some(result) = simplified(op, a, b) {
            return result;
        }
        if !a.ty.is_integer() {
            let ty = if op.is_comparison() { Scalar::Bool } else { a.ty };
            return self.compute(ty, Expr::Binary(op, a.operand, b.operand));
        }
        if op.is_comparison() {
            return self.compare_integers(op, a, b);
        }
        let facts = Facts::after(op, a.facts, b.facts, a.ty);
        if let Some(value) = facts.exact() {
            return Num::integer(a.ty, value);
        }
        let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr);
        let held_as = match op {
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::And => {
                narrowest(a.ty, &[facts])
            }
            _ if is_shift && b.facts.most >= 32 => a.ty,
            _ if a.ty == Scalar::U64 && a.facts.least < 0 => a.ty,
            _ => narrowest(a.ty, &[a.facts, b.facts, facts]),
        };
        let left = self.held_as(a, held_as);
        let right = self.held_as(b, if is_shift { Scalar::U32 } else { held_as });
        let result = self.compute(held_as, Expr::Binary(op, left, right));
        if let (BinaryOp::Add | BinaryOp::Sub, Operand::Var(var), Some(_)) =
            (op, result.operand, b.known())
        {
            self.origins.insert(var, (op, a, b.facts));
        }
        Num { ty: a.ty, facts, ..result }
    }

    fn compare_integers(&mut self, op: BinaryOp, a: Num, b: Num) -> Num {
        let narrow = narrowest(a.ty, &[a.facts, b.facts]);
        // Sign extension keeps the unsigned order.
        let held_as = if a.ty.is_signed() { narrow } else { narrow.unsigned() };
        let (left, right) = (self.held_as(a, held_as), self.held_as(b, held_as));
        let result = self.compute(Scalar::Bool, Expr::Binary(op, left, right));
        if let (BinaryOp::Lt | BinaryOp::Le, Operand::Var(var)) = (op, result.operand) {
            let gap = i128::from(op == BinaryOp::Lt);
            let if_false = Order { less: b, greater: a, gap: 1 - gap };
            self.implications
                .insert(var, [vec![if_false], vec![Order { less: a, greater: b, gap }]]);
        }
        result
    }

    pub(super) fn select(&mut self, condition: Num, a: Num, b: Num) -> Num {
        if let Some(outcome) = condition.known_bool() {
            return if outcome { a } else { b };
        }
        if !a.ty.is_integer() {
            return self.compute(a.ty, Expr::Select(condition.operand, a.operand, b.operand));
        }
        let facts =
            Facts::between(a.facts.least.min(b.facts.least), a.facts.most.max(b.facts.most));
        let held_as = narrowest(a.ty, &[facts]);
        let (left, right) = (self.held_as(a, held_as), self.held_as(b, held_as));
        Num {
            ty: a.ty,
            facts,
            ..self.compute(held_as, Expr::Select(condition.operand, left, right))
        }
    }

    pub(super) fn cast(&mut self, num: Num, ty: Scalar) -> Num {
        if num.ty == ty {
            return num;
        }
        if let Some(constant) = num.known() {
            return Num::constant(eval::cast(constant, ty));
        }
        let num = self.refined(num);
        if num.ty.is_float() || ty.is_float() {
            let may_be_huge = num.ty == Scalar::U64 && num.facts.least < 0;
            let operand = if may_be_huge { self.operand(num) } else { num.operand };
            return self.compute(ty, Expr::Cast(operand));
        }
        let facts = num.facts.kept_by(ty);
        let operand = self.held_as(num, narrowest(ty, &[facts]));
        Num { operand, ty, facts }
    }

    /// `a * b + c`, known to lie in `start..end`. The three may wrap on the way there.
    pub(super) fn within(&mut self, [a, b, c]: [Num; 3], start: Num, end: Num) -> Num {
        let (start, end) = (self.refined(start).facts, self.refined(end).facts);
        let product = Facts::after(BinaryOp::Mul, self.refined(a).facts, b.facts, c.ty);
        let mut facts = Facts::after(BinaryOp::Add, product, c.facts, c.ty);
        if c.ty != Scalar::U64 || end.least >= 0 {
            facts = facts.at_least(&start, 0).at_most(&end, -1);
            facts.floor = start.floor.or(facts.floor);
        }
        let held_as = narrowest(c.ty, &[facts]);
        let [a, b, c_narrow] = [a, b, c].map(|term| self.cast(term, held_as));
        let product = self.binary(BinaryOp::Mul, a, b);
        let sum = self.binary(BinaryOp::Add, product, c_narrow);
        match sum.known() {
            Some(_) => self.cast(sum, c.ty),
            None => Num { operand: sum.operand, ty: c.ty, facts },
        }
    }
}

/// The result of `a op b` where it needs no instruction.
fn simplified(op: BinaryOp, a: Num, b: Num) -> Option<Num> {
    use BinaryOp::*;
    if a.ty.is_float() {
        return None;
    }
    let (low, high) = (a.facts, b.facts);
    let are_ordered = a.ty != Scalar::U64 || (low.least >= 0 && high.least >= 0);
    let is_bool = a.ty == Scalar::Bool;
    Some(match (op, low.exact(), high.exact()) {
        (Add | Sub | Or | Xor | Shl | Shr, _, Some(0)) | (Mul | Div, _, Some(1)) => a,
        (Add | Or | Xor, Some(0), _) | (Mul, Some(1), _) => b,
        (And, _, Some(1)) | (And, Some(0), _) | (Or, Some(1), _) if is_bool => a,
        (And, Some(1), _) | (And, _, Some(0)) | (Or, _, Some(1)) if is_bool => b,
        (Eq | Ne, ..) if low.most < high.least || high.most < low.least => Num::bool(op == Ne),
        _ if !are_ordered => return None,
        (Lt, ..) if low.most < high.least || low.least >= high.most => {
            Num::bool(low.most < high.least)
        }
        (Le, ..) if low.most <= high.least || low.least > high.most => {
            Num::bool(low.most <= high.least)
        }
        (Min, ..) if low.most <= high.least => a,
        (Max, ..) if low.most <= high.least => b,
        (Min, ..) if high.most <= low.least => b,
        (Max, ..) if high.most <= low.least => a,
        (Rem, ..) if low.least >= 0 && low.most < high.least => a,
        _ => return None,
    })
}
