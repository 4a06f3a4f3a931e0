//! The search in one text or in many.

mod rows;

use std::sync::Arc;

use lanework::find::{self, FinderBuilder, Hits, MatchOptions};
use lanework::{Alphabet, Engine};
use pyo3::prelude::*;

use crate::column::Column;
use crate::error::Result;
use crate::options::Options;
use crate::records::{Records, check_ascii, join_lines};
use crate::runner::Runner;
use rows::{HitSelector, Row, Rows};

/// The bytes of records that are joined at a time: some chunks for each of many threads.
const BATCH: u64 = 16 << 20;

#[pyclass(frozen, module = "lanework._core")]
pub(crate) struct Finder {
    finder: find::Finder,
    alphabet: Alphabet,
    patterns: usize,
    /// The bytes of the patterns, by which the slowest searches grow.
    size: u64,
    has_edits: bool,
    has_line_feed: bool,
    no_overlap: bool,
    max_count: Option<usize>,
}

#[pymethods]
impl Finder {
    #[new]
    fn new(patterns: &Records, options: Options<'_>) -> Result<Self> {
        let usual = if patterns.is_text { Alphabet::Text } else { Alphabet::Bytes };
        let alphabet = options.parse("alphabet")?.unwrap_or(usual);
        let matching = MatchOptions::default().filled(&options)?;
        let has_edits = matching.max_edits.is_some_and(|edits| edits > 0);
        let job = find::Finder::builder().alphabet(alphabet).matching(matching);
        let job = options.ignores_case()?.into_iter().fold(job, FinderBuilder::ignore_case);
        let (no_overlap, max_count) = (options.flag("no_overlap")?, options.take("max_count")?);
        let (py, letters) = (options.py(), patterns.on_host()?);
        options.finish()?;

        let list = (0..patterns.__len__()).map(|index| &letters[patterns.range(index)]);
        Ok(Self {
            finder: py.detach(|| job.build(list))?,
            alphabet,
            patterns: patterns.__len__(),
            size: patterns.bytes(),
            has_edits,
            has_line_feed: letters.contains(&b'\n'),
            no_overlap,
            max_count,
        })
    }

    /// The starts, ends, patterns, errors and strands, and then the records unless they are all 0.
    fn find(&self, data: &Records, options: Options<'_>) -> Result<Vec<Column>> {
        let (runner, input) = (Runner::new(options, data.gpu())?, data.input()?);
        let is_wide = self.has_wide_letters(data, runner.py())?;
        if is_wide || self.needs_rows(data) {
            let mut rows = Rows::default();
            self.sift(runner, data, &mut |row| rows.push(row))?;
            if is_wide {
                rows.count_code_points(data, data.on_host()?);
            }
            return Ok(rows.into_columns(data.gpu())?);
        }
        let hits = Arc::new(runner.run(self.time(data), |engine| self.finder.find(engine, input))?);
        let offsets = [Hits::starts, Hits::ends].map(|pick| Column::of(&hits, pick));
        let numbers = [Hits::patterns, Hits::errors].map(|pick| Column::of(&hits, pick));
        let columns = offsets.into_iter().chain(numbers).chain([Column::of(&hits, Hits::strands)]);
        Ok(columns.map(Column::signed).collect())
    }

    fn count(&self, data: &Records, options: Options<'_>) -> Result<Column> {
        let (runner, input) = (Runner::new(options, data.gpu())?, data.input()?);
        check_ascii(self.alphabet, || !data.has_wide_letters())?;
        if self.needs_rows(data) {
            let mut counts = vec![0i64; self.patterns];
            self.sift(runner, data, &mut |row| counts[row.pattern as usize] += 1)?;
            return Ok(Column::beside(data.gpu(), counts)?);
        }
        let counts = runner.run(self.time(data), |engine| self.finder.count(engine, input))?;
        Ok(Column::from(counts).signed())
    }
}

impl Finder {
    /// Whether the library's hits must be looked at one by one.
    fn needs_rows(&self, data: &Records) -> bool {
        data.__len__() != 1 || self.no_overlap || self.max_count.is_some()
    }

    /// Hands `keep` the hits that count, in order.
    fn sift(
        &self,
        runner: Runner<'_>,
        data: &Records,
        keep: &mut (dyn FnMut(Row) + Send),
    ) -> Result<()> {
        let mut selector = HitSelector::new(data, self.no_overlap, self.max_count, keep);
        if data.__len__() == 1 || self.ignores_seams(data) {
            let input = data.input()?;
            return runner.run(self.time(data), |engine| {
                selector.take(self.finder.stream(engine, input), 0, 0)
            });
        }
        let letters = data.on_host()?;
        runner
            .run(self.time(data), |engine| self.search_apart(engine, data, letters, &mut selector))
    }

    fn time(&self, data: &Records) -> f64 {
        data.scan_time() * self.size.div_ceil(32) as f64 * if self.has_edits { 4.0 } else { 1.0 }
    }

    fn has_wide_letters(&self, data: &Records, py: Python<'_>) -> Result<bool> {
        let is_wide = data.is_text && py.detach(|| data.has_wide_letters());
        check_ascii(self.alphabet, || !is_wide).map(|()| is_wide)
    }

    /// Whether a record's hits are those of all the records as one text that lie within it. With
    /// edits, what surrounds a hit decides on it, and bytes of two records may make one character.
    fn ignores_seams(&self, data: &Records) -> bool {
        !self.has_edits && (data.is_text || self.alphabet != Alphabet::Text)
    }

    /// Searches records in batches with line feeds between them, or one by one if need be.
    fn search_apart(
        &self,
        engine: &Engine,
        data: &Records,
        letters: &[u8],
        selector: &mut HitSelector<'_>,
    ) -> lanework::Result<()> {
        let (mut first, mut lines) = (0, Vec::new());
        while first < data.__len__() && !selector.is_full() {
            let offsets = &data.offsets[first..];
            let fitting = offsets.partition_point(|&end| end - offsets[0] <= BATCH) - 1;
            let count = if self.has_line_feed { 1 } else { fitting.max(1) };
            let text = if count == 1 {
                &letters[data.range(first)]
            } else {
                lines.clear();
                join_lines(letters, &offsets[..=count], &mut lines);
                &lines
            };
            selector.take(self.finder.stream(engine, text), first, 1)?;
            first += count;
        }
        Ok(())
    }
}
