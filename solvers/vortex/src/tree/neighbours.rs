//! The sums over a particle's neighbours, which are exact.

use spelt::Result;
use spelt::prelude::*;

use super::build::Nodes;
use super::series::splat;
use super::shape::Place;
use crate::Point;

/// What stands for the square distance of a neighbour that is missing.
const MISSING: f64 = 1e5;
/// Diffusion reaches so many spacings.
const REACH: f64 = 8.0;
/// Particles nearer than this have no direction from each other.
const TOUCHING: f64 = 1e-10;

/// ε* of each particle, in the tree's order.
pub fn spacings(nodes: &Nodes) -> Result<View<f64>> {
    let (space, count) = (nodes.discs.space(), nodes.shape.particles);
    let mut spacings = View::<f64>::zeros(space, "spacings", count)?;
    parallel_for!(space, "spacings", Simd(0..count), |pack| {
        let (own, points) = (nodes.shape.leaf_of(pack.start()), nodes.positions(pack));
        let (zero, none) = (Lanes::splat(0.0), Lanes::splat(f64::INFINITY));
        let mut nearest = [none; 3];
        // Outwards from its own leaf, so that the bound is tight before the large nodes come.
        let mut visit = |place: Place| {
            let (disc, gap) = (nodes.disc(place), nodes.frames[place.number()].gap(points));
            let is_heap = Lanes::splat(disc.radius == 0.0) & gap.is_equal(zero);
            let is_wanted = (gap.is_less(nearest[2]) & !is_heap).is_any();
            if is_wanted && place.depth == nodes.shape.depth {
                for k in nodes.shape.members(place) {
                    let squared = (points - splat(nodes.particles[k].position)).norm_squared();
                    let mut new = Lanes::select(squared.is_equal(zero), none, squared);
                    nearest = nearest.map(|old| {
                        let is_nearer = new.is_less(old);
                        let kept = Lanes::select(is_nearer, new, old);
                        new = Lanes::select(is_nearer, old, new);
                        kept
                    });
                }
            }
            is_wanted
        };
        for step in 0..3 * own.depth + 1 {
            let ancestor = own.ancestor(own.depth - step.saturating_sub(1) / 3);
            let sibling = if step == 0 { 0 } else { (step - 1) % 3 + 1 };
            nodes.shape.search(Place { index: ancestor.index ^ sibling, ..ancestor }, |place| {
                visit(place)
            });
        }
        let [a, b, c] = nearest
            .map(|squared| Lanes::select(squared.is_less(none), squared, Lanes::splat(MISSING)));
        spacings.store_lanes(pack, ((a + b + c) / 3.0).sqrt());
    })?;
    Ok(spacings)
}

/// I1 and the two parts of I2 in three rows, for lengths in the tree's order.
pub fn diffusion(nodes: &Nodes, spacings: &View<f64>, floor: f64) -> Result<View<f64, 2>> {
    let (space, count) = (nodes.discs.space(), nodes.shape.particles);
    let mut sums = View::<f64, 2>::zeros(space, "diffusion sums", [3, count])?;
    parallel_for!(space, "diffusion sums", Simd(0..count), |pack| {
        let (points, length) =
            (nodes.positions(pack), spacings.load_lanes(pack).max(Lanes::splat(floor)));
        let (zero, limit, decay) =
            (Lanes::splat(0.0), length * length * (REACH * REACH), -length.recip());
        let (mut plain, mut directed) = (zero, Point::new(zero, zero));
        nodes.shape.search(Place::ROOT, |place| {
            let is_wanted = nodes.frames[place.number()].gap(points).is_less(limit).is_any();
            if is_wanted && place.depth == nodes.shape.depth {
                for k in nodes.shape.members(place) {
                    let source = nodes.particles[k];
                    let offset = points - splat(source.position);
                    let squared = offset.norm_squared();
                    let counts =
                        squared.is_less(limit) & Lanes::splat(TOUCHING * TOUCHING).is_less(squared);
                    if counts.is_any() {
                        let inverse =
                            Lanes::select(counts, squared, Lanes::splat(1.0)).fast_rsqrt();
                        let weight = Lanes::select(
                            counts,
                            (squared * inverse * decay).exp() * source.circulation,
                            zero,
                        );
                        plain += weight;
                        directed += offset * (weight * inverse);
                    }
                }
            }
            is_wanted
        });
        sums.store_lanes((0, pack), plain);
        sums.store_lanes((1, pack), directed.re);
        sums.store_lanes((2, pack), directed.im);
    })?;
    Ok(sums)
}
