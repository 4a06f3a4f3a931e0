//! Edit distances, scores and alignments of the sequences in files.
//!
//! One thread gathers records into batches, as their `pairing` asks. Meanwhile the engine's
//! threads compare the earlier ones and encode their results, which `run` writes in order.

mod batch;
mod method;
mod opener;
mod options;
mod pairing;
mod rows;
mod run;
mod shortlist;
#[cfg(test)]
mod tests;

pub use options::{Compare, Pairing};

use std::sync::OnceLock;

use super::inputs::Inputs;
use super::output::Output;
use super::survey::Reading;
use crate::align::{Alignment, Comparer, Meter, Scorer, SearchSpace};
use crate::engine::map::produced;
use crate::formats::alignments::{Aligned, MAF_HEADER, blast, sam, view};
use crate::formats::format::Format;
use crate::formats::record_reader::{Extra, Layout, RecordReader};
use crate::formats::sam::record::Form;
use crate::option::{ALPHABET, QUERY_COLUMN, SHOW};
use crate::{Alphabet, Engine, Error, Result, Stage, Strands};
use batch::{Batch, BufferPool, Sizes};
use opener::Opener;
use pairing::Plan;
use run::{Outcome, Run, Stream};
use shortlist::Shortlist;

/// BLAST's own limit.
const BLAST_EVALUE: f64 = 10.0;

impl Compare {
    /// Writes `target query distance` for each pair, as TSV unless the output says otherwise.
    ///
    /// # Errors
    /// When an input is missing or damaged, the sequences do not pair off or outgrow the engine's
    /// memory, the options disagree, the output fails, a GPU that was asked for fails, or the job
    /// is cancelled.
    pub fn distances(&self, engine: &Engine, inputs: &Inputs, output: Output<'_>) -> Result<()> {
        self.write_costs(engine, inputs, false, output)
    }

    /// Writes `target query score` for each pair, as TSV unless the output says otherwise.
    ///
    /// # Errors
    /// As [`Self::distances`], and for a letter that a matrix has no score for.
    pub fn scores(&self, engine: &Engine, inputs: &Inputs, output: Output<'_>) -> Result<()> {
        self.write_costs(engine, inputs, true, output)
    }

    fn write_costs(
        &self,
        engine: &Engine,
        inputs: &Inputs,
        is_scored: bool,
        mut output: Output<'_>,
    ) -> Result<()> {
        let inputs = &inputs.for_job(engine, &mut output)?;
        let format = output.chosen_format(Format::ROWS)?;
        self.run(engine, inputs, is_scored, None, |run, stream| {
            let encoder = &output.begin(format, self.fields(is_scored, false, run.has_strand))?;
            let more = [self.edit_options.min_similarity.is_some(), run.has_strand, self.show];
            run.write(
                stream,
                |batches, schedule, report| batches.costs(schedule, report),
                &mut output,
                |out, batch, outcome| {
                    if let Outcome::Found(found) = outcome {
                        rows::cost(encoder, out, batch, found, more);
                    }
                    Ok(())
                },
            )
        })?;
        output.finish()
    }

