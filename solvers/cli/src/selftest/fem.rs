//! Probes of the finite elements and of sparse linear algebra.

use spelt::{ExecSpace, View};
use spelt_fem::{Mesh, Problem};
use spelt_kernels::iterative::{Krylov, Operator, Settings};
use spelt_kernels::sparse::{Cholesky, Csr, IncompleteFactors, SparseMatrix};

use super::Probe;
use crate::Result;

pub const PROBES: &[Probe] = &[
    Probe { name: "finite elements", compute: multigrid, tolerance: None },
    Probe { name: "sparse solvers", compute: sparse, tolerance: None },
];

/// A solution on a mesh with hanging nodes.
fn multigrid(space: &ExecSpace) -> Result<Vec<f64>> {
    let mesh = Mesh::warped_cube(3, 2)?.refined_where(|cell| cell == 0)?;
    Ok(Problem { degree: 2, ..Problem::step_64(1) }.solve_on(space, &mesh)?.values)
}

/// A solution by conjugate gradients with incomplete factors, and one by exact factors.
fn sparse(space: &ExecSpace) -> Result<Vec<f64>> {
    let a = SparseMatrix::<f64>::new(space, Csr::stencil_27(5)?)?;
    let b = View::from_fn(space, "b", 125, |i| (i % 7) as f64)?;
    let (mut x, mut exact) = (View::zeros(space, "x", 125)?, View::zeros(space, "exact", 125)?);
    let factors = Box::new(IncompleteFactors::cholesky(&a, 0.0)?);
    let outcome =
        Krylov::new(space, 125, &a, Some(factors), Settings::default())?.solve(&b, &mut x)?;
    Cholesky::new(space, a.entries())?.apply(&b, &mut exact)?;
    Ok([x.to_vec()?, exact.to_vec()?, vec![outcome.residual]].concat())
}
