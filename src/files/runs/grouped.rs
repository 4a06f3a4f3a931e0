//! The runs of each group in a table, whose rows may be interleaved.
//!
//! The runs that end are sorted by group, and written once the input has. A job that sorts does so with the values instead.

use super::batch::Parsed;
use super::groups::{Finished, Groups};
use super::options::Runs;
use super::partition::{Names, PARTITIONS, PackedRun, PackedValue, packed};
use super::rows::RunRows;
use super::sorter::{PIECE, Sorter};
use super::tracker::{Run, Tracker};
use crate::engine::map::map;
use crate::engine::scan::Turns;
use crate::files::inputs::Inputs;
use crate::files::output::Output;
use crate::files::survey::Reading;
use crate::formats::cells::CellInput;
use crate::formats::chunk::Needs;
use crate::formats::column::Columns;
use crate::formats::numbers::Notation;
use crate::formats::numbers::series::value;
use crate::formats::pipeline::Pipeline;
use crate::formats::rows::Rows;
use crate::{Engine, Result};

pub(super) fn write(
    job: &Runs,
    engine: &Engine,
    inputs: &Inputs,
    output: &mut Output<'_>,
) -> Result<()> {
    RunRows::format(job, output)?;
    let survey = inputs.survey(engine, Reading::Strings)?;
    let mut pipeline = Pipeline::<Parsed>::new(engine, survey.size, Needs::default())?;
    // One half is for the groups, and one for what is sorted.
    let memory = pipeline.spare_memory / 2;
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
    let (tracker, source) = (&Tracker::new(job, notation), input.source);

    let groups = Turns::new(Groups::new(job, engine, source, tracker, memory)?);
    let scanned = pipeline.run_one(input, None, |step, chunk, own| {
        let read = table.read(step, chunk, &mut own.cells);
        step.schedule.without_gpu(chunk.block.len() as u64, || {
            own.fill(notation, PARTITIONS);
            Ok(())
        })?;
        step.ticket.in_turn(&groups, |groups| groups.add(own).and(read))
    });
    let mut groups = groups.into_inner();
    // A fault in an earlier row is named first.
    groups.round(None).and(scanned)?;
    tracker.note_falls(engine);

    let Finished { names, is_signed, runs, held_runs, values, held_values } = groups.finish();
    let rows =
        GroupRows { engine, encoder: RunRows::begin(job, notation, output)?, names, is_signed };
    if job.sort {
        return rows.write_runs_of(tracker, values, held_values, output);
    }
    runs.read(held_runs, |runs| rows.encode(&runs), |mut rows| output.write_rows(&mut rows))
}

struct GroupRows<'a> {
    engine: &'a Engine,
    encoder: RunRows,
    names: Names,
    is_signed: bool,
}

impl GroupRows<'_> {
    fn encode(&self, runs: &[PackedRun]) -> Result<Rows> {
        let mut rows = Rows::default();
        for runs in runs.chunk_by(|one, next| one[0] == next[0]) {
            let name = self.names.of(runs[0][0]);
            for &[group, start, end, first, last, length] in runs {
                let values = [first, last].map(|word| value(word, self.is_signed));
                self.encoder.row_of(
                    &mut rows,
                    name,
                    &Run { group, indices: [start, end], values, length },
                );
            }
        }
        self.engine.monitor().check().map(|()| rows)
    }

    /// Finds the runs in the values, once those are sorted.
    fn write_runs_of(
        &self,
        tracker: &Tracker,
        values: Sorter<'_, 2>,
        held: Vec<Vec<PackedValue>>,
        output: &mut Output<'_>,
    ) -> Result<()> {
        let (mut open, mut ended, threads) = (Run::default(), Vec::new(), self.engine.threads());
        let mut write = |runs: &mut Vec<PackedRun>| {
            let write = |mut rows| output.write_rows(&mut rows);
            map(self.engine, threads, runs.chunks(PIECE), |runs| self.encode(runs), write)
                .map(|()| runs.clear())
        };
        values.read(held, Ok, |values| {
            for [key, word] in values {
                if key / 2 != open.group {
                    let next = Run { group: key / 2, ..Run::default() };
                    ended.extend(tracker.finish(std::mem::replace(&mut open, next)).map(packed));
                }
                ended.extend(tracker.push(&mut open, value(word, self.is_signed)).map(packed));
            }
            if ended.len() < threads * PIECE { Ok(()) } else { write(&mut ended) }
        })?;
        ended.extend(tracker.finish(open).map(packed));
        write(&mut ended)
    }
}
