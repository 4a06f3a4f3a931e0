//! The sources of a job: a first look at them, and then each as it is needed.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub(super) use super::content::Reading;

use super::content::First;
use super::inputs::Inputs;
use crate::engine::lock::lock;
use crate::formats::chunk::Chunk;
use crate::formats::input::OpenInput;
use crate::formats::kind::Kind;
use crate::formats::numbers::NumberInput;
use crate::formats::pipeline::{Opened, Pipeline, ResidentWork, RowWriter, Sources, Step, Work};
use crate::formats::sniff;
use crate::io::reader::Packing;
use crate::io::shard::Part;
use crate::io::source::Source;
use crate::option::{AS_RAW, AS_TEXT, GLOB};
use crate::{Engine, Error, Result};

/// The first look takes so many sources, and so many more whose extensions are new. Opening every
/// small file twice would double the time for them.
const LOOKED_AT: usize = 16;

impl Inputs {
    /// How far to interpret inputs that may hold numbers.
    pub(super) fn reading_numbers(&self) -> Reading {
        if self.dtype.is_some() { Reading::Bytes } else { Reading::Numbers }
    }

    /// `None` if the input holds no value for the shard.
    pub(super) fn numbers<'a>(
        &self,
        engine: &Engine,
        input: OpenInput<'a>,
    ) -> Result<Option<NumberInput<'a>>> {
        NumberInput::open(engine, input, self.dtype, self.column.as_deref())
    }

    /// Looks at the sources before any is read through, so that most mistakes are found before
    /// there is any output.
    pub(super) fn survey<'a>(&'a self, engine: &'a Engine, reading: Reading) -> Result<Survey<'a>> {
        self.survey_with(engine, reading, SurveyOptions::default())
    }

    pub(super) fn survey_with<'a>(
        &'a self,
        engine: &'a Engine,
        reading: Reading,
        options: SurveyOptions,
    ) -> Result<Survey<'a>> {
        self.check_stdin(&[])?;
        let sizes = self.sources.iter().map(|source| match source.size() {
            Err(_) if options.passes_over => Ok(Some(0)),
            size => size,
        });
        let sizes: Vec<Option<u64>> = sizes.collect::<Result<_>>()?;
        let (total, mut start) = (sizes.iter().flatten().sum(), 0);
        let parts =
            self.shard.iter().flat_map(|shard| sizes.iter().map(move |&size| (shard, size)));
        let parts = parts.map(|(shard, size)| {
            start += size.unwrap_or(0);
            shard.part(start - size.unwrap_or(0), size, total)
        });
        let size = self.shard.map_or(total, |shard| shard.size(total));
        let mut survey = Survey {
            inputs: self,
            engine,
            reading,
            options,
            size: sizes.iter().all(Option::is_some).then_some(size),
            first: None,
            parts: parts.collect(),
            kept: HashMap::new(),
            binary_files: AtomicUsize::new(0),
            empty: Mutex::default(),
        };
        survey.look(&sizes).map(|()| survey)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct SurveyOptions {
    /// Whether a source that is bad or damaged leaves the job to go on with the others.
    pub(super) passes_over: bool,
    /// Whether the job takes nothing but text, and so need not wait to see what a slow pipe holds.
    pub(super) needs_text: bool,
    /// Whether it needs to know how long the records are.
    pub(super) needs_length: bool,
}

/// `None` for a binary file from a folder.
type Opening<'a> = Result<Option<OpenInput<'a>>>;

/// The sources of a job, checked as far as is possible without using them up.
pub(super) struct Survey<'a> {
    inputs: &'a Inputs,
    engine: &'a Engine,
    reading: Reading,
    options: SurveyOptions,
    /// The bytes that the job takes of the sources as stored, if that is known.
    pub(super) size: Option<u64>,
    pub(super) first: Option<First<'a>>,
    /// The job's part of each source, if it has a shard.
    parts: Vec<Part>,
    /// What the first look has opened and cannot, or need not, open again.
    kept: HashMap<usize, Mutex<Option<Opening<'a>>>>,
    /// Those of folders that have been left out.
    binary_files: AtomicUsize,
    /// The places of those that have proved to be empty.
    empty: Mutex<Vec<usize>>,
}

