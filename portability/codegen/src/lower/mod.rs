//! From twins to IR, by partial evaluation: every call is inlined, every struct split into its
//! scalars, and whatever is known beforehand is computed here.

mod arguments;
mod arithmetic;
mod call;
mod check;
mod control;
mod expr;
mod facts;
mod intrinsic;
mod iterate;
mod known;
mod memory;
mod pattern;
mod place;
mod slot;
mod team;
mod value;
mod words;

use std::collections::HashMap;
use std::rc::Rc;
use std::thread;

pub use arguments::{NARROW_LIMIT, Precondition, ZERO_WORD, reciprocal};

use self::arithmetic::Implications;
use self::check::FaultState;
use self::control::Target;
use self::facts::Facts;
use self::known::Known;
use self::team::TeamState;
use self::value::{Num, Subject, Value};
use crate::ir::{self, BinaryOp, Buffer, Expr, Kernel, Operand, Scalar, Stmt, Type, Var, Variable};
use crate::syntax::Function;
use crate::twin::{Callee, Data, Fact};

const STACK_BYTES: usize = 64 << 20;

/// A kernel to lower: `driver(body, arguments..)`, run by every thread.
#[derive(Clone, Debug)]
pub struct Request {
    /// The user's label.
    pub label: &'static str,
    /// The pattern, in portable Rust.
    pub driver: Callee,
    /// The user's closure, if the pattern has one.
    pub body: Option<Callee>,
    /// The driver's other arguments.
    pub arguments: Vec<Data>,
    /// The buffers that they point into.
    pub buffers: Vec<Buffer>,
    /// How many words they fill.
    pub words: u32,
    /// The threads of a block, or for a team that may have fewer, the most.
    pub block_size: u32,
    /// Whether this is a team, and whether its size may shrink to fit its phases.
    pub team: Option<TeamSize>,
    /// Whether every [`Data::Size`] is smaller in magnitude than [`NARROW_LIMIT`].
    pub is_narrow: bool,
    /// Whether subgroups are at least 32 wide.
    pub can_shuffle: bool,
    /// Whether a read at a bad index is skipped, for a device that would report the clamped one.
    pub skips_bad_reads: bool,
    /// Whether multiplications may fuse with additions.
    pub may_contract: bool,
}

/// How the size of a team is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TeamSize {
    /// It is the block size.
    Exact,
    /// No larger than its phases can use.
    Fitted,
}

/// A kernel, and what a launch must know of it.
#[derive(Debug)]
pub struct Lowered {
    /// The IR.
    pub kernel: Kernel,
    /// The index checks that were left to the launch.
    pub preconditions: Vec<Precondition>,
    /// For each of these words, the launch appends the two words of its [`reciprocal`].
    pub divisors: Vec<u32>,
    /// The element size of each scratch array. Each array starts at a multiple of 16 bytes.
    pub scratch_elements: Vec<u32>,
    /// Whether any check remains in the kernel.
    pub may_fault: bool,
}

/// Why a kernel cannot be lowered: the place and the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct LowerError(String);

