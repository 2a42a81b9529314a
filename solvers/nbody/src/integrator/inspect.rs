//! Looking at an integration from the host.

use super::Hermite;
use crate::diagnostics::Energy;
use crate::formats::Dynamics;
use crate::kernels::energy::total_energy;
use crate::physics::hermite::Star;
use crate::physics::squared_softening;
use crate::physics::time_step::{Clock, ERA, TICK};
use crate::{Cluster, Error, Particle, Result};

/// All particles at one time, in the order of the input.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    /// Their masses, positions and velocities.
    pub cluster: Cluster,
    /// Their forces and steps.
    pub dynamics: Vec<Dynamics>,
    /// Their total energy.
    pub energy: Energy,
    /// What a tide, a field or post-Newtonian terms have done on them, which `energy` leaves out.
    pub outside_work: f64,
}

/// A particle on a short step, and the one that pulls it hardest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    /// Their ids, in that order.
    pub ids: [u64; 2],
    /// How far apart they are.
    pub distance: f64,
}

impl Hermite {
    /// The particles at the time reached. Those that are in the middle of a step are taken there by
    /// a shorter one, at full order, which the integration then forgets. It costs O(N²).
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        self.check_next()?;
        let (time, now) = (self.progress.time, (self.calendar.reached % u128::from(ERA)) as u64);
        let origin = self.calendar.time_at(self.calendar.reached - u128::from(now));
        let stars = self.system.synchronised(origin, now)?;
        let eps2 = squared_softening(self.model.parameters.softening);
        let energy = total_energy(stars.space(), &stars, eps2)?;
        let (stars, clocks) = (stars.to_vec()?, self.system.first().clocks.to_vec()?);

        let outside_work = stars.iter().map(|star| star.mass * star.work).sum();
        let mut rows: Vec<_> = self.labels.iter().zip(stars.iter().zip(&clocks)).collect();
        rows.sort_by_key(|(label, _)| label.place);
        if let Some((label, _)) = rows.iter().find(|(_, (star, _))| !star.is_finite()) {
            return Err(Error::NotFinite { id: label.id, time });
        }
        let (particles, dynamics) =
            rows.into_iter().map(|(label, (star, clock))| describe(label.id, star, clock)).unzip();
        Ok(Snapshot { cluster: Cluster { time, particles }, dynamics, energy, outside_work })
    }

    /// The pair that sets the shortest step, if any particle attracts another. It costs O(N).
    pub fn tightest_pair(&self) -> Result<Option<Pair>> {
        let (stars, clocks) = self.stars_and_clocks()?;
        let shortest = (0..clocks.len()).min_by_key(|&index| clocks[index].step);
        Ok(shortest.and_then(|index| self.pair_of(index, &stars, &clocks)))
    }

    pub(super) fn why_stuck(&self) -> Result<Error> {
        let (stars, clocks) = self.stars_and_clocks()?;
        let index = clocks.iter().position(|clock| clock.step == 0).unwrap_or_default();
        let (id, time) = (self.labels[index].id, self.progress.time);
        let is_binary = |ids: [u64; 2]| {
            self.model
                .pair
                .is_some_and(|pair| pair.iter().all(|&k| ids.contains(&self.labels[k].id)))
        };
        Ok(match self.pair_of(index, &stars, &clocks).filter(|_| stars[index].is_finite()) {
            Some(Pair { ids, distance }) if is_binary(ids) => Error::Merger { ids, time, distance },
            Some(Pair { ids, distance }) => Error::Collision { ids, time, distance },
            None => Error::NotFinite { id, time },
        })
    }

    fn pair_of(&self, index: usize, stars: &[Star], clocks: &[Clock]) -> Option<Pair> {
        let now = self.calendar.last_in_era();
        let position =
            |k: usize| stars[k].predict(self.model.parameters.order, clocks[k].until(now)).position;
        let distance = |k| (position(k) - position(index)).norm();
        let pull = |k: usize| stars[k].mass / distance(k).powi(2);
        let others = (0..self.model.sources).filter(|&k| k != index);
        let partner = others.max_by(|&a, &b| pull(a).total_cmp(&pull(b)))?;
        Some(Pair { ids: [index, partner].map(|k| self.labels[k].id), distance: distance(partner) })
    }
}

fn describe(
    id: u64,
    &Star { mass, position, velocity, force, .. }: &Star,
    clock: &Clock,
) -> (Particle, Dynamics) {
    let (position, velocity) = (position.into(), velocity.into());
    let (acceleration, jerk) = (force.acceleration.into(), force.jerk.into());
    (
        Particle { id, mass, position, velocity },
        Dynamics { acceleration, jerk, step: clock.step as f64 * TICK },
    )
}
