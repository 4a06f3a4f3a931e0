//! Runs and gaps among the different values of an input, which a count puts in order.

use super::integers::{fields, format, gap_row, run_row};
use super::options::Runs;
use crate::files::count::Count;
use crate::files::inputs::Inputs;
use crate::files::output::Output;
use crate::formats::rows::encoder::{Encoder, Rows};
use crate::{Engine, Result};

/// The run that the values so far end in.
#[derive(Clone, Copy)]
struct Run {
    indices: [u64; 2],
    values: [i128; 2],
}

pub(super) fn write(
    job: &Runs,
    engine: &Engine,
    inputs: &Inputs,
    output: &mut Output<'_>,
) -> Result<()> {
    let (format, steps) = (format(output)?, job.step.clone().unwrap_or_default().steps);
    let (mut begun, mut open, mut rows) = (None, None::<Run>, Rows::default());
    let close = |encoder: &Encoder,
                 rows: &mut Rows,
                 Run { indices, values },
                 next: Option<i128>| match next {
        Some(next) if job.gaps => gap_row(encoder, rows, [values[1], next], job.min_length),
        _ if !job.gaps && indices[1] - indices[0] >= job.min_length => {
            run_row(encoder, rows, indices, values)
        }
        _ => {}
    };
    let sort = Count { temp_dir: job.temp_dir.clone(), ..Count::new() };
    sort.each_integer(engine, inputs, |values| {
        // Nothing is written for an input that turns out to be damaged.
        let encoder = match &begun {
            Some(encoder) => encoder,
            None => begun.insert(output.begin(format, fields(job))?),
        };
        for &value in values {
            match &mut open {
                Some(run) if steps.contains(&(value - run.values[1])) => {
                    (run.indices[1], run.values[1]) = (run.indices[1] + 1, value);
                }
                _ => {
                    let start = open.map_or(0, |run| run.indices[1]);
                    let ended =
                        open.replace(Run { indices: [start, start + 1], values: [value; 2] });
                    ended.into_iter().for_each(|run| close(encoder, &mut rows, run, Some(value)));
                }
            }
        }
        output.write_rows(&mut rows)
    })?;
    let encoder = begun.map_or_else(|| output.begin(format, fields(job)), Ok)?;
    open.into_iter().for_each(|run| close(&encoder, &mut rows, run, None));
    output.write_rows(&mut rows)
}
