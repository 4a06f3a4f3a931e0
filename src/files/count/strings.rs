//! Counts of lines, words and the values in a column, in bounded memory.
//!
//! Tables that have filled their share of the memory are sorted and spilled, and the lists are merged at the end.

use std::sync::Mutex;

use super::counts::{CountRows, Counts, Unit};
use super::options::{By, Count};
use super::selection::Selection;
use crate::count::strings::{ALGORITHM, Tally, ThreadTally, Values};
use crate::count::{Split, StringCounts};
use crate::engine::lock::lock;
use crate::engine::scan::Turns;
use crate::files::inputs::Inputs;
use crate::files::output::Output;
use crate::files::sorted_lists::{FAN_IN, SortedLists, Take};
use crate::files::survey::{Reading, Survey};
use crate::formats::carry::{Carry, Parts};
use crate::formats::cells::{CellInput, Cells};
use crate::formats::chunk::Needs;
use crate::formats::column::Columns;
use crate::formats::cutter::Numbering;
use crate::formats::format::Format;
use crate::formats::input::OpenInput;
use crate::formats::pipeline::Pipeline;
use crate::formats::rows::Rows;
use crate::formats::unit;
use crate::{Engine, Result};

/// A thread's table may take so many times the bytes of its chunk, before one more chunk goes into it.
const TABLE_CHUNKS: usize = 6;

#[derive(Default)]
struct Buffers {
    own: ThreadTally,
    cells: [Cells; 2],
}

struct Counter<'a> {
    engine: &'a Engine,
    tally: Tally,
    lists: Mutex<SortedLists<'a>>,
    /// The bytes beside the threads' own. The tables get a third, since they may all double at once, and are then sorted.
    memory: usize,
}

impl Counter<'_> {
    /// The longest that a string may be, since a merge holds one from each list.
    fn most_bytes(&self) -> usize {
        self.memory / FAN_IN
    }

    /// Follows each chunk. While one thread spills, the others wait here.
    fn flush_if_due(&self, own: &mut ThreadTally) -> Result<()> {
        self.tally.flush_if_due(self.engine, own);
        loop {
            self.spill_if(|_| false)?;
            if !self.tally.count_next_table(self.engine) {
                return Ok(());
            }
        }
    }

    /// Takes what the threads hold in the end.
    fn flush(&self, threads: Vec<Buffers>) -> Result<()> {
        let (Self { engine, tally, .. }, count) = (self, threads.len());
        tally.flush(engine, threads.into_iter().map(|buffers| buffers.own));
        while tally.is_in_round() {
            self.spill_if(|_| false)?;
            engine
                .on_threads(count, |_| while !self.is_full() && tally.count_next_table(engine) {});
        }
        self.spill_if(|lists| !lists.is_empty())
    }

    fn is_full(&self) -> bool {
        self.tally.bytes() > self.memory / 3
    }

    /// It sorts on the engine's threads under a lock, so none of those may call it.
    fn spill_if(&self, must: impl Fn(&SortedLists<'_>) -> bool) -> Result<()> {
        let lists = &mut *lock(&self.lists);
        if !self.is_full() && !must(lists) {
            return Ok(());
        }
        lists.add(StringCounts::new(self.engine, self.tally.take(), 0, None).iter())
    }

    fn add_text(
        &self,
        survey: &Survey<'_>,
        pipeline: &mut Pipeline<'_, Buffers>,
        split: Split,
        needs: Needs,
    ) -> Result<()> {
        let unit = if split == Split::Lines { "line" } else { "word" };
        survey
            .scan(
                pipeline,
                None,
                |mut input| {
                    if needs.utf8 {
                        input.check_utf8()?;
                    }
                    let carry = Turns::new(Carry::new(input.source, unit, self.most_bytes()));
                    Ok(input
                        .narrowed(self.engine, Some(unit::Unit::Line), Numbering::None)?
                        .zip(Some(carry)))
                },
                |step, carry, chunk, Buffers { own, .. }| {
                    let parts = Parts::new(chunk, |at| split.may_cut(&chunk.block[..at]));
                    let front = step.ticket.in_turn(carry, |carry| carry.pass(&parts))?;
                    let mut texts = [&front, parts.middle.unwrap_or_default()]
                        .into_iter()
                        .filter(|text| !text.is_empty());
                    texts.try_for_each(|text| step.compute(&split, text, own))?;
                    self.flush_if_due(own)
                },
                None,
            )
            .map(drop)
    }

    fn add_column<'s>(
        &self,
        survey: &Survey<'s>,
        pipeline: &mut Pipeline<'_, Buffers>,
        column: Option<&str>,
    ) -> Result<()> {
        let columns = Columns { text: column, other: None };
        survey
            .scan(
                pipeline,
                None,
                |input: OpenInput<'s>| {
                    CellInput::open(self.engine, input, columns, self.most_bytes())
                },
                |step, input, chunk, Buffers { own, cells }| {
                    input.read(step, chunk, cells)?;
                    for Cells { bytes, offsets } in cells.iter().filter(|cells| cells.len() > 0) {
                        step.compute(&Values { offsets }, bytes, own)?;
                    }
                    self.flush_if_due(own)
                },
                None,
            )
            .map(drop)
    }
}

