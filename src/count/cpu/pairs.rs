//! A table that counts two bytes with one store.
//!
//! Stores are what limits a table. A text has only a thousand or so common pairs, which stay in the
//! first-level cache, so counting those is half again as fast. Random bytes are slower this way.

use crate::engine::simd::{LANES, prefetch};

#[derive(Default)]
pub(super) struct Pairs {
    /// Empty until it is needed.
    table: Vec<u32>,
    /// No less than any count.
    total: u32,
}

impl Pairs {
    /// Passes the table on to `counts` whenever it might overflow.
    pub(super) fn add(&mut self, lines: &[[u8; LANES]], counts: &mut [u64; 256]) {
        let pairs = (lines.len() * LANES / 2) as u32;
        if self.total.checked_add(pairs).is_none() {
            self.drain_into(counts);
        }
        self.total += pairs;
        self.table.resize(1 << 16, 0);
        let table: &mut [u32; 1 << 16] = self.table.first_chunk_mut().expect("a whole table");
        for line in lines {
            prefetch(line, 0);
            for &pair in line.as_chunks().0 {
                table[usize::from(u16::from_le_bytes(pair))] += 1;
            }
        }
    }

    pub(super) fn drain_into(&mut self, counts: &mut [u64; 256]) {
        for (second, row) in std::mem::take(self).table.chunks(256).enumerate() {
            counts.iter_mut().zip(row).for_each(|(sum, &count)| *sum += u64::from(count));
            counts[second] += u64::from(row.iter().sum::<u32>());
        }
    }
}

#[test]
fn the_table_is_drained_before_it_overflows() {
    let (mut pairs, mut counts) = (Pairs::default(), [0; 256]);
    pairs.add(&[[7; LANES]], &mut counts);
    (pairs.table[0x0707], pairs.total) = (u32::MAX - 1, u32::MAX - 1);
    pairs.add(&[[7; LANES]], &mut counts);
    pairs.drain_into(&mut counts);
    assert_eq!(counts[7], 2 * u64::from(u32::MAX - 1) + LANES as u64);
}
