//! Runs and gaps in the integers or the dates of an input, as they come.

use super::options::Runs;
use super::rows::RunRows;
use super::stretch::Stretch;
use super::tracker::{Run, Tracker};
use crate::engine::scan::Turns;
use crate::files::inputs::Inputs;
use crate::files::output::Output;
use crate::files::survey::Survey;
use crate::formats::chunk::Next;
use crate::formats::numbers::series::{Series, value};
use crate::formats::numbers::{NEEDS, Notation, NumberInput, Numbers};
use crate::formats::pipeline::Pipeline;
use crate::runs::Rule;
use crate::{Engine, Result};

pub(super) fn write(
    job: &Runs,
    engine: &Engine,
    inputs: &Inputs,
    survey: Survey<'_>,
    output: &mut Output<'_>,
) -> Result<()> {
    RunRows::format(job, output)?;
    let mut pipeline = Pipeline::<(_, Vec<u64>)>::new(engine, survey.size, NEEDS)?;
    let input = survey
        .into_inputs()
        .next()
        .map(|input| inputs.numbers(engine, input?))
        .transpose()?
        .flatten();
    let input = input.map(NumberInput::or_dates);
    let notation = input.as_ref().map_or(Notation::Integer, |input| input.notation);
    inputs.refuse_shard(notation == Notation::Date, "a search for runs of dates")?;
    let encoder = &RunRows::begin(job, notation, output)?;
    let Some(input) = input else { return Ok(()) };
    if notation == Notation::Date {
        return write_dates(job, engine, input, &mut pipeline, encoder, output);
    }

    let (steps, least) = match job.gaps {
        true => (0..=1, 1),
        false => (job.step.clone().unwrap_or_default().steps, job.min_length),
    };
    let keeps_edges = inputs.shard.is_some();
    let open = Turns::new((0, 0));
    input.read(&mut pipeline, Some(output), &mut Series::new(job.gaps), |step, numbers, marks| {
        let Numbers { words, repeats, position, is_signed, next } = *numbers;
        // No gap follows the last value.
        let stretch = Stretch {
            values: words,
            repeats,
            position,
            next: if job.gaps { Next::More } else { next },
        };
        match is_signed {
            true => {
                step.compute(&Rule::<i64>::steps(steps.clone()), bytemuck::cast_slice(words), marks)
            }
            false => {
                step.compute(&Rule::<u64>::steps(steps.clone()), bytemuck::cast_slice(words), marks)
            }
        }?;
        let ((open_start, open_word), runs) =
            stretch.runs(step, if keeps_edges { 1 } else { least }, &open, marks)?;
        let last_end = (next == Next::End).then_some(position + words.len() as u64);

        let value_at = move |index: u64| value(words[(index - position) as usize], is_signed);
        step.write_rows(runs, move |out, [start, end]| {
            let last = value_at(end - 1);
            if job.gaps {
                let values = [last + 1, value_at(end) - 1];
                if values[1] - last >= job.min_length.into() {
                    encoder.row(out, &Run { values, ..Run::default() });
                }
            } else if end - start >= least || start == 0 || Some(end) == last_end {
                let first =
                    if start == open_start { value(open_word, is_signed) } else { value_at(start) };
                encoder.row(
                    out,
                    &Run {
                        indices: [start, end],
                        values: [first, last],
                        length: end - start,
                        group: 0,
                    },
                );
            }
        })
    })
}

/// A repeated day does not add to a run's length, so that cannot be told from its bounds.
fn write_dates(
    job: &Runs,
    engine: &Engine,
    input: NumberInput<'_>,
    pipeline: &mut Pipeline<'_, (Vec<u64>, Vec<u64>)>,
    encoder: &RunRows,
    output: &mut Output<'_>,
) -> Result<()> {
    let (tracker, open) = (Tracker::new(job, Notation::Date), Turns::new(Run::default()));
    input.read(pipeline, Some(output), &mut Series::new(job.gaps), |step, numbers, _| {
        let days = numbers.words[numbers.repeats.into()..].iter().map(|&word| value(word, true));
        let runs = step.ticket.in_turn(&open, |open| {
            step.schedule.without_gpu(size_of_val(numbers.words) as u64, || {
                let mut runs = Vec::from_iter(days.filter_map(|day| tracker.push(open, day)));
                runs.extend(tracker.finish(*open).filter(|_| numbers.next == Next::End));
                Ok(runs)
            })
        })?;
        step.write_rows(runs, |out, run| encoder.row(out, &run))
    })?;
    tracker.note_falls(engine);
    Ok(())
}
