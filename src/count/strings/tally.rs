//! The counts of all the threads, with one copy of each string.
//!
//! A thread counts in a table of its own, which holds the frequent strings in its cache. When that is full, or
//! finds few repeats, it is emptied into shared tables. The highest bits of a hash pick one of those, as they
//! pick a slot in the thread's table. So it hands each its share under one lock.
//!
//! Where few strings repeat, each would then wait for memory. They are set aside instead, and later counted in a
//! *round*, one shared table after another, which stays in the cache meanwhile.

use std::ops::{Range, RangeInclusive};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use fearless_simd::dispatch;

use super::page::{Page, SECTIONS};
use super::table::Table;
use crate::engine::lock;
use crate::{Engine, Stage};

/// So many tables for each thread seldom keep one waiting.
const TABLES_A_THREAD: usize = 4;
const TABLES: RangeInclusive<usize> = 16..=SECTIONS;
/// A thread's table of so many strings fills the second-level cache. It may grow on only while each string has
/// been met so many times, and up to this size.
const CACHED_STRINGS: usize = 20_000;
const LEAST_REPEATS: usize = 3;
const MOST_OWN_BYTES: usize = 32 << 20;
/// A thread sets aside so many pages of strings before it tries its table again.
const PAGES_IN_A_ROW: usize = 32;
/// A round loads all the tables, so it waits for strings of this share of their size, and of at least so many bytes.
const ROUND_SHARE: usize = 2;
const LEAST_ROUND_BYTES: usize = 32 << 20;

/// What a thread has counted, and has yet to hand to the [`Tally`].
#[derive(Default)]
pub(crate) struct ThreadTally {
    pub(super) table: Table,
    /// It takes the strings while few of them repeat, and leaves to the table only those that it refuses.
    page: Option<Page>,
    refused: Vec<Range<usize>>,
    pages_to_come: usize,
}

impl ThreadTally {
    /// Adds so many strings of a text.
    #[inline(always)]
    pub(super) fn add(&mut self, text: &[u8], count: usize, span: impl Fn(usize) -> Range<usize>) {
        let Some(page) = &mut self.page else {
            return self.table.visit(text, count, span, |_, count| *count += 1);
        };
        self.refused.clear();
        page.add(text, count, span, &mut self.refused);
        self.add_refused(text);
    }

    fn add_refused(&mut self, text: &[u8]) {
        self.table.visit(
            text,
            self.refused.len(),
            |index| self.refused[index].clone(),
            |_, count| *count += 1,
        );
    }
}

/// The pages of strings that have been set aside.
#[derive(Default)]
struct Pages {
    waiting: Vec<Page>,
    /// Those of the round that is under way, and the tables that no thread has taken yet.
    round: Option<(Arc<Vec<Page>>, Range<usize>)>,
    empty: Vec<Page>,
}

impl Pages {
    /// The last round must have ended.
    fn begin_round(&mut self) {
        if !self.waiting.is_empty() {
            self.round = Some((std::mem::take(&mut self.waiting).into(), 0..SECTIONS));
        }
    }
}

pub(crate) struct Tally {
    tables: Vec<Mutex<Table>>,
    bytes: AtomicUsize,
    ignore_case: bool,
    most_own_bytes: usize,
    pages: Mutex<Pages>,
    /// It is 0 if no strings are to be set aside.
    most_pages: usize,
}

impl Tally {
    /// A thread's table may take `own_bytes`, and so may its share of the pages.
    pub(crate) fn new(threads: usize, ignore_case: bool, own_bytes: usize) -> Self {
        // Case is folded as the different strings leave a thread's table, so all must pass through that.
        let pages = if ignore_case { 0 } else { (own_bytes / Page::BYTES).saturating_sub(1) };
        let count =
            if pages > 0 { SECTIONS } else { (TABLES_A_THREAD * threads).next_power_of_two() };
        let count = count.clamp(*TABLES.start(), *TABLES.end());
        Self {
            tables: (0..count).map(|_| Table::shared().into()).collect(),
            bytes: 0.into(),
            ignore_case,
            most_own_bytes: own_bytes.min(MOST_OWN_BYTES),
            pages: Mutex::default(),
            most_pages: pages.saturating_mul(threads),
        }
    }

