//! Dense matrices on the device, for vectors on the host.

use spelt::Result;
use spelt::prelude::*;

pub fn times(matrix: &View<f64, 2>, vector: &[f64]) -> Result<Vec<f64>> {
    let (space, [rows, columns]) = (matrix.space(), matrix.extents());
    let vector = View::from_slice(space, "vector", vector)?;
    let mut product = View::<f64>::zeros(space, "product", rows)?;
    parallel_for!(space, "dense product", Teams::new(rows), |team| {
        let sum = team.reduce(0..columns, Sum, |j| matrix[[team.rank(), j]] * vector[j]);
        team.once(|| product[team.rank()] = sum);
    })?;
    product.to_vec()
}

/// The inverse, by Gauss and Jordan's exchanges with partial pivoting. A solve is then one product,
/// where triangular factors would take two steps in turn for each row.
pub fn inverted(mut matrix: View<f64, 2>) -> Result<View<f64, 2>> {
    let (space, n) = (&matrix.space().clone(), matrix.extent(0));
    let mut largest = View::<(f64, usize), 0>::zeros(space, "pivot", [])?;
    let mut crossing = View::<[f64; 2]>::zeros(space, "pivot's column and row", n)?;
    // The row that each column took, and the column that took each row.
    let mut rows = View::<usize>::zeros(space, "pivot rows", n)?;
    let mut columns = View::from_slice(space, "pivot columns", &vec![n; n])?;
    for k in 0..n {
        parallel_reduce!(space, "find pivot", 0..n, MaxLoc => largest, |i| {
            (if columns[i] == n { matrix[[i, k]].abs() } else { -1.0 }, i)
        })?;
        parallel_for!(space, "copy pivot", 0..n, |i| {
            let row = largest[[]].1.min(n - 1);
            let head = if i == k { 1.0 } else { matrix[[row, i]] };
            crossing[i] = [matrix[[i, k]], head / matrix[[row, k]]];
            rows[i] = if i == k { row } else { rows[i] };
            columns[i] = if i == row { k } else { columns[i] };
        })?;
        parallel_for!(space, "exchange", [0..n, 0..n], |[i, j]| {
            let (old, head) = (if j == k { 0.0 } else { matrix[[i, j]] }, crossing[j][1]);
            matrix[[i, j]] = if columns[i] == k { head } else { old - crossing[i][0] * head };
        })?;
    }
    let mut inverse = View::<f64, 2>::zeros(space, "inverse", [n, n])?;
    parallel_for!(space, "unpivot", [0..n, 0..n], |[i, j]| {
        inverse[[i, j]] = matrix[[rows[i], columns[j].min(n - 1)]];
    })?;
    Ok(inverse)
}
