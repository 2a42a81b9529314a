//! VTK files hold their numbers exactly, and a picture shows a field where it lies.

use std::fs;

use base64::prelude::*;
use spelt_io::plot::{Axis, Colours, Field, Figure, Panel};
use spelt_io::vtk::{CellType, Dataset, Series};

const CORNERS: [[f64; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.5]];

#[test]
fn arrays_keep_their_bits_and_names_stay_text() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let mesh = Dataset::cells(&CORNERS, CellType::TRIANGLE, 3, &[0, 1, 2]);
    mesh.cell_data("a<\"b", &[0.1]).save(&path("mesh.vtu")).unwrap();
    Dataset::points(&CORNERS).point_data("id", &[7u32, 8, 9]).save(&path("dots.vtp")).unwrap();
    let grid = Dataset::image([2, 1, 1], [0.0; 3], [0.5; 3]);
    grid.point_data("v", &[[1f32; 3]; 2]).save(&path("grid.vti")).unwrap();
    Series::new(path("all.pvd")).add(0.5, "a&b.vtu").unwrap();

    let text = fs::read_to_string(path("mesh.vtu")).unwrap();
    let encoded = text.lines().skip_while(|line| !line.contains(r#"Name="a&#60;&#34;b""#)).nth(1);
    let bytes = BASE64_STANDARD.decode(encoded.unwrap()).unwrap();
    assert_eq!(bytes, [8u64.to_le_bytes(), 0.1f64.to_le_bytes()].concat());
    for (name, part) in [
        ("dots.vtp", r#"NumberOfVerts="3""#),
        ("grid.vti", r#"WholeExtent="0 1 0 0 0 0""#),
        ("all.pvd", r#"timestep="0.5" file="a&#38;b.vtu""#),
    ] {
        assert!(fs::read_to_string(path(name)).unwrap().contains(part), "{name}");
    }
}

#[test]
fn arrays_that_do_not_fit_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = |set: Dataset| set.save(&folder.path().join("x")).unwrap_err().to_string();
    assert!(refusal(Dataset::points(&CORNERS).point_data("r", &[1.0])).ends_with("but needs 3"));
    assert!(refusal(Dataset::cells(&CORNERS, CellType::LINE, 2, &[0, 3])).contains("point 3"));
    assert!(refusal(Dataset::cells(&CORNERS, CellType::LINE, 2, &[0, 1, 2])).ends_with("not 3"));
}

#[test]
fn a_field_is_drawn_the_right_way_up() {
    let field = Field::new("value", Colours::Viridis)
        .triangles([([[0.0, 0.0], [4.0, 0.0], [0.0, 4.0]], 0.0), ([[f64::NAN; 2]; 3], 9.0)])
        .discs([([3.0, 3.0], 1.0, 1.0)]);
    let panel = Panel::new("Plan", Axis::linear("x"), Axis::linear("y")).field(field);
    let file = tempfile::NamedTempFile::new().unwrap();
    Figure::new("Shapes").panel(panel).save(file.path()).unwrap();

    let bytes = std::io::Cursor::new(fs::read(file.path()).unwrap());
    let mut reader = png::Decoder::new(bytes).read_info().unwrap();
    let mut rgb = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut rgb).unwrap().width as usize;
    let at = |x: usize, y: usize| &rgb[3 * ((545 - 110 * y) * width + 85 + 110 * x)..][..3];
    assert_eq!((at(1, 1), at(3, 3)), (&[0x44, 0x01, 0x54][..], &[0xfd, 0xe7, 0x25][..]));
}
