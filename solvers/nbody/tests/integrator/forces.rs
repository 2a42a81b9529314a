//! Forces, first steps and energies.

use approx::assert_relative_eq;
use spelt::backend_tests;
use spelt_nbody::physics::Vec3;
use spelt_nbody::{AllPairs, Cluster, Hermite, Parameters, Particle, plummer};

use crate::cases::{gravidy_parameters, input, rows, vector};
use crate::{distance, norm};

/// The acceleration, jerk and potential at `target`, straight from their definitions.
fn direct_sum(cluster: &Cluster, target: &Particle, softening: f64) -> (Vec3, Vec3, f64) {
    let others = cluster.particles.iter().filter(|source| source.id != target.id);
    others.fold((Vec3::ZERO, Vec3::ZERO, 0.0), |(acceleration, jerk, potential), source| {
        let r = Vec3::from(source.position) - target.position.into();
        let u = Vec3::from(source.velocity) - target.velocity.into();
        let s = r.norm().hypot(softening);
        let strength = source.mass / s.powi(3);
        let change = u - r * (3.0 * r.dot(u) / (s * s));
        (acceleration + r * strength, jerk + change * strength, potential - source.mass / s)
    })
}

backend_tests! {
    // Around the lane width, the shortest slice, and slices of unequal length.
    fn all_pairs_match_the_definition_at_awkward_sizes(space) {
        for count in [0, 1, 2, 3, 7, 8, 9, 17, 63, 64, 65, 333] {
            for softening in [0.0, 0.05] {
                let cluster = plummer(count)?;
                let mut pairs = AllPairs::new(space, &cluster, softening)?;
                pairs.evaluate()?;
                let forces = pairs.forces().to_vec()?;
                assert_eq!(forces.len(), count);
                for (force, target) in forces.iter().zip(&cluster.particles) {
                    let (acceleration, jerk, _) = direct_sum(&cluster, target, softening);
                    assert!((force.acceleration - acceleration).norm() <= 1e-13 * acceleration.norm());
                    assert!((force.jerk - jerk).norm() <= 1e-12 * jerk.norm());
                }
            }
        }
    }

    fn energies_match_the_definition(space) {
        let cluster = plummer(77)?;
        let energy_with = |softening| {
            let particles = cluster.particles.iter();
            let twice: f64 = particles.map(|p| p.mass * direct_sum(&cluster, p, softening).2).sum();
            cluster.kinetic_energy() + 0.5 * twice
        };
        let parameters = Parameters { softening: 0.05, ..Parameters::GRAVIDY };
        let energy = Hermite::new(space, &cluster, parameters)?.snapshot()?.energy;
        assert_relative_eq!(energy.softened, energy_with(0.05), max_relative = 1e-13);
        assert_relative_eq!(energy.unsoftened, energy_with(0.0), max_relative = 1e-13);
    }

    fn scaling_gives_nbody_units_and_keeps_the_virial_ratio(space) {
        let mut cluster = plummer(50)?;
        let ratio = |cluster: &Cluster| {
            let energy = Hermite::new(space, cluster, Parameters::default())?.snapshot()?.energy.unsoftened;
            Ok::<_, spelt_nbody::Error>((energy, cluster.kinetic_energy() / energy))
        };
        let (energy, before) = ratio(&cluster)?;
        for star in &mut cluster.particles {
            (star.mass, star.position) = (36.0 * star.mass, star.position.map(|x| 9.0 * x + 5.0));
            star.velocity = star.velocity.map(|v| 2.0 * v + 7.0);
        }
        let units = cluster.scale_to_nbody_units(space)?;
        assert_relative_eq!(units.length, -9.0 / (4.0 * energy), max_relative = 1e-12);
        let (energy, after) = ratio(&cluster)?;
        assert_relative_eq!([cluster.total_mass(), energy, after][..], [1.0, -0.25, before], max_relative = 1e-12);

        cluster.particles[0].velocity[0] = 100.0;
        let unbound = cluster.clone();
        assert!(cluster.scale_to_nbody_units(space).is_err() && cluster == unbound);
    }

    #[ignore = "needs SPELT_REFERENCE"]
    fn forces_and_first_steps_match_gravidy(space) {
        for case in ["plummer256", "kroupa1024"] {
            let mut hermite = Hermite::new(space, &input(case), gravidy_parameters(1e-4, 0.01))?;
            let (ours, theirs) = (hermite.snapshot()?.dynamics, rows(&format!("{case}.forces.txt")));
            assert_eq!(ours.len(), theirs.len());
            for (ours, row) in ours.iter().zip(theirs) {
                let (acceleration, jerk) = (vector(&row, 1), vector(&row, 4));
                assert!(distance(ours.acceleration, acceleration) <= 1e-10 * norm(acceleration));
                assert!(distance(ours.jerk, jerk) <= 1e-9 * norm(jerk));
                assert_eq!(ours.step, row[7]);
            }
        }
    }
}
