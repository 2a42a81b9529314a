use std::fmt::Debug;

use spelt::prelude::*;
use spelt::{Error, Result, backend_tests};
use spelt_kernels::HashMap;
use spelt_kernels::hash_map::{Insertion, Word};

/// Counts of inserted, existing and failed.
#[portable]
fn tally(insertion: Insertion) -> (u32, u32, u32) {
    match insertion {
        Insertion::Inserted(_) => (1, 0, 0),
        Insertion::Existing(_) => (0, 1, 0),
        Insertion::Failed => (0, 0, 1),
    }
}

/// Takes `entries`, which are sorted, through a map's whole life.
fn round_trip<K: Word + Integer + Debug, V: Word + Debug>(
    space: &ExecSpace,
    entries: &[(K, V)],
) -> Result<()> {
    let pairs = View::from_slice(space, "pairs", entries)?;
    let mut map = HashMap::<K, V>::new(space, "map", entries.len())?;
    // The second round must find every key, and keep its value.
    for is_first in [true, false] {
        let (inserted, ..) = map.inserting(|map| {
            parallel_reduce!(space, 0..pairs.len(), (Sum, Sum, Sum), |i| {
                tally(map.insert(pairs[i].0, if is_first { pairs[i].1 } else { V::ONE }))
            })
        })?;
        assert_eq!(inserted as usize, if is_first { entries.len() } else { 0 });
    }
    assert_eq!(map.to_vec()?, entries);

    let erased = map.erasing(|map| {
        parallel_reduce!(space, 0..pairs.len() / 2 * 2, Sum, |i| map.erase(pairs[i / 2 * 2].0)
            as usize)
    })?;
    assert_eq!((erased, map.count()?), (entries.len() / 2, entries.len().div_ceil(2)));
    let mut found = View::<V>::zeros(space, "found", entries.len())?;
    parallel_for!(space, 0..pairs.len(), |i| found[i] = map.get(pairs[i].0).unwrap_or(V::ONE))?;
    let is_kept = |i: usize| i % 2 == 1 || i + 1 == entries.len();
    let expected =
        entries.iter().enumerate().map(|(i, entry)| if is_kept(i) { entry.1 } else { V::ONE });
    assert_eq!(found.to_vec()?, expected.collect::<Vec<_>>());
    Ok(())
}

backend_tests! {
    fn insertions_are_told_apart(space) {
        let insert = |map: &mut HashMap<u32, u32>, period: u32| {
            map.inserting(|map| {
                parallel_reduce!(space, 0..10_000, (Sum, Sum, Sum), |i| tally(map.insert(i % period, i)))
            })
        };
        let mut map = HashMap::new(space, "map", 2000)?;
        assert_eq!(insert(&mut map, 1000)?, (1000, 9000, 0));
        assert_eq!((map.count()?, map.has_failed()?), (1000, false));

        let mut map = HashMap::new(space, "map", 100)?;
        let (inserted, existing, failed) = insert(&mut map, 10_000)?;
        assert!(inserted >= 100 && existing == 0 && failed > 0 && map.has_failed()?);
        map.rehash(10_000)?;
        assert_eq!(insert(&mut map, 10_000)?, (10_000 - inserted, inserted, 0));
        assert!(!map.has_failed()?);
        map.clear()?;
        assert_eq!(map.count()?, 0);
    }

    fn every_key_can_be_used(space) {
        for len in [0, 1, 2, 7, 1311] {
            // They pass through -2 and -1, whose tags are reserved.
            let keys = || (0..len).map(|k| k - 2);
            round_trip(space, &keys().map(|k| (k, k as f32 * 0.5)).collect::<Vec<_>>())?;
            round_trip(space, &keys().map(|k| (i64::from(k), -k)).collect::<Vec<_>>())?;
        }
        round_trip(space, &[(0, 0.0), (1 << 31, -1e300), (u32::MAX - 1, 2.0), (u32::MAX, 3.0)])?;
        round_trip(space, &(0..500).map(|k| (i64::MIN + (k << 40), k as i32)).collect::<Vec<_>>())?;
    }

    fn values_are_combined(space) {
        let mut sums = HashMap::<u32, u32>::combining(space, "sums", 3, Sum)?;
        let mut least = HashMap::<u64, f64, _>::combining(space, "least", 3, Min)?;
        sums.inserting(|sums| {
            least.inserting(|least| {
                parallel_for!(space, 0..300u32, |i| {
                    sums.insert(i % 3, i);
                    least.insert(i as u64 % 3, 1000.0 - i as f64);
                })
            })
        })?;
        least.rehash(0)?;
        assert_eq!(sums.to_vec()?, [(0, 14_850), (1, 14_950), (2, 15_050)]);
        assert_eq!(least.to_vec()?, [(0, 703.0), (1, 702.0), (2, 701.0)]);
    }

    fn slots_lead_back_to_their_keys(space) {
        let mut map = HashMap::<u32, u32>::new(space, "map", 100)?;
        let mut slots = View::<usize>::zeros(space, "slots", 100)?;
        map.inserting(|map| {
            parallel_for!(space, 0..100, |i| {
                if let Insertion::Inserted(slot) = map.insert(i as u32, 0) {
                    slots[i] = slot;
                }
            })
        })?;
        let agreeing = parallel_reduce!(space, 0..100, Sum, |i| {
            (map.find(i as u32).unwrap() == slots[i] && map.entry(slots[i]).unwrap().0 == i as u32) as u32
        })?;
        assert_eq!(agreeing, 100);
    }

    fn an_absurd_capacity_is_refused(space) {
        assert!(matches!(HashMap::<u32, u32>::new(space, "map", usize::MAX), Err(Error::Invalid(_))));
    }
}
