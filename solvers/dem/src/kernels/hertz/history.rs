//! Carrying the springs from one set of lists to the next.

use spelt::Result;
use spelt::prelude::*;
use spelt_kernels::Vec3;

use super::{Hertz, Neighbour, Spring};
use crate::kernels::memory::is_zero;
use crate::kernels::{Lists, Memory, Record, World};
use crate::physics::narrow;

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
        let Self { neighbours, stretches, rolls, touching, springs, .. } = self;
        let (Lists { links, starts, .. }, anchors) = (&world.lists, &world.grains.anchors);
        let (space, grains, has_rolling) =
            (&world.space, world.grains.count, &world.laws.has_rolling);
        let mut counts = View::<u32>::zeros(space, "counts of history", grains + 1)?;
        parallel_for!(space, "count history", 0..grains, |i| {
            let mut count = touching[i].count_ones();
            for k in starts[i]..starts[i + 1] {
                count += u32::from(!springs[k as usize].is_slack());
            }
            counts[i] = count;
        })?;
        let (mut memory, offsets) = Memory::with_counts(counts)?;
        let mut records = memory.records.segments(&offsets);
        parallel_for!(space, "collect history", 0..grains, |i| {
            let (mut rest, mut count) = (touching[i], 0);
            while rest != 0 {
                let k = rest.trailing_zeros() as usize;
                let key = [anchors.places[neighbours[[k, i]].index as usize].serial, 0, 0];
                let roll = if *has_rolling.get() { rolls[[k, i]].xyz() } else { Vec3::ZERO };
                records[[i, count]] =
                    Record { key, contact: stretches[[k, i]].xyz(), roll, is_impact: false };
                rest &= rest - 1;
                count += 1;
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
        let Self { neighbours, stretches, rolls, touching, springs, .. } = self;
        let (Lists { near, near_counts, links, .. }, anchors) =
            (&world.lists, &world.grains.anchors);
        let (space, period, has_rolling) =
            (&world.space, world.geometry.period, &world.laws.has_rolling);
        let scale = world.scale;
        parallel_for!(space, "restore neighbours", 0..world.grains.count, |i| {
            let (place, count, mut known) = (anchors.places[i], near_counts[i] as usize, 0);
            let (mut front, mut back) = (0, count);
            for found in 0..count {
                let other = anchors.places[near[[found, i]] as usize];
                let offset = period.nearest_image(place.position - other.position);
                // Those that are likely to touch go first, where their springs share cache lines.
                let close = CLOSE * scale * (place.radius + other.radius);
                let is_close = offset.norm_squared() < close * close;
                (front, back) = if is_close { (front + 1, back) } else { (front, back - 1) };
                let k = if is_close { front - 1 } else { back };
                neighbours[[k, i]] = Neighbour { offset: narrow(offset), index: near[[found, i]] };
                let record = memory.recall(order[i] as usize, [other.serial, 0, 0]);
                if !(is_zero(record.contact) && is_zero(record.roll)) {
                    known |= 1 << k;
                    stretches[[k, i]] = record.contact.extend(T::ZERO);
                    if *has_rolling.get() {
                        rolls[[k, i]] = record.roll.extend(T::ZERO);
                    }
                }
            }
            touching[i] = known;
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
