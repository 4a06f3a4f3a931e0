//! The counted strings, chosen and put in order.

use std::cmp::{Ordering, Reverse};
use std::sync::Mutex;

use super::table::{Entries, Slot, Table};
use crate::Engine;
use crate::engine::lock;

/// Strings and how often each occurs, in host memory.
///
/// ```
/// use lanework::count::{Split, Strings};
///
/// let found = Strings::new().min_count(2).count(&lanework::Engine::auto(), "b a b", Split::Words)?;
/// assert_eq!(Vec::from_iter(found.iter()), [(&b"b"[..], 2)]);
/// assert_eq!((found.len(), found.is_empty(), found.total()), (1, false, 3));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Debug)]
pub struct StringCounts {
    /// A long string has its first bytes in the place of its hash, and then the number of its part.
    rows: Vec<Slot>,
    long: Vec<Vec<u8>>,
    total: u64,
}

/// The bytes that a row starts with.
const PREFIX: usize = 7;
/// The most parts that the rows may come from, since a byte of each long string's key says which.
pub(super) const MOST_PARTS: usize = 256;

impl StringCounts {
    /// Of tables that share no string. Under `top`, the most frequent come first.
    pub(crate) fn new(
        engine: &Engine,
        tables: Vec<Table>,
        min_count: u64,
        top: Option<usize>,
    ) -> Self {
        let tables = Vec::from_iter(tables.into_iter().map(Mutex::new));
        let entries = |number: usize| std::mem::take(&mut *lock(&tables[number])).into_entries();
        Self::of_parts(engine, tables.len(), entries, min_count, top)
    }

    /// Likewise of so many parts, which are at most [`MOST_PARTS`].
    pub(super) fn of_parts(
        engine: &Engine,
        count: usize,
        part: impl Fn(usize) -> Entries + Sync,
        min_count: u64,
        top: Option<usize>,
    ) -> Self {
        let parts = engine.on_threads(count, |number| {
            let Entries { slots: mut rows, long } = part(number);
            let total: u64 = rows.iter().map(|row| row.value).sum();
            rows.retain(|row| row.value >= min_count);
            if let Some(top) = top.filter(|&top| top < rows.len()) {
                // Only the strings that tie for the last places need be compared.
                let least = rows.select_nth_unstable_by_key(top, |row| Reverse(row.value)).1.value;
                rows.retain(|row| row.value >= least);
                rows.select_nth_unstable_by(top, |one, other| {
                    other
                        .value
                        .cmp(&one.value)
                        .then_with(|| one.string(&long).cmp(other.string(&long)))
                });
                rows.truncate(top);
            }
            for row in rows.iter_mut().filter(|row| row.is_long()) {
                let start: [u8; PREFIX] = *row.string(&long).first_chunk().expect("it is long");
                row.key[..PREFIX].copy_from_slice(&start);
                row.key[PREFIX] = number as u8;
            }
            rows.sort_unstable_by(|one, other| order(top.is_some(), [one, other], |_| &long));
            (rows, long, total)
        });
        let (parts, long, totals): (Vec<_>, Vec<_>, Vec<u64>) = parts.into_iter().collect();
        let mut rows = engine.merge_by(&parts, |one, other| {
            order(top.is_some(), [one, other], |row| long_of(row, &long))
        });
        rows.truncate(top.unwrap_or(usize::MAX));
        Self { rows, long, total: totals.iter().sum() }
    }

    /// Each string with its count.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&[u8], u64)> + Clone {
        self.rows.iter().map(|row| (row.string(long_of(row, &self.long)), row.value))
    }

    /// The number of different strings.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The sum of all counts, those of the strings that were left out included.
    pub fn total(&self) -> u64 {
        self.total
    }
}

#[inline(always)]
fn start(row: &Slot) -> u64 {
    u64::from_be_bytes(*row.key.first_chunk().expect("a key is longer")) >> (64 - 8 * PREFIX)
}

/// `long` gives the long strings of a row's part.
#[inline(always)]
fn order<'a>(
    by_count: bool,
    [one, other]: [&Slot; 2],
    long: impl Fn(&Slot) -> &'a [u8],
) -> Ordering {
    let by_count = if by_count { other.value.cmp(&one.value) } else { Ordering::Equal };
    let by_string = || one.string(long(one)).cmp(other.string(long(other)));
    by_count.then_with(|| start(one).cmp(&start(other))).then_with(by_string)
}

#[inline(always)]
fn long_of<'a>(row: &Slot, long: &'a [Vec<u8>]) -> &'a [u8] {
    if row.is_long() { &long[usize::from(row.key[PREFIX])] } else { &[] }
}
