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

pub(super) fn write(
    job: &Runs,
    engine: &Engine,
    inputs: &Inputs,
    survey: Survey<'_>,
    output: &mut Output<'_>,
) -> Result<()> {
    let format = output.chosen_format(&[Format::ROWS, &[Format::Ranges]].concat())?;
    let mut pipeline = Pipeline::<(_, Vec<u64>)>::new(engine, survey.size, NEEDS)?;
    let input = survey
        .into_inputs()
        .next()
        .map(|input| inputs.numbers(engine, input?))
        .transpose()?
        .flatten();
    let fields = if job.gaps { GAP_FIELDS } else { RUN_FIELDS };
    let encoder = &output.begin(format, fields.to_vec())?;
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
                let missing = [last + 1, value_at(end) - 1];
                if missing[1] - last >= job.min_length.into() {
                    row(encoder, out, missing, missing);
                }
            } else if end - start >= least || start == 0 || Some(end) == last_end {
                let first =
                    if start == open_start { value(open_word, is_signed) } else { value_at(start) };
                row(
                    encoder,
                    out,
                    [first, last],
                    [start.into(), (end - 1).into(), first, last, (end - start).into()],
                );
            }
        })
    })
}

#[inline(always)]
fn row<const N: usize>(encoder: &Encoder, out: &mut Rows, range: [i128; 2], numbers: [i128; N]) {
    if encoder.format == Format::Ranges {
        encoder.range(&mut out.text, range)
    } else {
        encoder.numbers(out, numbers)
    }
}
