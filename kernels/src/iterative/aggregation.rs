//! Algebraic multigrid by smoothed aggregation, after Vaněk, Mandel and Brezina (1996).

use std::sync::Arc;

use spelt::prelude::*;

use super::{Boxed, Chebyshev, Multigrid};
use crate::sparse::{Csr, Error, Result, SparseMatrix};

/// A matrix of at most so many rows is inverted.
const MAX_INVERTED: usize = 300;
const SMOOTHING_DEGREE: usize = 4;
/// An entry is strong if it is this large beside the largest off the diagonal of its row.
const STRENGTH: f64 = 0.2;
const NONE: u32 = u32::MAX;

impl<T: Float> Multigrid<'static, T> {
    /// An approximate inverse of a symmetric positive definite matrix, from its entries alone, and
    /// the exact one if it is small. It suits matrices that take constants nearly to zero.
    ///
    /// Rows are aggregated only with those of the same `field`, such as one component of a vector.
    pub fn algebraic(
        space: &ExecSpace,
        matrix: Arc<Csr>,
        field: &dyn Fn(usize) -> usize,
    ) -> Result<Boxed<'static, T>> {
        if matrix.order()? <= MAX_INVERTED {
            return Ok(Box::new(SparseMatrix::new(
                space,
                inverse(&matrix, 8.0 * T::EPSILON.to_f64())?,
            )?));
        }
        let operator = SparseMatrix::<T>::new(space, matrix.clone())?;
        let inverse_diagonal = operator.inverse_diagonal()?;
        let smoother = Chebyshev::new(operator, inverse_diagonal, SMOOTHING_DEGREE)?;
        let (aggregate_of, seeds) = aggregate(&matrix, field);
        if seeds.is_empty() {
            return Ok(Box::new(smoother));
        }
        let prolongation = smoothed(&matrix, &aggregate_of, seeds.len())?;
        let coarse = prolongation.transposed().times(&matrix.times(&prolongation)?)?;
        let coarse = Self::algebraic(space, coarse.into(), &|row| field(seeds[row]))?;
        Ok(Box::new(Self::new(
            smoother,
            Box::new(SparseMatrix::new(space, prolongation)?),
            coarse,
        )?))
    }
}

/// The aggregate of each row, and the first row of each aggregate. A row with no neighbours is in
/// none, as the smoother solves it. An aggregate has at least two rows.
fn aggregate(matrix: &Csr, field: &dyn Fn(usize) -> usize) -> (Vec<u32>, Vec<usize>) {
    let strong = |row: usize| {
        let others = matrix
            .row(row)
            .filter(move |&(j, _)| j as usize != row && field(j as usize) == field(row));
        let least =
            STRENGTH * others.clone().fold(0.0, |largest, (_, value)| value.abs().max(largest));
        others.filter(move |(_, value)| value.abs() > least).map(|(column, _)| column as usize)
    };
    let rows = matrix.shape()[0];
    let (mut seeded, mut seeds) = (vec![NONE; rows], Vec::new());
    for row in 0..rows {
        let mut members = strong(row).chain([row]);
        if strong(row).next().is_some() && members.clone().all(|member| seeded[member] == NONE) {
            members.by_ref().for_each(|member| seeded[member] = seeds.len() as u32);
            seeds.push(row);
        }
    }
    let joined = |row| [row].into_iter().chain(strong(row)).map(|i| seeded[i]).find(|&a| a != NONE);
    ((0..rows).map(|row| joined(row).unwrap_or(NONE)).collect(), seeds)
}

/// The aggregates' indicator functions, after one damped step of Jacobi's method.
fn smoothed(matrix: &Csr, aggregate_of: &[u32], aggregates: usize) -> Result<Csr> {
    Csr::from_rows([aggregate_of.len(), aggregates], |row, entries| {
        // The row's own sum of magnitudes bounds the spectrum where it lies.
        let damping = 4.0 / 3.0 / matrix.row(row).map(|(_, value)| value.abs()).sum::<f64>();
        let terms = matrix.row(row).map(|(j, value)| (aggregate_of[j as usize], -damping * value));
        entries.extend(terms.chain([(aggregate_of[row], 1.0)]).filter(|entry| entry.0 != NONE));
    })
}

/// By Gauss and Jordan's elimination, which needs no pivoting here. The diagonal is raised by the
/// share `rounding`, by which entries of that precision may fall short of being definite.
fn inverse(matrix: &Csr, rounding: f64) -> Result<Csr> {
    let n = matrix.shape()[0];
    let mut rows = vec![vec![0.0; n]; n];
    matrix.triplets().for_each(|(i, j, value)| rows[i as usize][j as usize] = value);
    (0..n).for_each(|k| rows[k][k] *= 1.0 + rounding);
    for k in 0..n {
        let mut head = std::mem::take(&mut rows[k]);
        let pivot = std::mem::replace(&mut head[k], 1.0);
        if pivot.is_nan() || pivot <= 0.0 {
            return Err(Error::NotPositiveDefinite { row: k });
        }
        head.iter_mut().for_each(|entry| *entry /= pivot);
        for row in rows.iter_mut().filter(|row| !row.is_empty()) {
            let factor = std::mem::take(&mut row[k]);
            row.iter_mut().zip(&head).for_each(|(entry, above)| *entry -= factor * above);
        }
        rows[k] = head;
    }
    Csr::from_rows([n, n], |row, entries| entries.extend((0..).zip(rows[row].iter().copied())))
}
