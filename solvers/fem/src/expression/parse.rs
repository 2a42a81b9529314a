//! From a formula's text to instructions, by precedence climbing.

use std::f64::consts::{E, PI};

use super::{BINARY, BINARY_NAMES, COORDINATE, Instruction, NUMBER, STACK, UNARY, UNARY_NAMES};

const MAX_BYTES: usize = 10_000;
const MAX_NESTING: usize = 100;
/// Each operator as it is written, its name, and how tightly it binds. Longer ones come first.
const OPERATORS: [(&str, &str, u8); 10] = [
    ("**", "^", POWER),
    ("<=", "<=", 1),
    (">=", ">=", 1),
    ("<", "<", 1),
    (">", ">", 1),
    ("+", "+", 2),
    ("-", "-", 2),
    ("*", "*", 3),
    ("/", "/", 3),
    ("^", "^", POWER),
];
/// Only a power binds tighter than a sign, and only powers group from the right.
const POWER: u8 = 4;

type Parsed<T = ()> = Result<T, String>;

struct Parser<'a> {
    rest: &'a str,
    code: Vec<Instruction>,
    nesting: usize,
    depth: usize,
}

pub fn parse(text: &str) -> Parsed<Vec<Instruction>> {
    if text.len() > MAX_BYTES {
        return Err(format!("it is longer than the limit of {MAX_BYTES} bytes"));
    }
    let text = text.replace('−', "-");
    let mut parser = Parser { rest: &text, code: Vec::new(), nesting: 0, depth: 0 };
    parser.formula(0)?;
    if parser.rest.trim().is_empty() {
        Ok(parser.code)
    } else {
        Err(parser.expected("an operator such as *"))
    }
}

fn code_of(names: &[&str], first: u32, name: &str) -> Option<u32> {
    names.iter().position(|known| *known == name).map(|position| first + position as u32)
}

impl Parser<'_> {
    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} before {}", spelt_io::quoted(rest)),
        }
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn require(&mut self, token: &str) -> Parsed {
        if self.take(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn emit(&mut self, code: u32, number: f64) -> Parsed {
        self.code.push(Instruction { code, number });
        self.depth = self.depth + usize::from(code < UNARY) - usize::from(code >= BINARY);
        if self.depth <= STACK {
            Ok(())
        } else {
            Err(format!("over {STACK} of its terms wait for each other"))
        }
    }

    /// Reads operands joined by operators that bind at least so tightly.
    fn formula(&mut self, least: u8) -> Parsed {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(format!("it is nested over {MAX_NESTING} deep"));
        }
        self.operand()?;
        while let Some(&(written, name, binding)) =
            OPERATORS.iter().find(|op| self.rest.trim_start().starts_with(op.0))
            && binding >= least
        {
            self.require(written)?;
            self.formula(POWER.min(binding + 1))?;
            self.emit(code_of(&BINARY_NAMES, BINARY, name).expect("operators have codes"), 0.0)?;
        }
        self.nesting -= 1;
        Ok(())
    }

    fn operand(&mut self) -> Parsed {
        if self.take("-") {
            return self.formula(POWER).and_then(|()| self.emit(UNARY, 0.0));
        } else if self.take("+") {
            return self.formula(POWER);
        } else if self.take("(") {
            return self.formula(0).and_then(|()| self.require(")"));
        }
        let text = self.rest.trim_start();
        let is_number = text.starts_with(|c: char| c.is_ascii_digit() || c == '.');
        let ends_word = |&(at, c): &(usize, char)| {
            let is_exponent_sign =
                is_number && "+-".contains(c) && text[..at].ends_with(['e', 'E']);
            !(c.is_alphanumeric() || c == '.' || is_exponent_sign)
        };
        let (word, rest) =
            text.split_at(text.char_indices().find(ends_word).map_or(text.len(), |(at, _)| at));
        if word.is_empty() {
            return Err(self.expected("a number, a name or `(`"));
        }
        self.rest = rest;
        if !is_number {
            return self.name(&word.to_lowercase());
        }
        let number =
            word.parse().map_err(|_| format!("`{word}` is not a number; a product needs a *"))?;
        self.emit(NUMBER, number)
    }

    fn name(&mut self, name: &str) -> Parsed {
        let name = match name {
            "pi" | "π" => return self.emit(NUMBER, PI),
            "e" => return self.emit(NUMBER, E),
            "r" => {
                return parse("sqrt(x*x + y*y + z*z)")?
                    .into_iter()
                    .try_for_each(|step| self.emit(step.code, 0.0));
            }
            "ln" => "log",
            "pow" => "^",
            name => name,
        };
        if let Some(code) = code_of(&["x", "y", "z"], COORDINATE, name) {
            return self.emit(code, 0.0);
        }
        let function = code_of(&UNARY_NAMES, UNARY, name).or(code_of(&BINARY_NAMES, BINARY, name));
        let code = function.ok_or_else(|| {
            format!(
                "`{name}` is unknown; use x, y, z, r, pi, e, min, max, pow, atan2, {}",
                UNARY_NAMES[1..].join(", ")
            )
        })?;
        self.require("(").and_then(|()| self.formula(0))?;
        if code >= BINARY {
            self.require(",").and_then(|()| self.formula(0))?;
        }
        self.require(")").and_then(|()| self.emit(code, 0.0))
    }
}
