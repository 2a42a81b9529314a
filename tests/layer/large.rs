//! Sizes past 32 bits, which take too long on an interpreter. Run them with `-- --ignored`.

use spelt::prelude::*;
use spelt::{Error, backend_tests};

backend_tests! {
    #[ignore = "large"]
    fn counting_past_32_bits(space) {
        assert_eq!(parallel_reduce!(space, 0..(1u64 << 32) + 5, Sum, |_| 1u64)?, 4_294_967_301);
    }

    #[ignore = "large"]
    fn a_view_of_over_two_billion_elements(space) {
        let (rows, columns) = (3, (1 << 30) - 7);
        let mut bytes = View::<u8, 2>::zeros(space, "bytes", [rows, columns])?;
        parallel_for!(space, [0..rows, 0..columns], |[i, j]| bytes[[i, j]] = ((i + j) % 251) as u8)?;
        let last = bytes.subview((2, columns - 3..))?;
        assert_eq!(last.to_vec()?, [1, 0, -1].map(|back: isize| ((columns as isize - back) % 251) as u8));
        assert_eq!(parallel_reduce!(space, 0..3, Max, |j| last[j])?, *last.to_vec()?.iter().max().unwrap());

        let beyond = parallel_reduce!(space, "k", 0..9, Sum, |i| bytes[[2, columns - 4 + i]]);
        assert_eq!(beyond, Err(Error::OutOfBounds { kernel: "k", view: "bytes", axis: 1, index: columns, extent: columns }));
    }

    #[ignore = "large"]
    fn scans_and_places_past_31_bits(space) {
        let last = (1usize << 31) + 4;
        assert_eq!(parallel_reduce!(space, 0..last + 1, MinLoc, |i| (u8::from(i != last), i))?, (0, last));
        let mut total = View::<usize, 0>::zeros(space, "total", [])?;
        parallel_scan!(space, 0..last + 1, Sum => total, |i| usize::from(i <= last), |i, before| assert!(before == i))?;
        assert_eq!(total.get()?, last + 1);
    }
}
