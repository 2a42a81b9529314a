//! The picture of a run.

use spelt_io::plot::{Axis, Colours, Field, Figure, Panel};

use super::statistics::mean;
use crate::plane::Frame;
use crate::{Point, Simulation, Vortex};

/// The vorticity is shown on a grid of this many cells each way.
const CELLS: usize = 220;
/// How many of the bodies' sizes of the wake are shown.
const VIEW: f64 = 12.0;
/// A curve has about this many points, each the mean of its steps.
const POINTS: usize = 250;

fn vorticity(wake: &[Vortex], centre: Point, side: f64) -> Field {
    let cell = side / CELLS as f64;
    let corner = centre - Point::new(0.5, 0.5) * side;
    let (mut grid, tent) =
        (vec![0.0; CELLS * CELLS], |offset: f64| (1.0 - offset.abs() / 3.0).max(0.0) / 3.0);
    for Vortex { position, circulation } in wake {
        let place = ((*position - corner) / cell).map(|x| x - 0.5);
        let near = |x: f64| (x - 2.0).max(0.0) as usize..((x + 4.0) as usize).min(CELLS);
        for (i, j) in near(place.re).flat_map(|i| near(place.im).map(move |j| (i, j))) {
            grid[j * CELLS + i] +=
                circulation * tent(i as f64 - place.re) * tent(j as f64 - place.im) / (cell * cell);
        }
    }
    // The boundary layers would leave the wake pale.
    let mut sizes: Vec<_> = grid.iter().map(|x: &f64| x.abs()).filter(|&x| x > 0.0).collect();
    sizes.sort_by(f64::total_cmp);
    let top = sizes.get(sizes.len() * 19 / 20).copied().unwrap_or(1.0);
    let triangles = grid.into_iter().enumerate().flat_map(|(k, value)| {
        let at = |i: usize, j: usize| {
            [corner.re + (k % CELLS + i) as f64 * cell, corner.im + (k / CELLS + j) as f64 * cell]
        };
        [([at(0, 0), at(1, 0), at(1, 1)], value), ([at(0, 0), at(1, 1), at(0, 1)], value)]
    });
    Field::new("vorticity", Colours::Diverging).within(-top..top).triangles(triangles)
}

/// Draws the wake, beside each body's `histories` of drag, lift and moment.
pub fn picture(simulation: &Simulation, wake: &[Vortex], histories: &[Vec<[f64; 3]>]) -> Figure {
    let (problem, corners) =
        (simulation.problem(), simulation.panels().iter().map(|panel| panel.from));
    let bodies = Frame::around(corners.clone());
    let reach = if problem.bodies.is_empty() {
        f64::INFINITY
    } else {
        VIEW * bodies.size().re.max(bodies.size().im)
    };
    let shown = wake.iter().map(|vortex| vortex.position);
    let frame = Frame::around(
        shown
            .filter(|z| reach.is_infinite() || (*z - bodies.centre()).norm() < reach)
            .chain(corners),
    );
    let side = 1.1 * frame.size().re.max(frame.size().im);
    let mut map = Panel::new("Wake", Axis::linear("x"), Axis::linear("y"));
    if side > 0.0 {
        map = map.field(vorticity(wake, frame.centre(), side));
    }
    let mut curves = Panel::new("Loads", Axis::linear("time"), Axis::linear("coefficient"));
    for (k, (body, history)) in problem.bodies.iter().zip(histories).enumerate() {
        let outline = body.panels(simulation.poses()[k]);
        map = map.line(
            "",
            outline.iter().chain(&outline[..1]).map(|panel| [panel.from.re, panel.from.im]),
        );
        // The first steps bear the impulse of the start.
        let (first, block) = (history.len().div_ceil(100), history.len().div_ceil(POINTS).max(1));
        for (column, name) in ["drag", "lift"].into_iter().enumerate() {
            let points = history[first..].chunks_exact(block).enumerate().map(|(n, rows)| {
                [
                    problem.time((first + n * block + block / 2) as u64),
                    mean(rows.iter().map(|row| row[column])),
                ]
            });
            curves = curves.line(
                if histories.len() > 1 { format!("{name} {k}") } else { name.to_owned() },
                points,
            );
        }
    }
    let figure =
        Figure::new(format!("{} particles at t = {:.4}", wake.len(), simulation.time())).panel(map);
    if histories.is_empty() { figure } else { figure.panel(curves) }
}
