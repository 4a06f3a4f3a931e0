//! The patterns, compiled for each alphabet that an input turns out to have.

use std::sync::{Mutex, OnceLock};

use super::options::{Find, Report};
use super::patterns::Loaded;
use crate::engine::lock::lock;
use crate::files::content::First;
use crate::files::inputs::Inputs;
use crate::find::{Finder, FinderBuilder};
use crate::formats::cutter::Numbering;
use crate::formats::input::OpenInput;
use crate::formats::kind::Kind;
use crate::formats::seam::not_utf8;
use crate::formats::sniff::binary;
use crate::formats::unit::Unit;
use crate::io::source::Source;
use crate::option::{ALPHABET_DNA, ALPHABET_PROTEIN, AS_RAW, AS_TEXT, ENCODING, STRAND_FORWARD};
use crate::{Alphabet, Engine, Error, Result};

pub(super) struct Finders<'a> {
    job: &'a Find,
    patterns: &'a Loaded<'a>,
    engine: &'a Engine,
    inputs: &'a Inputs,
    /// Whether a text must be UTF-8 for the patterns to be found, and else a pattern that needs it
    /// not to be.
    pub(super) needs_utf8: bool,
    legacy_pattern: Option<usize>,
    pub(super) numbering: Numbering,
    /// For each alphabet. One thread at a time compiles.
    compiled: [OnceLock<Finder>; Alphabet::ALL.len()],
    compiling: Mutex<()>,
}

impl<'a> Finders<'a> {
    pub(super) fn new(
        job: &'a Find,
        patterns: &'a Loaded<'a>,
        engine: &'a Engine,
        inputs: &'a Inputs,
        has_records: bool,
    ) -> Self {
        let is_guessed_text = !has_records && inputs.kind.is_none();
        Self {
            job,
            patterns,
            engine,
            inputs,
            needs_utf8: is_guessed_text && patterns.need_utf8(),
            legacy_pattern: is_guessed_text.then(|| patterns.first_legacy()).flatten(),
            numbering: Numbering::Bytes,
            compiled: Default::default(),
            compiling: Mutex::default(),
        }
    }

    /// Checks that the patterns suit an input, and narrows it to the shard, if that owns any of it.
    pub(super) fn prepare<'s>(
        &self,
        mut input: OpenInput<'s>,
    ) -> Result<Option<(OpenInput<'s>, &Finder)>> {
        let mut is_legacy = || binary::is_legacy_text(input.reader.peek(binary::LOOK));
        if self.needs_utf8 && is_legacy() {
            return Err(Error::invalid(format!("{}: {}", input.source.name(), not_utf8())));
        }
        if let Some(index) = self.legacy_pattern.filter(|_| !is_legacy()) {
            return Err(Error::invalid(format!(
                "{} is not UTF-8; save the patterns as UTF-8, or give {AS_TEXT} to seek their bytes",
                self.patterns.describe(index)
            )));
        }
        let finder = self.of(input.alphabet, input.source)?;
        let unit = (!finder.crosses_lines).then_some(Unit::Line);
        Ok(input.narrowed(self.engine, unit, self.numbering)?.zip(Some(finder)))
    }

    /// The letters that a chunk must repeat. Without an input, it checks what it can of the patterns.
    pub(super) fn overlap(&self, first: Option<&First<'_>>) -> Result<usize> {
        let describe = |index| self.patterns.describe(index);
        match first {
            Some(first) => Ok(self.of(first.alphabet, first.source)?.overlap()),
            None => self.builder().check_alone(&self.patterns.letters, describe).map(|()| 0),
        }
    }

    fn builder(&self) -> FinderBuilder {
        Finder::builder().matching(self.job.matching.clone())
    }

    fn of(&self, alphabet: Alphabet, source: &Source) -> Result<&Finder> {
        let slot = &self.compiled[alphabet as usize];
        let _turn = slot.get().is_none().then(|| lock(&self.compiling));
        match slot.get() {
            Some(finder) => Ok(finder),
            None => self.compile(alphabet, source).map(|finder| slot.get_or_init(|| finder)),
        }
    }

    /// The finder for an alphabet that has been met.
    pub(super) fn compiled(&self, alphabet: Alphabet) -> &Finder {
        self.compiled[alphabet as usize].get().expect("it has been met")
    }

    fn compile(&self, alphabet: Alphabet, source: &Source) -> Result<Finder> {
        let Find { ignore_case, no_overlap, report, max_count, .. } = self.job;
        let (options, patterns) = (self.builder(), self.patterns);
        let describe = |index| patterns.describe(index);
        options.check_alone(&patterns.letters, describe)?;

        let ignore_case = *ignore_case || (alphabet.ignores_case() && !self.inputs.case_sensitive);
        let is_raw = alphabet == Alphabet::Text && self.inputs.kind == Some(Kind::Raw);
        let options = options.alphabet(if is_raw { Alphabet::Bytes } else { alphabet });
        let (read_as, flags) = match alphabet {
            Alphabet::Dna => ("DNA", &format!("{ALPHABET_PROTEIN} or {AS_TEXT}")),
            Alphabet::Protein => ("protein", &format!("{ALPHABET_DNA} or {AS_TEXT}")),
            _ if options.needs_dna() => ("text", &format!("{ALPHABET_DNA}")),
            _ => ("text", &format!("{ENCODING} or {AS_RAW}")),
        };
        let memory = (self.engine.memory() / 2).saturating_sub(patterns.bytes());
        let compiled =
            options.ignore_case(ignore_case).compile(patterns.letters.clone(), memory, describe);
        let finder = compiled.map_err(|error| match error {
            Error::Invalid { reason } => Error::invalid(format!(
                "{} is read as {read_as}: {reason} (see {flags})",
                source.name()
            )),
            other => other,
        })?;

        self.engine.monitor().algorithm(&finder.algorithm);
        if finder.has_palindrome
            && !no_overlap
            && matches!(report, Report::Hits | Report::Count)
            && *max_count != Some(1)
        {
            let which = if patterns.len() == 1 { "the" } else { "a" };
            self.engine.monitor().note(&format!(
                "{which} pattern is its own reverse complement, so each site is a hit on both strands; {STRAND_FORWARD} gives it once"
            ));
        }
        Ok(finder)
    }
}
