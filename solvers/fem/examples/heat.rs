//! The heat equation on the unit square, by Crank and Nicolson's method. One solver, recorded once,
//! serves every step.

use std::f64::consts::PI;
use std::sync::Arc;

use spelt::prelude::*;
use spelt_fem::Coefficient::{Constant, One};
use spelt_fem::{
    Error, FixedUnknowns, FunctionSpace, Helmholtz, Hierarchy, LinearOperator, MatrixFree, Mesh,
    Result,
};
use spelt_kernels::iterative::{Krylov, Settings};

const END: f64 = 0.05;

/// The relative error in the middle, at the end.
fn solve(space: &ExecSpace, side: usize, steps: usize) -> Result<f64> {
    let functions = FunctionSpace::new(space, &Mesh::warped_cube(2, side)?, 4)?;
    let cells = Arc::new(MatrixFree::<f64>::new(&functions)?);
    let fixed = Arc::new(FixedUnknowns::on_boundary(&functions, 1, |_, _| true)?);
    let mut u = View::from_slice(
        space,
        "u",
        &functions.interpolate(|[x, y, _]| (PI * x).sin() * (PI * y).sin()),
    )?;
    let mut b = cells.vector("b")?;

    let half = 0.5 * END / steps as f64;
    let multigrid = Hierarchy::new(&functions, |_, _| true)?
        .preconditioner(|_| Ok(Helmholtz::new(Constant(half as f32), One)))?;
    let implicit = LinearOperator {
        cells: cells.clone(),
        physics: Helmholtz::new(Constant(half), One),
        fixed: fixed.clone(),
    };
    let mut solver = Krylov::new(space, u.len(), implicit, Some(multigrid), Settings::default())?;
    for _ in 0..steps {
        cells.apply(&Helmholtz::new(Constant(-half), One), &u, &mut b)?;
        fixed.fill(0.0, &mut b)?;
        fixed.fill(0.0, &mut u)?;
        let outcome = solver.solve(&b, &mut u)?;
        if !outcome.is_converged() {
            return Err(Error::NotConverged(outcome));
        }
    }

    let middle =
        functions.value_at(&u.to_vec()?, [0.5, 0.5, 0.0]).expect("the middle is in the square");
    let error = (middle / (-2.0 * PI * PI * END).exp() - 1.0).abs();
    println!("{steps} steps: the error is {error:.2e}");
    Ok(error)
}

fn main() -> Result<()> {
    let space = ExecSpace::auto()?;
    [10, 20, 40, 80].into_iter().try_for_each(|steps| solve(&space, 16, steps).map(drop))
}

spelt::backend_tests! {
    fn the_error_is_of_second_order(space) {
        let ratio = solve(space, 4, 2)? / solve(space, 4, 4)?;
        assert!((3.9..4.2).contains(&ratio), "{ratio}");
    }
}
