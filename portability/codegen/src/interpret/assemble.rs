//! Flattens a kernel to bytecode.

use std::collections::HashMap;

use super::bytecode::{Bytecode, Instruction, Place, Register, Source, Target};
use crate::ir::{Address, BinaryOp, Expr, Kernel, Label, Operand, Scalar, Stmt, Type, Var, walk};

pub(super) fn assemble(kernel: &Kernel) -> Bytecode {
    let mut assembler = Assembler {
        kernel,
        code: Bytecode {
            instructions: Vec::new(),
            line_of: Vec::new(),
            lines: vec![("", 0)],
            frame: Vec::new(),
            has_waits: false,
        },
        constants: HashMap::new(),
        variables: vec![None; kernel.variables.len()],
        arrays: vec![None; kernel.arrays.len()],
        free: 0,
        line_indices: HashMap::new(),
        line: 0,
        breaks: HashMap::new(),
    };
    walk(&kernel.body, &mut |stmt| assembler.reserve_lasting(stmt));
    assembler.list(&kernel.body);
    assembler.emit(Instruction::End);
    assembler.code
}

struct Assembler<'a> {
    kernel: &'a Kernel,
    code: Bytecode,
    constants: HashMap<u64, Register>,
    variables: Vec<Option<Register>>,
    arrays: Vec<Option<Register>>,
    /// The first unused register. Lists of statements reuse each other's, to keep frames small.
    free: Register,
    line_indices: HashMap<(&'static str, u32), u16>,
    line: u16,
    /// The jumps that wait for the end of each open block.
    breaks: HashMap<Label, Vec<Target>>,
}

