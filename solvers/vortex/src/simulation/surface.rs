//! The panels on the host: their velocities, the boundary equation's right side, and the loads.

use std::ops::Range;

use spelt::ExecSpace;

use crate::plane::{ZERO, cross, dot, turned};
use crate::wall::{Equation, Walls};
use crate::{Body, Panel, Point, Pose, Scheme};

/// What the fluid does to a body.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Loads {
    /// The force along x and y and the anticlockwise moment about its centre, from pressure.
    pub pressure: [f64; 3],
    /// The same from friction.
    pub friction: [f64; 3],
}

/// The panels of all bodies at one time.
pub struct Surface {
    pub panels: Vec<Panel>,
    /// Each body's run of them.
    pub runs: Vec<Range<usize>>,
    pub poses: Vec<Pose>,
    /// That of each panel's middle.
    pub velocities: Vec<Point>,
}

impl Surface {
    pub fn new(bodies: &[Body], poses: &[Pose]) -> Self {
        let (mut panels, mut runs, mut velocities) = (Vec::new(), Vec::new(), Vec::new());
        for (body, pose) in bodies.iter().zip(poses) {
            let own = body.panels(*pose);
            runs.push(panels.len()..panels.len() + own.len());
            velocities.extend(own.iter().map(|panel| pose.velocity_at(panel.middle())));
            panels.extend(own);
        }
        Self { panels, runs, poses: poses.to_vec(), velocities }
    }

    /// The same bodies at rest.
    pub fn resting(&self, bodies: &[Body]) -> Self {
        let poses: Vec<_> =
            self.poses.iter().map(|pose| Pose { rate: [0.0; 3], ..*pose }).collect();
        Self::new(bodies, &poses)
    }

    pub fn walls(&self, space: &ExecSpace, bodies: &[Body]) -> spelt::Result<Walls> {
        let runs = self.runs.iter().cloned().zip(bodies.iter().map(Body::moves));
        Walls::new(space, &self.panels, runs, bodies.iter().any(|body| body.is_hollow))
    }

    /// The body of each panel.
    pub fn owners(&self) -> Vec<usize> {
        self.runs
            .iter()
            .enumerate()
            .flat_map(|(body, run)| run.clone().map(move |_| body))
            .collect()
    }

    /// The source density q and the vorticity γ of the sheets that stand for the body's motion.
    pub fn attached(&self, j: usize) -> [f64; 2] {
        [self.panels[j].normal(), self.panels[j].tangent()]
            .map(|unit| dot(self.velocities[j], unit))
    }

    /// `flow` has the two moments of the velocity along each panel from all but the sheets, and
    /// `absorbed` the circulation that each took in since `before`.
    pub fn right_side(
        &self,
        before: &Self,
        (bodies, scheme): (&[Body], Scheme),
        equation: &Equation,
        flow: &[[f64; 2]],
        absorbed: &[f64],
    ) -> spelt::Result<Vec<f64>> {
        let (sources, vorticities): (Vec<_>, Vec<_>) =
            (0..self.panels.len()).map(|j| self.attached(j).into()).unzip::<f64, f64, _, _>();
        let along = equation.along(&sources, &vorticities)?;
        let means = (0..flow.len()).map(|j| 0.5 * vorticities[j] - along[j] - flow[j][0]);
        let slopes = flow.iter().filter(|_| scheme == Scheme::Linear).map(|moments| -moments[1]);
        let totals = bodies.iter().enumerate().map(|(k, body)| {
            let spun = self.poses[k].rate[2] - before.poses[k].rate[2];
            absorbed[self.runs[k].clone()].iter().sum::<f64>() - 2.0 * body.area() * spun
        });
        Ok(means.chain(slopes).chain(totals).collect())
    }

    /// The outflow and the circulation that each panel has gained since `before`, if its free sheet
    /// has the mean `vorticities`.
    pub fn gains(&self, before: &Self, vorticities: &[f64], absorbed: &[f64]) -> Vec<[f64; 2]> {
        let gain = |(j, panel): (usize, &Panel)| {
            let (now, then, size) = (self.attached(j), before.attached(j), panel.length());
            [(now[0] - then[0]) * size, (vorticities[j] + now[1] - then[1]) * size - absorbed[j]]
        };
        self.panels.iter().enumerate().map(gain).collect()
    }

    /// The loads on each body, in a fluid of density 1.
    pub fn loads(&self, gains: &[[f64; 2]], frictions: &[f64], step: f64) -> Vec<Loads> {
        let on_body = |(run, pose): (&Range<usize>, &Pose)| {
            let (mut pressure, mut friction, mut moments) = (ZERO, ZERO, [0.0; 2]);
            for j in run.clone() {
                let (panel, [source, vorticity]) = (self.panels[j], self.attached(j));
                let (arm, rate) = (panel.middle() - pose.centre(), gains[j][1] / step);
                let carried =
                    self.velocities[j] * Point::new(-source, vorticity) * (0.5 * panel.length());
                pressure += turned(arm) * rate + carried;
                friction += panel.tangent() * frictions[j];
                moments[0] += 0.5 * arm.norm_squared() * rate + cross(arm, carried);
                moments[1] += cross(arm, panel.tangent()) * frictions[j];
            }
            Loads {
                pressure: [pressure.re, pressure.im, moments[0]],
                friction: [friction.re, friction.im, moments[1]],
            }
        };
        self.runs.iter().zip(&self.poses).map(on_body).collect()
    }
}
