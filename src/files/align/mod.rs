//! Edit distances and alignments of the sequences in files.
//!
//! One thread gathers `records` into batches, as their `pairing` asks. Meanwhile the engine's
//! threads compare the earlier ones and encode their results, which `run` writes in order.

mod batch;
mod options;
mod pairing;
mod run;
#[cfg(test)]
mod tests;

use std::sync::mpsc;

pub use options::{Compare, Pairing};

use super::inputs::Inputs;
use super::output::Output;
use super::survey::Reading;
use crate::align::{Aligner, Alignment, Found, Meter};
use crate::formats::alignments::{Aligned, MAF_HEADER, sam, view};
use crate::formats::format::Format;
use crate::formats::record_reader::{Layout, RecordReader, Wants};
use crate::formats::rows::cell::{Cell, Field};
use crate::formats::rows::encoder::{Encoder, Rows};
use crate::option::ALPHABET;
use crate::{Alphabet, Engine, Error, Result, Stage, Strands};
use batch::{Batch, Sizes, Spares};
use pairing::Plan;
use run::{Outcome, Run, Stream};

impl Compare {
    /// Writes `target query distance` for each pair, as TSV unless the output says otherwise.
    ///
    /// # Errors
    /// When an input is missing or damaged, the sequences do not pair off or outgrow the engine's
    /// memory, the options disagree, the output fails, a GPU that was asked for fails, or the job
    /// is cancelled.
    pub fn distances(
        &self,
        engine: &Engine,
        inputs: &Inputs,
        mut output: Output<'_>,
    ) -> Result<()> {
        output.prepare(inputs)?;
        let format = output.chosen_format(Format::ROWS)?;
        self.run(engine, inputs, None, |run, stream| {
            let encoder = &output.begin(format, self.fields(&[]))?;
            run.write(
                stream,
                |batches, schedule, report| batches.distances(schedule, report),
                &mut output,
                |out, batch, outcome| {
                    if let Outcome::Found(found) = outcome {
                        row(encoder, out, batch, found, []);
                    }
                    Ok(())
                },
            )
        })?;
        output.finish()
    }

    /// Writes each pair's alignment, as PAF unless the output says otherwise. A table shows the
    /// letters in blocks, and TSV has `target query distance start end cigar`. In SAM, a query with
    /// no alignment has an unmapped record.
    ///
    /// # Errors
    /// As [`Self::distances`], and for a sequence or a name that MAF or SAM cannot hold.
    pub fn alignments(
        &self,
        engine: &Engine,
        inputs: &Inputs,
        mut output: Output<'_>,
    ) -> Result<()> {
        use Format::*;

        output.prepare(inputs)?;
        let format = output.chosen_format(&[Paf, Maf, Sam, Tsv, Csv, Jsonl, Table])?;
        inputs.refuse_shard(format == Sam, "SAM, whose header lists every target,")?;
        self.run(engine, inputs, Some(format), |run, stream| {
            let encoder = &match format {
                Tsv | Csv | Jsonl => {
                    let more = [Field::number("start"), Field::number("end"), Field::text("cigar")];
                    output.begin(format, self.fields(&more))?
                }
                Maf => output.begin_blocks(format, MAF_HEADER)?,
                Sam => output
                    .begin_blocks(format, &sam::header(&stream.first.targets, run.alphabet)?)?,
                _ => output.begin_blocks(format, &[])?,
            };
            run.write(
                stream,
                |batches, schedule, report| batches.alignments(schedule, report),
                &mut output,
                |out, batch, outcome| {
                    let alignment: &Alignment = match outcome {
                        Outcome::Found(alignment) => alignment,
                        Outcome::Unmatched(query) => {
                            return sam::unmapped(batch.queries.get(query), &mut out.text);
                        }
                    };
                    let pair = Aligned {
                        alignment,
                        target: batch.targets.get(alignment.target() as usize),
                        query: batch.queries.get(alignment.query() as usize),
                        alphabet: run.alphabet,
                        extended_cigar: self.eqx,
                    };
                    match format {
                        Paf => pair.paf(&mut out.text),
                        Maf => pair.maf(&mut out.text)?,
                        Sam => sam::record(&pair, &mut out.text)?,
                        Table => view::blocks(&pair, encoder, &mut out.text),
                        _ => {
                            let mut cigar = Vec::new();
                            pair.cigar(&mut cigar, u64::MAX);
                            let span = [alignment.start(), alignment.end()].map(Cell::Integer);
                            row(
                                encoder,
                                out,
                                batch,
                                &alignment.found,
                                [span[0], span[1], Cell::Text(&cigar)],
                            );
                        }
                    }
                    Ok(())
                },
            )
        })?;
        output.finish()
    }

