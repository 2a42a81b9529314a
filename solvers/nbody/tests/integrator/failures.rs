//! Input that cannot be integrated says why.

use std::f64::consts::PI;

use spelt::backend_tests;
use spelt_nbody::{Error, Hermite, Parameters, plummer};

use crate::{UNSOFTENED, cluster, integrate};

const AT_REST: [f64; 3] = [0.0; 3];

backend_tests! {
    fn coincident_particles_need_softening(space) {
        let twins = cluster(&[
            (1.0, [0.0, 1.0, 0.0], AT_REST),
            (1.0, [3.0, 0.0, 0.0], AT_REST),
            (0.0, [-0.0, 1.0, 0.0], AT_REST),
        ]);
        let refusal = Hermite::new(space, &twins, UNSOFTENED).err();
        assert!(matches!(refusal, Some(Error::Coincident { ids: [10, 12] })), "{refusal:?}");

        let (_, end, error) = integrate(space, &twins, Parameters { softening: 0.1, ..Parameters::GRAVIDY }, 0.5)?;
        assert!(error < 1e-6 && end.energy.unsoftened.is_finite());
    }

    fn a_head_on_collision_names_the_pair_and_the_time(space) {
        let pair = cluster(&[(0.5, [0.5, 0.0, 0.0], AT_REST), (0.5, [-0.5, 0.0, 0.0], AT_REST)]);
        let mut hermite = Hermite::new(space, &pair, UNSOFTENED)?;
        // The second try must not step past it.
        for _ in 0..2 {
            let Err(Error::Collision { ids, time, .. }) = hermite.advance_to(2.0) else {
                panic!("no collision by {:?}", hermite.progress());
            };
            assert_eq!(ids, [10, 11]);
            assert!((time - PI / 8f64.sqrt()).abs() < 1e-5);
        }
    }

    fn a_nan_in_the_input_is_blamed_on_its_particle(space) {
        let mut stars = plummer(5)?;
        stars.particles[3].velocity[1] = f64::NAN;
        let refusal = Hermite::new(space, &stars, UNSOFTENED).err();
        assert!(matches!(refusal, Some(Error::NotFinite { id: 3, time: 0.0 })), "{refusal:?}");
    }

    fn an_overflow_stops_the_run_with_id_and_time(space) {
        let runaway = cluster(&[(0.0, AT_REST, AT_REST), (0.0, [0.0; 3], [1e308, 0.0, 0.0])]);
        let failure = Hermite::new(space, &runaway, UNSOFTENED)?.advance_to(4.0);
        assert!(matches!(failure, Err(Error::NotFinite { id: 11, time: 1.875 })), "{failure:?}");
    }

    fn bad_parameters_and_times_are_refused(space) {
        let stars = plummer(4)?;
        for (softening, eta) in [(-1.0, 0.01), (f64::NAN, 0.01), (1e200, 0.01), (0.0, 0.0), (0.0, f64::INFINITY)] {
            assert!(matches!(Hermite::new(space, &stars, Parameters { softening, eta, ..UNSOFTENED }), Err(Error::Invalid(_))));
        }
        let mut hermite = Hermite::new(space, &stars, UNSOFTENED)?;
        hermite.advance_to(0.1)?;
        for time in [0.05, f64::NAN, f64::INFINITY] {
            assert!(matches!(hermite.advance_to(time), Err(Error::Invalid(_))));
        }
    }
}
