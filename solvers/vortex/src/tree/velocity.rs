//! The velocity at the particles, and at other points.

use std::f64::consts::TAU;

use spelt::Result;
use spelt::prelude::*;

use super::build::{Nodes, row};
use super::pairs::{Opening, Partners};
use super::series::{self, ZERO, splat};
use super::shape::{CHILDREN, Place};
use crate::{Point, Vortex};

/// How many of its near nodes a leaf keeps. It searches for any others again.
const KEPT_NEAR: usize = 32;
/// The least ε², so that a particle's own term is zero times a finite number.
const LEAST_CORE: f64 = 1e-200;

type Points = Point<Lanes<f64>>;

/// What the far field leaves for the particles.
struct FarField {
    locals: View<Point, 2>,
    near: View<Place, 2>,
    /// For each node, how many are kept, and where the search was then.
    rest: View<(u32, Partners)>,
}

fn far_field<const P: usize>(nodes: &Nodes, opening: Opening) -> Result<FarField> {
    let (space, shape) = (nodes.discs.space(), nodes.shape);
    let mut locals = View::<Point, 2>::zeros(space, "local expansions", [shape.nodes(), P])?;
    let mut near = View::<Place, 2>::zeros(space, "near nodes", [shape.nodes(), KEPT_NEAR])?;
    let mut rest = View::<(u32, Partners)>::zeros(space, "searches", shape.nodes())?;
    parallel_for!(space, "far field", 0..shape.nodes(), |number| {
        let target = shape.place(number);
        if shape.exists(target) {
            let (mut partners, mut local, mut kept) =
                (Partners::ALL, [ZERO; P], (0, Partners::ALL));
            while let Some((source, is_far)) = partners.next(nodes, opening, target) {
                if is_far {
                    let moments = row(&nodes.moments, source.number());
                    local =
                        series::translate(local, nodes.disc(target), moments, nodes.disc(source));
                }
                if (kept.0 as usize) < KEPT_NEAR {
                    near[[number, kept.0 as usize]] = source;
                    kept = (kept.0 + u32::from(!is_far), partners);
                }
            }
            rest[number] = (kept.0, if (kept.0 as usize) < KEPT_NEAR { partners } else { kept.1 });
            for k in 0..P {
                locals[[number, k]] = local[k];
            }
        }
    })?;
    for depth in 1..=shape.depth {
        let (above, level) = (shape.level(depth - 1), shape.level(depth));
        let (parents, parent_discs) =
            (locals.slice((above.clone(), ..))?, nodes.discs.slice(above)?);
        let (mut own, discs) = (locals.slice_mut((level.clone(), ..))?, nodes.discs.slice(level)?);
        parallel_for!(space, "hand down", 0..discs.len(), |i| {
            let terms = series::lower::<P>(
                row(&parents, i / CHILDREN),
                parent_discs[i / CHILDREN],
                discs[i],
            );
            for k in 0..P {
                own[[i, k]] += terms[k];
            }
        })?;
    }
    Ok(FarField { locals, near, rest })
}

/// `sum` plus the conjugate of one particle's term.
#[portable]
fn add_particle(sum: Points, points: Points, source: Vortex, core: f64) -> Points {
    let offset = points - splat(source.position);
    let squared = offset.re.mul_add(offset.re, offset.im * offset.im);
    let least = Lanes::splat((core * core).max(LEAST_CORE));
    let inverse = Lanes::select(squared.is_less(least), least, squared).fast_rsqrt();
    let weight = inverse * inverse * source.circulation;
    Point::new(offset.re.mul_add(weight, sum.re), offset.im.mul_add(weight, sum.im))
}

