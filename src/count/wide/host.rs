//! Counts the keys that an input in host memory yields.

use std::ops::Range;

use super::buckets::{self, Bucket};
use super::sort::Sorter;
use super::table::{Extent, MOST_TABLE, Table, Tabulate};
use super::types::{Counted, MOST_BUCKET, PIECE};
use crate::engine::Schedule;
use crate::engine::memory::{in_huge_pages, zeroed};
use crate::{Element, Engine, Result, Stage};

/// The values that occur at least `least` times, ascending, and their counts.
///
/// `keys` appends the ranks for a range of the input's `len` bytes, at most one for each `width`.
pub(super) fn count<T: Element>(
    engine: &Engine,
    (len, width): (usize, usize),
    extent: Extent,
    least: u64,
    keys: impl Fn(Range<usize>, &mut Vec<u64>) + Sync,
) -> Result<(Vec<T>, Vec<u64>)> {
    let keys =
        |chunk, room: &mut Vec<u64>| engine.monitor().time(Stage::Kernel, || keys(chunk, room));
    let mut parts = if extent.spread() < MOST_TABLE.min(len) as u64 {
        vec![tabulate(engine, len, extent, keys)?]
    } else {
        sort(engine, (len, width), extent, keys)?
    };
    if least > 1 {
        engine.share_out(engine.threads(), parts.iter_mut(), |part, (): &mut ()| {
            part.keep_frequent(least);
            Ok(())
        })?;
    }

    let rows = parts.iter().map(|part| part.keys.len()).sum();
    let (mut values, mut counts) = (zeroed::<T>(rows), zeroed(rows));
    let mut rest = (&mut values[..], &mut counts[..]);
    let shares = parts.into_iter().filter_map(|part| {
        Some((
            rest.0.split_off_mut(..part.keys.len())?,
            rest.1.split_off_mut(..part.keys.len())?,
            part,
        ))
    });
    engine.share_out(engine.threads(), shares, |(values, counts, part), (): &mut ()| {
        values.iter_mut().zip(part.keys).for_each(|(value, key)| *value = T::from_rank(key));
        counts.copy_from_slice(&part.counts);
        Ok(())
    })?;
    Ok((values, counts))
}

fn tabulate(
    engine: &Engine,
    len: usize,
    extent: Extent,
    keys: impl Fn(Range<usize>, &mut Vec<u64>) + Sync,
) -> Result<Counted> {
    engine.monitor().algorithm(Tabulate::ALGORITHM);
    let tables =
        engine.for_chunks(len, 0, |schedule, chunk, (room, table): &mut (Vec<u64>, Table)| {
            room.clear();
            keys(chunk, room);
            table.cover(extent, MOST_TABLE);
            schedule.run(&Tabulate, bytemuck::cast_slice(room), table)
        })?;
    let mut sum = Table::default();
    tables.iter().for_each(|(_, table)| sum.add(table));
    Ok(sum.counted())
}

fn sort(
    engine: &Engine,
    (len, width): (usize, usize),
    extent: Extent,
    keys: impl Fn(Range<usize>, &mut Vec<u64>) + Sync,
) -> Result<Vec<Counted>> {
    engine.monitor().algorithm(Bucket::ALGORITHM);
    engine.monitor().expect(Some(len as u64));
    let schedule = Schedule::new(engine, engine.threads())?;
    let share = (schedule.chunk_size(0) * 4).min(PIECE) * width;
    let mut pieces = vec![Vec::new(); len.div_ceil(share)];
    engine.share_out(
        engine.threads(),
        (0..).step_by(share).zip(&mut pieces),
        |(start, piece), (): &mut ()| {
            let chunk = start..len.min(start + share);
            engine.monitor().advance(chunk.len() as u64);
            *piece = in_huge_pages(Vec::with_capacity(chunk.len() / width));
            keys(chunk, piece);
            engine.monitor().check()
        },
    )?;

    let buckets = buckets::cut(&schedule, &mut pieces, extent, MOST_BUCKET)?;
    let mut parts = vec![Counted::default(); buckets.len()];
    engine.share_out(
        engine.threads(),
        buckets.iter().zip(&mut parts),
        |(bucket, part), sorter: &mut Sorter| bucket.count(&schedule, sorter, part),
    )?;
    Ok(parts)
}
