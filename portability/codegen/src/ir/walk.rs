//! Visiting the statements of a kernel and what they read.

use super::{Expr, Kernel, Operand, Stmt, Type, Var};

/// Calls `visit` on every statement, nested ones too, in the order in which they are written.
pub fn walk<'a>(body: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in body {
        visit(stmt);
        stmt.bodies().for_each(|body| walk(body, visit));
    }
}

/// As [`walk`], to change them.
pub fn walk_mut(body: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in body {
        visit(stmt);
        stmt.bodies_mut().for_each(|body| walk_mut(body, visit));
    }
}

impl Kernel {
    /// The type of an operand.
    pub fn type_of(&self, operand: Operand) -> Type {
        match operand {
            Operand::Var(var) => self.variables[var.0 as usize].ty,
            Operand::Const(constant) => Type::Scalar(constant.ty),
        }
    }
}

impl Expr {
    /// Whether it must run even if nothing uses its value.
    pub fn has_effect(&self) -> bool {
        matches!(
            self,
            Self::Atomic(..)
                | Self::Release(..)
                | Self::Acquire(_)
                | Self::CompareExchange(..)
                | Self::ShuffleDown(..)
                | Self::Shuffle(..)
                | Self::Ballot(_)
        )
    }

    /// Calls `visit` on each operand and pointer.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Operand)) {
        self.clone().map_operands(|operand| {
            visit(operand);
            operand
        });
    }

    /// Replaces each operand and pointer. A pointer must stay a variable.
    pub fn map_operands(&mut self, mut map: impl FnMut(Operand) -> Operand) {
        match self {
            Self::Copy(a)
            | Self::Unary(_, a)
            | Self::Cast(a)
            | Self::Bitcast(a)
            | Self::ArrayLoad(_, a)
            | Self::Ballot(a)
            | Self::ShuffleDown(a, _) => *a = map(*a),
            Self::Binary(_, a, b) | Self::Shuffle(a, b) => [*a, *b] = [*a, *b].map(map),
            Self::MulAdd(a, b, c) | Self::Select(a, b, c) => [*a, *b, *c] = [*a, *b, *c].map(map),
            Self::Element { pointer, index, .. } => {
                map_pointer(pointer, &mut map);
                *index = map(*index);
            }
            Self::Load(address) | Self::Acquire(address) => map_pointer(&mut address.pointer, map),
            Self::Atomic(_, address, a) | Self::Release(address, a) => {
                map_pointer(&mut address.pointer, &mut map);
                *a = map(*a);
            }
            Self::CompareExchange(address, a, b) => {
                map_pointer(&mut address.pointer, &mut map);
                [*a, *b] = [*a, *b].map(map);
            }
            Self::Argument(_)
            | Self::Buffer(_)
            | Self::Shared(_)
            | Self::Scratch
            | Self::ThreadIndex
            | Self::BlockIndex => {}
        }
    }
}

impl Stmt {
    /// The lists of statements directly inside this one.
    pub fn bodies(&self) -> impl Iterator<Item = &Vec<Stmt>> {
        let bodies = match self {
            Self::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            Self::For { body, .. }
            | Self::Loop(body)
            | Self::Block(_, body)
            | Self::Phase(body) => [Some(body), None],
            _ => [None, None],
        };
        bodies.into_iter().flatten()
    }

    /// As [`Self::bodies`].
    pub fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Vec<Stmt>> {
        let bodies = match self {
            Self::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            Self::For { body, .. }
            | Self::Loop(body)
            | Self::Block(_, body)
            | Self::Phase(body) => [Some(body), None],
            _ => [None, None],
        };
        bodies.into_iter().flatten()
    }

    /// Calls `visit` on each operand and pointer that this statement reads itself.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Operand)) {
        match *self {
            Self::Let(_, ref expr) => expr.for_each_operand(visit),
            Self::Assign(_, a) | Self::If(a, ..) => visit(a),
            Self::Store(address, a) => {
                [Operand::Var(address.pointer), a].into_iter().for_each(visit)
            }
            Self::ArrayStore(_, a, b) => [a, b].into_iter().for_each(visit),
            Self::For { start, end, step, .. } => [start, end, step].into_iter().for_each(visit),
            Self::Loop(_)
            | Self::Block(..)
            | Self::Break(_)
            | Self::Phase(_)
            | Self::Barrier
            | Self::DeviceFence
            | Self::Line(..) => {}
        }
    }

    /// Replaces each operand and pointer that this statement reads itself.
    pub fn map_operands(&mut self, mut map: impl FnMut(Operand) -> Operand) {
        match self {
            Self::Let(_, expr) => expr.map_operands(map),
            Self::Assign(_, a) | Self::If(a, ..) => *a = map(*a),
            Self::Store(address, a) => {
                map_pointer(&mut address.pointer, &mut map);
                *a = map(*a);
            }
            Self::ArrayStore(_, a, b) => [*a, *b] = [*a, *b].map(map),
            Self::For { start, end, step, .. } => {
                [*start, *end, *step] = [*start, *end, *step].map(map);
            }
            Self::Loop(_)
            | Self::Block(..)
            | Self::Break(_)
            | Self::Phase(_)
            | Self::Barrier
            | Self::DeviceFence
            | Self::Line(..) => {}
        }
    }
}

fn map_pointer(pointer: &mut Var, map: impl FnOnce(Operand) -> Operand) {
    match map(Operand::Var(*pointer)) {
        Operand::Var(var) => *pointer = var,
        Operand::Const(_) => unreachable!("no constant is a pointer"),
    }
}
