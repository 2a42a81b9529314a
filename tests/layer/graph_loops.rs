//! Graphs with loops, conditions and counts on the device, submitted every way.

use spelt::prelude::*;
use spelt::{Error, Result, backend_tests};

/// Does some launches in one way, and tells whether the space has that way.
type Run<'a> = &'a dyn Fn(&mut dyn FnMut(&ExecSpace) -> Result<()>) -> Result<bool>;

/// Whether a back end may refuse a way, for a graph whose loops may test a flag.
fn may_lack(space: &ExecSpace, way: Submit) -> bool {
    let backend = space.name().split(':').next().unwrap_or_default();
    match way {
        Submit::Launches => false,
        Submit::Native => backend != "cuda",
        Submit::Fused => backend == "opencl",
    }
}

/// Calls `check` for each way to submit a graph, and once to launch with no graph.
fn every_way(space: &ExecSpace, mut check: impl FnMut(Run<'_>) -> Result<()>) -> Result<()> {
    check(&|launches| launches(space).map(|()| true))?;
    for way in [Submit::Launches, Submit::Native, Submit::Fused] {
        check(&|launches| match Graph::record(space, launches)?.submitted_as(way) {
            Err(Error::Recording(lack))
                if may_lack(space, way) && lack.contains("cannot submit") =>
            {
                Ok(false)
            }
            graph => graph?.run().map(|()| true),
        })?;
    }
    Ok(())
}

/// Conjugate gradients for a tridiagonal system, with every scalar on the device.
struct Solver {
    x: View<f64>,
    r: View<f64>,
    p: View<f64>,
    ap: View<f64>,
    pap: View<f64, 0>,
    rr: View<f64, 0>,
    /// The residual of the step before, and the count of steps.
    state: View<(f64, u32)>,
    is_done: View<bool>,
}

impl Solver {
    fn new(space: &ExecSpace, n: usize) -> Result<Self> {
        let b = View::<f64>::from_fn(space, "b", n, |i| 1.0 + (i % 7) as f64)?;
        let rr = parallel_reduce!(space, 0..n, Sum, |i| b[i] * b[i])?;
        Ok(Self {
            x: View::zeros(space, "x", n)?,
            p: b.duplicate()?,
            r: b,
            ap: View::zeros(space, "ap", n)?,
            pap: View::zeros(space, "pap", [])?,
            rr: View::from_elements(space, "rr", [], &[rr])?,
            state: View::zeros(space, "state", 1)?,
            is_done: View::zeros(space, "is done", 1)?,
        })
    }

    fn step(&mut self, g: &ExecSpace) -> Result<()> {
        let Self { x, r, p, ap, pap, rr, state, is_done } = self;
        let n = x.len();
        parallel_for!(g, 0..1, |k| state[k] = (rr[[]], state[k].1 + 1))?;
        parallel_reduce!(g, 0..n, Sum => pap, |i| {
            ap[i] = 3.0 * p[i] - if i > 0 { p[i - 1] } else { 0.0 } - if i + 1 < n { p[i + 1] } else { 0.0 };
            p[i] * ap[i]
        })?;
        parallel_reduce!(g, 0..n, Sum => rr, |i| {
            let alpha = state[0].0 / pap[[]];
            x[i] += alpha * p[i];
            r[i] -= alpha * ap[i];
            r[i] * r[i]
        })?;
        parallel_for!(g, 0..n, |i| p[i] = r[i] + rr[[]] / state[0].0 * p[i])?;
        parallel_for!(g, 0..1, |k| is_done[k] = rr[[]] < 1e-18)
    }
}

backend_tests! {
    fn a_solver_gives_the_same_bits_every_way(space) {
        let solve = |space: &ExecSpace, run: Run<'_>| {
            let mut solver = Solver::new(space, 1311)?;
            let has_run = run(&mut |g| g.repeat_until(solver.is_done.subview(0)?.flag(), 200, |g| solver.step(g)))?;
            Ok::<_, Error>(has_run.then_some((solver.x.to_vec()?, solver.state.to_vec()?[0].1)))
        };
        let cpu = ExecSpace::cpu()?;
        let (x, steps) = solve(&cpu, &|launches| launches(&cpu).map(|()| true))?.unwrap();
        assert!((20..40).contains(&steps), "{steps} steps");
        assert!((3.0 * x[5] - x[4] - x[6] - 6.0).abs() < 1e-9);
        every_way(space, |run| {
            assert!(solve(space, run)?.is_none_or(|outcome| outcome == (x.clone(), steps)));
            Ok(())
        })?;
    }

    fn loops_nest_and_conditions_skip(space) {
        every_way(space, |run| {
            let mut x = View::<u32>::from_fn(space, "x", 700, |i| i as u32)?;
            let mut is_odd = View::<bool, 0>::zeros(space, "is odd", [])?;
            let mut is_large = View::<bool, 0>::zeros(space, "is large", [])?;
            let has_run = run(&mut |g| {
                g.repeat(5, |g| {
                    g.repeat(3, |g| parallel_for!(g, 0..700, |i| x[i] += 1))?;
                    parallel_reduce!(g, 0..700, Any => is_odd, |i| i == 699 && x[i] % 2 == 1)?;
                    g.when(is_odd.flag(), |g| parallel_for!(g, 0..700, |i| x[i] += 10))
                })?;
                g.repeat(0, |_| x.fill(0))?;
                g.repeat_until(is_large.flag(), 2, |g| {
                    parallel_for!(g, 0..700, |i| x[i] *= 2)?;
                    parallel_reduce!(g, 0..700, All => is_large, |i| x[i] > 1000)
                })
            })?;
            assert!(!has_run || x.to_vec()?.into_iter().eq((0..700).map(|i| 4 * (i + 35))));
            Ok(())
        })?;
    }

    fn counts_come_from_the_device(space) {
        every_way(space, |run| {
            let mut count = View::<usize, 0>::from_elements(space, "count", [], &[5000])?;
            let (mut next, mut total) = (count.duplicate()?, View::<usize, 0>::zeros(space, "total", [])?);
            let mut visits = View::<usize>::zeros(space, "visits", 5000)?;
            let mut before = visits.duplicate()?;
            let has_run = run(&mut |g| {
                g.repeat(3, |g| {
                    parallel_reduce!(g, Counted::new(0..5000, &count), Sum => next, |i| usize::from(i % 3 == 0))?;
                    deep_copy(&mut count, &next)?;
                    parallel_for!(g, Counted::new(Simd(0..5000), &count), |pack| visits.store_lanes(pack, visits.load_lanes(pack) + 1))
                })?;
                parallel_scan!(g, Counted::new(0..5000, &count), Sum, |i| visits[i], |i, sum| before[i] = sum)?;
                parallel_reduce!(g, Counted::new(Teams::new(200), &count), Sum => total, |team| team.reduce(0..3, Sum, |k| k) + team.count())
            })?;
            if has_run {
                let expected = (0..5000).map(|i| [1667, 556, 186].iter().filter(|&&count| i < count).count());
                assert!(visits.to_vec()?.into_iter().eq(expected));
                assert_eq!((before.read()?[185], before.read()?[186], total.get()?), (555, 0, 186 * (3 + 186)));
            }
            Ok(())
        })?;
    }

    fn a_count_past_the_range_is_an_error(space) {
        let count = View::<[usize; 2], 0>::from_elements(space, "count", [], &[[2, 5]])?;
        assert_eq!(parallel_reduce!(space, Counted::new([1..9, 10..15], &count), Sum, |[i, j]| 100 * i + j)?, 1620);
        let outcome = parallel_reduce!(space, "short", Counted::new([0..9, 0..4], &count), Sum, |_| 1);
        assert!(matches!(outcome, Err(Error::Failed { kernel: "short", .. })), "{outcome:?}");
    }

    fn a_diamond_runs_only_when_submitted(space) {
        let zeros = |label| View::<i32>::zeros(space, label, 4);
        let (mut x, mut y, mut z, mut w) = (zeros("x")?, zeros("y")?, zeros("z")?, View::<i32, 0>::zeros(space, "w", [])?);
        let graph = Graph::record(space, |g| {
            parallel_for!(g, 0..4, |i| x[i] += 1)?;
            parallel_for!(g, 0..4, |i| y[i] += 2 * x[i])?;
            parallel_for!(g, 0..4, |i| z[i] += 3 * x[i])?;
            parallel_reduce!(g, 0..4, Sum => w, |i| y[i] + z[i])
        })?;
        assert_eq!(x.read()?[0], 0);
        let has_graphs = ["cuda", "hip"].iter().any(|vendor| space.name().starts_with(vendor));
        assert_eq!(graph.way()? == Submit::Native, has_graphs);
        (0..6).try_for_each(|_| graph.run())?;
        assert_eq!([x.read()?[3], y.read()?[3], z.read()?[3], w.get()?], [6, 42, 63, 420]);
    }

    fn another_thread_cannot_launch_into_a_recording(space) {
        let mut x = View::<u32>::zeros(space, "x", 3)?;
        let outcome = Graph::record(space, |g| {
            let g = g.clone();
            std::thread::scope(|scope| scope.spawn(|| parallel_for!(g, 0..3, |i| x[i] += 1)).join().unwrap())
        });
        assert!(matches!(outcome, Err(Error::Recording(cause)) if cause.contains("another thread")));
        assert_eq!(x.to_vec()?, [0; 3]);
    }

    fn a_fault_in_a_loop_is_reported(space) {
        every_way(space, |run| {
            let (x, mut at) = (View::<u32>::zeros(space, "x", 3)?, View::<usize>::zeros(space, "at", 1)?);
            let outcome = run(&mut |g| g.repeat(6, |g| parallel_for!(g, "walk", 0..1, |k| at[k] += 1 + x[at[k]] as usize)));
            let error = Error::OutOfBounds { kernel: "walk", view: "x", axis: 0, index: 3, extent: 3 };
            assert!([Err(error), Ok(false)].contains(&outcome.and_then(|has_run| space.fence().map(|()| has_run))));
            Ok(())
        })?;
    }

    fn a_fault_ends_a_loop_whose_flag_it_keeps_clear(space) {
        every_way(space, |run| {
            let (x, mut is_done) = (View::<u32>::zeros(space, "x", 3)?, View::<bool, 0>::zeros(space, "is done", [])?);
            let outcome = run(&mut |g| {
                g.repeat_until(is_done.flag(), usize::MAX, |g| parallel_reduce!(g, "seek", 0..600, Any => is_done, |i| x[i] > 0))
            });
            let error = Error::OutOfBounds { kernel: "seek", view: "x", axis: 0, index: 3, extent: 3 };
            assert!([Err(error), Ok(false)].contains(&outcome.and_then(|has_run| space.fence().map(|()| has_run))));
            Ok(())
        })?;
    }

    fn changes_on_the_host_are_refused(space) {
        let (mut a, mut b) = (View::<f64>::zeros(space, "a", 4)?, View::<f64>::zeros(space, "b", 4)?);
        let mut step = |g: &ExecSpace| parallel_for!(g, 0..4, |i| b[i] = a[i] + 1.0).map(|()| std::mem::swap(&mut a, &mut b));
        let refusal = |graph: Result<Graph>| graph.err().map(|error| error.to_string()).unwrap_or_default();
        assert!(refusal(Graph::record(space, |g| g.repeat(4, &mut step))).contains("is swapped"));
        Graph::record(space, |g| g.repeat(2, |g| step(g).and_then(|()| step(g))))?.run()?;
        assert_eq!(a.to_vec()?, [4.0; 4]);

        let mut time = 0.0;
        let advance = |g: &ExecSpace| {
            time += 0.5;
            parallel_for!(g, 0..4, |i| a[i] = time)
        };
        assert!(refusal(Graph::record(space, advance)).contains("keep it in a view of rank 0"));
    }
}
