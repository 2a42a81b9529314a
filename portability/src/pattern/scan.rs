//! `parallel_scan`. The range is cut into tiles. Each is scanned in one fixed order, and their sums
//! are added up in another, so every back end gives the same bits.

use super::ResultView;
use super::counted::Ranged;
use super::grid::Grid;
use super::guarded::Guarded;
use super::scan_chain::{Chain, Running, workspace_bytes};
use super::scan_tile::{RUNS, run_len, scan_in_block, scan_serially};
use super::span::Span;
use super::tree::{in_rounds, slot};
use crate::backend::cpu::Cpu;
use crate::backend::cpu::arena::Arena;
use crate::language::element::zeroed;
use crate::language::fault;
use crate::language::intrinsics::{Pointer, item, phase, shared_array, within};
use crate::language::twin::{never, twin_of};
use crate::launch::capture::AsValue;
use crate::launch::job::{BLOCK_SIZE, Context, Job};
use crate::launch::kernel::{Body, Code};
use crate::{Element, ExecSpace, Portable, Reducer, Result, portable};

/// While some of a multiprocessor's blocks wait for their carry, so many keep its memory busy.
const SIDE_BY_SIDE: u32 = 5;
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

fn tile_len<R>() -> usize {
    RUNS * run_len::<R>()
}

/// One block for each tile.
#[portable]
fn drive<S: Span<N>, const N: usize, C, R: Element, J: Reducer<R>>(
    body: ScanBody<C, S::Index, R>,
    range: &Ranged<S, N>,
    chain: &Chain<R, Guarded<J>>,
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
                            reducer.identity(),
                            #[inline(always)]
                            |k, _| body(captures, (grid.index(k), None)),
                        )
                    };
                }
            },
        )
    };
    // SAFETY: it is called for tiles of the batch, while no task is running.
    let note = |number| unsafe { slot(notes, number) };
    let joining = |join: &mut dyn FnMut()| {
        fault::catch(join).map_err(|payload| fault::error_of(payload, code.site.label))
    };
    let (mut running, mut total) = (Running::new(reducer), reducer.identity());
    for first in (0..tiles).step_by(batch) {
        let last = batch.min(tiles - first) - 1;
        // The last tile's sum comes from the final pass.
        pass(first, last, false)?;
        joining(&mut || {
            for number in 0..last {
                let sum = std::mem::replace(note(number), running.carry(reducer));
                running.add(reducer, sum);
            }
            *note(last) = running.carry(reducer);
        })?;
        pass(first, last + 1, true)?;
        joining(&mut || {
            running.add(reducer, *note(last));
            total = running.carry(reducer);
        })?;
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
        let lease = device.scans.lease(space, &device.device, workspace_bytes::<R>(most_tiles))?;
        let chain = Chain {
            reducer: Guarded(reducer.share()),
            tickets: lease.counter(),
            words: lease.elements(),
            most_tiles,
            total: total.share(),
        };
        // Where blocks cannot stride, they cannot skip the look-back either: spare ones scan empty tiles.
        let mut header = range.header::<J>(code, most_tiles);
        header.is_counted &= device.can_stride();
        header.side_by_side = SIDE_BY_SIDE;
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
