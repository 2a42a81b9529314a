//! Kernels over quadrature points: tables of functions and of fields.

use spelt::prelude::*;

use super::geometry::{Geometry, Metric, Ray};
use super::physics::{Point, PointData, PointField, PointFunction, Precision};
use super::resample::{Resampler, table_sink};
use super::{MatrixFree, lock};
use crate::error::{Result, require};

/// The quadrature points of all packs, for kernels that take them one at a time.
#[portable]
pub(super) struct Points<T> {
    pub geometry: Geometry<T>,
    /// Each point of an axis, and its weight.
    pub rule: View<[T; 2]>,
    pub is_flat: bool,
}

#[portable]
impl<T: Precision> Points<T> {
    /// The point that a table holds at `lanes`, its map and its weight.
    pub fn at(&self, lanes: Pack) -> (Point<T>, Metric<T>, T) {
        let (q, number) = (self.rule.len(), lanes.start() / lane_width());
        let q_y = if self.is_flat { 1 } else { q };
        let (row, pack) = (number / q_y, number / (q_y * q * q));
        let y = if self.is_flat { [T::ZERO, T::ONE] } else { self.rule[number % q] };
        let (z, x) = (self.rule[row % q], self.rule[row / q % q]);
        let ray = Ray::new(y[0], z[0], true, |k| self.geometry.coefficient(pack, k));
        let metric = self.geometry.metric(&ray, x[0], number as u32);
        (
            Point { position: metric.position, pack, number: number as u32 },
            metric,
            y[1] * z[1] * x[1],
        )
    }
}

impl<T: Precision, const C: usize> MatrixFree<T, C> {
    /// The length of a table.
    pub(super) fn table_len(&self) -> usize {
        let points = self.quadrature.count().pow(self.functions.mesh().dim() as u32);
        self.functions.map().pack_count * points * self.space().limits().lane_width
    }

    /// A table of zeros.
    pub fn point_data(&self) -> Result<PointData<T>> {
        Ok(PointData::new(View::zeros(self.space(), "point data", self.table_len())?))
    }

    /// The table of a function.
    pub fn tabulate(&self, function: &impl PointFunction<T>) -> Result<PointData<T>> {
        let (mut table, points) = (self.point_data()?.values, &self.points);
        parallel_for!(self.space(), "tabulate", Simd(0..table.len()), |lanes| {
            table.store_lanes(lanes, function.at(&points.at(lanes).0));
        })?;
        Ok(PointData::new(table))
    }

    /// The position of each number of a table: its x, y and z.
    pub fn positions(&self) -> Result<[PointData<T>; 3]> {
        Ok([
            self.tabulate(&Coordinate(0))?,
            self.tabulate(&Coordinate(1))?,
            self.tabulate(&Coordinate(2))?,
        ])
    }

    /// One component of the field `u` at the points, for any physics on this mesh and quadrature to read.
    pub fn sample(&self, u: &View<T>, component: usize) -> Result<PointField<T>> {
        require(component < C, || {
            format!("a field of {C} components has no component {component}")
        })?;
        let mut source = lock(&self.exchange).source(self.functions.map(), u)?;
        source.keep_only(component)?;
        let table = |slope_axis| -> Result<_> {
            let mut table = self.point_data()?.values;
            let resampler =
                Resampler::to_points(&self.functions, &self.quadrature.rule().0, slope_axis)?;
            resampler.run(&source, &table_sink(&mut table, 1), 1)?;
            Ok(table)
        };
        let (mut x, mut y, mut z, points) =
            (table(Some(0))?, table(Some(1))?, table(Some(2))?, &self.points);
        parallel_for!(self.space(), "gradients in space", Simd(0..x.len()), |lanes| {
            let slopes = [x.load_lanes(lanes), y.load_lanes(lanes), z.load_lanes(lanes)];
            let gradient = points.at(lanes).1.gradient(slopes);
            x.store_lanes(lanes, gradient.x);
            y.store_lanes(lanes, gradient.y);
            z.store_lanes(lanes, gradient.z);
        })?;
        let gradient = [x, y, z].map(PointData::new);
        Ok(PointField { value: PointData::new(table(None)?), gradient })
    }
}

#[portable]
struct Coordinate(usize);

#[portable]
impl<T: Precision> PointFunction<T> for Coordinate {
    fn at(&self, point: &Point<T>) -> Lanes<T> {
        point.position.to_array()[self.0]
    }
}
