//! A byte histogram by population counts.
//!
//! A table costs a load and a store for every byte. Here 512 bytes are turned into eight bit
//! planes, plane `b` holding bit `b` of each. Four planes decode into 16 masks, one for each value
//! of a nibble, and then
//!
//! ```text
//! count[16 * high + low] += popcount(high_is[high] & low_is[low])
//! ```
//!
//! takes three instructions for 512 bytes. Nibbles that a block lacks are skipped, so DNA pays for
//! some 24 values and English for 112. Where the values are too many for the vector unit's
//! population count, the table takes over.

use fearless_simd::{Level, dispatch, prelude::*, u8x64, u64x8};

use crate::SimdLevel;
use crate::engine::simd::{LANES, set_bits};

/// The bytes that fill one vector of each plane.
const GROUP_BYTES: usize = 8 * LANES;
/// The groups in a block. Their masks take 16 KiB, which with the sums fits a first-level cache.
const GROUPS: usize = 8;
const BLOCK_BYTES: usize = GROUPS * GROUP_BYTES;
/// What the table takes after a block with too many values, before planes get another try.
const TABLE_STRETCH: usize = 32 * BLOCK_BYTES;

/// The most values in a block for which planes beat the table.
fn most_values(level: Level) -> u32 {
    match SimdLevel::of(level) {
        // Only this level has a population count for whole words.
        SimdLevel::Avx512 => 256,
        SimdLevel::Avx2 => 64,
        SimdLevel::Sse4 | SimdLevel::Neon => 24,
        SimdLevel::Scalar => 0,
    }
}

/// Adds the bytes of `input` to `counts`.
pub(in crate::count) fn count_bytes(level: Level, mut input: &[u8], counts: &mut [u64; 256]) {
    let most_values = most_values(level);
    while !input.is_empty() {
        if input.len() >= BLOCK_BYTES && most_values > 0 {
            input = dispatch!(level, simd => by_planes(simd, input, most_values, counts));
        }
        let (stretch, rest) = input.split_at(input.len().min(TABLE_STRETCH));
        by_table(stretch, counts);
        input = rest;
    }
}

fn by_table(stretch: &[u8], counts: &mut [u64; 256]) {
    // A table for each byte of a word, so that equal neighbours do not wait for one counter.
    // The padding keeps the tables from sharing their low address bits.
    let mut tables = [[0u32; 256 + 8]; 8];
    let (words, tail) = stretch.as_chunks::<8>();
    tail.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    if words.is_empty() {
        return;
    }
    for word in words {
        for (table, &byte) in tables.iter_mut().zip(word) {
            table[usize::from(byte)] += 1;
        }
    }
    for table in &tables {
        counts.iter_mut().zip(table).for_each(|(count, &part)| *count += u64::from(part));
    }
}

/// Counts whole blocks up to the first with too many values, and returns the rest.
#[inline(always)]
fn by_planes<'a, S: Simd>(
    simd: S,
    mut input: &'a [u8],
    most_values: u32,
    counts: &mut [u64; 256],
) -> &'a [u8] {
    let zero = u64x8::splat(simd, 0);
    let mut sums = [[zero; 16]; 16];
    let mut low_is = [[zero; GROUPS]; 16];
    let mut high_is = [[zero; GROUPS]; 16];

    while let Some((block, rest)) = input.split_first_chunk::<BLOCK_BYTES>() {
        for (index, group) in block.as_chunks().0.iter().enumerate() {
            let [a, b, c, d, e, f, g, h] = planes(simd, group);
            decode([a, b, c, d], &mut low_is, index);
            decode([e, f, g, h], &mut high_is, index);
        }
        let (lows, highs) = (present(&low_is), present(&high_is));
        if lows.count_ones() * highs.count_ones() > most_values {
            break;
        }
        for high in set_bits(highs) {
            let has_high = high_is[high % 16];
            for low in set_bits(lows) {
                let mut sum = sums[high % 16][low % 16];
                for (&has_high, &has_low) in has_high.iter().zip(&low_is[low % 16]) {
                    sum += (has_high & has_low).count_ones();
                }
                sums[high % 16][low % 16] = sum;
            }
        }
        input = rest;
    }

    for (count, sum) in counts.iter_mut().zip(sums.as_flattened()) {
        *count += sum.reduce_sum();
    }
    input
}

/// Transposes eight vectors into bit planes. The bytes' order in a plane is the same in all.
#[inline(always)]
fn planes<S: Simd>(simd: S, group: &[u8; GROUP_BYTES]) -> [u64x8<S>; 8] {
    let mut rows = [u64x8::splat(simd, 0); 8];
    for (row, bytes) in rows.iter_mut().zip(group.as_chunks().0) {
        *row = u8x64::load_array_ref(simd, bytes).bitcast();
    }
    // Each round swaps the off-diagonal squares of an 8 x 8 bit matrix: 4 x 4, 2 x 2, then 1 x 1.
    for (side, pattern) in [(4, 0x0f), (2, 0x33), (1, 0x55)] {
        let lower = u64::from_ne_bytes([pattern; 8]);
        for top in 0..8 {
            if top & side == 0 {
                let (a, b) = (rows[top], rows[top + side]);
                rows[top] = (a & lower) | ((b << side as u32) & !lower);
                rows[top + side] = ((a >> side as u32) & lower) | (b & !lower);
            }
        }
    }
    rows
}

/// Sets `is[value][group]` to the mask of the places whose four bits spell `value`.
#[inline(always)]
fn decode<S: Simd>([a, b, c, d]: [u64x8<S>; 4], is: &mut [[u64x8<S>; GROUPS]; 16], group: usize) {
    let first_two = [!a & !b, a & !b, !a & b, a & b];
    let last_two = [!c & !d, c & !d, !c & d, c & d];
    for (value, masks) in is.iter_mut().enumerate() {
        masks[group] = first_two[value % 4] & last_two[value / 4];
    }
}

/// A bit for each nibble value that occurs in the block.
#[inline(always)]
fn present<S: Simd>(is: &[[u64x8<S>; GROUPS]; 16]) -> u64 {
    let mut values = 0;
    for (value, masks) in is.iter().enumerate() {
        let mut anywhere = masks[0];
        for &mask in &masks[1..] {
            anywhere |= mask;
        }
        values |= u64::from(anywhere.simd_ne(0).any_true()) << value;
    }
    values
}
