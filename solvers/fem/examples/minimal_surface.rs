//! A soap film, by Newton's method. The Jacobian reads the present surface at its quadrature points,
//! on each level of multigrid too.

use std::sync::Arc;

use spelt::prelude::*;
use spelt_fem::{
    Error, FixedUnknowns, FunctionSpace, Hierarchy, Jet, LinearOperator, MatrixFree, Mesh, Parts,
    Physics, Point, PointField, Precision, Result,
};
use spelt_kernels::iterative::{Krylov, Settings};
use spelt_kernels::vector;

/// The derivative of the area, or with a `surface` the derivative of that there.
#[portable]
struct Film<T> {
    surface: Option<PointField<T>>,
}

#[portable]
impl<T: Precision> Physics<T> for Film<T> {
    fn at(&self, point: &Point<T>, [u]: [Jet<T>; 1]) -> [Jet<T>; 1] {
        let Some(surface) = &self.surface else {
            return [Jet::of_gradient(u.gradient * (u.gradient.norm_squared() + T::ONE).rsqrt())];
        };
        let slope = surface.get(point).gradient;
        let cosine = (slope.norm_squared() + T::ONE).rsqrt();
        [Jet::of_gradient(
            (u.gradient - slope * (slope.dot(u.gradient) * cosine * cosine)) * cosine,
        )]
    }

    fn reads(&self) -> Parts {
        Parts::GRADIENTS
    }
}

/// Scherk's surface, which has no mean curvature.
fn scherk([x, y, _]: [f64; 3]) -> f64 {
    (x.cos() / y.cos()).ln()
}

/// Newton's steps, and the largest error.
fn solve(space: &ExecSpace, side: usize) -> Result<(usize, f64)> {
    let functions = FunctionSpace::new(space, &Mesh::cube(2, side)?, 4)?;
    let (cells, hierarchy) =
        (Arc::new(MatrixFree::<f64>::new(&functions)?), Hierarchy::new(&functions, |_, _| true)?);
    let fixed = Arc::new(FixedUnknowns::on_boundary(&functions, 1, |_, _| true)?);
    let exact = View::from_slice(space, "exact", &functions.interpolate(scherk))?;
    let dented =
        functions.interpolate(|[x, y, z]| scherk([x, y, z]) + x * (1.0 - x) * y * (1.0 - y));
    let (mut u, mut residual) = (View::from_slice(space, "u", &dented)?, cells.vector("residual")?);

    for step in 0..20 {
        cells.apply(&Film { surface: None }, &u, &mut residual)?;
        fixed.fill(0.0, &mut residual)?;
        let size = vector::norm_2(&residual)?;
        println!("step {step}: the residual is {size:.1e}");
        if size < 1e-11 {
            vector::axpy(-1.0, &exact, &mut u)?;
            return Ok((step, vector::norm_max(&u)?));
        }
        let multigrid = hierarchy
            .preconditioner_at(&u, |level, u| Ok(Film { surface: Some(level.sample(u, 0)?) }))?;
        let jacobian = LinearOperator {
            cells: cells.clone(),
            physics: Film { surface: Some(cells.sample(&u, 0)?) },
            fixed: fixed.clone(),
        };
        let (settings, mut change) =
            (Settings { tolerance: 1e-8, ..Settings::default() }, cells.vector("change")?);
        let outcome = Krylov::new(space, u.len(), jacobian, Some(multigrid), settings)?
            .solve(&residual, &mut change)?;
        if !outcome.is_converged() {
            return Err(Error::NotConverged(outcome));
        }
        vector::axpy(-1.0, &change, &mut u)?;
    }
    Err(Error::Invalid("Newton's method did not converge".into()))
}

fn main() -> Result<()> {
    println!("the error is {:.1e}", solve(&ExecSpace::auto()?, 32)?.1);
    Ok(())
}

spelt::backend_tests! {
    fn newton_finds_scherks_surface(space) {
        let (steps, error) = solve(space, 4)?;
        assert!(steps <= 5 && error < 1e-6, "{steps} steps, {error}");
    }
}
