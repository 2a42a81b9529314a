//! Velocity and pressure at any points.

use std::f64::consts::TAU;

use spelt::prelude::*;

use super::{Flow, Simulation};
use crate::plane::{ZERO, cross, dot, inverse};
use crate::{Point, Result, Tree, Vortex};

/// What a panel adds to the rate of change of the potential.
#[portable]
#[derive(Clone, Copy)]
struct Change {
    /// The rates at which its outflow and its circulation grow.
    gain: [f64; 2],
    /// Those of its attached sheet, as Q - iΓ, times its velocity.
    carried: Point,
    /// That of its body.
    centre: Point,
    is_first: bool,
}

/// The angle from `a` to `b`, of at most half a turn.
#[portable]
fn angle(a: Point, b: Point) -> f64 {
    cross(a, b).atan2(dot(a, b))
}

impl Simulation {
    /// The velocity, and the pressure above that far away, at each of `points` in the fluid.
    pub fn field(&self, flow: &Flow, points: &[Point]) -> Result<Vec<(Point, f64)>> {
        let (space, problem, surface, walls) =
            (&self.space, &self.problem, &self.surface, &self.walls);
        let (points, moves) = (View::from_slice(space, "points", points)?, &flow.moves.particles);
        let mut induced = flow.moves.tree.velocities_at(&points)?;
        self.add_sources(&points, &mut induced)?;

        // Σ v_j · V_j is u for the strengths Γ V_x, plus v for the strengths Γ V_y.
        let [along_x, along_y] = [Point::ONE, Point::I].map(|axis| {
            let mut weighted = View::<Vortex>::zeros(space, "weighted particles", moves.len())?;
            parallel_for!(space, "weigh particles", 0..moves.len(), |i| {
                let Vortex { position, circulation } = moves[i].particle;
                weighted[i] =
                    Vortex { position, circulation: circulation * dot(moves[i].convection, axis) };
            })?;
            Tree::new(&weighted, problem.core, problem.tolerance)?.velocities_at(&points)
        });
        let (along_x, along_y) = (along_x?, along_y?);

        // Each body is gone round from the panel nearest its centre, which thus sees that centre.
        let mut order = Vec::new();
        for (run, pose) in surface.runs.iter().zip(&surface.poses) {
            let distance = |j: &usize| (surface.panels[*j].middle() - pose.centre()).norm_squared();
            let first = run.clone().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0);
            order.extend((first..run.end).chain(run.start..first).map(|j| {
                let ([source, vorticity], panel) = (surface.attached(j), surface.panels[j]);
                let change = Change {
                    gain: flow.gains[j].map(|gain| gain / problem.step),
                    carried: Point::new(source, -vorticity)
                        * surface.velocities[j]
                        * panel.length(),
                    centre: pose.centre(),
                    is_first: j == first,
                };
                (panel, change)
            }));
        }
        let order = View::from_slice(space, "changes of the sheets", &order)?;
        let (stream, density, sheets) = (self.stream(), problem.density, &flow.sheets);
        let mut field = View::<(Point, f64)>::zeros(space, "field", points.len())?;
        parallel_for!(space, "pressure", 0..points.len(), |i| {
            let (point, mut bearing, mut unsteady) = (points[i], 0.0, 0.0);
            for j in 0..order.len() {
                let (panel, Change { gain, carried, centre, is_first }) = order[j];
                let [from, middle, to] = [panel.from, panel.middle(), panel.to].map(|z| z - point);
                // The angle from the panel to the centre is continued along the wall, which is in the body.
                bearing = if is_first {
                    angle(middle, centre - point)
                } else {
                    bearing - angle(from, middle)
                };
                if middle != ZERO {
                    unsteady += bearing * gain[1] - 0.5 * middle.norm_squared().ln() * gain[0];
                    unsteady -= (carried * inverse(middle)).re;
                }
                bearing -= angle(middle, to);
            }
            let velocity = stream + induced[i] + sheets.velocity(walls, point);
            let steady = 0.5 * (stream.norm_squared() - velocity.norm_squared());
            field[i] =
                (velocity, density * (steady + along_x[i].re + along_y[i].im + unsteady / TAU));
        })?;
        Ok(field.to_vec()?)
    }
}
