//! The fluid that moves with a light body.

use super::Simulation;
use super::surface::Surface;
use crate::{Problem, Result};

/// A body is light if its mass is under this many times the added mass.
const LIGHT: f64 = 4.0;

impl Simulation {
    /// For each free axis: as given, or else the impulse that a unit velocity takes, if the body is light.
    pub(super) fn added_masses(&mut self) -> Result<Vec<[f64; 3]>> {
        let Problem { bodies, scheme, density, .. } = &self.problem;
        let (resting, count) = (self.surface.resting(bodies), self.surface.panels.len());
        let (still, nothing) = (vec![[0.0; 2]; count], vec![0.0; count]);
        let mut masses = Vec::new();
        for (k, body) in bodies.iter().enumerate() {
            let (mut own, springs) = ([0.0; 3], body.motion.springs());
            for axis in (0..3).filter(|&axis| springs[axis].is_some()) {
                let mut poses = resting.poses.clone();
                poses[k].rate[axis] = 1.0;
                let kicked = Surface::new(bodies, &poses);
                let right_side = kicked.right_side(
                    &resting,
                    (bodies, *scheme),
                    &self.equation,
                    &still,
                    &nothing,
                )?;
                let gains = kicked.gains(&resting, &self.equation.solve(&right_side)?.0, &nothing);
                own[axis] = -density * resting.loads(&gains, &nothing, 1.0)[k].pressure[axis];
            }
            if springs[2].is_some() {
                // A body that turns may come to show any side.
                own = [own[0] + own[1], own[0] + own[1], own[2]];
            }
            masses.push(std::array::from_fn(|axis| match body.added_mass.get(axis) {
                Some(&given) if given > 0.0 => given,
                _ if springs[axis].is_some_and(|spring| spring.mass < LIGHT * own[axis]) => {
                    own[axis]
                }
                _ => 0.0,
            }));
        }
        Ok(masses)
    }
}
