//! The operator's kernel.
//!
//! Each of its five phases works on whole lines along one axis, in registers, so that scratch only
//! transposes. Lines along z come from the vector, those along x meet the physics, and the way back
//! mirrors the way in. A thread of a device takes a line of one cell; a CPU takes the same line of
//! eight cells.

use std::array;

use spelt::Result;
use spelt::prelude::*;

use super::geometry::{COEFFICIENTS, Ray};
use super::line::{Axis, join, split, zero};
use super::map::{Sink, Source};
use super::physics::{Jet, Parts, Physics, Point, Precision};
use super::points::Points;
use super::tiling::Tiling;
use crate::basis::MAX_POINTS;

type Line<T> = [Lanes<T>; MAX_POINTS];

/// All that a device compiles into the kernel.
#[portable]
#[derive(Clone, Copy)]
pub struct Plan<T> {
    pub axis: Axis<T>,
    /// In 2D, y has one node and one point.
    pub is_flat: bool,
    pub reads: Parts,
    pub tests: Parts,
}

#[portable]
impl<T: Precision> Plan<T> {
    /// From the nodes to the values at the points.
    fn interpolate(&self, entry: impl Fn(usize) -> Lanes<T>, line: &mut Line<T>) {
        let axis = &self.axis;
        if axis.is_collocated {
            for k in 0..axis.node_count {
                line[k] = entry(k);
            }
        } else {
            let halves = split(axis.node_count, entry);
            join(axis.point_count, |k| axis.values.row(k, &halves), |k, value| line[k] = value);
        }
    }

    /// From the nodes to the slopes at the points.
    fn differentiate(&self, entry: impl Fn(usize) -> Lanes<T>, line: &mut Line<T>) {
        let halves = split(self.axis.node_count, entry);
        join(
            self.axis.point_count,
            |k| self.axis.slopes.row(k, &halves),
            |k, slope| line[k] = slope,
        );
    }

    /// From the factors of values and of slopes at the points, as far as there are any, to the nodes.
    fn integrate(
        &self,
        parts: Parts,
        value: impl Fn(usize) -> Lanes<T> + Copy,
        slope: impl Fn(usize) -> Lanes<T>,
        line: &mut Line<T>,
    ) {
        let axis = &self.axis;
        let (n, q, mixes_values) =
            (axis.node_count, axis.point_count, parts.values && !axis.is_collocated);
        if mixes_values || parts.gradients {
            let values = split(if mixes_values { q } else { 0 }, value);
            let slopes = split(if parts.gradients { q } else { 0 }, slope);
            let pair =
                |k: usize| axis.test_slopes.add_row(k, &slopes, axis.test_values.row(k, &values));
            join(n, pair, |k, sum| line[k] = sum);
        }
        if parts.values && axis.is_collocated {
            for k in 0..n {
                line[k] = if parts.gradients { line[k] + value(k) } else { value(k) };
            }
        }
    }
}

/// The part of an operator that does not depend on its physics.
pub struct CellLoop<'a, T> {
    pub plan: Plan<T>,
    pub tiling: Tiling,
    pub points: &'a Points<T>,
    pub pack_count: usize,
    /// Which packs of the mesh it visits, unless all.
    pub packs: &'a Option<Indices>,
}

