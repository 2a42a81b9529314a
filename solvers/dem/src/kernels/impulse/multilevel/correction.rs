//! From the grains' motions to the aggregates', and back.

use spelt::Result;
use spelt::prelude::*;
use spelt_kernels::colouring::NO_VERTEX;
use spelt_kernels::{Mat3, Vec4};

use super::Multilevel;
use super::level::Level;
use super::rule::{CoarseRow, SWEEPS};
use crate::geometry::V3;
use crate::kernels::impulse::{CONTACT, Impulse, SPIN, VELOCITY};
use crate::kernels::{Grains, World};
use crate::physics::{Aggregate, narrow, widen};

impl Multilevel {
    /// Turns the aggregates of the level below into those of this one.
    pub(super) fn join(&mut self, level: usize) -> Result<()> {
        let Self { levels, aggregates, motions, .. } = self;
        let (Level { mates, colouring, .. }, below) = (&levels[level], aggregates.duplicate()?);
        let coloured = colouring.coloured();
        parallel_for!(below.space(), "multilevel: join", 0..below.len(), |i| {
            let mate = mates[i] as usize;
            let whole = if mate > i { below[i].join(below[mate]) } else { below[i] };
            aggregates[i] = whole;
            motions[[VELOCITY, i]] =
                whole.velocity.extend(whole.inverse_mass() * coloured.copies(i) as f64);
            motions[[SPIN, i]] = whole.spin.extend(0.0);
        })
    }
}

impl<T: Float + Default> Impulse<T> {
    /// Makes each grain an aggregate of its own.
    pub(super) fn gather(&self, world: &World<T>, multilevel: &mut Multilevel) -> Result<()> {
        let (Grains { anchors, motions, count, .. }, scale) = (&world.grains, world.scale);
        let (bodies, coloured, agilities) =
            (&self.bodies, self.colouring.coloured(), &self.solver.agilities);
        let aggregates = &mut multilevel.aggregates;
        parallel_for!(world.space, "multilevel: gather", 0..*count, |i| {
            let (body, velocity) =
                (anchors.body(i, widen(motions[i].shift), scale), bodies[[VELOCITY, i]]);
            let mass = if velocity.w > T::ZERO {
                coloured.copies(i) as f64 / velocity.w.to_f64()
            } else {
                0.0
            };
            let gyration = if *anchors.has_rotors.get() {
                agilities[i].map(|x| x.to_f64()).inverse()
            } else {
                Mat3::identity() * 0.4
            };
            aggregates[i] = Aggregate {
                mass,
                centre: body.position,
                inertia: gyration * (mass * body.radius * body.radius),
                velocity: widen(velocity.xyz()),
                spin: widen(bodies[[SPIN, i]].xyz()) / body.radius,
            };
        })
    }

    /// Sweeps a level, and adds the change in each aggregate's motion to its grains'.
    pub(super) fn correct(
        &mut self,
        world: &World<T>,
        multilevel: &mut Multilevel,
        level: usize,
    ) -> Result<()> {
        let Multilevel { levels, aggregates, coarse, motions: moved, pressed, added } = multilevel;
        let Level { roots, ties, colouring, graph, .. } = &mut levels[level];
        let (space, Grains { anchors, motions, count, .. }, scale) =
            (&world.space, &world.grains, world.scale);
        let (links, fine, coloured) =
            (&world.lists.links, self.colouring.coloured(), colouring.coloured());
        let (solver, impulses, rows) = (&self.solver, &self.impulses, &mut coarse.rows);
        parallel_for!(space, "multilevel: rows", 0..ties.len(), |edge| {
            let tie = ties[coloured.source(edge)];
            let row = tie.row as usize;
            let (link, normal) = (links[fine.source(row)], widen(solver.rows[row].normal));
            let (mut moments, mut turns) = ([V3::ZERO; 2], [V3::ZERO; 2]);
            for end in 0..2 {
                if tie.ends[end] != NO_VERTEX {
                    let (grain, root) =
                        ([link.grain, link.other][end] as usize, tie.ends[end] as usize);
                    let (body, whole) =
                        (anchors.body(grain, widen(motions[grain].shift), scale), aggregates[root]);
                    let arm =
                        body.position - whole.centre + widen(solver.arm(row, end)) * body.radius;
                    moments[end] = arm.cross(normal);
                    turns[end] = whole.turn(moments[end]) * coloured.copies(root) as f64;
                }
            }
            let target =
                solver.rows[row].target.to_f64() + widen(solver.rows[row].rest).dot(normal);
            rows[edge] = CoarseRow { normal, target, moments, turns };
            let so_far = widen(impulses[[CONTACT, row]].xyz()).dot(normal) + added[row];
            pressed[[0, edge]] = Vec4::new(so_far, 0.0, 0.0, 0.0);
        })?;
        let sweeps = match graph.take() {
            Some(sweeps) => sweeps,
            None => Graph::record(space, |space| {
                colouring.sweep(space, moved, pressed, &*coarse, SWEEPS as usize)
            })?,
        };
        graph.insert(sweeps).run()?;

        // No two edges have the same row, so the sums have no order.
        let (coloured, add) = (colouring.coloured(), added.atomic());
        parallel_for!(space, "multilevel: impulses", 0..ties.len(), |edge| {
            add[ties[coloured.source(edge)].row as usize].fetch_add(pressed[[0, edge]].y);
        })?;
        let bodies = &mut self.bodies;
        parallel_for!(space, "multilevel: grains", 0..*count, |i| {
            let (root, body) = (roots[i] as usize, anchors.body(i, widen(motions[i].shift), scale));
            let spin = moved[[SPIN, root]].xyz() - aggregates[root].spin;
            let velocity = moved[[VELOCITY, root]].xyz() - aggregates[root].velocity
                + spin.cross(body.position - aggregates[root].centre);
            bodies[[VELOCITY, i]] += narrow::<T>(velocity).extend(T::ZERO);
            bodies[[SPIN, i]] += narrow::<T>(spin * body.radius).extend(T::ZERO);
        })?;
        parallel_for!(space, "multilevel: aggregates", 0..*count, |i| {
            aggregates[i].velocity = moved[[VELOCITY, i]].xyz();
            aggregates[i].spin = moved[[SPIN, i]].xyz();
        })
    }

    /// Adds what the levels found to the rows' impulses.
    pub(super) fn book(&mut self, world: &World<T>, multilevel: &mut Multilevel) -> Result<()> {
        let (impulses, rows, added) =
            (&mut self.impulses, &self.solver.rows, &mut multilevel.added);
        parallel_for!(world.space, "multilevel: book", 0..world.lists.count, |row| {
            impulses[[CONTACT, row]] +=
                (rows[row].normal * T::from_f64(added[row])).extend(T::ZERO);
            added[row] = 0.0;
        })
    }
}
