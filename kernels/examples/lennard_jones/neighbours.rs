//! Half neighbour lists, found by sorting the atoms into cells.

use spelt::prelude::*;
use spelt::{Error, Result};
use spelt_kernels::Vec3;
use spelt_kernels::spatial::{Balls, Bounds, CellList, Period};

use crate::atoms::{Atoms, CUTOFF};

/// The lists reach this far past the cutoff, so that they hold until an atom has moved half of it.
pub const SKIN: f64 = 0.5;
const REACH: f64 = CUTOFF + SKIN;
const MAX_NEIGHBOURS: usize = 160;

/// Two atoms are within reach if these meet.
#[portable]
impl Balls for Atoms {
    fn ball(&self, index: usize) -> (Vec3<f64>, f64) {
        (self.positions[index], 0.5 * REACH)
    }
}

/// For each atom, those within reach that have a higher index.
pub struct Neighbours {
    pub counts: View<u32>,
    pub lists: View<u32, 2>,
    cells: CellList,
}

impl Neighbours {
    pub fn new(atoms: &Atoms) -> Result<Self> {
        let (space, count) = (atoms.positions.space(), atoms.positions.len());
        let Period { origin, lengths } = atoms.period;
        if lengths.min_component() < 2.0 * REACH {
            return Err(Error::Invalid(format!("the box must be at least {} wide", 2.0 * REACH)));
        }
        let mut cells = CellList::new(space, count)?;
        cells.lay_out(
            Bounds { lower: origin, upper: origin + lengths },
            atoms.period,
            &[0.5 * REACH],
            count,
        )?;
        Ok(Self {
            counts: View::zeros(space, "neighbour counts", count)?,
            lists: View::zeros(space, "neighbours", [count, MAX_NEIGHBOURS])?,
            cells,
        })
    }

    /// A list that overflows is a bad index, and so an error.
    pub fn rebuild(&mut self, atoms: &Atoms) -> Result<()> {
        let (Self { counts, lists, cells }, x) = (self, &atoms.positions);
        cells.sort(atoms, x.len())?;
        parallel_for!(x.space(), "list neighbours", 0..x.len(), |i| {
            let mut found = 0;
            cells.for_each_near(x[i], 0.5 * REACH, |slot| {
                let j = cells.ball_at(slot);
                if j > i && atoms.period.nearest_image(x[i] - x[j]).norm_squared() < REACH * REACH {
                    lists[[i, found]] = j as u32;
                    found += 1;
                }
            });
            counts[i] = found as u32;
        })
    }
}
