use approx::assert_relative_eq;
use spelt_nbody::plummer;

#[test]
fn masses_follow_kroupas_slopes_and_keep_their_total() {
    let mut stars = plummer(1_000_000).unwrap();
    let suns = stars.draw_kroupa_masses(0.08..=100.0).unwrap();
    let count = |least: f64, most: f64| {
        let within =
            stars.particles.iter().filter(|star| (least..most).contains(&(star.mass * suns)));
        within.count() as f64
    };
    assert_eq!(count(0.08, 100.0), 1e6);
    // An octave has 2^(1 - α) times the stars of the one below; the integrals give the rest.
    assert_relative_eq!(count(0.2, 0.4) / count(0.1, 0.2), 2f64.powf(-0.3), max_relative = 0.03);
    assert_relative_eq!(count(1.0, 2.0) / count(0.5, 1.0), 2f64.powf(-1.3), max_relative = 0.04);
    assert_relative_eq!(count(0.08, 0.5) / 1e6, 0.7607, max_relative = 0.01);
    assert_relative_eq!(suns / 1e6, 0.574, max_relative = 0.04);
    assert_relative_eq!(stars.total_mass(), 1.0, max_relative = 1e-10);
    assert!(stars.momentum().iter().all(|p| p.abs() < 1e-14));
}

#[test]
fn limits_must_make_sense() {
    for (least, most) in [(0.0, 1.0), (2.0, 1.0), (1.0, f64::INFINITY), (f64::NAN, 1.0)] {
        assert!(plummer(3).unwrap().draw_kroupa_masses(least..=most).is_err());
    }
}
