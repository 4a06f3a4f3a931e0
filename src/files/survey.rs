//! Opens the sources of a job in turn, and finds out what each holds.

use super::inputs::Inputs;
use crate::formats::fastx::Parser;
use crate::formats::input::{OpenInput, early_failure};
use crate::formats::kind::Kind;
use crate::formats::numbers::NumberInput;
use crate::formats::sniff::content::Guess;
use crate::formats::sniff::{self, binary};
use crate::io::reader::{Packing, Reader};
use crate::io::shard::{Origin, Part};
use crate::io::source::Source;
use crate::option::{AS_FASTA, AS_RAW, AS_TEXT, ENCODING};
use crate::{Alphabet, Engine, Error, Result};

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
        self.check_stdin(&[])?;
        let sizes: Vec<Option<u64>> =
            self.sources.iter().map(Source::size).collect::<Result<_>>()?;
        let (total, mut start) = (sizes.iter().flatten().sum(), 0);
        let size = self.shard.map_or(total, |shard| shard.size(total));
        let size = sizes.iter().all(Option::is_some).then_some(size);
        let mut survey =
            Survey { inputs: self, engine, reading, size, first: None, opened: Vec::new() };
        for (source, size) in self.sources.iter().zip(sizes) {
            let part = self.shard.map_or(Part::WHOLE, |shard| shard.part(start, size, total));
            // Opening a pipe may wait for the one before it to be read, and other shards check theirs.
            let needed = survey.first.is_none();
            let input = (needed || size.is_some() && !part.is_empty())
                .then(|| survey.open(source))
                .transpose()?;
            let keep = size.is_none() || self.sources.len() == 1;
            let is_split = |input: &OpenInput<'_>| input.reader.start().packing != Packing::Other;
            if !part.is_whole() && !part.is_empty() && !input.as_ref().is_some_and(is_split) {
                survey.size = None;
            }
            start += size.unwrap_or(0);
            survey.opened.push((input.filter(|_| keep), part));
        }
        Ok(survey)
    }
}

/// How far a job wants its input interpreted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    /// Decompressed.
    Bytes,
    /// Also decoded.
    Text,
    /// Also parsed, if it holds records.
    Content,
    /// As [`Self::Content`], but FASTA and FASTQ may mix, as a reference and its reads do.
    Sequences,
    /// As [`Self::Content`], but a binary file of no known format counts as text.
    Characters,
    /// As [`Self::Characters`], and a `.npy` file is let through too.
    Numbers,
}

fn refusal(source: &Source, what: &str) -> Error {
    Error::invalid(format!("{} is {what}", source.name()))
}

