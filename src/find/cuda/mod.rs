//! The search on a GPU: folds case where that is needed, runs the plan, and hands over the results.
//!
//! Each `#[repr(C)]` structure in this folder has a twin in CUDA, with the same name and fields.

mod filter;
mod fold;
mod launch;
mod literal;
mod results;
mod rows;
mod set;
mod verify;

pub(super) use fold::Folder;
pub(super) use literal::LiteralSearch;
pub(super) use set::SetSearch;

use super::finder::{Finder, Method};
use super::hits::{Hits, Sink};
use super::parts::{Part, Parts};
use crate::Result;
use crate::engine::cuda::{Buffer, Queue, Span};
use fold::Folded;

/// Searches a part for a sink in host memory, as [`cpu::search`](super::cpu::search) does.
pub(super) fn search(
    queue: &mut Queue,
    finder: &Finder,
    text: Span<'_, u8>,
    part: &Part,
    sink: &mut Sink<'_>,
) -> Result<Option<usize>> {
    let folded = fold(queue, finder, text)?;
    let text = folded.as_ref().map_or(text, Folded::span);
    match (&finder.method, sink) {
        (Method::Literal { plan, cuda, .. }, Sink::List(hits)) => {
            let Some(columns) = cuda.list(queue, text, part)? else { return Ok(None) };
            let starts = queue.download(columns.starts.span())?;
            let strands = queue.download(columns.strands.span())?;
            let rows = starts.iter().zip(strands);
            hits.extend(rows.map(|(&start, strand)| plan.hit(start, strand != plan.strands[0])));
            Ok(Some(starts.len()))
        }
        (Method::Literal { cuda, .. }, Sink::Count(tally)) => {
            tally.add(0, cuda.count(queue, text)?);
            Ok(Some(0))
        }
        (Method::Set { cuda, .. }, Sink::List(hits)) => {
            let Some((held, found)) = cuda.run(queue, text, part, None)? else { return Ok(None) };
            let before = hits.len();
            queue.append(found.span(), hits).inspect_err(|_| hits.truncate(before))?;
            Ok(Some(held))
        }
        (Method::Set { cuda, .. }, Sink::Count(tally)) => {
            let tallies = queue.zeroed(cuda.needles())?;
            let Some((held, _)) = cuda.run(queue, text, part, Some(&tallies))? else {
                return Ok(None);
            };
            results::nonzero(queue, tallies.span())?
                .into_iter()
                .for_each(|entry| tally.add(entry.needle, entry.start));
            Ok(Some(held))
        }
    }
}

/// How much a part of a resident text held, and its hits. `None` if that would be too much.
pub(super) fn list(
    queue: &mut Queue,
    finder: &Finder,
    text: Span<'_, u8>,
    part: &Part,
) -> Result<Option<(usize, Hits)>> {
    let folded = fold(queue, finder, text)?;
    let text = folded.as_ref().map_or(text, Folded::span);
    let listed = match &finder.method {
        Method::Literal { cuda, .. } => {
            cuda.list(queue, text, part)?.map(|columns| (columns.starts.span().len(), columns))
        }
        Method::Set { cuda, .. } => {
            let found = cuda.run(queue, text, part, None)?;
            found
                .map(|(held, found)| Ok((held, found.into_columns(queue, finder.strands)?)))
                .transpose()?
        }
    };
    queue.finish()?;
    Ok(listed.map(|(held, columns)| (held, columns.into())))
}

/// The count of each pattern in a resident text.
pub(super) fn count(
    queue: &mut Queue,
    finder: &Finder,
    text: Span<'_, u8>,
    mut parts: Parts,
) -> Result<Buffer<u64>> {
    let folded = fold(queue, finder, text)?;
    let text = folded.as_ref().map_or(text, Folded::span);
    match &finder.method {
        Method::Literal { cuda, .. } => {
            cuda.count(queue, text).and_then(|hits| queue.upload(&[hits]))
        }
        Method::Set { cuda, .. } => {
            let tallies = queue.zeroed(cuda.needles())?;
            while !parts.is_done() {
                parts.next(finder.reach, |place, part| {
                    cuda.run(queue, text.slice(place), &part, Some(&tallies))
                })?;
            }
            cuda.counts(queue, &tallies)
        }
    }
}

/// `None` when the finder needs no folding.
fn fold(queue: &mut Queue, finder: &Finder, text: Span<'_, u8>) -> Result<Option<Folded>> {
    finder.case.as_ref().map(|case| case.cuda.fold(queue, text)).transpose()
}
