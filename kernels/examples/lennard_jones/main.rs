//! A Lennard-Jones crystal melts: binning, half neighbour lists and a struct of views, in safe code.
//! All steps run as one graph, which rebuilds the lists whenever the device finds them stale.

#![forbid(unsafe_code)]

mod atoms;
mod neighbours;

use spelt::Result;
use spelt::prelude::*;
use spelt_kernels::Vec3;

use crate::atoms::{Atoms, interaction};
use crate::neighbours::{Neighbours, SKIN};

const TIME_STEP: f64 = 0.005;

struct Simulation {
    atoms: Atoms,
    neighbours: Neighbours,
    /// How far each atom has moved since the lists were built.
    moved: View<Vec3<f64>>,
    is_stale: View<bool, 0>,
    potential: View<f64, 0>,
}

impl Simulation {
    fn new(space: &ExecSpace, cells: usize) -> Result<Self> {
        let atoms = Atoms::crystal(space, cells, 1.44)?;
        let mut simulation = Self {
            neighbours: Neighbours::new(&atoms)?,
            moved: View::zeros(space, "moved", atoms.positions.len())?,
            is_stale: View::zeros(space, "is stale", [])?,
            potential: View::zeros(space, "potential", [])?,
            atoms,
        };
        simulation.neighbours.rebuild(&simulation.atoms)?;
        simulation.find_forces(space)?;
        Ok(simulation)
    }

    /// Each pair is met once, and updates both atoms. Atomic sums round in no fixed order.
    fn find_forces(&mut self, space: &ExecSpace) -> Result<()> {
        self.atoms.forces.fill(0.0)?;
        let (forces, x, period) =
            (self.atoms.forces.atomic(), &self.atoms.positions, self.atoms.period);
        let Neighbours { counts, lists, .. } = &self.neighbours;
        parallel_reduce!(space, "forces", 0..x.len(), Sum => self.potential, |i| {
            let add = |atom: usize, force: Vec3<f64>| {
                for (axis, component) in force.to_array().into_iter().enumerate() {
                    forces[[atom, axis]].fetch_add(component);
                }
            };
            let (mut own, mut potential) = (Vec3::splat(0.0), 0.0);
            for k in 0..counts[i] as usize {
                let j = lists[[i, k]] as usize;
                let (force, energy) = interaction(period.nearest_image(x[i] - x[j]));
                add(j, -force);
                own += force;
                potential += energy;
            }
            add(i, own);
            potential
        })
    }

    fn kick(&mut self, space: &ExecSpace) -> Result<()> {
        let Atoms { velocities, forces, .. } = &mut self.atoms;
        parallel_for!(space, "kick", 0..velocities.len(), |i| {
            velocities[i] += Vec3::from_fn(|axis| 0.5 * TIME_STEP * forces[[i, axis]]);
        })
    }

    /// One step of velocity Verlet.
    fn step(&mut self, space: &ExecSpace) -> Result<()> {
        self.kick(space)?;
        parallel_reduce!(space, "drift", 0..self.moved.len(), Any => self.is_stale, |i| {
            let change = self.atoms.velocities[i] * TIME_STEP;
            self.atoms.positions[i] += change;
            self.moved[i] += change;
            self.moved[i].norm() > 0.5 * SKIN
        })?;
        space.when(self.is_stale.flag(), |_| {
            self.moved.fill(Vec3::splat(0.0))?;
            self.neighbours.rebuild(&self.atoms)
        })?;
        self.find_forces(space)?;
        self.kick(space)
    }

    /// The total energy for each atom.
    fn energy(&self) -> Result<f64> {
        let v = &self.atoms.velocities;
        let kinetic = parallel_reduce!(v.space(), 0..v.len(), Sum, |i| 0.5 * v[i].norm_squared())?;
        Ok((kinetic + self.potential.get()?) / v.len() as f64)
    }
}

fn main() -> Result<()> {
    let space = ExecSpace::auto()?;
    let mut simulation = Simulation::new(&space, 12)?;
    println!("{} atoms on {space}", simulation.moved.len());
    let steps = Graph::record(&space, |g| g.repeat(50, |g| simulation.step(g)))?;
    for lap in 1..=5 {
        steps.run()?;
        println!("step {:3}: energy {:.5}", 50 * lap, simulation.energy()?);
    }
    Ok(())
}

#[cfg(test)]
spelt::backend_tests! {
    fn forces_match_a_loop_over_all_pairs(space) {
        let mut simulation = Simulation::new(space, 6)?;
        let (start, first_lists) = (simulation.energy()?, simulation.neighbours.lists.to_vec()?);
        Graph::record(space, |g| g.repeat(20, |g| simulation.step(g)))?.run()?;
        assert!(simulation.neighbours.lists.to_vec()? != first_lists, "the lists were rebuilt");
        assert!((simulation.energy()? - start).abs() < 5e-3);

        let (x, forces) = (simulation.atoms.positions.to_vec()?, simulation.atoms.forces.to_vec()?);
        let mut potential = 0.0;
        for (i, found) in forces.chunks(3).enumerate() {
            let mut expected = Vec3::splat(0.0);
            for j in (0..x.len()).filter(|&j| j != i) {
                let (force, energy) = interaction(simulation.atoms.period.nearest_image(x[i] - x[j]));
                expected += force;
                potential += 0.5 * energy;
            }
            assert!((Vec3::from_fn(|axis| found[axis]) - expected).norm() < 1e-10, "atom {i}");
        }
        assert!((simulation.potential.get()? - potential).abs() < 1e-8);
    }
}