    /// The memory of the shared tables.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    /// Takes what a thread holds, if it is time for that. The thread should then help to [count](Self::count_next_table).
    pub(crate) fn flush_if_due(&self, engine: &Engine, own: &mut ThreadTally) {
        let ThreadTally { table, page, pages_to_come, .. } = own;
        if let Some(full) = page.take_if(|page| page.is_full()) {
            if full.has_refused_most() {
                *pages_to_come = 0;
            }
            lock(&self.pages).waiting.push(full);
        }
        let is_full = table.bytes() > self.most_own_bytes;
        let has_few_repeats =
            table.len() > CACHED_STRINGS && table.visits < LEAST_REPEATS * table.len();
        if is_full || has_few_repeats {
            engine.monitor().time(Stage::Kernel, || self.absorb(table));
            if is_full { *table = Table::default() } else { table.clear() }
        }
        if has_few_repeats && self.most_pages > 0 {
            *pages_to_come = PAGES_IN_A_ROW;
        }
        if page.is_none() && *pages_to_come > 0 {
            let empty = lock(&self.pages).empty.pop();
            (*page, *pages_to_come) = (Some(empty.unwrap_or_else(Page::new)), *pages_to_come - 1);
        }
    }

    /// Takes all that the threads hold, and begins the last round.
    pub(crate) fn flush(&self, engine: &Engine, threads: impl Iterator<Item = ThreadTally>) {
        engine.for_each(threads, |own| {
            self.absorb(&own.table);
            lock(&self.pages).waiting.extend(own.page);
        });
        lock(&self.pages).begin_round();
    }

    /// Counts the strings that wait for one table, and says whether a round had any table left.
    pub(crate) fn count_next_table(&self, engine: &Engine) -> bool {
        let Some((pages, number)) = self.next_in_round() else { return false };
        self.update(number, |table| {
            engine.monitor().time(
                Stage::Kernel,
                || dispatch!(engine.level(), _simd => Page::count(&pages, number, table)),
            );
        });
        if let Some(mut pages) = Arc::into_inner(pages) {
            pages.iter_mut().for_each(Page::clear);
            lock(&self.pages).empty.append(&mut pages);
        }
        true
    }

    /// Whether a round has tables left.
    #[cfg(feature = "files")]
    pub(crate) fn is_in_round(&self) -> bool {
        lock(&self.pages).round.is_some()
    }

    fn next_in_round(&self) -> Option<(Arc<Vec<Page>>, usize)> {
        let pages = &mut *lock(&self.pages);
        let due = (self.bytes() / ROUND_SHARE).max(LEAST_ROUND_BYTES) / Page::BYTES;
        if pages.round.is_none() && pages.waiting.len() >= due.min(self.most_pages) {
            pages.begin_round();
        }
        let (round, mut tables) = pages.round.take()?;
        let number = tables.next()?;
        pages.round = (!tables.is_empty()).then(|| (Arc::clone(&round), tables));
        Some((round, number))
    }

    fn update(&self, number: usize, change: impl FnOnce(&mut Table)) {
        let table = &mut *lock(&self.tables[number]);
        let before = table.bytes();
        change(table);
        if table.bytes() > before {
            self.bytes.fetch_add(table.bytes() - before, Relaxed);
        }
    }

    fn absorb(&self, own: &Table) {
        let lowered = self.ignore_case.then(|| in_lower_case(own));
        let own = lowered.as_ref().unwrap_or(own);
        let mut slots = Vec::with_capacity(own.len());
        own.used().for_each(|slot| slots.push((own.probe_of(slot), slot)));
        let table = |hash: u64| (hash >> (u64::BITS - self.tables.len().ilog2())) as usize;
        let mut shares =
            Vec::from_iter(slots.chunk_by(|one, next| table(one.0.hash) == table(next.0.hash)));
        // Each thread starts elsewhere.
        let start =
            slots.iter().take(8).fold(0, |mixed, (probe, _)| mixed ^ (probe.hash >> 8) as usize);
        let count = shares.len();
        shares.rotate_left(start % count.max(1));
        for share in shares {
            self.update(table(share[0].0.hash), |shared| shared.absorb(own, share));
        }
    }

    /// Empties the tables. No string is in two of them.
    pub(crate) fn take(&self) -> Vec<Table> {
        let take = |table| {
            let table = std::mem::replace(&mut *lock(table), Table::shared());
            self.bytes.fetch_sub(table.bytes(), Relaxed);
            table
        };
        self.tables.iter().map(take).filter(|table| table.len() > 0).collect()
    }
}

/// Only the different strings are converted, and not each time that they occur.
fn in_lower_case(table: &Table) -> Table {
    let (mut text, mut rows) = (Vec::new(), Vec::new());
    for (string, count) in table.iter() {
        let start = text.len();
        if string.is_ascii() {
            text.extend(string.iter().map(u8::to_ascii_lowercase));
        } else {
            for piece in string.utf8_chunks() {
                text.extend(piece.valid().to_lowercase().as_bytes().iter().chain(piece.invalid()));
            }
        }
        rows.push((start..text.len(), count));
    }
    let mut lowered = Table::default();
    lowered.visit(&text, rows.len(), |row| rows[row].0.clone(), |row, count| *count += rows[row].1);
    lowered
}
