//! Oil paint from a histogram for each column, after Perreault and Hébert's median filter (2007).
//!
//! A column's histogram covers the rows of the window, so a step down adds one pixel to it and takes
//! one away. A step to the right adds one column's counts to the window's and takes one away, with
//! the bins in the lanes of a vector. Neither depends on the radius.
//!
//! Colours are summed only for the bin that wins. It mostly wins the next pixel too, which one
//! comparison shows. A bin that takes over catches up from where it last won, so each bin passes
//! over the row at most once.
//!
//! The image is painted in strips whose columns stay in the cache. Columns outside the image are
//! empty, so the window needs no clipping.

mod pixels;

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u16x32, u32x4, u32x16};

use super::image::{Shape, around};
use super::types::Rule;
use pixels::{Tally, Unpacked};

/// With 20 bins, the counts of so many columns stay in the first-level cache.
const LEAST_STRIP: usize = 512;
/// A strip also keeps a radius of columns on each side. At this many radii they add an eighth.
const STRIP_RADII: usize = 16;
/// Wider strips would take more than 30 MB with 256 bins.
const WIDEST_STRIP: usize = 4096;

/// The columns that a strip paints, and how far a window can reach to each side.
fn strip_and_reach(rule: &Rule, shape: Shape) -> (usize, usize) {
    let widest = (STRIP_RADII * rule.radius).clamp(LEAST_STRIP, WIDEST_STRIP);
    (shape.width.div_ceil(shape.width.div_ceil(widest)), rule.radius.min(shape.width - 1))
}

/// About the bytes that one thread works in.
pub(super) fn working_bytes(rule: &Rule, shape: Shape) -> usize {
    let (strip, reach) = strip_and_reach(rule, shape);
    (strip + 2 * reach) * rule.bin_count.max(32) * (size_of::<Tally>() + size_of::<u32>())
}

/// Paints some rows of an image, which has at least one pixel.
pub(super) fn paint(
    level: Level,
    rule: &Rule,
    shape: Shape,
    pixels: &[u8],
    rows: Range<usize>,
    painted: &mut [u8],
) {
    let side = 2 * rule.radius + 1;
    let is_small = side.min(shape.width) * side.min(shape.height) < usize::from(u16::MAX);
    let band = Band { level, rule, shape, pixels, rows };
    dispatch!(level, simd => match (is_small, rule.bin_count) {
        (true, ..=32) => band.paint::<_, u16x32<_>, 1>(simd, painted),
        (true, ..=64) => band.paint::<_, u16x32<_>, 2>(simd, painted),
        (true, _) => band.paint::<_, u16x32<_>, 8>(simd, painted),
        (false, ..=32) => band.paint::<_, u32x16<_>, 2>(simd, painted),
        (false, _) => band.paint::<_, u32x16<_>, 16>(simd, painted),
    });
}

/// A lane that counts a bin's pixels.
trait Count: Copy + std::ops::AddAssign + std::ops::SubAssign {
    fn of(count: u32) -> Self;
}

impl Count for u16 {
    #[inline(always)]
    fn of(count: u32) -> Self {
        count as Self
    }
}

impl Count for u32 {
    #[inline(always)]
    fn of(count: u32) -> Self {
        count
    }
}

struct Band<'a> {
    level: Level,
    rule: &'a Rule,
    shape: Shape,
    pixels: &'a [u8],
    rows: Range<usize>,
}

impl Band<'_> {
    /// `N` vectors of type `V` hold a count for each bin.
    fn paint<S: Simd, V: SimdInt<S, Element: Count>, const N: usize>(
        &self,
        simd: S,
        painted: &mut [u8],
    ) {
        let Self { level, rule, shape, pixels, ref rows } = *self;
        let (strip, reach) = strip_and_reach(rule, shape);
        let mut columns = Columns::<S, V, N>::new(simd, rule.bin_count, strip, reach);
        let mut row = Unpacked::default();
        let mut winners = vec![Tally::default(); strip.next_multiple_of(pixels::STEP)];

        for left in (0..shape.width).step_by(strip) {
            let own = left..shape.width.min(left + strip);
            let reached = around(&own, reach, shape.width);
            let (first, top) =
                (reached.start + reach + 1 - left, rows.start.saturating_sub(rule.radius));
            let mut held = top..top;
            columns.clear();
            for (y, painted) in rows.clone().zip(painted.chunks_mut(shape.row_bytes())) {
                let wanted = around(&(y..y + 1), rule.radius, shape.height);
                for changed in (held.start..wanted.start).chain(held.end..wanted.end) {
                    row.read(
                        level,
                        rule,
                        shape.channels,
                        shape.row(pixels, changed, reached.clone()),
                    );
                    simd.vectorize(
                        #[inline(always)]
                        || match changed < wanted.start {
                            true => columns.change::<false>(&row, first),
                            false => columns.change::<true>(&row, first),
                        },
                    );
                }
                held = wanted;

                simd.vectorize(
                    #[inline(always)]
                    || columns.slide(&mut winners[..own.len()]),
                );
                let original = shape.row(pixels, y, own.clone());
                let painted = &mut painted[left * shape.channels.count()..][..original.len()];
                pixels::write_means(level, rule, shape.channels, &winners, original, painted);
            }
        }
    }
}

/// The histograms of a strip's columns. The window of the strip's pixel `x` is the columns from
/// `x + 1` through `x + side`.
struct Columns<S: Simd, V, const N: usize> {
    simd: S,
    side: usize,
    /// For each column, a count for each bin.
    counts: Vec<[V; N]>,
    /// For each bin, `pitch` columns.
    tallies: Vec<Tally>,
    pitch: usize,
    /// For each bin, the first column of the last window that it has won, and its tally there.
    last_wins: Vec<Option<(usize, u32x4<S>)>>,
}

