//! Where a run is posted, claimed piece by piece, and reported done.
//!
//! Nobody signs up for a run. A thread claims units first and only then reads what the job is, and
//! the run cannot end before those units are reported. So a thread that is late, or has lost its
//! core, delays nobody unless it holds work.

use std::cell::UnsafeCell;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

use super::Work;
use super::share::{End, Share};

/// How long the caller spins for the last pieces before it sleeps. It never yields: that would
/// give a busy neighbour a whole time slice, whereas a sleeper is run as soon as it is woken.
const PATIENCE: Duration = Duration::from_micros(60);

/// The tasks of a run, in units few enough to count in 32 bits.
#[derive(Clone)]
struct Job {
    work: *const Work<'static>,
    tasks: Range<usize>,
    tasks_per_unit: usize,
}

/// What idle workers watch, in one cache line with what they need next.
struct Notice {
    /// Counts the runs.
    serial: AtomicU32,
    /// The fewest units worth claiming. A stale value does no harm.
    grain: AtomicU32,
    job: UnsafeCell<Option<Job>>,
}

// SAFETY: `job` is written only by the holder of the turn while no unit is outstanding, and read
// only by holders of units. The work that it points to is `Sync`.
unsafe impl Sync for Notice {}
// SAFETY: the pointer is followed only as above, whichever thread owns the notice.
unsafe impl Send for Notice {}

pub(super) struct Board {
    is_taken: CachePadded<AtomicBool>,
    notice: CachePadded<Notice>,
    /// One for each thread, the caller's first.
    shares: Box<[CachePadded<Share>]>,
    /// The units ever posted, and those that each thread has reported done. Both wrap. Threads that
    /// end together would queue for a single count.
    posted: CachePadded<AtomicU32>,
    reported: Box<[CachePadded<AtomicU32>]>,
    is_caller_asleep: AtomicBool,
    sleep: Mutex<()>,
    finished: Condvar,
}

impl Board {
    pub fn new(threads: usize) -> Self {
        let notice = Notice { serial: 0.into(), grain: 1.into(), job: UnsafeCell::new(None) };
        Self {
            is_taken: CachePadded::default(),
            notice: CachePadded::new(notice),
            shares: (0..threads).map(|_| CachePadded::default()).collect(),
            posted: CachePadded::default(),
            reported: (0..threads).map(|_| CachePadded::default()).collect(),
            is_caller_asleep: AtomicBool::new(false),
            sleep: Mutex::new(()),
            finished: Condvar::new(),
        }
    }

    pub fn threads(&self) -> usize {
        self.shares.len()
    }

    /// Changes whenever a run is posted.
    pub fn serial(&self) -> u32 {
        self.notice.serial.load(SeqCst)
    }

    /// The right to post a run, unless one is in progress.
    pub fn try_turn(&self) -> Option<Turn<'_>> {
        (!self.is_taken.swap(true, Acquire)).then(|| Turn(self))
    }

    /// Runs what is left of one share on `thread`, and returns the number of tasks.
    pub fn drain(&self, thread: usize, share: usize, end: End) -> usize {
        let grain = self.notice.grain.load(Relaxed);
        let (mut units, mut ran) = (0, 0);
        while let Some(claimed) = self.shares[share].claim(end, grain) {
            // SAFETY: the job was written before the units were offered, and stays until they are
            // reported below.
            let job = unsafe { &*self.notice.job.get() };
            let Job { work, tasks, tasks_per_unit } = job.clone().expect("units belong to a job");
            let [first, last] = [claimed.start, claimed.end].map(|unit| {
                tasks.start + (unit as usize).saturating_mul(tasks_per_unit).min(tasks.len())
            });
            // SAFETY: `Turn::run` borrows the work until every unit is reported.
            unsafe { (*work)(first..last) };
            units += claimed.end - claimed.start;
            ran += last - first;
        }
        if units > 0 {
            self.reported[thread].fetch_add(units, SeqCst);
            if self.is_caller_asleep.load(SeqCst) && !self.is_busy() {
                // Passing through the lock ensures that the caller is not between its test and its wait.
                drop(self.sleep.lock());
                self.finished.notify_one();
            }
        }
        ran
    }

    /// Runs what is left of the shares of the threads other than `thief`.
    pub fn steal(&self, thief: usize) {
        for victim in (thief + 1..self.threads()).chain(0..thief) {
            self.drain(thief, victim, End::Back);
        }
    }

    /// Whether any unit is outstanding.
    fn is_busy(&self) -> bool {
        let reported = self.reported.iter().map(|units| units.load(SeqCst));
        reported.fold(0, u32::wrapping_add) != self.posted.load(SeqCst)
    }

    fn wait(&self) {
        let is_busy = || self.is_busy();
        if is_busy() && !super::crew::spin_while(is_busy, Instant::now() + PATIENCE) {
            self.is_caller_asleep.store(true, SeqCst);
            let guard = self.sleep.lock().unwrap_or_else(PoisonError::into_inner);
            drop(self.finished.wait_while(guard, |()| is_busy()));
            self.is_caller_asleep.store(false, Relaxed);
        }
    }
}

/// The right to post one run.
pub(super) struct Turn<'a>(&'a Board);

impl Turn<'_> {
    /// Posts `tasks`, which must not be empty, calls `take_part`, and waits until all are done.
    pub fn run<R>(
        self,
        tasks: Range<usize>,
        grain: usize,
        work: &Work<'_>,
        take_part: impl FnOnce() -> R,
    ) -> R {
        let board = self.0;
        let tasks_per_unit = tasks.len().div_ceil(u32::MAX as usize);
        let units = tasks.len().div_ceil(tasks_per_unit) as u64;
        // SAFETY: only the lifetime changes, and this function neither returns nor unwinds while
        // a unit is outstanding.
        let work = unsafe { std::mem::transmute::<&Work<'_>, *const Work<'static>>(work) };

        board.posted.fetch_add(units as u32, Relaxed);
        board.notice.grain.store((grain / tasks_per_unit).clamp(1, units as usize) as u32, Relaxed);
        // SAFETY: this holds the turn and no unit is on offer, so nobody else looks at the job.
        unsafe { *board.notice.job.get() = Some(Job { work, tasks, tasks_per_unit }) };
        // Rounding up gives the caller a share even if there are fewer units than threads.
        let boundary =
            |share: usize| (units * share as u64).div_ceil(board.threads() as u64) as u32;
        for (index, share) in board.shares.iter().enumerate() {
            share.offer(boundary(index)..boundary(index + 1));
        }
        board.notice.serial.fetch_add(1, SeqCst);

        let result = take_part();
        board.wait();
        result
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if self.0.is_busy() {
            // The work unwound after all, and other threads still use the frames that would go.
            std::process::abort();
        }
        self.0.is_taken.store(false, Release);
    }
}
