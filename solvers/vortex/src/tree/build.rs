//! Sorting the particles, and the upward pass.

use std::array;

use spelt::prelude::*;
use spelt_kernels::sort::sort_by_key;

use super::series::{self, Disc, ZERO};
use super::shape::{CHILDREN, Place, Shape};
use crate::{Error, Point, Result, Vortex};

/// Squares of distances must not overflow.
const FARTHEST: f64 = 1e100;

/// The least box round some particles.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    lower: Point,
    upper: Point,
}

#[portable]
impl Frame {
    fn join(self, other: Self) -> Self {
        let (lower, upper) = (other.lower, other.upper);
        Self {
            lower: Point::new(self.lower.re.min(lower.re), self.lower.im.min(lower.im)),
            upper: Point::new(self.upper.re.max(upper.re), self.upper.im.max(upper.im)),
        }
    }

    /// The square of the distance to each of `points`.
    pub fn gap(self, points: Point<Lanes<f64>>) -> Lanes<f64> {
        let (below, above) =
            (series::splat(self.lower) - points, points - series::splat(self.upper));
        let zero = Lanes::splat(0.0);
        Point::new(below.re.max(above.re).max(zero), below.im.max(above.im).max(zero))
            .norm_squared()
    }
}

/// The particles in the tree's order, and its nodes.
#[portable]
pub struct Nodes {
    pub shape: Shape,
    pub particles: View<Vortex>,
    pub frames: View<Frame>,
    pub discs: View<Disc>,
    /// A row of multipole terms for each node.
    pub moments: View<Point, 2>,
}

/// In portable code, one row of an array of expansions.
#[portable]
pub fn row<const P: usize>(expansions: &View<Point, 2>, number: usize) -> [Point; P] {
    array::from_fn(|k| expansions[[number, k]])
}

/// How far along a Hilbert curve through a grid of side 2^32 a cell is.
#[portable]
fn hilbert(mut x: u32, mut y: u32) -> u64 {
    let mut key = 0;
    for bit in (0..32u32).rev() {
        let (right, up) = (x >> bit & 1, y >> bit & 1);
        key = key << 2 | ((3 * right) ^ up) as u64;
        // The lower quadrants are mirrored in one diagonal or the other.
        let flip = 0 - right;
        (x, y) = if up == 0 { (y ^ flip, x ^ flip) } else { (x, y) };
    }
    key
}

/// The particles along the curve, and where each was before.
pub fn sorted(particles: &View<Vortex>) -> Result<(View<Vortex>, View<u32>)> {
    let (space, count) = (particles.space(), particles.len());
    let (lower, upper, first_bad) =
        parallel_reduce!(space, "bounds", 0..count, (Each(Min), Each(Max), Min), |i| {
            let Vortex { position: Point { re: x, im: y }, circulation } = particles[i];
            let is_sound = x.abs() < FARTHEST && y.abs() < FARTHEST && circulation.abs() < FARTHEST;
            ([x, y], [x, y], if is_sound { usize::MAX } else { i })
        })?;
    if first_bad < count {
        return Err(Error::Invalid(format!(
            "particle {first_bad} has a place or circulation that is not a number below 1e100"
        )));
    }
    let side = (upper[0] - lower[0]).max(upper[1] - lower[1]);
    let (mut keys, mut origins) =
        (View::<u64>::zeros(space, "keys", count)?, View::<u32>::zeros(space, "origins", count)?);
    parallel_for!(space, "keys", 0..count, |i| {
        let cell = |x: f64, least: f64| ((x - least) / side * u32::MAX as f64) as u32;
        let position = particles[i].position;
        keys[i] = hilbert(cell(position.re, lower[0]), cell(position.im, lower[1]));
        origins[i] = i as u32;
    })?;
    sort_by_key(&mut keys, &mut origins)?;
    let mut ordered = View::<Vortex>::zeros(space, "sorted particles", count)?;
    parallel_for!(space, "reorder", 0..count, |i| ordered[i] = particles[origins[i] as usize])?;
    Ok((ordered, origins))
}

