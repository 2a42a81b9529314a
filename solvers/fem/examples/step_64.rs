//! deal.II's step-64: `-∇²u + 10 u / (0.05 + 2|x|²) = 1` in the unit cube, with `u = 0` on its faces.

use std::sync::Arc;

use spelt::prelude::*;
use spelt_fem::{
    Coefficient, FixedUnknowns, FunctionSpace, Helmholtz, Hierarchy, Jet, LinearOperator,
    MatrixFree, Measures, Mesh, Physics, Point, Precision, Result,
};
use spelt_kernels::iterative::{Krylov, Settings};

#[portable]
struct Screened;

#[portable]
impl<T: Precision> Physics<T> for Screened {
    fn at(&self, point: &Point<T>, [u]: [Jet<T>; 1]) -> [Jet<T>; 1] {
        let distance = point.position.norm_squared() * T::from_f64(2.0) + T::from_f64(0.05);
        [Jet { value: u.value * T::from_f64(10.0) / distance, gradient: u.gradient }]
    }
}

/// The L2 norm of the solution on `side`³ cells.
fn solve(space: &ExecSpace, side: usize) -> Result<f64> {
    let functions = FunctionSpace::new(space, &Mesh::cube(3, side)?, 3)?;
    let cells = Arc::new(MatrixFree::<f64>::new(&functions)?);
    let fixed = Arc::new(FixedUnknowns::on_boundary(&functions, 1, |_, _| true)?);

    let (mut f, mut b, mut u) = (cells.vector("f")?, cells.vector("b")?, cells.vector("u")?);
    f.fill(1.0)?;
    cells.apply(&Helmholtz::new(Coefficient::Zero, Coefficient::One), &f, &mut b)?;
    fixed.fill(0.0, &mut b)?;

    let multigrid = Hierarchy::new(&functions, |_, _| true)?.preconditioner(|_| Ok(Screened))?;
    let operator = LinearOperator { cells, physics: Screened, fixed };
    let outcome = Krylov::new(space, u.len(), operator, Some(multigrid), Settings::default())?
        .solve(&b, &mut u)?;
    let norm = Measures::new(&functions, &u, None)?.l2;
    println!("{} unknowns: {outcome}; the norm is {norm:.7}", u.len());
    Ok(norm)
}

fn main() -> Result<()> {
    let space = ExecSpace::auto()?;
    [2, 4, 8, 16].into_iter().try_for_each(|side| solve(&space, side).map(drop))
}

spelt::backend_tests! {
    fn matches_the_tutorial(space) {
        assert!((solve(space, 2)? - 0.0205439).abs() < 1e-7);
    }
}
