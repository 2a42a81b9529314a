//! Airfoils by name and from files.

use spelt_vortex::{Point, Result, Section, read_selig};

fn read(text: &str) -> Result<Section> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    read_selig(file)
}

#[test]
fn a_naca_section_has_its_thickness_and_camber() -> Result<()> {
    let contour = Section::naca("NACA 2412")?.contour(0.002)?;
    // The two sides, at the crest of the camber line.
    let sides = contour.corners().iter().filter(|z| (z.re - 0.15).abs() < 0.002).map(|z| z.im);
    let (lower, upper) = (sides.clone().fold(1.0, f64::min), sides.fold(-1.0, f64::max));
    assert!(
        (upper + lower - 0.04).abs() < 1e-4 && (upper - lower - 0.116).abs() < 2e-4,
        "{lower}, {upper}"
    );
    assert!((contour.corners()[0] - Point::new(0.75, 0.0)).norm() < 1e-12);
    assert!(["241", "2012", "0000", "24l2"].into_iter().all(|name| Section::naca(name).is_err()));
    Ok(())
}

#[test]
fn both_layouts_and_any_scale_give_one_airfoil() -> Result<()> {
    let selig = read("A wedge\n1 0\n0.5 0.125\n0 0\n0.5 -0.0625\n1 0\n")?.contour(0.05)?;
    for text in [
        "NACA 0012\r\n3. 3.\r\n\r\n0 0\r\n0.5 0.125\r\n1 0\r\n\r\n0 0\r\n0.5 -0.0625\r\n1 0\r\n",
        "x,y\n128,0\n64,16\n0,0\n64,-8\n128,0\n",
    ] {
        assert_eq!(read(text)?.contour(0.05)?, selig, "{text}");
    }
    let error = read("0 0\n0.5 0.1\n1 0\n0.5 -0.1\n0 0").unwrap_err().to_string();
    assert!(error.contains("begin and end at the trailing edge"), "{error}");
    Ok(())
}
