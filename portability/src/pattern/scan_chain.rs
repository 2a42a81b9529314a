//! The one order in which every back end adds up a scan's tiles, and how a device does so in one pass.
//!
//! A tile's carry is (the earlier bundles of tiles) + (the earlier tiles of its bundle), each summed
//! from left to right. On a device every tile publishes its sum, and the last of a bundle the
//! bundle's sum and then its running total. A tile looks back for the nearest known total, and adds
//! the sums in between (Merrill and Garland 2016). With no bundles, the totals could not keep up.

use super::ResultView;
use super::tree::{in_rounds, slot};
use crate::language::element::zeroed;
use crate::language::intrinsics::{Pointer, map_words, phase, shared_array, within};
use crate::launch::workspace::Raw;
use crate::{Atomic, Element, Reducer, portable};

/// The tiles of a bundle, and how many earlier bundles a tile looks at.
const BUNDLE: usize = 32;
const BATCH: usize = 8;

/// What is published: for each tile, and twice for each bundle.
const TILE_SUM: usize = 0;
const BUNDLE_SUM: usize = 1;
const BUNDLE_TOTAL: usize = 2;

/// The words of workspace for one value, in whole sectors of a GPU's cache. Blocks that wait on a
/// sector hold up a write to it, so values that shared one would cost a tenth of the speed.
const fn room_for<R>() -> usize {
    size_of::<R>().next_multiple_of(4)
}

/// The bytes of workspace for the [`Chain::words`] of so many tiles.
pub(super) fn workspace_bytes<R>(tiles: usize) -> usize {
    3 * tiles * room_for::<R>() * size_of::<u64>()
}

/// On the CPU: the tiles so far.
pub(super) struct Running<R> {
    bundles: R,
    tiles: R,
    count: usize,
}

impl<R: Element> Running<R> {
    pub fn new(reducer: &impl Reducer<R>) -> Self {
        Self { bundles: reducer.identity(), tiles: reducer.identity(), count: 0 }
    }

    /// The carry of the next tile, or after the last, the total.
    pub fn carry(&self, reducer: &impl Reducer<R>) -> R {
        reducer.join(self.bundles, self.tiles)
    }

    pub fn add(&mut self, reducer: &impl Reducer<R>, sum: R) {
        (self.tiles, self.count) = (reducer.join(self.tiles, sum), self.count + 1);
        if self.count.is_multiple_of(BUNDLE) {
            (self.bundles, self.tiles) = (self.carry(reducer), reducer.identity());
        }
    }
}

/// What the blocks of a scan share.
#[portable]
pub(super) struct Chain<R, J> {
    pub reducer: J,
    /// The launch's number in its high half, and the next tile in its low half. Tiles are taken in
    /// order, so those that one waits for are running.
    pub tickets: Raw<Atomic<u64>>,
    /// Each word of each value that is published, under the launch's number, so that it needs no
    /// fence and no clearing.
    pub words: Raw<u64>,
    pub most_tiles: usize,
    pub total: Option<ResultView<R>>,
}

#[portable]
impl<R: Element, J: Reducer<R>> Chain<R, J> {
    /// # Safety
    /// `number` is below `most_tiles`, and `word` below the size of a value.
    unsafe fn word<'a>(&self, word: usize, kind: usize, number: usize) -> &'a mut u64 {
        // SAFETY: the workspace has room for that, and a word is written and read whole.
        unsafe {
            self.words.at((kind * self.most_tiles + number) * const { room_for::<R>() } + word)
        }
    }

    fn publish(&self, kind: usize, number: usize, tag: u64, value: R) {
        map_words(value, |word, bits| {
            // SAFETY: it is a word of this block's tile or bundle.
            *unsafe { self.word(word, kind, number) } = tag << 32 | bits as u64;
            bits
        });
    }

    /// The value, and whether all of it has been published.
    fn peek(&self, kind: usize, number: usize, tag: u64) -> (R, bool) {
        let mut is_whole = true;
        let value = map_words(zeroed(), |word, _| {
            // SAFETY: it is a word of an earlier tile or bundle.
            let tagged = *unsafe { self.word(word, kind, number) };
            is_whole &= tagged >> 32 == tag;
            tagged as u32
        });
        (value, is_whole)
    }

    /// The next tile, and the tag of this launch.
    pub fn take_ticket(&self, tiles: usize) -> (usize, u64) {
        let ticket = shared_array::<u64>(1);
        // SAFETY: one thread writes the ticket, and the counter is atomic.
        unsafe {
            phase(1, || {
                in_rounds(1, |_, _| {
                    let taken = self.tickets.at(0).fetch_add(1);
                    if taken as u32 as usize + 1 == tiles {
                        self.tickets.at(0).store(((taken >> 32) + 1) << 32);
                    }
                    *slot(ticket, 0) = taken;
                });
            });
            let taken = *slot(ticket, 0);
            (
                within(0, 0, taken as u32 as usize, 0, self.most_tiles),
                ((taken >> 32) + 1) as u32 as u64,
            )
        }
    }

