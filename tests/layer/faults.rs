//! A fault gives the error that a serial run would meet first, and leaves the space usable.

use spelt::prelude::*;
use spelt::{Error, backend_tests};

/// Checks that a launch fails with `wanted`, once, and that the next kernel runs.
#[track_caller]
fn assert_fault<T>(space: &ExecSpace, launch: spelt::Result<T>, wanted: Error) {
    assert_eq!(launch.and_then(|_| space.fence()), Err(wanted));
    assert_eq!(parallel_reduce!(space, 0..4, Sum, |i| i), Ok(6));
}

fn outside(view: &'static str, axis: usize, index: usize, extent: usize) -> Error {
    Error::OutOfBounds { kernel: "k", view, axis, index, extent }
}

fn failed(message: &'static str) -> Error {
    Error::Failed { kernel: "k", message }
}

/// Adds, up to a limit.
#[portable]
struct SumBelow(u32);

#[portable]
impl Reducer<u32> for SumBelow {
    fn identity(&self) -> u32 {
        0
    }

    fn join(&self, a: u32, b: u32) -> u32 {
        assert!(a + b < self.0, "too much");
        a + b
    }
}

backend_tests! {
    fn a_join_can_fail(space) {
        let (n, mut prefixes) = (4000, View::<u32>::zeros(space, "prefixes", 4000)?);
        let sum = |limit| parallel_reduce!(space, "k", 0..n, SumBelow(limit), |_| 1u32);
        let mut scan = |limit| parallel_scan!(space, "k", 0..n, SumBelow(limit), |i| 1u32, |i, before| prefixes[i] = before);
        assert_eq!(sum(4001)?, 4000);
        scan(4001).and_then(|()| space.fence())?;
        assert_fault(space, sum(100), failed("too much"));
        assert_fault(space, scan(100), failed("too much"));
        assert_fault(space, scan(4000), failed("too much"));
    }

    fn bad_reads(space) {
        let (x, m) = (View::<f64>::zeros(space, "x", 1000)?, View::<f64, 2>::zeros(space, "m", [3, 4])?);
        let mut y = View::<f64>::zeros(space, "y", 2000)?;
        assert_fault(space, parallel_for!(space, "k", 0..2000, |i| y[i] = x[i + 1]), outside("x", 0, 1000, 1000));
        assert_fault(space, parallel_for!(space, "k", 0..9, |i| y[i] = x[i - 1]), outside("x", 0, usize::MAX, 1000));
        assert_fault(space, parallel_for!(space, "k", 0..9, |i| y[i] = x[i << 32]), outside("x", 0, 1 << 32, 1000));
        assert_fault(space, parallel_reduce!(space, "k", [0..4, 0..5], Sum, |index| m[index]), outside("m", 1, 4, 4));
        assert_fault(space, parallel_reduce!(space, "k", 0..200_000, Sum, |i| x[i / 140]), outside("x", 0, 1000, 1000));
    }

    fn a_hoisted_check_is_made_at_each_launch(space) {
        let x = View::<u32>::zeros(space, "x", 10)?;
        let sum = |start: usize, end| parallel_reduce!(space, "k", start..end, Sum, |i| x[i - 1] + x[i + 1]);
        sum(1, 9)?;
        assert_fault(space, sum(1, 10), outside("x", 0, 10, 10));
        assert_fault(space, sum(0, 9), outside("x", 0, usize::MAX, 10));
        assert_eq!(sum(2, 9)?, 0);
    }

    fn a_guard_spares_a_check_only_where_it_holds(space) {
        let x = View::<usize>::from_fn(space, "x", 10, |i: usize| i)?;
        let sum = |n: usize, end: usize| parallel_reduce!(space, "k", 0..end, Sum, |i| {
            let at = |is_inside: bool, k: usize| if is_inside { x[k] } else { 0 };
            at(i > 0, i - 1) + at(i < n - 1, i + 1)
        });
        assert_eq!(sum(10, 10)?, 36 + 45);
        assert_fault(space, sum(11, 10), outside("x", 0, 10, 10));
        assert_fault(space, sum(0, 10), outside("x", 0, 10, 10));
        assert_fault(space, sum(10, 12), outside("x", 0, 10, 10));
        assert_eq!(sum(0, 9)?, 28 + 45);
    }

    fn indices_near_the_end_of_their_type_are_not_small(space) {
        let x = View::<u32>::zeros(space, "x", 10)?;
        let outcome = parallel_reduce!(space, "k", usize::MAX - 5..usize::MAX - 1, Sum, |i| x[i]);
        assert_fault(space, outcome, outside("x", 0, usize::MAX - 5, 10));
    }

    fn a_bad_write_changes_nothing(space) {
        let mut all = View::<u32>::zeros(space, "all", 12)?;
        let mut part = all.slice_mut(4..8)?;
        assert_fault(space, parallel_for!(space, "k", 4..8, |i| part[i] = 1), outside("all", 0, 4, 4));
        let shared = part.atomic();
        assert_fault(space, parallel_for!(space, "k", 5..8, |i| shared[i].store(1)), outside("all", 0, 5, 4));
        let mut chunks = part.chunks(2)?;
        assert_fault(space, parallel_for!(space, "k", 0..2, |c| chunks[[c, 2]] = 1), outside("all", 1, 2, 2));
        let mut listed = part.through(&IndexList::new(&View::from_slice(space, "list", &[1, 6])?, 7)?);
        let mut write = |i| parallel_for!(space, "k", i..i + 1, |i| listed[i] = 1);
        assert_fault(space, write(1), outside("all", 0, 6, 4));
        assert_fault(space, write(2), outside("list", 0, 2, 2));
        assert_eq!(all.to_vec()?, [0; 12]);
    }

    fn empty_views(space) {
        let mut m = View::<f64, 2>::zeros(space, "m", [1 << 30, 0])?;
        assert_fault(space, parallel_for!(space, "k", 9..99, |i| m[[i, 0]] += 1.0), outside("m", 1, 0, 0));
        let (none, x) = (Indices::new(&View::<u32>::zeros(space, "none", 0)?, 0)?, View::<u8>::zeros(space, "x", 0)?);
        assert_fault(space, parallel_reduce!(space, "k", 0..3, Sum, |i| x[none.get(i)]), outside("none", 0, 0, 0));
    }

    fn arrays(space) {
        let mut x = View::<[u8; 3]>::zeros(space, "x", 9)?;
        let beyond = |index, len| Error::ArrayOutOfBounds { kernel: "k", index, len };
        assert_fault(space, parallel_for!(space, "k", 4..9, |i| x[i][i] = 1), beyond(4, 3));
        let local = parallel_reduce!(space, "k", 0..99, Sum, |i| {
            let mut grid = [[0; 20]; 30];
            grid[i][i] = i;
            grid[0][0]
        });
        assert_fault(space, local, beyond(20, 20));
        assert_eq!(x.to_vec()?, [[0; 3]; 9]);
    }

    fn a_clamped_read_keeps_no_loop_alive(space) {
        let next = View::from_slice(space, "next", &[1usize, 2, 7])?;
        let chase = parallel_for!(space, "k", 0..3, |i| {
            let mut node = i;
            while node != 99 {
                node = next[node];
            }
        });
        assert_fault(space, chase, outside("next", 0, 7, 3));
        let n = 0;
        let wrapped = parallel_reduce!(space, "k", 0..3, Sum, |_| (0..n - 1).map(|k| next[k]).sum::<usize>());
        assert_fault(space, wrapped, outside("next", 0, 3, 3));
    }

    fn teams(space) {
        let x = View::<usize>::zeros(space, "x", 50)?;
        for teams in [Teams::new(9), Teams::new(9).size(7)] {
            let in_scratch = parallel_reduce!(space, "k", teams, Sum, |team| {
                let mut tile = team.scratch::<usize>(40);
                team.for_each(0..40, |j| tile[j] = x[j + team.rank()]);
                team.reduce(0..40, Sum, |j| tile[j + team.rank() / 3])
            });
            assert_fault(space, in_scratch, outside("scratch", 0, 40, 40));
            let unwritten = parallel_reduce!(space, "k", teams, Sum, |team| {
                let mut tile = team.scratch::<usize>(40);
                team.for_each(0..40, |j| {
                    assert!(j < 30, "too far");
                    tile[j] = j;
                });
                team.reduce(0..40, Sum, |j| tile[j])
            });
            assert_fault(space, unwritten, failed("too far"));
            let endless = parallel_for!(space, "k", teams, |team| {
                let mut start = 0;
                while team.reduce(0..20, Sum, |j| x[start + j]) == 0 {
                    start += 20;
                }
            });
            assert_fault(space, endless, outside("x", 0, 50, 50));
        }
    }

    fn a_wrapped_bound_stops_the_kernel(space) {
        let (none, mut y) = (0usize, View::<u32, 2>::zeros(space, "y", [2, 4])?);
        let too_long = || failed("a phase's range is too long; did an unsigned bound wrap?");
        assert_fault(space, parallel_for!(space, "k", Teams::new(2), |team| team.for_each(0..none - 1, |j| y[[team.rank(), j]] = 1)), too_long());
        assert_fault(space, parallel_reduce!(space, "k", Teams::new(2), Sum, |team| team.reduce(0..none - 1, Sum, |j| y[[0, j]])), too_long());
        let outcome = parallel_reduce!(space, 0..2, Sum, |i| {
            let mut total = 0;
            for j in 0..none - 1 {
                total += y[[i, j]];
            }
            total
        });
        assert!(matches!(outcome, Err(Error::OutOfBounds { index: 4, .. })), "{outcome:?}");
    }

    fn a_scratch_shape_can_fail(space) {
        let zero = 0usize;
        let launch = parallel_for!(space, "k", Teams::new(1), |team| {
            let mut tile = team.scratch::<u32>(8 / zero);
            team.for_each(0..8, |k| tile[k] = 0);
        });
        assert_fault(space, launch, failed("attempt to divide by zero"));
    }

    fn failures(space) {
        let zero = 0;
        let by_zero = || failed("attempt to divide by zero");
        assert_fault(space, parallel_reduce!(space, "k", -3..3, Sum, |i| 6 / i), by_zero());
        assert_fault(space, parallel_reduce!(space, "k", 0..3, Sum, |i| i % zero), by_zero());
        assert_fault(space, parallel_for!(space, "k", 0..3, |i| for _ in (0..i).step_by(zero) {}), failed("attempt to step by zero"));
        let first_of_three = |start: u32| parallel_for!(space, "k", start..900, |i| {
            assert!(i != 700);
            let even = if i == 300 { None } else { Some(i) };
            if even.unwrap() == 800 {
                unreachable!("never 800");
            }
        });
        assert_fault(space, first_of_three(0), failed("called `Option::unwrap()` on a `None` value"));
        assert_fault(space, first_of_three(301), failed("assertion failed: i != 700"));
        assert_fault(space, first_of_three(701), failed("never 800"));
    }
}
