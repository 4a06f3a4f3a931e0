//! Opens one source, and finds out what it holds.

use std::path::Path;

use super::inputs::Inputs;
use crate::formats::fastx::Parser;
use crate::formats::input::{OpenInput, early_failure, read_header};
use crate::formats::kind::Kind;
use crate::formats::sam::header::BAM_MARK;
use crate::formats::sam::record::Form;
use crate::formats::sniff::content::Guess;
use crate::formats::sniff::{self, binary};
use crate::io::archive::Compression;
use crate::io::reader::{Packing, Reader};
use crate::io::shard::{Origin, Part};
use crate::io::source::Source;
use crate::option::{AS_FASTA, AS_RAW, AS_TEXT, ENCODING};
use crate::{Alphabet, Engine, Error, Result};

/// How far a job wants its input interpreted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    /// Decompressed.
    Bytes,
    /// Also decoded.
    Text,
    /// Likewise, and a binary file is refused.
    Strings,
    /// Also parsed, if it holds records.
    Content,
    /// As [`Self::Content`], but all kinds of records may mix, as a reference and its reads do.
    Sequences,
    /// As [`Self::Content`], but a binary file of no known format counts as text.
    Characters,
    /// As [`Self::Characters`], and a `.npy` file is let through too.
    Numbers,
}

impl Reading {
    /// Whether one job may read sources of both kinds.
    pub(super) fn may_mix(self, one: Kind, other: Kind) -> bool {
        one == other
            || Form::of(one).and(Form::of(other)).is_some()
            || self == Self::Sequences && one.has_records() && other.has_records()
    }
}

/// What the first source of a job that is not empty holds.
pub(super) struct First<'a> {
    pub(super) source: &'a Source,
    pub(super) kind: Kind,
    pub(super) alphabet: Alphabet,
    /// At the start of its records, if it has any.
    pub(super) parser: Option<Parser>,
    pub(super) compression: Option<Compression>,
    /// The mean letters of its first records, if the job has asked for that.
    pub(super) mean_length: Option<f64>,
}

impl Inputs {
    /// Unpacks and decodes what `reader` gives of a source. `None` for a binary file from a folder.
    pub(super) fn interpret<'a>(
        &self,
        engine: &Engine,
        source: &'a Source,
        mut reader: Reader,
        reading: Reading,
    ) -> Result<Option<OpenInput<'a>>> {
        let Self { kind: given, encoding, alphabet, no_eof_check, .. } = *self;
        if given != Some(Kind::Raw) {
            let failure = |cause| source.failure("byte 0".to_owned(), cause);
            reader = reader.decompressed(!no_eof_check).map_err(failure)?;
        }
        let parses = !matches!(reading, Reading::Bytes | Reading::Text | Reading::Strings);
        let is_bam = parses
            && matches!(given, None | Some(Kind::Bam))
            && reader.peek(BAM_MARK.len()) == BAM_MARK;
        let is_decoded = given != Some(Kind::Raw) && reading != Reading::Bytes && !is_bam;
        if is_decoded {
            if binary::is_utf32(reader.peek(4)) {
                return Err(refusal(
                    source,
                    &format!("UTF-32; convert it to UTF-8, or use {AS_RAW}"),
                ));
            }
            reader = reader.decoded(encoding);
        }

        let kind = match given.filter(|_| parses) {
            None if is_bam => Some(Kind::Bam),
            None if parses => kind_of(engine, source, &mut reader, reading)?,
            Some(kind) if kind != Kind::Text => Some(kind),
            _ if is_decoded
                && source.is_from_folder()
                && binary::is_binary(engine.level(), reader.peek(binary::LOOK)) =>
            {
                check_unpacked(source, &reader).map(|()| None)?
            }
            _ if reading == Reading::Strings
                && given.is_none()
                && binary::is_binary(engine.level(), reader.peek(binary::LOOK)) =>
            {
                return Err(refusal(
                    source,
                    &binary::known_format(reader.peek(binary::LOOK)).unwrap_or_else(unknown_binary),
                ));
            }
            _ => Some(Kind::Text),
        };
        let Some(kind) = kind else { return Ok(None) };
        let is_empty = reader.peek(1).is_empty();
        if is_empty || (given.is_none() && parses && kind == Kind::Text) {
            // Too little may have been read to tell the kind, so the damage is the news.
            early_failure(source, &mut reader)?;
        }
        let keeps_digits = kind == Kind::Fasta && sniff::has_digit_letters(&mut reader);
        let mut parser = Parser::new(kind, given.is_some(), keeps_digits);
        if let Some(Parser::Fasta(parser)) = &mut parser {
            parser.has_full_names = self.full_name;
        }
        if let Some(parser) = parser.as_mut().filter(|_| !is_empty) {
            read_header(engine, source, &mut reader, parser)?;
        }
        let alphabet = alphabet.unwrap_or_else(|| {
            parser.as_ref().map_or(Alphabet::Text, |parser| {
                sniff::alphabet(&mut reader, parser, engine.level())
            })
        });
        Ok(Some(OpenInput {
            source,
            reader,
            given,
            kind,
            parser,
            alphabet,
            is_empty,
            full_names: self.full_name,
            part: Part::WHOLE,
            origin: Origin::default(),
        }))
    }
}

