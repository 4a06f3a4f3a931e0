//! The base composition of each record, or of each of its windows.

use std::ops::Range;
use std::sync::Mutex;

use super::track::GcTrack;
use crate::count::{CLASSES, Composition, add};
use crate::engine::lock::lock;
use crate::engine::scan::Turns;
use crate::files::inputs::Inputs;
use crate::files::output::Output;
use crate::files::survey::Reading;
use crate::formats::chunk::{Chunk, Needs};
use crate::formats::cutter::Numbering;
use crate::formats::format::Format;
use crate::formats::input::OpenInput;
use crate::formats::pipeline::Pipeline;
use crate::formats::rows::{Cell, Field, Type};
use crate::option::{AS_FASTA, WINDOW};
use crate::{Alphabet, Engine, Error, Result};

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
    write(engine, inputs, None, None, &mut output).and_then(|()| output.finish())
}

/// The job that gives the [`composition`] of each window of each record, as `name start end A C G T N other gc`.
///
/// Windows follow each other from a record's start. Its last may be shorter, and an empty record has none.
///
/// ```
/// use lanework::files::{Inputs, Output, Source, Windows};
///
/// let (inputs, mut rows) = (Inputs::new([Source::bytes(">one\nGCATG\n")]), Vec::new());
/// Windows::new(4).run(&lanework::Engine::auto(), &inputs, Output::writer(&mut rows).header(false))?;
/// assert_eq!(rows, b"one\t0\t4\t1\t1\t1\t1\t0\t0\t0.5000\none\t4\t5\t0\t0\t1\t0\t0\t0\t1.0000\n");
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Windows {
    len: u64,
}

impl Windows {
    /// Of so many letters.
    pub fn new(len: u64) -> Self {
        Self { len }
    }

    /// Reads the inputs once, in bounded memory.
    ///
    /// # Errors
    /// When the length is 0, and as [`composition`].
    pub fn run(&self, engine: &Engine, inputs: &Inputs, mut output: Output<'_>) -> Result<()> {
        write(engine, inputs, Some(self.len), None, &mut output).and_then(|()| output.finish())
    }

    /// Also draws GC along the records in SVG, and replaces neither file unless both succeed.
    ///
    /// # Errors
    /// As [`Self::run`], and when both outputs are one file, or the chart's is an input or is named as another format.
    pub fn run_and_plot(
        &self,
        engine: &Engine,
        inputs: &Inputs,
        mut rows: Output<'_>,
        mut chart: Output<'_>,
    ) -> Result<()> {
        inputs.refuse_shard(true, "a chart")?;
        rows.to.check_distinct(&chart.to, "the rows and the chart")?;
        let (inputs, track) = (&inputs.clone().without(&chart), Mutex::default());
        chart.prepare(inputs).and(chart.check_name("svg"))?;
        write(engine, inputs, Some(self.len), Some(&track), &mut rows)?;
        chart.write(lock(&track).chart(self.len).as_bytes())?;
        rows.finish_with(Ok(()), chart)
    }
}

/// The part of a window, or of a whole record, that lies in a chunk.
struct Segment<'a> {
    name: &'a [u8],
    /// Its first letter in the chunk.
    first: usize,
    /// In the record, from the window's start on.
    place: Range<u64>,
    is_end: bool,
    /// Whether the line feed between two records follows it.
    is_before_feed: bool,
}

fn segments<'a>(chunk: &Chunk<'a>, window: u64) -> impl Iterator<Item = Segment<'a>> {
    let pieces = chunk.pieces().len();
    chunk.pieces().enumerate().flat_map(move |(index, piece)| {
        let (len, name) = (piece.record_len(), piece.name());
        let last = len.saturating_sub(1).max(piece.offset) / window;
        (piece.offset / window..=last).map(move |number| {
            let start = number * window;
            let end = len.min(start.saturating_add(window));
            Segment {
                name,
                first: piece.letters.start + start.saturating_sub(piece.offset) as usize,
                place: start..end,
                is_end: piece.is_end || end - start == window,
                is_before_feed: number == last && index + 1 < pieces,
            }
        })
    })
}

