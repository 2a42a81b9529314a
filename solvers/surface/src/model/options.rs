//! The schemes and their constants.

use std::fmt;

use crate::{Error, Result};

/// The equations, and how they are integrated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    /// The diffusive wave, by implicit steps with error control.
    Diffusive,
    /// The local-inertial equations, by explicit steps.
    Inertial,
}

impl fmt::Display for Scheme {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(if *self == Self::Diffusive { "diffusive" } else { "inertial" })
    }
}

/// The numerical settings. Each names its key in `[2D_OPTIONS]`, and has OpenSWMM's default.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    /// `INTEGRATOR`, `MOMENTUM_EQUATION`.
    pub scheme: Scheme,
    /// `MAX_TIMESTEP`, in seconds.
    pub max_step: f64,
    /// `ROUTING_STEP`: boundary series and free drains are held so long, but at most `max_step`.
    pub window: f64,
    /// `DRY_DEPTH`, in metres.
    pub dry_depth: f64,
    /// `REL_TOLERANCE` of a diffusive step.
    pub relative_tolerance: f64,
    /// `ABS_TOLERANCE` of a diffusive step, in metres.
    pub absolute_tolerance: f64,
    /// `FLUX_DH_EPS`: the difference of levels below which the diffusive flux is regularised.
    pub flux_epsilon: f64,
    /// `LIMITER_EPSILON` of the limited gradient.
    pub limiter_epsilon: f64,
    /// `THETA`: the weight of a face's own momentum.
    pub theta: f64,
    /// `CFL_NUMBER`.
    pub courant: f64,
    /// `FROUDE_MAX`.
    pub max_froude: f64,
    /// `H_MOVE`: inertial flow out of a cell fades in from a third of this depth.
    pub moving_depth: f64,
    /// `CELL_CLOSURE VFR`: in the inertial scheme, a cell is a tilted plane that fills from below.
    pub has_tilted_cells: bool,
    /// `FACE_RECONSTRUCTION VFR_FACE`: in the inertial scheme, a face's sill joins its two vertices.
    pub has_tilted_faces: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            scheme: Scheme::Inertial,
            max_step: 10.0,
            window: 20.0,
            dry_depth: 0.001,
            relative_tolerance: 1e-4,
            absolute_tolerance: 1e-6,
            flux_epsilon: 0.004,
            limiter_epsilon: 1e-6,
            theta: 0.8,
            courant: 0.7,
            max_froude: 1.5,
            moving_depth: 0.003,
            has_tilted_cells: false,
            has_tilted_faces: false,
        }
    }
}

impl Options {
    /// The depths between which inertial flow fades in. To switch it on and off, as OpenSWMM does,
    /// makes steady rain leave in surges. Both are above 0, so that dry ground is skipped.
    pub(crate) fn moving_depths(&self) -> [f64; 2] {
        let fully = self.moving_depth.max(1e-8);
        [fully / 3.0, fully]
    }

    /// The depth up to which the inertial scheme closes a face. A film that opens and closes faces
    /// as it thickens and thins leaves in pulses, so unless it is asked to stand, it flows.
    pub(crate) fn closing_depth(&self) -> f64 {
        let holds_films = self.moving_depth > 0.0 || self.dry_depth > Self::default().dry_depth;
        if holds_films { self.dry_depth } else { self.dry_depth.min(1e-6) }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let ranges = [
            ("MAX_TIMESTEP", self.max_step, 1e-4, 1e6),
            ("ROUTING_STEP", self.window, 1e-4, 1e6),
            ("DRY_DEPTH", self.dry_depth, 1e-12, 10.0),
            ("REL_TOLERANCE", self.relative_tolerance, 1e-10, 0.1),
            ("ABS_TOLERANCE", self.absolute_tolerance, 1e-12, 0.1),
            ("FLUX_DH_EPS", self.flux_epsilon, 0.0, 10.0),
            ("LIMITER_EPSILON", self.limiter_epsilon, 1e-30, 1.0),
            ("THETA", self.theta, 0.0, 1.0),
            ("CFL_NUMBER", self.courant, 1e-3, 1.0),
            ("FROUDE_MAX", self.max_froude, 1e-3, 1e3),
            ("H_MOVE", self.moving_depth, 0.0, 10.0),
        ];
        ranges.into_iter().try_for_each(|(name, value, least, most)| {
            let expected = format!("from {least:?} to {most:?}");
            Error::require((least..=most).contains(&value), name, value, &expected)
        })
    }
}
