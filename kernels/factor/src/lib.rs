//! The host's share of the sparse direct solvers in `spelt-kernels`, by faer.
//!
//! It is a crate of its own so that faer's generic code is compiled once, and not with each program.
//! A matrix is square, and comes as its compressed rows, with the columns of each in order.

#![forbid(unsafe_code)]

use faer::linalg::solvers::Solve;
use faer::sparse::linalg::cholesky::{
    CholeskySymbolicParams, SymbolicCholeskyRaw, SymmetricOrdering, factorize_symbolic_cholesky,
};
use faer::sparse::linalg::{LuError, SupernodalThreshold, solvers};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::{MatMut, Side};

/// Why there are no factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// This step of the elimination, from 0, found no pivot.
    Singular(usize),
    /// The factors do not fit in memory, or have over 2^31 entries.
    TooLarge,
}

/// Read as columns, the rows are the pattern of the transpose.
fn transposed<'a>(starts: &'a [u32], columns: &'a [u32]) -> SymbolicSparseColMatRef<'a, u32> {
    let rows = starts.len() - 1;
    SymbolicSparseColMatRef::new_checked(rows, rows, starts, None, columns)
}

/// The pattern of a Cholesky factor, in runs of columns that have the same rows below them.
#[derive(Debug)]
pub struct Supernodes {
    /// The matrix's row at each place of the order that limits the fill.
    pub order: Vec<u32>,
    /// Supernode `s` has the columns `firsts[s]..firsts[s + 1]`.
    pub firsts: Vec<u32>,
    /// For each supernode, the rows below its last column, rising.
    pub below: Vec<Vec<u32>>,
}

impl Supernodes {
    /// Analyses a symmetric pattern, in the order of approximate minimum degree.
    pub fn new(starts: &[u32], columns: &[u32]) -> Result<Self, Failure> {
        let parameters = CholeskySymbolicParams {
            supernodal_flop_ratio_threshold: SupernodalThreshold::FORCE_SUPERNODAL,
            ..Default::default()
        };
        let pattern = transposed(starts, columns);
        let symbolic =
            factorize_symbolic_cholesky(pattern, Side::Upper, SymmetricOrdering::Amd, parameters)
                .map_err(|_| Failure::TooLarge)?;
        let rows = pattern.nrows() as u32;
        let order =
            symbolic.perm().map_or_else(|| (0..rows).collect(), |perm| perm.arrays().0.to_vec());
        let (firsts, below) = match symbolic.raw() {
            SymbolicCholeskyRaw::Supernodal(factor) => (
                factor.supernode_begin().iter().copied().chain([rows]).collect(),
                (0..factor.n_supernodes())
                    .map(|s| factor.supernode(s).pattern().to_vec())
                    .collect(),
            ),
            // A factor with no arithmetic to speak of is left in single columns.
            SymbolicCholeskyRaw::Simplicial(factor) => {
                let below = |ends: &[u32]| {
                    factor.row_idx()[ends[0] as usize + 1..ends[1] as usize].to_vec()
                };
                ((0..=rows).collect(), factor.col_ptr().windows(2).map(below).collect())
            }
        };
        Ok(Self { order, firsts, below })
    }
}

/// A sparse LU factorisation with partial pivoting.
#[derive(Debug)]
pub struct Lu(solvers::Lu<u32, f64>);

impl Lu {
    /// Factors a matrix.
    pub fn new(starts: &[u32], columns: &[u32], values: &[f64]) -> Result<Self, Failure> {
        match SparseColMatRef::new(transposed(starts, columns), values).sp_lu() {
            Ok(factors) => Ok(Self(factors)),
            Err(LuError::SymbolicSingular { index }) => Err(Failure::Singular(index)),
            Err(LuError::Generic(_)) => Err(Failure::TooLarge),
        }
    }

    /// Replaces a right-hand side by the solution.
    pub fn solve_in_place(&self, x: &mut [f64]) {
        let rows = x.len();
        self.0.solve_transpose_in_place(MatMut::from_column_major_slice_mut(x, rows, 1));
    }
}
