//! Multilevel stabilisation. Bodies that stick together are joined in pairs, the pairs in pairs, and
//! so on. The contacts between those aggregates are then solved with their whole masses, which
//! carries a load across a bed in one step and conserves momentum.

mod correction;
mod level;
mod rule;

use spelt::Result;
use spelt::prelude::*;
use spelt_kernels::Vec4;

use self::level::Level;
use self::rule::Coarse;
use super::Impulse;
use super::rule::SMOOTH;
use crate::kernels::World;
use crate::physics::Aggregate;

const MOST_LEVELS: usize = 10;

/// An aggregate has the index of its *root*, which is the least of its grains'.
pub struct Multilevel {
    /// Kept from step to step, for their graphs.
    levels: Vec<Level>,
    /// Those of the level in hand.
    aggregates: View<Aggregate>,
    coarse: Coarse,
    motions: View<Vec4<f64>, 2>,
    pressed: View<Vec4<f64>, 2>,
    /// What the levels of one cycle have added to each row's normal impulse.
    added: View<f64>,
}

impl Multilevel {
    pub fn new(space: &ExecSpace, grains: usize, slots: usize, rows: usize) -> Result<Self> {
        Ok(Self {
            levels: Vec::new(),
            aggregates: View::zeros(space, "aggregates", grains)?,
            coarse: Coarse { rows: View::zeros(space, "coarse rows", rows)? },
            motions: View::zeros(space, "motions of aggregates", [2, slots])?,
            pressed: View::zeros(space, "coarse impulses", [1, rows])?,
            added: View::zeros(space, "added impulses", rows)?,
        })
    }
}

impl<T: Float + Default> Impulse<T> {
    /// Follows the sweeps of a step if they ran out. It gives the sweeps made before the last run.
    pub(super) fn stabilise(&mut self, world: &World<T>) -> Result<u64> {
        let Some(mut multilevel) = self.multilevel.take() else { return Ok(0) };
        let outcome = self.cycle(world, &mut multilevel);
        self.multilevel = Some(multilevel);
        outcome
    }

    fn cycle(&mut self, world: &World<T>, multilevel: &mut Multilevel) -> Result<u64> {
        let (made, sweeps) = (self.colouring.sweeps().get()?, self.settings.sweeps);
        if made <= u64::from(sweeps.velocity) {
            return Ok(0);
        }
        let depth = multilevel.coarsen(world, &self.ties(world)?, MOST_LEVELS)?;
        if depth == 0 {
            return Ok(0);
        }
        self.solver.task.fill(SMOOTH)?;
        for _ in 0..sweeps.multilevel {
            self.gather(world, multilevel)?;
            for level in 0..depth {
                multilevel.join(level)?;
                self.correct(world, multilevel, level)?;
            }
            self.book(world, multilevel)?;
            self.graph.as_ref().expect("it was prepared").run()?;
        }
        Ok(made + u64::from(sweeps.multilevel) - 1)
    }
}
