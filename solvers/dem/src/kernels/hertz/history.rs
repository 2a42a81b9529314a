//! Carrying the springs from one set of lists to the next.

use spelt::Result;
use spelt::prelude::*;
use spelt_kernels::Vec3;

use super::table::{LISTED, ROLL, STRETCH, TOUCHED, Table, WIDTH, entry, place, row};
use super::{Hertz, Spring};
use crate::kernels::memory::is_zero;
use crate::kernels::{Lists, Memory, Record, World};

/// In sums of the two radii.
const CLOSE: f64 = 1.003;

#[portable]
impl<T: Float> Spring<T> {
    fn is_slack(self) -> bool {
        is_zero(self.stretch) && is_zero(self.roll)
    }
}

impl<T: Float> Hertz<T> {
    pub(super) fn collect_history(&self, world: &World<T>) -> Result<Memory<T>> {
        let Self { table: Table { indices, numbers, .. }, springs, .. } = self;
        let (Lists { links, starts, .. }, anchors) = (&world.lists, &world.grains.anchors);
        let (space, grains, has_rolling) =
            (&world.space, world.grains.count, &world.laws.has_rolling);
        let mut counts = View::<u32>::zeros(space, "counts of history", grains + 1)?;
        parallel_for!(space, "count history", 0..grains, |i| {
            let mut count = numbers[entry(TOUCHED, i)].to_f64() as u32;
            for k in starts[i]..starts[i + 1] {
                count += u32::from(!springs[k as usize].is_slack());
            }
            counts[i] = count;
        })?;
        let (mut memory, offsets) = Memory::with_counts(counts)?;
        let mut records = memory.records.segments(&offsets);
        parallel_for!(space, "collect history", 0..grains, |i| {
            let mut count = numbers[entry(TOUCHED, i)].to_f64() as usize;
            for k in 0..count.min(WIDTH) {
                let vector =
                    |which: usize| Vec3::from_fn(|axis| numbers[entry(row(which, k, axis), i)]);
                let key = [anchors.places[indices[entry(k, i)] as usize].serial, 0, 0];
                let roll = if *has_rolling.get() { vector(ROLL) } else { Vec3::ZERO };
                records[[i, k]] = Record { key, contact: vector(STRETCH), roll, is_impact: false };
            }
            for k in starts[i]..starts[i + 1] {
                let spring = springs[k as usize];
                if !spring.is_slack() {
                    records[[i, count]] = Record {
                        key: anchors.key(links[k as usize]),
                        contact: spring.stretch,
                        roll: spring.roll,
                        is_impact: false,
                    };
                    count += 1;
                }
            }
        })?;
        Ok(memory)
    }

    pub(super) fn restore_history(
        &mut self,
        world: &World<T>,
        memory: &Memory<T>,
        order: &View<u32>,
    ) -> Result<()> {
        let Self { table: Table { indices, numbers, offsets }, spots, springs, .. } = self;
        let (Lists { near, near_counts, links, .. }, anchors) =
            (&world.lists, &world.grains.anchors);
        let (space, period, has_rolling) =
            (&world.space, world.geometry.period, &world.laws.has_rolling);
        let (scale, grains) = (world.scale, world.grains.count);
        parallel_for!(space, "restore neighbours", 0..indices.extent(1), |p| {
            for lane in 0..lane_width() {
                let i = p * lane_width() + lane;
                let count = if i < grains { near_counts[i] as usize } else { 0 };
                let (mut front, mut back) = (0, count);
                for found in 0..count.min(WIDTH) {
                    let (own, other) =
                        (anchors.places[i], anchors.places[near[[found, i]] as usize]);
                    let offset = period.nearest_image(own.position - other.position);
                    // These count as having touched, which gives the others no history.
                    let close = CLOSE * scale * (own.radius + other.radius);
                    let is_close = offset.norm_squared() < close * close;
                    (front, back) = if is_close { (front + 1, back) } else { (front, back - 1) };
                    let k = (if is_close { front - 1 } else { back }).min(WIDTH - 1);
                    let (outer, inner) = place(k, lane);
                    indices[[outer, p, inner]] = near[[found, i]];
                    if lane_width() > 1 {
                        let ends =
                            [i, near[[found, i]] as usize].map(|end| spots.at(Lanes::splat(end)));
                        let offset = spots.offset(ends, spots.unit()).to_array();
                        for axis in 0..3 {
                            let (outer, inner) = place(3 * k + axis, lane);
                            offsets[[outer, p, inner]] = offset[axis].lane(0);
                        }
                    }
                    let mut keep = |which: usize, vector: Vec3<T>| {
                        for axis in 0..3 {
                            let (outer, inner) = place(row(which, k, axis), lane);
                            numbers[[outer, p, inner]] = vector.to_array()[axis];
                        }
                    };
                    if is_close {
                        let record = memory.recall(order[i] as usize, [other.serial, 0, 0]);
                        keep(STRETCH, record.contact);
                        if *has_rolling.get() {
                            keep(ROLL, record.roll);
                        }
                    }
                }
                for (row, length) in [(LISTED, count), (TOUCHED, front)] {
                    let (outer, inner) = place(row, lane);
                    numbers[[outer, p, inner]] = T::from_f64(length as f64);
                }
            }
        })?;
        parallel_for!(space, "restore links", 0..world.lists.count, |k| {
            let record =
                memory.recall(order[links[k].grain as usize] as usize, anchors.key(links[k]));
            springs[k] = Spring {
                stretch: record.contact,
                roll: record.roll,
                force: Vec3::ZERO,
                torque: Vec3::ZERO,
            };
        })
    }
}
