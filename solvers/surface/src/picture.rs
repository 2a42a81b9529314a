//! The picture of a run.

use spelt_io::plot::{Axis, Colours, Field, Figure, Panel};

use crate::Model;
use crate::formats::Hydrograph;

/// Draws the map of the greatest depth beside the stored volume and the outflow.
pub fn picture(model: &Model, max_depths: &[f64], hydrograph: &Hydrograph) -> Figure {
    let (mesh, rows) = (&model.mesh, hydrograph.rows());
    // A few pits would leave all other water pale.
    let mut sorted = max_depths.to_vec();
    let top = *sorted.select_nth_unstable_by(max_depths.len() * 199 / 200, f64::total_cmp).1;
    // Map coordinates are too long for an axis.
    let corner = [0, 1].map(|k| {
        let least = mesh.vertices().iter().map(|vertex| vertex[k]).fold(f64::MAX, f64::min);
        if least.abs() > 1e4 { (least / 1e3).floor() * 1e3 } else { 0.0 }
    });
    let [x, y] = [("x", corner[0]), ("y", corner[1])].map(|(name, from)| match from == 0.0 {
        true => Axis::linear(format!("{name} (m)")),
        false => Axis::linear(format!("{name} (m from {from})")),
    });
    let outline = |cell| mesh.corners(cell).map(|[x, y, _]| [x - corner[0], y - corner[1]]);
    let field = Field::new("depth (m)", Colours::Water)
        .within(0.0..top.max(model.options.dry_depth))
        .triangles(max_depths.iter().enumerate().map(|(cell, &depth)| (outline(cell), depth)));

    let curve = |title, label, values: Vec<f64>| {
        let points = rows.iter().zip(values).map(|(row, value)| [row.time / 60.0, value]);
        Panel::new(title, Axis::linear("time (min)"), Axis::linear(label)).line("", points)
    };
    Figure::new(format!("{} triangles, {} scheme", mesh.cell_count(), model.options.scheme))
        .panel(Panel::new("Greatest depth", x, y).field(field))
        .panel(curve("Stored water", "m³", rows.iter().map(|row| row.balance.stored).collect()))
        .panel(curve("Net boundary outflow", "m³/s", rows.iter().map(|row| row.outflow).collect()))
}
