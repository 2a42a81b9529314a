//! The measurements of a run, output by output.

use serde::{Deserialize, Serialize};

use super::Structure;
use crate::Cluster;

/// Total energy, or its relative error, by both definitions of the potential. The work of a tide, a
/// field or post-Newtonian terms is taken off, so that any change is an error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Energy {
    /// With -m m / √(r² + ε²). The equations of motion conserve this one.
    pub softened: f64,
    /// With -m m / r, as GraviDy logs it. It drifts in close encounters even in an exact solution.
    pub unsoftened: f64,
}

impl Energy {
    /// |ΔE / E| since `earlier`, or |ΔE| if the energy was zero.
    pub fn error_since(&self, earlier: &Self) -> Self {
        let error = |now: f64, then: f64| if then == 0.0 { now } else { (now - then) / then }.abs();
        Self {
            softened: error(self.softened, earlier.softened),
            unsoftened: error(self.unsoftened, earlier.unsoftened),
        }
    }
}

/// What a run has cost since its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// Steps of the whole system, in each of which some particles were active.
    pub block_steps: u64,
    /// Steps of single particles.
    pub particle_steps: u64,
    /// Wall-clock time.
    pub seconds: f64,
    /// Pair interactions per second spent integrating.
    pub interactions_per_second: f64,
}

/// The measurements at one output time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The cluster's time.
    pub time: f64,
    /// The cost so far.
    pub work: Work,
    /// The total energy.
    pub energy: Energy,
    /// The relative change of the energy since the previous record.
    pub recent_error: Energy,
    /// The relative change of the energy since the first record.
    pub total_error: Energy,
    /// The total momentum.
    pub momentum: [f64; 3],
    /// The total angular momentum about the origin.
    pub angular_momentum: [f64; 3],
    /// The density centre and the Lagrange radii.
    pub structure: Structure,
}

/// The records of a run. Kept in a checkpoint, it lets errors count from the true start.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    records: Vec<Record>,
}

impl History {
    /// Measures `cluster`, whose total energy is `energy`, and adds the record.
    pub fn record(&mut self, cluster: &Cluster, energy: Energy, work: Work) -> Record {
        let error_since = |earlier: Option<&Record>| {
            earlier.map(|earlier| energy.error_since(&earlier.energy)).unwrap_or_default()
        };
        let record = Record {
            time: cluster.time,
            work,
            energy,
            recent_error: error_since(self.records.last()),
            total_error: error_since(self.records.first()),
            momentum: cluster.momentum(),
            angular_momentum: cluster.angular_momentum(),
            structure: Structure::of(cluster),
        };
        self.records.push(record);
        record
    }

    /// The records, oldest first.
    pub fn records(&self) -> &[Record] {
        &self.records
    }
}
