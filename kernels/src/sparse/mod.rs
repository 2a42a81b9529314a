//! Sparse matrices, their incomplete factors and, with the feature `direct`, their exact ones.
//!
//! A [`Csr`] is assembled on the host, and a [`SparseMatrix`] is its copy on a space. The methods of
//! [`iterative`](crate::iterative) solve with it.
//!
//! ```
//! use spelt::prelude::*;
//! use spelt_kernels::sparse::{Csr, SparseMatrix};
//!
//! let space = ExecSpace::auto()?;
//! let entries = Csr::from_triplets([2, 2], [(0, 0, 2.0), (0, 1, -1.0), (1, 1, 3.0)])?;
//! let a = SparseMatrix::<f64>::new(&space, entries)?;
//! let (x, mut y) = (View::from_slice(&space, "x", &[1.0, 1.0])?, View::zeros(&space, "y", 2)?);
//! a.multiply(&x, &mut y)?;
//! assert_eq!(y.to_vec()?, [1.0, 3.0]);
//! # Ok::<(), spelt_kernels::sparse::Error>(())
//! ```

mod csr;
#[cfg(feature = "direct")]
mod direct;
mod error;
mod incomplete;
mod matrix;
mod sliced;

pub use self::csr::Csr;
#[cfg(feature = "direct")]
pub use self::direct::{Cholesky, DenseLu, SparseLu};
pub use self::error::{Error, Result};
pub use self::incomplete::IncompleteFactors;
pub use self::matrix::SparseMatrix;
