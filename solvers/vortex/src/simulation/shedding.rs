//! Turning the free sheets into particles.

use super::surface::Surface;
use crate::{Error, Point, Problem, Result, Vortex};

/// More in one step mean a run that has diverged, or a mistaken limit on their circulation.
const MOST_NEWBORNS: f64 = 1e7;

/// The particles of one step, in the order of their panels.
#[derive(Default)]
pub struct Newborns {
    /// Each with its convective velocity, which is the mean of those on the sheet's two sides.
    pub particles: Vec<(Vortex, Point)>,
    /// Where each panel's end in the list.
    pub ends: Vec<usize>,
}

/// `sheet` has γ⁰ and γ¹ of each panel.
pub fn shed(problem: &Problem, surface: &Surface, sheet: &[[f64; 2]]) -> Result<Newborns> {
    let mut newborns = Newborns::default();
    for ((panel, &[mean, change]), &velocity) in
        surface.panels.iter().zip(sheet).zip(&surface.velocities)
    {
        let (density, zero) = (|t: f64| mean + change * t, -mean / change);
        let cuts = if zero.abs() < 0.5 { &[-0.5, zero, 0.5][..] } else { &[-0.5, 0.5] };
        for part in cuts.windows(2) {
            let (start, width) = (part[0], part[1] - part[0]);
            let total = density(start + 0.5 * width) * width * panel.length();
            let count = (problem.per_panel as f64 * width)
                .max(total.abs() / problem.most_circulation)
                .ceil();
            if newborns.particles.len() as f64 + count > MOST_NEWBORNS {
                return Err(Error::Invalid(
                    "one step would shed over 1e7 particles: raise maxGamma, lower vortexPerPanel, or \
                     shorten dt if the run has diverged".to_owned(),
                ));
            }
            // Where a share of the circulation is reached, the density's square has gone that share too.
            let [first, last] = [part[0], part[1]].map(|t| density(t).abs());
            let cut = |k: usize| {
                let share = k as f64 / count;
                let sum =
                    first + (first * first + (last * last - first * first) * share).max(0.0).sqrt();
                start + width * share * if sum > 0.0 { (first + last) / sum } else { 1.0 }
            };
            newborns.particles.extend((0..count as usize).map(|k| {
                let t = 0.5 * (cut(k) + cut(k + 1));
                let position =
                    panel.middle() + panel.span() * t + panel.normal() * problem.birth_offset;
                (
                    Vortex { position, circulation: total / count },
                    velocity + panel.tangent() * (0.5 * density(t)),
                )
            }));
        }
        newborns.ends.push(newborns.particles.len());
    }
    Ok(newborns)
}
