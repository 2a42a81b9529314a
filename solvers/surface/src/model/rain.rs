//! From the rain at gauges to that on cells.

use rayon::prelude::*;

use super::{Model, Series};
use crate::mesh::{dot, norm};

/// The most gauges that a model can have.
pub const MAX_GAUGES: usize = 1000;

/// A record of rain.
#[derive(Clone, Debug, PartialEq)]
pub struct Gauge {
    /// Rates in m/s; each holds until the next.
    pub rates: Series,
    /// Where it stands. A gauge with no place counts only if none has one.
    pub place: Option<[f64; 2]>,
}

/// How rain varies between gauges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// Laplace's weights inside the gauges' hull, and inverse squared distances outside.
    NaturalNeighbour,
    /// The nearest gauge.
    Nearest,
    /// The mean of all gauges, everywhere.
    Mean,
}

/// The weights of the gauges for each cell.
pub struct RainMap {
    /// The gauges that count, with their places; empty for the mean of all.
    sites: Vec<(usize, [f64; 2])>,
    /// Empty for a cell outside the hull, where all gauges count and are weighed when needed.
    weights: Vec<Vec<(usize, f64)>>,
}

impl RainMap {
    pub fn new(Model { mesh, gauges, interpolation, .. }: &Model) -> Self {
        let placed = gauges.iter().enumerate().filter_map(|(k, gauge)| Some((k, gauge.place?)));
        let sites: Vec<_> = placed.collect();
        if *interpolation == Interpolation::Mean || sites.is_empty() || gauges.len() == 1 {
            return Self { sites: Vec::new(), weights: Vec::new() };
        }
        let weights = (0..mesh.cell_count()).into_par_iter().map(|cell| {
            let mut offsets: Vec<_> = offsets(&sites, mesh.centroid(cell)).collect();
            offsets.sort_by(|a, b| dot(a.1, a.1).total_cmp(&dot(b.1, b.1)));
            if *interpolation == Interpolation::Nearest || norm(offsets[0].1) < 1e-9 {
                return vec![(offsets[0].0, 1.0)];
            }
            laplace_weights(&offsets).unwrap_or_default()
        });
        Self { weights: weights.collect(), sites }
    }

    /// The rate on each cell at `time`.
    pub fn rates(&self, Model { mesh, gauges, .. }: &Model, time: f64) -> Vec<f64> {
        let rates: Vec<_> = gauges.iter().map(|gauge| gauge.rates.stepped(time)).collect();
        if self.sites.is_empty() {
            return vec![rates.iter().sum::<f64>() / rates.len().max(1) as f64; mesh.cell_count()];
        }
        let add = |[sum, total]: [f64; 2], (gauge, weight): (usize, f64)| {
            [sum + weight * rates[gauge], total + weight]
        };
        let rate = |(cell, weights): (usize, &Vec<_>)| {
            let [sum, total] = if weights.is_empty() {
                let all = offsets(&self.sites, mesh.centroid(cell));
                all.map(|(gauge, offset)| (gauge, 1.0 / dot(offset, offset))).fold([0.0; 2], add)
            } else {
                weights.iter().copied().fold([0.0; 2], add)
            };
            sum / total
        };
        self.weights.par_iter().enumerate().map(rate).collect()
    }
}

fn offsets(sites: &[(usize, [f64; 2])], from: [f64; 2]) -> impl Iterator<Item = (usize, [f64; 2])> {
    sites.iter().map(move |&(gauge, [x, y])| (gauge, [x - from[0], y - from[1]]))
}

/// For each neighbour of the origin, their shared Voronoi edge over their distance. There are none
/// if an edge is endless, as it is outside the hull. With the nearest first, most edges vanish early.
fn laplace_weights(offsets: &[(usize, [f64; 2])]) -> Option<Vec<(usize, f64)>> {
    let mut weights = Vec::new();
    for &(gauge, own) in offsets {
        // The bisector is own / 2 + t (-own.y, own.x), so a span of t is the weight itself.
        let (mut from, mut to) = (f64::NEG_INFINITY, f64::INFINITY);
        let survives = offsets.iter().all(|&(_, other)| {
            let pace = dot([-own[1], own[0]], other);
            let room = 0.5 * (dot(other, other) - dot(own, other));
            if pace > 0.0 {
                to = to.min(room / pace);
            } else if pace < 0.0 {
                from = from.max(room / pace);
            }
            from < to && (pace != 0.0 || room >= 0.0)
        });
        if survives {
            weights.push((gauge, Some(to - from).filter(|span| span.is_finite())?));
        }
    }
    Some(weights)
}
