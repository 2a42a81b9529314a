//! Expressions, patterns and launches that the macros refuse.
#![allow(unused)]

use spelt::prelude::*;

fn launches(space: &ExecSpace) {
    let body = |i: usize| {};
    parallel_for!(space, 0..9, body);
    parallel_for!(space, [0..9, 0..9], |i, j| {});
    parallel_reduce!(space, 0..9, |i| i);
    parallel_for!(space, 0..9, |i| parallel_for!(space, 0..9, |j| {}));
}

fn scans(space: &ExecSpace, mut y: View<usize>) {
    parallel_scan!(space, 0..9, Sum, |i| { y[i] = 1; i }, |i, prefix| {});
    parallel_scan!(space, 0..9, Sum, |i| i, |i, prefix| y[prefix] = i);
    parallel_scan!(space, 0..9, Sum, |i| i, |k, prefix| {});
    parallel_scan!(space, 0..9, Sum, |i| i, |i| {});
}

fn bodies(space: &ExecSpace) {
    parallel_for!(space, 0..9, |i| dbg!(i));
    parallel_for!(space, 0..9, |i| println!("{i:>3}"));
    parallel_for!(space, 0..9, |i| println!("{} {}", i));
    parallel_for!(space, 0..9, |i| println!("{:?}", [i, i]));
    parallel_for!(space, 0..9, |i| assert!(i < 3, "{i} is large"));
    parallel_for!(space, 0..9, |i| assert_eq!(i));
    parallel_for!(space, 0..9, |i| { let text = "nine"; });
    parallel_for!(space, 0..9, |i| { Some(i)?; });
    parallel_for!(space, 0..9, |i| { async {}; });
    parallel_for!(space, 0..9, |i| { let later = async || {}; });
    parallel_for!(space, 0..9, |i| { fn inner() {} });
    parallel_for!(space, 0..9, |i| match i { #[cfg(any())] 0 => panic!(), _ => {} });
    parallel_for!(space, 0..9, |i| { let (a, b); });
    parallel_for!(space, 0..9, |i| { [1, 2, 3][..2]; });
    parallel_for!(space, 0..9, |i| { [1.0].map(f64::sqrt); });
    parallel_for!(space, 0..9, |i| { let mut n = 0; let count = move || n += 1; });
    parallel_for!(space, 0..9, |i| { let (mut a, mut b) = (0, 0); *(if i < 3 { &mut a } else { &mut b }) = 1; });
    parallel_for!(space, 0..9, |i| { let mut a = 0; (a, ..) = (1, 2, 3); });
    parallel_for!(space, 0..9, |i| match (i, i) { (0, n) | (n, 0) => {}, _ => {} });
    parallel_for!(space, 0..9, |i| match i as u8 { b'a' => {}, _ => {} });
    parallel_for!(space, 0..9, |i| match i { some_macro!() => {} });
}

fn main() {}
