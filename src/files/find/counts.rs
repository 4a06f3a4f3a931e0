//! The reports that only count hits: for each pattern, for each file, or up to a file's first.

use std::collections::HashMap;
use std::sync::Mutex;

use super::matcher::Matcher;
use super::search::{Buffers, Search, end_if};
use super::selector::Selector;
use crate::Result;
use crate::count::add;
use crate::engine::lock::lock;
use crate::engine::scan::Turns;
use crate::files::output::Output;
use crate::formats::chunk::Next;
use crate::formats::format::Format;
use crate::formats::input::OpenInput;
use crate::formats::pipeline::ResidentWork;
use crate::formats::rows::{Cell, Encoder, Field, Rows};

const ROWS_AT_ONCE: usize = 4096;

impl<'a, 's> Search<'a, 's> {
    /// Writes each pattern's number of hits, and gives their sum.
    pub(super) fn count(&mut self, output: &mut Output<'_>, format: Format) -> Result<u64> {
        let (patterns, selectors) = (self.patterns, self.selectors());
        let begin =
            |matcher: &'a Matcher, _: &OpenInput<'_>| Ok((matcher, selectors.of(matcher, None)));
        let resident: ResidentWork<'_, (&Matcher, Selector<'_>), Buffers> =
            &|(matcher, _), queue, letters| {
                let counts = matcher.finder.count_on_gpu(queue, letters)?;
                let counts = queue.download(counts.span())?;
                Ok(Box::new(move |own| {
                    own.counts.resize(counts.len(), 0);
                    add(&mut own.counts, &counts);
                }))
            };
        self.scan(None, Some(resident), begin, |step, (matcher, selector), chunk, own| {
            if let Selector::Hits(selector) = selector
                && selector.tally(step, chunk, own.tallies.entry(matcher.alphabet).or_default())?
            {
                return Ok(());
            }
            own.counts.resize(patterns.len(), 0);
            let count = |needle| own.counts[matcher.finder.source(needle).0] += 1;
            end_if(step, selector.needles(step, chunk, &mut own.found, count)?)
        })?;

        let mut counts = vec![0; patterns.len()];
        for own in self.pipeline.states() {
            add(&mut counts, &own.counts);
            for (alphabet, tally) in &own.tallies {
                self.finders.compiled(*alphabet).finder.add_counts(tally, &mut counts);
            }
        }
        let encoder = output.begin(format, vec![Field::text("pattern"), Field::number("count")])?;
        self.write_counts(output, &encoder, None, &counts)
    }

    /// Likewise for each input that has been read to its end.
    pub(super) fn count_files(&mut self, output: &mut Output<'_>, format: Format) -> Result<u64> {
        let (selectors, finished) = (self.selectors(), Mutex::new(HashMap::new()));
        let begin = |matcher: &'a Matcher, input: &OpenInput<'s>| {
            Ok((
                matcher,
                selectors.of(matcher, None),
                input.source,
                Turns::new(HashMap::<usize, u64>::new()),
            ))
        };
        let patterns = self.patterns.len();
        self.scan(None, None, begin, |step, (matcher, selector, source, sums), chunk, own| {
            own.counts.resize(patterns, 0);
            let mut found = Vec::new();
            selector.needles(step, chunk, &mut own.found, |needle| {
                let pattern = matcher.finder.source(needle).0;
                found.extend((own.counts[pattern] == 0).then_some(pattern));
                own.counts[pattern] += 1;
            })?;
            step.ticket.in_turn(sums, |sums| {
                for pattern in found {
                    *sums.entry(pattern).or_default() += std::mem::take(&mut own.counts[pattern]);
                }
                if chunk.next == Next::End {
                    lock(&finished).insert(source.address(), std::mem::take(sums));
                }
                Ok(())
            })
        })?;

        let mut finished = std::mem::take(&mut *lock(&finished));
        finished.extend(
            self.survey
                .empty_sources()
                .into_iter()
                .map(|source| (source.address(), HashMap::new())),
        );
        let fields = vec![Field::text("file"), Field::text("pattern"), Field::number("count")];
        let (encoder, mut total) = (output.begin(format, fields)?, 0);
        for source in self.survey.sources() {
            if let Some(sums) = finished.get(&source.address()) {
                let counts = Vec::from_iter(
                    (0..patterns).map(|pattern| sums.get(&pattern).copied().unwrap_or(0)),
                );
                total += self.write_counts(output, &encoder, Some(source.label()), &counts)?;
            }
        }
        Ok(total)
    }

    fn write_counts(
        &self,
        output: &mut Output<'_>,
        encoder: &Encoder,
        file: Option<&[u8]>,
        counts: &[u64],
    ) -> Result<u64> {
        for (first, counts) in (0..).step_by(ROWS_AT_ONCE).zip(counts.chunks(ROWS_AT_ONCE)) {
            let mut rows = Rows::default();
            for (pattern, &count) in (first..).zip(counts) {
                let (pattern, count) =
                    (Cell::Text(self.patterns.name(pattern)), Cell::Integer(count));
                match file {
                    Some(file) => encoder.row(&mut rows, [Cell::Text(file), pattern, count]),
                    None => encoder.row(&mut rows, [pattern, count]),
                }
            }
            output.write_rows(&mut rows)?;
        }
        Ok(counts.iter().sum())
    }

    /// Writes the path of each input that has a hit, and gives their number.
    pub(super) fn files(&mut self, output: &mut Output<'_>, format: Format) -> Result<u64> {
        // A plain list is for `xargs`.
        if matches!(format, Format::Tsv | Format::Table) {
            output.omit_header();
        }
        let (encoder, selectors) =
            (output.begin(format, vec![Field::text("file")])?, self.selectors());
        let begin = |matcher: &'a Matcher, input: &OpenInput<'s>| {
            Ok((selectors.of(matcher, None).for_any_hit(), input.source, Turns::new(false)))
        };
        self.scan(Some(output), None, begin, |step, (selector, source, is_listed), chunk, own| {
            let mut has_hit = false;
            selector.needles(step, chunk, &mut own.found, |_| has_hit = true)?;
            let is_first = step.ticket.in_turn(is_listed, |is_listed| {
                if has_hit {
                    step.end_input();
                }
                Ok(has_hit && !std::mem::replace(is_listed, true))
            })?;
            own.written += u64::from(is_first);
            step.write_rows(is_first.then_some(source), |out, source| {
                encoder.row(out, [Cell::Text(source.label())])
            })
        })
    }
}
