//! A row of figures for each file of sequences.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use super::composition::{gc_of, needs_records, share};
use super::qualities::Qualities;
use crate::count::{CLASSES, Composition, add};
use crate::engine::lock::lock;
use crate::engine::scan::Turns;
use crate::files::inputs::Inputs;
use crate::files::output::Output;
use crate::files::survey::Reading;
use crate::formats::chunk::{Chunk, Needs, Next};
use crate::formats::format::Format;
use crate::formats::input::OpenInput;
use crate::formats::kind::Kind;
use crate::formats::pipeline::{Pipeline, Step};
use crate::formats::rows::{Cell, Field, Rows, Type};
use crate::formats::sam::record::Form;
use crate::io::source::Source;
use crate::option::MEMORY;
use crate::{Alphabet, Engine, Error, Result};

/// What is known of one file.
#[derive(Default)]
struct Totals {
    /// The records of each length.
    lengths: BTreeMap<u64, u64>,
    gc: [u64; 2],
    qualities: Qualities,
    /// Of reads, the record in which the last chunk ended.
    open: Vec<u8>,
}

/// What is left of that when the file has ended.
#[derive(Default)]
struct Figures {
    records: u64,
    letters: u64,
    min: u64,
    max: u64,
    n50: u64,
    gc: [u64; 2],
    /// Of reads, those that reach 20 and 30.
    qualities: Option<[[u64; 2]; 2]>,
}

/// An input that is being read.
struct Summed<'a> {
    source: &'a Source,
    kind: Kind,
    is_dna: bool,
    totals: Turns<Totals>,
}

/// A thread's buffers.
#[derive(Default)]
struct Buffers {
    counts: Vec<u64>,
    lengths: Vec<u64>,
    qualities: Vec<u8>,
}

/// Writes `file records letters min mean max n50 gc` for each input of sequences, and `q20 q30` if any holds reads.
///
/// `n50` is the greatest length for which the records that are at least as long have half of the letters. `gc` is as in
/// [`composition`](super::composition()), and the last two are the shares of the qualities that reach 20 and 30.
///
/// # Errors
/// As [`Count::run`](super::Count::run), and for a shard.
///
/// ```
/// use lanework::files::{Inputs, Output, Source, summary};
///
/// let (inputs, mut rows) = (Inputs::new([Source::bytes(">a\nGCA\n>b\nT\n")]), Vec::new());
/// summary(&lanework::Engine::auto(), &inputs, Output::writer(&mut rows).header(false))?;
/// assert_eq!(rows, b"-\t2\t4\t1\t2.0000\t3\t3\t0.5000\n");
/// # Ok::<(), lanework::Error>(())
/// ```
pub fn summary(engine: &Engine, inputs: &Inputs, mut output: Output<'_>) -> Result<()> {
    inputs.refuse_shard(true, "a summary")?;
    let inputs = &inputs.for_job(engine, &mut output)?;
    let format = output.chosen_format(Format::ROWS)?;
    let survey = inputs.survey(engine, Reading::Sequences)?;
    survey.require_records(true, &needs_records())?;
    engine.monitor().algorithm(Composition::ALGORITHM);
    let mut pipeline = Pipeline::<Buffers>::new(engine, survey.size, Needs::default())?;

    let (ended, most_held) = (Mutex::new(HashMap::new()), pipeline.spare_memory);
    survey.scan(
        &mut pipeline,
        None,
        |input| Ok(Some(input.with(Summed::new))),
        |step, input, chunk, buffers| {
            let figures = input.add(step, chunk, (inputs.case_sensitive, most_held), buffers)?;
            lock(&ended).extend(figures.map(|figures| (input.source.address(), figures)));
            Ok(())
        },
        None,
    )?;
    let mut ended = lock(&ended);
    ended
        .extend(survey.empty_sources().iter().map(|source| (source.address(), Figures::default())));

    let (number, fraction) = (Field::number, |name| Field::new(name, Type::Fraction));
    let mut fields = vec![Field::text("file"), number("records"), number("letters"), number("min")];
    fields.extend([fraction("mean"), number("max"), number("n50"), fraction("gc")]);
    if ended.values().any(|own| own.qualities.is_some()) {
        fields.extend(["q20", "q30"].map(fraction));
    }
    let (encoder, mut rows) = (output.begin(format, fields)?, Rows::default());
    for source in survey.sources() {
        let Some(own) = ended.get(&source.address()) else { continue };
        let [records, letters, min, max, n50] =
            [own.records, own.letters, own.min, own.max, own.n50].map(Cell::Integer);
        let ([mean, gc], [q20, q30]) = (
            [[own.letters, own.records], own.gc].map(share),
            own.qualities.unwrap_or_default().map(share),
        );
        encoder.row(
            &mut rows,
            [Cell::Text(source.label()), records, letters, min, mean, max, n50, gc, q20, q30],
        );
    }
    output.write_rows(&mut rows).and_then(|()| output.finish())
}

