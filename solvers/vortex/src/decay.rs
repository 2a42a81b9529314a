//! A falling exponential with no branch, which unlike `exp` runs in SIMD registers.

use spelt::prelude::*;

/// The series of exp about -1/4, from its highest term.
const TAYLOR: [f64; 11] = {
    let (mut table, mut k) = ([0.778_800_783_071_404_9; 11], 1);
    while k < 11 {
        table[10 - k] = table[11 - k] / k as f64;
        k += 1;
    }
    table
};

/// exp(-2^SQUARINGS x rate) for x rate from 0 to 1/2, within 2^SQUARINGS times 1e-14 of it.
#[portable]
pub fn decay<T: Real, const SQUARINGS: usize>(x: T, rate: T) -> T {
    let (mut sum, from_middle) = (T::from_f64(TAYLOR[0]), (-x).mul_add(rate, T::from_f64(0.25)));
    for k in 1..TAYLOR.len() {
        sum = sum.mul_add(from_middle, T::from_f64(TAYLOR[k]));
    }
    (0..SQUARINGS).fold(sum, |root, _| root * root)
}
