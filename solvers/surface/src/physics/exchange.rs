//! Flow between the surface and a node of a pipe network.

use super::GRAVITY;
use super::manning::RegularRoot;
use super::number::smooth_step;

/// How far above the rim the opening is fully drowned, in metres.
const RIM_BAND: f64 = 0.05;
/// The difference of levels below which the orifice law is regularised, in metres.
const LEAST_FALL: f64 = 0.02;

/// The opening of a manhole or a gully.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orifice {
    /// The discharge coefficient.
    pub coefficient: f64,
    /// The area, in m².
    pub area: f64,
    /// The level of the node's floor.
    pub invert: f64,
    /// The level of its rim.
    pub rim: f64,
}

impl Orifice {
    /// The flow into the node, in m³/s, from water at the level `surface` that is `depth` deep.
    pub fn flow(&self, surface: f64, depth: f64, node_head: f64, dry_depth: f64) -> f64 {
        let drowned = ((surface.max(node_head) - self.rim) / RIM_BAND).clamp(0.0, 1.0);
        let area = self.area * (1.0 + drowned) * smooth_step(drowned);
        let drive = RegularRoot::new(LEAST_FALL).signed(surface - node_head);
        let supply = if surface > node_head { depth } else { node_head - self.invert };
        self.coefficient * area * (2.0 * GRAVITY).sqrt() * drive * smooth_step(supply / dry_depth)
    }
}
