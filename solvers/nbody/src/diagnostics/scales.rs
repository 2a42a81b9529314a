//! The lengths and times that characterise a cluster.

use std::fmt;

use serde::Serialize;

use super::Structure;
use crate::Cluster;

/// Characteristic radii and times. Displays as a table.
///
/// A scale is `None` where its formula has no meaning: for an unbound or massless system, and for
/// the relaxation time of fewer than ten particles.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Scales {
    /// r_v = -M² / (4E).
    pub virial_radius: Option<f64>,
    /// 2√2 √(r_v³ / M).
    pub crossing_time: Option<f64>,
    /// r_cl = 4 r_v / N.
    pub close_encounter_radius: Option<f64>,
    /// 0.04 √(N r_cl³).
    pub close_encounter_step: Option<f64>,
    /// The radius that encloses a tenth of the mass.
    pub core_radius: f64,
    /// r_h, the radius that encloses half of the mass.
    pub half_mass_radius: f64,
    /// The half-mass relaxation time, 0.138 N √(r_h³ / M) / ln(0.11 N).
    pub relaxation_time: Option<f64>,
}

impl Scales {
    /// The scales of `cluster`, given its structure and its total energy.
    pub fn of(cluster: &Cluster, structure: &Structure, energy: f64) -> Self {
        let meaningful = |value: f64| (value.is_finite() && value > 0.0).then_some(value);
        let (count, mass) = (cluster.massive().count() as f64, cluster.total_mass());
        let dynamical_time = |radius: f64| (radius.powi(3) / mass).sqrt();

        let virial_radius = meaningful(-mass * mass / (4.0 * energy));
        let close_encounter_radius = virial_radius.map(|radius| 4.0 * radius / count);
        let half_mass_radius = structure.half_mass_radius();
        Self {
            virial_radius,
            crossing_time: virial_radius.map(|radius| 8f64.sqrt() * dynamical_time(radius)),
            close_encounter_radius,
            close_encounter_step: close_encounter_radius
                .map(|radius| 0.04 * (count * radius.powi(3)).sqrt()),
            core_radius: structure.core_radius(),
            half_mass_radius,
            relaxation_time: meaningful(
                0.138 * count * dynamical_time(half_mass_radius) / (0.11 * count).ln(),
            ),
        }
    }
}

impl fmt::Display for Scales {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = [
            ("virial radius", self.virial_radius),
            ("half-mass radius", Some(self.half_mass_radius)),
            ("core radius", Some(self.core_radius)),
            ("close-encounter radius", self.close_encounter_radius),
            ("close-encounter step", self.close_encounter_step),
            ("crossing time", self.crossing_time),
            ("relaxation time", self.relaxation_time),
        ];
        let lines = rows.map(|(name, value)| match value {
            Some(value) if (0.01..1e5).contains(&value) => format!("{name:<24}{value:.4}"),
            Some(value) => format!("{name:<24}{value:.3e}"),
            None => format!("{name:<24}undefined"),
        });
        formatter.write_str(&lines.join("\n"))
    }
}
