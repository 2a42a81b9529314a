//! The sweeps of one level: along the normals alone, and with no rebound.

use spelt::prelude::*;
use spelt_kernels::Vec4;
use spelt_kernels::colouring::{Part, Rule};

use crate::geometry::V3;
use crate::kernels::impulse::{SPIN, VELOCITY};

pub const SWEEPS: u32 = 2;

/// A contact between two aggregates. Its state is its impulse, and the part that this level added.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct CoarseRow {
    pub normal: V3,
    pub target: f64,
    /// For each end: the moment of a unit impulse, and the change of spin that it makes.
    pub moments: [V3; 2],
    pub turns: [V3; 2],
}

#[portable]
pub struct Coarse {
    pub rows: View<CoarseRow>,
}

#[portable]
impl Rule<Vec4<f64>> for Coarse {
    fn next_mode(&self, mode: u32, _: [bool; 2]) -> u32 {
        if mode < SWEEPS { mode + 1 } else { 0 }
    }

    fn relax(
        &self,
        _: u32,
        edge: usize,
        read: impl Fn(Part, usize) -> Vec4<f64>,
        write: impl Fn(Part, usize, Vec4<f64>),
    ) -> [bool; 2] {
        let (CoarseRow { normal, target, moments, turns }, state) =
            (self.rows[edge], read(Part::Edge, 0));
        let velocities = [read(Part::First, VELOCITY), read(Part::Second, VELOCITY)];
        let spins = [read(Part::First, SPIN), read(Part::Second, SPIN)];
        let speed = |k: usize| velocities[k].xyz().dot(normal) + spins[k].xyz().dot(moments[k]);
        let mobility = |k: usize| velocities[k].w + turns[k].dot(moments[k]);
        let wanted = (target - (speed(0) - speed(1))) / (mobility(0) + mobility(1));
        let change = wanted.max(-state.x);
        let kick = |part: Part, k: usize, impulse: f64| {
            write(
                part,
                VELOCITY,
                velocities[k] + (normal * (impulse * velocities[k].w)).extend(0.0),
            );
            write(part, SPIN, spins[k] + (turns[k] * impulse).extend(0.0));
        };
        kick(Part::First, 0, change);
        kick(Part::Second, 1, -change);
        write(Part::Edge, 0, state + Vec4::new(change, change, 0.0, 0.0));
        [false; 2]
    }

    fn mean(&self, earlier: Vec4<f64>, last: Vec4<f64>, count: u32) -> Vec4<f64> {
        earlier + (last - earlier) / count as f64
    }
}
