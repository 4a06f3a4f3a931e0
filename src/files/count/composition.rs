//! The base composition of each record.

use crate::count::{CLASSES, Composition, add};
use crate::engine::scan::Turns;
use crate::files::inputs::Inputs;
use crate::files::output::Output;
use crate::files::survey::Reading;
use crate::formats::chunk::{Needs, Next};
use crate::formats::cutter::Numbering;
use crate::formats::format::Format;
use crate::formats::input::OpenInput;
use crate::formats::pipeline::Pipeline;
use crate::formats::rows::{Cell, Encoder, Field, Rows, Type};
use crate::option::AS_FASTA;
use crate::{Alphabet, Engine, Result};

/// A thread's buffers.
#[derive(Default)]
struct Buffers {
    offsets: Vec<u64>,
    counts: Vec<u64>,
}

/// Writes `name length A C G T N other gc` for each record of inputs that hold sequences.
///
/// U counts as T. Where case matters, lower-case letters count as `other`. `gc` is
/// (G+C)/(A+C+G+T) to four places, and is missing for protein and when that is 0/0.
///
/// # Errors
/// As [`Count::run`](super::Count::run).
///
/// ```
/// use lanework::files::{Inputs, Output, Source, composition};
///
/// let (inputs, mut rows) = (Inputs::new([Source::bytes(">one\nGCuN-\n")]), Vec::new());
/// composition(&lanework::Engine::auto(), &inputs, Output::writer(&mut rows).header(false))?;
/// assert_eq!(rows, b"one\t5\t0\t1\t1\t1\t1\t1\t0.6667\n");
/// # Ok::<(), lanework::Error>(())
/// ```
pub fn composition(engine: &Engine, inputs: &Inputs, mut output: Output<'_>) -> Result<()> {
    let inputs = &inputs.for_job(engine, &mut output)?;
    let format = output.chosen_format(Format::ROWS)?;
    let survey = inputs.survey(engine, Reading::Content)?;
    survey.require_records(true, &needs_records())?;
    engine.monitor().algorithm(Composition::ALGORITHM);
    let mut pipeline = Pipeline::<Buffers>::new(engine, survey.size, Needs::default())?;

    let numbers = ["length", "A", "C", "G", "T", "N", "other"].map(Field::number);
    let encoder = output.begin(
        format,
        [Field::text("name")]
            .into_iter()
            .chain(numbers)
            .chain([Field::new("gc", Type::Fraction)])
            .collect(),
    )?;
    let begin = |input: &OpenInput<'_>| (input.alphabet == Alphabet::Dna, Turns::new([0; CLASSES]));
    survey.scan(
        &mut pipeline,
        Some(&mut output),
        |input| Ok(input.narrowed(engine, None, Numbering::None)?.map(|own| own.with(begin))),
        |step, (is_dna, open_record), chunk, Buffers { offsets, counts }| {
            offsets.clear();
            offsets.extend(chunk.pieces().map(|piece| piece.letters.start as u64));
            offsets.push(chunk.letters.len() as u64);
            let kernel = Composition { offsets, case_sensitive: inputs.case_sensitive };
            step.compute(&kernel, chunk.letters, counts)?;

            let counts = counts.as_chunks_mut::<CLASSES>().0;
            // Each but the last has counted the line feed that follows it.
            counts.iter_mut().rev().skip(1).for_each(|row| row[CLASSES - 1] -= 1);
            step.ticket.in_turn(open_record, |open| {
                if let Some(first) = counts.first_mut() {
                    add(first, open);
                }
                if let (Some(last), Next::More) = (counts.last(), chunk.next) {
                    *open = *last;
                }
                Ok(())
            })?;

            let ended = chunk.pieces().zip(counts.iter()).filter(|(piece, _)| piece.is_end);
            step.write_rows(ended, |out, (piece, counts)| {
                row(&encoder, out, piece.name(), counts, *is_dna)
            })
        },
        None,
    )?;
    output.finish()
}

fn row(encoder: &Encoder, out: &mut Rows, name: &[u8], counts: &[u64; CLASSES], is_dna: bool) {
    let [a, c, g, t, ..] = *counts;
    let length = Cell::Integer(counts.iter().sum());
    let gc = match a + c + g + t {
        bases @ 1.. if is_dna => Cell::Fraction((g + c) as f64 / bases as f64),
        _ => Cell::Missing,
    };
    let [a, c, g, t, n, other] = counts.map(Cell::Integer);
    encoder.row(out, [Cell::Text(name), length, a, c, g, t, n, other, gc]);
}

pub(super) fn needs_records() -> String {
    format!("bases are counted in FASTA and FASTQ, and {AS_FASTA} reads it as such")
}
