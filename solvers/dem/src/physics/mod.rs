//! The laws of contact and of free rotation, as functions of a few numbers.

mod aggregate;
pub mod hertz;
pub mod impulse;
mod law;
mod rotor;

pub use self::aggregate::Aggregate;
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

/// Whether to do what matters only where `mask` holds. On a CPU it mostly does in some lane,
/// and a test whose outcome comes late and is hard to foresee costs more than the work.
#[portable]
pub fn is_worth_doing(mask: impl Logic) -> bool {
    lane_width() > 1 || mask.is_any()
}

/// `vector`, shortened to `limit` if it is longer, and whether it was.
#[portable]
pub fn capped<T: Real>(vector: Vec3<T>, limit: T) -> (Vec3<T>, T::Mask) {
    let squared = vector.norm_squared();
    let is_long = (limit * limit).is_less(squared);
    (
        if is_worth_doing(is_long) {
            vector * T::select(is_long, limit / squared.sqrt(), T::ONE)
        } else {
            vector
        },
        is_long,
    )
}
