//! What can go wrong.

use spelt_kernels::iterative::Outcome;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a problem could not be set up or solved. Each message is complete.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The space failed.
    #[error(transparent)]
    Space(#[from] spelt::Error),
    /// A matrix could not be built or factored.
    #[error(transparent)]
    Matrix(#[from] spelt_kernels::sparse::Error),
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] spelt_io::Error),
    /// One cell of a mesh cannot be used.
    #[error("cell {cell}, counted from 0, {cause}")]
    Cell {
        /// Its place in the list that the mesh was made from.
        cell: usize,
        /// What is wrong with it.
        cause: &'static str,
    },
    /// A setting cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// The solver did not meet its tolerance.
    #[error("the solver {0}")]
    NotConverged(Outcome),
}

/// Fails with `message` unless `holds`.
pub(crate) fn require(holds: bool, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Invalid(message())) }
}