    /// Writes each pair's alignment, as PAF unless the output says otherwise. A table shows the
    /// letters in blocks, and TSV has `target query distance start end cigar`, or if it is scored
    /// `target query score start end query_start query_end identity cigar`. In SAM and BAM, a query with no
    /// alignment has an unmapped record.
    ///
    /// # Errors
    /// As [`Self::scores`], for a sequence or a name that MAF or SAM cannot hold, and for BLAST's format
    /// without [statistics](Scorer::statistics).
    pub fn alignments(
        &self,
        engine: &Engine,
        inputs: &Inputs,
        mut output: Output<'_>,
    ) -> Result<()> {
        use Format::*;

        let inputs = &inputs.for_job(engine, &mut output)?;
        let format = output.chosen_format(&[Paf, Maf, Sam, Bam, Blast, Tsv, Csv, Jsonl, Table])?;
        // Only the name brings BGZF.
        if format == Bam && (!output.promises(Bam) || output.to.is_terminal) {
            let name = &output.to.name;
            return Err(Error::invalid(format!("{name}: BAM goes only into a file named .bam")));
        }
        if self.show {
            return Err(Error::invalid(format!(
                "{SHOW} is for distances and scores; the format table shows an alignment"
            )));
        }
        let form = sam_form(format);
        inputs.refuse_shard(form.is_some(), "SAM or BAM, whose header lists every target,")?;
        let mut job = self.clone();
        job.score_options.max_evalue =
            job.score_options.max_evalue.or((format == Blast).then_some(BLAST_EVALUE));
        job.run(engine, inputs, job.is_scored(), Some(format), |run, stream| {
            let statistics = match &run.comparer {
                Comparer::Scores(scorer) if format == Blast => Some(scorer.statistics()?),
                _ => None,
            };
            let sam = form.map(|form| sam::Writer::new(form, &stream.first.targets, run.alphabet));
            let (sam, header) = sam.transpose()?.unzip();
            let encoder = &match format {
                Tsv | Csv | Jsonl => {
                    output.begin(format, job.fields(job.is_scored(), true, run.has_strand))?
                }
                Maf => output.begin_blocks(format, MAF_HEADER)?,
                _ => output.begin_blocks(format, &header.unwrap_or_default())?,
            };
            run.write(
                stream,
                |batches, schedule, report| batches.alignments(schedule, report),
                &mut output,
                |out, batch, outcome| {
                    let alignment: &Alignment = match outcome {
                        Outcome::Found(alignment) => alignment,
                        Outcome::Unmatched(query) => {
                            let (query, out) = (batch.queries.get(query), &mut out.text);
                            return sam.as_ref().map_or(Ok(()), |sam| sam.unmapped(query, out));
                        }
                    };
                    let pair = Aligned {
                        alignment,
                        target: batch.targets.get(alignment.target() as usize),
                        query: batch.queries.get(alignment.query() as usize),
                        alphabet: run.alphabet,
                        extended_cigar: self.eqx,
                    };
                    if let Some(sam) = &sam {
                        return sam.record(&pair, &mut out.text);
                    }
                    match (format, statistics) {
                        (_, Some(statistics)) => {
                            blast::row(&pair, statistics, run.space, &mut out.text)
                        }
                        (Paf, _) => pair.paf(&mut out.text),
                        (Maf, _) => pair.maf(&mut out.text)?,
                        (Table, _) => view::blocks(&pair, encoder, &mut out.text),
                        _ => rows::alignment(encoder, out, &pair),
                    }
                    Ok(())
                },
            )
        })?;
        output.finish()
    }

