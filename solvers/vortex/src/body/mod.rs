//! Rigid bodies.

mod contour;
mod motion;
mod section;
mod spline;

pub use self::contour::{Contour, MOST_PANELS};
pub(crate) use self::contour::{sides, signed_area};
pub use self::motion::{Motion, Pose, Spring, Track};
pub use self::section::Section;
use crate::plane::direction;
use crate::{Panel, Point};

/// A wall that sheds particles.
#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    /// Its shape, about its centre.
    pub contour: Contour,
    /// The angle that it is set at, in radians anticlockwise. A pose's adds to it.
    pub angle: f64,
    /// Whether the flow is inside it.
    pub is_hollow: bool,
    /// Where it starts.
    pub start: Pose,
    /// What moves it.
    pub motion: Motion,
    /// The length that its coefficients are relative to.
    pub chord: f64,
    /// The mass of fluid that moves with it along x and y. Where it is zero, a light body's is computed.
    pub added_mass: [f64; 2],
}

impl Body {
    /// A fixed body of chord 1 at the origin.
    pub fn new(contour: Contour) -> Self {
        let (start, motion) = Default::default();
        Self {
            contour,
            angle: 0.0,
            is_hollow: false,
            start,
            motion,
            chord: 1.0,
            added_mass: [0.0; 2],
        }
    }

    /// Its panels in `pose`, with the fluid on their right.
    pub fn panels(&self, pose: Pose) -> Vec<Panel> {
        let (turn, corners) = (direction(self.angle + pose.place[2]), self.contour.corners());
        let mut corners: Vec<Point> = corners.iter().map(|&z| pose.centre() + z * turn).collect();
        if self.is_hollow {
            corners.reverse();
        }
        sides(&corners).collect()
    }

    /// The area inside it; negative if it is hollow.
    pub(crate) fn area(&self) -> f64 {
        signed_area(self.contour.corners()) * if self.is_hollow { -1.0 } else { 1.0 }
    }

    pub(crate) fn moves(&self) -> bool {
        self.motion != Motion::Fixed
    }

    /// Its pose when a run starts at `time`.
    pub(crate) fn first_pose(&self, time: f64) -> Pose {
        let free = self.motion.springs();
        let rate = std::array::from_fn(|k| free[k].map_or(0.0, |_| self.start.rate[k]));
        self.motion.prescribed(self.start, time).unwrap_or(Pose { rate, ..self.start })
    }
}
