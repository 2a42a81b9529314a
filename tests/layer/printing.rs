//! `println!` in kernels. Tests print to stderr, which the first process reads.

use spelt::prelude::*;
use spelt::testing::on_every_backend;

use crate::child::in_own_process;

/// For each back end, the sorted lines that `test` prints.
fn lines_of(test: impl Fn(&ExecSpace) -> spelt::Result<()>) -> Vec<Vec<String>> {
    let run = |space: &ExecSpace| {
        test(space).and_then(|()| space.fence())?;
        eprintln!("done");
        Ok::<_, Box<dyn std::error::Error>>(())
    };
    let text = in_own_process(&[], || on_every_backend(run)).unwrap_or_default();
    let sorted = |output: &str| {
        let mut lines: Vec<_> =
            output.lines().filter(|line| !line.starts_with("on ")).map(str::to_owned).collect();
        lines.sort();
        lines
    };
    text.split_terminator("done\n").map(sorted).collect()
}

#[portable]
fn describe(i: usize, x: f64) {
    eprintln!(
        "{i}: {{größe → {x:8.3}}} {:e} {:?} {:x} {}",
        x as f32,
        x.round(),
        -(i as i16),
        x > 0.0
    );
}

#[test]
fn kernels_print_as_the_host_would() {
    let values = [0.1, -1234.5678, f64::INFINITY];
    let expected = std::array::from_fn::<_, 3, _>(|i| {
        let x: f64 = values[i];
        format!(
            "{i}: {{größe → {x:8.3}}} {:e} {:?} {:x} {}",
            x as f32,
            x.round(),
            -(i as i16),
            x > 0.0
        )
    });
    for lines in lines_of(|space| parallel_for!(space, 0..3, |i| describe(i, values[i]))) {
        assert_eq!(lines, expected);
    }
}

#[test]
fn a_team_prints_once_between_phases_in_a_graph_too() {
    let outputs = lines_of(|space| {
        let offset = 10u8;
        let graph = Graph::record(space, |g| {
            parallel_for!(g, Teams::new(2), |team| {
                eprintln!("team {} of {offset}", team.rank());
                team.for_each(0..40, |k| {
                    if k == 37 {
                        eprintln!("item {k}");
                    }
                });
            })
        })?;
        graph.run()
    });
    for lines in outputs {
        assert_eq!(lines, ["item 37", "item 37", "team 0 of 10", "team 1 of 10"]);
    }
}

#[test]
fn a_full_log_loses_whole_lines_and_says_so() {
    let count = 30_000;
    for lines in lines_of(|space| parallel_for!(space, 0..count, |i| eprintln!("{i}"))) {
        let numbers =
            lines.iter().filter(|line| line.parse().is_ok_and(|i: usize| i < count)).count();
        let is_cut = lines.last().unwrap().ends_with("the rest is lost");
        assert_eq!((numbers, numbers < count), (lines.len() - usize::from(is_cut), is_cut));
        assert!(numbers > 20_000);
    }
}
