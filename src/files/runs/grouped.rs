//! The runs of each group in a table, whose rows may be interleaved.
//!
//! The threads parse their blocks side by side. In one turn, each numbers the groups of its rows, and in another it adds the values
//! to their open runs. The runs that end are then sorted by group. A job that sorts does so with the values instead.

use super::options::Runs;
use super::rows::RunRows;
use super::sorter::Sorter;
use super::tracker::{Run, Tracker};
use crate::count::strings::Table;
use crate::engine::map::map;
use crate::engine::memory::in_huge_pages;
use crate::engine::scan::Turns;
use crate::engine::simd::fetch;
use crate::files::inputs::Inputs;
use crate::files::output::Output;
use crate::files::survey::Reading;
use crate::formats::cells::{CellInput, Cells};
use crate::formats::chunk::Needs;
use crate::formats::column::Columns;
use crate::formats::fault::Fault;
use crate::formats::numbers::Notation;
use crate::formats::numbers::series::{Series, value};
use crate::formats::pipeline::Pipeline;
use crate::formats::rows::Rows;
use crate::option::MEMORY;
use crate::{Engine, Error, Result, Stage};

/// A run in words that sort it: its group, its indices, its values and its length.
type PackedRun = [u64; 6];
/// Twice its group, plus 1 unless it is negative; and then its word.
type PackedValue = [u64; 2];

/// The runs that a thread encodes at a time.
const ROWS_AT_ONCE: usize = 8 << 10;

fn packed(
    group: usize,
    Run { indices: [start, end], values: [first, last], length }: Run,
) -> PackedRun {
    [group as u64, start, end, first as u64, last as u64, length]
}

/// The rows of some cells, up to the first that has a fault.
#[derive(Default)]
struct Parsed {
    values: Vec<i128>,
    groups: Vec<usize>,
    fault: Option<Fault>,
}

impl Parsed {
    fn fill(&mut self, cells: &Cells, notation: Notation) {
        self.values.clear();
        self.fault = (0..cells.len() / 2).find_map(|row| match cells.get(2 * row).trim_ascii() {
            [] => Some("its value is empty".to_owned()),
            cell => notation.parse(cell, true).map(|value| self.values.push(value)).err(),
        });
    }
}

/// Records for a [`Sorter`]: those of the last turn, and those that a thread holds.
#[derive(Default)]
struct Records<T> {
    fresh: Vec<T>,
    held: Vec<T>,
}

#[derive(Default)]
struct Buffers {
    cells: [Cells; 2],
    parsed: [Parsed; 2],
    runs: Records<PackedRun>,
    values: Records<PackedValue>,
}

/// Gives each group a number, in the order of their first rows.
#[derive(Default)]
struct Names {
    /// One more than each number.
    numbers: Table,
}

impl Names {
    fn number(&mut self, cells: &Cells, Parsed { values, groups, .. }: &mut Parsed) {
        let (mut count, span) = (self.numbers.len() as u64, |row: usize| cells.span(2 * row + 1));
        groups.clear();
        self.numbers.visit(&cells.bytes, values.len(), span, |_, number| {
            if *number == 0 {
                count += 1;
                *number = count;
            }
            groups.push(*number as usize - 1);
        });
    }

    /// Each group will also have an open run, with room to grow, and a place in the list of names.
    fn check_size(&self, most: usize) -> Result<()> {
        let count = self.numbers.len();
        if self.numbers.bytes() + count * (2 * size_of::<Run>() + size_of::<&[u8]>()) <= most {
            return Ok(());
        }
        Err(Error::Memory {
            reason: format!("{count} groups or more must be held; raise {MEMORY}"),
        })
    }

    fn list(&self) -> Vec<&[u8]> {
        let mut names = vec![&[][..]; self.numbers.len()];
        self.numbers.iter().for_each(|(name, number)| names[number as usize - 1] = name);
        names
    }
}

/// What the rows so far have come to.
#[derive(Default)]
struct Groups {
    open: Vec<Run>,
    series: Series,
    rows: usize,
}

impl Groups {
    fn grow_to(&mut self, count: usize) {
        if self.open.capacity() < count {
            let mut open = in_huge_pages(Vec::with_capacity(2 * count));
            open.append(&mut self.open);
            self.open = open;
        }
        self.open.resize(count, Run::default());
    }

    /// Adds the rows of one part of a thread's cells. A fault comes with the place of its row among those.
    fn add(
        &mut self,
        job: &Runs,
        tracker: &Tracker,
        own: &mut Buffers,
        part: usize,
    ) -> Result<(), (usize, Fault)> {
        /// So many loads are under way at once.
        const AHEAD: usize = 16;

        let Parsed { values, groups, fault } = &mut own.parsed[part];
        for (row, (&value, &group)) in values.iter().zip(&*groups).enumerate() {
            let word = self.series.admit(value).map_err(|fault| (row, fault))?;
            if job.sort {
                own.values.fresh.push([2 * group as u64 + u64::from(value >= 0), word]);
                continue;
            }
            fetch(&self.open, groups[(row + AHEAD).min(groups.len() - 1)]);
            let open = &mut self.open[group];
            if job.gaps && open.length > 0 && value < open.values[1] {
                return Err((row, tracker.notation.falls(value, open.values[1])));
            }
            if let Some(run) = tracker.push(open, value) {
                own.runs.fresh.push(packed(group, run));
            }
        }
        fault
            .take()
            .map_or(Ok(()), |fault| Err((values.len(), fault)))
            .map(|()| self.rows += values.len())
    }
}

