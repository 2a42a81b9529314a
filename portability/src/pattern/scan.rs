//! `parallel_scan`. The range is cut into tiles, and a tile's carry is the sum of those before it
//! from left to right, so every back end gives the same bits.
//!
//! A device does it in one pass: each tile publishes its sum, looks back for the nearest tile whose
//! running total is known, and adds the sums in between (Merrill and Garland 2016).

use super::ResultView;
use super::counted::Ranged;
use super::grid::Grid;
use super::scan_tile::{RUNS, run_len, scan_in_block, scan_serially};
use super::span::Span;
use super::tree::{in_rounds, slot};
use crate::backend::cpu::Cpu;
use crate::backend::cpu::arena::Arena;
use crate::language::element::zeroed;
use crate::language::intrinsics::{Pointer, item, map_words, phase, shared_array, within};
use crate::language::twin::{never, twin_of};
use crate::launch::capture::AsValue;
use crate::launch::job::{BLOCK_SIZE, Context, Job};
use crate::launch::kernel::{Body, Code};
use crate::launch::workspace::Raw;
use crate::{Atomic, Element, ExecSpace, Portable, Reducer, Result, portable};

/// How many earlier tiles a tile looks at. The running total can advance by that many in one round
/// trip to memory.
const WINDOW: usize = 128;
const BATCH: usize = 8;
/// On the CPU, the tiles that a thread sums and then scans while they are still in its cache.
const TILES_PER_THREAD: usize = 16;

/// `None` asks the kernel for its term; `Some((prefix, term))` gives it the outcome.
pub type Stage<R> = Option<(R, R)>;

type ScanBody<C, I, R> = fn(&C, (I, Stage<R>)) -> R;

/// Gives the first closure's value the type of the prefix.
#[portable]
pub fn scan_term<R>(_: &Stage<R>, term: R) -> R {
    term
}

/// Runs the second closure. What this gives is not used.
#[portable]
pub fn scan_outcome<R: Element>((prefix, term): (R, R), write: impl FnOnce(R, R)) -> R {
    write(prefix, term);
    zeroed()
}

/// What the blocks of a scan share.
#[portable]
struct Chain<R, J> {
    reducer: J,
    /// The launch's number in its high half, and the next tile in its low half. Tiles are taken in
    /// order, so those that one waits for are running.
    tickets: Raw<Atomic<u64>>,
    /// For each word of a value, each tile's sum and then each tile's running total. A word is
    /// published under the launch's number, so that it needs no fence and no clearing.
    words: Raw<u64>,
    most_tiles: usize,
    total: Option<ResultView<R>>,
}

#[portable]
impl<R: Element, J: Reducer<R>> Chain<R, J> {
    /// # Safety
    /// `tile` is below `most_tiles`, and `word` below the size of a value.
    unsafe fn word<'a>(&self, word: usize, is_total: bool, tile: usize) -> &'a mut u64 {
        // SAFETY: the workspace has room for that, and a word is written and read whole.
        unsafe { self.words.at((2 * word + is_total as usize) * self.most_tiles + tile) }
    }

    fn publish(&self, tile: usize, is_total: bool, tag: u64, value: R) {
        map_words(value, |word, bits| {
            // SAFETY: it is a word of this block's tile.
            *unsafe { self.word(word, is_total, tile) } = tag << 32 | bits as u64;
            bits
        });
    }

    /// The value, and whether all of it has been published.
    fn peek(&self, tile: usize, is_total: bool, tag: u64) -> (R, bool) {
        let mut is_whole = true;
        let value = map_words(zeroed(), |word, _| {
            // SAFETY: it is a word of an earlier tile.
            let tagged = *unsafe { self.word(word, is_total, tile) };
            is_whole &= tagged >> 32 == tag;
            tagged as u32
        });
        (value, is_whole)
    }

