//! The runs of an array in host memory, a chunk at a time.
//!
//! Either device marks a chunk's ends. Marks are the answer in its smallest form, so they are all
//! that comes back from a GPU. Their count then gives each chunk its rows.

use super::cpu::{count_marks, last_end, list_ends, long_runs};
use super::rule::Rule;
use crate::engine::memory::zeroed;
use crate::{Element, Engine, Result, Stage};

/// The marks of the values from `first` on, a multiple of 64.
struct Marked {
    first: u64,
    marks: Vec<u64>,
    count: usize,
}

fn mark<T: Element>(engine: &Engine, rule: &Rule<T>, values: &[T]) -> Result<Vec<Marked>> {
    let cut = |byte: usize| byte.div_ceil(size_of::<T>()).next_multiple_of(64).min(values.len());
    let parts =
        engine.for_chunks(size_of_val(values), 0, |schedule, chunk, part: &mut Vec<_>| {
            let (first, end, mut marks) = (cut(chunk.start), cut(chunk.end), Vec::new());
            if first < end {
                let with_next = &values[first..values.len().min(end + 1)];
                schedule.run(rule, bytemuck::cast_slice(with_next), &mut marks)?;
                marks.truncate((end - first).div_ceil(64));
                part.push(Marked {
                    first: first as u64,
                    count: count_marks(engine.level(), &marks),
                    marks,
                });
            }
            Ok(())
        })?;
    let mut chunks: Vec<Marked> = parts.into_iter().flatten().collect();
    chunks.sort_unstable_by_key(|chunk| chunk.first);
    Ok(chunks)
}

/// A zero, and then the end of each run.
pub(super) fn bounds<T: Element>(
    engine: &Engine,
    rule: &Rule<T>,
    values: &[T],
) -> Result<Vec<u64>> {
    let chunks = mark(engine, rule, values)?;
    let mut bounds = zeroed(1 + chunks.iter().map(|chunk| chunk.count).sum::<usize>());
    let mut rest = &mut bounds[1..];
    let shares =
        chunks.iter().filter_map(|chunk| Some((chunk, rest.split_off_mut(..chunk.count)?)));
    engine.share_out(engine.threads(), shares, |(chunk, ends), (): &mut ()| {
        let list = || list_ends(engine.level(), &chunk.marks, chunk.first, ends);
        engine.monitor().time(Stage::Kernel, list);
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
    let (chunks, mut start) = (mark(engine, rule, values)?, 0);
    let mut found = vec![Vec::new(); chunks.len()];
    let shares = chunks.iter().zip(&mut found).map(|(chunk, found)| {
        let next = last_end(&chunk.marks, chunk.first).unwrap_or(start);
        (long_runs(&chunk.marks, chunk.first, std::mem::replace(&mut start, next), least), found)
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
