//! A pass for few threads. It counts each tile's digits; a scan of the counts, digit by digit,
//! then tells each tile where its keys go.

use spelt::Result;
use spelt::prelude::*;

use super::{Pairs, Pass, RADIX, RadixKey};

pub struct Counting {
    tile: usize,
    /// An element for each tile of each digit: first its count, and then its first place.
    table: View<u32>,
}

impl Counting {
    pub fn new(space: &ExecSpace, len: usize, tile: usize) -> Result<Self> {
        Ok(Self { tile, table: View::zeros(space, "sort's counts", RADIX * len.div_ceil(tile))? })
    }
}

impl Pass for Counting {
    fn run<K: RadixKey, V: Element>(
        &mut self,
        number: u32,
        from: Pairs<K, V, impl Layout, impl Layout>,
        to: Pairs<K, V, impl Layout, impl Layout>,
    ) -> Result<()> {
        let (space, table) = (from.0.space().clone(), &mut self.table);
        count_digits(from.0, self.tile, number, table)?;
        parallel_scan!(space, "sort: scan", 0..table.len(), Sum, |k| table[k], |k, before| {
            table[k] = before;
        })?;
        move_runs(from, self.tile, number, table, to)
    }
}

fn count_digits<K: RadixKey>(
    keys: &View<K, 1, impl Layout>,
    tile: usize,
    number: u32,
    table: &mut View<u32>,
) -> Result<()> {
    let tiles = table.len() / RADIX;
    let mut table = table.chunks(tiles)?;
    parallel_for!(keys.space(), "sort: count", 0..tiles, |rank| {
        let mut counts = [0u32; RADIX];
        for i in rank * tile..(rank * tile + tile).min(keys.len()) {
            counts[keys[i].digit(number) as usize] += 1;
        }
        for digit in 0..RADIX {
            table[[digit, rank]] = counts[digit];
        }
    })
}

fn move_runs<K: RadixKey, V: Element>(
    (keys, values): Pairs<K, V, impl Layout, impl Layout>,
    tile: usize,
    number: u32,
    table: &View<u32>,
    to: Pairs<K, V, impl Layout, impl Layout>,
) -> Result<()> {
    let (tiles, to_keys, to_values) = (table.len() / RADIX, to.0.unguarded(), to.1.unguarded());
    parallel_for!(table.space(), "sort: move", Teams::new(tiles), |team| {
        let mut pairs = team.scratch::<(K, V)>(tile);
        let mut starts = team.scratch::<u32>(RADIX);
        let first = team.rank() * tile;
        let end = (first + tile).min(keys.len());
        team.partition(&mut pairs, &mut starts, first..end, |i| {
            (keys[i].digit(number), (keys[i], values[i]))
        });
        team.for_each(0..RADIX, |digit| {
            let (start, place) =
                (starts[digit] as usize, table[digit * tiles + team.rank()] as usize);
            let next = if digit + 1 < RADIX { starts[digit + 1] as usize } else { end - first };
            for k in 0..next - start {
                let (key, value) = pairs[start + k];
                // SAFETY: the scan gave this tile a place of its own for each key that it counted.
                unsafe {
                    to_keys.write(place + k, key);
                    to_values.write(place + k, value);
                }
            }
        });
    })
}
