//! Integrals of a solution.

use spelt::prelude::*;
use spelt_kernels::vector;

use super::coefficients::Piecewise;
use crate::basis::Quadrature;
use crate::error::Result;
use crate::expression::Expression;
use crate::helmholtz::{Coefficient, Helmholtz};
use crate::matrix_free::{MatrixFree, Point, PointData, PointFunction};
use crate::space::FunctionSpace;

/// Integrals of a scalar function, with two Gauss points more than its degree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measures {
    /// `∫ 1`.
    pub volume: f64,
    /// `∫ u`.
    pub integral: f64,
    /// The L2 norm of `u`.
    pub l2: f64,
    /// The L2 norm of `∇u`.
    pub h1: f64,
    /// The L2 norm of the error, if the exact solution is known.
    pub l2_error: Option<f64>,
}

#[portable]
struct SquaredError {
    found: PointData<f64>,
    exact: Coefficient<f64>,
}

#[portable]
impl PointFunction<f64> for SquaredError {
    fn at(&self, point: &Point<f64>) -> Lanes<f64> {
        (self.found.get(point) - self.exact.get(point)).powi(2)
    }
}

impl Measures {
    /// Those of `u`.
    pub fn new(
        functions: &FunctionSpace,
        u: &View<f64>,
        exact: Option<&Expression>,
    ) -> Result<Self> {
        let cells =
            MatrixFree::with_quadrature(functions, Quadrature::Gauss(functions.degree() + 2))?;
        let (mut w, mut image) = (cells.vector("ones")?, cells.vector("image")?);
        let mass = Helmholtz::new(Coefficient::Zero, Coefficient::One);
        w.fill(1.0)?;
        let volume = cells.integral(&mass, &w)?;
        let l2_error = |exact| {
            let exact = Piecewise::uniform("the exact solution", exact).checked(
                &cells,
                f64::MIN,
                "finite",
            )?;
            let squares =
                cells.tabulate(&SquaredError { found: cells.sample(u, 0)?.value, exact })?;
            Ok::<_, crate::Error>(
                cells
                    .integral(&Helmholtz::new(Coefficient::Zero, Coefficient::Table(squares)), &w)?
                    .sqrt(),
            )
        };
        let l2_error = exact.map(l2_error).transpose()?;

        cells.apply(&mass, u, &mut image)?;
        let (integral, l2) = (vector::sum(&image)?, vector::dot(u, &image)?.sqrt());
        // A large mean would cost the gradient's norm its digits.
        vector::axpby(1.0, u, -integral / volume, &mut w)?;
        cells.apply(&Helmholtz::new(Coefficient::One, Coefficient::Zero), &w, &mut image)?;
        Ok(Self { volume, integral, l2, h1: vector::dot(&w, &image)?.abs().sqrt(), l2_error })
    }
}
