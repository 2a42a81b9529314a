//! Sparse LU on the host.

use spelt::prelude::*;

use super::{check_lengths, condition};
use crate::iterative::Operator;
use crate::sparse::{Csr, Error, Result};

/// Sparse LU with partial pivoting, factored and solved on the host in `f64`. A solve copies its
/// vectors, so a graph cannot record it.
pub struct SparseLu {
    rows: usize,
    factors: spelt_factor::Lu,
    condition: f64,
}

impl SparseLu {
    /// Factors `matrix`.
    pub fn new(matrix: &Csr) -> Result<Self> {
        let (rows, (starts, columns, values)) = (matrix.order()?, matrix.parts());
        if let Some(row) = (0..rows).find(|&row| matrix.row(row).all(|(_, value)| value == 0.0)) {
            return Err(Error::Singular { row });
        }
        let factors = spelt_factor::Lu::new(starts, columns, values)?;
        let condition = condition::estimate(matrix, f64::EPSILON, |mut x| {
            factors.solve_in_place(&mut x);
            Ok(x)
        })?;
        Ok(Self { rows, factors, condition })
    }

    /// An estimate, from below, of the factor by which relative errors in the matrix or the
    /// right-hand side grow in a solution.
    pub fn condition(&self) -> f64 {
        self.condition
    }
}

impl<T: Float> Operator<T> for SparseLu {
    fn apply(&mut self, b: &View<T>, x: &mut View<T>) -> spelt::Result<()> {
        check_lengths(self.rows, b, x)?;
        let mut solution: Vec<_> = b.to_vec()?.into_iter().map(T::to_f64).collect();
        self.factors.solve_in_place(&mut solution);
        x.copy_from_slice(&solution.into_iter().map(T::from_f64).collect::<Vec<_>>())
    }
}