    /// Opens the inputs, and gives `take` their batches. `format` is that of the alignments, if
    /// they are wanted.
    fn run(
        &self,
        engine: &Engine,
        inputs: &Inputs,
        is_scored: bool,
        format: Option<Format>,
        take: impl FnOnce(&Run<'_>, Stream) -> Result<()>,
    ) -> Result<()> {
        let survey = inputs.survey(engine, Reading::Sequences)?;
        let schedule = &self.edit_options.algorithm.schedule(engine, self.edit_options.metric)?;
        let meter = &Meter::new(schedule, survey.size.filter(|_| inputs.shard.is_none()));
        let (is_sam, can_reread) = (format.and_then(sam_form).is_some(), survey.size.is_some());
        if self.query_column.is_some() && inputs.sources.len() != 2 {
            return Err(Error::invalid(format!("{QUERY_COLUMN} is for a second input")));
        }
        let columns =
            [self.column.as_deref(), self.query_column.as_deref().or(self.column.as_deref())];
        let opener = Opener { schedule, inputs, columns };
        let mut readers =
            opener.open(survey, if is_sam { Extra::Qualities } else { Extra::Nothing })?;
        let are_cells = [readers.first(), readers.last()]
            .map(|side| side.is_some_and(|side| side.table.is_some()));

        let alphabet = common_alphabet(engine, &readers);
        let is_reversed = self.strand.is_some_and(|strands| strands != Strands::Forward);
        check_strands(self.strand, alphabet)?;
        let ignore_case = self.ignore_case || alphabet.ignores_case() && !inputs.case_sensitive;
        let comparer = |space| match is_scored {
            true => self
                .scorer()?
                .alphabet(alphabet)
                .ignore_case(ignore_case)
                .search_space(space)
                .build()
                .map(Comparer::Scores),
            false => self
                .aligner()?
                .alphabet(alphabet)
                .ignore_case(ignore_case)
                .build()
                .map(Comparer::Edits),
        };
        // It has yet to learn the size of the search, but mistakes are found before anything is read.
        let scorer = match comparer(SearchSpace::default())? {
            Comparer::Scores(scorer) => Some(scorer),
            Comparer::Edits(aligner) => {
                format.map_or(Ok(()), |_| aligner.check_traces()).map(|()| None)?
            }
        };
        let has_strand = scorer.as_ref().map_or(is_reversed, Scorer::tries_reverse);
        let notes_lengths =
            self.mode.is_none() && readers.iter().any(|one| one.layout == Layout::Headers);

        // E-values need the size of all the targets. They are read twice, unless they are held anyway.
        let evalue_scorer = scorer.filter(|_| self.score_options.max_evalue.is_some());
        let holds_targets =
            evalue_scorer.is_some() && (self.pairing == Pairing::All || !can_reread);
        inputs.refuse_shard(
            holds_targets && self.pairing != Pairing::All,
            "a search with E-values in a pipe",
        )?;
        let (spares, sizes) =
            (&BufferPool::default(), Sizes::new(schedule, self.edit_options.algorithm));
        let measure = || match &evalue_scorer {
            Some(scorer) => opener.space_of_first(scorer),
            None => Ok(SearchSpace::default()),
        };
        let (top, traces, space) = (self.top, format.is_some(), OnceLock::new());
        let shortlist = &Shortlist {
            schedule,
            meter,
            top,
            traces,
            measure: &measure,
            comparer: &comparer,
            space,
        };
        let is_selective = top.is_some()
            || self.edit_options.max_distance.is_some()
            || self.edit_options.min_similarity.is_some()
            || self.score_options.min_score.is_some()
            || evalue_scorer.is_some();
        let plan = Plan {
            shortlist: (is_selective && !is_sam && (evalue_scorer.is_none() || can_reread))
                .then_some(shortlist),
            pairing: self.pairing,
            sizes,
            spares,
            ranks_targets: self.top.is_some() || format == Some(Format::Paf),
            lists_targets: is_sam || holds_targets,
        };
        let counted = evalue_scorer
            .as_ref()
            .filter(|_| !holds_targets)
            .map(|scorer| opener.search_space(Plan { shortlist: None, ..plan }, scorer));
        let counted = counted.transpose()?;

        let read = move |send: &mut (dyn FnMut(Batch) -> bool + Send)| {
            let mut done = 0;
            plan.read(&mut readers, &mut |mut batch| {
                batch.bytes.start = std::mem::replace(&mut done, batch.bytes.end);
                send(batch)
            })
        };
        produced(0, read, |mut rest| {
            let first = engine.monitor().wait_for(Stage::Reading, || rest.next());
            let Some(first) = first.transpose()? else { return Ok(()) };
            let space = match (counted.or(shortlist.space.get().copied()), &evalue_scorer) {
                (None, Some(scorer)) => scorer.space_of(&first.targets.sequences())?,
                (space, _) => space.unwrap_or_default(),
            };
            let run = Run {
                top,
                spares,
                window: sizes.window,
                schedule,
                comparer: comparer(space)?,
                space,
                traces,
                alphabet,
                has_strand,
                are_cells,
                notes_lengths,
                lists_queries: is_sam,
                meter,
            };
            take(&run, Stream { first, rest })
        })
    }
}

pub(super) fn check_strands(strands: Option<Strands>, alphabet: Alphabet) -> Result<()> {
    if strands.is_some_and(|strands| strands != Strands::Forward) && alphabet != Alphabet::Dna {
        return Err(Error::invalid(format!(
            "only DNA has a reverse strand, and the input is not read as DNA (see {ALPHABET})"
        )));
    }
    Ok(())
}

fn sam_form(format: Format) -> Option<Form> {
    match format {
        Format::Sam => Some(Form::Sam),
        Format::Bam => Some(Form::Bam),
        _ => None,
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
