//! Counts of data in host memory, a chunk at a time on either device.

use std::ops::Range;

use fearless_simd::Level;

use super::cpu::{self, ByteCounter, CharTally, char_boundary};
use super::cuda;
use super::types::{ByteTally, CLASSES, Composition, add};
use crate::engine::cuda::{Queue, Span};
use crate::engine::{Kernel, Schedule};
use crate::{Engine, Result};

pub(super) fn bytes(engine: &Engine, bytes: &[u8]) -> Result<ByteTally> {
    let parts = engine.for_chunks(bytes.len(), 0, |schedule, chunk, tally| {
        schedule.run(&Bytes, &bytes[chunk], tally)
    })?;
    Ok(ByteTally::sum(parts))
}

pub(super) fn chars(engine: &Engine, text: &[u8]) -> Result<CharTally> {
    let cut = |at: usize| if at == text.len() { at } else { char_boundary(&text[..at]) };
    let parts = engine.for_chunks(text.len(), 0, |schedule, chunk, tally| {
        schedule.run(&Chars, &text[cut(chunk.start)..cut(chunk.end)], tally)
    })?;
    Ok(CharTally::sum(parts))
}

pub(super) fn composition(engine: &Engine, letters: &[u8], offsets: &[u64]) -> Result<Vec<u64>> {
    let count_chunk = |schedule: &Schedule<'_>,
                       chunk: Range<usize>,
                       found: &mut Vec<(usize, Vec<u64>)>| {
        let (start, end) = (chunk.start as u64, chunk.end as u64);
        let first = offsets.partition_point(|&offset| offset <= start).saturating_sub(1);
        let touched = offsets.partition_point(|&offset| offset < end) + 1;
        let within = offsets.iter().take(touched).skip(first);
        let clipped: Vec<u64> = within.map(|offset| offset.clamp(&start, &end) - start).collect();
        let mut rows = Vec::new();
        let kernel = Composition { offsets: &clipped, case_sensitive: false };
        schedule.run(&kernel, &letters[chunk], &mut rows)?;
        found.push((first, rows));
        Ok(())
    };
    let mut counts = vec![0; offsets.len().saturating_sub(1) * CLASSES];
    for (first, rows) in engine.for_chunks(letters.len(), 0, count_chunk)?.into_iter().flatten() {
        add(&mut counts[first * CLASSES..], &rows);
    }
    Ok(counts)
}

/// Adds a chunk's bytes to a tally.
pub(crate) struct Bytes;

impl Bytes {
    pub(crate) const ALGORITHM: &'static str = "byte histogram";
}

impl Kernel for Bytes {
    type Output = ByteCounter;

    fn on_cpu(&self, level: Level, chunk: &[u8], counter: &mut ByteCounter) {
        counter.add(level, chunk);
    }

    fn on_gpu(
        &self,
        queue: &mut Queue,
        chunk: Span<'_, u8>,
        counter: &mut ByteCounter,
    ) -> Result<()> {
        let counts = cuda::bytes(queue, chunk, false)?;
        add(&mut counter.tally.0, &queue.download(counts.span())?);
        Ok(())
    }
}

/// Adds the characters of a chunk, cut at a [`char_boundary`], to a tally.
pub(crate) struct Chars;

impl Chars {
    pub(crate) const ALGORITHM: &'static str = "UTF-8 decoding into a table";
}

impl Kernel for Chars {
    type Output = CharTally;

    fn on_cpu(&self, level: Level, chunk: &[u8], tally: &mut CharTally) {
        tally.add_text(level, chunk);
    }

    fn on_gpu(&self, queue: &mut Queue, chunk: Span<'_, u8>, tally: &mut CharTally) -> Result<()> {
        let found = cuda::chars(queue, chunk)?;
        let chars = queue.download(found.chars.span())?;
        let counts = queue.download(found.counts.span())?;
        tally.add_counts(&chars, &counts, &queue.download(found.invalid.span())?);
        Ok(())
    }
}

impl Kernel for Composition<'_> {
    type Output = Vec<u64>;

    fn on_cpu(&self, level: Level, chunk: &[u8], rows: &mut Vec<u64>) {
        rows.clear();
        cpu::composition(level, chunk, self, rows);
    }

    fn on_gpu(&self, queue: &mut Queue, chunk: Span<'_, u8>, rows: &mut Vec<u64>) -> Result<()> {
        let counts = cuda::composition(queue, chunk, self)?;
        *rows = queue.download(counts.span())?;
        Ok(())
    }
}
