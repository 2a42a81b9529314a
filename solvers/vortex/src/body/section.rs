//! The shapes that need no run folder.

use std::f64::consts::PI;

use super::contour::{Contour, sides};
use crate::plane::{direction, length};
use crate::{Error, Panel, Point, Result};

/// The outline of a shape of size 1, to be cut into as many panels as a flow needs.
#[derive(Clone, Debug, PartialEq)]
pub enum Section {
    /// A circle about its centre.
    Circle,
    /// An airfoil about its quarter chord, from the trailing edge round the nose and back.
    Airfoil(Vec<Point>),
}

impl Section {
    /// A four-digit NACA section such as `2412`, with a closed trailing edge.
    pub fn naca(name: &str) -> Result<Self> {
        const STATIONS: i32 = 100;
        let digits = name.to_lowercase();
        let digits = digits.trim_start_matches("naca").trim();
        let number =
            digits.parse::<u32>().ok().filter(|_| digits.len() == 4 && !digits.starts_with('+'));
        let number = number.filter(|n| n % 100 > 0 && (n / 1000 == 0 || n / 100 % 10 > 0));
        let expected = "four digits such as 2412, with some thickness, and a place for any camber";
        Error::require(number.is_some(), "the NACA section", name, expected)?;
        let [camber, crest, thickness] = number.map_or([0.0; 3], |n| {
            [
                f64::from(n / 1000) / 100.0,
                f64::from(n / 100 % 10) / 10.0,
                f64::from(n % 100) / 100.0,
            ]
        });
        let point = |station: i32| {
            let x = 0.5 * (1.0 - direction(PI * f64::from(station) / f64::from(STATIONS)).re);
            let shape = 0.2969 * x.sqrt() - x * (0.126 + x * (0.3516 - x * (0.2843 - x * 0.1036)));
            let reach = if x < crest { crest } else { 1.0 - crest };
            let from_crest = (x - crest) / reach;
            let across = Point::new(2.0 * camber * from_crest / reach, 1.0);
            let half = 5.0 * thickness * shape * f64::from(-station.signum());
            Point::new(x - 0.25, camber * (1.0 - from_crest * from_crest))
                + across * (half / length(across))
        };
        Ok(Self::Airfoil((-STATIONS..=STATIONS).map(point).collect()))
    }

    /// With panels of about this length.
    pub fn contour(&self, panel: f64) -> Result<Contour> {
        match self {
            Self::Circle => Contour::circle(((PI / panel / 4.0).ceil() as usize).saturating_mul(4)),
            Self::Airfoil(points) => {
                let perimeter: f64 = sides(points).map(Panel::length).sum();
                let marked =
                    points.iter().enumerate().map(|(k, &z)| (z, k == 0 || k + 1 == points.len()));
                Contour::smooth(marked, (perimeter / panel).ceil() as usize)
            }
        }
    }
}
