//! Which nodes act on a node.
//!
//! Starting from the root against itself, the larger of two nodes is split until they are far enough
//! apart. Each node follows only those splits that lead to itself, so none waits for another, and no
//! list has to be sized in advance.

use spelt::prelude::*;

use super::build::Nodes;
use super::series::Disc;
use super::shape::Place;

/// When an expansion may stand for its particles.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Opening {
    /// The most that two nodes' radii may add up to, as a share of their distance.
    pub ratio: f64,
    /// The same for one node and a point, where the worst case comes up more often.
    pub point_ratio: f64,
    /// The radius of the particles' cores, inside which no expansion holds.
    pub core: f64,
}

#[portable]
impl Opening {
    fn parts(self, a: Disc, b: Disc) -> bool {
        let radii = a.radius + b.radius;
        let least = (radii * (1.0 / self.ratio)).max(radii + self.core);
        least * least < (a.centre - b.centre).norm_squared()
    }

    /// How far from the centre of `disc` a point must be.
    pub fn clearance(self, disc: Disc) -> f64 {
        (disc.radius * (1.0 / self.point_ratio)).max(disc.radius + self.core)
    }
}

/// The search for one node's partners, which can be stored and taken up again.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Partners {
    next: Place,
    is_over: bool,
    /// For each depth of the source, in four bits, the depth that the target's side has got to.
    depths: u64,
}

#[portable]
impl Partners {
    pub const ALL: Self = Self { next: Place::ROOT, is_over: false, depths: 0 };

    /// The next node whose multipole `target` takes, with true; or with false, the next that is too
    /// near for that, if `target` is a leaf.
    pub fn next(
        &mut self,
        nodes: &Nodes,
        opening: Opening,
        target: Place,
    ) -> Option<(Place, bool)> {
        let leaves = nodes.shape.depth;
        while !self.is_over {
            let source = self.next;
            let (disc, mut depth) =
                (nodes.disc(source), (self.depths >> (4 * source.depth)) as u32 & 15);
            let (is_far, is_smaller) = loop {
                let own = nodes.disc(target.ancestor(depth));
                let (is_far, is_smaller) =
                    (opening.parts(own, disc), source.depth == leaves || disc.radius <= own.radius);
                if is_far || !is_smaller || depth == target.depth {
                    break (is_far, is_smaller);
                }
                depth += 1;
            };
            if !is_far && !is_smaller {
                self.next = source.first_child();
                let shift = 4 * self.next.depth;
                self.depths = self.depths & !(15 << shift) | (depth as u64) << shift;
                continue;
            }
            let after = nodes.shape.after(source, 0);
            (self.next, self.is_over) = (after.unwrap_or(source), after.is_none());
            // Otherwise an ancestor has taken it, or the children will.
            if depth == target.depth && (is_far || depth == leaves) {
                return Some((source, is_far));
            }
        }
        None
    }
}
