//! `parallel_scan`.

use spelt::backend_tests;
use spelt::prelude::*;

/// The map `x -> scale * x + shift`. Composing such maps does not commute.
#[portable]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Affine {
    scale: u64,
    shift: u16,
    is_trivial: bool,
}

#[portable]
struct Compose;

#[portable]
impl Reducer<Affine> for Compose {
    fn identity(&self) -> Affine {
        Affine { is_trivial: true, scale: 1, shift: 0 }
    }

    fn join(&self, a: Affine, b: Affine) -> Affine {
        Affine {
            scale: a.scale * b.scale,
            shift: a.shift * b.scale as u16 + b.shift,
            is_trivial: a.is_trivial & b.is_trivial,
        }
    }
}

#[portable]
fn affine(i: usize) -> Affine {
    Affine { scale: 2 * i as u64 + 3, shift: i as u16, is_trivial: false }
}

backend_tests! {
    fn prefixes_are_exclusive_and_inclusive(space) {
        let n = 100_003;
        let (mut exclusive, mut inclusive) = (View::<i64>::zeros(space, "exclusive", n)?, View::<i64>::zeros(space, "inclusive", n)?);
        let mut total = View::<i64, 0>::zeros(space, "total", [])?;
        parallel_scan!(space, 0..n, Sum => total, |i| i as i64, |i, before, own| (exclusive[i], inclusive[i]) = (before, before + own))?;
        assert!(exclusive.to_vec()?.into_iter().eq((0..n as i64).map(|i| i * (i - 1) / 2)));
        assert!(inclusive.to_vec()?.into_iter().eq((0..n as i64).map(|i| i * (i + 1) / 2)));
        assert_eq!(total.get()?, 5_000_250_003);
    }

    fn a_macro_can_supply_one_closure(space) {
        let (mut x, stage) = (View::<usize>::zeros(space, "x", 4)?, 10);
        macro_rules! scan_into_x {
            ($($term:tt)*) => { parallel_scan!(space, 0..4, Sum, $($term)*, |i, before| x[i] = before) };
        }
        scan_into_x!(|i| stage + i)?;
        assert_eq!(x.to_vec()?, [0, 10, 21, 33]);
    }

    fn joins_need_not_commute(space) {
        for n in [0, 1, 7, 1791, 1792, 1793, 9001] {
            let mut prefixes = View::<Affine>::zeros(space, "prefixes", n)?;
            let mut total = View::<Affine, 0>::from_elements(space, "total", [], &[affine(9)])?;
            parallel_scan!(space, 0..n, Compose => total, |i| affine(i), |i, before| prefixes[i] = before)?;
            let mut running = Compose.identity();
            for (i, prefix) in prefixes.to_vec()?.into_iter().enumerate() {
                assert_eq!(prefix, running, "at {i} of {n}");
                running = Compose.join(running, affine(i));
            }
            assert_eq!(total.get()?, running);
        }
    }

    fn floats_scan_in_place_to_the_same_bits(space) {
        let scanned = |space: &ExecSpace| {
            let mut x = View::<f32>::from_fn(space, "x", 131_073, |i| (i as f32).sin())?;
            parallel_scan!(space, 0..x.len(), Sum, |i| x[i], |i, before| x[i] = before)?;
            x.to_vec()
        };
        let (prefixes, exact) = (scanned(space)?, (0..131_072).map(|i| f64::from((i as f32).sin())).sum::<f64>());
        assert!((f64::from(prefixes[131_072]) - exact).abs() < 1e-4);
        assert!(prefixes == scanned(&ExecSpace::cpu_with_threads(1)?)?);
    }
}