impl<T: Precision> CellLoop<'_, T> {
    pub fn run<const C: usize>(
        &self,
        space: &ExecSpace,
        physics: &impl Physics<T, C>,
        source: &Source<T>,
        sink: &Sink<T>,
    ) -> Result<()> {
        let &Self { plan, tiling, points: Points { geometry, rule, .. }, pack_count, packs } = self;
        let teams = Teams::new(pack_count.div_ceil(tiling.slots))
            .size(tiling.threads)
            .side_by_side(tiling.side_by_side);
        let sloped = if plan.reads.gradients || plan.tests.gradients { tiling.slots } else { 0 };
        let [depth, height, width] = tiling.padded.map(Const::new);
        let [slots, z_slots, y_slots] =
            [tiling.slots, sloped, sloped * usize::from(!plan.is_flat)].map(Const::new);
        let [side, side_y] =
            [plan.axis.node_count, if plan.is_flat { 1 } else { plan.axis.node_count }]
                .map(Const::new);
        let (plan, last) = (Const::new(plan), pack_count.saturating_sub(1));

        parallel_for!(space, "cell loop", teams, |team| {
            // The field, and its slopes along y and z, with x still at the nodes.
            let mut field = team.scratch::<Lanes<T>>([*slots, C, *depth, *height, *width]);
            let mut along_y = team.scratch::<Lanes<T>>([*y_slots, C, *depth, *height, *width]);
            let mut along_z = team.scratch::<Lanes<T>>([*z_slots, C, *depth, *height, *width]);
            let mut shapes = team.scratch::<Lanes<T>>([*slots, COEFFICIENTS + 2]);
            // Whatever does not depend on a load is asked for at once, so that a team waits for
            // memory twice in all.
            let mut fetched = team.per_item([*slots, COEFFICIENTS], zero::<T>());
            let mut places = team.scratch::<Lanes<u32>>([*side, *slots, *side_y, *side]);

            let (plan, first) = (plan.get(), team.rank() * *slots);
            let (axis, reads, tests) = (&plan.axis, plan.reads, plan.tests);
            let (n, q) = (axis.node_count, axis.point_count);
            let (n_y, q_y) = if plan.is_flat { (1, 1) } else { (n, q) };
            let (is_read, is_mixed) = (reads.values || reads.gradients, !axis.is_collocated);
            let (reads_y, tests_y) =
                (reads.gradients && !plan.is_flat, tests.gradients && !plan.is_flat);
            let sloped = Parts { values: true, gradients: tests.gradients };
            let node = |slot: usize, z: usize, y: usize, x: usize| {
                (first + slot) as u32 * (n * n_y * n) as u32 + (y * n + x + z * n_y * n) as u32
            };
            let pack_of = |slot: usize| match packs {
                Some(packs) => packs.get((first + slot).min(last)),
                None => (first + slot).min(last),
            };

            team.for_each(fetched.items(), |[slot, k]| {
                fetched[[slot, k]] = geometry.coefficient(pack_of(slot), k);
            });
            team.for_each([0..*slots, 0..n_y, 0..n], |[slot, y, x]| {
                let (mut nodal, mut line) = ([zero(); MAX_POINTS], [zero(); MAX_POINTS]);
                let mut targets = [Lanes::splat(0); MAX_POINTS];
                for z in 0..n {
                    targets[z] = sink.places(node(slot, z, y, x));
                }
                for c in 0..if is_read { C } else { 0 } {
                    for z in 0..n {
                        nodal[z] = source.get(c, node(slot, z, y, x));
                    }
                    plan.interpolate(|z| nodal[z], &mut line);
                    for z in 0..q {
                        field[[slot, c, z, y, x]] = line[z];
                    }
                    if reads.gradients {
                        plan.differentiate(|z| nodal[z], &mut line);
                        for z in 0..q {
                            along_z[[slot, c, z, y, x]] = line[z];
                        }
                    }
                }
                for z in 0..n {
                    places[[z, slot, y, x]] = targets[z];
                }
            });
            team.for_each(fetched.items(), |[slot, k]| shapes[[slot, k]] = fetched[[slot, k]]);

            team.for_each([0..*slots, 0..q, 0..n], |[slot, z, x]| {
                for c in 0..if is_read && !plan.is_flat { C } else { 0 } {
                    if reads.gradients && is_mixed {
                        let halves = split(n, |y| along_z[[slot, c, z, y, x]]);
                        join(
                            q,
                            |y| axis.values.row(y, &halves),
                            |y, value| along_z[[slot, c, z, y, x]] = value,
                        );
                    }
                    let halves = split(n, |y| field[[slot, c, z, y, x]]);
                    if is_mixed {
                        join(
                            q,
                            |y| axis.values.row(y, &halves),
                            |y, value| field[[slot, c, z, y, x]] = value,
                        );
                    }
                    if reads.gradients {
                        join(
                            q,
                            |y| axis.slopes.row(y, &halves),
                            |y, slope| along_y[[slot, c, z, y, x]] = slope,
                        );
                    }
                }
            });

            team.for_each([0..*slots, 0..q, 0..q_y], |[slot, z, y]| {
                // For each component: the values, and the slopes along x, y and z.
                let mut lines = [[[zero(); MAX_POINTS]; 4]; C];
                for c in 0..C {
                    if reads.values {
                        plan.interpolate(|x| field[[slot, c, z, y, x]], &mut lines[c][0]);
                    }
                    if reads.gradients {
                        plan.differentiate(|x| field[[slot, c, z, y, x]], &mut lines[c][1]);
                        plan.interpolate(|x| along_z[[slot, c, z, y, x]], &mut lines[c][3]);
                    }
                    if reads_y {
                        plan.interpolate(|x| along_y[[slot, c, z, y, x]], &mut lines[c][2]);
                    }
                }

                let ([at_y, weight_y], [at_z, weight_z]) =
                    (if plan.is_flat { [T::ZERO, T::ONE] } else { rule[y] }, rule[z]);
                let (ray, pack) = (
                    Ray::new(at_y, at_z, reads.gradients || tests.gradients, |k| shapes[[slot, k]]),
                    pack_of(slot),
                );
                for x in 0..q {
                    let number =
                        pack as u32 * (q * q_y * q) as u32 + (z * q_y + y + x * q * q_y) as u32;
                    let metric = geometry.metric(&ray, axis.points[x], number);
                    let u = array::from_fn(|c| match reads.gradients {
                        true => Jet {
                            value: lines[c][0][x],
                            gradient: metric.gradient([
                                lines[c][1][x],
                                lines[c][2][x],
                                lines[c][3][x],
                            ]),
                        },
                        false => Jet::of_value(lines[c][0][x]),
                    });
                    let factors = physics.at(&Point { position: metric.position, pack, number }, u);
                    let weight = Lanes::splat(if is_mixed {
                        T::ONE
                    } else {
                        weight_y * weight_z * axis.weights[x]
                    });
                    for c in 0..C {
                        if tests.values {
                            lines[c][0][x] = factors[c].value * (weight * metric.volume);
                        }
                        if tests.gradients {
                            let slopes = metric.pull_back(factors[c].gradient * weight);
                            (lines[c][1][x], lines[c][2][x], lines[c][3][x]) =
                                (slopes[0], slopes[1], slopes[2]);
                        }
                    }
                }

                let mut line = [zero(); MAX_POINTS];
                for c in 0..C {
                    plan.integrate(tests, |x| lines[c][0][x], |x| lines[c][1][x], &mut line);
                    for x in 0..n {
                        field[[slot, c, z, y, x]] = line[x];
                    }
                    if tests_y {
                        plan.integrate(Parts::VALUES, |x| lines[c][2][x], |_| zero(), &mut line);
                        for x in 0..n {
                            along_y[[slot, c, z, y, x]] = line[x];
                        }
                    }
                    if tests.gradients {
                        plan.integrate(Parts::VALUES, |x| lines[c][3][x], |_| zero(), &mut line);
                        for x in 0..n {
                            along_z[[slot, c, z, y, x]] = line[x];
                        }
                    }
                }
            });

            team.for_each([0..*slots, 0..q, 0..n], |[slot, z, x]| {
                let mut line = [zero(); MAX_POINTS];
                for c in 0..if plan.is_flat { 0 } else { C } {
                    if tests.gradients && is_mixed {
                        let halves = split(q, |y| along_z[[slot, c, z, y, x]]);
                        join(
                            n,
                            |y| axis.test_values.row(y, &halves),
                            |y, sum| along_z[[slot, c, z, y, x]] = sum,
                        );
                    }
                    plan.integrate(
                        sloped,
                        |y| field[[slot, c, z, y, x]],
                        |y| along_y[[slot, c, z, y, x]],
                        &mut line,
                    );
                    for y in 0..n {
                        field[[slot, c, z, y, x]] = line[y];
                    }
                }
            });

            team.for_each([0..*slots, 0..n_y, 0..n], |[slot, y, x]| {
                let mut line = [zero(); MAX_POINTS];
                for c in 0..C {
                    plan.integrate(
                        sloped,
                        |z| field[[slot, c, z, y, x]],
                        |z| along_z[[slot, c, z, y, x]],
                        &mut line,
                    );
                    if first + slot <= last {
                        for z in 0..n {
                            sink.put(c, places[[z, slot, y, x]], line[z]);
                        }
                    }
                }
            });
        })
    }
}