/// Goes by content, and where that leaves room, by name. `None` for a binary file from a folder.
fn kind_of(
    engine: &Engine,
    source: &Source,
    reader: &mut Reader,
    reading: Reading,
) -> Result<Option<Kind>> {
    let is_named = |test: fn(&Path) -> bool| source.as_path().is_some_and(test);
    match sniff::by_keywords(reader, || is_named(sniff::is_prose)) {
        Some(Kind::Sam) if is_named(sniff::borrows_sam_header) => return Ok(Some(Kind::Text)),
        Some(kind) => return Ok(Some(kind)),
        None => {}
    }
    let guess = match sniff::by_content(reader) {
        Guess::Fasta => return Ok(Some(Kind::Fasta)),
        Guess::Fastq => return Ok(Some(Kind::Fastq)),
        guess => guess,
    };
    let start = reader.peek(binary::LOOK);
    let is_welcome = reading == Reading::Numbers && start.starts_with(binary::NPY_MARK);
    let is_binary = !is_welcome && binary::is_binary(engine.level(), start);
    let named = source.as_path().and_then(sniff::by_extension);
    // Game cartridges are named as GenBank is. Any other such name makes it a damaged input.
    if is_binary && source.is_from_folder() && named.is_none_or(|kind| kind == Kind::Genbank) {
        return check_unpacked(source, reader).map(|()| None);
    }
    if is_binary && let Some(complaint) = binary::known_format(reader.peek(binary::LOOK)) {
        return Err(refusal(source, &complaint));
    }
    let kind = match (named, guess) {
        (_, Guess::LikelyFasta | Guess::Ambiguous) if is_named(sniff::is_prose) => Kind::Text,
        (_, Guess::LikelyFasta) => Kind::Fasta,
        (Some(kind), _) => kind,
        (None, Guess::Ambiguous) => {
            let doubt = format!("FASTA or text; say which with {AS_FASTA} or {AS_TEXT}");
            return Err(refusal(source, &doubt));
        }
        _ if is_binary && matches!(reading, Reading::Content | Reading::Sequences) => {
            return Err(refusal(source, &unknown_binary()));
        }
        _ => Kind::Text,
    };
    Ok(Some(kind))
}

/// Refuses a binary file that is named as an archive and is none, since its start has been damaged.
fn check_unpacked(source: &Source, reader: &Reader) -> Result<()> {
    if source.compression_by_name().is_some() && reader.start().packing == Packing::Plain {
        return Err(refusal(source, "damaged: it is named as an archive, but starts as none"));
    }
    Ok(())
}

fn unknown_binary() -> String {
    format!("binary; give its {ENCODING} or {AS_TEXT} if it is text, or use {AS_RAW}")
}

fn refusal(source: &Source, what: &str) -> Error {
    Error::invalid(format!("{} is {what}", source.name()))
}
