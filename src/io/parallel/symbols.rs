//! The output of a decoder that does not know what came before its start.
//!
//! It writes *symbols* of 16 bits. Those below 256 are bytes, and any other is a *marker* that stands
//! for one byte of the window before the start. The output opens with one marker for each of those, so
//! a match copies them like any other symbols.
//!
//! Only the latest symbols are kept, so that they stay in the cache. Older ones are split into their low
//! bytes, which are the content wherever there is no marker, and the high bytes of the runs that have one.

use fearless_simd::{Level, dispatch, prelude::*, u8x64, u16x32};

use crate::engine::simd::{LANES, prefetch, set_bits};

/// How far back a match may reach.
pub(super) const WINDOW: usize = 32 << 10;
pub(super) const FIRST_MARKER: usize = 256;
/// The symbols that are kept. They take half the second-level cache of a Zen 3.
pub(super) const KEPT: usize = 4 * WINDOW;

pub(super) type Kept = [u16; KEPT + LANES];
/// The byte that each symbol stands for. Every `u16` is in bounds, as is a word from there on.
pub(super) type Meanings = [u8; (1 << 16) + 3];

/// So many symbols of the content, of which some are markers.
pub(super) struct MarkedRun {
    pub(super) start: usize,
    high: [u8; LANES],
}

impl MarkedRun {
    /// Its symbols, given the low bytes of the content.
    pub(super) fn symbols(&self, content: &[u8]) -> impl Iterator<Item = usize> {
        let bytes = content[self.start..].iter().zip(self.high);
        bytes.map(|(&low, high)| u16::from_le_bytes([low, high]).into())
    }

    /// Puts the bytes in the place of its markers.
    #[inline(always)]
    pub(super) fn resolve<S: Simd>(&self, simd: S, content: &mut [u8], meanings: &Meanings) {
        let run =
            content[self.start..].first_chunk_mut::<LANES>().expect("the room has whole runs");
        prefetch(run, 0);
        #[cfg(target_arch = "x86_64")]
        if let Some(avx512) = simd.level().as_avx512() {
            return gather(avx512, run, &self.high, meanings);
        }
        let markers = !u8x64::load_array(simd, self.high).simd_eq(0).to_bitmask();
        for at in set_bits(markers).map(|at| at % LANES) {
            run[at] = meanings[usize::from(u16::from_le_bytes([run[at], self.high[at]]))];
        }
    }
}

// In reads, a third of the symbols may be markers to the end, since each name is copied from the one before.
#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn gather(avx512: Avx512, run: &mut [u8; LANES], high: &[u8; LANES], meanings: &Meanings) {
        use std::arch::x86_64::*;

        for (low, high) in run.as_chunks_mut::<16>().0.iter_mut().zip(high.as_chunks::<16>().0) {
            let widened = |bytes: &[u8; 16]| _mm512_cvtepu8_epi32(bytemuck::cast(*bytes));
            let symbols = _mm512_or_si512(widened(low), _mm512_slli_epi32::<8>(widened(high)));
            // SAFETY: the symbols have 16 bits, and the table has four bytes from each such index on.
            let bytes = unsafe { _mm512_i32gather_epi32::<1>(symbols, meanings.as_ptr().cast()) };
            *low = bytemuck::cast(_mm512_cvtepi32_epi8(bytes));
        }
    }
);

pub(super) struct Symbols<'a> {
    pub(super) kept: Box<Kept>,
    /// Where those end, and how far back among them a match may reach.
    pub(super) end: usize,
    pub(super) floor: usize,
    /// The symbols that have been split, which end at `kept[WINDOW]`.
    split: usize,
    content: &'a mut [u8],
    marked: &'a mut Vec<MarkedRun>,
}

impl<'a> Symbols<'a> {
    pub(super) fn new(content: &'a mut [u8], marked: &'a mut Vec<MarkedRun>) -> Self {
        let mut kept: Box<Kept> = bytemuck::zeroed_box();
        kept[..WINDOW].iter_mut().zip(FIRST_MARKER as u16..).for_each(|(at, marker)| *at = marker);
        marked.clear();
        Self { kept, end: WINDOW, floor: 0, split: 0, content, marked }
    }

    /// All that have been written.
    pub(super) fn len(&self) -> usize {
        self.split + self.end - WINDOW
    }

    /// Splits the whole runs, and keeps only a window before the rest. Fails unless the content has room
    /// for all that may then be written.
    pub(super) fn make_room(&mut self, level: Level) -> Option<()> {
        let len = (self.end - WINDOW) / LANES * LANES;
        (self.split + len + KEPT <= self.content.len()).then(|| self.split_runs(level, len))?;
        self.kept.copy_within(len..self.end, 0);
        (self.end, self.floor) = (self.end - len, self.floor.saturating_sub(len));
        self.split += len;
        Some(())
    }

    /// Splits the rest of the first `len`.
    pub(super) fn finish(mut self, level: Level, len: usize) {
        self.split_runs(level, len.saturating_sub(self.split).next_multiple_of(LANES));
        self.marked.truncate(self.marked.partition_point(|run| run.start < len));
    }

    fn split_runs(&mut self, level: Level, len: usize) {
        let runs = self.kept[WINDOW..][..len].as_chunks::<LANES>().0;
        let content = self.content[self.split..][..len].as_chunks_mut::<LANES>().0;
        let (starts, marked) = ((self.split..).step_by(LANES), &mut *self.marked);
        dispatch!(level, simd => for ((run, low), start) in runs.iter().zip(content).zip(starts) {
            prefetch(low, 0);
            let (front, back) = run.split_at(LANES / 2);
            let (front, back) = (u16x32::from_slice(simd, front), u16x32::from_slice(simd, back));
            *low = simd.narrow_u16x32(front, back).to_array();
            let high = simd.relaxed_narrow_u16x32(front >> 8, back >> 8);
            if !high.simd_eq(0).all_true() {
                marked.push(MarkedRun { start, high: high.to_array() });
            }
        });
    }
}
