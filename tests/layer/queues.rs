//! Several queues on a device, and several threads on a space.

use std::thread;

use spelt::prelude::*;
use spelt::{Error, Result, backend_tests};

const LEN: usize = 1311;

/// `to = 3 from + 1`, which no other order of steps gives the result of.
fn step(queue: &ExecSpace, to: &mut View<u64>, from: &View<u64>) -> Result<()> {
    parallel_for!(queue, "step", 0..LEN, |i| to[i] = 3 * from[i] + 1)
}

fn filled(space: &ExecSpace, value: u64) -> Result<View<u64>> {
    View::from_vec(space, "filled", LEN, vec![value; LEN])
}

fn on_threads(work: impl Fn(u64) -> Result<()> + Sync) -> Result<()> {
    thread::scope(|scope| {
        let work = &work;
        let threads = [1, 2, 3, 4].map(|number| scope.spawn(move || work(number)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

backend_tests! {
    fn queues_give_the_results_of_the_order_of_the_calls(space) {
        let queues = [space.clone(), space.new_queue()?, space.new_queue()?];
        let mut views = [filled(&queues[0], 1)?, filled(&queues[1], 2)?, filled(&queues[2], 3)?, filled(space, 4)?];
        let mut expected = [1u64, 2, 3, 4];
        let mut state = 1u64;
        let mut choose = |count: usize| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) as usize % count
        };
        for _ in 0..150 {
            let (queue, to) = (&queues[choose(3)], choose(4));
            let from = (to + 1 + choose(3)) % 4;
            let [target, source] = views.get_disjoint_mut([to, from])?;
            expected[to] = match choose(12) {
                0 => deep_copy(target, source).map(|()| expected[from])?,
                1 => View::zeros(queue, "zeros", LEN).map(|zeros| *target = zeros).map(|()| 0)?,
                2 => queue.fence().map(|()| expected[to])?,
                3 => source.read().map(|read| assert_eq!(read[LEN - 1], expected[from])).map(|()| expected[to])?,
                _ => step(queue, target, source).map(|()| expected[from].wrapping_mul(3).wrapping_add(1))?,
            };
        }
        for (view, expected) in views.iter().zip(expected) {
            assert_eq!(view.to_vec()?, [expected; LEN]);
        }
    }

    // The HIP double has two devices. Where there is one, it serves as both.
    fn views_move_between_devices(space) {
        let second = ExecSpace::named(&space.name().replace(":0", ":1")).unwrap_or_else(|_| space.clone());
        let mut here = View::<u32>::from_slice(space, "here", &[1, 2, 3])?;
        let mut there = here.duplicate_on(&second)?;
        parallel_for!(second, 0..3, |i| there[i] *= 10)?;
        deep_copy(&mut here, &there)?;
        assert_eq!(parallel_reduce!(space, 0..3, Sum, |i| here[i])?, 60);
    }

    fn a_new_queue_starts_after_earlier_work(space) {
        let (x, mut y, mut z) = (filled(space, 1)?, filled(space, 0)?, filled(space, 0)?);
        step(space, &mut y, &x)?;
        let side = space.new_queue()?.new_queue()?;
        step(&side, &mut z, &y)?;
        drop(side);
        assert_eq!(z.to_vec()?, [13; LEN]);
    }

    fn a_write_waits_for_all_readers(space) {
        let (first, second) = (space.new_queue()?, space.new_queue()?);
        let (mut x, mut y, mut z) = (filled(space, 1)?, filled(&first, 0)?, filled(&second, 0)?);
        step(&first, &mut y, &x)?;
        step(&second, &mut z, &x)?;
        x.fill(7)?;
        space.fence()?;
        assert_eq!([y.to_vec()?, z.to_vec()?], [[4; LEN]; 2]);
    }

    fn memory_is_not_reused_while_another_queue_reads_it(space) {
        let side = space.new_queue()?;
        let (x, mut y) = (filled(space, 1)?, filled(&side, 0)?);
        step(&side, &mut y, &x)?;
        drop(x);
        assert_eq!(filled(space, 7)?.to_vec()?, [7; LEN]);
        assert_eq!(y.to_vec()?, [4; LEN]);
    }

    fn a_graph_on_one_queue_records_and_orders_the_views_of_another(space) {
        let side = space.new_queue()?;
        let (mut x, mut y, mut total) = (filled(space, 1)?, filled(space, 0)?, View::<u64, 0>::zeros(space, "total", [])?);
        let graph = Graph::record(&side, |g| {
            step(g, &mut y, &x)?;
            deep_copy(&mut x, &y)?;
            parallel_reduce!(space, 0..LEN, Sum => total, |i| x[i])
        })?;
        assert_eq!(x.to_vec()?, [1; LEN]);
        graph.run()?;
        x.fill(2)?;
        graph.run()?;
        graph.run()?;
        assert_eq!(total.get()?, 22 * LEN as u64);
    }

    fn a_fault_on_another_queue_shows_where_its_results_are_read(space) {
        let (mut x, at) = (filled(space, 0)?, View::from_slice(space, "at", &[LEN])?);
        let y = filled(space, 0)?;
        for is_dropped in [false, true] {
            let side = space.new_queue()?;
            let launched = parallel_for!(side, "stray", 0..LEN, |i| x[i] = y[at[0]]);
            let _side = (!is_dropped).then_some(side);
            let outcome = launched.and_then(|()| x.to_vec());
            assert!(matches!(outcome, Err(Error::OutOfBounds { kernel: "stray", index: LEN, .. })), "{outcome:?}");
            x.to_vec()?;
        }
    }

    fn a_stream_of_other_code_can_be_a_queue(space) {
        let lender = space.new_queue()?;
        let stream = lender.raw_stream();
        // SAFETY: a stream is one of this device's own, and `lender` is dropped last of those that
        // use it: the kernel is compiled on `space`. Without streams, the pointer is not used.
        match unsafe { space.new_queue_on(stream.unwrap_or_default()) } {
            Ok(adopted) => {
                let (mut x, mut y) = (filled(space, 1)?, filled(space, 0)?);
                step(space, &mut y, &x)?;
                step(&adopted, &mut x, &y)?;
                assert_eq!((adopted.raw_stream(), x.to_vec()?), (stream, vec![13; LEN]));
            }
            Err(error) => assert!(stream.is_none() && error.to_string().contains("no streams")),
        }
        // The stream is still its maker's.
        assert_eq!(filled(&lender, 5)?.to_vec()?, [5; LEN]);
    }

    fn threads_share_a_space_or_have_a_queue_each(space) {
        let ones = filled(space, 1)?;
        for has_own_queue in [false, true] {
            on_threads(|number| {
                let queue = if has_own_queue { space.new_queue()? } else { space.clone() };
                (0..10).try_for_each(|round| {
                    let (x, mut y) = (filled(&queue, number + round)?, View::zeros(space, "y", LEN)?);
                    step(&queue, &mut y, &x)?;
                    let sum = parallel_reduce!(queue, 0..LEN, Sum, |i| y[i] * ones[i])?;
                    assert_eq!(sum, (3 * (number + round) + 1) * LEN as u64);
                    Ok(())
                })
            })?;
        }
    }

    fn threads_on_their_own_queues_take_turns_with_one_view(space) {
        let count = std::sync::Mutex::new(filled(space, 0)?);
        on_threads(|number| {
            let queue = space.new_queue()?;
            (0..20).try_for_each(|_| {
                let count = &mut *count.lock().unwrap();
                parallel_for!(queue, 0..LEN, |i| count[i] += number)
            })
        })?;
        assert_eq!(count.into_inner()?.to_vec()?, [200; LEN]);
    }
}

#[test]
fn a_graph_records_the_views_of_another_cpu_space() -> Result<()> {
    let mut x = filled(&ExecSpace::cpu_with_threads(1)?, 1)?;
    let graph = Graph::record(&ExecSpace::cpu()?, |_| x.fill(2))?;
    assert_eq!(x.to_vec()?, [1; LEN]);
    graph.run()?;
    assert_eq!(x.to_vec()?, [2; LEN]);
    Ok(())
}
