//! From formulas for each material to tables at the quadrature points.

use std::collections::BTreeMap;

use spelt::prelude::*;

use super::{Material, Problem};
use crate::error::{Error, Result};
use crate::expression::{Expression, Instruction, evaluate};
use crate::helmholtz::{Coefficient, Helmholtz};
use crate::matrix_free::{MatrixFree, Point, PointFunction, Precision};

/// A formula, and those that replace it in some materials.
pub struct Piecewise<'a> {
    name: &'static str,
    usual: &'a Expression,
    special: BTreeMap<u32, &'a Expression>,
}

/// The same, for a kernel.
#[portable]
struct Program {
    code: View<Instruction>,
    /// The instructions of each cell.
    spans: View<[u32; 2]>,
    unit: f64,
}

#[portable]
impl<T: Precision> PointFunction<T> for Program {
    fn at(&self, point: &Point<T>) -> Lanes<T> {
        let (cells, position) = (point.cells(), point.position.to_array());
        Lanes::from_fn(|lane| {
            let [first, end] = self.spans[cells.lane(lane).min(self.spans.len() - 1)];
            let position = position.map(|x| x.lane(lane).to_f64());
            T::from_f64(
                evaluate(first as usize, end as usize, |k| self.code[k], position) / self.unit,
            )
        })
    }
}

impl<'a> Piecewise<'a> {
    pub fn uniform(name: &'static str, usual: &'a Expression) -> Self {
        Self { name, usual, special: BTreeMap::new() }
    }

    pub fn of(&self, material: u32) -> &Expression {
        self.special.get(&material).unwrap_or(&self.usual)
    }

    /// Its values in multiples of `unit`.
    pub fn on<T: Precision>(&self, cells: &MatrixFree<T>, unit: f64) -> Result<Coefficient<T>> {
        if let Some(value) = self.usual.constant().filter(|_| self.special.is_empty()) {
            return Ok(match value / unit {
                0.0 => Coefficient::Zero,
                1.0 => Coefficient::One,
                value => Coefficient::Constant(T::from_f64(value)),
            });
        }
        let (space, mesh, mut code) = (cells.space(), cells.functions().mesh(), Vec::new());
        let mut append = |formula: &Expression| {
            code.extend_from_slice(&formula.code);
            [code.len() - formula.code.len(), code.len()].map(|end| end as u32)
        };
        let usual = append(self.usual);
        let special: BTreeMap<_, _> =
            self.special.iter().map(|(&id, formula)| (id, append(formula))).collect();
        let spans: Vec<_> = (0..mesh.cell_count())
            .map(|cell| *special.get(&mesh.material(cell)).unwrap_or(&usual))
            .collect();
        let program = Program {
            code: View::from_slice(space, "formulas", &code)?,
            spans: View::from_slice(space, "spans", &spans)?,
            unit,
        };
        Ok(Coefficient::Table(cells.tabulate(&program)?))
    }

    /// As [`on`](Self::on), if every value is finite and at least `least`, which `demand` puts in words.
    pub fn checked(
        &self,
        cells: &MatrixFree<f64>,
        least: f64,
        demand: &str,
    ) -> Result<Coefficient<f64>> {
        let coefficient = self.on(cells, 1.0)?;
        let fault = match &coefficient {
            Coefficient::Table(table) => {
                let values = table.values();
                let first = parallel_reduce!(
                    cells.space(),
                    "check coefficient",
                    0..values.len(),
                    Min,
                    |k| {
                        if values[k] >= least && values[k].is_finite() { usize::MAX } else { k }
                    }
                )?;
                let at =
                    |table: &View<f64>| Ok::<_, Error>(table.slice(first..first + 1)?.to_vec()?[0]);
                let describe = || {
                    let [x, y, z] = cells.positions()?.map(|axis| at(axis.values()));
                    Ok::<_, Error>(format!("{} at ({:.4}, {:.4}, {:.4})", at(values)?, x?, y?, z?))
                };
                (first < values.len()).then(describe).transpose()?
            }
            _ => Some(self.usual.at([0.0; 3]))
                .filter(|value| !(*value >= least && value.is_finite()))
                .map(|value| value.to_string()),
        };
        fault.map_or(Ok(coefficient), |found| {
            Err(Error::Invalid(format!("{} must be {demand}, but is {found}", self.name)))
        })
    }
}

impl Problem {
    /// `a`, `c` and `f`.
    pub(super) fn coefficients(&self) -> [Piecewise<'_>; 3] {
        let piecewise = |name, usual, of: fn(&Material) -> &Option<Expression>| {
            let special = self
                .material
                .iter()
                .filter_map(|(&id, material)| Some((id, of(material).as_ref()?)));
            Piecewise { name, usual, special: special.collect() }
        };
        [
            piecewise("a", &self.a, |m| &m.a),
            piecewise("c", &self.c, |m| &m.c),
            piecewise("f", &self.f, |m| &m.f),
        ]
    }

    /// The weak form, source included, on a cell loop.
    pub fn physics(&self, cells: &MatrixFree<f64>) -> Result<Helmholtz<f64>> {
        let [a, c, f] = self.coefficients();
        Ok(Helmholtz {
            a: a.checked(cells, f64::MIN_POSITIVE, "finite and above 0")?,
            c: c.checked(cells, 0.0, "finite and at least 0")?,
            f: f.checked(cells, f64::MIN, "finite")?,
        })
    }
}
