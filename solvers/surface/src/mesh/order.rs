//! The order in which kernels keep cells.

use rayon::prelude::*;

use super::Mesh;

/// A renumbering in which things that are close on the ground are close in memory.
#[derive(Clone, Debug)]
pub struct Order {
    items: Vec<u32>,
    places: Vec<u32>,
}

impl Order {
    /// The cells of `mesh` along a Z-order curve, however they were numbered.
    pub(crate) fn of_cells(mesh: &Mesh) -> Self {
        let cells = (0..mesh.cell_count()).into_par_iter();
        let points: Vec<_> = cells.map(|cell| mesh.centroid(cell)).collect();
        let low = [0, 1].map(|k| points.iter().map(|point| point[k]).fold(f64::MAX, f64::min));
        let span = points.iter().map(|p| (p[0] - low[0]).max(p[1] - low[1])).fold(1e-9, f64::max);
        let key = |point: &[f64; 2]| {
            let [x, y] = [0, 1].map(|k| ((point[k] - low[k]) / span * f64::from(u32::MAX)) as u32);
            spread_bits(x) | spread_bits(y) << 1
        };
        Self::by_keys(points.par_iter().map(key).collect())
    }

    /// Its vertices, as their first cells come in `cells`.
    pub(crate) fn of_vertices(mesh: &Mesh, cells: &Self) -> Self {
        let mut firsts = vec![u64::MAX; mesh.vertices().len()];
        for (place, &cell) in cells.items.iter().enumerate().rev() {
            mesh.triangles()[cell as usize].iter().for_each(|&v| firsts[v as usize] = place as u64);
        }
        Self::by_keys(firsts)
    }

    fn by_keys(keys: Vec<u64>) -> Self {
        let mut keyed: Vec<(_, u32)> = keys.into_iter().zip(0..).collect();
        keyed.par_sort_unstable();

        let items: Vec<_> = keyed.into_iter().map(|(_, item)| item).collect();
        let mut places = vec![0; items.len()];
        for (place, &item) in (0..).zip(&items) {
            places[item as usize] = place;
        }
        Self { items, places }
    }

    /// The mesh's index of what is kept at `place`.
    pub fn item(&self, place: usize) -> usize {
        self.items[place] as usize
    }

    /// Where the mesh's `item` is kept.
    pub fn place(&self, item: usize) -> usize {
        self.places[item] as usize
    }

    /// What `value` gives for each of the mesh's indices, in this order.
    pub fn arrange<T: Send>(&self, value: impl Fn(usize) -> T + Sync) -> Vec<T> {
        self.items.par_iter().map(|&item| value(item as usize)).collect()
    }

    /// `values`, which are in this order, in the mesh's.
    pub fn restore<T: Copy + Send + Sync>(&self, values: &[T]) -> Vec<T> {
        self.places.par_iter().map(|&place| values[place as usize]).collect()
    }
}

/// Moves bit k to bit 2k.
fn spread_bits(bits: u32) -> u64 {
    [16, 8, 4, 2, 1]
        .into_iter()
        .fold(bits.into(), |bits: u64, by| (bits | bits << by) & (u64::MAX / ((1 << by) + 1)))
}
