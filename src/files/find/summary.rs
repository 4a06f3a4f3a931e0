//! All that is kept of a record's hits, to select, trim and split it by.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::sites::Site;
use crate::find::Finder;

/// Without the options that ask for more, only `positions` is set, to 0 or 1.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Summary {
    /// The different starts of its hits.
    pub(super) positions: u64,
    /// Of the best hit: its letters, its errors, and the first pattern of its name.
    start: u64,
    end: u64,
    errors: u32,
    pub(super) name: u32,
    is_reverse: u32,
    /// Whether a hit of another name is as good.
    is_tied: u32,
}

impl Summary {
    pub(super) fn plain(has_hit: bool) -> Self {
        Self { positions: has_hit.into(), ..Self::default() }
    }

    /// For some hits in order. `names` has the first pattern of each one's name, unless names do not matter.
    pub(super) fn of(sites: &[Site], finder: &Finder, names: &[u32]) -> Self {
        let name = |site: &Site| names.get(finder.source(site.hit.needle).0).copied().unwrap_or(0);
        let Some(best) = sites.iter().min_by_key(|site| site.hit.errors) else {
            return Self::default();
        };
        let ties = |other: &Site| other.hit.errors == best.hit.errors && name(other) != name(best);
        Self {
            positions: sites.chunk_by(|one, next| one.hit.start == next.hit.start).count() as u64,
            start: best.hit.start,
            end: best.hit.end(),
            errors: best.hit.errors as u32,
            name: name(best),
            is_reverse: (finder.source(best.hit.needle).1 < 0).into(),
            is_tied: sites.iter().any(ties).into(),
        }
    }

    /// That of a pair, apart from where its best hit lies.
    pub(super) fn with_mate(self, mate: Self) -> Self {
        let rank = |summary: &Self| (summary.positions == 0, summary.errors);
        let best = if rank(&mate) < rank(&self) { mate } else { self };
        let is_tied = rank(&mate) == rank(&self) && (mate.name != self.name || mate.is_ambiguous());
        Self {
            positions: self.positions + mate.positions,
            is_tied: best.is_tied | u32::from(is_tied),
            ..best
        }
    }

    pub(super) fn is_ambiguous(self) -> bool {
        self.is_tied != 0
    }

    /// The letters behind the best hit, as its own strand reads, or else those before it.
    pub(super) fn beside_best(self, behind: bool) -> Range<usize> {
        if behind == (self.is_reverse == 0) {
            self.end as usize..usize::MAX
        } else {
            0..self.start as usize
        }
    }
}
