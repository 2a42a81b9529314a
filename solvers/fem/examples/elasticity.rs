//! Linear elasticity: a column that stands between rollers sinks under its own weight.

use std::array;
use std::sync::Arc;

use spelt::prelude::*;
use spelt_fem::{
    Error, FixedUnknowns, FunctionSpace, Hierarchy, Jet, LinearOperator, MatrixFree, Mesh, Parts,
    Physics, Point, Precision, Result,
};
use spelt_kernels::Vec3;
use spelt_kernels::iterative::{Krylov, Settings};

const LAMBDA: f64 = 2.0;
const MU: f64 = 1.0;

/// Hooke's law, and with `weight` the force of gravity.
#[portable]
struct Solid {
    weight: f64,
}

#[portable]
impl<T: Precision> Physics<T, 3> for Solid {
    fn at(&self, _: &Point<T>, u: [Jet<T>; 3]) -> [Jet<T>; 3] {
        let (slopes, zero) =
            (u.map(|component| component.gradient.to_array()), Lanes::splat(T::ZERO));
        let pressure = (slopes[0][0] + slopes[1][1] + slopes[2][2]) * T::from_f64(LAMBDA);
        let stress = |i: usize, j: usize| {
            (slopes[i][j] + slopes[j][i]) * T::from_f64(MU) + if i == j { pressure } else { zero }
        };
        array::from_fn(|i| Jet {
            value: if i == 2 { Lanes::from_f64(-self.weight) } else { zero },
            gradient: Vec3::from_fn(|j| stress(i, j)),
        })
    }

    fn reads(&self) -> Parts {
        Parts::GRADIENTS
    }

    fn tests(&self) -> Parts {
        Parts { values: self.weight != 0.0, gradients: true }
    }
}

/// The largest difference from the exact displacement.
fn solve(space: &ExecSpace, side: usize) -> Result<f64> {
    let functions =
        FunctionSpace::new(space, &Mesh::cube(3, side)?.refined_where(|cell| cell == 0)?, 2)?;
    // Each face but the top stops the motion along its normal.
    let is_fixed = |id: u32, component: usize| id != 5 && id as usize / 2 == component;
    let cells = Arc::new(MatrixFree::<f64, 3>::new(&functions)?);
    let fixed = Arc::new(FixedUnknowns::on_boundary(&functions, 3, is_fixed)?);

    let (mut b, mut u) = (cells.vector("load")?, cells.vector("displacement")?);
    cells.apply(&Solid { weight: 1.0 }, &u, &mut b)?;
    fixed.fill(0.0, &mut b)?;

    let multigrid =
        Hierarchy::new(&functions, is_fixed)?.preconditioner(|_| Ok(Solid { weight: 0.0 }))?;
    let operator = LinearOperator { cells, physics: Solid { weight: 0.0 }, fixed };
    let outcome = Krylov::new(space, u.len(), operator, Some(multigrid), Settings::default())?
        .solve(&b, &mut u)?;
    if !outcome.is_converged() {
        return Err(Error::NotConverged(outcome));
    }

    let sinking = functions.interpolate(|[_, _, z]| (0.5 * z * z - z) / (LAMBDA + 2.0 * MU));
    let exact = vec![0.0; 2 * sinking.len()].into_iter().chain(sinking);
    let error = u
        .to_vec()?
        .into_iter()
        .zip(exact)
        .fold(0.0, |worst, (found, exact)| (found - exact).abs().max(worst));
    println!("{} unknowns: {outcome}; the error is {error:.1e}", u.len());
    Ok(error)
}

fn main() -> Result<()> {
    solve(&ExecSpace::auto()?, 16).map(drop)
}

spelt::backend_tests! {
    fn the_column_sinks_as_a_parabola(space) {
        assert!(solve(space, 2)? < 1e-11);
    }
}
