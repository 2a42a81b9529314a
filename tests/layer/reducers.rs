//! The built-in reducers.

use spelt::prelude::*;
use spelt::{MaxLastLoc, backend_tests};

backend_tests! {
    fn an_empty_range_gives_each_identity(space) {
        let numbers = parallel_reduce!(space, 0..0, (Sum, Prod, Min, Max, All, Any), |i| (i, i, i, i, i, i))?;
        assert_eq!(numbers, (0, 1, i32::MAX, i32::MIN, -1, 0));
        let others = parallel_reduce!(space, [0..4, 0..0], (All, Any, MinLoc), |[i, j]| (i > j, i > j, (i, j)))?;
        assert_eq!(others, (true, false, (i32::MAX, i32::MAX)));
        assert_eq!(parallel_reduce!(space, Teams::new(0), Sum, |team| team.rank() + 1)?, 0);
    }

    fn several_reducers_take_one_pass(space) {
        assert_eq!(parallel_reduce!(space, 0..1000, (Sum, Min, Max), |i| (i + 1, i + 1, i + 1))?, (500_500, 1, 1000));
        let slots = parallel_reduce!(space, 0..1000usize, Each(Sum), |i| std::array::from_fn(|slot| if i % 5 == slot { i } else { 0 }))?;
        assert_eq!(slots, [99_500, 99_700, 99_900, 100_100, 100_300]);
    }

    fn the_largest_value_can_be_reduced_over_many_chunks(space) {
        let sums = parallel_reduce!(space, 0..1000u64, Each(Sum), |i| std::array::from_fn::<_, 16, _>(|k| i * k as u64))?;
        assert_eq!(sums, std::array::from_fn(|k| 499_500 * k as u64));
    }

    fn ties_are_settled_by_place(space) {
        let found = parallel_reduce!(space, 0..1000, (MinLoc, MaxLoc, MaxLastLoc), |i| {
            let located = ((7 * i + 3) % 10, i);
            (located, located, located)
        })?;
        assert_eq!(found, ((0, 1), (9, 8), (9, 998)));
        let infinite = parallel_reduce!(space, 0..10, (Min, MinLoc), |i| (f64::INFINITY, (f64::INFINITY, i)))?;
        assert_eq!(infinite, (f64::INFINITY, (f64::INFINITY, 0)));
        let lowest = parallel_reduce!(space, [0..30, 0..40], MinLoc, |[i, j]| (if i < 3 { f32::NAN } else { ((i + j + 1) % 20) as f32 }, [i, j]))?;
        assert_eq!(lowest, (0.0, [3, 16]));
    }
}
