//! The matrix and the right-hand sides of `spelt sparse`.

use std::path::Path;

use spelt_io::TextFile;
use spelt_io::matrix_market::{self, Entries};
use spelt_kernels::sparse::{Csr, Error};

use crate::Result;

/// The most numbers of all right-hand sides together.
const MAX_NUMBERS: usize = 1 << 28;

pub fn matrix(name: &Path) -> Result<Csr> {
    if let Some(side) = name.to_str().and_then(|name| name.strip_prefix("stencil:")) {
        let side = side.parse().ok().filter(|&side| side > 0);
        return Ok(Csr::stencil_27(
            side.ok_or("a stencil needs a number of points, as in stencil:16")?,
        )?);
    }
    let file = TextFile::read(name)?;
    let Entries { shape: [rows, columns], triplets } = matrix_market::read(&file)?;
    if rows != columns {
        return Err(file.error(Error::NotSquare { rows, columns }).into());
    }
    // This also keeps a false size from claiming memory.
    if triplets.len() < rows {
        return Err(file
            .error(format!(
                "the matrix is singular: it has {rows} rows, but only {} entries",
                triplets.len()
            ))
            .into());
    }
    Ok(Csr::from_triplets([rows, columns], triplets)?)
}

/// The columns, one after another. A single row counts as a column.
pub fn right_hand_sides(path: &Path, rows: usize) -> Result<Vec<f64>> {
    let file = TextFile::read(path)?;
    let Entries { shape, triplets } = matrix_market::read(&file)?;
    if shape[0] != rows && shape != [1, rows] {
        return Err(file
            .error(format!("this has {} rows, but the matrix has {rows}", shape[0]))
            .into());
    }
    if shape[0] * shape[1] > MAX_NUMBERS {
        return Err(file
            .error(format!(
                "the right-hand sides have over {MAX_NUMBERS} numbers, which is the limit"
            ))
            .into());
    }
    let mut sides = vec![0.0; shape[0] * shape[1]];
    triplets
        .into_iter()
        .for_each(|(row, column, value)| sides[column as usize * shape[0] + row as usize] += value);
    Ok(sides)
}
