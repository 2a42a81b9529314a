//! Sizes past the caches and past 32 bits, which take too long on an interpreter. Run them with
//! `-- --ignored`.

use spelt::prelude::*;
use spelt::{Error, backend_tests};

/// 72 MB, and no multiple of any tile.
const PAST_CACHES: usize = 9_000_011;

#[portable]
fn ragged(i: usize) -> f64 {
    1.0 / (i % 1009 + 1) as f64 - 0.007
}

/// Large views change the order in which a back end takes the points.
fn order_shows_nowhere(space: &ExecSpace) -> spelt::Result<()> {
    let (n, serial) = (PAST_CACHES, ExecSpace::cpu_with_threads(1)?);
    let (mut x, mut y) = (View::<f64>::zeros(space, "x", n)?, View::<f64>::zeros(space, "y", n)?);
    let mut cube = View::<f64, 3>::zeros(space, "cube", [203, 211, 213])?;
    // Kernels that use no view are taken in the plain order.
    let sum = parallel_reduce!(serial, 0..n, Sum, |i| ragged(i))?;
    let mut total = View::<f64, 0>::zeros(&serial, "total", [])?;
    parallel_scan!(serial, 0..n - 1, Sum => total, |i| ragged(i), |i, _| {})?;
    for pass in 1..=2 {
        parallel_for!(space, 0..n, |i| x[i] = ragged(i))?;
        parallel_for!(space, [0..203, 0..211, 0..213], |c| cube[c] += 1.0)?;
        assert!(parallel_reduce!(space, [0..203, 0..211, 0..213], All, |c| cube[c] == pass as f64)?);
        assert_eq!(parallel_reduce!(space, 0..n, Sum, |i| x[i])?, sum);
        let mut own = View::<f64, 0>::zeros(space, "total", [])?;
        parallel_scan!(space, 0..n - 1, Sum => own, |i| x[i], |i, before| y[i] = before)?;
        assert_eq!(own.get()?, total.get()?);
        assert!(
            parallel_reduce!(space, 1..n - 1, All, |i| (y[i] - y[i - 1] - x[i - 1]).abs() < 1e-9)?
        );

        let first =
            Err(Error::OutOfBounds { kernel: "k", view: "x", axis: 0, index: n + 3000, extent: n });
        let wild = parallel_for!(space, "k", 0..n, |i| y[i] = x[if i < 3000 { i } else { n + i }]);
        assert_eq!(wild.and_then(|()| space.fence()), first);
        let wild = parallel_reduce!(space, "k", 0..n, Sum, |i| x[if i < 3000 { i } else { n + i }]);
        assert_eq!(wild.map(drop), first);
    }
    Ok(())
}

#[test]
fn order_shows_nowhere_on_the_cpu() -> spelt::Result<()> {
    order_shows_nowhere(&ExecSpace::cpu_with_threads(3)?)
}

backend_tests! {
    #[ignore = "large"]
    fn views_past_the_caches(space) {
        order_shows_nowhere(space)?;
    }

    #[ignore = "large"]
    fn counting_past_32_bits(space) {
        assert_eq!(parallel_reduce!(space, 0..(1u64 << 32) + 5, Sum, |_| 1u64)?, 4_294_967_301);
    }

    #[ignore = "large"]
    fn a_view_of_over_two_billion_elements(space) {
        let (rows, columns) = (3, (1 << 30) - 7);
        let mut bytes = View::<u8, 2>::zeros(space, "bytes", [rows, columns])?;
        parallel_for!(space, [0..rows, 0..columns], |[i, j]| bytes[[i, j]] = ((i + j) % 251) as u8)?;
        let last = bytes.subview((2, columns - 3..))?;
        assert_eq!(last.to_vec()?, [1, 0, -1].map(|back: isize| ((columns as isize - back) % 251) as u8));
        assert_eq!(parallel_reduce!(space, 0..3, Max, |j| last[j])?, *last.to_vec()?.iter().max().unwrap());

        let beyond = parallel_reduce!(space, "k", 0..9, Sum, |i| bytes[[2, columns - 4 + i]]);
        assert_eq!(beyond, Err(Error::OutOfBounds { kernel: "k", view: "bytes", axis: 1, index: columns, extent: columns }));
    }

    #[ignore = "large"]
    fn scans_and_places_past_31_bits(space) {
        let last = (1usize << 31) + 4;
        assert_eq!(parallel_reduce!(space, 0..last + 1, MinLoc, |i| (u8::from(i != last), i))?, (0, last));
        let mut total = View::<usize, 0>::zeros(space, "total", [])?;
        parallel_scan!(space, 0..last + 1, Sum => total, |i| usize::from(i <= last), |i, before| assert!(before == i))?;
        assert_eq!(total.get()?, last + 1);
    }
}
