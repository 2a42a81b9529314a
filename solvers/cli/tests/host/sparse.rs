//! Sparse matrices from files, against SciPy and ilupp.

use std::path::Path;

use serde_json::Value;
use spelt::{ExecSpace, View};
use spelt_io::{TextFile, matrix_market};
use spelt_kernels::iterative::{Boxed, Jacobi, Krylov, Operator, Settings};
use spelt_kernels::sparse::{Cholesky, Csr, DenseLu, IncompleteFactors, SparseLu, SparseMatrix};
use spelt_kernels::vector::norm_2;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn check(space: &ExecSpace, name: &str, entries: Csr, expected: &Value) -> Result {
    let (a, n) =
        (SparseMatrix::<f64>::new(space, entries)?, expected["rows"].as_u64().unwrap() as usize);
    let within = |key: &str, found: f64, relative: f64, absolute: f64| {
        let wanted = expected[key].as_f64().expect(key);
        assert!(
            (found - wanted).abs() <= absolute.max(relative * wanted.abs()),
            "{key} of {name}: {found}, not {wanted}"
        );
    };
    let (x, b) = (
        View::from_fn(space, "x", n, |i| (i as f64).sin())?,
        View::from_slice(space, "b", &vec![1.0; n])?,
    );
    let image = |operator: &mut dyn Operator<f64>, x: &View<f64>| -> Result<(f64, f64)> {
        let mut y = x.duplicate()?;
        operator.apply(x, &mut y)?;
        Ok((norm_2(&y)?, y.to_vec()?[0]))
    };
    let size = image(&mut &a, &x)?.0;
    for (key, found) in [
        ("nnz", a.entries().entry_count() as f64),
        ("l1_norm", a.norm_1()?),
        ("linfty_norm", a.norm_max()?),
        ("frobenius_norm", a.norm_frobenius()?),
        ("norm_Ax", size),
        ("norm_ATx", image(&mut a.transposed()?, &x)?.0),
        ("residual", a.residual(&x, &b, &mut b.duplicate()?)?),
    ] {
        within(key, found, 1e-11, 0.0);
    }
    within("xAx", a.scalar_product(&x, &x)?, 0.0, 1e-11 * (n as f64).sqrt() * size);
    within("bAx", a.scalar_product(&b, &x)?, 0.0, 1e-11 * (n as f64).sqrt() * size);
    if expected["direct_norm"].is_null() {
        return Ok(());
    }

    let mut inverses: Vec<Boxed<f64>> =
        vec![Box::new(SparseLu::new(a.entries())?), Box::new(DenseLu::new(&a)?)];
    if !expected["cg_its"].is_null() {
        inverses.push(Box::new(Cholesky::new(space, a.entries())?));
    }
    for inverse in &mut inverses {
        let (norm, first) = image(inverse, &b)?;
        within("direct_norm", norm, 1e-8, 0.0);
        within("direct_first", first, 1e-8, 0.0);
    }
    let mut factors = IncompleteFactors::lu(&a, 0.0)?;
    let (norm, first) = image(&mut factors, &b)?;
    within("ilu0_norm", norm, 1e-9, 0.0);
    within("ilu0_first", first, 1e-9, 0.0);
    within("ilu0_last_pivot", factors.pivots().to_vec()?[n - 1], 1e-9, 0.0);

    let mut runs: Vec<(_, Option<Boxed<f64>>)> = vec![
        ("cg_its", None),
        ("jacobi_cg_its", Some(Box::new(Jacobi::new(a.inverse_diagonal()?)))),
    ];
    if !expected["ic0_norm"].is_null() {
        let mut factors = IncompleteFactors::cholesky(&a, 0.0)?;
        within("ic0_norm", image(&mut factors, &b)?.0, 1e-9, 0.0);
        within("ic0_last_diagonal", factors.pivots().to_vec()?[n - 1].sqrt(), 1e-9, 0.0);
        runs.push(("ic0_cg_its", Some(Box::new(factors))));
    }
    for (key, preconditioner) in runs.into_iter().filter(|run| !expected[run.0].is_null()) {
        let mut cg = Krylov::new(
            space,
            n,
            &a,
            preconditioner,
            Settings { tolerance: 1e-10, ..Settings::default() },
        )?;
        within(key, cg.solve(&b, &mut View::zeros(space, "x", n)?)?.iterations as f64, 0.1, 2.0);
    }
    Ok(())
}

#[test]
#[ignore = "needs matrices that are not ours to distribute"]
fn matrices_match_scipy() -> Result {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(std::env::var("SPELT_REFERENCE")?)
        .join("fem");
    let all: Value = serde_json::from_slice(&std::fs::read(folder.join("sparse.json"))?)?;
    for (name, expected) in all.as_object().unwrap() {
        let read = || {
            TextFile::read(&folder.join("matrices").join(name))
                .and_then(|file| matrix_market::read(&file))
        };
        if expected.is_string() {
            assert!(read().unwrap_err().to_string().contains("mtx:3: the row index"));
            continue;
        }
        let entries = match name.as_str() {
            "stencil27_10" => Csr::stencil_27(10)?,
            _ => read().map(|entries| Csr::from_triplets(entries.shape, entries.triplets))??,
        };
        // Dense LU of a thousand rows is too much to interpret.
        let spaces = spelt::testing::spaces()
            .into_iter()
            .filter(|space| space.name() != "checked" || entries.shape()[0] < 200);
        spaces.into_iter().try_for_each(|space| check(&space, name, entries.clone(), expected))?;
    }
    Ok(())
}
