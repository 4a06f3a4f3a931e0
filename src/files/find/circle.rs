//! The hits around the origin of a circular record.
//!
//! They are those of its letters repeated without end, which start in the record and are no longer than
//! it. Far from its ends, a linear search finds the same. So only its *junction* is searched again: its
//! last letters, and then its first.

use std::ops::Range;

use super::matcher::Matcher;
use super::sites::Sites;
use crate::alphabet::{first_letters, is_gap, last_letters};
use crate::find::{Hit, Reach};
use crate::formats::chunk::Piece;

/// A record's junction, among others in one text.
pub(super) struct Junction {
    pub(super) text: Range<usize>,
    origin: usize,
    /// The starts whose hits it decides.
    starts: Range<usize>,
    record_len: u64,
}

/// Adds to a record's first letters, until those are as many as decide a hit.
pub(super) fn extend_head(head: &mut Vec<u8>, piece: &Piece<'_>, letters: &[u8], reach: Reach) {
    if let Some(known) = (head.len() as u64).checked_sub(piece.offset) {
        let missing = reach.sum().saturating_sub(head.iter().filter(|&&one| !is_gap(one)).count());
        head.extend(first_letters(&letters[known as usize..], missing));
    }
}

impl Junction {
    /// Appends that of a record which ends with this piece, whose `letters` are at least as many as decide a hit,
    /// or else all.
    pub(super) fn append(
        text: &mut Vec<u8>,
        head: &[u8],
        piece: &Piece<'_>,
        letters: &[u8],
        matcher: &Matcher,
    ) -> Self {
        let (first, record_len, reach) = (text.len(), piece.record_len(), matcher.reach());
        let tail = last_letters(letters, reach.sum());
        // No product is longer than one lap, but a pattern's hit may depend on more.
        let lap = tail.iter().filter(|&&one| !is_gap(one)).count().max(1);
        let laps = matcher.finder.reach.sum().div_ceil(lap).max(1);
        (0..laps).for_each(|_| text.extend(tail));
        let origin = text.len();
        (0..laps).for_each(|_| text.extend(head));
        text.push(b'\n');
        let front = first_letters(head, reach.before).len();
        let back = last_letters(tail, reach.after).len().min(record_len as usize - front);
        Self { text: first..text.len(), origin, starts: origin - back..origin + front, record_len }
    }

    /// Puts its hits in the place of those that a linear search has found there.
    pub(super) fn replace(
        &self,
        sites: &mut Sites,
        hits: &[Hit],
        text: &[u8],
        context: Option<usize>,
    ) {
        let Self { origin, ref starts, record_len, .. } = *self;
        let linear = (starts.end - origin) as u64..record_len - (origin - starts.start) as u64;
        sites.list.retain(|site| linear.contains(&site.hit.start));
        for &hit in hits.iter().filter(|hit| starts.contains(&(hit.start as usize))) {
            let start = (record_len + hit.start - origin as u64) % record_len;
            if u64::from(hit.len) <= record_len {
                sites.push(Hit { start, ..hit }, text, hit.start as usize, context);
            }
        }
        sites.list.sort_by_key(|site| site.hit);
    }
}
