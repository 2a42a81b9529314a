//! The tree, and the sums that it gives.

mod build;
mod neighbours;
mod pairs;
mod panels;
mod series;
mod shape;
mod velocity;

use std::ops::RangeInclusive;

use spelt::prelude::*;

use self::build::Nodes;
use self::pairs::Opening;
pub use self::panels::Panel;
use self::series::MOST_TERMS;
use crate::{Error, Point, Result, Vortex};

/// Below these, rounding takes over; above them, nothing more is saved.
const TOLERANCES: RangeInclusive<f64> = 1e-13..=0.1;
/// Depths must fit four bits, and numbers of nodes 32.
const MOST_PARTICLES: usize = 1 << 31;

/// Calls a function with the number of terms as a constant, so that they stay in registers.
macro_rules! with_terms {
    ($terms:expr, $($function:ident)::+($($argument:expr),*)) => {
        match $terms {
            8 => $($function)::+::<8>($($argument),*),
            14 => $($function)::+::<14>($($argument),*),
            _ => $($function)::+::<MOST_TERMS>($($argument),*),
        }
    };
}

/// The sums behind a particle's diffusive velocity, ν I2 / (e I1).
#[portable]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Diffusion {
    /// I1 = Σ Γ exp(-r / e), over the others within 8 e.
    pub plain: f64,
    /// I2: the same, with each term times the unit vector from that other particle.
    pub directed: Point,
}

/// A copy of some particles, sorted into a tree with their multipoles. Results come in the order of
/// the input, and do not depend on the number of threads.
pub struct Tree {
    nodes: Nodes,
    /// Where each particle was in the input.
    origins: IndexList,
    terms: usize,
    opening: Opening,
}

impl Tree {
    /// Builds it in the particles' space. Within the radius `core`, a particle turns the fluid as a
    /// rigid body. `tolerance` bounds Σ |error| / Σ |velocity| over the targets, unless their
    /// velocities nearly cancel, as inside a ring.
    ///
    /// # Errors
    /// A tolerance outside 1e-13 to 0.1, a negative core, or a particle that is not finite.
    pub fn new(particles: &View<Vortex>, core: f64, tolerance: f64) -> Result<Self> {
        let problems = [
            (
                TOLERANCES.contains(&tolerance),
                format!("the tolerance is {tolerance:?}, but must be from 1e-13 to 0.1"),
            ),
            (
                (0.0..1e100).contains(&core),
                format!("the core radius is {core:?}, but must be from 0 to 1e100"),
            ),
            (particles.len() <= MOST_PARTICLES, "a tree holds at most 2^31 particles".to_owned()),
        ];
        if let Some((_, problem)) = problems.into_iter().find(|(is_met, _)| !is_met) {
            return Err(Error::Invalid(problem));
        }
        let terms = if tolerance >= 1e-4 {
            8
        } else if tolerance >= 1e-7 {
            14
        } else {
            MOST_TERMS
        };
        // The first term left out is at most ratio^terms. Errors are found to be below that by these factors.
        let ratio = |factor: f64| libm::pow(factor * tolerance, 1.0 / terms as f64).min(0.8);
        let opening = Opening { ratio: ratio(30.0), point_ratio: ratio(3.0), core };
        let (sorted, origins) = build::sorted(particles)?;
        let origins = IndexList::new(&origins, particles.len())?;
        Ok(Self { nodes: with_terms!(terms, Nodes::new(sorted))?, origins, terms, opening })
    }

    fn space(&self) -> &ExecSpace {
        self.nodes.particles.space()
    }

    /// The velocity at each particle: (i / 2π) Σ Γ (z - z_j) / max(|z - z_j|², core²).
    pub fn velocities(&self) -> Result<View<Point>> {
        let rows = with_terms!(self.terms, velocity::at_particles(&self.nodes, self.opening))?;
        let mut velocities = View::zeros(self.space(), "velocities", rows.extent(1))?;
        let mut unsorted = velocities.through(&self.origins);
        parallel_for!(self.space(), "unsort", 0..rows.extent(1), |i| unsorted[i] =
            Point::new(rows[[0, i]], rows[[1, i]]))?;
        Ok(velocities)
    }

    /// The same at other points. It is fastest if those that follow each other lie near each other.
    pub fn velocities_at(&self, points: &View<Point>) -> Result<View<Point>> {
        let rows = with_terms!(self.terms, velocity::at_points(&self.nodes, self.opening, points))?;
        let mut velocities = View::zeros(self.space(), "velocities", points.len())?;
        parallel_for!(self.space(), "pair up", 0..points.len(), |i| velocities[i] =
            Point::new(rows[[0, i]], rows[[1, i]]))?;
        Ok(velocities)
    }

    /// For each panel, the means of the velocity along it, and of that times s / L - 1/2, where s runs
    /// from 0 to its length L. The particles have no cores here.
    pub fn panel_moments(&self, panels: &View<Panel>) -> Result<View<[f64; 2]>> {
        Ok(with_terms!(self.terms, panels::moments(&self.nodes, self.opening, panels))?)
    }

    /// ε* of each particle: the root mean square of its three least distances that are not zero. A
    /// missing one counts as √1e5.
    pub fn spacings(&self) -> Result<View<f64>> {
        let sorted = neighbours::spacings(&self.nodes)?;
        let mut spacings = View::zeros(self.space(), "spacings", sorted.len())?;
        let mut unsorted = spacings.through(&self.origins);
        parallel_for!(self.space(), "unsort", 0..sorted.len(), |i| unsorted[i] = sorted[i])?;
        Ok(spacings)
    }

    /// The sums of each particle, whose length e is its entry of `spacings`, but at least `floor`.
    pub fn diffusion(&self, spacings: &View<f64>, floor: f64) -> Result<View<Diffusion>> {
        let count = self.nodes.shape.particles;
        if spacings.len() != count {
            return Err(Error::Invalid(format!(
                "there are {} spacings for {count} particles",
                spacings.len()
            )));
        }
        let (mut sorted, origins) =
            (View::zeros(self.space(), "spacings", count)?, self.origins.entries());
        parallel_for!(self.space(), "reorder", 0..count, |i| sorted[i] =
            spacings[origins[i] as usize])?;
        let rows = neighbours::diffusion(&self.nodes, &sorted, floor)?;
        let mut sums = View::zeros(self.space(), "diffusion sums", count)?;
        let mut unsorted = sums.through(&self.origins);
        parallel_for!(self.space(), "unsort", 0..count, |i| {
            unsorted[i] =
                Diffusion { plain: rows[[0, i]], directed: Point::new(rows[[1, i]], rows[[2, i]]) };
        })?;
        Ok(sums)
    }
}
