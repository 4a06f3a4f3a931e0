//! The rows for runs of integers, and for the gaps between them.

use super::options::Runs;
use super::stretch::Stretch;
use crate::engine::scan::Turns;
use crate::files::inputs::Inputs;
use crate::files::output::Output;
use crate::files::survey::Survey;
use crate::formats::chunk::Next;
use crate::formats::format::Format;
use crate::formats::numbers::series::{Series, value};
use crate::formats::numbers::{NEEDS, Numbers};
use crate::formats::pipeline::Pipeline;
use crate::formats::rows::cell::{Field, Type};
use crate::formats::rows::encoder::{Encoder, Rows};
use crate::runs::Rule;
use crate::{Engine, Result};

const RUN_FIELDS: &[Field] = &[
    Field::number("first_index"),
    Field::number("last_index"),
    Field::new("first_value", Type::Value),
    Field::new("last_value", Type::Value),
    Field::number("length"),
];
const GAP_FIELDS: &[Field] =
    &[Field::new("first_missing", Type::Value), Field::new("last_missing", Type::Value)];

pub(super) fn format(output: &Output<'_>) -> Result<Format> {
    output.chosen_format(&[Format::ROWS, &[Format::Ranges]].concat())
}

pub(super) fn fields(job: &Runs) -> Vec<Field> {
    if job.gaps { GAP_FIELDS } else { RUN_FIELDS }.to_vec()
}

pub(super) fn write(
    job: &Runs,
    engine: &Engine,
    inputs: &Inputs,
    survey: Survey<'_>,
    output: &mut Output<'_>,
) -> Result<()> {
    let format = format(output)?;
    let mut pipeline = Pipeline::<(_, Vec<u64>)>::new(engine, survey.size, NEEDS)?;
    let input = survey
        .into_inputs()
        .next()
        .map(|input| inputs.numbers(engine, input?))
        .transpose()?
        .flatten();
    let encoder = &output.begin(format, fields(job))?;
    let Some(input) = input else { return Ok(()) };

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
                gap_row(encoder, out, [last, value_at(end)], job.min_length);
            } else if end - start >= least || start == 0 || Some(end) == last_end {
                let first =
                    if start == open_start { value(open_word, is_signed) } else { value_at(start) };
                run_row(encoder, out, [start, end], [first, last]);
            }
        })
    })
}

/// For the values from the index `start` up to `end`.
#[inline(always)]
pub(super) fn run_row(
    encoder: &Encoder,
    out: &mut Rows,
    [start, end]: [u64; 2],
    [first, last]: [i128; 2],
) {
    row(
        encoder,
        out,
        [first, last],
        [start.into(), (end - 1).into(), first, last, (end - start).into()],
    );
}

/// For what lies between two values, if that is enough.
#[inline(always)]
pub(super) fn gap_row(encoder: &Encoder, out: &mut Rows, [before, after]: [i128; 2], least: u64) {
    let missing = [before + 1, after - 1];
    if missing[1] - before >= least.into() {
        row(encoder, out, missing, missing);
    }
}

#[inline(always)]
fn row<const N: usize>(encoder: &Encoder, out: &mut Rows, range: [i128; 2], numbers: [i128; N]) {
    if encoder.format == Format::Ranges {
        encoder.range(&mut out.text, range)
    } else {
        encoder.numbers(out, numbers)
    }
}
