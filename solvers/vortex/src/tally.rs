//! Sums that many threads add to. They are kept as integers, so that the order cannot matter.

use spelt::Result;
use spelt::prelude::*;

#[portable]
pub struct Tally {
    sums: View<Atomic<i64>>,
    /// Units in 1.
    scale: f64,
}

#[portable]
impl Tally {
    pub fn add(&self, index: usize, value: f64) {
        let units = (value * self.scale).round_ties_even() as i64;
        if units != 0 {
            self.sums[index].fetch_add(units);
        }
    }
}

/// Gives the `len` sums that `fill` makes. None may exceed `most`, of which they resolve 2^-60.
pub fn tallied<T>(
    space: &ExecSpace,
    len: usize,
    most: f64,
    fill: impl FnOnce(&Tally) -> Result<T>,
) -> Result<(Vec<f64>, T)> {
    let mut sums = View::<i64>::zeros(space, "tally", len)?;
    let scale = libm::scalbn(1.0, 60 - libm::ilogb(most.max(1e-200)));
    let outcome = fill(&Tally { sums: sums.atomic(), scale })?;
    Ok((sums.to_vec()?.into_iter().map(|units| units as f64 / scale).collect(), outcome))
}