pub(super) fn write(
    job: &Runs,
    engine: &Engine,
    inputs: &Inputs,
    output: &mut Output<'_>,
) -> Result<()> {
    RunRows::format(job, output)?;
    let survey = inputs.survey(engine, Reading::Strings)?;
    let mut pipeline = Pipeline::<Buffers>::new(engine, survey.size, Needs::default())?;
    // One half is for the groups, and one for what is sorted.
    let (memory, folder) = (pipeline.spare_memory / 2, job.temp_dir.as_deref());
    let runs = Sorter::new(engine, folder, memory / pipeline.threads())?;
    let values = Sorter::new(engine, folder, memory / pipeline.threads())?;
    let columns = Columns { text: inputs.column.as_deref(), other: job.group_by.as_deref() };
    let opened = survey
        .into_inputs()
        .next()
        .map(|input| CellInput::open(engine, input?, columns, memory / 4));
    let Some((mut input, table)) = opened.transpose()?.flatten() else {
        return RunRows::begin(job, Notation::Integer, output).map(drop);
    };
    let sample = table.sample(engine, &mut input);
    let notation = if sample.len() > 0 { Notation::of(sample.get(0)) } else { Notation::Integer };
    let (tracker, source) = (Tracker::new(job, notation), input.source);

    let (names, groups) = (Turns::new(Names::default()), Turns::new(Groups::default()));
    pipeline.run_one(input, None, |step, chunk, own| {
        // A fault in the value of an earlier row is named first.
        let read = table.read(step, chunk, &mut own.cells);
        let parts = own.parsed.iter_mut().zip(&own.cells);
        engine.monitor().time(Stage::Reading, || {
            parts.for_each(|(parsed, cells)| parsed.fill(cells, tracker.notation))
        });
        let count = step.ticket.in_turn(&names, |names| {
            let parts = own.parsed.iter_mut().zip(&own.cells);
            engine.monitor().time(Stage::Kernel, || {
                parts.for_each(|(parsed, cells)| names.number(cells, parsed))
            });
            names.check_size(memory).map(|()| names.numbers.len())
        })?;
        step.ticket.in_turn(&groups, |groups| {
            groups.grow_to(count);
            let add = || {
                (0..2).try_for_each(|part| groups.add(job, &tracker, own, part)).map_err(
                    |(row, cause)| {
                        source.damage(format!("data row {}", groups.rows + row + 1), cause)
                    },
                )
            };
            step.schedule.without_gpu(chunk.block.len() as u64, add).and(read)
        })?;
        runs.add(&mut own.runs.held, &mut own.runs.fresh)?;
        values.add(&mut own.values.held, &mut own.values.fresh)
    })?;

    let (names, groups) = (names.into_inner(), groups.into_inner());
    let (mut held_runs, held_values): (Vec<_>, _) =
        pipeline.into_states().into_iter().map(|own| (own.runs.held, own.values.held)).unzip();
    let (encoder, is_signed) = (RunRows::begin(job, notation, output)?, groups.series.is_signed());
    let mut writer = Writer { engine, tracker, encoder, names: names.list(), is_signed, output };
    if job.sort {
        return writer.write_runs_of(values, held_values);
    }
    let last =
        groups.open.iter().enumerate().filter_map(|(group, &open)| writer.last_run(group, open));
    held_runs.push(last.collect());
    runs.read(held_runs, |runs| writer.write(runs))
}

struct Writer<'a, 'o> {
    engine: &'a Engine,
    tracker: Tracker,
    encoder: RunRows,
    names: Vec<&'a [u8]>,
    is_signed: bool,
    output: &'a mut Output<'o>,
}

impl Writer<'_, '_> {
    fn last_run(&self, group: usize, open: Run) -> Option<PackedRun> {
        self.tracker.finish(open).map(|run| packed(group, run))
    }

    fn write(&mut self, runs: &[PackedRun]) -> Result<()> {
        let Self { engine, encoder, names, is_signed, output, .. } = self;
        let encode = |runs: &[PackedRun]| {
            let mut rows = Rows::default();
            for &[group, start, end, first, last, length] in runs {
                let values = [first, last].map(|word| value(word, *is_signed));
                encoder.row_of(
                    &mut rows,
                    names[group as usize],
                    &Run { indices: [start, end], values, length },
                );
            }
            engine.monitor().check().map(|()| rows)
        };
        map(engine, engine.threads(), runs.chunks(ROWS_AT_ONCE), encode, |mut rows| {
            output.write_rows(&mut rows)
        })
    }

    /// Finds the runs in the values, once those are sorted.
    fn write_runs_of(&mut self, values: Sorter<'_, 2>, held: Vec<Vec<PackedValue>>) -> Result<()> {
        let (mut group, mut open, mut ended) = (0, Run::default(), Vec::new());
        values.read(held, |values| {
            for &[key, word] in values {
                if key as usize / 2 != group {
                    ended.extend(self.last_run(group, std::mem::take(&mut open)));
                    group = key as usize / 2;
                }
                ended.extend(
                    self.tracker
                        .push(&mut open, value(word, self.is_signed))
                        .map(|run| packed(group, run)),
                );
            }
            self.write(&ended).map(|()| ended.clear())
        })?;
        self.write(self.last_run(group, open).as_slice())
    }
}
