//! Supernodal Cholesky on a space.
//!
//! Supernodes are cut into panels of a few columns. A panel gathers its updates, so no two threads
//! write one number, and it does so as early as it can, so that each level has work for many.

mod factor;
mod plan;
mod solve;

use spelt::prelude::*;

use self::plan::Plan;
use super::{check_lengths, condition};
use crate::iterative::Operator;
use crate::sparse::{Csr, Error, Result};

/// The factor `L Lᵀ` of a symmetric positive definite matrix. The host finds an order that limits
/// the fill; the space factors and solves, to the same bits on every back end.
pub struct Cholesky<T> {
    plan: Plan,
    values: View<T>,
    work: View<T>,
    condition: f64,
}

impl<T: Float> Cholesky<T> {
    /// Factors `matrix`.
    pub fn new(space: &ExecSpace, matrix: &Csr) -> Result<Self> {
        matrix.check_symmetric()?;
        let (plan, places, entries) = Plan::new(space, matrix)?;
        let mut values = View::zeros(space, "Cholesky factor", plan.value_count)?;
        let places = View::from_vec(space, "places", places.len(), places)?;
        let entries = View::from_vec(space, "entries", entries.len(), entries)?;
        let factor = values.unguarded();
        parallel_for!(space, "place entries", 0..places.len(), |k| {
            // SAFETY: each entry of the matrix has its own place.
            unsafe { factor.write(places[k], T::from_f64(entries[k])) };
        })?;
        if let Some(column) = factor::factor(&plan, &mut values)? {
            return Err(Error::NotPositiveDefinite { row: plan.order.read()?[column] as usize });
        }
        let work = View::zeros(space, "permuted solution", plan.order.len())?;
        let mut inverse = Self { plan, values, work, condition: 1.0 };
        inverse.condition = condition::estimate_on(space, matrix, &mut inverse)?;
        Ok(inverse)
    }

    /// An estimate, from below, of the factor by which relative errors in the matrix or the
    /// right-hand side grow in a solution.
    pub fn condition(&self) -> f64 {
        self.condition
    }
}

impl<T: Float> Operator<T> for Cholesky<T> {
    fn apply(&mut self, b: &View<T>, x: &mut View<T>) -> spelt::Result<()> {
        let (space, work, order) = (b.space(), &mut self.work, &self.plan.order);
        check_lengths(order.len(), b, x)?;
        parallel_for!(space, "permute", 0..order.len(), |i| work[i] = b[order[i] as usize])?;
        solve::forward(&self.plan, &self.values, work)?;
        solve::backward(&self.plan, &self.values, work)?;
        let x = x.unguarded();
        parallel_for!(space, "permute back", 0..order.len(), |i| {
            // SAFETY: the order is a permutation.
            unsafe { x.write(order[i] as usize, work[i]) };
        })
    }
}
