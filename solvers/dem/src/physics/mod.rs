//! The laws of contact and of free rotation, as functions of a few numbers.

pub mod hertz;
pub mod impulse;
mod law;
mod rotor;

pub use self::law::Law;
pub use self::rotor::Rotor;
use spelt::prelude::*;
use spelt_kernels::Vec3;

#[portable]
pub fn narrow<T: Float>(vector: Vec3<f64>) -> Vec3<T> {
    vector.map(|x| T::from_f64(x))
}

#[portable]
pub fn widen<T: Float>(vector: Vec3<T>) -> Vec3<f64> {
    vector.map(|x| x.to_f64())
}

/// The part of `vector` at right angles to `normal`.
#[portable]
pub fn across<T: Real>(vector: Vec3<T>, normal: Vec3<T>) -> Vec3<T> {
    vector - normal * vector.dot(normal)
}

/// `vector`, shortened to `limit` if it is longer, and whether it was.
#[portable]
pub fn capped<T: Real>(vector: Vec3<T>, limit: T) -> (Vec3<T>, T::Mask) {
    let squared = vector.norm_squared();
    let is_long = (limit * limit).is_less(squared);
    (
        if is_long.is_any() {
            vector * T::select(is_long, limit / squared.sqrt(), T::ONE)
        } else {
            vector
        },
        is_long,
    )
}
