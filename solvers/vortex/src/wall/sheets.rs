//! The velocity that the walls' sheets induce, by multipoles of runs of panels.

use std::f64::consts::TAU;

use spelt::Result;
use spelt::prelude::*;

use super::Walls;
use crate::Point;
use crate::plane::{ZERO, inverse, mul_add, product};

/// A node's multipole serves from this many radii away.
const CLEARANCE: f64 = 3.0;

/// A sheet on each panel.
#[portable]
pub struct Sheets {
    /// q - iγ: its mean, and its change from end to end.
    densities: View<[Point; 2]>,
    terms: Const<usize>,
    /// For each node, ∫ (q - iγ) ((z - centre) / radius)^k ds / 2π.
    moments: View<Point, 2>,
}

impl Sheets {
    pub fn new(walls: &Walls, densities: &[[Point; 2]], tolerance: f64) -> Result<Self> {
        let (space, count) = (walls.panels.space(), walls.nodes.len());
        let terms = Const::new((-tolerance.ln() / CLEARANCE.ln()).ceil() as usize + 1);
        let densities = View::from_slice(space, "sheets", densities)?;
        let mut moments = View::<Point, 2>::zeros(space, "sheets' multipoles", [count, *terms])?;
        parallel_for!(space, "sheets' multipoles", Teams::new(count), |team| {
            let mut sums = team.scratch::<Point>(*terms);
            let node = walls.nodes[team.rank()];
            team.reduce_rows(&mut sums, (node.end - node.start) as usize, Sum, |[k, column]| {
                let j = node.start as usize + column;
                let (panel, [mean, change]) = (walls.panels[j], densities[j]);
                let [from, to] =
                    [panel.from, panel.to].map(|end| (end - node.centre) * (1.0 / node.radius));
                let (start, end, across) =
                    (from.powi(k as i32 + 1), to.powi(k as i32 + 1), inverse(to - from));
                let plain = (end - start) * across * (1.0 / (k + 1) as f64);
                let raised = (end * to - start * from) * across * (1.0 / (k + 2) as f64);
                let weighted = (raised - (from + to) * plain * 0.5) * across;
                (mean * plain + change * weighted) * (panel.length() / TAU)
            });
            team.for_each(0..*terms, |k| moments[[team.rank(), k]] = sums[k]);
        })?;
        Ok(Self { densities, terms, moments })
    }
}

#[portable]
impl Sheets {
    pub fn velocity(&self, walls: &Walls, point: Point) -> Point {
        let (mut place, mut far, mut near) = (0, ZERO, ZERO);
        while let Some(leaf) = walls.next(&mut place, |number, node| {
            let is_near = node.is_within(point, (CLEARANCE - 1.0) * node.radius);
            if !is_near {
                let (outside, mut sum) = (inverse(point - node.centre), ZERO);
                for k in (0..*self.terms.get()).rev() {
                    sum = mul_add(sum, outside * node.radius, self.moments[[number, k]]);
                }
                far += product(sum, outside);
            }
            is_near
        }) {
            for j in leaf {
                near += walls.panels[j].induced(self.densities[j], point);
            }
        }
        (far + near).conj()
    }
}