impl<'a> Survey<'a> {
    /// The kind of all the sources, unless they are empty and nothing says.
    pub(super) fn kind(&self) -> Option<Kind> {
        let first = self.first.as_ref().map(|first| first.kind).or(self.inputs.kind);
        first.or_else(|| self.inputs.sources.iter().find_map(|s| sniff::by_extension(s.as_path()?)))
    }

    pub(super) fn sources(&self) -> &'a [Source] {
        &self.inputs.sources
    }

    /// Those that a scan has left out, since they hold nothing.
    pub(super) fn empty_sources(&self) -> Vec<&'a Source> {
        lock(&self.empty).iter().map(|&place| &self.inputs.sources[place]).collect()
    }

    /// Refuses sources that have records when the job needs none, or the other way round.
    pub(super) fn require_records(&self, wanted: bool, advice: &str) -> Result<()> {
        match self.first {
            Some(First { source, kind, .. }) if kind.has_records() != wanted => {
                Err(Error::invalid(format!("{} is {}; {advice}", source.name(), kind.in_words())))
            }
            _ => Ok(()),
        }
    }

    /// Takes all the sources through a pipeline, and gives the errors of those that it passes over.
    /// `begin` narrows an input to the shard, and makes what its chunks share. Any thread calls it,
    /// for the inputs in any order.
    pub(super) fn scan<I: Send + Sync, W: Default + Send>(
        &self,
        pipeline: &mut Pipeline<'_, W>,
        output: Option<&mut dyn RowWriter>,
        begin: impl Fn(OpenInput<'a>) -> Result<Option<(OpenInput<'a>, I)>> + Sync,
        work: impl Fn(&Step<'_>, &I, &Chunk<'_>, &mut W) -> Result<()> + Sync,
        resident: Option<ResidentWork<'_, I, W>>,
    ) -> Result<Vec<Error>> {
        let open = &|place| {
            let begun = match self.own_input(place) {
                Ok(Some(input)) => self.check(&input).map(|()| begin(input))?,
                other => other.map(|_| None),
            };
            Ok(match begun {
                Ok(Some((input, state))) => Opened::Input(input.into(), state),
                Ok(None) => Opened::Nothing,
                Err(error) => Opened::Bad(error),
            })
        };
        let (list, passes_over) = (&self.inputs.sources, self.options.passes_over);
        pipeline.run(&Sources { list, open, passes_over }, output, &Work { chunk: &work, resident })
    }

    /// Opens each source when it is asked for. Those that are empty, or none of a shard's, are left out.
    pub(super) fn into_inputs(self) -> impl Iterator<Item = Result<OpenInput<'a>>> {
        self.open_each(Self::own_input)
    }

    pub(super) fn into_all_inputs(self) -> impl Iterator<Item = Result<OpenInput<'a>>> {
        self.open_each(Self::input)
    }

    fn open_each(
        self,
        open: fn(&Self, usize) -> Result<Option<OpenInput<'a>>>,
    ) -> impl Iterator<Item = Result<OpenInput<'a>>> {
        (0..self.inputs.sources.len()).filter_map(move |place| {
            let input = open(&self, place).transpose()?;
            Some(input.and_then(|input| self.check(&input).map(|()| input)))
        })
    }

    fn part(&self, place: usize) -> Part {
        self.parts.get(place).cloned().unwrap_or(Part::WHOLE)
    }

    fn own_input(&self, place: usize) -> Result<Option<OpenInput<'a>>> {
        if self.part(place).is_empty() {
            return Ok(None);
        }
        let mut input = self.input(place)?;
        if input.take_if(|input| input.is_empty).is_some() {
            lock(&self.empty).push(place);
        }
        Ok(input)
    }

    fn input(&self, place: usize) -> Result<Option<OpenInput<'a>>> {
        let kept = self.kept.get(&place).and_then(|kept| lock(kept).take());
        let Some(input) = kept.unwrap_or_else(|| self.open(place))? else {
            self.binary_files.fetch_add(1, Relaxed);
            return Ok(None);
        };
        Ok(Some(OpenInput { part: self.part(place), ..input }))
    }

    fn open(&self, place: usize) -> Opening<'a> {
        let source = &self.inputs.sources[place];
        let is_text = self.options.needs_text || matches!(self.inputs.kind, Some(Kind::Text));
        let suffices = if is_text { sniff::live::shows_any_mark } else { sniff::live::is_text };
        self.inputs.interpret(self.engine, source, source.reader()?.live(suffices), self.reading)
    }

    fn look(&mut self, sizes: &[Option<u64>]) -> Result<()> {
        let (sources, mut extensions, mut binary) = (&self.inputs.sources, Vec::new(), 0);
        for (place, (source, size)) in sources.iter().zip(sizes).enumerate() {
            let part = self.part(place);
            let is_split = !part.is_whole() && !part.is_empty();
            let is_new = extensions.len() < LOOKED_AT && !extensions.contains(&source.extension());
            extensions.extend(is_new.then(|| source.extension()));
            // Opening a pipe may wait for the one before it to be read, and other shards check theirs.
            let is_sampled = size.is_some() && !part.is_empty() && (place < LOOKED_AT || is_new);
            if self.first.is_some() && !is_sampled && !(is_split && size.is_some()) {
                continue;
            }
            let mut opened = match self.open(place) {
                Err(error) if !self.options.passes_over => return Err(error),
                opened => opened,
            };
            binary += usize::from(matches!(opened, Ok(None)));
            if let Ok(Some(input @ OpenInput { is_empty: false, .. })) = &mut opened {
                let (OpenInput { kind, alphabet, .. }, parser) = (&*input, input.parser.clone());
                let (kind, alphabet, compression) = (*kind, *alphabet, input.reader.compression);
                let measured =
                    parser.as_ref().filter(|_| self.options.needs_length && self.first.is_none());
                let mean_length = measured
                    .map(|own| sniff::mean_length(&mut input.reader, own, self.engine.level()));
                self.first.get_or_insert(First {
                    source,
                    kind,
                    alphabet,
                    parser,
                    compression,
                    mean_length,
                });
                self.check(input)?;
                if is_split && input.reader.start().packing == Packing::Other {
                    self.size = None;
                }
            }
            if size.is_none() || sources.len() == 1 {
                self.kept.insert(place, Some(opened).into());
            }
        }
        if binary > 0 && binary == sources.len() {
            return Err(Error::invalid(format!(
                "there is nothing to read, since every file is binary; {AS_RAW} takes their bytes"
            )));
        }
        Ok(())
    }

    fn check(&self, input: &OpenInput<'_>) -> Result<()> {
        if input.is_empty { Ok(()) } else { self.check_kind(input.source, input.kind) }
    }

    /// Refuses a source whose kind does not go with that of the first.
    pub(super) fn check_kind(&self, source: &Source, kind: Kind) -> Result<()> {
        let differs = |first: &&First<'_>| !self.reading.may_mix(first.kind, kind);
        let Some(first) = self.first.as_ref().filter(differs) else { return Ok(()) };
        let [one, other] = [(first.source, first.kind), (source, kind)]
            .map(|(source, kind)| format!("{} is {}", source.name(), kind.in_words()));
        let mut reason = format!("inputs must be of one kind, but {one} and {other}");
        if first.source.is_from_folder() || source.is_from_folder() {
            reason += &format!("; pick files with {GLOB}, or read them all with {AS_TEXT}");
        }
        Err(Error::invalid(reason))
    }
}

impl Drop for Survey<'_> {
    fn drop(&mut self) {
        match *self.binary_files.get_mut() {
            0 => {}
            1 => self.engine.monitor().note("1 binary file was left out"),
            count => self.engine.monitor().note(&format!("{count} binary files were left out")),
        }
    }
}