impl Assembler<'_> {
    /// Gives registers to the constants, mutable variables and arrays that `stmt` mentions.
    fn reserve_lasting(&mut self, stmt: &Stmt) {
        let mut reserve = |operand| match operand {
            Operand::Const(constant) if !self.constants.contains_key(&constant.bits) => {
                let register = self.allocate(1);
                self.code.frame[register as usize] = constant.bits;
                self.constants.insert(constant.bits, register);
            }
            Operand::Var(var @ Var(index))
                if self.kernel.variables[index as usize].is_mutable
                    && self.variables[index as usize].is_none() =>
            {
                self.define(var);
            }
            _ => {}
        };
        stmt.for_each_operand(&mut reserve);
        match *stmt {
            Stmt::Assign(var, _) => reserve(Operand::Var(var)),
            Stmt::ArrayStore(array, ..) | Stmt::Let(_, Expr::ArrayLoad(array, _)) => {
                let index = array.0 as usize;
                if self.arrays[index].is_none() {
                    self.arrays[index] = Some(self.allocate(self.kernel.arrays[index].len));
                }
            }
            _ => {}
        }
    }

    fn list(&mut self, body: &[Stmt]) {
        let free = self.free;
        body.iter().for_each(|stmt| self.statement(stmt));
        self.free = free;
    }

    fn statement(&mut self, stmt: &Stmt) {
        match *stmt {
            Stmt::Let(var, ref expr) => {
                let to = self.define(var);
                self.emit(self.expression(expr, Operand::Var(var), to));
            }
            Stmt::Assign(var, a) => {
                let to = self.register(Operand::Var(var));
                self.emit(Instruction::Copy { to, a: self.register(a) });
            }
            Stmt::Store(address, a) => {
                self.emit(Instruction::Store {
                    place: self.place(address, a),
                    a: self.register(a),
                });
            }
            Stmt::ArrayStore(array, index, a) => {
                let (array, len) = self.array(array.0);
                let (index, a) = (self.register(index), self.register(a));
                self.emit(Instruction::ArrayStore { array, len, index, a });
            }
            Stmt::If(condition, ref then, ref otherwise) => {
                let mut skip = self.jump_unless(self.register(condition));
                self.list(then);
                if !otherwise.is_empty() {
                    let past = self.emit(Instruction::Jump { target: 0 });
                    self.land(std::mem::replace(&mut skip, past));
                    self.list(otherwise);
                }
                self.land(skip);
            }
            Stmt::For { counter, start, end, step, ref body, .. } => {
                let ty = self.scalar(start);
                let [start, end, step] = [start, end, step].map(|operand| self.register(operand));
                let (counter, enters) = (self.define(counter), self.allocate(1));
                self.emit(Instruction::Copy { to: counter, a: start });
                self.emit(Instruction::binary(BinaryOp::Lt, ty, enters, counter, end));
                let skip = self.jump_unless(enters);
                self.list(body);
                self.emit(Instruction::Repeat { ty, counter, step, end, target: skip + 1 });
                self.land(skip);
            }
            Stmt::Loop(ref body) => {
                let target = self.here();
                self.list(body);
                self.emit(Instruction::Jump { target });
            }
            Stmt::Block(label, ref body) => {
                self.list(body);
                self.breaks.remove(&label).into_iter().flatten().for_each(|jump| self.land(jump));
            }
            Stmt::Break(label) => {
                // Until it lands it leads nowhere, so a break outside its block cannot pass unseen.
                let jump = self.emit(Instruction::Jump { target: Target::MAX });
                self.breaks.entry(label).or_default().push(jump);
            }
            Stmt::Phase(ref body) => self.list(body),
            Stmt::Barrier => _ = self.emit(Instruction::Barrier),
            // Every write is visible at once.
            Stmt::DeviceFence => {}
            Stmt::Line(file, line) => {
                let lines = &mut self.code.lines;
                self.line = *self.line_indices.entry((file, line)).or_insert_with(|| {
                    lines.push((file, line));
                    u16::try_from(lines.len() - 1).unwrap_or(0)
                });
            }
        }
    }

    fn expression(&self, expr: &Expr, result: Operand, to: Register) -> Instruction {
        let of = |operand| self.register(operand);
        let first_shared = self.kernel.buffers.len() as u32;
        match *expr {
            Expr::Copy(a) | Expr::Bitcast(a) => Instruction::Copy { to, a: of(a) },
            Expr::Unary(op, a) => Instruction::Unary { op, ty: self.scalar(a), to, a: of(a) },
            Expr::Binary(op, a, b) => Instruction::binary(op, self.scalar(a), to, of(a), of(b)),
            Expr::MulAdd(a, b, c) => {
                Instruction::MulAdd { ty: self.scalar(a), to, a: of(a), b: of(b), c: of(c) }
            }
            Expr::Select(condition, a, b) => {
                Instruction::Select { to, condition: of(condition), a: of(a), b: of(b) }
            }
            Expr::Cast(a) => {
                Instruction::Cast { from: self.scalar(a), ty: self.scalar(result), to, a: of(a) }
            }
            Expr::Argument(word) => Instruction::Argument { ty: self.scalar(result), to, word },
            Expr::Buffer(segment) => Instruction::Segment { to, segment },
            Expr::Shared(index) => Instruction::Segment { to, segment: first_shared + index },
            Expr::Scratch => {
                Instruction::Segment { to, segment: first_shared + self.kernel.shared.len() as u32 }
            }
            Expr::Element { pointer, index, size, align } => {
                let pointer = of(Operand::Var(pointer));
                Instruction::Element { to, pointer, index: of(index), size, align }
            }
            Expr::Load(address) => Instruction::Load { to, place: self.place(address, result) },
            Expr::ArrayLoad(array, index) => {
                let (array, len) = self.array(array.0);
                Instruction::ArrayLoad { to, array, len, index: of(index) }
            }
            Expr::Release(..) | Expr::Acquire(_) => {
                unreachable!("blocks that run in turn never meet")
            }
            Expr::Atomic(op, address, a) => {
                Instruction::Atomic { op, to, place: self.place(address, a), a: of(a) }
            }
            Expr::CompareExchange(address, expected, a) => {
                let place = self.place(address, a);
                Instruction::CompareExchange { to, place, expected: of(expected), a: of(a) }
            }
            Expr::ThreadIndex => Instruction::ThreadIndex { to },
            Expr::BlockIndex => Instruction::BlockIndex { to },
            Expr::ShuffleDown(a, distance) => {
                Instruction::Shuffle { to, a: of(a), source: Source::Above(distance) }
            }
            Expr::Shuffle(a, place) => {
                Instruction::Shuffle { to, a: of(a), source: Source::At(of(place)) }
            }
            Expr::Ballot(a) => Instruction::Shuffle { to, a: of(a), source: Source::All },
        }
    }

    fn emit(&mut self, instruction: Instruction) -> Target {
        self.code.has_waits |=
            matches!(instruction, Instruction::Barrier | Instruction::Shuffle { .. });
        self.code.instructions.push(instruction);
        self.code.line_of.push(self.line);
        self.here() - 1
    }

    fn here(&self) -> Target {
        self.code.instructions.len() as Target
    }

    fn jump_unless(&mut self, condition: Register) -> Target {
        self.emit(Instruction::JumpUnless { condition, target: 0 })
    }

    /// Points an earlier jump at the next instruction.
    fn land(&mut self, jump: Target) {
        let here = self.here();
        if let Instruction::Jump { target } | Instruction::JumpUnless { target, .. } =
            &mut self.code.instructions[jump as usize]
        {
            *target = here;
        }
    }

    fn allocate(&mut self, count: u32) -> Register {
        self.free += count;
        let size = self.code.frame.len().max(self.free as usize);
        self.code.frame.resize(size, u64::MAX);
        self.free - count
    }

    fn define(&mut self, var: Var) -> Register {
        let register = self.allocate(1);
        self.variables[var.0 as usize] = Some(register);
        register
    }

    fn register(&self, operand: Operand) -> Register {
        match operand {
            Operand::Const(constant) => self.constants[&constant.bits],
            Operand::Var(var) => self.variables[var.0 as usize]
                .unwrap_or_else(|| panic!("{var:?} is used before it is defined")),
        }
    }

    fn array(&self, index: u32) -> (Register, u32) {
        let start = self.arrays[index as usize].expect("every array in use has registers");
        (start, self.kernel.arrays[index as usize].len)
    }

    fn scalar(&self, operand: Operand) -> Scalar {
        match self.kernel.type_of(operand) {
            Type::Scalar(scalar) => scalar,
            Type::Pointer(_) => panic!("{operand:?} is a pointer where a scalar is needed"),
        }
    }

    fn place(&self, address: Address, value: Operand) -> Place {
        let Address { pointer, offset, is_coherent, .. } = address;
        let pointer = self.register(Operand::Var(pointer));
        Place { pointer, offset, ty: self.scalar(value), is_coherent }
    }
}
