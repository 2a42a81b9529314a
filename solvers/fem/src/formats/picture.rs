//! A picture of a solution.

use std::path::Path;

use spelt_io::plot::{Axis, Colours, Field, Figure, Panel};

use super::Plot;
use crate::error::Result;

/// The edges of a hexahedron whose corners are in VTK's order.
const EDGES: [[usize; 2]; 12] = [
    [0, 1],
    [1, 2],
    [2, 3],
    [3, 0],
    [4, 5],
    [5, 6],
    [6, 7],
    [7, 4],
    [0, 4],
    [1, 5],
    [2, 6],
    [3, 7],
];

/// x, y and the value.
type Corner = [f64; 3];

impl Plot {
    /// Draws the first component as a PNG: in 3D, on the plane halfway up.
    pub fn save_picture(&self, path: &Path) -> Result<()> {
        let heights = self.points.iter().map(|point| point[2]);
        let level =
            0.5 * (heights.clone().fold(f64::MAX, f64::min) + heights.fold(f64::MIN, f64::max));
        let outlines = self.connectivity.chunks(1 << self.dim).map(|cell| match self.dim {
            2 => cell.iter().map(|&point| self.corner(point)).collect(),
            _ => self.section(cell, level),
        });
        let triangles = outlines.flat_map(|outline: Vec<_>| {
            (2..outline.len()).map(move |k| {
                let corners = [outline[0], outline[k - 1], outline[k]];
                (
                    corners.map(|[x, y, _]| [x, y]),
                    corners.iter().map(|corner| corner[2] / 3.0).sum(),
                )
            })
        });
        let title = if self.dim == 2 { String::new() } else { format!("z = {level:.3}") };
        let panel = Panel::new(title, Axis::linear("x"), Axis::linear("y"));
        Ok(Figure::new("Solution")
            .panel(panel.field(Field::new("u", Colours::Viridis).triangles(triangles)))
            .save(path)?)
    }

    fn corner(&self, point: u32) -> Corner {
        let [x, y, _] = self.points[point as usize];
        [x, y, self.components[0][point as usize]]
    }

    /// The polygon in which a plane cuts a cell.
    fn section(&self, cell: &[u32], level: f64) -> Vec<Corner> {
        let crossing = |edge: &[usize; 2]| {
            let [a, b] = edge.map(|end| self.points[cell[end] as usize][2] - level);
            let [from, to] = edge.map(|end| self.corner(cell[end]));
            ((a < 0.0) != (b < 0.0))
                .then(|| [0, 1, 2].map(|k| from[k] + a / (a - b) * (to[k] - from[k])))
        };
        let mut outline: Vec<_> = EDGES.iter().filter_map(crossing).collect();
        let [x, y] = [0, 1]
            .map(|k| outline.iter().map(|corner| corner[k]).sum::<f64>() / outline.len() as f64);
        let angle = |corner: &Corner| (corner[1] - y).atan2(corner[0] - x);
        outline.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
        outline
    }
}
