//! Teams: phases, scratch and per-item state.

use spelt::backend_tests;
use spelt::prelude::*;

backend_tests! {
    fn scratch_is_shared_between_phases(space) {
        for size in [1, 3, 127, 300] {
            let total = parallel_reduce!(space, Teams::new(50).size(size), Sum, |team| {
                let mut x = team.scratch::<usize>(100);
                team.for_each(0..100, |i| x[i] = 100 * team.rank() + i);
                team.reduce(0..100, Sum, |i| i * x[99 - i])
            })?;
            assert_eq!(total, 614_460_000);
        }
    }

    fn a_row_of_a_view_serves_as_large_scratch(space) {
        let mut work = View::<usize, 2>::zeros(space, "work", [50, 100])?;
        let total = parallel_reduce!(space, Teams::new(50), Sum, |team| {
            team.for_each(0..100, |i| work[[team.rank(), i]] = 100 * team.rank() + i);
            team.reduce(0..100, Sum, |i| i * work[[team.rank(), 99 - i]])
        })?;
        assert_eq!(total, 614_460_000);
    }

    fn scratch_can_be_sized_by_the_lane_width(space) {
        let len = 512usize;
        let total = parallel_reduce!(space, Teams::new(1), Sum, |team| {
            let mut tile = team.scratch::<usize>(len / spelt::lane_width());
            team.for_each(0..tile.len(), |k| tile[k] = spelt::lane_width());
            team.reduce(0..tile.len(), Sum, |k| tile[k])
        })?;
        assert_eq!(total, len);
    }

    fn a_matrix_times_a_vector(space) {
        let (rows, cols) = (7, 1311);
        let m = View::<f64, 2>::from_fn(space, "m", [rows, cols], |[i, j]| (i + j % 4) as f64)?;
        let x = View::<f64>::from_fn(space, "x", cols, |j| (j % 8) as f64)?;
        let mut y = View::<f64>::zeros(space, "y", rows)?;
        parallel_for!(space, Teams::new(rows), |team| {
            let mut tile = team.scratch::<f64>(cols);
            team.for_each(0..cols, |j| tile[j] = x[j]);
            let sum = team.reduce(0..cols, Sum, |j| m[[team.rank(), j]] * tile[j]);
            team.once(|| y[team.rank()] = sum);
        })?;
        let expected: Vec<f64> = (0..rows).map(|i| (0..cols).map(|j| ((i + j % 4) * (j % 8)) as f64).sum()).collect();
        assert_eq!(y.to_vec()?, expected);
    }

    fn per_item_state_lasts_across_phases(space) {
        let mut out = View::<u32, 3>::zeros(space, "out", [2, 20, 30])?;
        let total = parallel_reduce!(space, Teams::new(2), Sum, |team| {
            let mut state = team.per_item([20, 30], 1u32);
            for step in 0..3 {
                team.for_each(state.items(), |[i, j]| state[[i, j]] += (step * i + j) as u32);
            }
            team.for_each(state.items(), |[i, j]| out[[team.rank(), i, j]] = state[[i, j]]);
            team.reduce(state.items(), Sum, |[i, j]| state[[i, j]])
        })?;
        assert_eq!(out.read()?[[1, 19, 29]], 1 + 3 * 19 + 3 * 29);
        assert_eq!(total, out.to_vec()?.iter().sum::<u32>());
    }

    fn a_phase_may_change_the_axis_that_it_keeps(space) {
        let mut out = View::<usize, 3>::zeros(space, "out", [2, 9, 9])?;
        parallel_for!(space, Teams::new(2).size(5), |team| {
            let mut tile = team.scratch::<usize>([9, 9]);
            team.for_each(0..9, |i| for j in 0..9 {
                tile[[i, j]] = 10 * i + j;
            });
            let corner = tile[[8, 8]];
            team.for_each(0..9, |j| for i in 1..9 {
                tile[[i, j]] += tile[[i - 1, j]];
            });
            team.for_each([0..9, 0..9], |[i, j]| out[[team.rank(), i, j]] = tile[[j, i]] + corner);
        })?;
        assert_eq!(out.read()?[[1, 2, 8]], 360 + 9 * 2 + 88);
    }
}