/// The conjugate of f at `points`, from the particles below `top`. Each point takes the multipoles of
/// the nodes smaller than `small` that are far from it, whatever the other lanes do.
#[portable]
fn sum_below<const P: usize>(
    nodes: &Nodes,
    opening: Opening,
    top: Place,
    points: Points,
    small: f64,
) -> Points {
    let (zero, mut sum, mut taken) = (splat(ZERO), splat(ZERO), Lanes::splat(0usize));
    nodes.shape.search(top, |place| {
        let (disc, members) = (nodes.disc(place), nodes.shape.members(place));
        let mut is_near = taken.is_at_most(Lanes::splat(members.start));
        if disc.radius == 0.0 {
            let whole = Vortex {
                position: disc.centre,
                circulation: nodes.moments[[place.number(), 0]].re,
            };
            sum += Point::select(is_near, add_particle(zero, points, whole, opening.core), zero);
            return false;
        }
        if disc.radius < small {
            let (offset, clearance) = (points - splat(disc.centre), opening.clearance(disc));
            let is_far =
                is_near & Lanes::splat(clearance * clearance).is_less(offset.norm_squared());
            if is_far.is_any() {
                let inverse = series::inverse(offset);
                let terms = row::<P>(&nodes.moments, place.number());
                let field =
                    series::polynomial(terms, inverse * Lanes::splat(disc.radius)) * inverse;
                sum += Point::select(is_far, field.conj(), zero);
                taken = Lanes::select(is_far, Lanes::splat(members.end), taken);
                is_near = taken.is_at_most(Lanes::splat(members.start));
            }
        }
        if is_near.is_any() && place.depth == nodes.shape.depth {
            let mut direct = zero;
            for k in
                members.start.min(nodes.particles.len())..members.end.min(nodes.particles.len())
            {
                direct = add_particle(direct, points, nodes.particles[k], opening.core);
            }
            sum += Point::select(is_near, direct, zero);
        }
        is_near.is_any()
    });
    sum
}

/// u and v in two rows, in the tree's order.
pub fn at_particles<const P: usize>(nodes: &Nodes, opening: Opening) -> Result<View<f64, 2>> {
    let (space, count) = (nodes.discs.space(), nodes.shape.particles);
    let FarField { locals, near, rest } = far_field::<P>(nodes, opening)?;
    let mut velocities = View::<f64, 2>::zeros(space, "velocities", [2, count])?;
    parallel_for!(space, "near field", Simd(0..count), |pack| {
        let (leaf, points) = (nodes.shape.leaf_of(pack.start()), nodes.positions(pack));
        let (disc, (kept, mut partners)) = (nodes.disc(leaf), rest[leaf.number()]);
        let inner = (points - splat(disc.centre)) * Lanes::splat(disc.scale());
        let (mut sum, mut done) =
            (series::polynomial::<P>(row(&locals, leaf.number()), inner).conj(), 0);
        loop {
            let next = if done < kept {
                Some((near[[leaf.number(), done as usize]], false))
            } else {
                partners.next(nodes, opening, leaf)
            };
            let Some((source, is_far)) = next else { break };
            if !is_far {
                // A node of the leaf's own size would be far from some of its points only.
                sum += sum_below::<P>(nodes, opening, source, points, 0.5 * disc.radius);
            }
            done += 1;
        }
        velocities.store_lanes((0, pack), sum.im * (-1.0 / TAU));
        velocities.store_lanes((1, pack), sum.re * (1.0 / TAU));
    })?;
    Ok(velocities)
}

/// u and v in two rows.
pub fn at_points<const P: usize>(
    nodes: &Nodes,
    opening: Opening,
    points: &View<Point>,
) -> Result<View<f64, 2>> {
    let space = nodes.discs.space();
    let mut velocities = View::<f64, 2>::zeros(space, "velocities", [2, points.len()])?;
    parallel_for!(space, "field at points", Simd(0..points.len()), |pack| {
        let own =
            Point::new(pack.indices().map(|i| points[i].re), pack.indices().map(|i| points[i].im));
        let sum = sum_below::<P>(nodes, opening, Place::ROOT, own, f64::INFINITY);
        velocities.store_lanes((0, pack), sum.im * (-1.0 / TAU));
        velocities.store_lanes((1, pack), sum.re * (1.0 / TAU));
    })?;
    Ok(velocities)
}
