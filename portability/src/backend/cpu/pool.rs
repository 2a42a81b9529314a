//! The CPU's scheduler: shares a range of tasks between the caller and rayon's workers.
//!
//! Waking a rayon worker takes longer than many kernels run. So a woken worker lingers at a
//! [`board::Board`], where the next run finds it in the time of a cache miss, and work that is too small
//! even for that stays on the caller.

mod board;
mod cost;
mod crew;
mod share;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::time::{Duration, Instant};

pub(crate) use cost::Cost;
pub(crate) use crew::spin_while;

use crate::{Error, Result};
use board::Turn;
use crew::Crew;
use share::End;

/// Runs a range of tasks. It must not unwind.
type Work<'a> = dyn Fn(Range<usize>) + Sync + 'a;

/// Less work than this is finished alone sooner than it is handed out and collected.
const WORTH_SHARING: Duration = Duration::from_micros(3);

/// What each further thread adds to that.
const COST_OF_A_THREAD: Duration = Duration::from_nanos(60);

pub(crate) struct Pool {
    /// `None` if the caller is the only thread.
    crew: Option<Crew>,
}

impl Pool {
    /// A pool of `threads` threads, the caller of [`Self::run`] being one.
    pub fn new(threads: usize) -> Result<Self> {
        let crew = (threads > 1).then(|| Crew::new(threads - 1)).transpose();
        let crew = crew.map_err(|error| Error::Unavailable {
            backend: "cpu".into(),
            reason: format!("{threads} threads could not be started ({error}); ask for fewer"),
        })?;
        Ok(Self { crew })
    }

    pub fn threads(&self) -> usize {
        self.crew.as_ref().map_or(1, |crew| crew.board().threads())
    }

    /// Keeps the workers awake between runs, until the result is dropped.
    pub fn region(&self) -> impl Sized {
        self.crew.as_ref().map(Crew::region)
    }

    /// Calls `work` on disjoint, non-empty ranges that cover `0..tasks`, and waits for them all.
    ///
    /// The workers serve one run at a time. Any other, nested or from another thread, proceeds on
    /// its caller and takes them over when they come free, so nothing ever waits for the pool.
    pub fn run(&self, tasks: usize, cost: &Cost, work: &Work<'_>) {
        match &self.crew {
            Some(crew) if tasks > 1 => run_with(crew, tasks, cost, work),
            _ if tasks > 0 => work(0..tasks),
            _ => {}
        }
    }
}

fn run_with(crew: &Crew, tasks: usize, cost: &Cost, work: &Work<'_>) {
    let board = crew.board();
    let threshold = (WORTH_SHARING + COST_OF_A_THREAD * board.threads() as u32).as_secs_f32();
    let mut per_task = cost.seconds_per_task();
    let mut wants_help = per_task * tasks as f32 > threshold;

    // The pieces start small, so that a wrong guess is noticed while most of the work is left.
    let start = Instant::now();
    let (mut done, mut piece) = (0, tasks.div_ceil(64));
    while done < tasks {
        if wants_help && let Some(turn) = board.try_turn() {
            let measured = run_shared(crew, turn, done..tasks, per_task, work);
            // What was done alone has been measured too, and may have been the heavy part.
            per_task = if done == 0 { measured } else { measured.max(per_task) };
            break;
        }
        let end = done + piece.min(tasks - done);
        work(done..end);
        (done, piece) = (end, piece.saturating_mul(4).min(tasks.div_ceil(3)));

        let elapsed = start.elapsed().as_secs_f32();
        per_task = elapsed / done as f32;
        // A shorter time is mostly overhead, and says little of the tasks to come.
        wants_help = elapsed > threshold / 2.0 && per_task * (tasks - done) as f32 > threshold;
    }
    cost.remember(per_task);
}

/// Runs `tasks` on every thread, and returns a new estimate of the seconds that one takes.
fn run_shared(
    crew: &Crew,
    turn: Turn<'_>,
    tasks: Range<usize>,
    per_task: f32,
    work: &Work<'_>,
) -> f32 {
    let board = crew.board();
    let count = tasks.len();
    let (start, own) = turn.run(tasks, cost::grain(per_task), work, || {
        crew.summon();
        let start = Instant::now();
        let ran = board.drain(0, 0, End::Front);
        let own = (ran > 0).then(|| start.elapsed().as_secs_f32() / ran as f32);
        board.steal(0);
        (start, own)
    });
    // The caller's share is free of the overheads of sharing, but may have been the light one.
    own.unwrap_or(0.0).max(start.elapsed().as_secs_f32() / count as f32)
}
