//! The V-cycle.

use spelt::Result;
use spelt::prelude::*;

use super::{Boxed, Chebyshev, Operator};
use crate::sparse::SparseMatrix;

/// With a coarser level to see to the rest, a smoother does better on a narrower part of the spectrum.
const SMOOTHING_BAND: [f64; 2] = [1.1 / 12.0, 1.1];

/// Carries vectors between a level and the next coarser one.
pub trait Transfer<T> {
    /// `fine = fine + P coarse`.
    fn prolong(&mut self, coarse: &View<T>, fine: &mut View<T>) -> Result<()>;
    /// `coarse = Pᵀ fine`.
    fn restrict(&mut self, fine: &View<T>, coarse: &mut View<T>) -> Result<()>;
    /// The length of a coarse vector.
    fn coarse_len(&self) -> usize;
}

impl<T: Float> Transfer<T> for SparseMatrix<T> {
    fn prolong(&mut self, coarse: &View<T>, fine: &mut View<T>) -> Result<()> {
        self.multiply_add(coarse, fine)
    }

    fn restrict(&mut self, fine: &View<T>, coarse: &mut View<T>) -> Result<()> {
        self.transposed()?.multiply(fine, coarse)
    }

    fn coarse_len(&self) -> usize {
        self.shape()[1]
    }
}

/// One V-cycle, as a preconditioner: it smooths, corrects from a coarser level, and smooths again.
/// The coarser level is any operator, most often another `Multigrid`.
pub struct Multigrid<'a, T> {
    smoother: Chebyshev<'a, T>,
    transfer: Box<dyn Transfer<T> + 'a>,
    coarse_inverse: Boxed<'a, T>,
    coarse_b: View<T>,
    coarse_x: View<T>,
}

impl<'a, T: Float> Multigrid<'a, T> {
    /// Puts a level on top of `coarse_inverse`.
    pub fn new(
        mut smoother: Chebyshev<'a, T>,
        mut transfer: Box<dyn Transfer<T> + 'a>,
        coarse_inverse: Boxed<'a, T>,
    ) -> Result<Self> {
        smoother.band = SMOOTHING_BAND;
        let vector = |label, len| View::zeros(smoother.space(), label, len);
        let len = transfer.coarse_len();
        let (mut coarse_b, coarse_x) =
            (vector("coarse residual", len)?, vector("coarse correction", len)?);
        // This checks the lengths, and lets a matrix store its transpose before any graph is recorded.
        transfer.restrict(&vector("fine residual", smoother.len())?, &mut coarse_b)?;
        Ok(Self { smoother, transfer, coarse_inverse, coarse_b, coarse_x })
    }
}

impl<T: Float> Operator<T> for Multigrid<'_, T> {
    fn apply(&mut self, b: &View<T>, x: &mut View<T>) -> Result<()> {
        self.smoother.smooth(b, x, true)?;
        self.transfer.restrict(self.smoother.residual(b, x)?, &mut self.coarse_b)?;
        self.coarse_inverse.apply(&self.coarse_b, &mut self.coarse_x)?;
        self.transfer.prolong(&self.coarse_x, x)?;
        self.smoother.smooth(b, x, false)
    }
}
