//! Formulas in x, y and z, which the host and kernels evaluate alike.

mod parse;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, de};
use spelt::prelude::*;

use crate::error::{Error, Result};

/// How many values a formula can hold at once while it is evaluated.
const STACK: usize = 24;

/// One step of a stack machine.
#[portable]
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Instruction {
    code: u32,
    number: f64,
}

const NUMBER: u32 = 0;
/// The codes of x, y and z start here, and those of the functions of one and of two values there.
const COORDINATE: u32 = 1;
const UNARY: u32 = 4;
const BINARY: u32 = 32;

/// Both lists are in the order of the codes.
const UNARY_NAMES: [&str; 16] = [
    "-", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "exp", "log",
    "log10", "sqrt", "abs", "floor",
];
const BINARY_NAMES: [&str; 12] =
    ["+", "-", "*", "/", "^", "<", "<=", ">", ">=", "min", "max", "atan2"];

#[portable]
fn unary(function: u32, a: f64) -> f64 {
    match function {
        0 => -a,
        1 => a.sin(),
        2 => a.cos(),
        3 => a.tan(),
        4 => a.asin(),
        5 => a.acos(),
        6 => a.atan(),
        7 => a.sinh(),
        8 => a.cosh(),
        9 => a.tanh(),
        10 => a.exp(),
        11 => a.ln(),
        12 => a.log10(),
        13 => a.sqrt(),
        14 => a.abs(),
        _ => a.floor(),
    }
}

#[portable]
fn binary(function: u32, a: f64, b: f64) -> f64 {
    let truth = |holds: bool| if holds { 1.0 } else { 0.0 };
    match function {
        0 => a + b,
        1 => a - b,
        2 => a * b,
        3 => a / b,
        4 if b == 2.0 => a * a,
        4 => a.powf(b),
        5 => truth(a < b),
        6 => truth(a <= b),
        7 => truth(a > b),
        8 => truth(a >= b),
        9 => a.min(b),
        10 => a.max(b),
        _ => a.atan2(b),
    }
}

/// Runs the instructions `first..end` at a point.
#[portable]
pub(crate) fn evaluate(
    first: usize,
    end: usize,
    instruction: impl Fn(usize) -> Instruction,
    point: [f64; 3],
) -> f64 {
    // The latest value stays out of the stack, and so in a register.
    let (mut stack, mut depth, mut top) = ([0.0; STACK], 0, 0.0);
    for k in first..end {
        let Instruction { code, number } = instruction(k);
        if code >= BINARY {
            depth -= 1;
            top = binary(code - BINARY, stack[depth], top);
        } else if code >= UNARY {
            top = unary(code - UNARY, top);
        } else {
            stack[depth] = top;
            depth += 1;
            top = if code == NUMBER { number } else { point[(code - COORDINATE) as usize] };
        }
    }
    top
}

/// A formula in `x`, `y` and `z`, such as `10 / (0.05 + 2 * r^2)`.
///
/// It has numbers, `pi`, `e`, the distance `r` from the origin, `+ - * / ^`, comparisons that give 1
/// or 0, and `sin cos tan asin acos atan sinh cosh tanh exp log log10 sqrt abs floor min max pow atan2`.
///
/// ```
/// let step: spelt_fem::Expression = "1 + 9 * (x > 0.5)".parse()?;
/// assert_eq!(step.at([0.75, 0.0, 0.0]), 10.0);
/// # Ok::<(), spelt_fem::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    text: String,
    pub(crate) code: Vec<Instruction>,
}

impl Expression {
    /// Its value at a point.
    pub fn at(&self, point: [f64; 3]) -> f64 {
        evaluate(0, self.code.len(), |k| self.code[k], point)
    }

    /// Its value, if it names no coordinate.
    pub fn constant(&self) -> Option<f64> {
        self.code
            .iter()
            .all(|step| !(COORDINATE..UNARY).contains(&step.code))
            .then(|| self.at([0.0; 3]))
    }
}

impl From<f64> for Expression {
    fn from(number: f64) -> Self {
        Self { text: number.to_string(), code: vec![Instruction { code: NUMBER, number }] }
    }
}

impl FromStr for Expression {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let code = parse::parse(text).map_err(|cause| {
            Error::Invalid(format!("in the formula {}: {cause}", spelt_io::quoted(text)))
        })?;
        Ok(Self { text: text.to_owned(), code })
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl<'de> Deserialize<'de> for Expression {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a number, or a formula in quotes")]
        enum Written {
            Number(f64),
            Formula(String),
        }
        match Written::deserialize(deserializer)? {
            Written::Number(number) => Ok(number.into()),
            Written::Formula(text) => text.parse().map_err(de::Error::custom),
        }
    }
}
