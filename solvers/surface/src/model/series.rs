//! Values by time or by level.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::LARGEST;
use crate::{Error, Result};

/// Points `[x, y]` with rising x. Copies share their points.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<[f64; 2]>", into = "Vec<[f64; 2]>")]
pub struct Series(Arc<[[f64; 2]]>);

impl From<Vec<[f64; 2]>> for Series {
    fn from(points: Vec<[f64; 2]>) -> Self {
        Self(points.into())
    }
}

impl From<Series> for Vec<[f64; 2]> {
    fn from(series: Series) -> Self {
        series.0.to_vec()
    }
}

impl Series {
    /// `value` from time 0 on.
    pub fn constant(value: f64) -> Self {
        vec![[0.0, value]].into()
    }

    /// The points.
    pub fn points(&self) -> &[[f64; 2]] {
        &self.0
    }

    /// The value on the line between the points round `x`; beyond the ends, that of the end.
    pub fn linear(&self, x: f64) -> f64 {
        match self.split(x) {
            ([.., a], [b, ..]) => a[1] + (b[1] - a[1]) * (x - a[0]) / (b[0] - a[0]),
            ([.., end], []) | ([], [end, ..]) => end[1],
            ([], []) => 0.0,
        }
    }

    /// The value of the last point up to `x`; 0 before the first.
    pub(crate) fn stepped(&self, x: f64) -> f64 {
        self.split(x).0.last().map_or(0.0, |point| point[1])
    }

    /// Where [`stepped`](Self::stepped) next changes.
    pub(crate) fn next_step(&self, x: f64) -> f64 {
        let value = self.stepped(x);
        self.split(x).1.iter().find(|point| point[1] != value).map_or(f64::INFINITY, |p| p[0])
    }

    fn split(&self, x: f64) -> (&[[f64; 2]], &[[f64; 2]]) {
        self.0.split_at(self.0.partition_point(|point| point[0] <= x))
    }

    pub(crate) fn check(&self) -> Result<()> {
        let is_sound = |&[x, y]: &[f64; 2]| x.is_finite() && y.abs() <= LARGEST;
        let is_rising = self.0.is_sorted_by(|a, b| a[0] < b[0]);
        if self.0.is_empty() || !is_rising || !self.0.iter().all(is_sound) {
            let cause = "a series needs points in rising order, with values of at most 1e9";
            return Err(Error::Invalid(cause.into()));
        }
        Ok(())
    }

    pub(crate) fn check_rates(&self) -> Result<()> {
        self.check()?;
        self.0.iter().try_for_each(|&[_, rate]| {
            let name = "a rate of rain or evaporation";
            Error::require((0.0..=1.0).contains(&rate), name, rate, "from 0 to 1 m/s")
        })
    }
}
