//! Tells a matrix that is singular but for rounding from one that is only badly scaled.

use rayon::prelude::*;
use spelt::prelude::*;

use crate::iterative::Operator;
use crate::sparse::{Csr, Error, Result};

/// A matrix is singular if rounding its entries could change a solution by this share.
const MAX_CHANGE: f64 = 0.25;

/// From 0.5 to 1, with no pattern that a matrix would share.
fn ragged(row: usize) -> f64 {
    1.0 - 0.5 * ((row + 1) as f64 * 0.618_033_988_749_895).fract()
}

/// Estimates Skeel's condition number `‖ |A⁻¹| |A| |x| ‖ / ‖x‖`, from below, by two solves. The
/// first finds a vector `x` that `A` nearly annuls, if there is one.
pub fn estimate(
    matrix: &Csr,
    epsilon: f64,
    mut solve: impl FnMut(Vec<f64>) -> Result<Vec<f64>>,
) -> Result<f64> {
    let (mut x, mut growth, mut peak) = (vec![1.0; matrix.shape()[0]], 1.0, 0);
    for _ in 0..if x.is_empty() { 0 } else { 2 } {
        let rounding = |row: usize| {
            let size: f64 = matrix.row(row).map(|(j, a)| (a * x[j as usize]).abs()).sum();
            (ragged(row) * size).copysign(x[row])
        };
        x = solve((0..x.len()).into_par_iter().map(rounding).collect())?;
        peak = (0..x.len()).max_by(|&i, &j| x[i].abs().total_cmp(&x[j].abs())).unwrap_or(0);
        growth = x[peak].abs();
        if !growth.is_finite() {
            return Err(Error::Singular { row: peak });
        }
        x.iter_mut().for_each(|entry| *entry /= growth);
    }
    if growth * epsilon < MAX_CHANGE {
        Ok(growth.max(1.0))
    } else {
        Err(Error::NearlySingular { row: peak, condition: growth })
    }
}

/// The same, for factors on a space.
pub fn estimate_on<T: Float>(
    space: &ExecSpace,
    matrix: &Csr,
    inverse: &mut dyn Operator<T>,
) -> Result<f64> {
    estimate(matrix, T::EPSILON.to_f64(), |b| {
        let b = View::from_fn(space, "rounding", b.len(), |i| T::from_f64(b[i]))?;
        let mut x = View::zeros(space, "its effect", b.len())?;
        inverse.apply(&b, &mut x)?;
        Ok(x.into_vec()?.into_iter().map(T::to_f64).collect())
    })
}
