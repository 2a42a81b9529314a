//! A bounding-volume tree.

use spelt::prelude::*;
use spelt::{Error, Result};

use super::Bounds;

const BRANCH: u32 = u32::MAX;

#[portable]
#[derive(Clone, Copy, Debug)]
struct Node {
    bounds: Bounds,
    /// The first node that is not below this one, so that a search needs no stack.
    after: u32,
    item: u32,
}

/// Boxes in a balanced tree, which the host builds once and kernels search.
///
/// ```
/// use spelt::prelude::*;
/// use spelt_kernels::Vec3;
/// use spelt_kernels::spatial::{Bounds, Tree};
///
/// let space = ExecSpace::auto()?;
/// let boxes = [0.0, 1.0, 5.0].map(|x| Bounds::around(Vec3::splat(x), 1.0));
/// let tree = Tree::new(&space, &boxes)?;
/// let found = parallel_reduce!(space, 0..1, Sum, |_| {
///     let mut found = 0;
///     tree.for_each_meeting(Bounds::around(Vec3::splat(0.5), 0.0), |_| found += 1);
///     found
/// })?;
/// assert_eq!(found, 2);
/// # Ok::<(), spelt::Error>(())
/// ```
#[portable]
pub struct Tree {
    /// Each comes before those below it.
    nodes: View<Node>,
}

impl Tree {
    /// The tree of `boxes`, halved at the median along the longest axis.
    pub fn new(space: &ExecSpace, boxes: &[Bounds]) -> Result<Self> {
        let Ok(count) = i32::try_from(boxes.len()) else {
            return Err(Error::Invalid("a tree holds fewer than 2^31 boxes".to_owned()));
        };
        let (mut items, mut nodes) = (Vec::from_iter(0..count as u32), Vec::new());
        if count > 0 {
            grow(boxes, &mut items, &mut nodes);
        }
        Ok(Self { nodes: View::from_slice(space, "tree", &nodes)? })
    }
}

fn grow(boxes: &[Bounds], items: &mut [u32], nodes: &mut Vec<Node>) {
    let after = (nodes.len() + 2 * items.len() - 1) as u32;
    let bounds = items.iter().fold(Bounds::EMPTY, |all, &item| all.join(boxes[item as usize]));
    if let [item] = *items {
        return nodes.push(Node { bounds, after, item });
    }
    nodes.push(Node { bounds, after, item: BRANCH });
    let size = bounds.size().to_array();
    let axis = (0..3).max_by(|&a, &b| size[a].total_cmp(&size[b])).unwrap_or(0);
    let along = |item: u32| boxes[item as usize].centre().to_array()[axis];
    items.sort_unstable_by(|&a, &b| along(a).total_cmp(&along(b)).then(a.cmp(&b)));
    let (low, high) = items.split_at_mut(items.len() / 2);
    grow(boxes, low, nodes);
    grow(boxes, high, nodes);
}

#[portable]
impl Tree {
    /// In portable code, calls `visit` with the index of each box that meets `bounds`.
    pub fn for_each_meeting(&self, bounds: Bounds, mut visit: impl FnMut(usize)) {
        let mut at = 0;
        while at < self.nodes.len() {
            let node = self.nodes[at];
            let is_met = node.bounds.meets(bounds);
            if is_met && node.item != BRANCH {
                visit(node.item as usize);
            }
            at = if is_met { at + 1 } else { node.after as usize };
        }
    }
}