/// The counted strings of a job's inputs.
pub(super) struct Counted<'a> {
    job: &'a Count,
    unit: Unit,
    /// It is empty unless the lists are.
    held: StringCounts,
    lists: SortedLists<'a>,
    /// The bytes that rows may take.
    memory: usize,
}

impl Count {
    /// Reads the inputs.
    pub(super) fn counted_strings<'a>(
        &'a self,
        engine: &'a Engine,
        inputs: &Inputs,
    ) -> Result<Counted<'a>> {
        let (unit, split) = match self.by {
            Some(By::Line) => (Unit::Lines, Some(Split::Lines)),
            Some(By::Word) => (Unit::Words, Some(Split::Words)),
            _ => (Unit::Values, None),
        };
        let lists = SortedLists::new(engine, self.temp_dir.as_deref())?.into();
        let survey = inputs.survey(engine, Reading::Strings)?;
        let needs_letters = split == Some(Split::Words) || split.is_some() && self.ignore_case;
        let needs = Needs { utf8: needs_letters && inputs.kind.is_none(), ..Needs::default() };
        let mut pipeline = Pipeline::<Buffers>::new(engine, survey.size, needs)?;
        let tally =
            Tally::new(pipeline.threads(), self.ignore_case, TABLE_CHUNKS * pipeline.most_chunk());
        let counter = Counter { engine, tally, lists, memory: pipeline.spare_memory };
        engine.monitor().algorithm(ALGORITHM);
        match split {
            Some(split) => counter.add_text(&survey, &mut pipeline, split, needs),
            None => counter.add_column(&survey, &mut pipeline, inputs.column.as_deref()),
        }?;
        counter.flush(pipeline.into_states())?;
        let held = StringCounts::new(engine, counter.tally.take(), self.min_count, self.top);
        let lists = counter.lists.into_inner().expect("no thread has panicked");
        Ok(Counted { job: self, unit, held, lists, memory: counter.memory / 2 })
    }
}

impl Counted<'_> {
    /// Hands `take` the strings that are frequent enough, and gives the sum of all counts.
    fn read(&mut self, take: Take<'_>) -> Result<u64> {
        self.held.iter().try_for_each(|(string, count)| take(string, count))?;
        let mut total = self.held.total();
        self.lists.read(&mut |string, count| {
            total += count;
            if count >= self.job.min_count { take(string, count) } else { Ok(()) }
        })?;
        Ok(total)
    }

    /// All the rows, or those with the highest counts.
    pub(super) fn counts(mut self, inputs: &Inputs) -> Result<Counts<Vec<u8>>> {
        let mut kept = Selection::new(self.job.top, self.memory);
        let total =
            self.read(&mut |string, count| kept.push(count, string.len(), || string.to_vec()))?;
        Ok(Counts { unit: self.unit, rows: kept.into_rows(), total, inputs: inputs.clone() })
    }

    /// Writes the rows without holding them. Bars need the largest count first.
    pub(super) fn write(mut self, mut output: Output<'_>) -> Result<()> {
        let (mut total, mut largest, mut rows) = (1, 1, Rows::default());
        if output.chosen_format(Format::ROWS)? == Format::Table {
            total = self.read(&mut |_, count| {
                largest = largest.max(count);
                Ok(())
            })?;
        }
        let encoder = CountRows::begin(&mut output, self.unit, total, largest)?;
        self.read(&mut |string, count| encoder.add(&mut output, &mut rows, string, count))?;
        output.write_rows(&mut rows).and_then(|()| output.finish())
    }
}
