//! The impulse engine: Moreau's midpoint rule, with coloured Gauss-Seidel sweeps.
//!
//! Every link is a row, whether or not it touches. One with a gap may close it and no more, so a
//! loaded contact keeps its impulse through a flicker of its gap, and a bed comes to rest.

mod multilevel;
mod rows;
mod rule;
mod step;

use spelt::Result;
use spelt::prelude::*;
use spelt_kernels::colouring::{EdgeColouring, NO_VERTEX};
use spelt_kernels::{Vec3, Vec4};

use self::multilevel::Multilevel;
use self::rows::IMPACT;
use self::rule::Solver;
use super::memory::is_zero;
use super::{Lists, Load, Memory, Record, Run, Stepper, World, record};
use crate::model::Settings;
use crate::physics::widen;

/// The planes of a body: its velocity and inverse mass, its spin and level, and how far it is
/// pushed out of overlaps with its inverse mass for that.
const VELOCITY: usize = 0;
const SPIN: usize = 1;
const PUSH: usize = 2;
/// The planes of a row: its impulse and its push, and its angular impulse against rolling.
const CONTACT: usize = 0;
const ROLL: usize = 1;

pub struct Impulse<T> {
    settings: Settings,
    has_moving_walls: bool,
    colouring: EdgeColouring,
    solver: Solver<T>,
    multilevel: Option<Multilevel>,
    bodies: View<Vec4<T>, 2>,
    impulses: View<Vec4<T>, 2>,
    /// For each grain, whether a contact woke it; empty if none can sleep.
    woken: View<u32>,
    has_strayed: View<u32, 0>,
    /// Whether the step has strayed, and its sweeps: all that the host reads.
    report: View<[u64; 2], 0>,
    graph: Option<Graph>,
}

impl<T: Float> Impulse<T> {
    pub fn new(
        world: &World<T>,
        settings: &Settings,
        has_moving_walls: bool,
        smallest: f64,
    ) -> Result<Self> {
        let (space, grains) = (&world.space, world.grains.motions.len());
        Ok(Self {
            settings: settings.clone(),
            has_moving_walls,
            colouring: EdgeColouring::new(space, grains, 0)?,
            solver: Solver::new(world, settings, smallest)?,
            multilevel: None,
            bodies: View::zeros(space, "bodies", [3, grains])?,
            impulses: View::zeros(
                space,
                "impulses",
                [1 + usize::from(*world.laws.has_rolling), 0],
            )?,
            woken: View::zeros(space, "woken", if settings.sleep { grains } else { 0 })?,
            has_strayed: View::zeros(space, "has strayed", [])?,
            report: View::zeros(space, "report", [])?,
            graph: None,
        })
    }

    fn make_room(&mut self, world: &World<T>) -> Result<()> {
        let (grains, links) = (world.grains.motions.len(), world.lists.links.len());
        self.graph = None;
        self.colouring = EdgeColouring::new(&world.space, 0, 0)?;
        self.colouring = EdgeColouring::new(&world.space, grains, links)?;
        self.bodies.realloc([3, self.colouring.slots()])?;
        self.impulses.realloc([self.impulses.extent(0), links])?;
        if self.settings.sweeps.multilevel > 0 && self.solver.resting > T::ZERO {
            self.multilevel =
                Some(Multilevel::new(&world.space, grains, self.colouring.slots(), links)?);
        }
        self.solver.make_room(links)
    }
}

impl<T: Float + Default> Stepper<T> for Impulse<T> {
    fn remember(&self, world: &World<T>) -> Result<Memory<T>> {
        let (Lists { links, starts, count, .. }, anchors) = (&world.lists, &world.grains.anchors);
        let (space, grains, has_rolling) =
            (&world.space, world.grains.count, &world.laws.has_rolling);
        let (coloured, impulses, flags) =
            (self.colouring.coloured(), &self.impulses, &self.solver.flags);
        // For each link that is worth remembering, its row plus 1.
        let mut rows = View::<u32>::zeros(space, "rows of links", *count)?;
        let row_of = rows.atomic();
        parallel_for!(space, "find history", 0..*count, |row| {
            if !is_zero(impulses[[CONTACT, row]].xyz()) {
                row_of[coloured.source(row)].store(row as u32 + 1);
            }
        })?;
        let mut counts = View::<u32>::zeros(space, "counts of history", grains + 1)?;
        parallel_for!(space, "count history", 0..grains, |i| {
            counts[i] = (starts[i]..starts[i + 1]).map(|k| u32::from(rows[k as usize] != 0)).sum();
        })?;
        let (mut memory, offsets) = Memory::with_counts(counts)?;
        let mut records = memory.records.segments(&offsets);
        parallel_for!(space, "collect history", 0..grains, |i| {
            let mut count = 0;
            for k in starts[i] as usize..starts[i + 1] as usize {
                if rows[k] != 0 {
                    let row = rows[k] as usize - 1;
                    let roll =
                        if *has_rolling.get() { impulses[[ROLL, row]].xyz() } else { Vec3::ZERO };
                    records[[i, count]] = Record {
                        key: anchors.key(links[k]),
                        contact: impulses[[CONTACT, row]].xyz(),
                        roll,
                        is_impact: flags[row] & IMPACT != 0,
                    };
                    count += 1;
                }
            }
        })?;
        Ok(memory)
    }

