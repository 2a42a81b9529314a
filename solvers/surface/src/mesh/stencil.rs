//! The level of the water at a vertex, from the cells round it.

use super::{Mesh, dot};

/// The cells round each vertex.
pub struct Stencils {
    starts: Vec<usize>,
    cells: Vec<u32>,
}

impl Stencils {
    pub fn new(mesh: &Mesh) -> Self {
        let corners = mesh.triangles().as_flattened();
        let mut starts = vec![0; mesh.vertices().len() + 1];
        corners.iter().for_each(|&vertex| starts[vertex as usize] += 1);
        (1..starts.len()).for_each(|k| starts[k] += starts[k - 1]);
        let mut cells = vec![0; corners.len()];
        for (slot, &vertex) in corners.iter().enumerate().rev() {
            starts[vertex as usize] -= 1;
            cells[starts[vertex as usize]] = (slot / 3) as u32;
        }
        Self { starts, cells }
    }

    pub fn cells(&self, vertex: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.cells[self.starts[vertex]..self.starts[vertex + 1]].iter().map(|&cell| cell as usize)
    }

    /// The cells with their weights, which sum to 1. They are the pseudo-Laplacian ones, which
    /// reproduce a plane, with the negative ones dropped. Two cells cannot fix a plane.
    pub fn weights(&self, mesh: &Mesh, vertex: usize) -> Vec<(usize, f64)> {
        let (cells, place) = (self.cells(vertex), mesh.vertices()[vertex]);
        let even = 1.0 / cells.len() as f64;
        let offset = |cell| [0, 1].map(|k| mesh.centroid(cell)[k] - place[k]);
        let [mut x, mut y, mut xx, mut xy, mut yy] = [0.0; 5];
        for [a, b] in cells.clone().map(offset) {
            [x, y, xx, xy, yy] = [x + a, y + b, xx + a * a, xy + a * b, yy + b * b];
        }
        let determinant = xx * yy - xy * xy;
        if cells.len() > 2 && determinant.abs() >= 1e-30 {
            let tilt = [xy * y - yy * x, xy * x - xx * y].map(|part| part * even / determinant);
            let weight = |cell| (even + dot(tilt, offset(cell))).max(0.0);
            let total: f64 = cells.clone().map(weight).sum();
            if total >= 1e-30 {
                return cells.map(|cell| (cell, weight(cell) / total)).collect();
            }
        }
        cells.map(|cell| (cell, even)).collect()
    }
}