impl<'a> Summed<'a> {
    fn new(&OpenInput { source, kind, alphabet, .. }: &OpenInput<'a>) -> Self {
        Self {
            source,
            kind,
            is_dna: alphabet == Alphabet::Dna,
            totals: Turns::new(Totals::default()),
        }
    }

    fn has_reads(&self) -> bool {
        self.kind == Kind::Fastq || Form::of(self.kind).is_some()
    }

    /// Takes a chunk, and gives the file's figures if that is its last.
    fn add(
        &self,
        step: &Step<'_>,
        chunk: &Chunk<'_>,
        (case_sensitive, most_held): (bool, usize),
        Buffers { counts, lengths, qualities: room }: &mut Buffers,
    ) -> Result<Option<Figures>> {
        let offsets = &[0, chunk.letters.len() as u64];
        step.compute(&Composition { offsets, case_sensitive }, chunk.letters, counts)?;
        let gc = gc_of(&counts.as_chunks::<CLASSES>().0[0], self.is_dna);
        let ended = || chunk.pieces().filter(|piece| piece.is_end);
        lengths.clear();
        lengths.extend(ended().map(|piece| piece.record_len()));
        lengths.sort_unstable();

        let (engine, form) = (step.schedule.engine(), Form::of(self.kind));
        let fault =
            |cause| Error::invalid(format!("{}: a read is damaged: {cause}", self.source.name()));
        // The first piece may go on from the chunk before.
        let whole = ended().skip(1).take_while(|_| self.has_reads());
        let whole =
            Vec::from_iter(whole.map(|piece| (&chunk.block[piece.source], piece.letters.len())));
        let qualities =
            Qualities::of(engine.level(), form, whole.iter().copied(), room).map_err(fault)?;

        step.ticket.in_turn(&self.totals, |totals| {
            for equal in lengths.chunk_by(u64::eq) {
                *totals.lengths.entry(equal[0]).or_default() += equal.len() as u64;
            }
            add(&mut totals.gc, &gc);
            add(&mut totals.qualities.0, &qualities.0);
            let mut pieces = chunk.pieces();
            let ends = [pieces.next(), pieces.next_back().filter(|last| !last.is_end)];
            for piece in ends.into_iter().flatten().filter(|_| self.has_reads()) {
                totals.open.extend_from_slice(&chunk.block[piece.source.clone()]);
                if piece.is_end {
                    let record = std::iter::once((&totals.open[..], piece.record_len() as usize));
                    let own = Qualities::of(engine.level(), form, record, room).map_err(fault)?;
                    add(&mut totals.qualities.0, &own.0);
                    totals.open.clear();
                }
            }
            if totals.open.len() > most_held {
                let reason = format!(
                    "{}: a read must be held whole, and one needs a larger {MEMORY}",
                    self.source.name()
                );
                return Err(Error::Memory { reason });
            }
            Ok((chunk.next == Next::End).then(|| self.figures(engine, totals)))
        })
    }

    fn figures(&self, engine: &Engine, Totals { lengths, gc, qualities, .. }: &Totals) -> Figures {
        let (letters, mut longer) = (lengths.iter().map(|(len, count)| len * count).sum(), 0);
        let has_half = |&(len, count): &(&u64, &u64)| {
            longer += len * count;
            2 * longer >= letters
        };
        let [min, max, n50] = [
            lengths.first_key_value(),
            lengths.last_key_value(),
            lengths.iter().rev().find(has_half),
        ]
        .map(|entry| entry.map_or(0, |(&len, _)| len));
        let are_old = self.kind == Kind::Fastq && qualities.look_old();
        if are_old {
            engine
                .monitor()
                .note(&format!("the qualities of {} are read as Phred+64", self.source.name()));
        }
        let qualities = self.has_reads().then(|| qualities.shares(are_old));
        Figures { records: lengths.values().sum(), letters, min, max, n50, gc: *gc, qualities }
    }
}
