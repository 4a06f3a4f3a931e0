//! From a row's bytes to words and bins, and from tallies back to bytes, 16 pixels at a time.
//!
//! A word is R, G, B and 1, which widens to the pixel's tally. Grey fills all three colours.

use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*, u8x16, u8x64, u32x4, u32x16};

use crate::paint::image::Channels;
use crate::paint::layout::WEIGHT_BITS;
use crate::paint::types::Rule;

/// The sums of R, G and B over some pixels, and their number.
pub(super) type Tally = [u32; 4];

pub(super) const STEP: usize = 16;
/// The bytes that a step may touch: more than its own, unless it has four channels.
const SPAN: usize = 4 * STEP;

#[derive(Default)]
pub(super) struct Unpacked {
    words: Vec<[u32; STEP]>,
    bins: Vec<[u32; STEP]>,
    len: usize,
}

impl Unpacked {
    pub(super) fn read(&mut self, level: Level, rule: &Rule, channels: Channels, row: &[u8]) {
        dispatch!(level, simd => self.unpack(simd, rule, channels, row));
        for level in self.bins.as_flattened_mut() {
            *level = rule.bins[*level as usize % rule.bins.len()].into();
        }
    }

    /// Leaves each pixel's level in the place of its bin.
    #[inline(always)]
    fn unpack<S: Simd>(&mut self, simd: S, rule: &Rule, channels: Channels, row: &[u8]) {
        let count = channels.count();
        self.len = row.len() / count;
        self.words.resize(self.len.div_ceil(STEP), [0; STEP]);
        self.bins.resize(self.words.len(), [0; STEP]);
        let last_colour = channels.colours() - 1;
        let order = u8x16::from_fn(simd, |at| (at / 4 * count + (at % 4).min(last_colour)) as u8);
        let [red, green, blue] = rule.weights;

        let mut end = [0; SPAN];
        for (step, (words, levels)) in self.words.iter_mut().zip(&mut self.bins).enumerate() {
            let rest = &row[step * STEP * count..];
            let bytes = rest.first_chunk().unwrap_or_else(|| {
                end[..rest.len()].copy_from_slice(rest);
                &end
            });
            // Four pixels go to each block of 16 bytes, as not every level shuffles across blocks.
            let block = |index: usize| u8x16::from_slice(simd, &bytes[4 * count * index..][..16]);
            let blocks = block(0).combine(block(1)).combine(block(2).combine(block(3)));
            let rgb: u32x16<S> =
                blocks.swizzle_dyn_within_blocks(u8x64::block_splat(order)).bitcast();
            let weighed = (rgb & 255) * red + (rgb >> 8 & 255) * green + (rgb >> 16 & 255) * blue;
            *levels = ((weighed + (1 << (WEIGHT_BITS - 1))) >> WEIGHT_BITS).to_array();
            *words = (rgb & 0xff_ffff | 1 << 24).to_array();
        }
    }

    /// Each pixel's word and bin.
    #[inline(always)]
    pub(super) fn iter(&self) -> impl Iterator<Item = (u32, usize)> {
        let (words, bins) = (&self.words.as_flattened()[..self.len], self.bins.as_flattened());
        words.iter().zip(bins).map(|(&word, &bin)| (word, bin as usize))
    }
}

#[inline(always)]
pub(super) fn tally<S: Simd>(simd: S, word: u32) -> u32x4<S> {
    u32x4::splat(simd, word).to_bytes().widen().0.widen().0
}

/// Paints each pixel in the mean colour of its tally, under its original alpha. There are tallies
/// for whole steps.
pub(super) fn write_means(
    level: Level,
    rule: &Rule,
    channels: Channels,
    tallies: &[Tally],
    original: &[u8],
    painted: &mut [u8],
) {
    let count = channels.count();
    dispatch!(level, simd => write_colours(simd, rule, count, tallies, painted));
    if channels.has_alpha() {
        for (pixel, original) in painted.chunks_exact_mut(count).zip(original.chunks_exact(count)) {
            pixel[count - 1] = original[count - 1];
        }
    }
}

#[inline(always)]
fn write_colours<S: Simd>(
    simd: S,
    rule: &Rule,
    count: usize,
    tallies: &[Tally],
    painted: &mut [u8],
) {
    let order = u8x16::from_fn(simd, |at| ((at / count * 4 + at % count) % 16) as u8);
    let steps = tallies.as_chunks::<STEP>().0.iter().take(painted.len().div_ceil(STEP * count));
    for (step, tallies) in steps.enumerate() {
        let words = means(simd, tallies, rule.to_nearest).to_bytes();
        let (low, high) = words.swizzle_dyn_within_blocks(u8x64::block_splat(order)).split();
        let blocks = [low.split().0, low.split().1, high.split().0, high.split().1];
        // Each block overwrites the unused end of the one before.
        let store = |bytes: &mut [u8; SPAN]| {
            for (index, block) in blocks.iter().enumerate() {
                block.store_slice(&mut bytes[4 * count * index..][..16]);
            }
        };
        let rest = &mut painted[step * STEP * count..];
        if let Some(bytes) = rest.first_chunk_mut() {
            store(bytes);
        } else {
            let mut end = [0; SPAN];
            store(&mut end);
            rest.copy_from_slice(&end[..rest.len()]);
        }
    }
}

/// The tallies' mean colours, as words.
#[inline(always)]
fn means<S: Simd>(simd: S, tallies: &[Tally; STEP], to_nearest: bool) -> i32x16<S> {
    let four =
        |at: usize| u32x16::from_slice(simd, tallies[at..at + 4].as_flattened()).cast_signed();
    let (first, second) = (four(0).deinterleave(four(4)), four(8).deinterleave(four(12)));
    let (red, blue) = first.0.deinterleave(second.0);
    let (green, counts) = first.1.deinterleave(second.1);

    // (2 * sum + count) / (2 * count) rounds half up, and a tie leaves no remainder.
    let (half, divisor) = (counts & -i32::from(to_nearest), counts + counts);
    let reciprocal = divisor.to_float::<f32x16<S>>().recip();
    let mut words = i32x16::splat(simd, 0);
    for sums in [blue, green, red] {
        let dividend = sums + sums + half;
        // Floats come close enough to give the quotient or one more, and the remainder tells which.
        let guess: i32x16<S> = (dividend.to_float::<f32x16<S>>() * reciprocal + 0.5).to_int();
        let remainder = dividend - guess * divisor;
        let if_exact = guess & !i32::from(to_nearest);
        words = words << 8 | remainder.simd_eq(0).select(if_exact, guess + (remainder >> 31));
    }
    words
}
