//! The meaning of each [`Intrinsic`].

use std::rc::Rc;

use super::value::{Num, Place, Pointer, Subject, Value};
use super::{Flow, Lowerer, Stop, internal};
use crate::eval;
use crate::ir::{Address, BinaryOp, Constant, Expr, Scalar, Stmt};
use crate::twin::Intrinsic;

fn take<const N: usize>(arguments: Vec<Value>) -> Flow<[Value; N]> {
    arguments.try_into().map_err(|_| internal("the wrong number of arguments"))
}

impl Lowerer<'_> {
    fn numbers<const N: usize>(&mut self, arguments: Vec<Value>) -> Flow<[Num; N]> {
        let numbers: Vec<_> =
            arguments.into_iter().map(|value| self.number(value)).collect::<Flow<_>>()?;
        numbers.try_into().map_err(|_| internal("the wrong number of arguments"))
    }

    fn pointer(&mut self, value: Value) -> Flow<Rc<Pointer>> {
        match self.deref(Subject::Value(value))? {
            Subject::Place(Place::Memory(pointer)) => Ok(pointer),
            subject => match self.read(subject)? {
                Value::Pointer(pointer) => Ok(pointer),
                _ => Err(internal("expected a pointer")),
            },
        }
    }

    fn constant_size(&mut self, value: Value) -> Flow<u32> {
        let known = self.number(value)?.known().and_then(|size| size.bits.try_into().ok());
        known.ok_or_else(|| Stop::Error("this shape must be a small constant".to_owned()))
    }

    pub(super) fn intrinsic(
        &mut self,
        intrinsic: &Intrinsic,
        mut arguments: Vec<Value>,
    ) -> Flow<Value> {
        let number = match intrinsic {
            Intrinsic::Identity => return Ok(arguments.swap_remove(0)),
            Intrinsic::Constant(data) => return Ok(self.data(data)),
            Intrinsic::Unary(op) => self.numbers(arguments).map(|[x]| self.unary(*op, x))?,
            Intrinsic::Binary(op) => {
                self.numbers(arguments).map(|[a, b]| self.operate(*op, a, b))?
            }
            Intrinsic::Update(op) => {
                let place = self.deref(Subject::Value(arguments[0].clone()))?;
                let new = self.numbers(arguments).map(|[a, b]| self.operate(*op, a, b))?;
                return self.store(&place, new.into()).map(|()| Value::unit());
            }
            Intrinsic::MulAdd => match self.numbers(arguments)?.map(|term| (term, term.known())) {
                [(_, Some(a)), (_, Some(b)), (_, Some(c))] => Num::constant(eval::mul_add(a, b, c)),
                [(a, _), (b, _), (c, _)] => {
                    self.compute(a.ty, Expr::MulAdd(a.operand, b.operand, c.operand))
                }
            },
            Intrinsic::Select => {
                self.numbers(arguments).map(|[which, a, b]| self.select(which, a, b))?
            }
            Intrinsic::Cast(ty) => self.numbers(arguments).map(|[x]| self.cast(x, *ty))?,
            Intrinsic::Bitcast(ty) => self.numbers(arguments).map(|[x]| self.bitcast(x, *ty))?,
            Intrinsic::Len => Num::size(self.len(&Subject::Value(arguments.swap_remove(0)))?),
            Intrinsic::Within => self
                .numbers(arguments)
                .map(|[a, b, c, start, end]| self.within([a, b, c], start, end))?,
            Intrinsic::NotNegative => self.numbers(arguments).map(|[x]| self.not_negative(x))?,
            Intrinsic::IsConstant => {
                self.numbers(arguments).map(|[x]| Num::bool(x.known().is_some()))?
            }
            Intrinsic::ThreadIndex => self.thread_index(),
            Intrinsic::BlockIndex => self.block_index(),
            Intrinsic::BlockSize => Num::size(self.kernel.block_size as usize),
            Intrinsic::CanShuffle => {
                Num::bool(self.request.can_shuffle && self.kernel.block_size >= 32)
            }
            Intrinsic::Shuffle => {
                let [value, place] = self.numbers(arguments)?.map(|number| self.operand(number));
                self.compute(Scalar::U32, Expr::Shuffle(value, place))
            }
            Intrinsic::Ballot => {
                let [vote] = self.numbers(arguments)?.map(|number| self.operand(number));
                self.compute(Scalar::U32, Expr::Ballot(vote))
            }
            _ => return self.compound_intrinsic(intrinsic, arguments),
        };
        Ok(number.into())
    }

    pub(super) fn bitcast(&mut self, x: Num, ty: Scalar) -> Num {
        if let Some(constant) = x.known() {
            return Num::constant(Constant::new(ty, constant.bits));
        }
        let operand = self.operand(x);
        self.compute(ty, Expr::Bitcast(operand))
    }

    /// The intrinsics that give more than a number, or less.
    fn compound_intrinsic(
        &mut self,
        intrinsic: &Intrinsic,
        mut arguments: Vec<Value>,
    ) -> Flow<Value> {
        match intrinsic {
            Intrinsic::IndexArray => {
                let [array, index] = take(arguments)?;
                let (index, is_mutable) =
                    (self.number(index)?, matches!(array, Value::Ref { is_mutable: true, .. }));
                self.element(Subject::Value(array), index)
                    .and_then(|element| self.borrow(element, is_mutable))
            }
            Intrinsic::FromFn(len) => {
                let [function] = take(arguments)?;
                let item = |k| self.call_value(function.clone(), vec![Num::size(k).into()]);
                Ok(Value::Array((0..*len).map(item).collect::<Flow<_>>()?))
            }
            Intrinsic::Adapt(adaptor) => {
                let iterable = arguments.remove(0);
                self.adapt(*adaptor, iterable, arguments.pop())
            }
            Intrinsic::Check => {
                let [index, extent, site] = self.numbers(arguments)?;
                let (index, is_valid) = self.check(index, extent, site);
                Ok(Value::tuple([index.into(), is_valid.into()]))
            }
            Intrinsic::Offset => {
                let pointer = self.pointer(arguments.remove(0))?;
                let [index, is_valid] = self.numbers(arguments)?;
                let is_valid = self.binary(BinaryOp::And, pointer.is_valid, is_valid);
                Ok(Value::Pointer(Rc::new(Pointer { is_valid, ..self.offset(&pointer, index) })))
            }
            // An element of a private array is a reference already.
            Intrinsic::Deref if matches!(arguments[0], Value::Ref { .. }) => {
                Ok(arguments.remove(0))
            }
            Intrinsic::Deref | Intrinsic::DerefCoherent => {
                let is_coherent = matches!(intrinsic, Intrinsic::DerefCoherent);
                let pointer = Pointer {
                    is_coherent,
                    ..Rc::unwrap_or_clone(self.pointer(arguments.remove(0))?)
                };
                Ok(Value::Ref { place: Place::Memory(Rc::new(pointer)), is_mutable: true })
            }
            Intrinsic::AtomicStore => {
                let [atomic, value] = take(arguments)?;
                let pointer =
                    Pointer { is_coherent: true, ..Rc::unwrap_or_clone(self.pointer(atomic)?) };
                self.store_memory(&pointer, value).map(|()| Value::unit())
            }
            Intrinsic::AtomicLoad | Intrinsic::Atomic(_) | Intrinsic::CompareExchange => {
                let pointer = self.pointer(arguments.remove(0))?;
                let mut operands = Vec::new();
                for argument in arguments {
                    let number = self.number(argument)?;
                    operands.push(self.operand(number));
                }
                let operation = match (intrinsic, operands.as_slice()) {
                    (Intrinsic::Atomic(op), &[value]) => {
                        Expr::Atomic(*op, pointer.address(), value)
                    }
                    (_, &[expected, value]) => {
                        Expr::CompareExchange(pointer.address(), expected, value)
                    }
                    _ => Expr::Load(Address { is_coherent: true, ..pointer.address() }),
                };
                self.atomically(&pointer, operation)
            }
            Intrinsic::Shared(layout) => {
                let count = self.constant_size(arguments.remove(0))?;
                Ok(Value::Pointer(Rc::new(self.shared(layout, count))))
            }
            Intrinsic::Scratch(layout) => self
                .numbers(arguments)
                .map(|[count]| Value::Pointer(Rc::new(self.scratch(layout, count)))),
            Intrinsic::Private => {
                let [value, count] = take(arguments)?;
                let array = Value::Repeat(Rc::new(value), self.constant_size(count)? as usize);
                Ok(Value::Ref { place: self.materialize("per_item", array)?, is_mutable: true })
            }
            Intrinsic::ShuffleDown => {
                let [value, places] = take(arguments)?;
                let places = self.constant_size(places)?;
                self.shuffle(value, places)
            }
            Intrinsic::DeviceFence => {
                self.emit(Stmt::DeviceFence);
                Ok(Value::unit())
            }
            Intrinsic::Phase | Intrinsic::Item => {
                let [number, body] = take(arguments)?;
                let number = self.number(number)?;
                let body = |lowerer: &mut Self| lowerer.call_value(body, Vec::new()).map(drop);
                match intrinsic {
                    Intrinsic::Phase if self.is_in_team_phase() => {
                        let cause =
                            "phases do not nest, but a closure that holds one is called in another";
                        return Err(Stop::Error(cause.to_owned()));
                    }
                    Intrinsic::Phase => self.checked_phase(number, body)?,
                    _ => self.iteration(number, body)?,
                }
                Ok(Value::unit())
            }
            Intrinsic::MapWords => take(arguments)
                .and_then(|[value, function]| self.map_words(value, &function, &mut 0)),
            Intrinsic::Fault => Ok(self.first_fault()),
            Intrinsic::Tell => take(arguments).and_then(|[function]| self.tell(function)),
            _ => Err(internal("an unknown intrinsic")),
        }
    }

    fn shuffle(&mut self, value: Value, places: u32) -> Flow<Value> {
        Ok(match self.referent(value)? {
            Value::Num(num) if num.ty.size() >= 4 => {
                let operand = self.operand(num);
                self.compute(num.ty, Expr::ShuffleDown(operand, places)).into()
            }
            Value::Num(num) => {
                let wide = self.cast(num, Scalar::U32);
                let wide = self.compute(Scalar::U32, Expr::ShuffleDown(wide.operand, places));
                match num.ty {
                    Scalar::Bool => {
                        self.binary(BinaryOp::Ne, wide, Num::integer(Scalar::U32, 0)).into()
                    }
                    ty => self.cast(wide, ty).into(),
                }
            }
            Value::Struct(fields) => Value::Struct(
                fields
                    .iter()
                    .map(|(name, field)| Ok((*name, self.shuffle(field.clone(), places)?)))
                    .collect::<Flow<_>>()?,
            ),
            array => Value::Array(
                array
                    .items()?
                    .into_iter()
                    .map(|item| self.shuffle(item, places))
                    .collect::<Flow<_>>()?,
            ),
        })
    }
}
