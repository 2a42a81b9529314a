//! Launching teams.

use smallvec::SmallVec;
use spelt_codegen::lower::TeamSize;

use super::counted::Lengths;
use super::phase::Team;
use super::{Plan, Policy, Sink};
use crate::backend::cpu::arena::Arena;
use crate::language::element::zeroed;
use crate::language::fault::{catch, error_of};
use crate::language::intrinsics::{item, thread_index};
use crate::language::twin::{never, twin_of};
use crate::launch::capture::AsValue;
use crate::launch::job::{BLOCK_SIZE, Context, Header, Job, MAX_BLOCKS};
use crate::launch::kernel::{Body, Code, ScratchSize};
use crate::{
    Counted, Element, Error, ExecSpace, Portable, Reducer, Result, Unguarded, View,
    parallel_reduce, portable,
};

/// A league of teams. Each runs the kernel's closure once, with a [`Team`] that has its phases.
#[derive(Clone, Copy, Debug)]
pub struct Teams {
    count: usize,
    size: Option<usize>,
    side_by_side: u32,
}

impl Teams {
    /// `count` teams, each with as many threads as its phases can use, up to 256.
    pub fn new(count: usize) -> Self {
        Self { count, size: None, side_by_side: 0 }
    }

    /// Gives each team `size` threads on a device. It changes the speed, never the result.
    #[must_use]
    pub fn size(self, size: usize) -> Self {
        Self { size: Some(size), ..self }
    }

    /// Asks a GPU's compiler to use so few registers that `teams` of them fit one multiprocessor,
    /// even if it must spill. This is Kokkos' `LaunchBounds`. It changes the speed, never the result.
    #[must_use]
    pub fn side_by_side(self, teams: u32) -> Self {
        Self { side_by_side: teams, ..self }
    }
}

/// The plan of teams, counted or not.
#[portable]
pub struct League {
    pub(super) most: usize,
    /// 0 leaves the choice to lowering.
    pub(super) size: usize,
    pub(super) side_by_side: u32,
    pub(super) lengths: Option<Lengths<1>>,
}

impl Policy<1> for Teams {
    type Index = Team;
    type Plan = League;

    fn plan(self, space: &ExecSpace, kernel: &'static str) -> Result<League> {
        if self.size == Some(0) {
            return Err(Error::Invalid(format!(
                "kernel `{kernel}`: a team needs at least one thread"
            )));
        }
        let size = self.size.unwrap_or(0);
        Error::check_limit(kernel, "teams", self.count, MAX_BLOCKS)?;
        Error::check_limit(kernel, "threads in a team", size, space.limits().max_team_size)?;
        Ok(League { most: self.count, size, side_by_side: self.side_by_side, lengths: None })
    }
}

/// One block for each team. `results` takes what the teams give, if that is wanted.
#[portable]
fn drive<C, R: Element>(
    body: fn(&C, Team) -> R,
    league: &League,
    results: &Option<Unguarded<R>>,
    captures: &C,
    context: &Context,
) {
    let count = match &league.lengths {
        Some(lengths) => lengths.on_device([league.most])[0],
        None => league.most,
    };
    context.for_blocks(count, league.most, |rank| {
        let mut result = zeroed();
        item(rank, || result = body(captures, Team::on_device(rank, count)));
        if let Some(results) = results
            && thread_index() == 0
        {
            // SAFETY: one thread of each team writes that team's element.
            unsafe { results.write(rank, result) };
        }
    });
}

impl League {
    fn run<C: Portable, R: Element, B: Body<C, Team, R>>(
        &self,
        space: &ExecSpace,
        code: &Code<C, Team, R, B>,
        captures: &C,
        results: Option<Unguarded<R>>,
    ) -> Result<()> {
        let mut scratch = SmallVec::<[ScratchSize; 16]>::new();
        catch(&mut || (code.scratch)(captures, &mut |array| scratch.push(array)))
            .map_err(|payload| error_of(payload, code.site.label))?;
        let (device, cpu) = space.engines();
        if let Some(device) = device {
            let (block_size, sizing) = if self.size == 0 {
                (BLOCK_SIZE, TeamSize::Fitted)
            } else {
                (self.size, TeamSize::Exact)
            };
            let usual =
                Header::new(code.site, code.type_id::<Self>(), self.most, self.most * block_size);
            let job = Job {
                header: Header {
                    block_size,
                    side_by_side: self.side_by_side,
                    team: Some(sizing),
                    is_counted: self.lengths.is_some(),
                    ..usual
                },
                driver: || {
                    twin_of(|| drive::sibling::<C, R>(never(), never(), never(), never(), never()))
                },
                body: Some(&|| code.twin()),
                scratch: &scratch,
            };
            device.launch(space, &job, self, &results, captures)?;
        }
        let (Some(cpu), body, label) = (cpu, code.body, code.site.label) else { return Ok(()) };
        let requested =
            scratch.iter().map(|array| array.host_bytes()).fold(0, usize::saturating_add);
        Error::check_limit(
            label,
            "bytes of scratch memory",
            requested,
            cpu.limits().max_scratch_bytes,
        )?;
        let [count] = self
            .lengths
            .as_ref()
            .map_or(Ok([self.most]), |lengths| lengths.on_host([self.most], label))?;
        cpu.run(
            space,
            code.site,
            count,
            AsValue.hold(captures).and(AsValue.hold(&results)).get(),
            #[inline(always)]
            |(captures, results), ranks| {
                let mut arena = Arena::take();
                for rank in ranks {
                    let result = body(captures.open(), Team::on_cpu(rank, count, &raw mut arena));
                    if let Some(results) = results.open() {
                        // SAFETY: each team writes its own element.
                        unsafe { results.write(rank, result) };
                    }
                }
            },
        )
    }
}

/// Combines the results of the teams `ranks`. All kernels with one reducer share its code.
fn combine<R: Element, J: Reducer<R>>(
    space: &ExecSpace,
    ranks: impl Policy<1, Index = usize>,
    results: &View<R>,
    reducer: J,
    sink: Sink<'_, R>,
) -> Result<()> {
    match sink {
        Sink::Host(total) => {
            parallel_reduce!(space, "combine teams", ranks, reducer, |rank| results[rank])
                .map(|sum| *total = sum)
        }
        Sink::View(total) => {
            let mut total = total.view().share();
            parallel_reduce!(space, "combine teams", ranks, reducer => total, |rank| results[rank])
        }
    }
}

impl Plan<Team> for League {
    fn run_for<C: Portable, B: Body<C, Team, ()>>(
        &self,
        space: &ExecSpace,
        code: &Code<C, Team, (), B>,
        captures: &C,
    ) -> Result<()> {
        self.run(space, code, captures, None)
    }

    fn run_reduce<C: Portable, R: Element, B: Body<C, Team, R>, J: Reducer<R>>(
        &self,
        space: &ExecSpace,
        code: &Code<C, Team, R, B>,
        captures: &C,
        reducer: &J,
        sink: Sink<'_, R>,
    ) -> Result<()> {
        // SAFETY: every team writes its element, and no other is read.
        let mut results = unsafe { View::uninitialized(space, "results of teams", self.most) }?;
        self.run(space, code, captures, Some(results.unguarded()))?;
        combine(
            space,
            Counted::optionally(0..self.most, self.lengths.share()),
            &results,
            reducer.share(),
            sink,
        )
    }
}
