//! The rows for runs of one letter.

use super::options::Runs;
use super::stretch::Stretch;
use crate::engine::scan::Turns;
use crate::files::inputs::Inputs;
use crate::files::output::Output;
use crate::files::survey::Survey;
use crate::formats::chunk::Needs;
use crate::formats::cutter::Numbering;
use crate::formats::format::Format;
use crate::formats::pipeline::Pipeline;
use crate::formats::rows::cell::{Cell, Field};
use crate::formats::unit::Unit;
use crate::runs::Rule;
use crate::{Engine, Result};

const FIELDS: [Field; 4] =
    [Field::text("name"), Field::number("start"), Field::number("end"), Field::text("symbol")];

pub(super) fn write(
    job: &Runs,
    engine: &Engine,
    inputs: &Inputs,
    survey: Survey<'_>,
    output: &mut Output<'_>,
) -> Result<()> {
    let format = output.chosen_format(&[Format::ROWS, &[Format::Bed]].concat())?;
    let needs = Needs { overlap: 1, ..Needs::default() };
    let mut pipeline = Pipeline::<Vec<u64>>::new(engine, survey.size, needs)?;
    let encoder = output.begin(format, FIELDS.to_vec())?;
    let Some(input) = survey.into_inputs().next().transpose()? else { return Ok(()) };
    let Some(input) = input.narrowed(engine, Some(Unit::Run), Numbering::Bytes)? else {
        return Ok(());
    };

    let (has_records, label) = (input.parser.is_some(), input.source.label());
    let rule = Rule::letters(job.of, inputs.case_sensitive || !has_records);
    let open = Turns::new((0, 0));
    pipeline.run_one(input, Some(output), |step, chunk, marks| {
        let (letters, position) = (chunk.letters, chunk.position);
        step.compute(&rule, letters, marks)?;
        let stretch =
            Stretch { values: letters, repeats: chunk.repeated > 0, position, next: chunk.next };
        let (_, runs) = stretch.runs(step, job.min_length, &open, marks)?;

        // The record of the last run: its name, its end, and what turns a position into its offset.
        let (mut pieces, mut name, mut record_end, mut shift) = (chunk.pieces(), label, 0, 0);
        step.write_rows(runs, |out, [start, end]| {
            let letter = letters[(end - 1 - position) as usize];
            if !rule.wants(letter) || (has_records && letter == b'\n') {
                return;
            }
            if end > record_end
                && let Some(piece) = pieces.find(|piece| end <= position + piece.letters.end as u64)
            {
                name = if has_records { piece.name() } else { label };
                record_end = position + piece.letters.end as u64;
                shift = piece.offset.wrapping_sub(position + piece.letters.start as u64);
            }
            let [start, end] = [start, end].map(|at| Cell::Integer(at.wrapping_add(shift)));
            encoder.row(out, [Cell::Text(name), start, end, Cell::Text(&[rule.symbol(letter)])]);
        })
    })
}