    fn fields(&self, more: &[Field]) -> Vec<Field> {
        let first = [Field::text("target"), Field::text("query"), Field::number("distance")];
        [&first, more, self.reversed().map(|_| Field::text("strand")).as_slice()].concat()
    }

    /// Opens the inputs, and gives `take` their batches. `format` is that of the alignments, if
    /// they are wanted.
    fn run(
        &self,
        engine: &Engine,
        inputs: &Inputs,
        format: Option<Format>,
        take: impl FnOnce(&Run<'_>, Stream) -> Result<()>,
    ) -> Result<()> {
        let survey = inputs.survey(engine, Reading::Sequences)?;
        let schedule = &self.algorithm.schedule(engine)?;
        let meter = Meter::new(schedule, survey.size.filter(|_| inputs.shard.is_none()));
        let is_sam = format == Some(Format::Sam);
        let (shard, is_alone) = (inputs.shard, inputs.sources.len() == 1);
        let wants = Wants { shard, alphabet: inputs.alphabet, is_alone, qualities: is_sam };
        let open = |input| RecordReader::new(schedule, input?, wants);
        let mut readers: Vec<RecordReader<'_>> =
            survey.into_all_inputs().map::<Result<_>, _>(open).collect::<Result<_>>()?;

        let alphabet = common_alphabet(engine, &readers);
        let notes_lengths =
            self.mode.is_none() && readers.iter().any(|one| one.layout == Layout::Headers);
        let (spares, sizes) = (&Spares::default(), Sizes::new(schedule, self.algorithm));
        let run = Run {
            top: self.top,
            spares,
            window: sizes.window,
            schedule,
            aligner: self.aligner(inputs, alphabet)?,
            alphabet,
            notes_lengths,
            lists_queries: is_sam,
            meter,
        };
        let plan = Plan {
            pairing: self.pairing,
            sizes,
            spares,
            ranks_targets: self.top.is_some() || format == Some(Format::Paf),
            lists_targets: is_sam,
        };

        std::thread::scope(|scope| {
            let (sender, batches) = mpsc::sync_channel(0);
            let read = move || {
                let mut done = 0;
                let outcome = plan.read(&mut readers, &mut |mut batch| {
                    batch.bytes.start = std::mem::replace(&mut done, batch.bytes.end);
                    sender.send(Ok(batch)).is_ok()
                });
                _ = outcome.map_err(|error| sender.send(Err(error)));
            };
            let failure = |cause| Error::Io { name: "the thread that reads".to_owned(), cause };
            std::thread::Builder::new().spawn_scoped(scope, read).map_err(failure)?;
            let first = engine.monitor().wait_for(Stage::Reading, || batches.recv());
            first.map_or(Ok(()), |first| take(&run, Stream { first: first?, rest: batches }))
        })
    }

    fn aligner(&self, inputs: &Inputs, alphabet: Alphabet) -> Result<Aligner> {
        if self.reversed().is_some() && alphabet != Alphabet::Dna {
            return Err(Error::invalid(format!(
                "only DNA has a reverse strand, and the input is not read as DNA (see {ALPHABET})"
            )));
        }
        let options = Aligner::builder()
            .alphabet(alphabet)
            .ignore_case(alphabet.ignores_case() && !inputs.case_sensitive)
            .mode(self.mode.unwrap_or_default())
            .strands(self.reversed().unwrap_or(Strands::Forward))
            .algorithm(self.algorithm);
        self.max_distance.map_or(options.clone(), |limit| options.max_distance(limit)).build()
    }
}

/// Inputs that disagree are taken as protein, in which no two letters are merged.
fn common_alphabet(engine: &Engine, readers: &[RecordReader<'_>]) -> Alphabet {
    let mut alphabets = readers.iter().filter_map(|reader| reader.alphabet);
    // Nothing is refused for inputs that are empty.
    let first = alphabets.next().unwrap_or(Alphabet::Dna);
    if alphabets.all(|other| other == first) {
        return first;
    }
    engine.monitor().note(&format!(
        "only one input looks like DNA, so both are read as protein (see {ALPHABET})"
    ));
    Alphabet::Protein
}

#[inline]
fn row<const MORE: usize>(
    encoder: &Encoder,
    out: &mut Rows,
    batch: &Batch,
    found: &Found,
    more: [Cell<'_>; MORE],
) {
    let names = [batch.targets.name(found.target), batch.queries.name(found.query)].map(Cell::Text);
    let strand = Cell::Text(if found.strand < 0 { b"-" } else { b"+" });
    let cells =
        names.into_iter().chain([Cell::Integer(found.distance as u64)]).chain(more).chain([strand]);
    encoder.row(out, cells);
}
