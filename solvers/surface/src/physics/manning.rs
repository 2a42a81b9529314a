//! The diffusive wave: Manning's law, driven by the difference of two water levels.

use spelt::prelude::*;

use super::number::{Value, inverse_cube_root, larger, smooth_step};

/// A film thinner than this, in metres, carries nothing. It keeps products clear of underflow.
const THINNEST: f64 = 1e-12;

/// A value, and its derivative by a depth.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Tangent<T> {
    /// The value.
    pub value: T,
    /// The derivative.
    pub slope: T,
}

/// h^(5/3) / n: the flow per metre of width on a slope of 1. `smoothness` is 1 / n.
#[portable]
pub fn capacity<T: Value>(depth: T, smoothness: T) -> Tangent<T> {
    let thinnest = T::from_f64(THINNEST);
    let speed = depth * inverse_cube_root(larger(depth, thinnest)) * smoothness;
    let speed = T::select(depth.is_less(thinnest), T::ZERO, speed);
    Tangent { value: speed * depth, slope: speed * T::from_f64(5.0 / 3.0) }
}

/// A square root that turns into a parabola below ε, so that its slope stays finite at 0.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct RegularRoot {
    epsilon: f64,
    linear: f64,
    quadratic: f64,
}

#[portable]
impl RegularRoot {
    /// The root that bends at `epsilon`; the plain one if that is 0.
    pub fn new(epsilon: f64) -> Self {
        if epsilon <= 0.0 {
            return Self { epsilon: 0.0, linear: 0.0, quadratic: 0.0 };
        }
        let half = 0.5 / epsilon.sqrt();
        Self { epsilon, linear: 3.0 * half, quadratic: half / epsilon }
    }

    /// The root of `x`, which is not negative.
    pub fn of<T: Real>(self, x: T) -> Tangent<T> {
        let (epsilon, bend) = (T::from_f64(self.epsilon), x * T::from_f64(self.quadratic));
        let (root, chord) = (larger(x, epsilon).sqrt(), T::from_f64(self.linear) - bend);
        let is_bent = x.is_less(epsilon);
        Tangent {
            value: T::select(is_bent, x * chord, root),
            slope: T::select(is_bent, chord - bend, T::from_f64(0.5) / root),
        }
    }

    /// The root of the size of `x`, with its sign.
    pub fn signed<T: Real>(self, x: T) -> T {
        let root = self.of(x.abs()).value;
        T::select(x.is_less(T::ZERO), -root, root)
    }
}

/// What the flow through a face needs of the cell on one side.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Column<T> {
    /// The water's level.
    pub head: T,
    /// The water's depth.
    pub depth: T,
    /// 1 / n.
    pub smoothness: T,
}

/// The flow from `here` to `there`, in m³/s. The face's `coefficient` is ψ L / √d.
#[portable]
pub fn outflow<T: Value>(
    here: Column<T>,
    there: Column<T>,
    coefficient: T,
    root: RegularRoot,
) -> T {
    let fall = here.head - there.head;
    let is_inward = fall.is_less(T::ZERO);
    let depth = T::select(is_inward, there.depth, here.depth);
    let smoothness = T::select(is_inward, there.smoothness, here.smoothness);
    coefficient * capacity(depth, smoothness).value * root.signed(fall)
}

/// The rate at which water evaporates, by its `wetness`: its depth over the dry depth.
#[portable]
pub fn evaporation<T: Real>(potential: T, wetness: T) -> T {
    larger(potential, T::ZERO) * smooth_step(wetness)
}