impl Nodes {
    pub fn new<const P: usize>(particles: View<Vortex>) -> Result<Self> {
        let (space, shape) = (&particles.space().clone(), Shape::new(particles.len()));
        let mut nodes = Self {
            shape,
            particles,
            frames: View::zeros(space, "frames", shape.nodes())?,
            discs: View::zeros(space, "discs", shape.nodes())?,
            moments: View::zeros(space, "moments", [shape.nodes(), P])?,
        };
        nodes.fill_leaves::<P>(space)?;
        (0..shape.depth).rev().try_for_each(|depth| nodes.fill_parents::<P>(space, depth))?;
        Ok(nodes)
    }

    fn fill_leaves<const P: usize>(&mut self, space: &ExecSpace) -> spelt::Result<()> {
        let Self { shape, particles, frames, discs, moments, .. } = self;
        parallel_for!(space, "leaves", shape.level(shape.depth), |number| {
            let members = || shape.members(shape.place(number));
            let dot =
                |i: usize| Frame { lower: particles[i].position, upper: particles[i].position };
            let frame = members().fold(dot(members().start), |frame, i| frame.join(dot(i)));
            let centre = (frame.lower + frame.upper) * 0.5;
            let reach = members().fold(0.0, |reach: f64, i| {
                reach.max((particles[i].position - centre).norm_squared())
            });
            let (disc, mut sums) = (Disc { centre, radius: reach.sqrt() }, [ZERO; P]);
            for i in members() {
                let Vortex { position, circulation } = particles[i];
                let terms: [Point; P] =
                    series::powers(Point::new(circulation, 0.0), disc.inner(position));
                sums = array::from_fn(|k| sums[k] + terms[k]);
            }
            frames[number] = frame;
            discs[number] = disc;
            for k in 0..P {
                moments[[number, k]] = sums[k];
            }
        })
    }

    fn fill_parents<const P: usize>(&mut self, space: &ExecSpace, depth: u32) -> spelt::Result<()> {
        let (level, below) = (self.shape.level(depth), self.shape.level(depth + 1));
        let (child_frames, child_discs) =
            (self.frames.slice(below.clone())?, self.discs.slice(below.clone())?);
        let child_moments = self.moments.slice((below, ..))?;
        let (mut frames, mut discs) =
            (self.frames.slice_mut(level.clone())?, self.discs.slice_mut(level.clone())?);
        let mut moments = self.moments.slice_mut((level, ..))?;
        parallel_for!(space, "parents", 0..frames.len(), |i| {
            let children = || CHILDREN * i..(CHILDREN * i + CHILDREN).min(child_discs.len());
            let frame = children()
                .fold(child_frames[CHILDREN * i], |frame, child| frame.join(child_frames[child]));
            let centre = (frame.lower + frame.upper) * 0.5;
            let reach = children().fold(0.0, |reach: f64, child| {
                reach.max(
                    (child_discs[child].centre - centre).norm_squared().sqrt()
                        + child_discs[child].radius,
                )
            });
            let radius = reach.min((frame.upper - centre).norm_squared().sqrt());
            let (disc, mut sums) = (Disc { centre, radius }, [ZERO; P]);
            for child in children() {
                let terms =
                    series::raise::<P>(row(&child_moments, child), child_discs[child], disc);
                sums = array::from_fn(|k| sums[k] + terms[k]);
            }
            frames[i] = frame;
            discs[i] = disc;
            for k in 0..P {
                moments[[i, k]] = sums[k];
            }
        })
    }
}

#[portable]
impl Nodes {
    pub fn disc(&self, place: Place) -> Disc {
        self.discs[place.number()]
    }

    pub fn positions(&self, pack: Pack) -> Point<Lanes<f64>> {
        let indices = pack.indices();
        Point::new(
            indices.map(|i| self.particles[i].position.re),
            indices.map(|i| self.particles[i].position.im),
        )
    }
}
