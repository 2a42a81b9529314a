//! The rotation of a rigid body.

use spelt::portable;
use spelt_kernels::Mat3;

use crate::geometry::{Form, Rotation, V3};

/// How a grain is turned.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Rotor {
    pub rotation: Rotation,
    /// The angle through which it has turned since the lists were built; 0 for a sphere.
    pub swept: f64,
    pub form: u32,
}

#[portable]
impl Rotor {
    /// `tensor`, which is given in the grain's frame, times a vector in the world's.
    pub fn through(self, tensor: Mat3<f64>, vector: V3) -> V3 {
        self.rotation.apply(tensor * self.rotation.inverse().apply(vector))
    }

    /// Turns freely for a time, by the midpoint rule, and gives the new spin too. The angular
    /// momentum is kept exactly.
    pub fn turned(self, form: Form, spin: V3, time: f64) -> (Self, V3) {
        let momentum = self.through(form.inertia, spin);
        let halfway = Self { rotation: self.rotation.nudged(spin * (0.5 * time)), ..self };
        let angle = halfway.through(form.inverse_inertia, momentum) * time;
        let swept = if form.is_sphere { 0.0 } else { self.swept + angle.norm() };
        let turned = Self { rotation: self.rotation.nudged(angle), swept, form: self.form };
        (turned, turned.through(form.inverse_inertia, momentum))
    }
}
