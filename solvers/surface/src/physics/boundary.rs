//! Flow across the outline of the mesh. Outward is positive.

use spelt::prelude::*;

use super::manning::{RegularRoot, Tangent, capacity};
use super::number::smooth_step;

/// Nothing crosses.
pub const WALL: u32 = 0;
/// Water leaves as on an endless slope.
pub const NORMAL_FLOW: u32 = 1;
/// The level outside is given.
pub const STAGE: u32 = 2;
/// The flow is given.
pub const FLOW: u32 = 3;
/// The flow follows from the level inside.
pub const RATING: u32 = 4;

/// One edge of the outline, with its present condition.
#[portable]
#[derive(Clone, Copy, Debug, Default)]
pub struct Edge {
    /// One of this module's constants.
    pub kind: u32,
    /// The cell inside.
    pub cell: u32,
    /// The first and the last point of its rating curve.
    pub curve: [u32; 2],
    /// The root of the slope, the stage, or the flow per metre, by its kind.
    pub value: f64,
    /// Its length.
    pub length: f64,
    /// Its distance from the cell's centroid.
    pub reach: f64,
    /// The cell's bed.
    pub bed: f64,
    /// The cell's 1 / n.
    pub smoothness: f64,
}

/// All edges of the outline.
#[portable]
pub struct Outline {
    /// The edges.
    pub edges: View<Edge>,
    /// The points of their rating curves: a level, and a flow per metre.
    pub curves: View<[f64; 2]>,
}

#[portable]
impl Outline {
    /// The diffusive wave's flow through `edge`, in m³/s. A given or rated outflow is not limited.
    pub fn outflow(&self, edge: Edge, depth: f64, root: RegularRoot) -> Tangent<f64> {
        let head = edge.bed + depth;
        let (unit, width) = match edge.kind {
            NORMAL_FLOW => (capacity(depth, edge.smoothness), edge.length * edge.value),
            STAGE => {
                let fall = head - edge.value;
                let upstream = if fall > 0.0 { depth } else { edge.value - edge.bed };
                let (carried, drive) = (capacity(upstream, edge.smoothness), root.of(fall.abs()));
                let deepening = if fall > 0.0 { carried.slope * drive.value } else { 0.0 };
                let value = (carried.value * drive.value).copysign(fall);
                let slope = carried.value * drive.slope + deepening;
                (Tangent { value, slope }, edge.length / edge.reach.sqrt())
            }
            FLOW => (Tangent { value: edge.value, slope: 0.0 }, edge.length),
            RATING => (self.rated(edge, head), edge.length),
            _ => (Tangent { value: 0.0, slope: 0.0 }, 0.0),
        };
        Tangent { value: width * unit.value, slope: width * unit.slope }
    }

    /// As [`outflow`](Self::outflow), but a given or rated outflow fades out below `dry_depth`.
    pub fn limited_outflow(
        &self,
        edge: Edge,
        depth: f64,
        root: RegularRoot,
        dry_depth: f64,
    ) -> Tangent<f64> {
        let (flow, wetness) = (self.outflow(edge, depth, root), depth / dry_depth);
        if edge.kind < FLOW || flow.value <= 0.0 || wetness >= 1.0 {
            return flow;
        }
        let share = smooth_step(wetness);
        let rise = 6.0 * wetness * (1.0 - wetness) / dry_depth;
        Tangent { value: share * flow.value, slope: share * flow.slope + rise * flow.value }
    }

    /// The flow per metre that the edge's curve gives at `head`. Beyond its ends it is constant.
    pub fn rated(&self, edge: Edge, head: f64) -> Tangent<f64> {
        let mut below = self.curves[edge.curve[0] as usize];
        if head > below[0] {
            for k in edge.curve[0] as usize..edge.curve[1] as usize {
                let above = self.curves[k + 1];
                if head < above[0] {
                    let slope = (above[1] - below[1]) / (above[0] - below[0]);
                    let value = below[1] + slope * (head - below[0]);
                    return Tangent { value, slope: slope.max(0.0) };
                }
                below = above;
            }
        }
        Tangent { value: below[1], slope: 0.0 }
    }
}