impl<S: Simd, V: SimdInt<S, Element: Count>, const N: usize> Columns<S, V, N> {
    fn new(simd: S, bins: usize, strip: usize, reach: usize) -> Self {
        let side = 2 * reach + 1;
        // An odd number of cache lines, so that the bins of one column fall into different sets.
        let pitch = 4 * ((strip + side).div_ceil(4) | 1);
        Self {
            simd,
            side,
            counts: vec![[V::splat(simd, Count::of(0)); N]; strip + side],
            tallies: vec![Tally::default(); bins * pitch],
            pitch,
            last_wins: vec![None; bins],
        }
    }

    fn clear(&mut self) {
        self.counts.fill([V::splat(self.simd, Count::of(0)); N]);
        self.tallies.fill(Tally::default());
    }

    /// Adds a row to the columns from `first` on, or takes it away.
    #[inline(always)]
    fn change<const ADDS: bool>(&mut self, row: &Unpacked, first: usize) {
        let (simd, pitch, tallies) = (self.simd, self.pitch, &mut self.tallies[first..]);
        for (x, (counts, (word, bin))) in
            self.counts[first..].iter_mut().zip(row.iter()).enumerate()
        {
            let (count, tally) =
                (&mut counts[bin / V::LEN % N][bin % V::LEN], &mut tallies[bin * pitch + x]);
            let (before, pixel) = (u32x4::load_array(simd, *tally), pixels::tally(simd, word));
            if ADDS {
                *count += V::Element::of(1);
                *tally = (before + pixel).to_array();
            } else {
                *count -= V::Element::of(1);
                *tally = (before - pixel).to_array();
            }
        }
    }

    /// Gives the tally of the winning bin in each window of the row.
    #[inline(always)]
    fn slide(&mut self, winners: &mut [Tally]) {
        let (simd, side) = (self.simd, self.side);
        let mut window = [V::splat(simd, Count::of(0)); N];
        for column in &self.counts[1..=side] {
            for part in 0..N {
                window[part] += column[part];
            }
        }
        self.last_wins.fill(None);

        let mut x = 0;
        while x < winners.len() {
            let bin = commonest(&window);
            let tallies = &self.tallies[bin * self.pitch..][..self.pitch];
            let mut tally = match self.last_wins[bin] {
                // Catching up takes two sums, and a branch that is hard to predict.
                Some((start, tally)) if 2 * (x + 1 - start) + 16 < side => {
                    tally + sum(simd, &tallies[start + side..x + 1 + side])
                        - sum(simd, &tallies[start..=x])
                }
                _ => sum(simd, &tallies[x + 1..][..side]),
            };
            winners[x] = tally.to_array();
            x += 1;

            // Lower bins win ties, so they are given a start of one.
            let starts: [V; N] = below(simd, bin);
            let leaving = self.counts[x..].iter().zip(&tallies[x..]);
            let entering = self.counts[x + side..].iter().zip(&tallies[x + side..]);
            for (winner, (leaving, entering)) in winners[x..].iter_mut().zip(leaving.zip(entering))
            {
                tally += u32x4::load_array(simd, *entering.1) - u32x4::load_array(simd, *leaving.1);
                let mut most = V::splat(simd, Count::of(0));
                for part in 0..N {
                    window[part] += entering.0[part] - leaving.0[part];
                    most = most.max(window[part] + starts[part]);
                }
                if most.simd_gt(V::splat(simd, Count::of(tally[3]))).any_true() {
                    break;
                }
                *winner = tally.to_array();
                x += 1;
            }
            self.last_wins[bin] = Some((x + 1, tally));
        }
    }
}

/// The lowest of the bins with the highest count.
#[inline(always)]
fn commonest<S: Simd, V: SimdInt<S>, const N: usize>(counts: &[V; N]) -> usize {
    let mut most = counts[0];
    for part in &counts[1..] {
        most = most.max(*part);
    }
    let (most, mut bin) = (V::splat(most.token(), most.reduce_max()), 0);
    for part in (0..N).rev() {
        let bins = counts[part].simd_eq(most).to_bitmask();
        bin = if bins == 0 { bin } else { part * V::LEN + bins.trailing_zeros() as usize };
    }
    bin
}

/// One for each bin below this one, and zero for the others.
#[inline(always)]
fn below<S: Simd, V: SimdInt<S, Element: Count>, const N: usize>(simd: S, bin: usize) -> [V; N] {
    let lanes = V::from_fn(simd, |lane| Count::of(lane as u32));
    let mut ones = [lanes; N];
    for (part, ones) in ones.iter_mut().enumerate() {
        let bins = V::splat(simd, Count::of(bin.saturating_sub(part * V::LEN) as u32));
        *ones = bins.saturating_sub(lanes).min(V::splat(simd, Count::of(1)));
    }
    ones
}

#[inline(always)]
fn sum<S: Simd>(simd: S, tallies: &[Tally]) -> u32x4<S> {
    let (fours, rest) = tallies.as_chunks::<4>();
    let mut wide = u32x16::splat(simd, 0);
    for four in fours {
        wide += u32x16::from_slice(simd, four.as_flattened());
    }
    let (low, high) = wide.split();
    let (low, high) = (low + high).split();
    let mut sum = low + high;
    for tally in rest {
        sum += u32x4::load_array(simd, *tally);
    }
    sum
}