    fn adopt(&mut self, world: &World<T>, memory: &Memory<T>, order: &View<u32>) -> Result<()> {
        let (Lists { links, count, .. }, anchors) = (&world.lists, &world.grains.anchors);
        if self.impulses.extent(1) != links.len() {
            self.make_room(world)?;
        }
        let (space, has_rolling) = (&world.space, &world.laws.has_rolling);
        let mut ends = View::<[u32; 2]>::zeros(space, "ends of links", *count)?;
        parallel_for!(space, "ends of links", 0..*count, |k| {
            ends[k] = [links[k].grain, if links[k].is_wall() { NO_VERTEX } else { links[k].other }];
        })?;
        self.colouring.colour(&ends)?;
        let (coloured, impulses, flags) =
            (self.colouring.coloured(), &mut self.impulses, &mut self.solver.flags);
        parallel_for!(space, "restore rows", 0..*count, |row| {
            let link = links[coloured.source(row)];
            let record = memory.recall(order[link.grain as usize] as usize, anchors.key(link));
            impulses[[CONTACT, row]] = record.contact.extend(T::ZERO);
            if *has_rolling.get() {
                impulses[[ROLL, row]] = record.roll.extend(T::ZERO);
            }
            flags[row] = if record.is_impact { IMPACT } else { 0 };
        })
    }

    fn prepare(&mut self, world: &mut World<T>, way: Option<Submit>) -> Result<Submit> {
        let Self { colouring, solver, bodies, impulses, settings, .. } = self;
        let graph = match self.graph.take() {
            Some(graph) => graph,
            None => {
                // With nothing to press spheres together, their contacts are brief collisions.
                // The points of a shape must be solved together all the same.
                let is_pressed = settings.gravity != [0.0; 3] || *world.grains.has_loads;
                solver.is_sequential = Const::new(!is_pressed && world.geometry.forms.len() == 1);
                record(&world.space, way, |space| {
                    colouring.sweep(space, bodies, impulses, &*solver, solver.most_sweeps())
                })?
            }
        };
        self.graph.insert(graph).way()
    }

    fn forget_graph(&mut self) {
        self.graph = None;
    }

    fn run(&mut self, world: &mut World<T>, _: u64) -> Result<Run> {
        self.step(world, self.settings.dt)
    }

    fn relax(&mut self, world: &mut World<T>) -> Result<Run> {
        self.step(world, 0.0)
    }

    fn load_on(&self, world: &World<T>, wall: u32) -> Result<Load> {
        let (links, coloured, geometry) =
            (&world.lists.links, self.colouring.coloured(), &world.geometry);
        let (anchors, motions, scale) = (&world.grains.anchors, &world.grains.motions, world.scale);
        let (solver, impulses) = (&self.solver, &self.impulses);
        let (force, torque) = parallel_reduce!(
            world.space,
            "load on a wall",
            0..world.lists.count,
            (Sum, Sum),
            |row| {
                let link = links[coloured.source(row)];
                let body = anchors.body(
                    link.grain as usize,
                    widen(motions[link.grain as usize].shift),
                    scale,
                );
                let impulse = widen(impulses[[CONTACT, row]].xyz());
                let mut moment = (widen(solver.arm(row, 0)) * body.radius).cross(impulse);
                if *solver.has_rolling.get() {
                    moment += widen(impulses[[ROLL, row]].xyz());
                }
                geometry.reaction(wall, link, body.position, impulse, moment)
            }
        )?;
        Ok(Load { force: force / self.settings.dt, torque: torque / self.settings.dt })
    }
}
