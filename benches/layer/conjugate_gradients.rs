//! Conjugate gradients for the 7-point Laplacian on a cube, as a graph with its scalars on the device.

use spelt::Result;
use spelt::prelude::*;
use spelt_benches::{Bench, Outcome};

const ITERATIONS: u32 = 50;

/// One row of the negative Laplacian, with zeros outside the cube.
#[portable]
fn poisson(v: &View<f64, 3>, n: usize, [i, j, k]: [usize; 3]) -> f64 {
    let at = |is_inside: bool, cell: [usize; 3]| if is_inside { v[cell] } else { 0.0 };
    6.0 * v[[i, j, k]]
        - at(k > 0, [i, j, k - 1])
        - at(k < n - 1, [i, j, k + 1])
        - at(j > 0, [i, j - 1, k])
        - at(j < n - 1, [i, j + 1, k])
        - at(i > 0, [i - 1, j, k])
        - at(i < n - 1, [i + 1, j, k])
}

struct Solver {
    n: usize,
    x: View<f64, 3>,
    r: View<f64, 3>,
    p: View<f64, 3>,
    ap: View<f64, 3>,
    pap: View<f64, 0>,
    rr: View<f64, 0>,
    rr_before: View<f64, 0>,
}

impl Solver {
    fn new(space: &ExecSpace, n: usize) -> Result<Self> {
        let (vector, scalar) =
            (|label| View::zeros(space, label, [n; 3]), |label| View::zeros(space, label, []));
        let (x, r, p, ap) = (vector("x")?, vector("r")?, vector("p")?, vector("ap")?);
        Ok(Self {
            n,
            x,
            r,
            p,
            ap,
            pap: scalar("pap")?,
            rr: scalar("rr")?,
            rr_before: scalar("rr before")?,
        })
    }

    /// For a right-hand side of ones.
    fn start(&mut self) -> Result<()> {
        self.x.fill(0.0)?;
        self.r.fill(1.0)?;
        self.p.fill(1.0)?;
        self.rr.fill(self.x.len() as f64)
    }

    fn step(&mut self, g: &ExecSpace) -> Result<()> {
        let n = self.n;
        let Self { x, r, p, ap, pap, rr, rr_before, .. } = self;
        deep_copy(rr_before, rr)?;
        parallel_reduce!(g, "apply", [0..n, 0..n, 0..n], Sum => pap, |c| {
            let row = poisson(p, n, c);
            ap[c] = row;
            p[c] * row
        })?;
        parallel_reduce!(g, "update", [0..n, 0..n, 0..n], Sum => rr, |c| {
            let alpha = rr_before[[]] / pap[[]];
            let residual = r[c] - alpha * ap[c];
            x[c] += alpha * p[c];
            r[c] = residual;
            residual * residual
        })?;
        parallel_for!(g, "direction", [0..n, 0..n, 0..n], |c| p[c] =
            r[c] + rr[[]] / rr_before[[]] * p[c])
    }

    /// The recurrence must match the true residual.
    fn check(&self, space: &ExecSpace) -> Result<()> {
        let (n, x) = (self.n, &self.x);
        let true_rr =
            parallel_reduce!(space, [0..n, 0..n, 0..n], Sum, |c| (1.0 - poisson(x, n, c)).powi(2))?;
        assert!((true_rr - self.rr.get()?).abs() < 1e-6 * true_rr && true_rr != x.len() as f64);
        Ok(())
    }
}

pub fn iterations(bench: &mut Bench) -> Outcome {
    let space = bench.space.clone();
    for n in [32, 64, 256] {
        let (mut solver, never) =
            (Solver::new(&space, n)?, View::<bool, 0>::zeros(&space, "never", [])?);
        let ways = [None, Some(Submit::Launches), Some(Submit::Native), Some(Submit::Fused)];
        for (way, test) in
            ways.map(|way| (way, "")).into_iter().chain(ways.map(|way| (way, " with a test")))
        {
            let graph = Graph::record(&space, |g| match test {
                "" => g.repeat(ITERATIONS as usize, |g| solver.step(g)),
                _ => g.repeat_until(never.flag(), ITERATIONS as usize, |g| solver.step(g)),
            })?;
            let (name, graph) = match way {
                None => (format!("CG iteration {n}^3{test}"), graph),
                Some(_) if bench.is_on_cpu() => continue,
                Some(way) => match graph.submitted_as(way) {
                    Ok(graph) => (format!("CG iteration {n}^3{test}, as {way}"), graph),
                    Err(_) => continue,
                },
            };
            if bench.time_after(
                &name,
                ITERATIONS,
                &mut solver,
                |solver| Ok(solver.start()?),
                |_| Ok(graph.run()?),
            ) {
                solver.check(&space)?;
            }
        }
    }
    Ok(())
}
