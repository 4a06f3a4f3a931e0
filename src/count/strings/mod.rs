//! Counts of lines, words and the strings of a column, in hash tables.

mod counts;
mod cuda;
mod host;
mod page;
mod split;
mod table;
mod tally;
#[cfg(test)]
mod tests;

pub use counts::StringCounts;
#[cfg(feature = "files")]
pub(crate) use host::Values;
pub use split::Split;
#[cfg(feature = "files")]
pub(crate) use table::{Table, hash_each};
pub(crate) use tally::{Tally, ThreadTally};

use super::types::check_offsets;
use crate::engine::Place;
use crate::engine::cuda::Resident;
use crate::{Engine, Input, Result};
use counts::MOST_PARTS;
use cuda::Cut;

pub(crate) const ALGORITHM: &str = "hash tables of strings";

/// Counts how often each string occurs. Strings are equal only if all their bytes are.
///
/// The result ascends by bytes. It is in host memory even for an input on a GPU, which sends back only
/// the different strings. Each takes up to 150 bytes, and its own bytes too if it has more than 15.
///
/// ```
/// use lanework::count::{Split, Strings};
///
/// let (engine, job) = (lanework::Engine::auto(), Strings::new().ignore_case(true).top(2));
/// let words = job.count(&engine, "To be, or not to be", Split::Words)?;
/// assert_eq!(Vec::from_iter(words.iter()), [(&b"be"[..], 2), (b"to", 2)]);
/// let values = job.count_values(&engine, "OsloBernOSLO", &[0, 4, 8, 12])?;
/// assert_eq!(Vec::from_iter(values.iter()), [(&b"oslo"[..], 2), (b"bern", 1)]);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Strings {
    ignore_case: bool,
    min_count: u64,
    top: Option<usize>,
}

impl Strings {
    /// Keeps every string, as it is written.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to count the strings in lower case, as [`str::to_lowercase`] gives it.
    pub fn ignore_case(mut self, ignore_case: bool) -> Self {
        self.ignore_case = ignore_case;
        self
    }

    /// Leaves out the strings that occur less often.
    pub fn min_count(mut self, count: u64) -> Self {
        self.min_count = count;
        self
    }

    /// Keeps only so many of the most frequent strings, in falling order and ascending on a tie.
    pub fn top(mut self, strings: usize) -> Self {
        self.top = Some(strings);
        self
    }

    /// Counts the lines or the words of a text.
    ///
    /// # Errors
    /// As [`bytes`](super::bytes).
    pub fn count<'a>(
        &self,
        engine: &Engine,
        text: impl Into<Input<'a>>,
        split: Split,
    ) -> Result<StringCounts> {
        engine.monitor().algorithm(ALGORITHM);
        match text.into().0 {
            Place::Host(text) => {
                self.tallied(engine, |tally| host::text(engine, tally, split, text))
            }
            Place::Device(text) => self.resident(engine, text, Cut::Text(split)),
        }
    }

    /// Counts the strings `letters[offsets[i]..offsets[i + 1]]`, as an Arrow array holds them.
    ///
    /// # Errors
    /// When `offsets` decreases or points past the end of `letters`, and as [`bytes`](super::bytes).
    pub fn count_values<'a>(
        &self,
        engine: &Engine,
        letters: impl Into<Input<'a>>,
        offsets: &[u64],
    ) -> Result<StringCounts> {
        let (letters, offsets) = (letters.into(), if offsets.is_empty() { &[0] } else { offsets });
        check_offsets(offsets, letters.len())?;
        let used = letters.slice(offsets[0] as usize..offsets[offsets.len() - 1] as usize);
        engine.monitor().algorithm(ALGORITHM);
        match (letters.0, used.0) {
            (Place::Host(letters), _) => {
                self.tallied(engine, |tally| host::values(engine, tally, letters, offsets))
            }
            (_, Place::Device(used)) => self.resident(engine, used, Cut::At(offsets)),
            _ => unreachable!("a slice lies where its input does"),
        }
    }

    fn resident(
        &self,
        engine: &Engine,
        text: Resident<'_, u8>,
        cut: Cut<'_>,
    ) -> Result<StringCounts> {
        const LEAST_ROWS: usize = 4 << 10;

        let found =
            engine.on_resident(text, |queue| cuda::count(queue, text.span, cut, Some(engine)))?;
        let size = found.len().div_ceil(engine.threads().min(MOST_PARTS)).max(LEAST_ROWS);
        let (parts, rows) = (found.len().div_ceil(size), |part: usize| {
            part * size..found.len().min((part + 1) * size)
        });
        if !self.ignore_case && !found.may_repeat {
            let entries = |part| found.entries(rows(part));
            return Ok(StringCounts::of_parts(engine, parts, entries, self.min_count, self.top));
        }
        let own = |part| {
            let mut own = ThreadTally::default();
            found.add_to(&mut own.table, rows(part));
            own
        };
        self.tallied(engine, |_| Ok(engine.on_threads(parts, own)))
    }

    /// `count` gives what its threads still hold.
    fn tallied(
        &self,
        engine: &Engine,
        count: impl FnOnce(&Tally) -> Result<Vec<ThreadTally>>,
    ) -> Result<StringCounts> {
        let tally = Tally::new(engine.threads(), self.ignore_case, usize::MAX);
        tally.flush(engine, count(&tally)?.into_iter());
        engine.on_threads(engine.threads(), |_| while tally.count_next_table(engine) {});
        Ok(StringCounts::new(engine, tally.take(), self.min_count, self.top))
    }
}
