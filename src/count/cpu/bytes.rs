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
//! some 24 values and English for 112. Where most values occur, the bytes are first sorted by
//! their top bit, which halves that. Where they are too many for the vector unit's population
//! count, a table takes over: one of [`Pairs`] if the planes have shown the values of a text.
//! Without such a count, a block is first compared with each value met so far, if those are few.

use fearless_simd::{Level, dispatch, prelude::*, u8x64, u64x8};

use super::pairs::Pairs;
use crate::SimdLevel;
use crate::count::types::{ByteTally, add};
use crate::engine::simd::{LANES, compress, compresses, prefetch, set_bits, within};

/// The bytes that fill one vector of each plane.
const GROUP_BYTES: usize = 8 * LANES;
/// The groups in a block. Their masks take 16 KiB, which with the sums fits a first-level cache.
const GROUPS: usize = 8;
const BLOCK_BYTES: usize = GROUPS * GROUP_BYTES;
type Block = [u8; BLOCK_BYTES];

/// Sorting a block costs about as much as counting 48 values in it.
const SORT_ABOVE_VALUES: u32 = 176;
/// With more values a block is no text, and its pairs would not fit the cache.
const MOST_VALUES_FOR_PAIRS: u32 = 208;
/// Fewer blocks would not repay the clearing and summing of the table of pairs.
const LEAST_BLOCKS_FOR_PAIRS: usize = 48;
/// The blocks that are taken to be like one that had many values, before another is looked at.
const BLOCKS_ALIKE: u32 = 32;

/// Without AVX-512, comparing with each of so many values takes about as long as the planes of DNA.
const MOST_COMPARED: usize = 16;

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

/// The counts of some chunks.
#[derive(Default)]
pub(crate) struct ByteCounter {
    /// All but the pairs.
    pub(in crate::count) tally: ByteTally,
    pairs: Pairs,
}

impl ByteCounter {
    pub(in crate::count) fn add(&mut self, level: Level, input: &[u8]) {
        self.add_halves::<2>(level, input);
    }

    #[cfg(feature = "files")]
    pub(crate) fn absorb(&mut self, mut other: Self) {
        add(&mut self.tally.0, other.flush());
    }

    /// Adds the ASCII bytes alone. Only where vectors compress is that faster than adding all.
    pub(super) fn add_ascii(&mut self, level: Level, input: &[u8]) {
        self.add_halves::<1>(level, input);
    }

    /// Adds the pairs to the tally, and gives that.
    pub(in crate::count) fn flush(&mut self) -> &mut [u64; 256] {
        self.pairs.drain_into(&mut self.tally.0);
        &mut self.tally.0
    }

    /// Counts the bytes of the lower half of the values, or of both halves.
    fn add_halves<const HALVES: usize>(&mut self, level: Level, input: &[u8]) {
        // The tables' counters have 32 bits.
        for stretch in input.chunks(1 << 30) {
            let (blocks, tail) = stretch.as_chunks();
            if !blocks.is_empty() {
                dispatch!(level, simd => count_blocks::<_, HALVES>(simd, blocks, self));
            }
            one_by_one(tail, &mut self.tally.0[..128 * HALVES]);
        }
    }
}

impl ByteTally {
    pub(crate) fn sum(parts: Vec<ByteCounter>) -> Self {
        let mut total = Self::default();
        parts.into_iter().for_each(|mut part| add(&mut total.0, part.flush()));
        total
    }
}

fn one_by_one(bytes: &[u8], counts: &mut [u64]) {
    for &byte in bytes {
        if let Some(count) = counts.get_mut(usize::from(byte)) {
            *count += 1;
        }
    }
}