    /// Waits for the sum of the tile so many places before `tile` in its bundle, if there is one.
    fn earlier_tile(&self, tile: usize, back: usize, tag: u64) -> R {
        loop {
            if back >= tile % BUNDLE {
                break self.reducer.identity();
            }
            if let (sum, true) = self.peek(TILE_SUM, tile - 1 - back, tag) {
                break sum;
            }
        }
    }

    /// Waits for the total or the sum of the bundle so many places before, and tells if it is the total.
    fn earlier_bundle(&self, bundle: usize, back: usize, tag: u64) -> (R, bool) {
        loop {
            if back >= bundle {
                break (self.reducer.identity(), true);
            }
            let total = self.peek(BUNDLE_TOTAL, bundle - 1 - back, tag);
            let sum = self.peek(BUNDLE_SUM, bundle - 1 - back, tag);
            if total.1 | sum.1 {
                break (if total.1 { total.0 } else { sum.0 }, total.1);
            }
        }
    }

    /// Joins `count` values that lie nearest first from `first` on. The loads come a batch at a time.
    ///
    /// # Safety
    /// A bundle of slots from `first` must have been written in an earlier phase.
    unsafe fn join_backwards(&self, slots: Pointer<R>, first: usize, count: usize) -> R {
        let mut sum = self.reducer.identity();
        for batch in (0..count.div_ceil(BATCH)).rev() {
            // SAFETY: as the caller promised.
            let values: [R; BATCH] =
                std::array::from_fn(|k| *unsafe { slot(slots, first + batch * BATCH + k) });
            for k in (0..BATCH).rev() {
                let is_wanted = batch * BATCH + k < count;
                sum = self
                    .reducer
                    .join(sum, if is_wanted { values[k] } else { self.reducer.identity() });
            }
        }
        sum
    }

    /// Publishes what `tile` must, and gives its carry.
    pub fn look_back(&self, tile: usize, tiles: usize, tag: u64, sum: R) -> R {
        // The earlier tiles' sums, and then the earlier bundles'.
        let (earlier, parts) = (shared_array::<R>(2 * BUNDLE), shared_array::<R>(2));
        let (bundle_sum, nearest) = (shared_array::<R>(1), shared_array::<Atomic<u32>>(1));
        let (bundle, place) = (tile / BUNDLE, tile % BUNDLE);
        let is_last = place + 1 == BUNDLE || tile + 1 == tiles;
        // SAFETY: in each phase, a slot is written by one thread and used by no other, or is atomic.
        unsafe {
            // A bundle's sum must not wait for those before it.
            phase(BUNDLE, || {
                in_rounds(BUNDLE, |_, back| {
                    if back == 0 {
                        self.publish(TILE_SUM, tile, tag, sum);
                        slot(nearest, 0).store(BUNDLE as u32);
                    }
                    if is_last {
                        *slot(earlier, back) = self.earlier_tile(tile, back, tag);
                    }
                });
            });
            phase(1, || {
                in_rounds(1, |_, _| {
                    if is_last {
                        let whole = self.reducer.join(self.join_backwards(earlier, 0, place), sum);
                        self.publish(BUNDLE_SUM, bundle, tag, whole);
                        *slot(bundle_sum, 0) = whole;
                    }
                });
            });
            let distance = loop {
                phase(2 * BUNDLE, || {
                    in_rounds(2 * BUNDLE, |_, k| {
                        *slot(earlier, k) = if k < BUNDLE {
                            self.earlier_tile(tile, k, tag)
                        } else {
                            let (value, is_total) = self.earlier_bundle(bundle, k - BUNDLE, tag);
                            if is_total {
                                slot(nearest, 0).fetch_min((k - BUNDLE) as u32);
                            }
                            value
                        };
                    });
                });
                let distance = slot(nearest, 0).load() as usize;
                if distance < BUNDLE {
                    break distance;
                }
            };
            // The two sums are made side by side, in different subgroups.
            phase(2 * BUNDLE, || {
                in_rounds(2 * BUNDLE, |_, k| {
                    if k % BUNDLE == 0 {
                        let count = if k == 0 { place } else { distance + 1 };
                        let part = self.join_backwards(earlier, k, count);
                        *slot(parts, k / BUNDLE) = part;
                        if k > 0 && is_last {
                            let total = self.reducer.join(part, *slot(bundle_sum, 0));
                            self.publish(BUNDLE_TOTAL, bundle, tag, total);
                            if let Some(view) = &self.total
                                && tile + 1 == tiles
                            {
                                view.write([], total);
                            }
                        }
                    }
                });
            });
            self.reducer.join(*slot(parts, 1), *slot(parts, 0))
        }
    }
}
