//! The hits of one record, and which of them count.

use std::ops::Range;

use super::options::Find;
use super::slice::Slice;
use crate::find::Hit;
use crate::formats::chunk::Piece;
use crate::option::{CIRCULAR, MEMORY, WITHIN};
use crate::{Error, Result};

/// A hit in a record.
#[derive(Clone)]
pub(super) struct Site {
    /// Its start counts from the record's.
    pub(super) hit: Hit,
    /// If they are kept, its letters among those of its list, with `lead` before it and some behind.
    pub(super) letters: Range<usize>,
    pub(super) lead: usize,
}

/// Hits of one record, in order.
#[derive(Default)]
pub(super) struct Sites {
    pub(super) list: Vec<Site>,
    pub(super) letters: Vec<u8>,
    /// For a circular record, its first letters.
    pub(super) head: Vec<u8>,
}

impl Sites {
    pub(super) fn clear(&mut self) {
        self.list.clear();
        self.letters.clear();
        self.head.clear();
    }

    /// Adds a hit that lies at `at` in a text, with so many letters of that on either side, if any.
    pub(super) fn push(&mut self, hit: Hit, text: &[u8], at: usize, context: Option<usize>) {
        let (start, lead) = (self.letters.len(), context.map_or(0, |context| context.min(at)));
        if let Some(context) = context {
            self.letters.extend(&text[at - lead..text.len().min(at + hit.len as usize + context)]);
        }
        self.list.push(Site { hit, letters: start..self.letters.len(), lead });
    }

    /// Takes those that follow its own.
    pub(super) fn append(&mut self, later: &Self) {
        for site in &later.list {
            let start = self.letters.len();
            self.letters.extend(&later.letters[site.letters.clone()]);
            self.list.push(Site { letters: start..self.letters.len(), ..*site });
        }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.list[..]) + self.letters.len()
    }

    /// Fails if hits that are held take more than `most` bytes.
    pub(super) fn check(bytes: usize, most: usize) -> Result<()> {
        let reason = || {
            format!(
                "under {CIRCULAR} and {WITHIN}, the hits of a record are held until it ends, and those take over {} KiB; raise {MEMORY}",
                most >> 10
            )
        };
        if bytes <= most { Ok(()) } else { Err(Error::Memory { reason: reason() }) }
    }
}

/// Which of a record's hits count.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub(super) within: Slice,
    pub(super) overlaps: Overlaps,
    pub(super) is_circular: bool,
    /// Whether only the first of those with the fewest errors does.
    pub(super) is_best: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Overlaps {
    Kept,
    /// Of the hits at one start, the first is kept, or else the longest.
    First,
    Longest,
}

impl Overlaps {
    pub(super) fn of(job: &Find) -> Self {
        match job {
            Find { longest: true, .. } => Self::Longest,
            Find { no_overlap: true, .. } => Self::First,
            _ => Self::Kept,
        }
    }

    /// Drops each of the hits that starts before the end of the last one kept.
    pub(super) fn drop<T: Clone>(
        self,
        items: &mut Vec<T>,
        hit: impl Fn(&T) -> Hit,
        last_end: &mut u64,
    ) {
        if self == Self::Kept {
            return;
        }
        items.dedup_by(|next, kept| {
            let is_rival = hit(next).start == hit(kept).start;
            if is_rival && self == Self::Longest && hit(next).len > hit(kept).len {
                *kept = next.clone();
            }
            is_rival
        });
        items.retain(|item| {
            let is_kept = hit(item).start >= *last_end;
            if is_kept {
                *last_end = hit(item).end();
            }
            is_kept
        });
    }
}

impl Choice {
    /// Whether a hit may count, given its record up to the end of a piece.
    #[inline]
    pub(super) fn allows(self, hit: Hit, piece: &Piece<'_>) -> bool {
        let slice = self.within.at_most(piece.record_len(), piece.is_end);
        slice.start <= hit.start && hit.end() <= slice.end
    }

    /// Whether a hit is sure to lose against the last of these.
    #[inline]
    pub(super) fn is_beaten(self, hit: Hit, sites: &[Site]) -> bool {
        let is_final =
            self.within.depth() == 0 && !self.is_circular && self.overlaps == Overlaps::Kept;
        self.is_best && is_final && sites.last().is_some_and(|last| last.hit.errors <= hit.errors)
    }

    /// Leaves those that count in a record that ends with this piece.
    pub(super) fn apply(self, sites: &mut Vec<Site>, piece: &Piece<'_>) {
        sites.retain(|site| self.allows(site.hit, piece));
        self.overlaps.drop(sites, |site| site.hit, &mut 0);
        if self.overlaps != Overlaps::Kept
            && let [first, .., last] = &sites[..]
            && last.hit.end() > piece.record_len() + first.hit.start
        {
            // Past the origin of a circle, it meets the first.
            sites.pop();
        }
        if self.is_best
            && let Some(best) = sites.iter().min_by_key(|site| site.hit.errors).cloned()
        {
            sites.clear();
            sites.push(best);
        }
    }
}
