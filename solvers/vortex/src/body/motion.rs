//! How bodies move. Their three axes are x, y and the angle, in radians anticlockwise.

use std::array;
use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use super::spline::Spline;
use crate::plane::{direction, turned};
use crate::{Error, Point, Result};

/// Where a body is, and how fast it moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    /// Its centre, and the angle by which it has turned.
    pub place: [f64; 3],
    /// The rates of those.
    pub rate: [f64; 3],
}

impl Pose {
    /// Its centre.
    pub fn centre(&self) -> Point {
        Point::new(self.place[0], self.place[1])
    }

    /// The velocity of the body's point that is now at `point`.
    pub fn velocity_at(&self, point: Point) -> Point {
        Point::new(self.rate[0], self.rate[1]) + turned(point - self.centre()) * self.rate[2]
    }
}

/// One axis of m x″ + 2 b x′ + k x = F.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spring {
    /// m, or the moment of inertia.
    pub mass: f64,
    /// b.
    pub damping: f64,
    /// k.
    pub stiffness: f64,
}

impl Spring {
    /// One step of Runge and Kutta's, under a constant force.
    fn advanced(self, [place, rate]: [f64; 2], force: f64, step: f64) -> [f64; 2] {
        let slope = |[x, v]: [f64; 2], h: f64| {
            let (x, v) = (place + h * x, rate + h * v);
            [v, (force - 2.0 * self.damping * v - self.stiffness * x) / self.mass]
        };
        let a = slope([0.0; 2], 0.0);
        let b = slope(a, 0.5 * step);
        let c = slope(b, 0.5 * step);
        let d = slope(c, step);
        array::from_fn(|k| [place, rate][k] + step / 6.0 * (a[k] + 2.0 * (b[k] + c[k]) + d[k]))
    }
}

/// A smooth path through places at given times.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    centre: Spline,
    angle: Spline,
}

impl Track {
    /// Takes at least two rows of a time and a place. The times must rise.
    pub fn new(rows: &[(f64, [f64; 3])]) -> Result<Self> {
        Error::require(rows.len() >= 2, "the number of rows", rows.len(), "at least 2")?;
        for pair in rows.windows(2) {
            Error::require(
                pair[1].0 > pair[0].0,
                "a time",
                pair[1].0,
                "later than the one before",
            )?;
        }
        let spline = |point: fn([f64; 3]) -> Point| {
            Spline::new(rows.iter().map(|&(time, place)| (time, point(place))).collect(), false)
        };
        Ok(Self {
            centre: spline(|[x, y, _]| Point::new(x, y)),
            angle: spline(|[.., a]| Point::new(a, 0.0)),
        })
    }
}

/// What moves a body.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Motion {
    /// Nothing.
    #[default]
    Fixed,
    /// Its centre is the starting one plus `amplitude` sin(2πt / `period`).
    Sine {
        /// The greatest offset.
        amplitude: Point,
        /// The time of one cycle.
        period: f64,
    },
    /// It follows a track.
    Driven(Track),
    /// The pressure moves it against springs that pull towards zero. An axis with none is locked.
    Sprung([Option<Spring>; 3]),
    /// It is spun up evenly, and then turned by the pressure.
    Rotor {
        /// Its moment of inertia.
        inertia: f64,
        /// The rate that it is brought to.
        spin: f64,
        /// The time that takes.
        spin_up: f64,
        /// A torque that brakes it, from three times that time on.
        torque: f64,
    },
}

impl Motion {
    /// The axes that the flow moves it along.
    pub(crate) fn springs(&self) -> [Option<Spring>; 3] {
        match *self {
            Self::Sprung(springs) => springs,
            Self::Rotor { inertia: mass, .. } => {
                [None, None, Some(Spring { mass, ..Spring::default() })]
            }
            _ => [None; 3],
        }
    }

    /// The pose at `time` of a body that began at `start`, if that is laid down beforehand.
    pub(crate) fn prescribed(&self, start: Pose, time: f64) -> Option<Pose> {
        let [x, y, angle] = start.place;
        let pose = |centre: [Point; 2], [angle, spin]: [f64; 2]| Pose {
            place: [centre[0].re, centre[0].im, angle],
            rate: [centre[1].re, centre[1].im, spin],
        };
        match *self {
            Self::Fixed => Some(Pose { rate: [0.0; 3], ..start }),
            Self::Sine { amplitude, period } => {
                let phase = direction(TAU * time / period);
                let velocity = amplitude * (phase.re * TAU / period);
                Some(pose([start.centre() + amplitude * phase.im, velocity], [angle, 0.0]))
            }
            Self::Driven(ref track) => {
                Some(pose(track.centre.at(time), track.angle.at(time).map(|z| z.re)))
            }
            Self::Rotor { spin, spin_up, .. } if time <= spin_up => {
                let spin = if spin_up > 0.0 { spin * time / spin_up } else { spin };
                Some(Pose { place: [x, y, angle + 0.5 * spin * time], rate: [0.0, 0.0, spin] })
            }
            Self::Rotor { .. } | Self::Sprung(_) => None,
        }
    }

    /// The pose of a free body one step after `now`, which followed `before`.
    ///
    /// The `load` holds the fluid's answer to the last step's acceleration, and that lag would shake a
    /// light body apart. So the answer of the `added` mass is taken out of it, and that mass moves along.
    pub(crate) fn advanced(
        &self,
        [before, now]: [Pose; 2],
        mut load: [f64; 3],
        added: [f64; 3],
        time: f64,
        step: f64,
    ) -> Pose {
        if let Self::Rotor { spin_up, torque, .. } = *self
            && time > 3.0 * spin_up
        {
            load[2] -= torque;
        }
        let axes: [[f64; 2]; 3] = array::from_fn(|k| {
            self.springs()[k].map_or([now.place[k], 0.0], |spring| {
                let force = load[k] + added[k] * (now.rate[k] - before.rate[k]) / step;
                Spring { mass: spring.mass + added[k], ..spring }.advanced(
                    [now.place[k], now.rate[k]],
                    force,
                    step,
                )
            })
        });
        Pose { place: axes.map(|axis| axis[0]), rate: axes.map(|axis| axis[1]) }
    }

    /// Refuses what cannot be followed from the first of `times` to the second in steps of `step`.
    pub(crate) fn check(&self, times: [f64; 2], step: f64) -> Result<()> {
        for Spring { mass, damping, stiffness } in self.springs().into_iter().flatten() {
            Error::require(mass > 0.0, "the mass or inertia of a free axis", mass, "positive")?;
            let least = damping.min(stiffness);
            Error::require(least >= 0.0, "a spring's damping or stiffness", least, "at least 0")?;
            let longest = 1.0 / (stiffness / mass).sqrt().max(damping / mass);
            Error::require(
                step <= longest,
                "dt",
                step,
                &format!("at most {longest:.3e}, to follow a spring"),
            )?;
        }
        match *self {
            Self::Sine { period, .. } => {
                Error::require(period > 0.0, "the period of a body", period, "positive")
            }
            Self::Rotor { spin_up, .. } => {
                Error::require(spin_up >= 0.0, "a rotor's spin-up time", spin_up, "at least 0")
            }
            Self::Driven(ref track) => {
                let [first, last] = track.centre.ends();
                let expected = format!("within the body's table, from {first} to {last}");
                Error::require(
                    first <= times[0] && times[1] <= last,
                    "the run's span of time",
                    times,
                    &expected,
                )
            }
            _ => Ok(()),
        }
    }
}