#[inline(always)]
fn count_blocks<S: Simd, const HALVES: usize>(
    simd: S,
    blocks: &[Block],
    counter: &mut ByteCounter,
) {
    let mut histogram = Histogram::new(simd, counter, blocks.len());
    // Each half's bytes, and how many they are: less than a block between blocks.
    let (mut halves, mut lens) = ([[0; 2 * BLOCK_BYTES + LANES]; HALVES], [0; HALVES]);
    let mut blocks_to_sort = 0u32;

    for block in blocks {
        if HALVES == 2 && blocks_to_sort == 0 {
            if histogram.add(block) > SORT_ABOVE_VALUES {
                blocks_to_sort = BLOCKS_ALIKE;
            }
            continue;
        }
        blocks_to_sort = blocks_to_sort.saturating_sub(1);
        for bytes in block.as_chunks::<LANES>().0 {
            prefetch(bytes, 0);
            let bytes = u8x64::load_array_ref(simd, bytes);
            let low = within(bytes, 0, 127);
            for ((sorted, len), keep) in halves.iter_mut().zip(&mut lens).zip([low, !low]) {
                compress(simd, bytes, keep).store_slice(&mut sorted[*len..*len + LANES]);
                *len += keep.count_ones() as usize;
            }
        }
        for (sorted, len) in halves.iter_mut().zip(&mut lens) {
            if let Some(full) = sorted[..*len].first_chunk() {
                histogram.add(full);
                sorted.copy_within(BLOCK_BYTES..*len, 0);
                *len -= BLOCK_BYTES;
            }
        }
    }

    for (sorted, len) in halves.iter().zip(lens) {
        histogram.add_by_table(&sorted[..len]);
    }
    for byte in 0..256 {
        histogram.counter.tally.0[byte] += histogram.total(byte);
    }
}

struct Histogram<'a, S: Simd> {
    simd: S,
    counter: &'a mut ByteCounter,
    /// Whether the input has enough blocks for pairs.
    is_long: bool,
    most_values: u32,
    /// By the high nibble, then the low one.
    sums: [[u64x8<S>; 16]; 16],
    low_is: [[u64x8<S>; GROUPS]; 16],
    high_is: [[u64x8<S>; GROUPS]; 16],
    /// One for each byte of a word, so that equal neighbours do not wait for one counter. The
    /// padding keeps them from sharing their low address bits.
    tables: [[u32; 256 + 8]; 8],
    blocks_for_tables: u32,
    /// Whether those blocks are counted in pairs.
    is_text: bool,
    /// The values met so far, or `None` once they are too many to compare with.
    few: Option<Vec<u8>>,
}

impl<'a, S: Simd> Histogram<'a, S> {
    #[inline(always)]
    fn new(simd: S, counter: &'a mut ByteCounter, blocks: usize) -> Self {
        let zero = u64x8::splat(simd, 0);
        Self {
            simd,
            counter,
            is_long: blocks >= LEAST_BLOCKS_FOR_PAIRS,
            most_values: most_values(simd.level()),
            sums: [[zero; 16]; 16],
            low_is: [[zero; GROUPS]; 16],
            high_is: [[zero; GROUPS]; 16],
            tables: [[0; _]; _],
            blocks_for_tables: 0,
            is_text: false,
            few: (blocks > 2 && !compresses(simd.level())).then(Vec::new),
        }
    }

    /// Counts a block, and returns the number of values that planes were paid for.
    #[inline(always)]
    fn add(&mut self, block: &Block) -> u32 {
        if self.add_by_comparing(block) {
            return 0;
        }
        let values = self.add_any(block);
        self.few = self.few.take().filter(|_| self.blocks_for_tables == 0).and_then(|_| {
            let met = Vec::from_iter((0..=u8::MAX).filter(|&byte| self.total(byte.into()) > 0));
            (met.len() <= MOST_COMPARED).then_some(met)
        });
        values
    }

    /// Counts a block, unless it has a value that has not been met.
    #[inline(always)]
    fn add_by_comparing(&mut self, block: &Block) -> bool {
        let Some(few) = &self.few else { return false };
        let mut counts = [0; MOST_COMPARED];
        for (count, &value) in counts.iter_mut().zip(few) {
            let mut lanes = u8x64::splat(self.simd, 0);
            for bytes in block.as_chunks::<LANES>().0 {
                let is_value = u8x64::load_array_ref(self.simd, bytes).simd_eq(value);
                lanes -=
                    is_value.select(u8x64::splat(self.simd, u8::MAX), u8x64::splat(self.simd, 0));
            }
            *count = lanes.to_array().into_iter().map(u32::from).sum();
        }
        let is_all = counts.iter().sum::<u32>() == BLOCK_BYTES as u32;
        if is_all {
            few.iter()
                .zip(counts)
                .for_each(|(&value, count)| self.tables[0][usize::from(value)] += count);
        }
        is_all
    }

