//! Joins the pieces into which chunks have cut a record.

use super::select::{Marks, Selection, Span};
use super::summary::Summary;
use crate::Result;
use crate::formats::chunk::Chunk;

/// A record that has ended.
#[derive(Clone, Copy)]
pub(super) struct SummarizedRecord<'a> {
    pub(super) name: &'a [u8],
    /// As it stands in the input.
    pub(super) record: &'a [u8],
    pub(super) summary: Summary,
}

/// The record in which the last chunk ended, and whether it has a hit so far.
#[derive(Default)]
pub(super) struct OpenRecord {
    pub(super) held: Vec<u8>,
    pub(super) has_hit: bool,
}

impl OpenRecord {
    /// Hands `take` the records that end in a chunk, and holds the rest.
    pub(super) fn cut<'a, 'w>(
        &mut self,
        chunk: &Chunk<'_>,
        marks: &Marks,
        selection: &mut Selection<'a, 'w>,
        mut take: impl FnMut(SummarizedRecord<'_>, &mut Selection<'a, 'w>) -> Result<()>,
    ) -> Result<()> {
        let (mut spans, mut records) = (&marks.spans[..], marks.records.iter().peekable());
        for (index, piece) in chunk.pieces().enumerate() {
            let end = chunk.position + piece.letters.end as u64;
            let own = spans.iter().take_while(|span| span.start < end).count();
            (spans, self.has_hit) = (&spans[own..], self.has_hit || own > 0);
            let (name, mut record) = (piece.first_word(), &chunk.block[piece.source]);
            if !piece.is_end || !self.held.is_empty() {
                selection.hold(&mut self.held, record, "record")?;
                record = &self.held;
            }
            if piece.is_end {
                let plain = Summary::plain(std::mem::take(&mut self.has_hit));
                let summary = records
                    .next_if(|(own, _)| *own == index)
                    .map_or(plain, |&(_, summary)| summary);
                take(SummarizedRecord { name, record, summary }, selection)?;
                self.held.clear();
            }
        }
        Ok(())
    }

    /// As [`Units::after`](super::select::Units::after).
    pub(super) fn after(&self, chunk: &Chunk<'_>, spans: &[Span]) -> Option<Self> {
        let last = chunk.pieces().skip(1).next_back()?;
        let start = chunk.position + last.letters.start as u64;
        (self.held.len() <= chunk.block.len()).then(|| Self {
            held: chunk.block[last.source].to_vec(),
            has_hit: spans.last().is_some_and(|span| span.start >= start),
        })
    }
}
