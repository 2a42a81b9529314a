//! Which triangles are neighbours, and whether they make a mesh.

use rayon::prelude::*;

use super::{Mesh, NONE, dot};
use crate::{Error, Result};

/// In m²: a square of a micrometre.
const LEAST_AREA: f64 = 1e-12;

impl Mesh {
    pub(super) fn check_triangles(&self) -> Result<()> {
        let count = self.vertices.len();
        for (cell, corners) in self.triangles.iter().enumerate() {
            let cause = if let Some(vertex) = corners.iter().find(|&&v| v as usize >= count) {
                format!("names vertex {vertex}, but there are {count}, numbered from 0")
            } else if self.area(cell) < LEAST_AREA || self.is_sliver(cell) {
                "has no area: its corners lie on one line".to_owned()
            } else {
                continue;
            };
            return Err(Error::Triangle { cell, cause });
        }
        Ok(())
    }

    /// Whether its height is no more than the rounding of map coordinates could give it.
    fn is_sliver(&self, cell: usize) -> bool {
        let corners = self.corners(cell);
        let far = corners.iter().fold(0.0, |far: f64, c| far.max(c[0].abs()).max(c[1].abs()));
        self.reach(3 * cell) < 4.0 * f64::EPSILON * far
    }

    pub(super) fn find_twins(&self) -> Result<Vec<u32>> {
        let keyed = |slot| (self.ends(slot).map(|vertex| vertex as u32), slot as u32);
        let mut edges: Vec<_> = (0..3 * self.cell_count()).into_par_iter().map(keyed).collect();
        edges.par_sort_unstable();

        let mut twins = vec![NONE; edges.len()];
        for shared in edges.chunk_by(|a, b| a.0 == b.0) {
            // Of any three triangles on an edge, two lie on the same side.
            for (k, &(_, later)) in shared.iter().enumerate().take(3) {
                for &(_, earlier) in &shared[..k] {
                    self.check_opposite(earlier as usize, later as usize)?;
                    (twins[earlier as usize], twins[later as usize]) = (later, earlier);
                }
            }
        }
        Ok(twins)
    }

    fn check_opposite(&self, earlier: usize, later: usize) -> Result<()> {
        if dot(self.side(earlier).normal, self.side(later).normal) < 0.0 {
            return Ok(());
        }
        let apex = |slot: usize| self.triangles.as_flattened()[slot];
        let verb = if apex(earlier) == apex(later) { "repeats" } else { "overlaps" };
        Err(Error::Triangle { cell: later / 3, cause: format!("{verb} triangle {}", earlier / 3) })
    }
}
