//! A tensor product of any three small matrices, applied in each cell.
//!
//! It carries values between degrees and from nodes to quadrature points, and sums up diagonals.

use spelt::Result;
use spelt::prelude::*;

use super::Precision;
use super::map::{Beyond, Components, Sink, Source, Store};
use crate::space::FunctionSpace;

/// About how many numbers a team of a device works on.
const TEAM_ENTRIES: usize = 512;

pub struct Resampler<T> {
    /// At `[axis, output, input]`.
    matrices: View<T, 3>,
    inputs: usize,
    outputs: usize,
    is_flat: bool,
    pack_count: usize,
}

/// The entry of `[z, y, x]` in a pack. Points are listed with y fastest and then z, as the cell
/// loop's threads run; nodes with x fastest.
#[portable]
fn entry_of(pack: usize, [z, y, x]: [usize; 3], side: usize, depth: usize, is_point: bool) -> u32 {
    let within = if is_point { (x * side + z) * depth + y } else { (z * depth + y) * side + x };
    pack as u32 * (side * side * depth) as u32 + within as u32
}

impl<T: Precision> Resampler<T> {
    /// With the matrix `entry(axis, output, input)` along each of the kernels' axes.
    pub fn new(
        functions: &FunctionSpace,
        [outputs, inputs]: [usize; 2],
        entry: impl Fn(usize, usize, usize) -> f64,
    ) -> Result<Self> {
        let entry = |[axis, output, input]: [usize; 3]| T::from_f64(entry(axis, output, input));
        Ok(Self {
            matrices: View::from_fn(
                functions.space(),
                "small matrices",
                [3, outputs, inputs],
                entry,
            )?,
            inputs,
            outputs,
            is_flat: functions.mesh().dim() == 2,
            pack_count: functions.map().pack_count,
        })
    }

    /// From the nodes to the values at `points`, or to the slopes along one of the kernels' axes.
    pub fn to_points(
        functions: &FunctionSpace,
        points: &[f64],
        slope_axis: Option<usize>,
    ) -> Result<Self> {
        let is_across_plane = functions.mesh().dim() == 2 && slope_axis == Some(1);
        Self::new(functions, [points.len(), functions.degree() + 1], |axis, point, node| {
            let (value, slope) = functions.basis().at(node, points[point]);
            match slope_axis {
                _ if is_across_plane => 0.0,
                Some(wanted) if wanted == axis => slope,
                _ => value,
            }
        })
    }

    pub fn run(&self, source: &Source<T>, sink: &Sink<T>, components: usize) -> Result<()> {
        let (space, matrices, pack_count) =
            (self.matrices.space(), &self.matrices, self.pack_count);
        let depth = |side: usize| if self.is_flat { 1 } else { side };
        let widest = self.inputs.max(self.outputs);
        let slots = (TEAM_ENTRIES
            / (widest * widest * depth(widest) * space.limits().lane_width.pow(3)))
        .max(1);
        let sizes = [slots, self.inputs, depth(self.inputs), self.outputs, depth(self.outputs)];
        let [slots, from, from_y, to, to_y] = sizes.map(Const::new);
        let (is_flat, last) = (Const::new(self.is_flat), pack_count - 1);
        (0..components).try_for_each(|component| {
            parallel_for!(
                space,
                "resample cells",
                Teams::new(pack_count.div_ceil(*slots)),
                |team| {
                    let mut given = team.scratch::<Lanes<T>>([*slots, *from, *from_y, *from]);
                    let mut after_x = team.scratch::<Lanes<T>>([*slots, *from, *from_y, *to]);
                    let mut after_y = team.scratch::<Lanes<T>>([*slots, *from, *to_y, *to]);
                    let (first, zero) = (team.rank() * *slots, Lanes::splat(T::ZERO));
                    let factor = |axis: usize, output: usize, k: usize| {
                        Lanes::splat(matrices[[axis, output, k]])
                    };
                    team.for_each(
                        [0..*slots, 0..*from, 0..*from_y, 0..*from],
                        |[slot, z, y, x]| {
                            let pack = (first + slot).min(last);
                            let entry =
                                entry_of(pack, [z, y, x], *from, *from_y, source.is_table());
                            given[[slot, z, y, x]] = source.get(component, entry);
                        },
                    );
                    team.for_each([0..*slots, 0..*from, 0..*from_y, 0..*to], |[slot, z, y, x]| {
                        after_x[[slot, z, y, x]] = (0..*from).fold(zero, |sum, k| {
                            factor(0, x, k).mul_add(given[[slot, z, y, k]], sum)
                        });
                    });
                    team.for_each([0..*slots, 0..*from, 0..*to_y, 0..*to], |[slot, z, y, x]| {
                        after_y[[slot, z, y, x]] = if *is_flat {
                            after_x[[slot, z, 0, x]]
                        } else {
                            (0..*from_y).fold(zero, |sum, k| {
                                factor(1, y, k).mul_add(after_x[[slot, z, k, x]], sum)
                            })
                        };
                    });
                    team.for_each([0..*slots, 0..*to, 0..*to_y, 0..*to], |[slot, z, y, x]| {
                        if first + slot <= last {
                            let places = sink.places(entry_of(
                                first + slot,
                                [z, y, x],
                                *to,
                                *to_y,
                                sink.is_table(),
                            ));
                            let value = (0..*from).fold(zero, |sum, k| {
                                factor(2, z, k).mul_add(after_y[[slot, k, y, x]], sum)
                            });
                            sink.put(component, places, value);
                        }
                    });
                }
            )
        })
    }
}

pub fn table_source<T: Precision>(table: &View<T>, components: usize) -> Result<Source<T>> {
    Ok(Source {
        indices: None,
        values: Components::to_read(table, components)?,
        beyond: Beyond::Unreachable,
    })
}

pub fn table_sink<T: Precision>(table: &mut View<T>, components: usize) -> Sink<T> {
    Sink {
        indices: None,
        values: Components::to_write(table, components),
        store: Store::Set,
        side: None,
    }
}
