//! Dense LU on a space.

use spelt::prelude::*;

use super::{check_lengths, condition};
use crate::iterative::Operator;
use crate::sparse::{Error, Result, SparseMatrix};

/// Above this the work, which grows as the cube, would take minutes on a GPU.
const MAX_ROWS: usize = 1 << 15;

/// LU of a matrix that is made dense first. It suits a few thousand rows. A pivot is the entry of
/// its column that is largest beside its own row, so the scale of an equation does not matter.
pub struct DenseLu<T> {
    /// At `[column, row]`.
    factors: View<T, 2>,
    /// The matrix's row in each row of the factors.
    order: View<u32>,
    work: View<T, 2>,
    condition: f64,
}

impl<T: Float> DenseLu<T> {
    /// Factors `matrix`, of at most 32768 rows.
    pub fn new(matrix: &SparseMatrix<T>) -> Result<Self> {
        let (space, n, a) = (matrix.space(), matrix.entries().order()?, &matrix.stored);
        if n > MAX_ROWS {
            return Err(Error::Invalid(format!(
                "dense LU takes at most {MAX_ROWS} rows, not {n}; use a sparse method"
            )));
        }
        let mut factors = View::<T, 2>::zeros(space, "dense factors", [n, n])?;
        let mut order = View::<u32>::zeros(space, "pivot order", n)?;
        let mut sizes = View::<T>::zeros(space, "row sizes", n)?;
        parallel_for!(space, "make dense", 0..n, |i| {
            let row = a.row(i);
            order[i] = i as u32;
            for k in 0..row.len {
                factors[[a.column(row, k), i]] = a.value(row, k);
                sizes[i] = sizes[i].max(a.value(row, k).abs());
            }
        })?;

        let mut largest = View::<(T, usize), 0>::zeros(space, "pivot", [])?;
        let mut column = View::<T>::zeros(space, "multipliers", n)?;
        let mut head = View::<T>::zeros(space, "pivot row", n)?;
        for k in 0..n {
            parallel_reduce!(space, "find pivot", k..n, MaxLoc => largest, |i| {
                (factors[[k, i]].abs() / sizes[order[i] as usize], i)
            })?;
            let swapped = order.unguarded();
            parallel_for!(space, "swap rows", 0..n, |j| {
                let pivot = largest[[]].1.clamp(k, n - 1);
                let value = factors[[j, pivot]];
                factors[[j, pivot]] = factors[[j, k]];
                factors[[j, k]] = value;
                head[j] = value;
                if j == k {
                    // SAFETY: one iteration alone uses the order.
                    unsafe {
                        let row = swapped.read(pivot);
                        swapped.write(pivot, swapped.read(k));
                        swapped.write(k, row);
                    }
                }
            })?;
            parallel_for!(space, "multipliers", k + 1..n, |i| {
                factors[[k, i]] /= head[k];
                column[i] = factors[[k, i]];
            })?;
            parallel_for!(space, "eliminate", [k + 1..n, k + 1..n], |[j, i]| {
                factors[[j, i]] = (-column[i]).mul_add(head[j], factors[[j, i]]);
            })?;
        }

        let step = parallel_reduce!(space, "check pivots", 0..n, Min, |k| {
            if factors[[k, k]].is_finite() && factors[[k, k]] != T::ZERO { usize::MAX } else { k }
        })?;
        if step < n {
            return Err(Error::Singular { row: order.read()?[step] as usize });
        }
        let work = View::zeros(space, "dense solution", [1, n])?;
        let mut inverse = Self { factors, order, work, condition: 1.0 };
        inverse.condition = condition::estimate_on(space, matrix.entries(), &mut inverse)?;
        Ok(inverse)
    }

    /// An estimate, from below, of the factor by which relative errors in the matrix or the
    /// right-hand side grow in a solution.
    pub fn condition(&self) -> f64 {
        self.condition
    }
}

impl<T: Float> Operator<T> for DenseLu<T> {
    fn apply(&mut self, b: &View<T>, x: &mut View<T>) -> spelt::Result<()> {
        let Self { factors, order, work, .. } = self;
        let (space, n) = (b.space(), order.len());
        check_lengths(n, b, x)?;
        parallel_for!(space, "dense solve", Teams::new(1), |team| {
            team.for_each(0..n, |i| work[[team.rank(), i]] = b[order[i] as usize]);
            for k in 0..n {
                let known = work[[team.rank(), k]];
                team.for_each(k + 1..n, |i| work[[team.rank(), i]] -= factors[[k, i]] * known);
            }
            for k in (0..n).rev() {
                let known = work[[team.rank(), k]] / factors[[k, k]];
                team.for_each(0..k, |i| work[[team.rank(), i]] -= factors[[k, i]] * known);
            }
        })?;
        parallel_for!(space, "dense solution", 0..n, |i| x[i] = work[[0, i]] / factors[[i, i]])
    }
}
