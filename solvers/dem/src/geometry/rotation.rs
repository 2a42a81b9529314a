//! Rotations, as unit quaternions.

use spelt::portable;
use spelt_kernels::Vec4;

use super::V3;

#[portable]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rotation {
    pub axis: V3,
    pub cosine: f64,
}

#[portable]
impl Rotation {
    pub const NONE: Self = Self { axis: V3::ZERO, cosine: 1.0 };

    pub fn apply(self, vector: V3) -> V3 {
        let twice = self.axis.cross(vector) * 2.0;
        vector + twice * self.cosine + self.axis.cross(twice)
    }

    pub fn inverse(self) -> Self {
        Self { axis: -self.axis, cosine: self.cosine }
    }

    /// This one, and then `next`.
    pub fn then(self, next: Self) -> Self {
        let axis = self.axis * next.cosine + next.axis * self.cosine + next.axis.cross(self.axis);
        Self::normalized(axis.extend(self.cosine * next.cosine - self.axis.dot(next.axis)))
    }

    /// Turned further by a small `angle`, to third order and with no call of the maths library.
    pub fn nudged(self, angle: V3) -> Self {
        self.then(Self { axis: angle * (0.5 + angle.norm_squared() / 24.0), cosine: 1.0 })
    }

    pub fn normalized(quaternion: Vec4<f64>) -> Self {
        let unit = quaternion.normalized();
        Self { axis: unit.xyz(), cosine: unit.w }
    }
}

impl Rotation {
    /// About `angle`, by its length in radians.
    pub fn by(angle: V3) -> Self {
        let length = angle.norm();
        if length == 0.0 {
            return Self::NONE;
        }
        Self { axis: angle * (libm::sin(0.5 * length) / length), cosine: libm::cos(0.5 * length) }
    }

    /// One that turns the y axis towards `direction`.
    pub fn from_y_to(direction: V3) -> Self {
        let halfway = direction.normalized() + V3::new(0.0, 1.0, 0.0);
        if halfway.norm() < 1e-12 {
            return Self { axis: V3::new(1.0, 0.0, 0.0), cosine: 0.0 };
        }
        Self::normalized(Vec4::new(halfway.z, 0.0, -halfway.x, halfway.y))
    }

    /// One that is already of length 1 keeps its bits, so that a saved state comes back exactly.
    pub fn from_array(quaternion: [f64; 4]) -> Self {
        let given = Vec4::from(quaternion);
        let is_unit = (given.norm_squared() - 1.0).abs() < 1e-14;
        if is_unit { Self { axis: given.xyz(), cosine: given.w } } else { Self::normalized(given) }
    }

    pub fn to_array(self) -> [f64; 4] {
        self.axis.extend(self.cosine).into()
    }
}
