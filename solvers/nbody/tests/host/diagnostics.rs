use approx::{assert_abs_diff_eq, assert_relative_eq};
use spelt_nbody::diagnostics::{Energy, History, Scales, Structure, Work};
use spelt_nbody::{Cluster, plummer};

use crate::{data, numbers_in, reference};

#[test]
#[ignore = "needs SPELT_REFERENCE"]
fn lagrange_radii_match_gravidy() {
    for (input, radii, row) in [
        ("plummer1024.in", "plummer1024.radii.txt", 0),
        ("formats/p32.in", "formats/p32.in.out.radii", 0),
        ("formats/p32.in.out.snapshot_02", "formats/p32.in.out.radii", 2),
    ] {
        let structure = Structure::of(&Cluster::read(reference(input)).unwrap());
        let expected = &numbers_in(reference(radii))[row][2..];
        assert_abs_diff_eq!(structure.lagrange_radii[..], expected, epsilon = 1e-5);
    }
}

#[test]
fn a_plummer_sphere_has_the_radii_and_times_of_its_model() {
    let cluster = plummer(8192).unwrap();
    let structure = Structure::of(&cluster);
    let scales = Scales::of(&cluster, &structure, -0.25);
    // The sampling noise of these radii is about 1.5 %.
    assert_relative_eq!(scales.core_radius, 0.3087, max_relative = 0.04);
    assert_relative_eq!(scales.half_mass_radius, 0.7686, max_relative = 0.04);
    assert_relative_eq!(scales.relaxation_time.unwrap(), 112.0, max_relative = 0.06);
    assert_relative_eq!(scales.virial_radius.unwrap(), 1.0);
    assert_relative_eq!(scales.crossing_time.unwrap(), 8f64.sqrt());
    assert_relative_eq!(scales.close_encounter_radius.unwrap(), 4.0 / 8192.0);
    assert_relative_eq!(scales.close_encounter_step.unwrap(), 0.32 / 8192.0);
}

#[test]
fn structure_follows_a_shift_and_ignores_the_unit_of_mass() {
    let mut cluster = plummer(256).unwrap();
    let before = Structure::of(&cluster);
    for star in &mut cluster.particles {
        star.position[1] += 10.0;
        star.mass *= 1024.0;
    }
    let after = Structure::of(&cluster);
    assert_abs_diff_eq!(after.density_centre[1], before.density_centre[1] + 10.0, epsilon = 1e-12);
    assert_abs_diff_eq!(after.lagrange_radii[..], before.lagrange_radii[..], epsilon = 1e-12);
}

#[test]
fn coincident_particles_are_the_density_centre() {
    let mut cluster = plummer(64).unwrap();
    cluster.particles[..8].iter_mut().for_each(|star| star.position = [1.0, 2.0, 4.0]);
    assert_eq!(Structure::of(&cluster).density_centre, [1.0, 2.0, 4.0]);
}

#[test]
fn small_and_massless_systems_have_a_structure() {
    let binary = Cluster::read(data("kepler_e05.in")).unwrap();
    let structure = Structure::of(&binary);
    assert_eq!(structure, Structure { density_centre: [0.0; 3], lagrange_radii: [0.75; 6] });

    let unbound = Scales::of(&binary, &structure, 0.1);
    assert_eq!((unbound.virial_radius, unbound.relaxation_time), (None, None));
    assert!(unbound.to_string().contains("crossing time           undefined"));

    assert_eq!(Structure::of(&Cluster::default()).lagrange_radii, [0.0; 6]);
    let mut dust = plummer(20).unwrap();
    dust.particles.iter_mut().for_each(|grain| grain.mass = 0.0);
    assert_eq!(Structure::of(&dust).density_centre, [0.0; 3]);
}

#[test]
fn test_particles_change_no_measure_and_get_no_mass() {
    let (mut stars, mut with_dust) = (plummer(50).unwrap(), plummer(50).unwrap());
    let dust = plummer(200).unwrap().particles.into_iter().skip(50);
    with_dust.particles.extend(dust.map(|grain| spelt_nbody::Particle { mass: 0.0, ..grain }));
    let [alone, dusty] = [&mut stars, &mut with_dust].map(|cluster| {
        cluster.draw_kroupa_masses(0.1..=10.0).unwrap();
        Scales::of(cluster, &Structure::of(cluster), -0.25)
    });
    assert_eq!(alone, dusty);
}

#[test]
fn a_binary_has_keplers_energy_and_angular_momentum() {
    let binary = Cluster::read(data("kepler_e05.in")).unwrap();
    assert_relative_eq!(binary.kinetic_energy() - 0.25 / 1.5, -0.125);
    assert_eq!(binary.momentum(), [0.0; 3]);
    assert_relative_eq!(binary.angular_momentum()[..], [0.0, 0.0, 0.25 * 0.75f64.sqrt()][..]);
}

#[test]
fn errors_count_from_the_previous_and_the_first_record() {
    let mut history = History::default();
    let [first, _, last] =
        [(-4.0, 0.0), (-2.0, 0.0), (-3.0, 0.125)].map(|(softened, unsoftened)| {
            history.record(&Cluster::default(), Energy { softened, unsoftened }, Work::default())
        });
    assert_eq!(first.total_error, Energy::default());
    assert_eq!(last.recent_error, Energy { softened: 0.5, unsoftened: 0.125 });
    assert_eq!(last.total_error, Energy { softened: 0.25, unsoftened: 0.125 });
}
