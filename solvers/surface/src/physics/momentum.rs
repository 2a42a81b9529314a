//! The local-inertial scheme: momentum on faces, without its advection.

use spelt::prelude::*;

use super::GRAVITY;
use super::number::{Value, inverse_cube_root, larger, smaller};

/// The share of its water that a cell may lose through one face in one step.
pub const FACE_SHARE: f64 = 0.8 / 3.0;

/// The water at a face.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Face<T> {
    /// The flow per metre, along the normal.
    pub flow: T,
    /// The mean flow of the two cells, along the normal.
    pub mean_flow: T,
    /// The square of the size of that mean, as a vector.
    pub mean_square: T,
    /// The depth over the sill.
    pub depth: T,
    /// The slope of the surface, along the normal.
    pub slope: T,
    /// g n².
    pub friction: T,
}

/// The constants of the scheme.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Momentum {
    /// The weight of a face's own flow against its neighbours'.
    pub theta: f64,
    /// The largest Froude number.
    pub froude: f64,
    /// A face with no more water than this is closed.
    pub closing_depth: f64,
    /// In a cell with less water than this, the flow says little of the speed.
    pub dry_depth: f64,
}

#[portable]
impl Momentum {
    /// The face's flow per metre after `step` seconds.
    pub fn advance<T: Value>(self, face: Face<T>, step: f64) -> T {
        let (step, dry) = (T::from_f64(step), T::from_f64(self.closing_depth));
        let depth = larger(face.depth, dry);
        let weight = T::from_f64(GRAVITY) * depth;
        let kept =
            T::from_f64(self.theta) * face.flow + T::from_f64(1.0 - self.theta) * face.mean_flow;
        let size = larger(face.flow * face.flow, face.mean_square).sqrt();
        let third = inverse_cube_root(depth);
        let whole = third * third * third;
        let drag = step * face.friction * size * (whole * whole * third);
        let flow = (kept - weight * step * face.slope) / (T::ONE + drag);
        let most = T::from_f64(self.froude) * depth * weight.sqrt();
        T::select(dry.is_less(face.depth), smaller(larger(flow, -most), most), T::ZERO)
    }

    /// How fast a wave crosses a cell with this flow per metre; 0 if it is dry.
    pub fn wave_speed<T: Real>(self, depth: T, flow: [T; 2]) -> T {
        let closing = T::from_f64(self.closing_depth);
        let (wet, size) = (larger(depth, closing), (flow[0] * flow[0] + flow[1] * flow[1]).sqrt());
        let wave = (T::from_f64(GRAVITY) * wet).sqrt();
        let most =
            larger(size * T::from_f64(1.0 / self.dry_depth), T::from_f64(self.froude) * wave);
        T::select(closing.is_less(depth), wave + smaller(size / wet, most), T::ZERO)
    }
}

/// The mean depth over a sill that rises from `low` to `high`, under water at `head`.
#[portable]
pub fn depth_over_sill<T: Real>(head: T, low: T, high: T) -> T {
    let (half, above) = (T::from_f64(0.5), larger(head - low, T::ZERO));
    let wedge = half * above * above / larger(high - low, T::from_f64(1e-30));
    T::select(head.is_less(high), wedge, head - half * (low + high))
}
