//! Arithmetic that gives the same bits on every back end, and is cheap in SIMD registers.

use spelt::prelude::*;

/// Water levels that differ by less, in metres, differ by rounding.
pub const LEVEL: f64 = 1e-12;

/// `f64`, or lanes of it.
#[portable]
pub trait Value: Real {
    /// `self` to the power -1/3, within 4 %.
    fn guess_inverse_cube_root(self) -> Self;
}

#[portable]
impl Value for f64 {
    fn guess_inverse_cube_root(self) -> Self {
        // The bits of a float are close to its logarithm, scaled and shifted.
        f32::from_bits(0x54a2_32a3 - (self as f32).to_bits() / 3) as f64
    }
}

#[portable]
impl Value for Lanes<f64> {
    fn guess_inverse_cube_root(self) -> Self {
        self.map(|x| x.guess_inverse_cube_root())
    }
}

/// `x` to the power -1/3 within a few ulp, for `x` from 1e-37 to 1e38, with no division.
#[portable]
pub fn inverse_cube_root<T: Value>(x: T) -> T {
    let improve = |root: T| {
        let error = (-(x * root)).mul_add(root * root, T::ONE);
        let series = error.mul_add(T::from_f64(14.0 / 81.0), T::from_f64(2.0 / 9.0));
        (root * error).mul_add(error.mul_add(series, T::from_f64(1.0 / 3.0)), root)
    };
    improve(improve(x.guess_inverse_cube_root()))
}

/// The larger, in one instruction: unlike `max`, it takes no care over NaN and signed zeros.
#[portable]
pub fn larger<T: Number>(a: T, b: T) -> T {
    T::select(a.is_less(b), b, a)
}

/// The smaller; see [`larger`].
#[portable]
pub fn smaller<T: Number>(a: T, b: T) -> T {
    T::select(b.is_less(a), b, a)
}

/// `difference`, or 0 if it is smaller than `noise`. This keeps still water exactly still.
#[portable]
pub fn unless_rounding<T: Real>(difference: T, noise: T) -> T {
    T::select(difference.abs().is_less(noise), T::ZERO, difference)
}

/// Rises smoothly from 0 at `t` = 0 to 1 at `t` = 1, and is constant outside.
#[portable]
pub fn smooth_step<T: Real>(t: T) -> T {
    let t = smaller(larger(t, T::ZERO), T::ONE);
    t * t * (T::from_f64(3.0) - (t + t))
}
