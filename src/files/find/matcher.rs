//! Lists the hits in some letters, with what a [`Finder`] does not know: gap marks, whole words, and the
//! products of primers.

use std::ops::Range;

use super::excerpt::Excerpt;
use super::products::Products;
use super::slice::Slice;
use super::words;
use crate::find::{Finder, Hit, Parts, Reach};
use crate::formats::pipeline::Step;
use crate::option::MEMORY;
use crate::{Alphabet, Error, Result};

/// The most hits of a chunk that are held at once, memory allowing.
const MOST_HITS: usize = 2 << 20;

pub(super) struct Matcher {
    pub(super) finder: Finder,
    pub(super) alphabet: Alphabet,
    /// Which patterns hold a gap mark. It is empty if none does.
    pub(super) gapped: Vec<bool>,
    pub(super) whole_words: bool,
    /// Whether a word character may have several bytes.
    pub(super) is_unicode: bool,
    /// With this, the patterns are pairs of primers, and a hit is a product of at most so many letters.
    pub(super) max_length: Option<u64>,
    /// The part of each record that is searched, as if it were all of it.
    pub(super) slice: Option<Slice>,
    /// The last letters of an open record, where its slice may yet start or end, if that would change hits.
    pub(super) undecided: usize,
}

/// What to search.
pub(super) struct Text<'a> {
    pub(super) letters: &'a [u8],
    /// The starts of the hits that are wanted.
    pub(super) starts: Range<usize>,
    /// The offset of the first letter, from which hits count.
    pub(super) base: u64,
    pub(super) has_gaps: bool,
    /// The stretches to search, which lie in different records.
    pub(super) stretches: Vec<Range<usize>>,
    /// Whether all but the first hit at each start may be left out.
    pub(super) first_only: bool,
}

impl Matcher {
    /// The letters around a hit's start that decide it, gap marks aside.
    pub(super) fn reach(&self) -> Reach {
        let (Reach { before, after }, more) =
            (self.finder.reach, usize::from(self.whole_words) * words::REACH);
        Reach {
            before: before + more,
            after: (after + more).max(self.max_length.unwrap_or(0) as usize),
        }
    }

    /// Whether the finder's hits in text without gaps are all that there is to it.
    pub(super) fn is_plain(&self) -> bool {
        !self.whole_words && self.max_length.is_none()
    }

    pub(super) fn parts(step: &Step<'_>, starts: Range<usize>, base: u64, len: usize) -> Parts {
        Parts::new(starts, base, len, step.most_chunk.min(MOST_HITS))
    }

    /// Hands `take` the hits in order, in one batch unless they are very many, and tells it whether
    /// they are the last. It says whether to go on.
    pub(super) fn list(
        &self,
        step: &Step<'_>,
        text: Text<'_>,
        hits: &mut Vec<Hit>,
        mut take: impl FnMut(&mut Vec<Hit>, bool) -> Result<bool>,
    ) -> Result<()> {
        let Text { letters: all, mut starts, base, has_gaps, stretches, first_only } = text;
        let excerpt =
            (has_gaps || self.slice.is_some()).then(|| Excerpt::of(all, &stretches, has_gaps));
        let letters = excerpt.as_ref().map_or(all, |excerpt| &excerpt.letters);
        let Range { start: first, end } =
            excerpt.as_ref().map_or(starts.clone(), |own| own.places_of(starts.clone()));
        let is_mixed = has_gaps && !self.gapped.is_empty() && self.max_length.is_none();
        let with_gaps = is_mixed.then(|| Excerpt::of(all, &stretches, false));
        let mut products = self
            .max_length
            .map(|most| self.products(step, letters, first..end, most))
            .transpose()?;
        let is_direct = excerpt.is_none() && self.is_plain();
        let mut parts =
            Self::parts(step, first..end, if is_direct { base } else { 0 }, letters.len());
        parts.first_only = first_only && self.is_plain() && !is_mixed;
        loop {
            hits.clear();
            match &mut products {
                Some(products) => products.list(letters, step.most_chunk.min(MOST_HITS), hits),
                None => self.finder.list(step.schedule, letters, &mut parts, hits)?,
            }
            let is_last = products.as_ref().map_or(parts.is_done(), Products::is_done);
            if let Some(excerpt) = &excerpt {
                excerpt.restore(hits);
                if let Some(with_gaps) = &with_gaps {
                    let end =
                        if is_last { starts.end } else { excerpt.in_text(parts.next_start()) };
                    self.add_gapped(
                        step,
                        with_gaps,
                        std::mem::replace(&mut starts.start, end)..end,
                        hits,
                    )?;
                }
            }
            if self.whole_words {
                hits.retain(|hit| {
                    words::is_whole(all, hit.start as usize..hit.end() as usize, self.is_unicode)
                });
            }
            if !is_direct {
                hits.iter_mut().for_each(|hit| hit.start += base);
            }
            if !take(hits, is_last)? || is_last {
                return Ok(());
            }
        }
    }

    /// All the finder's hits at these starts.
    fn all(&self, step: &Step<'_>, letters: &[u8], starts: Range<usize>) -> Result<Vec<Hit>> {
        let (mut parts, mut hits) = (Self::parts(step, starts, 0, letters.len()), Vec::new());
        while !parts.is_done() {
            self.finder.list(step.schedule, letters, &mut parts, &mut hits)?;
            if hits.len() > step.most_chunk {
                let reason =
                    format!("the patterns hit so often that their sites need a larger {MEMORY}");
                return Err(Error::Memory { reason });
            }
        }
        Ok(hits)
    }

    fn products(
        &self,
        step: &Step<'_>,
        letters: &[u8],
        starts: Range<usize>,
        most: u64,
    ) -> Result<Products> {
        let sites =
            self.all(step, letters, starts.start..letters.len().min(starts.end + most as usize))?;
        Ok(Products::new(sites, starts.end as u64, most))
    }

    /// A pattern that holds a gap mark is sought in the letters as they stand.
    fn add_gapped(
        &self,
        step: &Step<'_>,
        excerpt: &Excerpt,
        starts: Range<usize>,
        hits: &mut Vec<Hit>,
    ) -> Result<()> {
        let is_gapped = |hit: &Hit| self.gapped[self.finder.source(hit.needle).0];
        hits.retain(|hit| !is_gapped(hit));
        let mut gapped = self.all(step, &excerpt.letters, excerpt.places_of(starts))?;
        gapped.retain(is_gapped);
        excerpt.restore(&mut gapped);
        hits.append(&mut gapped);
        hits.sort_unstable();
        Ok(())
    }
}
