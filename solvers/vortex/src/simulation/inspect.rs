//! What a simulation tells of itself.

use spelt::prelude::*;

use super::{Seconds, Simulation, State};
use crate::{Panel, Point, Pose, Problem, Result, Vortex};

impl Simulation {
    /// The problem, without its first wake.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// How many steps were taken.
    pub fn steps(&self) -> u64 {
        self.books.steps
    }

    /// The time that is reached.
    pub fn time(&self) -> f64 {
        self.problem.time(self.books.steps)
    }

    /// The velocity far away, now.
    pub fn stream(&self) -> Point {
        self.problem.stream * self.problem.ramp.at(self.time())
    }

    /// The particles. Merging puts them in an order of its own.
    pub fn wake(&self) -> &View<Vortex> {
        &self.wake
    }

    /// The pose of each body.
    pub fn poses(&self) -> &[Pose] {
        &self.surface.poses
    }

    /// The panels of all bodies.
    pub fn panels(&self) -> &[Panel] {
        &self.surface.panels
    }

    /// The circulation that each panel took in during the last step.
    pub fn absorbed(&self) -> &[f64] {
        &self.books.absorbed
    }

    /// The times of the last step's phases.
    pub fn seconds(&self) -> Seconds {
        self.seconds
    }

    /// That of the particles, of those absorbed and dropped, and of the bodies' spin. It never changes.
    pub fn total_circulation(&self) -> Result<f64> {
        let wake = &self.wake;
        let free = parallel_reduce!(self.space, "circulation", 0..wake.len(), Sum, |i| wake[i]
            .circulation)?;
        let spins = self.problem.bodies.iter().zip(&self.before.poses);
        let spins: f64 = spins.map(|(body, pose)| 2.0 * body.area() * pose.rate[2]).sum();
        Ok(free + self.books.absorbed.iter().sum::<f64>() + self.books.dropped + spins)
    }

    /// A copy of the state, on the host.
    pub fn state(&self) -> Result<State> {
        Ok(State {
            fingerprint: self.fingerprint,
            books: self.books.clone(),
            poses: [&self.before, &self.surface].map(|surface| surface.poses.clone()),
            wake: self.wake.to_vec()?.into_iter().map(Into::into).collect(),
        })
    }
}
