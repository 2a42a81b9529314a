//! Arithmetic on whole views of rank 1.
//!
//! Each function is one kernel, and gives the same bits on every back end. Those that return a
//! number wait for it; the others are queued. Views of different lengths are an error.
//!
//! ```
//! use spelt::prelude::*;
//! use spelt_kernels::vector;
//!
//! let space = ExecSpace::auto()?;
//! let x = View::from_slice(&space, "x", &[1.0, -2.0])?;
//! let mut y = View::from_slice(&space, "y", &[1.0, 0.0])?;
//! vector::axpy(2.0, &x, &mut y)?;
//! assert_eq!(y.to_vec()?, [3.0, -4.0]);
//! assert_eq!((vector::norm_2(&y)?, vector::dot(&x, &y)?), (5.0, 11.0));
//! # Ok::<(), spelt::Error>(())
//! ```

use spelt::prelude::*;
use spelt::{Error, Result};

/// The length that both have.
pub(crate) fn common_len<T, U>(
    operation: &str,
    x: &View<T, 1, impl Layout>,
    y: &View<U, 1, impl Layout>,
) -> Result<usize> {
    if x.len() == y.len() {
        return Ok(x.len());
    }
    Err(Error::Invalid(format!(
        "{operation} needs views of one length, but `{}` has {} elements and `{}` has {}",
        x.label(),
        x.len(),
        y.label(),
        y.len()
    )))
}

/// `x = a x`.
pub fn scale<T: Number>(a: T, x: &mut View<T, 1, impl Layout>) -> Result<()> {
    let space = x.space().clone();
    parallel_for!(space, "scale", 0..x.len(), |i| x[i] *= a)
}

/// `y = a x + y`.
pub fn axpy<T: Number>(
    a: T,
    x: &View<T, 1, impl Layout>,
    y: &mut View<T, 1, impl Layout>,
) -> Result<()> {
    let len = common_len("axpy", x, y)?;
    parallel_for!(x.space(), "axpy", 0..len, |i| y[i] += a * x[i])
}

/// `y = a x + b y`. A NaN in `y` stays even if `b` is 0.
pub fn axpby<T: Number>(
    a: T,
    x: &View<T, 1, impl Layout>,
    b: T,
    y: &mut View<T, 1, impl Layout>,
) -> Result<()> {
    let len = common_len("axpby", x, y)?;
    parallel_for!(x.space(), "axpby", 0..len, |i| y[i] = a * x[i] + b * y[i])
}

/// `w = a x + b y`.
pub fn waxpby<T: Number>(
    a: T,
    x: &View<T, 1, impl Layout>,
    b: T,
    y: &View<T, 1, impl Layout>,
    w: &mut View<T, 1, impl Layout>,
) -> Result<()> {
    let len = common_len("waxpby", x, y).and(common_len("waxpby", x, w))?;
    parallel_for!(x.space(), "waxpby", 0..len, |i| w[i] = a * x[i] + b * y[i])
}

/// `w = x y`, element by element.
pub fn multiply<T: Number>(
    x: &View<T, 1, impl Layout>,
    y: &View<T, 1, impl Layout>,
    w: &mut View<T, 1, impl Layout>,
) -> Result<()> {
    let len = common_len("multiply", x, y).and(common_len("multiply", x, w))?;
    parallel_for!(x.space(), "multiply", 0..len, |i| w[i] = x[i] * y[i])
}

/// `y = x`, rounded to the precision of `y`.
pub fn convert<T: Float, U: Float>(
    x: &View<T, 1, impl Layout>,
    y: &mut View<U, 1, impl Layout>,
) -> Result<()> {
    let len = common_len("convert", x, y)?;
    parallel_for!(x.space(), "convert", 0..len, |i| y[i] = U::from_f64(x[i].to_f64()))
}

/// The sum of the elements.
pub fn sum<T: Number>(x: &View<T, 1, impl Layout>) -> Result<T> {
    parallel_reduce!(x.space(), "sum", 0..x.len(), Sum, |i| x[i])
}

/// The scalar product.
pub fn dot<T: Number>(x: &View<T, 1, impl Layout>, y: &View<T, 1, impl Layout>) -> Result<T> {
    let len = common_len("dot", x, y)?;
    parallel_reduce!(x.space(), "dot", 0..len, Sum, |i| x[i] * y[i])
}

/// As [`dot`], but queued, so that the result stays on the device and a graph can record it.
pub fn dot_into<T: Number>(
    x: &View<T, 1, impl Layout>,
    y: &View<T, 1, impl Layout>,
    result: &mut View<T, 0, impl Layout>,
) -> Result<()> {
    let len = common_len("dot", x, y)?;
    parallel_reduce!(x.space(), "dot", 0..len, Sum => result, |i| x[i] * y[i])
}

/// The sum of the magnitudes.
pub fn norm_1<T: Float>(x: &View<T, 1, impl Layout>) -> Result<T> {
    parallel_reduce!(x.space(), "norm_1", 0..x.len(), Sum, |i| x[i].abs())
}

/// The Euclidean length. Where the squares overflow or vanish, two more kernels rescale them.
pub fn norm_2<T: Float>(x: &View<T, 1, impl Layout>) -> Result<T> {
    let squares = parallel_reduce!(x.space(), "norm_2", 0..x.len(), Sum, |i| x[i] * x[i])?;
    // Above this, what the subnormal squares lost is less than the sum's own rounding.
    let least_exact = T::from_f64(if size_of::<T>() == 4 { 1e-25 } else { 1e-280 });
    if (least_exact..T::HIGHEST).contains(&squares) {
        return Ok(squares.sqrt());
    }
    let largest = norm_max(x)?;
    if !(largest > T::ZERO && largest < T::HIGHEST) {
        return Ok(largest);
    }
    let squares =
        parallel_reduce!(x.space(), "norm_2", 0..x.len(), Sum, |i| (x[i] / largest).powi(2))?;
    Ok(largest * squares.sqrt())
}

/// The greatest magnitude: 0 if there is none, and NaN if any element is, unlike with [`Max`].
pub fn norm_max<T: Float>(x: &View<T, 1, impl Layout>) -> Result<T> {
    let (largest, has_nan) =
        parallel_reduce!(x.space(), "norm_max", 0..x.len(), (Max, Max), |i| {
            (x[i].abs(), x[i].is_nan() as u32)
        })?;
    Ok(if has_nan == 1 {
        T::from_f64(f64::NAN)
    } else if x.is_empty() {
        T::ZERO
    } else {
        largest
    })
}
