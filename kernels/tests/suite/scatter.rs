use spelt::prelude::*;
use spelt::{Error, Result, backend_tests};
use spelt_kernels::{AtomicReducer, parallel_scatter};

/// Sizes that reach private copies, shared copies and the target itself.
const SIZES: [(usize, usize); 5] = [(0, 1), (1, 1), (700, 3), (20_011, 13), (1311, 5000)];

fn matches_a_plain_loop(space: &ExecSpace, reducer: impl AtomicReducer<i64>) -> Result<()> {
    for (count, bins) in SIZES {
        let mut target = View::<i64>::from_fn(space, "target", bins, |bin| bin as i64 % 5 - 1)?;
        let mut expected = target.to_vec()?;
        for i in (5..5 + count).filter(|i| i % 3 != 0) {
            expected[i * i % bins] =
                reducer.join(expected[i * i % bins], i as i64 % 1000 * 2 - 999);
            expected[i % bins] = reducer.join(expected[i % bins], 3);
        }
        parallel_scatter!(space, 5..5 + count, reducer => &mut target, |i, add| {
            if i % 3 == 0 {
                return;
            }
            add(i * i % bins, i as i64 % 1000 * 2 - 999);
            add(i % bins, 3);
        })?;
        assert_eq!(target.to_vec()?, expected);
    }
    Ok(())
}

backend_tests! {
    fn contributions_join_what_was_there(space) {
        let mut bins = View::from_slice(space, "bins", &[1.0; 7])?;
        parallel_scatter!(space, 0..1000, Sum => &mut bins, |i, add| add(i * i % 7, 1.0))?;
        assert_eq!(bins.to_vec()?, [144.0, 286.0, 287.0, 1.0, 287.0, 1.0, 1.0]);
    }

    fn each_reducer_matches_a_plain_loop(space) {
        matches_a_plain_loop(space, Sum)?;
        matches_a_plain_loop(space, Prod)?;
        matches_a_plain_loop(space, Min)?;
        matches_a_plain_loop(space, Max)?;
    }

    fn a_bad_index_names_the_target(space) {
        for (count, bins) in SIZES.into_iter().skip(1) {
            let mut target = View::<u32>::zeros(space, "target", bins)?;
            let outcome = parallel_scatter!(space, "past", 0..count, Sum => &mut target, |_, add| add(bins, 1));
            let expected = Error::OutOfBounds { kernel: "past", view: "target", axis: 0, index: bins, extent: bins };
            assert_eq!(outcome.and_then(|()| space.fence()), Err(expected));
        }
    }
}
