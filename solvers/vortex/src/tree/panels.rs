//! The particles' velocity along straight panels, integrated exactly.

use std::f64::consts::TAU;

use spelt::Result;
use spelt::prelude::*;

use super::build::{Nodes, row};
use super::pairs::Opening;
use super::series::{self, Disc, ZERO};
use super::shape::Place;
use crate::Point;

/// A straight piece of a wall, with the fluid on its right.
#[portable]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Panel {
    /// Where it starts.
    pub from: Point,
    /// Where it ends.
    pub to: Point,
}

#[portable]
impl Panel {
    fn middle(self) -> Point {
        (self.from + self.to) * 0.5
    }

    /// ∫ f dz and ∫ (z - middle) f dz along it for a multipole, the second without a real multiple
    /// of its direction, which no moment depends on.
    fn integrals<const P: usize>(self, disc: Disc, moments: [Point; P]) -> [Point; 2] {
        let (from, to) = (self.from - disc.centre, self.to - disc.centre);
        // A particle on an end has no one angle to the panel; from its own line, that is zero.
        if from.norm_squared() == 0.0 || to.norm_squared() == 0.0 {
            return [ZERO; 2];
        }
        let ends = [from, to].map(|end| series::inverse(end));
        let log = (to * ends[0]).ln();
        let [start, end] =
            ends.map(|end| series::powers::<P>(Point::new(1.0, 0.0), end * disc.radius));
        let (mut plain, mut weighted) = (moments[0] * log, ZERO);
        for k in 1..P {
            plain += moments[k] * (start[k] - end[k]) * (1.0 / k as f64);
            weighted += moments[k]
                * if k == 1 { log } else { (start[k - 1] - end[k - 1]) * (1.0 / (k - 1) as f64) };
        }
        [plain, plain * (disc.centre - self.middle()) + weighted * disc.radius]
    }
}

pub fn moments<const P: usize>(
    nodes: &Nodes,
    opening: Opening,
    panels: &View<Panel>,
) -> Result<View<[f64; 2]>> {
    let (space, coreless) = (nodes.discs.space(), Opening { core: 0.0, ..opening });
    let mut moments = View::<[f64; 2]>::zeros(space, "panel moments", panels.len())?;
    parallel_for!(space, "panel moments", 0..panels.len(), |i| {
        let (panel, mut sums) = (panels[i], [ZERO; 2]);
        let length = (panel.to - panel.from).norm_squared().sqrt();
        let mut add = |terms: [Point; 2]| sums = [sums[0] + terms[0], sums[1] + terms[1]];
        nodes.shape.search(Place::ROOT, |place| {
            let disc = nodes.disc(place);
            let clearance = coreless.clearance(disc) + 0.5 * length;
            let is_far = clearance * clearance < (disc.centre - panel.middle()).norm_squared();
            if is_far {
                add(panel.integrals(disc, row::<P>(&nodes.moments, place.number())));
            } else if place.depth == nodes.shape.depth {
                for k in nodes.shape.members(place) {
                    let particle = nodes.particles[k];
                    let dot = Disc { centre: particle.position, radius: 0.0 };
                    add(panel.integrals(dot, [Point::new(particle.circulation, 0.0)]));
                }
            }
            !is_far
        });
        assert!(length > 0.0, "a panel's ends must be finite and apart");
        let along = sums[1] * series::inverse(panel.to - panel.from);
        moments[i] = [sums[0].im, along.im].map(|part| part / (TAU * length));
    })?;
    Ok(moments)
}
