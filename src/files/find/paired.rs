//! The search of read pairs: a scan of each input, whose reads then meet their mates.

use std::sync::OnceLock;

use super::finders::Finders;
use super::joiner::{Joiner, PairWriter};
use super::mates::Mates;
use super::options::Find;
use super::relay::{BATCHES_AHEAD, Sender, side_by_side};
use super::routing::Router;
use super::search::Search;
use super::split::Split;
use crate::engine::map::produced;
use crate::files::inputs::Inputs;
use crate::files::output::Output;
use crate::files::survey::{Reading, Survey, SurveyOptions};
use crate::formats::kind::Kind;
use crate::formats::pipeline::{Pipeline, RowWriter};
use crate::option::{AS_FASTA, SPLIT};
use crate::{Engine, Error, Result};

impl Find {
    /// Searches read pairs, as under [`Self::paired`], and writes the first mates to one output and
    /// the second to the other. Neither file appears unless both are whole. Returns the number of pairs.
    ///
    /// # Errors
    /// As [`Self::run`], and when both outputs are one file.
    ///
    /// ```
    /// use lanework::files::{Find, Inputs, Output, Report, Source};
    ///
    /// let mates = [">a/1\nAAAA\n>b/1\nAAAA\n", ">a/2\nAAAA\n>b/2\nGGATCC\n"].map(Source::bytes);
    /// let (job, mut first, mut second) = (Find::new("GGATCC"), Vec::new(), Vec::new());
    /// let outputs = [Output::writer(&mut first), Output::writer(&mut second)];
    /// job.report(Report::Records).run_pairs(&lanework::Engine::auto(), &Inputs::new(mates), outputs)?;
    /// assert_eq!((&*first, &*second), (&b">b/1\nAAAA\n"[..], &b">b/2\nGGATCC\n"[..]));
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn run_pairs(
        &self,
        engine: &Engine,
        inputs: &Inputs,
        mut outputs: [Output<'_>; 2],
    ) -> Result<u64> {
        outputs[0].to.check_distinct(&outputs[1].to, "outputs of the pairs")?;
        if self.split.is_some() {
            return Err(Error::invalid(format!(
                "{SPLIT} names the files of both mates, and has one output"
            )));
        }
        let job = Self { paired: true, ..self.clone() }.with_defaults(inputs)?;
        let written = job.write_pairs(engine, inputs, &mut outputs)?;
        let [first, second] = outputs;
        first.finish_with(Ok(()), second).map(|()| written)
    }

    /// Into one output or two.
    pub(super) fn write_pairs(
        &self,
        engine: &Engine,
        inputs: &Inputs,
        outputs: &mut [Output<'_>],
    ) -> Result<u64> {
        let pattern_files = self.patterns.files();
        let inputs = &outputs.iter().fold(inputs.clone(), Inputs::without).listed(engine)?;
        inputs.check_stdin(&pattern_files.sources)?;
        for output in &mut *outputs {
            output.prepare(inputs).and(output.check_apart_from(&pattern_files))?;
            output.to.start(Some(engine))?;
        }
        if let count @ (0 | 3..) = inputs.sources.len() {
            return Err(Error::invalid(format!(
                "pairs are in one input or in two, not in {count}"
            )));
        }

        let sides = Vec::from_iter(inputs.sources.iter().map(|source| inputs.only(source)));
        let scanner = &engine.shared_by(sides.len());
        let surveys = surveys(scanner, &sides, self.survey_options())?;
        self.check_kind(&surveys[0])?;
        let patterns = &self.patterns.load(engine, inputs, self.purpose(true))?;
        let finders = &Finders::new(self, patterns, engine, inputs, true);
        let [first, second] = [0, sides.len() - 1];
        let format = self.format(&outputs[0])?;
        surveys.iter().try_for_each(|survey| finders.needs(survey.first.as_ref()).map(drop))?;
        let split =
            Split::new(engine, self, patterns, &surveys, [inputs, &pattern_files], &outputs[0])?;
        let (files, splitter) = split.map(|split| (split.files, split.splitter)).unzip();
        let begin =
            |(output, side): (&mut Output<'_>, usize)| self.record_format(output, &surveys[side]);
        let formats = match &splitter {
            Some(splitter) => splitter.formats.clone(),
            None => outputs.iter_mut().zip([first, second]).map(begin).collect::<Result<_>>()?,
        };

        // The limit and the choice are the pairs', so each read is only marked.
        let job = &Self { invert: false, max_count: None, ..self.clone() };
        let encoders = &[OnceLock::new(), OnceLock::new()];
        let scan = |side: usize, writer: &mut dyn RowWriter| {
            let survey = &surveys[side];
            let pipeline =
                Pipeline::new(scanner, survey.size, finders.needs(survey.first.as_ref())?)?;
            let (limit, errors) = (None, Vec::new());
            let mut search =
                Search { job, patterns, finders, survey, pipeline, limit, several: false, errors };
            search.select(writer, false, |_, input| {
                let mut keeps_secondary = None;
                for mate in (0..2).filter(|&mate| [first, second][mate] == side) {
                    let encoder = formats[mate.min(formats.len() - 1)].encoder(input)?;
                    keeps_secondary = keeps_secondary
                        .or(encoders[mate].get_or_init(|| encoder).keeps_secondary());
                }
                Ok(Mates::new(keeps_secondary))
            })
        };
        let terminals =
            Vec::from_iter(outputs.iter().map(|output| output.to.is_terminal && files.is_none()));
        let write = |writers: Vec<&mut dyn RowWriter>| {
            let writer = PairWriter {
                sources: [first, second].map(|side| &inputs.sources[side]),
                encoders,
                outputs: writers
                    .into_iter()
                    .map(|one| one as _)
                    .zip(terminals.iter().copied())
                    .collect(),
                are_flagged: matches!(surveys[first].kind(), Some(Kind::Sam | Kind::Bam)),
                router: Router::new(self, files.as_ref()),
                invert: self.invert,
                limit: self.max_count,
                seen: 0,
                written: 0,
                texts: Default::default(),
            };
            let join = |seconds| {
                let mut joiner = Joiner::new(writer, seconds);
                let scanned = scan(first, &mut joiner);
                joiner.finish(scanned)
            };
            if first == second {
                return join(None);
            }
            produced(
                BATCHES_AHEAD,
                |send| scan(second, &mut Sender(send)).map(drop),
                |all| join(Some(all)),
            )
        };
        match splitter {
            Some(mut splitter) => {
                write(vec![&mut splitter]).and_then(|_| splitter.finish(&mut outputs[0], format))
            }
            None => side_by_side(outputs, write),
        }
    }
}

/// Both are opened at once, since one program may be writing them as two pipes.
fn surveys<'a>(
    engine: &'a Engine,
    sides: &'a [Inputs],
    options: SurveyOptions,
) -> Result<Vec<Survey<'a>>> {
    let survey = |inputs: &'a Inputs| {
        let survey = inputs.survey_with(engine, Reading::Content, options)?;
        survey
            .require_records(true, &format!("pairs are of reads (see {AS_FASTA})"))
            .map(|()| survey)
    };
    let surveys: Vec<_> = produced(
        1,
        |send| sides[1..].iter().try_for_each(|side| survey(side).map(|own| _ = send(own))),
        |rest| [survey(&sides[0])].into_iter().chain(rest).collect(),
    )?;
    let last = surveys.last().and_then(|last| last.first.as_ref());
    last.map_or(Ok(()), |last| surveys[0].check_kind(last.source, last.kind)).map(|()| surveys)
}
