//! What follows from a shape: its volume, its inertia, and the points with which it touches.

use std::f64::consts::PI;

use spelt::portable;
use spelt_kernels::Mat3;
use spelt_kernels::spatial::Bounds;

use super::V3;
use super::program::Programs;
use crate::model::{Shape, Solid};
use crate::{Error, Result};

/// Mass is integrated over this many cells along each axis.
const CELLS: usize = 64;
const MAX_LATTICE: f64 = 4e6;
const MAX_PROBES: usize = 4096;

/// A shape, scaled to a radius of 1 about its centre of mass.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Form {
    /// For a mass of 1.
    pub inertia: Mat3<f64>,
    pub inverse_inertia: Mat3<f64>,
    pub volume: f64,
    /// The centre of mass and the radius, in the solid's own frame and units.
    pub centre: V3,
    pub radius: f64,
    pub program: [u32; 2],
    /// The range of its points. A sphere has one, its centre.
    pub probes: [u32; 2],
    pub is_sphere: bool,
}

impl Form {
    /// It takes the first of all probes to be the origin.
    pub fn sphere() -> Self {
        Self {
            inertia: Mat3::identity() * 0.4,
            inverse_inertia: Mat3::identity() * 2.5,
            volume: 4.0 / 3.0 * PI,
            centre: V3::ZERO,
            radius: 1.0,
            program: [0, 0],
            probes: [0, 1],
            is_sphere: true,
        }
    }

    pub fn new(shape: &Shape, programs: &mut Programs, probes: &mut Vec<V3>) -> Result<Self> {
        let mut form = match shape.solid {
            Solid::Sphere { radius, .. } => Self { radius, ..Self::sphere() },
            _ => Self::sampled(shape, programs, probes)?,
        };
        if let Some(moments) = shape.inertia {
            form.inertia = Mat3::from_diagonal(V3::from(moments) / form.radius.powi(2));
        }
        Ok(Self { inverse_inertia: form.inertia.inverse(), ..form })
    }

    fn sampled(shape: &Shape, programs: &mut Programs, probes: &mut Vec<V3>) -> Result<Self> {
        let expression = programs.expression(&shape.solid);
        let bounds = expression
            .bounds()
            .ok_or(Error::invalid("solid", "has no bounds, so it cannot be a grain"))?;
        let field = Sampler { program: programs.add(&expression)?, programs, bounds };
        let (volume, centre, inertia) = field.mass();
        if !(volume > 0.0 && bounds.size().min_component() > 0.0) {
            return Err(Error::invalid("solid", "is empty"));
        }
        let spacing = shape.spacing.unwrap_or(match shape.solid {
            Solid::Cylinder { radius, wall: Some(wall), .. } => (0.3 * radius).min(0.5 * wall),
            _ => 0.25 * bounds.size().min_component(),
        });
        let points = field.surface(spacing)?;
        let radius = points.iter().map(|&point| (point - centre).norm()).fold(0.0, f64::max);
        let first = probes.len() as u32;
        probes.extend(points.iter().map(|&point| (point - centre) / radius));
        Ok(Self {
            inertia: inertia / radius.powi(2),
            volume: volume / radius.powi(3),
            centre,
            radius,
            program: field.program,
            probes: [first, probes.len() as u32],
            is_sphere: false,
            ..Self::sphere()
        })
    }
}

struct Sampler<'a> {
    programs: &'a Programs,
    program: [u32; 2],
    bounds: Bounds,
}

fn lattice(first: V3, step: V3, [nx, ny, nz]: [usize; 3]) -> impl Iterator<Item = V3> {
    (0..nx * ny * nz).map(move |k| {
        let index = V3::from([k % nx, k / nx % ny, k / nx / ny].map(|k| k as f64));
        first + index.zip_map(step, |index, step| index * step)
    })
}

impl Sampler<'_> {
    /// The volume, the centre of mass, and the inertia for a mass of 1.
    fn mass(&self) -> (f64, V3, Mat3<f64>) {
        let (step, middle) = (self.bounds.size() / CELLS as f64, self.bounds.centre());
        let (mut total, mut first, mut second) = (0.0, V3::ZERO, Mat3::ZERO);
        for point in lattice(self.bounds.lower + step * 0.5, step, [CELLS; 3]) {
            let found = self.programs.distance(self.program, point);
            let width = found.normal.zip_map(step, |part, step| part * step).norm();
            let (share, arm) = ((0.5 - found.value / width).clamp(0.0, 1.0), point - middle);
            total += share;
            first += arm * share;
            second += Mat3::outer(arm, arm) * share;
        }
        let (centre, of_cell) = (first / total, Mat3::from_diagonal(step.map(|x| x * x / 12.0)));
        let spread = second / total - Mat3::outer(centre, centre) + of_cell;
        (
            total * step.x * step.y * step.z,
            middle + centre,
            Mat3::identity() * spread.trace() - spread,
        )
    }

    /// Nodes just outside fall onto the surface. Those beyond an edge or a corner fall onto that,
    /// and are the first to be kept.
    fn surface(&self, spacing: f64) -> Result<Vec<V3>> {
        let too_fine = || {
            Error::invalid(
                "spacing",
                format!("is {spacing:e}, which gives over {MAX_PROBES} points; make it larger"),
            )
        };
        let cells = self.bounds.size().map(|size| (size / spacing - 1e-9).ceil().max(1.0));
        if cells.x * cells.y * cells.z > MAX_LATTICE {
            return Err(too_fine());
        }
        let step = self.bounds.size().zip_map(cells, |size, cells| size / cells);
        let distance = |point| self.programs.distance(self.program, point);
        let nodes =
            lattice(self.bounds.lower - step, step, cells.map(|cells| cells as usize + 3).into());
        let mut candidates: Vec<_> = nodes
            .filter(|&node| (1e-9 * spacing..1.75 * spacing).contains(&distance(node).value))
            .filter_map(|node| {
                let fall = |point, _| point - distance(point).normal * distance(point).value;
                let point = (0..4).fold(node, fall);
                let (here, outward) = (distance(point), distance(node).normal);
                let flatness = outward.dot(distance(point - outward * (0.01 * spacing)).normal);
                (here.value.abs() < 0.01 * spacing)
                    .then_some(((flatness * 20.0).round() as i32, point))
            })
            .collect();
        candidates.sort_by_key(|candidate| candidate.0);
        let mut points: Vec<V3> = Vec::new();
        for (_, point) in candidates {
            if points.iter().all(|&kept| (kept - point).norm() > 0.75 * step.min_component()) {
                points.push(point);
            }
            if points.len() > MAX_PROBES {
                return Err(too_fine());
            }
        }
        if points.len() < 4 {
            return Err(Error::invalid(
                "spacing",
                format!("is {spacing:e}, which gives too few points"),
            ));
        }
        Ok(spread_out(points))
    }
}

/// Each point is the farthest from those before it. Sweeps converge far sooner in this order than
/// from neighbour to neighbour.
fn spread_out(points: Vec<V3>) -> Vec<V3> {
    let (mut rest, mut ordered) =
        (Vec::from_iter(points.into_iter().map(|point| (point, f64::MAX))), Vec::new());
    while let Some(farthest) = (0..rest.len()).max_by(|&a, &b| rest[a].1.total_cmp(&rest[b].1)) {
        let chosen = rest.swap_remove(farthest).0;
        rest.iter_mut()
            .for_each(|(point, distance)| *distance = distance.min((*point - chosen).norm()));
        ordered.push(chosen);
    }
    ordered
}
