use spelt::backend_tests;
use spelt::prelude::*;
use spelt_kernels::Bitset;

backend_tests! {
    fn changes_are_told_and_the_end_is_kept(space) {
        let mut bits = Bitset::new(space, "bits", 70)?;
        bits.fill(true)?;
        assert_eq!(bits.count()?, 70);
        let mut told = View::<[bool; 6]>::zeros(space, "told", 1)?;
        parallel_for!(space, 0..1, |i| {
            told[i] = [bits.test(70), bits.test(69), bits.reset(69), bits.reset(69), bits.test(69), bits.reset(70)];
        })?;
        assert_eq!(told.to_vec()?, [[false, true, true, false, false, false]]);

        bits.fill(false)?;
        parallel_for!(space, 0..1, |i| {
            told[i] = [bits.set(3), bits.set(3), bits.set(70), bits.set(usize::MAX), bits.test(3), bits.test(35)];
        })?;
        assert_eq!(told.to_vec()?, [[true, false, false, false, true, false]]);
        assert_eq!(bits.ones()?, [3]);
    }

    fn one_of_many_callers_sets_each_bit(space) {
        for len in [0, 1, 31, 32, 33, 64, 1311] {
            let mut bits = Bitset::new(space, "bits", len)?;
            let changed = parallel_reduce!(space, 0..5000, Sum, |i| bits.set(3 * (i % 500)) as usize)?;
            assert_eq!(bits.ones()?, (0..len).step_by(3).collect::<Vec<_>>());
            assert_eq!((changed, bits.count()?), (len.div_ceil(3), len.div_ceil(3)));
            bits.fill(true)?;
            assert_eq!(bits.count()?, len);
        }
    }
}
