//! Airfoils in the `.dat` files of Selig's collection.

use std::path::Path;

use spelt_io::TextFile;
use spelt_io::table::Table;

use crate::plane::{Frame, length};
use crate::{Contour, Point, Result, Section};

/// The file with its title blanked, since one such as `NACA 0012` looks like a damaged row.
fn untitled(path: &Path) -> Result<TextFile> {
    let file = TextFile::read(path)?;
    let mut lines: Vec<_> = file.lines().map(|line| line.text).collect();
    if let Some(first) = lines.iter_mut().find(|line| !line.trim().is_empty())
        && first.contains(|c: char| c.is_alphabetic() && !"eEdD".contains(c))
    {
        *first = "#";
    }
    Ok(TextFile::from_bytes(path, lines.join("\n").as_bytes()))
}

/// Reads rows of `x y` under a title, from the trailing edge round the nose and back. Lednicer's form,
/// which counts the points and lists each side from the nose, is read too. The chord is scaled to 1.
pub fn read_selig(path: impl AsRef<Path>) -> Result<Section> {
    let file = untitled(path.as_ref())?;
    let table = Table::find(&file, 2)?;
    if table.columns() > 2 {
        return Err(file
            .error(format!("expected rows of x and y, but found {} columns", table.columns()))
            .into());
    }
    let point =
        |row: spelt_io::table::Row| Ok(Point::new(row.number(0, "x")?, row.number(1, "y")?));
    let mut points = table.rows().map(|row| point(row?)).collect::<spelt_io::Result<Vec<_>>>()?;
    if let [Point { re: upper, im: lower }, ref rest @ ..] = points[..]
        && upper.min(lower) >= 2.0
        && upper.fract() == 0.0
        && upper + lower == rest.len() as f64
    {
        points.remove(0);
        points[..upper as usize].reverse();
    }
    Contour::new(points.iter().copied()).map_err(|error| file.error(error))?;
    let Frame { lower, upper } = Frame::around(points.iter().copied());
    let (chord, tail) = (upper.re - lower.re, (points[0] + points[points.len() - 1]) * 0.5);
    if upper.re - tail.re > 0.05 * chord {
        return Err(file
            .error("the points must begin and end at the trailing edge, on the right")
            .into());
    }
    let nose = points
        .iter()
        .copied()
        .max_by(|a, b| length(*a - tail).total_cmp(&length(*b - tail)))
        .unwrap_or(lower);
    let centre = nose + (tail - nose) * 0.25;
    Ok(Section::Airfoil(points.into_iter().map(|point| (point - centre) / chord).collect()))
}