    /// The next tile, and the tag of this launch.
    fn take_ticket(&self, tiles: usize) -> (usize, u64) {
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

    /// Publishes the sum of `tile` and then its running total, and gives its carry.
    fn look_back(&self, tile: usize, tiles: usize, tag: u64, sum: R) -> R {
        let (earlier, nearest, carry) =
            (shared_array::<R>(WINDOW), shared_array::<Atomic<u32>>(1), shared_array::<R>(1));
        // SAFETY: in each phase, a slot is used by one thread, or is atomic.
        unsafe {
            phase(1, || {
                in_rounds(1, |_, _| {
                    self.publish(tile, false, tag, sum);
                    slot(nearest, 0).store(WINDOW as u32);
                });
            });
            let distance = loop {
                phase(WINDOW, || {
                    in_rounds(WINDOW, |_, back| {
                        let (value, is_total) = loop {
                            if back >= tile {
                                break (self.reducer.identity(), true);
                            }
                            let (total, sum) = (
                                self.peek(tile - 1 - back, true, tag),
                                self.peek(tile - 1 - back, false, tag),
                            );
                            if total.1 | sum.1 {
                                break (if total.1 { total.0 } else { sum.0 }, total.1);
                            }
                        };
                        *slot(earlier, back) = value;
                        if is_total {
                            slot(nearest, 0).fetch_min(back as u32);
                        }
                    });
                });
                let distance = slot(nearest, 0).load() as usize;
                if distance < WINDOW {
                    break distance;
                }
            };
            phase(1, || {
                in_rounds(1, |_, _| {
                    // Every later tile waits for this sum, so its loads come a batch at a time.
                    let mut before = self.reducer.identity();
                    for batch in (0..distance / BATCH + 1).rev() {
                        let values: [R; BATCH] =
                            std::array::from_fn(|k| *slot(earlier, batch * BATCH + k));
                        for k in (0..BATCH).rev() {
                            let value = if batch * BATCH + k <= distance {
                                values[k]
                            } else {
                                self.reducer.identity()
                            };
                            before = self.reducer.join(before, value);
                        }
                    }
                    let total = self.reducer.join(before, sum);
                    self.publish(tile, true, tag, total);
                    *slot(carry, 0) = before;
                    if let Some(view) = &self.total
                        && tile + 1 == tiles
                    {
                        view.write([], total);
                    }
                });
            });
            *slot(carry, 0)
        }
    }
}

fn tile_len<R>() -> usize {
    RUNS * run_len::<R>()
}

/// One block for each tile.
#[portable]
fn drive<S: Span<N>, const N: usize, C, R: Element, J: Reducer<R>>(
    body: ScanBody<C, S::Index, R>,
    range: &Ranged<S, N>,
    chain: &Chain<R, J>,
    captures: &C,
    context: &Context,
) {
    let (grid, tile_len) = (range.on_device(), RUNS * const { run_len::<R>() });
    let values = shared_array::<R>(tile_len);
    let tiles = match context.stride {
        Some(_) => grid.count.div_ceil(tile_len).max(1),
        None => chain.most_tiles,
    };
    context.for_blocks(tiles, chain.most_tiles, |_| {
        let (tile, tag) = chain.take_ticket(tiles);
        let start = within(tile, tile_len, 0, 0, range.most.count + 1);
        let mut terms = [chain.reducer.identity(); 15];
        // SAFETY: in each phase, a value is used by one thread.
        unsafe {
            phase(BLOCK_SIZE, || {
                // All loads come before all stores, so that they overlap.
                in_rounds(tile_len, |round, along| {
                    let k = start + along;
                    if k < grid.count {
                        item(k, || terms[round] = body(captures, (grid.index(k), None)));
                    }
                });
                in_rounds(tile_len, |round, along| *slot(values, along) = terms[round]);
            });
            scan_in_block(&chain.reducer, values, |sum| chain.look_back(tile, tiles, tag, sum));
            phase(BLOCK_SIZE, || {
                in_rounds(tile_len, |round, along| {
                    let k = start + along;
                    if k < grid.count {
                        item(k, || {
                            body(
                                captures,
                                (grid.index(k), Some((*slot(values, along), terms[round]))),
                            );
                        });
                    }
                });
            });
        }
    });
}

fn run_on_cpu<
    S: Span<N>,
    const N: usize,
    C: Portable,
    R: Element,
    B: Body<C, (S::Index, Stage<R>), R>,
    J: Reducer<R>,
>(
    (space, cpu): (&ExecSpace, &Cpu),
    grid: Grid<S, N>,
    code: &Code<C, (S::Index, Stage<R>), R, B>,
    captures: &C,
    (reducer, result): &(J, Option<ResultView<R>>),
) -> Result<R> {
    let (tiles, body) = (grid.count.div_ceil(tile_len::<R>()), code.body);
    let batch = if space.limits().concurrency == 1 {
        1
    } else {
        TILES_PER_THREAD * space.limits().concurrency
    };
    // The result is claimed with the captures, so that an overlap is refused as on a device.
    let held = AsValue.hold(captures).and(AsValue.hold(reducer)).and(AsValue.hold(result));
    let mut arena = Arena::take();
    // Each tile's sum, then its carry, then its sum again.
    let notes = Pointer(arena.block::<R>(0, batch));
    let pass = |first: usize, count: usize, is_final: bool| {
        cpu.run(
            space,
            code.site,
            count,
            held.get(),
            #[inline(always)]
            |((captures, reducer), _), numbers| {
                let (grid, captures, reducer) = (grid, captures.open(), reducer.open());
                for number in numbers {
                    let start = (first + number) * tile_len::<R>();
                    let tile = start..grid.count.min(start + tile_len::<R>());
                    // SAFETY: there is a note for each tile of a batch, and each is one task's.
                    let note = unsafe { slot(notes, number) };
                    *note = if is_final {
                        scan_serially(
                            reducer,
                            tile,
                            *note,
                            #[inline(always)]
                            |k, prefix| {
                                let term = body(captures, (grid.index(k), None));
                                body(captures, (grid.index(k), Some((prefix, term))));
                                term
                            },
                        )
                    } else {
                        scan_serially(
                            reducer,
                            tile,
                            *note,
                            #[inline(always)]
                            |k, _| body(captures, (grid.index(k), None)),
                        )
                    };
                }
            },
        )
    };
    let mut total = reducer.identity();
    for first in (0..tiles).step_by(batch) {
        let count = batch.min(tiles - first);
        // The last tile's sum comes from the final pass.
        pass(first, count - 1, false)?;
        for number in 0..count {
            // SAFETY: no task is running.
            let sum = std::mem::replace(unsafe { slot(notes, number) }, total);
            total = if number + 1 < count { reducer.join(total, sum) } else { total };
        }
        pass(first, count, true)?;
        // SAFETY: as above.
        total = reducer.join(total, *unsafe { slot(notes, count - 1) });
    }
    Ok(total)
}

pub(crate) fn run<
    S: Span<N>,
    const N: usize,
    C: Portable,
    R: Element,
    B: Body<C, (S::Index, Stage<R>), R>,
    J: Reducer<R>,
>(
    space: &ExecSpace,
    range: &Ranged<S, N>,
    code: &Code<C, (S::Index, Stage<R>), R, B>,
    captures: &C,
    outputs: &(J, Option<ResultView<R>>),
) -> Result<()> {
    const { assert!(!S::IS_PACKED, "a scan runs over a plain range, not over `Simd`") };
    let (reducer, total) = outputs;
    let (device, cpu) = space.engines();
    if let Some(device) = device {
        let most_tiles = range.most.count.div_ceil(tile_len::<R>()).max(1);
        let lease = device.scans.lease(
            space,
            &device.device,
            2 * most_tiles * size_of::<R>() * size_of::<u64>(),
        )?;
        let chain = Chain {
            reducer: reducer.share(),
            tickets: lease.counter(),
            words: lease.elements(),
            most_tiles,
            total: total.share(),
        };
        // Where blocks cannot stride, they cannot skip the look-back either: spare ones scan empty tiles.
        let mut header = range.header::<J>(code, most_tiles);
        header.is_counted &= device.can_stride();
        let job = Job {
            header,
            driver: || {
                twin_of(|| {
                    drive::sibling::<S, N, C, R, J>(never(), never(), never(), never(), never())
                })
            },
            body: Some(&|| code.twin()),
            scratch: &[],
        };
        device.launch(space, &job, range, &chain, captures)?;
    }
    let Some(cpu) = cpu else { return Ok(()) };
    let sum = run_on_cpu((space, cpu), range.on_host(code.site.label)?, code, captures, outputs)?;
    total.as_ref().map_or(Ok(()), |total| total.view().share().copy_from_slice(&[sum]))
}
