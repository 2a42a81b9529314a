//! Views of memory that other code owns, and views that change their shape.

use std::sync::Arc;

use spelt::prelude::*;
use spelt::{Error, Result, backend_tests};

fn double(x: &mut View<i32, 2>) -> Result<()> {
    let space = x.space().clone();
    parallel_for!(space, [0..x.extent(0), 0..x.extent(1)], |[i, j]| x[[i, j]] *= 2)
}

fn refusal<T>(outcome: Result<T>) -> String {
    outcome.err().map(|error| error.to_string()).unwrap_or_default()
}

backend_tests! {
    fn a_vector_goes_in_and_comes_out(space) {
        let mut x = View::from_vec(space, "x", [2, 3], vec![1, 2, 3, 4, 5, 6])?;
        double(&mut x)?;
        let mut column = [0; 2];
        x.subview((.., 1))?.copy_to_slice(&mut column)?;
        assert_eq!(column, [4, 10]);
        assert!(refusal(x.copy_to_slice(&mut column)).contains("into 2 elements"));

        let row = x.slice_mut((1..2, ..))?;
        assert_eq!(x.into_vec()?, [2, 4, 6, 8, 10, 12]);
        assert_eq!(row.into_vec()?, [8, 10, 12]);
        assert!(View::<i32, 2>::from_vec(space, "empty", [0, 3], Vec::new())?.into_vec()?.is_empty());
        assert!(refusal(View::from_vec(space, "x", [2, 2], vec![1, 2, 3])).contains("from 3 elements"));
        assert!(refusal(View::<u8, 2>::from_vec(space, "x", [1 << 32, 1 << 32], Vec::new())).contains("from 0"));
    }

    fn a_slice_is_borrowed_for_a_scope(space) {
        let mut data = [1, 2, 3, 4];
        View::with_slice_mut(space, "data", [2, 2], &mut data, |x| {
            x.write()?[[0, 1]] = 7;
            double(x)?;
            x.realloc([5, 5])
        })?;
        assert_eq!(data, [2, 14, 6, 8]);
        let sum = View::with_slice(space, "data", 4, &data, |x| {
            assert!(refusal(x.share().fill(0)).contains("reading only"));
            parallel_reduce!(space, 0..4, Sum, |i| x[i])
        })?;
        assert_eq!(sum, 30);
    }

    fn what_outlives_a_scope_cannot_reach_the_slice(space) {
        let mut data = [1, 2, 3, 4];
        let (mut part, graph) = View::with_slice_mut(space, "data", [2, 2], &mut data, |x| {
            Ok((x.slice_mut((.., ..))?, Graph::record(space, |_| double(x))?))
        })?;
        for refusal in [refusal(double(&mut part)), refusal(graph.run()), refusal(part.read()), refusal(part.to_vec())] {
            assert!(refusal.contains("`data` was borrowed for a scope that has ended"), "{refusal}");
        }

        let (mut kept, mut guard) = (None, None);
        let (kept, slot) = (&mut kept, &mut guard);
        let outcome = View::with_slice_mut(space, "data", [2, 2], &mut data, move |x| {
            let kept = kept;
            *slot = Some(kept.insert(x.slice_mut((.., ..))?).write()?);
            Ok(())
        });
        assert!([Ok(()), Err(Error::InUse { view: "data" })].contains(&outcome));
        guard.unwrap()[[0, 0]] = 9;
        assert_eq!(data, [1, 2, 3, 4]);
    }

    fn raw_addresses_go_both_ways(space) {
        let mut x = View::from_vec(space, "x", [2, 2], vec![1, 2, 3, 4])?;
        if space.name() == "checked" {
            assert!(refusal(x.raw(space)).contains("no raw addresses"));
            return Ok(());
        }
        let (row, side) = (x.slice((1..2, ..))?, space.new_queue()?);
        let (start, second) = (x.raw(space)?, row.raw(space)?);
        assert_eq!(second.address() + second.offset_bytes() as u64, start.address() + 8);
        drop((start, second));

        double(&mut x)?;
        let (raw, owner) = (x.raw_mut(&side)?, Arc::new(()));
        assert_eq!(raw.stream(), side.raw_stream().unwrap_or_default());
        assert_eq!(row.to_vec(), Err(Error::InUse { view: "x" }));
        // SAFETY: the guard lends the memory for as long as this second view uses it, on its queue.
        let mut alias = unsafe { View::from_raw(&side, "alias", [2, 2], raw.address(), owner.clone()) }?;
        double(&mut alias)?;
        assert_eq!(Arc::strong_count(&owner), 2);
        drop((alias, raw));
        assert_eq!((Arc::strong_count(&owner), x.to_vec()?), (1, vec![4, 8, 12, 16]));

        // SAFETY: a null address is refused.
        assert!(refusal(unsafe { View::<f64>::from_raw(space, "null", 1, 0, ()) }).contains("is null"));
    }

    fn resize_keeps_the_common_box_and_realloc_nothing(space) {
        let mut right = View::<i32, 2>::from_elements(space, "m", [2, 3], &[1, 2, 3, 4, 5, 6])?;
        let mut left = View::<i32, 2, Left>::from_elements(space, "m", [2, 3], &[1, 2, 3, 4, 5, 6])?;
        right.resize([3, 2])?;
        left.resize([3, 2])?;
        assert_eq!([right.to_vec()?, left.to_vec()?], [[1, 2, 4, 5, 0, 0]; 2]);
        assert!(matches!(right.resize([1 << 40, 1 << 40]), Err(Error::OutOfMemory { .. })));
        assert_eq!(right.to_vec()?, [1, 2, 4, 5, 0, 0]);
        right.realloc([3, 2])?;
        assert_eq!(right.to_vec()?, [0; 6]);

        left.resize([0, 2])?;
        left.resize([1, 2])?;
        assert_eq!((left.label(), left.to_vec()?), ("m", vec![0, 0]));
        let graph = Graph::record(space, |_| double(&mut right))?;
        right.resize([4, 2])?;
        assert!(refusal(graph.run()).contains("record it again"));
    }

    #[cfg(feature = "ndarray")]
    fn arrays_keep_their_indices_in_every_layout(space) {
        use ndarray::{array, s};
        let mut x = View::from_array(space, "x", array![[1, 2, 3], [4, 5, 6]].reversed_axes())?;
        x.write()?.as_array_mut()[[2, 0]] = 9;
        assert_eq!(x.subview((1.., 0))?.read()?.as_array(), array![2, 9]);
        assert_eq!(x.slice_mut((0..0, ..))?.write()?.as_array_mut().shape(), [0, 2]);
        let mut m = x.into_array()?;
        assert_eq!(m, array![[1, 4], [2, 5], [9, 6]]);

        View::with_array_mut(space, "m", m.view_mut(), double)?;
        View::with_array_mut(space, "m", m.slice_mut(s![..;-2, 1..]), double)?;
        assert_eq!(View::with_array(space, "m", m.t(), View::to_vec)?, [2, 4, 18, 16, 10, 24]);
        assert_eq!(View::from_array(space, "m", m.slice_move(s![1.., ..]))?.to_vec()?, [4, 10, 18, 24]);
    }
}

#[test]
fn the_cpu_uses_the_elements_where_they_are() -> Result<()> {
    let (cpu, elements) = (ExecSpace::cpu()?, vec![1, 2, 3, 4]);
    let start = elements.as_ptr();
    let mut x = View::from_vec(&cpu, "x", [2, 2], elements)?;
    double(&mut x)?;
    #[cfg(feature = "ndarray")]
    let x = View::from_array(&cpu, "x", x.into_array()?)?;
    let elements = x.into_vec()?;
    assert_eq!((elements.as_ptr(), &*elements), (start, &[2, 4, 6, 8][..]));
    let address = View::with_slice(&cpu, "x", 4, &elements, |x| Ok(x.raw(&cpu)?.address()))?;
    assert_eq!(address, start as u64);
    Ok(())
}
