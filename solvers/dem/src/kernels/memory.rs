//! The history of contacts, on its way from one set of lists to the next, or to a checkpoint.

use spelt::Result;
use spelt::prelude::*;
use spelt_kernels::Vec3;
use spelt_kernels::algorithms::exclusive_scan;

use super::Anchors;
use crate::geometry::Link;

#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Record<T> {
    /// The other grain's serial number or the piece of wall, the probe, and the triangle.
    pub key: [u32; 3],
    /// A spring's stretch, or an impulse.
    pub contact: Vec3<T>,
    /// The torque or angular impulse against rolling.
    pub roll: Vec3<T>,
    /// Whether the impulse is that of a collision.
    pub is_impact: bool,
}

#[portable]
pub struct Memory<T> {
    /// Where the records of each grain start, and where the last one's end.
    pub starts: View<u32>,
    pub records: View<Record<T>>,
}

impl<T: Float> Memory<T> {
    /// Room for `counts` records for each grain, and the offsets through which to write them. The
    /// last count is a spare.
    pub fn with_counts(mut counts: View<u32>) -> Result<(Self, Offsets)> {
        exclusive_scan(&mut counts, Sum)?;
        let total = counts.subview(counts.len() - 1)?.get()? as usize;
        let (offsets, records) =
            (Offsets::new(&counts, total)?, View::zeros(counts.space(), "history", total)?);
        Ok((Self { starts: counts, records }, offsets))
    }
}

#[portable]
impl<T: Float> Memory<T> {
    /// Zeros for a contact or a grain that is new.
    pub fn recall(&self, grain: usize, key: [u32; 3]) -> Record<T> {
        let last = self.starts.len() - 1;
        for at in self.starts[grain.min(last)]..self.starts[(grain + 1).min(last)] {
            let known = self.records[at as usize].key;
            if known[0] == key[0] && known[1] == key[1] && known[2] == key[2] {
                return self.records[at as usize];
            }
        }
        Record { key, contact: Vec3::ZERO, roll: Vec3::ZERO, is_impact: false }
    }
}

#[portable]
impl Anchors {
    pub fn key(&self, link: Link) -> [u32; 3] {
        let other =
            if link.is_wall() { link.other } else { self.places[link.other as usize].serial };
        [other, link.probe, link.triangle]
    }
}

#[portable]
pub fn is_zero<T: Float>(vector: Vec3<T>) -> bool {
    vector.x == T::ZERO && vector.y == T::ZERO && vector.z == T::ZERO
}