    #[inline(never)]
    fn add_any(&mut self, block: &Block) -> u32 {
        if self.blocks_for_tables == 0 && self.most_values > 0 {
            let simd = self.simd;
            match simd.vectorize(
                #[inline(always)]
                || self.add_by_planes(block),
            ) {
                Ok(values) => return values,
                Err(values) => self.is_text = values <= MOST_VALUES_FOR_PAIRS,
            }
            self.blocks_for_tables = BLOCKS_ALIKE;
        }
        self.blocks_for_tables = self.blocks_for_tables.saturating_sub(1);
        if self.is_text && self.is_long {
            self.counter.pairs.add(block.as_chunks().0, &mut self.counter.tally.0);
        } else {
            self.add_by_table(block);
        }
        0
    }

    /// Gives the number of values, as an error if they are too many to count.
    #[inline(always)]
    fn add_by_planes(&mut self, block: &Block) -> Result<u32, u32> {
        for (index, group) in block.as_chunks().0.iter().enumerate() {
            let [a, b, c, d, e, f, g, h] = planes(self.simd, group);
            decode([a, b, c, d], &mut self.low_is, index);
            decode([e, f, g, h], &mut self.high_is, index);
        }
        let (lows, highs) = (present(&self.low_is), present(&self.high_is));
        let values = lows.count_ones() * highs.count_ones();
        if values > self.most_values {
            return Err(values);
        }
        for high in set_bits(highs) {
            let has_high = self.high_is[high % 16];
            for low in set_bits(lows) {
                let mut sum = self.sums[high % 16][low % 16];
                for (&has_high, &has_low) in has_high.iter().zip(&self.low_is[low % 16]) {
                    sum += (has_high & has_low).count_ones();
                }
                self.sums[high % 16][low % 16] = sum;
            }
        }
        Ok(values)
    }

    fn add_by_table(&mut self, bytes: &[u8]) {
        let (words, tail) = bytes.as_chunks::<8>();
        for word in words {
            for (table, &byte) in self.tables.iter_mut().zip(word) {
                table[usize::from(byte)] += 1;
            }
        }
        tail.iter().for_each(|&byte| self.tables[0][usize::from(byte)] += 1);
    }

    #[inline(always)]
    fn total(&self, byte: usize) -> u64 {
        let in_tables: u32 = self.tables.iter().map(|table| table[byte]).sum();
        self.sums[byte / 16][byte % 16].reduce_sum() + u64::from(in_tables)
    }
}

/// Transposes eight vectors into bit planes. The bytes' order in a plane is the same in all.
#[inline(always)]
fn planes<S: Simd>(simd: S, group: &[u8; GROUP_BYTES]) -> [u64x8<S>; 8] {
    let mut rows = [u64x8::splat(simd, 0); 8];
    for (row, bytes) in rows.iter_mut().zip(group.as_chunks().0) {
        prefetch(bytes, 0);
        *row = u8x64::load_array_ref(simd, bytes).bitcast();
    }
    // The three rounds transpose an 8 x 8 bit matrix in each byte position.
    swap_squares::<_, 4, 0x0f>(&mut rows);
    swap_squares::<_, 2, 0x33>(&mut rows);
    swap_squares::<_, 1, 0x55>(&mut rows);
    rows
}

/// Swaps the off-diagonal squares of this side. `LOWER` selects the low bits of each pair of them.
#[inline(always)]
fn swap_squares<S: Simd, const SIDE: usize, const LOWER: u8>(rows: &mut [u64x8<S>; 8]) {
    let lower = u64::from_ne_bytes([LOWER; 8]);
    for pair in 0..4 {
        let top = pair / SIDE * 2 * SIDE + pair % SIDE;
        let (a, b) = (rows[top], rows[top + SIDE]);
        rows[top] = (a & lower) | ((b << SIDE as u32) & !lower);
        rows[top + SIDE] = ((a >> SIDE as u32) & lower) | (b & !lower);
    }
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
