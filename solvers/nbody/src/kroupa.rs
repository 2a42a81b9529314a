//! Kroupa's (2001) initial mass function.

use std::ops::RangeInclusive;

// The system's maths library rounds differently from one platform to the next.
use libm::pow;
use spelt_kernels::random::Random;

use crate::{Cluster, Error, Result};

/// The solar masses at which the slope changes, and the slope α of dN/dm ∝ m^-α between them.
const KNEES: [f64; 4] = [0.01, 0.08, 0.5, f64::INFINITY];
const SLOPES: [f64; 3] = [0.3, 1.3, 2.3];

/// The stars between two knees.
struct Segment {
    /// 1 - α.
    power: f64,
    /// The masses at its ends, to that power.
    ends: [f64; 2],
    /// How many stars it has, up to a common factor.
    weight: f64,
}

fn segments(least: f64, most: f64) -> [Segment; 3] {
    let mut height = 1.0;
    std::array::from_fn(|k| {
        // The function is continuous at each knee.
        height *= if k > 0 { pow(KNEES[k], SLOPES[k] - SLOPES[k - 1]) } else { 1.0 };
        let power = 1.0 - SLOPES[k];
        let ends = [least, most].map(|mass| pow(mass.clamp(KNEES[k], KNEES[k + 1]), power));
        Segment { power, ends, weight: height * (ends[1] - ends[0]) / power }
    })
}

/// The mass that this share of the stars lies below.
fn quantile(segments: &[Segment; 3], share: f64) -> f64 {
    let mut rest = share * segments.iter().map(|segment| segment.weight).sum::<f64>();
    let mut mass = 0.0;
    for &Segment { power, ends: [low, high], weight } in segments {
        if weight > 0.0 && rest >= 0.0 {
            mass = pow(low + (high - low) * (rest / weight).min(1.0), 1.0 / power);
        }
        rest -= weight;
    }
    mass
}

impl Cluster {
    /// Gives the massive particles masses from Kroupa's function within `limits`, in solar masses, whatever
    /// their places. The masses are scaled to keep their total, and the cluster is moved to its new
    /// rest frame. Gives that total in solar masses. The same count gives the same masses.
    pub fn draw_kroupa_masses(&mut self, limits: RangeInclusive<f64>) -> Result<f64> {
        let (least, most) = limits.into_inner();
        Error::require(least >= KNEES[0], "the least mass", least, "at least 0.01 solar masses")?;
        Error::require(most > least, "the greatest mass", most, "finite and above the least")?;
        let (segments, mut random) = (segments(least, most), Random::new(1).stream(0));
        let masses: Vec<_> =
            self.massive().map(|_| quantile(&segments, random.sample(0.0..1.0))).collect();
        let (suns, total) = (masses.iter().sum::<f64>(), self.total_mass());
        for (particle, mass) in
            self.particles.iter_mut().filter(|particle| particle.mass > 0.0).zip(masses)
        {
            particle.mass = mass * total / suns;
        }
        self.move_to_rest_frame();
        Ok(suns)
    }
}
