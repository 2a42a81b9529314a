//! Rayon's workers, which stay awake for a while after a run in case another follows.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use super::board::Board;
use super::share::End;

/// How long an idle worker keeps its core. After that it lets any other thread have it, which costs
/// a whole time slice if there is one. So this outlasts the gaps between a graph's kernels.
const SPIN: Duration = Duration::from_micros(60);

/// How long an idle worker stays before it goes back to rayon.
const LINGER: Duration = Duration::from_micros(400);

/// The usual size of a main thread's stack, so that a kernel that fits the caller fits a worker.
const STACK_BYTES: usize = 8 << 20;

pub(super) struct Crew {
    workers: ThreadPool,
    post: Arc<Post>,
}

struct Post {
    board: Board,
    /// The workers that are neither at the board nor on their way.
    absent: AtomicUsize,
    /// How many [`Region`]s there are.
    regions: AtomicUsize,
}

/// While this lives, workers that have come stay at the board however long they are idle.
pub(crate) struct Region<'a>(&'a AtomicUsize);

impl Drop for Region<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

impl Crew {
    pub fn new(workers: usize) -> Result<Self, ThreadPoolBuildError> {
        let workers = ThreadPoolBuilder::new()
            .num_threads(workers)
            .stack_size(STACK_BYTES)
            .thread_name(|index| format!("spelt-{}", index + 1))
            .build()?;
        let count = workers.current_num_threads();
        let post = Post { board: Board::new(count + 1), absent: count.into(), regions: 0.into() };
        Ok(Self { workers, post: Arc::new(post) })
    }

    pub fn board(&self) -> &Board {
        &self.post.board
    }

    pub fn region(&self) -> Region<'_> {
        self.post.regions.fetch_add(1, SeqCst);
        Region(&self.post.regions)
    }

    /// Sends for the absent workers. Call it after posting: a worker that leaves unseen by this
    /// has then yet to take its last look at the board.
    pub fn summon(&self) {
        if self.post.absent.load(SeqCst) == 0 {
            return;
        }
        for _ in 0..self.post.absent.swap(0, SeqCst) {
            let post = Arc::clone(&self.post);
            self.workers.spawn(move || post.attend());
        }
    }
}

impl Post {
    fn attend(&self) {
        let board = &self.board;
        let own = rayon::current_thread_index().map_or(0, |index| index + 1);
        loop {
            let seen = board.serial();
            board.drain(own, own, End::Front);
            board.steal(own);
            let is_idle = || board.serial() == seen;
            if linger_while(is_idle) || self.regions.load(SeqCst) > 0 {
                continue;
            }
            self.absent.fetch_add(1, SeqCst);
            // A run that came just now is served, unless its caller has sent for a replacement.
            if is_idle() || self.absent.fetch_update(SeqCst, SeqCst, |n| n.checked_sub(1)).is_err()
            {
                return;
            }
        }
    }
}

/// Whether `is_idle` ceased to hold in time.
fn linger_while(is_idle: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    if spin_while(&is_idle, start + SPIN) {
        return true;
    }
    while is_idle() {
        if start.elapsed() > LINGER {
            return false;
        }
        std::thread::yield_now();
    }
    true
}

/// Whether `condition` ceased to hold before the deadline.
pub(crate) fn spin_while(condition: impl Fn() -> bool, deadline: Instant) -> bool {
    const LOOKS_BETWEEN_CLOCK_READS: usize = 32;
    loop {
        for _ in 0..LOOKS_BETWEEN_CLOCK_READS {
            if !condition() {
                return true;
            }
            std::hint::spin_loop();
        }
        if Instant::now() > deadline {
            return false;
        }
    }
}
