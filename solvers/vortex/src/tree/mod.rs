//! The tree, and the sums that it gives.

mod build;
mod cells;
mod diffusion;
mod grid;
mod nearest;
mod panels;
mod passes;
mod series;
mod velocity;
mod work;

use spelt::prelude::*;

pub(crate) use self::cells::Cells;
pub use self::diffusion::Diffusion;
pub(crate) use self::diffusion::REACH;
use self::series::{Columns, MOST_TERMS};
use self::velocity::Sources;
use self::work::unfilled;
use crate::{Error, Panel, Point, Result, Vortex};

/// A cloud under this size cannot fill a GPU, so the longest thread sets its time, and not their sum.
const SMALL: usize = 1 << 18;

/// How many terms keep `tolerance`.
pub(crate) fn terms_for(tolerance: f64) -> Result<usize> {
    // Below this range rounding takes over; above it, nothing more is saved.
    let is_sound = (1e-13..=0.1).contains(&tolerance);
    Error::require(is_sound, "the tolerance", tolerance, "from 1e-13 to 0.1")?;
    // This is 2.5 times the error in a uniform cloud of both signs, which is the hardest one tried.
    let error = |terms: usize| 3.0 * 0.47f64.powi(terms as i32) / (terms * terms) as f64;
    Ok((4..MOST_TERMS).find(|&terms| error(terms) <= tolerance).unwrap_or(MOST_TERMS))
}

/// What a column of results makes.
#[portable]
trait Outcome: Element {
    fn from_column(columns: &Columns, i: usize) -> Self;
}

#[portable]
impl Outcome for f64 {
    fn from_column(columns: &Columns, i: usize) -> Self {
        columns[[0, i]]
    }
}

#[portable]
impl Outcome for Point {
    fn from_column(columns: &Columns, i: usize) -> Self {
        Point::new(columns[[0, i]], columns[[1, i]])
    }
}

#[portable]
impl Outcome for Diffusion {
    fn from_column(columns: &Columns, i: usize) -> Self {
        Self { plain: columns[[0, i]], directed: Point::new(columns[[1, i]], columns[[2, i]]) }
    }
}

/// A copy of some particles, sorted into a tree with their multipoles. Results come in the order of
/// the input, and do not depend on the number of threads.
pub struct Tree {
    sources: Sources,
}

impl Tree {
    /// Builds it in the particles' space. Within the radius `core`, a particle turns the fluid as a
    /// rigid body. `tolerance` bounds Σ |error| / Σ |velocity| over the targets, unless their
    /// velocities nearly cancel, as inside a ring.
    ///
    /// # Errors
    /// A tolerance outside 1e-13 to 0.1, a negative core, or a particle that is not finite.
    pub fn new(particles: &View<Vortex>, core: f64, tolerance: f64) -> Result<Self> {
        let terms = terms_for(tolerance)?;
        Error::require((0.0..1e100).contains(&core), "the core radius", core, "from 0 to 1e100")?;
        // Longer expansions pay off later.
        let leaf = if particles.len() < SMALL { 28 } else { 12 + 2 * terms };
        let cells = Cells::new(particles, leaf, core)?;
        Ok(Self { sources: Sources::new(cells, terms, core, 3 * leaf)? })
    }

    /// Σ |Γ|.
    pub(crate) fn strength(&self) -> f64 {
        self.sources.cells.strength
    }

    fn in_input_order<T: Outcome>(&self, columns: &Columns) -> Result<View<T>> {
        let (space, ranks) = (columns.space(), &self.sources.cells.ranks);
        let mut outcomes: View<T> = unfilled!(space, columns.label(), ranks.len())?;
        parallel_for!(space, "unsort", 0..ranks.len(), |i| {
            outcomes[i] = T::from_column(columns, ranks[i] as usize);
        })?;
        Ok(outcomes)
    }

    /// The velocity at each particle: (i / 2π) Σ Γ (z - z_j) / max(|z - z_j|², core²).
    pub fn velocities(&self) -> Result<View<Point>> {
        self.in_input_order(&self.sources.at_particles()?)
    }

    /// The same at other points. It is fastest if those that follow each other lie near each other.
    pub fn velocities_at(&self, points: &View<Point>) -> Result<View<Point>> {
        Ok(self.sources.at_points(points)?)
    }

    /// For each panel, the means of the velocity along it, and of that times s / L - 1/2, where s runs
    /// from 0 to its length L. These are the imaginary parts; the real parts are the same for point
    /// sources of the strengths Γ. The particles have no cores here.
    pub fn panel_moments(&self, panels: &View<Panel>) -> Result<View<[Point; 2]>> {
        Ok(panels::moments(&self.sources, panels)?)
    }

    /// ε* of each particle: the root mean square of its three least distances that are not zero. A
    /// missing one counts as √1e5.
    pub fn spacings(&self) -> Result<View<f64>> {
        self.in_input_order(&nearest::spacings(&self.sources.cells)?)
    }

    /// The sums of each particle, whose length e is its entry of `spacings`, but at least `floor`.
    pub fn diffusion(&self, spacings: &View<f64>, floor: f64) -> Result<View<Diffusion>> {
        let (cells, given) = (&self.sources.cells, spacings.len());
        let expected = "that of the particles";
        Error::require(given == cells.ranks.len(), "the number of spacings", given, expected)?;
        let most = if given < SMALL { 1000 } else { 2500 };
        self.in_input_order(&diffusion::sums(cells, spacings, floor, most)?)
    }
}
