//! The runs of an array in host memory, a chunk at a time.
//!
//! Either device marks a chunk's ends. Marks are the answer in its smallest form, so they are all
//! that comes back from a GPU. Their count then gives each chunk its rows.

use fearless_simd::Level;

use super::cpu::{count_marks, last_end, list_ends, long_runs, mark_ends};
use super::cuda::MarkBuffer;
use super::types::Rule;
use crate::engine::Kernel;
use crate::engine::cuda::{Queue, Span};
use crate::engine::memory::zeroed;
use crate::{Element, Engine, Result, Stage};

/// Marks each value of a chunk that ends a run, the last one included, with a bit.
impl<T: Element> Kernel for Rule<T> {
    type Output = Vec<u64>;

    fn on_cpu(&self, level: Level, chunk: &[u8], marks: &mut Vec<u64>) {
        mark_ends(level, self, bytemuck::cast_slice(chunk), marks);
    }

    fn on_gpu(&self, queue: &mut Queue, chunk: Span<'_, u8>, marks: &mut Vec<u64>) -> Result<()> {
        *marks = MarkBuffer::new(queue, self, chunk.cast())?.download(queue)?;
        Ok(())
    }
}

/// Marks the values, and gives what `keep` makes of each chunk's marks, in order and behind the
/// index of the chunk's first value.
fn mark<T: Element, K: Send>(
    engine: &Engine,
    rule: &Rule<T>,
    values: &[T],
    keep: impl Fn(u64, &mut Vec<u64>) -> K + Sync,
) -> Result<Vec<(u64, K)>> {
    let cut = |byte: usize| byte.div_ceil(size_of::<T>()).next_multiple_of(64).min(values.len());
    let parts = engine.for_chunks(
        size_of_val(values),
        0,
        |schedule, chunk, (marks, kept): &mut (_, Vec<_>)| {
            let (first, end) = (cut(chunk.start), cut(chunk.end));
            if first < end {
                let with_next = &values[first..values.len().min(end + 1)];
                schedule.run(rule, bytemuck::cast_slice(with_next), marks)?;
                marks.truncate((end - first).div_ceil(64));
                kept.push((first as u64, keep(first as u64, marks)));
            }
            Ok(())
        },
    )?;
    let mut chunks: Vec<(u64, K)> = parts.into_iter().flat_map(|(_, kept)| kept).collect();
    chunks.sort_unstable_by_key(|&(first, _)| first);
    Ok(chunks)
}

/// A chunk's ends in whichever form is smaller.
enum Ends {
    Marked(Vec<u64>),
    Listed(Vec<u64>),
}

/// A zero, and then the end of each run.
pub(super) fn bounds<T: Element>(
    engine: &Engine,
    rule: &Rule<T>,
    values: &[T],
) -> Result<Vec<u64>> {
    let level = engine.level();
    let chunks = mark(engine, rule, values, |first, marks| {
        let count = count_marks(level, marks);
        if count > marks.len() {
            return (count, Ends::Marked(std::mem::take(marks)));
        }
        let mut ends = vec![0; count];
        list_ends(level, marks, first, &mut ends);
        (count, Ends::Listed(ends))
    })?;
    let mut bounds = zeroed(1 + chunks.iter().map(|(_, (count, _))| count).sum::<usize>());
    let mut rest = &mut bounds[1..];
    let shares = chunks
        .iter()
        .filter_map(|(first, (count, ends))| Some((*first, ends, rest.split_off_mut(..*count)?)));
    engine.share_out(engine.threads(), shares, |(first, ends, rows), (): &mut ()| {
        engine.monitor().time(Stage::Kernel, || match ends {
            Ends::Marked(marks) => list_ends(level, marks, first, rows),
            Ends::Listed(ends) => rows.copy_from_slice(ends),
        });
        Ok(())
    })?;
    Ok(bounds)
}

/// The starts and the ends of the runs that are wanted and have at least `least` values.
pub(super) fn kept<T: Element>(
    engine: &Engine,
    rule: &Rule<T>,
    values: &[T],
    least: u64,
) -> Result<[Vec<u64>; 2]> {
    let (chunks, mut start) = (mark(engine, rule, values, |_, marks| std::mem::take(marks))?, 0);
    let mut found = vec![Vec::new(); chunks.len()];
    let shares = chunks.iter().zip(&mut found).map(|((first, marks), found)| {
        let next = last_end(marks, *first).unwrap_or(start);
        (long_runs(marks, *first, std::mem::replace(&mut start, next), least), found)
    });
    engine.share_out(engine.threads(), shares, |(runs, found), (): &mut ()| {
        let wanted = runs.filter(|&[start, _]| rule.wants(values[start as usize]));
        engine.monitor().time(Stage::Kernel, || wanted.for_each(|run| found.push(run)));
        Ok(())
    })?;
    Ok([0, 1].map(|side| found.iter().flatten().map(|run| run[side]).collect()))
}

/// A column with a value for each run, made from its start and its end.
pub(super) fn column<T: Element>(
    engine: &Engine,
    bounds: &[u64],
    value: impl Fn(usize, usize) -> T + Sync,
) -> Result<Vec<T>> {
    /// The rows that a thread takes at a time.
    const SHARE: usize = 1 << 18;

    let mut column = zeroed(bounds.len().saturating_sub(1));
    let shares = column.chunks_mut(SHARE).enumerate();
    engine.share_out(engine.threads(), shares, |(share, rows), (): &mut ()| {
        for (row, run) in rows.iter_mut().zip(bounds[share * SHARE..].windows(2)) {
            *row = value(run[0] as usize, run[1] as usize);
        }
        Ok(())
    })?;
    Ok(column)
}
