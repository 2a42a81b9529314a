//! The shape of the tree, which follows from the number of particles alone.
//!
//! The particles are sorted along a Hilbert curve, so that any run of them is compact. A leaf is a
//! run of 32, and a parent has four children. The nodes' sizes thus adapt to the density, while
//! every leaf fills a GPU's subgroup or four of a CPU's packs.

use std::ops::Range;

use spelt::prelude::*;

pub const LEAF: usize = 32;
pub const CHILDREN: usize = 4;

/// A node, by its place in its level.
#[portable]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub depth: u32,
    pub index: u32,
}

#[portable]
impl Place {
    pub const ROOT: Self = Self { depth: 0, index: 0 };

    /// Levels are stored one after another, as if each were full.
    pub fn number(self) -> usize {
        ((0x5555_5555 & ((1u32 << (2 * self.depth)) - 1)) + self.index) as usize
    }

    pub fn first_child(self) -> Self {
        Self { depth: self.depth + 1, index: self.index << 2 }
    }

    pub fn ancestor(self, depth: u32) -> Self {
        Self { depth, index: self.index >> (2 * (self.depth - depth)) }
    }
}

#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub particles: usize,
    /// That of the leaves, at most 13.
    pub depth: u32,
}

impl Shape {
    pub fn new(particles: usize) -> Self {
        Self { particles, depth: particles.div_ceil(LEAF).next_power_of_two().ilog2().div_ceil(2) }
    }

    /// The numbers of the nodes at `depth` that hold particles.
    pub fn level(self, depth: u32) -> Range<usize> {
        let first = Place { depth, index: 0 }.number();
        first..first + self.particles.div_ceil(self.span(depth))
    }

    pub fn nodes(self) -> usize {
        self.level(self.depth).end
    }
}

#[portable]
impl Shape {
    fn span(self, depth: u32) -> usize {
        LEAF << (2 * (self.depth - depth))
    }

    /// The node that has this number.
    pub fn place(self, number: usize) -> Place {
        let depth = (3 * number as u32 + 1).ilog2() / 2;
        Place { depth, index: (number - Place { depth, index: 0 }.number()) as u32 }
    }

    pub fn leaf_of(self, particle: usize) -> Place {
        Place { depth: self.depth, index: (particle / LEAF) as u32 }
    }

    /// Its particles; none for a node past the end of its level.
    pub fn members(self, place: Place) -> Range<usize> {
        let first = place.index as usize * self.span(place.depth);
        first.min(self.particles)..(first + self.span(place.depth)).min(self.particles)
    }

    pub fn exists(self, place: Place) -> bool {
        place.index as usize * self.span(place.depth) < self.particles
    }

    /// The node that a search of a subtree at the depth `top` comes to after all below `place`.
    pub fn after(self, place: Place, top: u32) -> Option<Place> {
        let index = place.index + 1;
        let climb = (index.trailing_zeros() / 2).min(place.depth - top);
        let next = Place { depth: place.depth - climb, index: index >> (2 * climb) };
        if next.depth > top && self.exists(next) { Some(next) } else { None }
    }

    /// Visits `top`, and the children of each node for which `visit` gives true.
    pub fn search(self, top: Place, mut visit: impl FnMut(Place) -> bool) {
        let mut next = if self.exists(top) { Some(top) } else { None };
        while let Some(place) = next {
            let opens = visit(place) && place.depth < self.depth;
            next = if opens { Some(place.first_child()) } else { self.after(place, top.depth) };
        }
    }
}