/// Lowers a kernel. It keeps the checks whose precondition is among `unmet`, and assumes the rest.
pub fn lower(request: &Request, unmet: &[Precondition]) -> Result<Lowered, LowerError> {
    // Lowering recurses as deep as the inlined code nests, whatever stack the caller has.
    thread::scope(|scope| {
        let worker = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, || lower_here(request, unmet));
        let worker =
            worker.map_err(|cause| LowerError(format!("cannot start a thread: {cause}")))?;
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn lower_here(request: &Request, unmet: &[Precondition]) -> Result<Lowered, LowerError> {
    let mut lowerer = Lowerer::run(request, unmet, request.block_size, false)?;
    // A team's best size, and whether its loops must watch for faults, show only once it is read.
    if let Some(sizing) = request.team {
        let fitted = lowerer.team.widest_phase.max(1).next_multiple_of(32).min(request.block_size);
        let size = if sizing == TeamSize::Fitted { fitted } else { request.block_size };
        let watches_faults = lowerer.fault.is_possible && lowerer.team.has_voted;
        if size != request.block_size || watches_faults {
            lowerer = Lowerer::run(request, unmet, size, watches_faults)?;
        }
    }
    let Lowerer { mut kernel, preconditions, divisors, team, fault, .. } = lowerer;
    crate::passes::run(&mut kernel);
    let scratch_elements = team.scratch_elements;
    Ok(Lowered { kernel, preconditions, divisors, scratch_elements, may_fault: fault.is_possible })
}

/// Why lowering an expression gave no value.
#[derive(Debug)]
enum Stop {
    /// Control leaves for the target at this depth, with a value. No code is emitted for it yet.
    Exit(usize, Box<Value>),
    /// Control never gets here.
    Unreachable,
    Error(String),
}

type Flow<T> = Result<T, Stop>;

/// For what rustc's type check should have ruled out.
fn internal(what: &str) -> Stop {
    Stop::Error(format!("this construct is not supported in kernels ({what})"))
}

/// One inlined call.
#[derive(Clone, Debug)]
struct Frame {
    function: &'static Function,
    file: &'static str,
    facts: Rc<[Fact]>,
    locals: Vec<Option<Rc<Subject>>>,
}

struct Lowerer<'a> {
    request: &'a Request,
    unmet: &'a [Precondition],
    /// Its body is the list of statements that is being written.
    kernel: Kernel,
    frames: Vec<Frame>,
    targets: Vec<Target>,
    labels: u32,
    line: (&'static str, u32),
    /// Counts every statement written, kept or not.
    emitted: usize,
    /// What the branches around the current statement tell about variables.
    refinements: Vec<(Var, Facts)>,
    implications: HashMap<Var, Implications>,
    /// The integers that are another plus or minus a constant.
    origins: HashMap<Var, (BinaryOp, Num, Facts)>,
    known: Known,
    /// Orders the making of slots.
    slots: u32,
    /// The oldest slot whose shape changed, since a loop last asked.
    oldest_grown: u32,
    /// Counts the arrays indexed by something other than a constant.
    dynamic_indices: usize,
    preconditions: Vec<Precondition>,
    divisors: Vec<u32>,
    fault: FaultState,
    team: TeamState,
}

impl<'a> Lowerer<'a> {
    fn run(
        request: &'a Request,
        unmet: &'a [Precondition],
        block_size: u32,
        watches_faults: bool,
    ) -> Result<Self, LowerError> {
        let mut kernel = Kernel {
            label: request.label.to_owned(),
            block_size,
            may_contract: request.may_contract,
            buffers: request.buffers.clone(),
            words: request.words,
            ..Kernel::default()
        };
        let mut lowerer = Self {
            request,
            unmet,
            fault: FaultState::new(&mut kernel),
            team: TeamState::new(&mut kernel),
            kernel,
            frames: Vec::new(),
            targets: Vec::new(),
            labels: 0,
            line: ("", 0),
            emitted: 0,
            refinements: Vec::new(),
            implications: HashMap::new(),
            origins: HashMap::new(),
            known: Known::default(),
            slots: 0,
            oldest_grown: u32::MAX,
            dynamic_indices: 0,
            preconditions: Vec::new(),
            divisors: Vec::new(),
        };
        let prepared = if watches_faults { lowerer.prepare_vote() } else { Ok(()) };
        let body = request.body.iter().map(|body| Value::Function(Rc::new(body.clone())));
        let arguments = body.chain(request.arguments.iter().map(|data| lowerer.data(data)));
        let arguments = arguments.collect();
        match prepared.and_then(|()| lowerer.call(&request.driver, arguments)) {
            Err(Stop::Error(cause)) => {
                Err(LowerError(format!("{}:{}: {cause}", lowerer.line.0, lowerer.line.1)))
            }
            _ => Ok(lowerer),
        }
    }

    fn emit(&mut self, statement: Stmt) {
        self.emitted += 1;
        self.kernel.body.push(statement);
    }

    fn define(&mut self, ty: Type, value: Expr) -> Var {
        let var = declare(&mut self.kernel, "", ty, false);
        self.emit(Stmt::Let(var, value));
        var
    }

    /// A number of which nothing is known.
    fn compute(&mut self, ty: Scalar, value: Expr) -> Num {
        let operand = Operand::Var(self.define(Type::Scalar(ty), value));
        Num { operand, ty, facts: Facts::any(ty) }
    }

    fn label(&mut self) -> ir::Label {
        self.labels += 1;
        ir::Label(self.labels)
    }
}

fn declare(kernel: &mut Kernel, name: &str, ty: Type, is_mutable: bool) -> Var {
    kernel.variables.push(Variable { name: name.to_owned(), ty, is_mutable });
    Var(kernel.variables.len() as u32 - 1)
}

/// A mutable variable of the layer's own, which starts at zero.
fn declare_zeroed(kernel: &mut Kernel, name: &str, ty: Scalar) -> Var {
    let var = declare(kernel, name, Type::Scalar(ty), true);
    kernel.body.push(Stmt::Assign(var, Num::integer(ty, 0).operand));
    var
}
