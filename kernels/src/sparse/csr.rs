//! Compressed rows on the host.

use std::fmt;

use rayon::prelude::*;

use super::{Error, Result};

/// The most rows or columns. The difference of two indices must fit an `i32`.
const MAX_EXTENT: usize = i32::MAX as usize;

/// A sparse matrix on the host, in compressed rows whose columns rise.
///
/// It displays as one `(row,column) value` a line, and with `{:#}` as a dense table.
#[derive(Clone, Debug, PartialEq)]
pub struct Csr {
    column_count: usize,
    starts: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

fn check_size(shape: [usize; 2], entries: usize) -> Result<()> {
    if shape[0].max(shape[1]) > MAX_EXTENT || entries > u32::MAX as usize {
        return Err(Error::Invalid(format!(
            "a matrix of shape {shape:?} with {entries} entries is too large; \
             the limits are 2^31 - 1 rows or columns and 2^32 - 1 entries"
        )));
    }
    Ok(())
}

impl Csr {
    /// The matrix whose row `i` has the entries `starts[i]..starts[i + 1]` of `columns` and `values`.
    pub fn new(
        column_count: usize,
        starts: Vec<u32>,
        columns: Vec<u32>,
        values: Vec<f64>,
    ) -> Result<Self> {
        check_size([starts.len().saturating_sub(1), column_count], values.len())?;
        let spans_all = starts.first() == Some(&0) && starts.last() == Some(&(values.len() as u32));
        if !(spans_all && starts.is_sorted() && columns.len() == values.len()) {
            return Err(Error::Invalid(
                "the starts of a matrix's rows must rise from 0 to the number of its entries"
                    .into(),
            ));
        }
        let matrix = Self { column_count, starts, columns, values };
        let is_bad = |&row: &usize| {
            let columns = matrix.columns_of(row);
            !columns.is_sorted_by(|a, b| a < b)
                || columns.last().is_some_and(|&last| last as usize >= column_count)
        };
        match (0..matrix.shape()[0]).into_par_iter().find_first(is_bad) {
            None => Ok(matrix),
            Some(row) => Err(Error::Invalid(format!(
                "the columns of row {row}, from 0, must rise and stay below {column_count}"
            ))),
        }
    }

    /// The matrix with these `(row, column, value)`, in any order. Duplicates are summed in the
    /// order given, and zeros are kept.
    pub fn from_triplets(
        shape: [usize; 2],
        triplets: impl IntoIterator<Item = (u32, u32, f64)>,
    ) -> Result<Self> {
        let mut triplets: Vec<_> = triplets.into_iter().collect();
        check_size(shape, triplets.len())?;
        let is_outside =
            |&&(i, j, _): &&(u32, u32, _)| i as usize >= shape[0] || j as usize >= shape[1];
        if let Some((row, column, _)) = triplets.iter().find(is_outside) {
            return Err(Error::Invalid(format!(
                "the entry ({row}, {column}), from 0, lies outside a matrix of shape {shape:?}"
            )));
        }
        triplets.par_sort_by_key(|&(row, column, _)| (row, column));
        let (mut starts, mut columns, mut values) = (vec![0; shape[0] + 1], Vec::new(), Vec::new());
        for equal in triplets.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            starts[equal[0].0 as usize + 1] += 1;
            columns.push(equal[0].1);
            values.push(equal.iter().map(|entry| entry.2).sum());
        }
        (0..shape[0]).for_each(|row| starts[row + 1] += starts[row]);
        Ok(Self { column_count: shape[1], starts, columns, values })
    }

    /// The matrix whose row `i` holds the `(column, value)` that `fill(i, ..)` pushes, in any order.
    /// Duplicates are summed. Rows are filled side by side.
    pub fn from_rows(
        shape: [usize; 2],
        fill: impl Fn(usize, &mut Vec<(u32, f64)>) + Sync,
    ) -> Result<Self> {
        const ROWS_PER_TASK: usize = 1024;
        check_size(shape, 0)?;
        let task = |first: usize| {
            let (mut lengths, mut columns, mut values) = (Vec::new(), Vec::new(), Vec::new());
            let mut entries = Vec::new();
            for row in first..shape[0].min(first + ROWS_PER_TASK) {
                let before = columns.len();
                entries.clear();
                fill(row, &mut entries);
                entries.sort_by_key(|entry| entry.0);
                for equal in entries.chunk_by(|a, b| a.0 == b.0) {
                    columns.push(equal[0].0);
                    values.push(equal.iter().map(|entry| entry.1).sum::<f64>());
                }
                lengths.push((columns.len() - before) as u32);
            }
            (lengths, columns, values)
        };
        let parts: Vec<_> =
            (0..shape[0]).into_par_iter().step_by(ROWS_PER_TASK).map(task).collect();
        let total = parts.iter().map(|part| part.1.len()).sum();
        check_size(shape, total)?;
        let (mut columns, mut values) = (Vec::with_capacity(total), Vec::with_capacity(total));
        let mut starts = vec![0];
        for part in parts {
            part.0.iter().for_each(|length| starts.push(starts[starts.len() - 1] + length));
            columns.extend(part.1);
            values.extend(part.2);
        }
        Self::new(shape[1], starts, columns, values)
    }

