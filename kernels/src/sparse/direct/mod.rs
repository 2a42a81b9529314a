//! Direct solvers. Each factors once, and then is the inverse as an
//! [`Operator`](crate::iterative::Operator). Each refuses a matrix that is singular but for rounding.

mod cholesky;
mod condition;
mod dense;
mod host;

use spelt::View;
use spelt_factor::Failure;

pub use self::cholesky::Cholesky;
pub use self::dense::DenseLu;
pub use self::host::SparseLu;
use super::Error;

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Singular(row) => Self::Singular { row },
            Failure::TooLarge => Self::Invalid(
                "the factors do not fit in memory, or in 2^31 entries; use an iterative method"
                    .into(),
            ),
        }
    }
}

fn check_lengths<T>(rows: usize, b: &View<T>, x: &View<T>) -> spelt::Result<()> {
    match [b, x].into_iter().find(|vector| vector.len() != rows) {
        None => Ok(()),
        Some(wrong) => Err(spelt::Error::Invalid(format!(
            "the factors have {rows} rows, but `{}` has {} elements",
            wrong.label(),
            wrong.len()
        ))),
    }
}
