//! The 6th-order scheme, and mixed precision.

use spelt::{ExecSpace, backend_tests};
use spelt_nbody::{Cluster, Error, Hermite, Order, Parameters, Precision, plummer};

use crate::cases::{distances_from, input};
use crate::{UNSOFTENED, cluster, distance, integrate, largest_distance, norm};

const SIXTH: Parameters = Parameters { order: Order::Sixth, ..UNSOFTENED };
const MIXED: Option<Precision> = Some(Precision::Mixed);

backend_tests! {
    fn halving_the_steps_gains_a_factor_near_64(space) {
        let miss = |eta| {
            let (_, end, _) = integrate(space, &input("figure8"), Parameters { eta, ..SIXTH }, 8.0)?;
            Ok::<_, Error>(distances_from("figure8.ias15.txt", &end.cluster).1)
        };
        let gain = miss(0.01)? / miss(0.0025)?;
        assert!(gain > 45.0, "{gain}");
    }

    fn it_is_more_accurate_than_gravidy_in_fewer_steps(space) {
        for (case, states, time) in [
            ("kepler_e05", "kepler_e05", 64.0),
            ("kepler_e09", "kepler_e09", 64.0),
            ("figure8", "figure8", 8.0),
            ("pythagorean", "pythagorean.t10", 10.0),
        ] {
            let outcome = |parameters| {
                let (hermite, end, error) = integrate(space, &input(case), parameters, time)?;
                let miss = distances_from(&format!("{states}.ias15.txt"), &end.cluster).0;
                Ok::<_, Error>([hermite.progress().particle_steps as f64, error, miss])
            };
            let (ours, theirs) = (outcome(SIXTH)?, outcome(UNSOFTENED)?);
            assert!((0..3).all(|k| ours[k] <= theirs[k]), "{case}: {ours:?} against {theirs:?}");
        }
    }

    fn mixed_forces_keep_their_digits_in_a_close_pair_far_out(space) {
        let mut stars = plummer(150)?;
        stars.particles[0].position = [30.0, -20.0, 10.0];
        stars.particles[1].position = [30.0 + 1e-5, -20.0, 10.0 - 2e-6];
        for order in [Order::Fourth, Order::Sixth] {
            let forces = |precision| Hermite::new(space, &stars, Parameters { order, precision, ..SIXTH })?.snapshot();
            let (mixed, double) = (forces(MIXED)?.dynamics, forces(None)?.dynamics);
            assert_ne!(mixed, double);
            for (mixed, double) in mixed.iter().zip(double) {
                assert!(distance(mixed.acceleration, double.acceleration) < 2e-6 * norm(double.acceleration));
            }
        }
    }

    // Rounding noise must not be taken for a force that changes fast.
    fn mixed_precision_takes_the_steps_of_double(space) {
        let stars = plummer(60)?;
        for eta in [0.01, 1e-4] {
            let run = |precision| integrate(space, &stars, Parameters { eta, precision, ..Parameters::default() }, 0.125);
            let ((mixed, ours, error), (double, theirs, _)) = (run(MIXED)?, run(None)?);
            assert!(10 * mixed.progress().particle_steps < 11 * double.progress().particle_steps);
            assert!(error < 1e-7 && largest_distance(&ours.cluster, &theirs.cluster) < 1e-7);
        }
    }

    fn mixed_precision_refuses_units_that_it_cannot_hold(space) {
        let in_metres = cluster(&[(1.3e20, [0.0; 3], [0.0; 3]), (4e14, [1.5e11, 0.0, 0.0], [0.0, 3e4, 0.0])]);
        let refusal = Hermite::new(space, &in_metres, Parameters { precision: MIXED, ..SIXTH }).err();
        assert!(matches!(refusal, Some(Error::Invalid(cause)) if cause.contains("N-body units")));
    }
}

#[test]
#[ignore = "slow unless built with --release"]
fn mixed_precision_is_chosen_only_where_it_loses_nothing() -> spelt_nbody::Result<()> {
    let (space, usual, many) = (ExecSpace::cpu()?, Parameters::default(), plummer(8192)?);
    let mut flying = many.clone();
    flying.particles.iter_mut().for_each(|star| star.velocity[0] += 100.0);
    let chosen = |stars: &Cluster, parameters| {
        Hermite::new(&space, stars, parameters).map(|hermite| hermite.precision())
    };
    assert_eq!(chosen(&many, usual)?, Precision::Mixed);
    for (stars, parameters) in [
        (&plummer(100)?, usual),
        (&flying, usual),
        (&many, Parameters::GRAVIDY),
        (&many, Parameters { softening: 0.0, ..usual }),
        (&many, Parameters { eta: 0.001, ..usual }),
    ] {
        assert_eq!(chosen(stars, parameters)?, Precision::Double);
    }
    Ok(())
}
