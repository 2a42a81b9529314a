use spelt::Result;
use spelt::prelude::*;
use spelt_kernels::colouring::{EdgeColouring, NO_VERTEX, Part, Rule};
use spelt_kernels::random::Random;

/// Moves a third of the difference along each edge, and keeps count of what has flowed.
#[portable]
struct Diffusion {
    sweeps: u32,
}

#[portable]
impl Rule<f64> for Diffusion {
    fn next_mode(&self, mode: u32, is_unsettled: [bool; 2]) -> u32 {
        if mode < self.sweeps && is_unsettled[1] { mode + 1 } else { 0 }
    }

    fn relax(
        &self,
        _: u32,
        _: usize,
        read: impl Fn(Part, usize) -> f64,
        write: impl Fn(Part, usize, f64),
    ) -> [bool; 2] {
        let (a, b) = (read(Part::First, 0), read(Part::Second, 0));
        let flow = (a - b) / 3.0;
        write(Part::First, 0, a - flow);
        write(Part::Second, 0, b + flow);
        write(Part::Edge, 0, read(Part::Edge, 0) + flow);
        [false, flow.abs() > 1e-9]
    }

    fn mean(&self, earlier: f64, last: f64, count: u32) -> f64 {
        earlier + (last - earlier) / count as f64
    }
}

/// The values after a graph of sweeps from 0, 1, 2, ..., with the colouring.
fn diffuse(
    space: &ExecSpace,
    vertices: usize,
    ends: &[[u32; 2]],
    sweeps: u32,
) -> Result<(Vec<f64>, EdgeColouring)> {
    let mut colouring = EdgeColouring::new(space, vertices, ends.len() + 5)?;
    let mut values =
        View::<f64, 2>::from_fn(space, "values", [1, colouring.slots()], |[_, v]| v as f64)?;
    let mut flows = View::<f64, 2>::zeros(space, "flows", [1, ends.len()])?;
    // Recorded first, to show that a graph serves colours that come later.
    let graph = Graph::record(space, |g| {
        colouring.sweep(g, &mut values, &mut flows, &Diffusion { sweeps }, 1000)
    })?;
    colouring.colour(&View::from_slice(space, "ends", ends)?)?;
    graph.run()?;
    Ok((values.to_vec()?[..vertices].to_vec(), colouring))
}

spelt::backend_tests! {
    fn sweeps_equal_a_serial_loop_in_the_order_of_colours(space) {
        let mut ends = Vec::new();
        for k in 0..200 {
            let [a, b] = Random::new(3).stream(k).bits().map(|bits| (bits % 60) as u32);
            ends.extend(vec![[a, if a == b || k % 9 == 0 { NO_VERTEX } else { b }]; 1 + k % 3]);
        }
        let (found, colouring) = diffuse(space, 60, &ends, 3)?;
        let (coloured, mut sources) = (colouring.coloured(), View::<usize>::zeros(space, "sources", ends.len())?);
        parallel_for!(space, 0..sources.len(), |edge| sources[edge] = coloured.source(edge))?;
        let mut sources = sources.to_vec()?;

        let mut expected: Vec<_> = (0..60).map(f64::from).collect();
        for [a, b] in sources.repeat(3).into_iter().map(|source| ends[source].map(|end| end as usize)) {
            let flow = (expected[a] - expected.get(b).unwrap_or(&0.0)) / 3.0;
            expected[a] -= flow;
            expected.get_mut(b).into_iter().for_each(|value| *value += flow);
        }
        assert_eq!((found, colouring.sweeps().get()?), (expected, 3));
        sources.sort_unstable();
        assert!(sources.into_iter().eq(0..ends.len()));
    }

    fn a_hub_is_split_so_that_few_colours_serve(space) {
        let ends: Vec<_> = (1..150).map(|leaf| [0, leaf]).collect();
        let (values, colouring) = diffuse(space, 150, &ends, 999)?;
        assert!(colouring.count()? < 32 && colouring.sweeps().get()? < 999);
        assert!(values.iter().all(|value| (value - values[0]).abs() < 1e-6), "{values:?}");
    }

    fn no_edges_need_no_sweep_and_bad_ends_are_refused(space) {
        let (values, colouring) = diffuse(space, 2, &[], 5)?;
        assert_eq!((values, colouring.sweeps().get()?), (vec![0.0, 1.0], 0));
        let error = diffuse(space, 2, &[[0, 2]], 5).map(drop).unwrap_err();
        assert!(error.to_string().contains("no vertex"), "{error}");
    }
}
