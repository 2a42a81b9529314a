//! A model from an elevation grid.

use super::Grid;
use crate::{Boundary, Mesh, Model, Opening, Result};

/// The slope down which water leaves where the ground at the edge is level or rises.
const LEAST_SLOPE: f64 = 0.001;

/// A column and a row, which may lie outside the grid.
type Place = [isize; 2];

/// The corners of a pixel's two triangles, from its north-west one. The diagonals alternate, so
/// that they favour no direction. Edges 1 and 2 of each are sides of the pixel.
const HALVES: [[[Place; 3]; 2]; 2] = [
    [[[0, 1], [1, 1], [0, 0]], [[1, 0], [0, 0], [1, 1]]],
    [[[0, 0], [0, 1], [1, 0]], [[1, 1], [1, 0], [0, 1]]],
];

fn add(a: Place, b: Place) -> Place {
    [a[0] + b[0], a[1] + b[1]]
}

impl Grid {
    /// A dry model with two triangles for each pixel that has data, and no rain yet.
    ///
    /// It drains across the grid's edges, and into any gap in the data that reaches them. Gaps that
    /// data surround, such as buildings, have walls.
    pub fn model(&self, manning: f64) -> Result<Model> {
        let mut numbers = vec![u32::MAX; (self.columns + 1) * (self.rows + 1)];
        let (mut vertices, mut triangles, mut bed, mut openings) = (vec![], vec![], vec![], vec![]);
        let outside = self.outside();
        for pixel in self.pixels() {
            let (place, level) = (self.place(pixel), self.levels[pixel]);
            let tilt = [[1, 0], [0, 1]].map(|axis| self.tilt(place, axis));
            for corners in HALVES[((place[0] + place[1]) % 2) as usize] {
                for edge in [1, 2] {
                    let ends = add(corners[0], corners[3 - edge]);
                    let outward = add(ends, [-1, -1]);
                    if self.pixel(add(place, outward)).is_none_or(|beyond| outside[beyond]) {
                        let inner = self.level(add(place, outward.map(|k| -k))).unwrap_or(level);
                        let slope = (inner - level) / self.spacing[usize::from(outward[0] == 0)];
                        let boundary = Boundary::NormalFlow(slope.clamp(LEAST_SLOPE, 1.0));
                        openings.push(Opening {
                            slot: 3 * triangles.len() + edge,
                            boundary,
                            group: None,
                        });
                    }
                }
                triangles.push(corners.map(|corner| {
                    let [i, j] = add(place, corner);
                    let number = &mut numbers[j as usize * (self.columns + 1) + i as usize];
                    if *number == u32::MAX {
                        *number = vertices.len() as u32;
                        vertices.push(self.vertex([i, j]));
                    }
                    *number
                }));
                // The centroid lies a sixth of the pixel towards the right angle, on each axis.
                let towards = |k: usize| tilt[k] * (2 * corners[0][k] - 1) as f64 / 6.0;
                bed.push(level + towards(0) + towards(1));
            }
        }
        let roughness = vec![manning; bed.len()];
        let mut model = Model::new(Mesh::new(vertices, triangles, roughness)?.with_bed(bed)?);
        // A grid asks for no standing film.
        (model.openings, model.options.moving_depth) = (openings, 0.0);
        Ok(model)
    }

    fn place(&self, pixel: usize) -> Place {
        [(pixel % self.columns) as isize, (pixel / self.columns) as isize]
    }

    fn pixel(&self, place: Place) -> Option<usize> {
        let [i, j] = place.map(|k| k as usize);
        (i < self.columns && j < self.rows).then(|| j * self.columns + i)
    }

    fn level(&self, place: Place) -> Option<f64> {
        Some(self.levels[self.pixel(place)?]).filter(|level| !level.is_nan())
    }

    /// The rise across a pixel: the gentler of those on its two sides, and none at a crest or in a
    /// ditch. So a plane stays a plane, and a wall of one pixel keeps its height.
    fn tilt(&self, place: Place, axis: Place) -> f64 {
        let level = |by: isize| self.level(add(place, axis.map(|k| k * by)));
        match [0, 1].map(|k| Some(level(k)? - level(k - 1)?)) {
            [Some(a), Some(b)] => gentler(a, b),
            [Some(rise), None] => {
                level(-2).zip(level(-1)).map_or(0.0, |(a, b)| gentler(rise, b - a))
            }
            [None, Some(rise)] => level(1).zip(level(2)).map_or(0.0, |(a, b)| gentler(rise, b - a)),
            [None, None] => 0.0,
        }
    }

    /// The north-west corner of a pixel. Its height is for display alone.
    fn vertex(&self, place: Place) -> [f64; 3] {
        let around = [[0, 0], [-1, 0], [0, -1], [-1, -1]].map(|by| self.level(add(place, by)));
        let level = around.iter().flatten().sum::<f64>() / around.iter().flatten().count() as f64;
        let steps = [place[0], self.rows as isize - place[1]];
        let [x, y] = [0, 1].map(|k| self.corner[k] + steps[k] as f64 * self.spacing[k]);
        [x, y, level]
    }

    /// Which pixels lie in a gap that reaches the edge of the grid.
    fn outside(&self) -> Vec<bool> {
        let around = |pixel| {
            [[1, 0], [-1, 0], [0, 1], [0, -1]].map(|by| self.pixel(add(self.place(pixel), by)))
        };
        let mut outside = vec![false; self.levels.len()];
        let mut front: Vec<_> =
            (0..outside.len()).filter(|&pixel| around(pixel).contains(&None)).collect();
        while let Some(pixel) = front.pop() {
            if self.levels[pixel].is_nan() && !std::mem::replace(&mut outside[pixel], true) {
                front.extend(around(pixel).into_iter().flatten());
            }
        }
        outside
    }
}

fn gentler(a: f64, b: f64) -> f64 {
    a.clamp(b.min(0.0), b.max(0.0))
}