fn write(
    engine: &Engine,
    inputs: &Inputs,
    window: Option<u64>,
    track: Option<&Mutex<GcTrack>>,
    output: &mut Output<'_>,
) -> Result<()> {
    if window == Some(0) {
        return Err(Error::invalid(format!("{WINDOW} must be at least 1")));
    }
    let inputs = &inputs.for_job(engine, output)?;
    let format = output.chosen_format(Format::ROWS)?;
    let survey = inputs.survey(engine, Reading::Content)?;
    survey.require_records(true, &needs_records())?;
    engine.monitor().algorithm(Composition::ALGORITHM);
    let mut pipeline = Pipeline::<Buffers>::new(engine, survey.size, Needs::default())?;

    let place: &[_] = if window.is_some() { &["start", "end"] } else { &["length"] };
    let mut fields = vec![Field::text("name")];
    fields.extend(
        place.iter().chain(&["A", "C", "G", "T", "N", "other"]).map(|name| Field::number(name)),
    );
    fields.push(Field::new("gc", Type::Fraction));
    let (encoder, len) = (output.begin(format, fields)?, window.unwrap_or(u64::MAX));
    let begin = |input: &OpenInput<'_>| (input.alphabet == Alphabet::Dna, Turns::new([0; CLASSES]));
    survey.scan(
        &mut pipeline,
        Some(output),
        |input| Ok(input.narrowed(engine, None, Numbering::None)?.map(|own| own.with(begin))),
        |step, (is_dna, open), chunk, Buffers { offsets, counts }| {
            offsets.clear();
            offsets.extend(segments(chunk, len).map(|segment| segment.first as u64));
            offsets.push(chunk.letters.len() as u64);
            let kernel = Composition { offsets, case_sensitive: inputs.case_sensitive };
            step.compute(&kernel, chunk.letters, counts)?;

            let (counts, mut is_open) = (counts.as_chunks_mut::<CLASSES>().0, false);
            for (segment, row) in segments(chunk, len).zip(&mut *counts) {
                row[CLASSES - 1] -= u64::from(segment.is_before_feed);
                is_open = !segment.is_end;
            }
            step.ticket.in_turn(open, |open| {
                if let Some(first) = counts.first_mut() {
                    add(first, open);
                }
                *open = counts.last().copied().filter(|_| is_open).unwrap_or_default();
                Ok(())
            })?;

            let is_row =
                |own: &Segment<'_>| own.is_end && (window.is_none() || !own.place.is_empty());
            let rows = || segments(chunk, len).zip(&*counts).filter(|(segment, _)| is_row(segment));
            if let Some(track) = track {
                step.wait_for_earlier()?;
                let mut track = lock(track);
                rows().for_each(|(own, counts)| {
                    track.add(own.name, own.place, gc_of(counts, *is_dna))
                });
            }
            step.write_rows(rows(), |out, (Segment { name, place, .. }, counts)| {
                let (name, gc) = (Cell::Text(name), share(gc_of(counts, *is_dna)));
                let [start, end] = [place.start, place.end].map(Cell::Integer);
                let [a, c, g, t, n, other] = counts.map(Cell::Integer);
                match window {
                    Some(_) => encoder.row(out, [name, start, end, a, c, g, t, n, other, gc]),
                    None => encoder.row(out, [name, end, a, c, g, t, n, other, gc]),
                }
            })
        },
        None,
    )?;
    Ok(())
}

/// G+C and A+C+G+T. Protein has neither.
pub(super) fn gc_of(&[a, c, g, t, ..]: &[u64; CLASSES], is_dna: bool) -> [u64; 2] {
    if is_dna { [g + c, a + c + g + t] } else { [0; 2] }
}

pub(super) fn share([part, whole]: [u64; 2]) -> Cell<'static> {
    if whole == 0 { Cell::Missing } else { Cell::Fraction(part as f64 / whole as f64) }
}

pub(super) fn needs_records() -> String {
    format!("bases are counted in FASTA and FASTQ, and {AS_FASTA} reads it as such")
}
