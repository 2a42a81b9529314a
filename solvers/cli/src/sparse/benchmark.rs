//! `spelt sparse --benchmark`.

use std::time::Instant;

use serde_json::{Value, json};
use spelt::View;
use spelt_kernels::iterative::Operator;
use spelt_kernels::sparse::{IncompleteFactors, SparseMatrix};
use spelt_kernels::vector;

use crate::Result;
use crate::console::Console;

pub fn run(a: &SparseMatrix<f64>, console: &Console) -> Result<Value> {
    let (space, rows) = (a.space(), a.shape()[0]);
    let x = View::<f64>::from_fn(space, "x", rows, |i| (i as f64).sin())?;
    let mut y = View::zeros(space, "y", rows)?;
    let mut summary = json!({});
    // The best of four batches, the first of which compiles.
    let mut time = |name: &str, calls: u32, work: &mut dyn FnMut() -> Result<()>| -> Result<()> {
        let mut best = f64::INFINITY;
        for _ in 0..4 {
            let stopwatch = Instant::now();
            (0..calls).try_for_each(|_| work())?;
            space.fence()?;
            best = best.min((stopwatch.elapsed() / calls).as_secs_f64());
        }
        console.note(format_args!("{name:<24}{:10.3} ms", best * 1e3));
        summary[format!("{name}_seconds")] = best.into();
        Ok(())
    };

    time("transposed_product", 10, &mut || Ok(a.transposed()?.multiply(&x, &mut y)?))?;
    time("product", 10, &mut || Ok(a.multiply(&x, &mut y)?))?;
    let norm = vector::norm_2(&y)?;
    for (name, factor) in
        [("ilu", IncompleteFactors::lu as fn(_, _) -> _), ("ic", IncompleteFactors::cholesky)]
    {
        time(&format!("{name}_setup"), 1, &mut || Ok(factor(a, 0.0).map(drop)?))?;
        let mut factors = factor(a, 0.0)?;
        time(&format!("{name}_apply"), 3, &mut || Ok(factors.apply(&x, &mut y)?))?;
    }
    summary["norm_Ax"] = norm.into();
    summary["seconds"] = summary["product_seconds"].clone();
    Ok(summary)
}
