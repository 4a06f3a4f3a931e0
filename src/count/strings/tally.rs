//! The counts of all the threads, with one copy of each string.
//!
//! A thread counts in a table of its own, which holds the frequent strings in its cache. When that is full, or
//! finds few repeats, it is emptied into shared tables. The highest bits of a hash pick one of those, as they
//! pick a slot in the thread's table. So it hands each its share under one lock.

use std::ops::RangeInclusive;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::table::Table;
use crate::engine::lock;
use crate::{Engine, Stage};

/// So many tables for each thread seldom keep one waiting. Few are large enough for huge pages, but a table that grows
/// needs thrice its room, and a byte must hold its number.
const TABLES_A_THREAD: usize = 4;
const TABLES: RangeInclusive<usize> = 16..=256;
/// A thread's table of so many strings fills the second-level cache. It may grow on only while each string has
/// been met so many times, and up to this size.
const CACHED_STRINGS: usize = 20_000;
const LEAST_REPEATS: usize = 3;
const MOST_OWN_BYTES: usize = 32 << 20;

pub(crate) struct Tally {
    tables: Vec<Mutex<Table>>,
    bytes: AtomicUsize,
    ignore_case: bool,
    most_own_bytes: usize,
}

impl Tally {
    /// A thread's table is emptied once it takes more than `most_own_bytes`.
    pub(crate) fn new(engine: &Engine, ignore_case: bool, most_own_bytes: usize) -> Self {
        let count = (TABLES_A_THREAD * engine.threads())
            .next_power_of_two()
            .clamp(*TABLES.start(), *TABLES.end());
        let tables = (0..count).map(|_| Table::shared().into()).collect();
        Self {
            tables,
            bytes: 0.into(),
            ignore_case,
            most_own_bytes: most_own_bytes.min(MOST_OWN_BYTES),
        }
    }

    /// The memory of the shared tables.
    #[cfg(feature = "files")]
    pub(crate) fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    /// Empties a thread's table, if it is time for that.
    pub(crate) fn flush_if_due(&self, engine: &Engine, own: &mut Table) {
        let is_full = own.bytes() > self.most_own_bytes;
        if is_full || own.len() > CACHED_STRINGS && own.visits < LEAST_REPEATS * own.len() {
            engine.monitor().time(Stage::Kernel, || self.absorb(own));
            if is_full { *own = Table::default() } else { own.clear() }
        }
    }

    pub(crate) fn absorb(&self, own: &Table) {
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
            let mut shared = lock(&self.tables[table(share[0].0.hash)]);
            let before = shared.bytes();
            shared.absorb(own, share);
            if shared.bytes() > before {
                self.bytes.fetch_add(shared.bytes() - before, Relaxed);
            }
        }
    }

    /// Leaves it empty. No string is in two of the tables.
    pub(crate) fn take(&self) -> Vec<Table> {
        let take = |table| {
            let table = std::mem::replace(&mut *lock(table), Table::shared());
            self.bytes.fetch_sub(table.bytes(), Relaxed);
            table
        };
        self.tables.iter().map(take).collect()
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
