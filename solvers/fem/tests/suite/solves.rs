//! Published iteration counts.

use spelt::prelude::*;
use spelt_fem::{Mesh, Preconditioner, Problem, Result};

use crate::is_fast;

/// deal.II's step-64: the side, the L2 norm, and the iterations with Chebyshev's preconditioner.
const STEP_64: [(usize, f64, usize); 4] =
    [(2, 0.0205439, 10), (4, 0.0205269, 14), (8, 0.0205261, 29), (16, 0.0205261, 58)];

fn check_step_64(space: &ExecSpace, rows: usize) -> Result<()> {
    for &(side, norm, iterations) in &STEP_64[..rows] {
        let problem =
            Problem { preconditioner: Preconditioner::Chebyshev, ..Problem::step_64(side) };
        let solution = problem.solve(space, |_| {})?;
        assert!((solution.measures.l2 - norm).abs() < 1e-7);
        assert!(
            solution.outcome.iterations.abs_diff(iterations) <= 2,
            "{side}: {}",
            solution.outcome
        );
    }
    Ok(())
}

/// deal.II's step-37 takes 6 iterations at degree 2, up to 7 at degree 4, and 8 at degree 8.
fn check_step_37(space: &ExecSpace, cases: &[(usize, usize, usize)]) -> Result<()> {
    for &(dim, side, degree) in cases {
        let outcome = Problem { degree, ..Problem::step_37(side) }
            .solve_on(space, &Mesh::cube(dim, side)?)?
            .outcome;
        assert!(
            outcome.iterations <= 5 + degree.ilog2() as usize,
            "{dim}D, {side}, Q{degree}: {outcome}"
        );
    }
    Ok(())
}

spelt::backend_tests! {
    fn chebyshev_takes_the_iterations_of_step_64(space) {
        if is_fast(space) {
            check_step_64(space, 2)?;
        }
    }

    fn multigrid_takes_the_iterations_of_step_37(space) {
        check_step_37(space, &[(2, 4, 2)])?;
        if is_fast(space) {
            check_step_37(space, &[(2, 64, 2), (3, 8, 2), (3, 4, 4), (3, 2, 8)])?;
        }
    }

    #[ignore = "has two million unknowns"]
    fn large_meshes_take_the_published_iterations(space) {
        check_step_64(space, 4)?;
        check_step_37(space, &[(2, 256, 2), (3, 64, 2), (3, 32, 4), (3, 16, 8)])?;
    }
}