/// The sources of a job, checked as far as is possible without using them up.
pub(super) struct Survey<'a> {
    inputs: &'a Inputs,
    engine: &'a Engine,
    reading: Reading,
    /// The bytes that the job takes of the sources as stored, if that is known.
    pub(super) size: Option<u64>,
    /// The first source that is not empty.
    pub(super) first: Option<(&'a Source, Kind, Alphabet)>,
    /// For each source, its input if that has been kept open, and the job's part of it.
    opened: Vec<(Option<OpenInput<'a>>, Part)>,
}

impl<'a> Survey<'a> {
    /// The kind of all the sources, unless they are empty and nothing says.
    pub(super) fn kind(&self) -> Option<Kind> {
        let first = self.first.map(|(_, kind, _)| kind).or(self.inputs.kind);
        first.or_else(|| self.inputs.sources.iter().find_map(|s| sniff::by_extension(s.as_path()?)))
    }

    /// Refuses sources that have records when the job needs none, or the other way round.
    pub(super) fn require_records(&self, wanted: bool, advice: &str) -> Result<()> {
        match self.first {
            Some((source, kind, _)) if kind.has_records() != wanted => {
                Err(Error::invalid(format!("{} is {}; {advice}", source.name(), kind.in_words())))
            }
            _ => Ok(()),
        }
    }

    /// Opens each source when it is asked for. Those that are empty, or none of a shard's, are left out.
    pub(super) fn into_inputs(self) -> impl Iterator<Item = Result<OpenInput<'a>>> {
        let inputs = self.open_where(|part| !part.is_empty());
        inputs.filter(|input| !input.as_ref().is_ok_and(|input| input.is_empty))
    }

    pub(super) fn into_all_inputs(self) -> impl Iterator<Item = Result<OpenInput<'a>>> {
        self.open_where(|_| true)
    }

    fn open_where(
        mut self,
        is_wanted: fn(&Part) -> bool,
    ) -> impl Iterator<Item = Result<OpenInput<'a>>> {
        let sources = self.inputs.sources.iter().zip(std::mem::take(&mut self.opened));
        sources.filter(move |(_, (_, part))| is_wanted(part)).map(move |(source, (kept, part))| {
            Ok(OpenInput { part, ..kept.map_or_else(|| self.open(source), Ok)? })
        })
    }

    /// Goes by content, and where that leaves room, by name.
    fn kind_of(&self, source: &Source, reader: &mut Reader) -> Result<Kind> {
        let guess = match sniff::by_content(reader) {
            Guess::Fasta => return Ok(Kind::Fasta),
            Guess::Fastq => return Ok(Kind::Fastq),
            guess => guess,
        };
        let start = reader.peek(binary::LOOK);
        let is_welcome = self.reading == Reading::Numbers && start.starts_with(binary::NPY_MARK);
        if let Some(complaint) = binary::known_format(start).filter(|_| !is_welcome) {
            return Err(refusal(source, &complaint));
        }
        match (source.as_path().and_then(sniff::by_extension), guess) {
            (_, Guess::LikelyFasta | Guess::Ambiguous)
                if source.as_path().is_some_and(sniff::is_prose) =>
            {
                Ok(Kind::Text)
            }
            (_, Guess::LikelyFasta) => Ok(Kind::Fasta),
            (Some(kind), _) => Ok(kind),
            (None, Guess::Ambiguous) => Err(refusal(
                source,
                &format!("FASTA or text; say which with {AS_FASTA} or {AS_TEXT}"),
            )),
            _ if matches!(self.reading, Reading::Content | Reading::Sequences)
                && binary::looks_binary(start) =>
            {
                Err(refusal(
                    source,
                    &format!(
                        "binary; give its {ENCODING} or {AS_TEXT} if it is text, or use {AS_RAW}"
                    ),
                ))
            }
            _ => Ok(Kind::Text),
        }
    }

    fn open(&mut self, source: &'a Source) -> Result<OpenInput<'a>> {
        let Inputs { kind: given, encoding, alphabet, no_eof_check, .. } = *self.inputs;
        let mut reader = source.reader()?;
        if given != Some(Kind::Raw) {
            let failure = |cause| source.failure("byte 0".to_owned(), cause);
            reader = reader.decompressed(!no_eof_check).map_err(failure)?;
        }
        if given != Some(Kind::Raw) && self.reading != Reading::Bytes {
            if binary::is_utf32(reader.peek(4)) {
                return Err(refusal(
                    source,
                    &format!("UTF-32; convert it to UTF-8, or use {AS_RAW}"),
                ));
            }
            reader = reader.decoded(encoding);
        }

        let parses = !matches!(self.reading, Reading::Bytes | Reading::Text);
        let kind = match (parses, given) {
            (true, Some(kind)) => kind,
            (true, None) => self.kind_of(source, &mut reader)?,
            _ => Kind::Text,
        };
        let is_empty = reader.peek(1).is_empty();
        if is_empty || (given.is_none() && parses && kind == Kind::Text) {
            // Too little may have been read to tell the kind, so the damage is the news.
            early_failure(source, &mut reader)?;
        }
        let keeps_digits = kind == Kind::Fasta && sniff::has_digit_letters(&mut reader);
        let parser = Parser::new(kind, given.is_some(), keeps_digits);
        let alphabet = alphabet.unwrap_or_else(|| {
            parser.as_ref().map_or(Alphabet::Text, |parser| {
                sniff::alphabet(&mut reader, parser, self.engine.level())
            })
        });

        if !is_empty {
            let (first, first_kind, _) = *self.first.get_or_insert((source, kind, alphabet));
            let may_mix = self.reading == Reading::Sequences && first_kind.has_records();
            if kind != first_kind && !(may_mix && kind.has_records()) {
                let (first, other) = (first.name(), source.name());
                let (first_kind, kind) = (first_kind.in_words(), kind.in_words());
                return Err(Error::invalid(format!(
                    "inputs must be of one kind, but {first} is {first_kind} and {other} is {kind}"
                )));
            }
        }
        Ok(OpenInput {
            source,
            reader,
            given,
            parser,
            alphabet,
            is_empty,
            part: Part::WHOLE,
            origin: Origin::default(),
        })
    }
}