    /// The 27-point matrix of a grid of `side`³ points: 26 on the diagonal, -1 for each neighbour.
    pub fn stencil_27(side: usize) -> Result<Self> {
        let rows = side.saturating_pow(3);
        check_size([rows; 2], (3 * side.min(rows)).saturating_sub(2).saturating_pow(3))?;
        let near = |at: usize| at.saturating_sub(1)..side.min(at + 2);
        Self::from_rows([rows; 2], |row, entries| {
            for z in near(row / (side * side)) {
                for y in near(row / side % side) {
                    let columns = near(row % side).map(|x| (z * side + y) * side + x);
                    entries.extend(columns.map(|j| (j as u32, if j == row { 26.0 } else { -1.0 })));
                }
            }
        })
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> [usize; 2] {
        [self.starts.len() - 1, self.column_count]
    }

    /// The number of stored entries.
    pub fn entry_count(&self) -> usize {
        self.values.len()
    }

    /// The starts of the rows, the columns and the values.
    pub fn parts(&self) -> (&[u32], &[u32], &[f64]) {
        (&self.starts, &self.columns, &self.values)
    }

    /// The columns of one row.
    pub fn columns_of(&self, row: usize) -> &[u32] {
        &self.columns[self.starts[row] as usize..self.starts[row + 1] as usize]
    }

    /// The `(column, value)` of one row.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (u32, f64)> + Clone {
        let values = &self.values[self.starts[row] as usize..];
        self.columns_of(row).iter().copied().zip(values.iter().copied())
    }

    /// Each `(row, column, value)`, in order.
    pub fn triplets(&self) -> impl Iterator<Item = (u32, u32, f64)> {
        (0..self.shape()[0]).flat_map(|i| self.row(i).map(move |(j, value)| (i as u32, j, value)))
    }

    /// An entry, or 0 if it is not stored.
    pub fn get(&self, row: usize, column: usize) -> f64 {
        let found = self.columns_of(row).binary_search(&(column as u32));
        found.map_or(0.0, |k| self.values[self.starts[row] as usize + k])
    }

    /// The transpose.
    #[must_use]
    pub fn transposed(&self) -> Self {
        let mut starts = vec![0; self.column_count + 1];
        self.columns.iter().for_each(|&column| starts[column as usize + 1] += 1);
        (0..self.column_count).for_each(|column| starts[column + 1] += starts[column]);
        let (mut columns, mut values) = (vec![0; self.values.len()], vec![0.0; self.values.len()]);
        let mut next = starts.clone();
        for (row, column, value) in self.triplets() {
            let place = &mut next[column as usize];
            (columns[*place as usize], values[*place as usize]) = (row, value);
            *place += 1;
        }
        Self { column_count: self.shape()[0], starts, columns, values }
    }

    /// The product `self other`.
    pub fn times(&self, other: &Self) -> Result<Self> {
        let ([rows, inner], [other_inner, columns]) = (self.shape(), other.shape());
        if inner != other_inner {
            return Err(Error::Invalid(format!(
                "a matrix of {inner} columns cannot multiply one of {other_inner} rows"
            )));
        }
        Self::from_rows([rows, columns], |row, entries| {
            for (k, a) in self.row(row) {
                entries.extend(other.row(k as usize).map(|(column, b)| (column, a * b)));
            }
        })
    }

    /// The symmetric matrix that has this one's lower triangle.
    pub(super) fn mirrored(&self) -> Result<Self> {
        let lower = || self.triplets().filter(|(row, column, _)| column <= row);
        let upper = lower().filter(|(row, column, _)| column < row).map(|(i, j, a)| (j, i, a));
        Self::from_triplets(self.shape(), lower().chain(upper))
    }

    pub(super) fn scale(&mut self, scaled: impl Fn(f64) -> f64 + Sync) {
        self.values.par_iter_mut().for_each(|value| *value = scaled(*value));
    }

    /// The number of rows, if it is that of the columns.
    pub fn order(&self) -> Result<usize> {
        let [rows, columns] = self.shape();
        if rows == columns { Ok(rows) } else { Err(Error::NotSquare { rows, columns }) }
    }

    /// Fails unless it equals its transpose, but for rounding.
    pub fn check_symmetric(&self) -> Result<()> {
        const ROUNDING: f64 = 1e-12;
        let asymmetry = |row: usize| {
            let largest = self.row(row).fold(0.0, |largest, (_, value)| value.abs().max(largest));
            let differs =
                |&(j, a): &(u32, f64)| (a - self.get(j as usize, row)).abs() > ROUNDING * largest;
            let (column, _) = self.row(row).find(differs)?;
            Some(Error::NotSymmetric { row, column: column as usize })
        };
        (0..self.order()?).into_par_iter().find_map_first(asymmetry).map_or(Ok(()), Err)
    }
}

impl fmt::Display for Csr {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !formatter.alternate() {
            return self.triplets().try_for_each(|(i, j, a)| writeln!(formatter, "({i},{j}) {a}"));
        }
        let digits = formatter.precision().unwrap_or(3);
        for row in 0..self.shape()[0] {
            for column in 0..self.column_count {
                let is_stored = self.columns_of(row).binary_search(&(column as u32)).is_ok();
                let text = is_stored.then(|| format!("{:.digits$e}", self.get(row, column)));
                write!(formatter, "{:>1$}", text.unwrap_or_default(), digits + 9)?;
            }
            writeln!(formatter)?;
        }
        Ok(())
    }
}
