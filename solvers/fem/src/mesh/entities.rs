//! The vertices, edges, faces and interior of a cell.
//!
//! Each has a *place* in a 3 × 3 × 3 lattice, with x fastest: along an axis it lies at the low end
//! (0), spans the cell (1) or lies at the high end (2). Corners are numbered likewise in 2 × 2 × 2.

use crate::basis::digits;

pub const NONE: u32 = u32::MAX;
/// The digit of an axis that an entity spans.
pub const SPANS: usize = 1;

pub fn place_of(digits: [usize; 3]) -> usize {
    digits[0] + 3 * digits[1] + 9 * digits[2]
}

/// For each place, a bit for each axis that its entity spans, and for each at whose high end it lies.
const MASKS: [(usize, usize); 27] = {
    let (mut masks, mut place) = ([(0, 0); 27], 1);
    while place < 27 {
        let (spanned, high) = masks[place / 3];
        masks[place] = (2 * spanned + place % 3 % 2, 2 * high + place % 3 / 2);
        place += 1;
    }
    masks
};

/// A bit for each axis that the entity at `place` spans.
pub fn spanned_by(place: usize) -> usize {
    MASKS[place].0
}

/// How many axes the entity at `place` spans.
pub fn rank_of(place: usize) -> usize {
    spanned_by(place).count_ones() as usize
}

/// The first corner of the entity at `place`.
pub fn origin_of(place: usize) -> usize {
    MASKS[place].1
}

pub fn corner_place(corner: usize) -> usize {
    place_of(digits(corner, 2).map(|bit| 2 * bit))
}

/// Face `2 axis + side`.
pub fn face_place(dim: usize, face: usize) -> usize {
    place_of(std::array::from_fn(|axis| match axis {
        _ if axis == face / 2 => 2 * (face % 2),
        _ => usize::from(axis < dim),
    }))
}

/// The corners of the entity at `place`, with its first axis fastest.
pub fn corners_at(place: usize) -> impl Iterator<Item = usize> + Clone {
    let (spanned, high) = MASKS[place];
    (0..8).filter(move |corner| corner & !spanned == high)
}

/// The place of the smallest entity of a cell that holds the entity at `place` of its `child`.
pub fn place_in_parent(place: usize, child: u8) -> usize {
    let (own, child) = (digits(place, 3), digits(child.into(), 2));
    place_of(std::array::from_fn(
        |axis| if own[axis] == 2 * child[axis] { own[axis] } else { SPANS },
    ))
}

/// An edge or a face, whichever cell it is seen from: its vertices in order, padded with `NONE`.
pub type Key = [u32; 4];

pub fn key_of(vertices: impl IntoIterator<Item = u32>) -> Key {
    let mut key = [NONE; 4];
    key.iter_mut().zip(vertices).for_each(|(slot, vertex)| *slot = vertex);
    key.sort_unstable();
    key
}

pub fn key_at(corners: &[u32; 8], place: usize) -> Key {
    key_of(corners_at(place).map(|corner| corners[corner]))
}

/// A number for each of some edges and faces. It keeps a short list for each vertex, and so runs
/// through memory in the order of the mesh, where a hash table would jump.
#[derive(Clone, Debug, Default)]
pub struct EntityMap {
    latest: Vec<u32>,
    entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
struct Entry {
    others: [u32; 3],
    earlier: u32,
    value: u32,
}

impl EntityMap {
    pub fn get(&self, [first, others @ ..]: Key) -> Option<u32> {
        let mut entry = self.entries.get(*self.latest.get(first as usize)? as usize)?;
        while entry.others != others {
            entry = self.entries.get(entry.earlier as usize)?;
        }
        Some(entry.value)
    }

    pub fn get_or_insert(&mut self, key: Key, value: impl FnOnce() -> u32) -> u32 {
        self.get(key).unwrap_or_else(|| {
            let ([first, others @ ..], value) = (key, value());
            if self.latest.len() <= first as usize {
                self.latest.resize(first as usize + 1, NONE);
            }
            let earlier =
                std::mem::replace(&mut self.latest[first as usize], self.entries.len() as u32);
            self.entries.push(Entry { others, earlier, value });
            value
        })
    }
}
