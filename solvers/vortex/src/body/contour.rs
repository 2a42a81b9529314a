//! The outline of a body.

use std::f64::consts::TAU;

use super::spline::Spline;
use crate::plane::{Frame, cross, direction, length};
use crate::{Error, Panel, Point, Result};

/// The most panels of all bodies together. The boundary equation is dense.
pub const MOST_PANELS: usize = 8192;
/// Corners nearer than this share of the body's size are one.
const SAME: f64 = 1e-10;

/// An anticlockwise polygon that does not cross itself, about the body's centre.
#[derive(Clone, Debug, PartialEq)]
pub struct Contour {
    corners: Vec<Point>,
}

/// The sides of a polygon.
pub(crate) fn sides(corners: &[Point]) -> impl Iterator<Item = Panel> + Clone {
    corners.iter().zip(corners.iter().cycle().skip(1)).map(|(&from, &to)| Panel { from, to })
}

pub(crate) fn signed_area(corners: &[Point]) -> f64 {
    sides(corners).map(|side| 0.5 * cross(side.from - corners[0], side.span())).sum()
}

/// Without the points that repeat the one before, round the ring. Such a pair is sharp if either is.
fn distinct(mut points: Vec<(Point, bool)>) -> Result<Vec<(Point, bool)>> {
    if let Some((point, _)) =
        points.iter().find(|(point, _)| !(0.0..1e50).contains(&length(*point)))
    {
        return Err(Error::Invalid(format!(
            "the contour has a point at ({:?}, {:?})",
            point.re, point.im
        )));
    }
    let least = SAME * length(Frame::around(points.iter().map(|point| point.0)).size());
    let absorbs = |kept: &mut (Point, bool), next: (Point, bool)| {
        let is_same = length(kept.0 - next.0) <= least;
        kept.1 |= is_same && next.1;
        is_same
    };
    points.dedup_by(|next, kept| absorbs(kept, *next));
    if let [first, .., last] = &mut points[..]
        && absorbs(first, *last)
    {
        points.pop();
    }
    Error::require(points.len() >= 3, "the number of distinct points", points.len(), "at least 3")?;
    Ok(points)
}

fn check_count(panels: usize) -> Result<()> {
    Error::require(
        panels <= MOST_PANELS,
        "the number of panels",
        panels,
        &format!("at most {MOST_PANELS}"),
    )
}

impl Contour {
    /// The polygon with these corners, in either direction. Repeated ones are dropped.
    ///
    /// # Errors
    /// Fewer than three corners, no area, or sides that cross.
    pub fn new(corners: impl IntoIterator<Item = Point>) -> Result<Self> {
        let corners = distinct(corners.into_iter().map(|corner| (corner, true)).collect())?;
        let mut corners: Vec<_> = corners.into_iter().map(|(corner, _)| corner).collect();
        check_count(corners.len())?;
        let all: Vec<_> = sides(&corners).collect();
        let least = SAME * length(Frame::around(corners.iter().copied()).size());
        for (k, side) in all.iter().enumerate() {
            let others = &all[(k + 2).min(all.len())..all.len() - usize::from(k == 0)];
            let meets = |other: &Panel| {
                other.crossing(*side).is_some()
                    || side.gap(other.from).min(other.gap(side.from)) <= least * least
            };
            if others.iter().any(meets) {
                let Point { re: x, im: y } = side.middle();
                return Err(Error::Invalid(format!(
                    "the contour crosses itself near ({x:.4}, {y:.4})"
                )));
            }
        }
        let area = signed_area(&corners);
        let perimeter: f64 = all.iter().map(|side| side.length()).sum();
        Error::require(
            area.abs() > least * perimeter,
            "the contour's area",
            area,
            "more than none",
        )?;
        if area < 0.0 {
            corners[1..].reverse();
        }
        Ok(Self { corners })
    }

    /// Natural cubic splines in the chord length, from each point that is marked as sharp to the next.
    /// Each is cut evenly into pieces of at most the perimeter over `panels`.
    pub fn smooth(points: impl IntoIterator<Item = (Point, bool)>, panels: usize) -> Result<Self> {
        check_count(panels)?;
        let mut points = distinct(points.into_iter().collect())?;
        let first_sharp = points.iter().position(|point| point.1);
        points.rotate_left(first_sharp.unwrap_or(0));
        points.push((points[0].0, true));
        let perimeter: f64 = points.windows(2).map(|pair| length(pair[1].0 - pair[0].0)).sum();
        let (mut corners, mut knots) = (Vec::new(), vec![(0.0, points[0].0)]);
        for pair in points.windows(2) {
            let reached = knots[knots.len() - 1].0 + length(pair[1].0 - pair[0].0);
            knots.push((reached, pair[1].0));
            if pair[1].1 {
                let knots = std::mem::replace(&mut knots, vec![(0.0, pair[1].0)]);
                let spline = Spline::new(knots, first_sharp.is_none());
                let pieces = (reached / perimeter * panels as f64 - 1e-9).ceil().max(1.0);
                corners.extend(
                    (0..pieces as usize).map(|k| spline.at(reached * k as f64 / pieces)[0]),
                );
            }
        }
        Self::new(corners)
    }

    /// A circle of diameter 1.
    pub fn circle(panels: usize) -> Result<Self> {
        check_count(panels)?;
        Self::new((0..panels).map(|k| direction(TAU * k as f64 / panels as f64) * 0.5))
    }

    /// Stretched along x and y.
    pub fn scaled(&self, [wider, higher]: [f64; 2]) -> Result<Self> {
        Self::new(self.corners.iter().map(|z| Point::new(z.re * wider, z.im * higher)))
    }

    /// Its corners.
    pub fn corners(&self) -> &[Point] {
        &self.corners
    }
}
