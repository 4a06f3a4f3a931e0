//! The patterns, compiled for each alphabet that an input turns out to have.

use std::sync::{Mutex, OnceLock};

use super::matcher::Matcher;
use super::options::{Find, Report};
use super::patterns::Loaded;
use super::slice::Slice;
use crate::alphabet::is_gap;
use crate::engine::lock::lock;
use crate::files::content::First;
use crate::files::inputs::Inputs;
use crate::find::{Finder, FinderBuilder, PatternList};
use crate::formats::chunk::Needs;
use crate::formats::cutter::Numbering;
use crate::formats::input::OpenInput;
use crate::formats::kind::Kind;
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
    needs_utf8: bool,
    legacy_pattern: Option<usize>,
    pub(super) numbering: Numbering,
    /// For each alphabet. One thread at a time compiles.
    compiled: [OnceLock<Matcher>; Alphabet::ALL.len()],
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
    ) -> Result<Option<(OpenInput<'s>, &Matcher)>> {
        if self.needs_utf8 {
            input.check_utf8()?;
        }
        let mut is_legacy = || binary::is_legacy_text(input.reader.peek(binary::LOOK));
        if let Some(index) = self.legacy_pattern.filter(|_| !is_legacy()) {
            return Err(Error::invalid(format!(
                "{} is not UTF-8; save the patterns as UTF-8, or give {AS_TEXT} to seek their bytes",
                self.patterns.describe(index)
            )));
        }
        let matcher = self.of(input.alphabet, input.source)?;
        let unit = (!matcher.finder.crosses_lines).then_some(Unit::Line);
        Ok(input.narrowed(self.engine, unit, self.numbering)?.zip(Some(matcher)))
    }

    /// What the search needs of its chunks. Without an input, it checks what it can of the patterns.
    pub(super) fn needs(&self, first: Option<&First<'_>>) -> Result<Needs> {
        /// The share of the memory for the gap marks that the threads may each hold a few times.
        const GAPS_SHARE: usize = 16;

        let Some(first) = first else {
            if self.job.max_length.is_some() {
                let (primers, memory) =
                    (with_inosine_as_n(&self.patterns.letters), self.engine.memory() / 2);
                let options = self.builder().alphabet(Alphabet::Dna);
                options.compile(primers, memory, |index| self.patterns.describe(index))?;
            }
            return self.check_alone().map(|()| Needs::default());
        };
        let (job, matcher) = (self.job, self.of(first.alphabet, first.source)?);
        let counts_all =
            !(job.per_file || job.no_overlap || job.longest || job.needs_whole_records())
                && job.max_count.is_none();
        Ok(Needs {
            overlap: matcher.reach().sum() + matcher.undecided,
            utf8: self.needs_utf8,
            only_letters: job.report == Report::Count
                && counts_all
                && matcher.is_plain()
                && matcher.finder.owners.is_empty(),
            most_gaps: Some(self.engine.memory() / GAPS_SHARE / self.engine.threads()),
            ..Needs::default()
        })
    }

    /// Records of any letters and lengths may hold k-mers.
    fn check_alone(&self) -> Result<()> {
        match self.job.kmers {
            Some(_) => Ok(()),
            None => self
                .builder()
                .check_alone(&self.patterns.letters, |index| self.patterns.describe(index)),
        }
    }

    fn builder(&self) -> FinderBuilder {
        Finder::builder().matching(self.job.matching.clone())
    }

    fn of(&self, alphabet: Alphabet, source: &Source) -> Result<&Matcher> {
        let slot = &self.compiled[alphabet as usize];
        let _turn = slot.get().is_none().then(|| lock(&self.compiling));
        match slot.get() {
            Some(finder) => Ok(finder),
            None => self.compile(alphabet, source).map(|finder| slot.get_or_init(|| finder)),
        }
    }

    /// The finder for an alphabet that has been met.
    pub(super) fn compiled(&self, alphabet: Alphabet) -> &Matcher {
        self.compiled[alphabet as usize].get().expect("it has been met")
    }

    fn compile(&self, alphabet: Alphabet, source: &Source) -> Result<Matcher> {
        let Find { ignore_case, no_overlap, report, max_count, .. } = self.job;
        let (options, patterns) = (self.builder(), self.patterns);
        let describe = |index| patterns.describe(index);
        self.check_alone()?;

        let ignore_case = *ignore_case || (alphabet.ignores_case() && !self.inputs.case_sensitive);
        let is_raw = alphabet == Alphabet::Text && self.inputs.kind == Some(Kind::Raw);
        let options = options
            .alphabet(if is_raw { Alphabet::Bytes } else { alphabet })
            .ignore_case(ignore_case);
        let (read_as, flags) = match alphabet {
            Alphabet::Dna => ("DNA", &format!("{ALPHABET_PROTEIN} or {AS_TEXT}")),
            Alphabet::Protein => ("protein", &format!("{ALPHABET_DNA} or {AS_TEXT}")),
            _ if self.job.matching.degenerate => ("text", &format!("{ALPHABET_PROTEIN}")),
            _ if options.needs_dna() => ("text", &format!("{ALPHABET_DNA}")),
            _ => ("text", &format!("{ENCODING} or {AS_RAW}")),
        };
        let memory = (self.engine.memory() / 2).saturating_sub(patterns.bytes());
        let compiled = match (self.job.kmers, alphabet) {
            (Some(len), _) => options.compile_kmers(&patterns.letters, len as usize, memory),
            (_, Alphabet::Dna) => {
                options.compile(with_inosine_as_n(&patterns.letters), memory, describe)
            }
            _ if self.job.max_length.is_some() => Err(Error::invalid("only DNA has primers")),
            _ => options.compile(patterns.letters.clone(), memory, describe),
        };
        let finder = compiled.map_err(|error| match error {
            Error::Invalid { reason } => Error::invalid(format!(
                "{} is read as {read_as}: {reason} (see {flags})",
                source.name()
            )),
            other => other,
        })?;

        self.engine.monitor().algorithm(&finder.algorithm);
        if finder.has_palindrome
            && !(*no_overlap || self.job.longest || self.job.best)
            && self.job.max_length.is_none()
            && matches!(report, Report::Hits | Report::Count)
            && *max_count != Some(1)
        {
            let which = if patterns.len() == 1 { "the" } else { "a" };
            self.engine.monitor().note(&format!(
                "{which} pattern is its own reverse complement, so each site is a hit on both strands; {STRAND_FORWARD} gives it once"
            ));
        }
        let holds_gap = |letters: &[u8]| {
            self.job.kmers.is_none() && letters.iter().any(|&letter| is_gap(letter))
        };
        let has_joints = |letters: &[u8]| letters.iter().any(|letter| b"*-".contains(letter));
        if alphabet == Alphabet::Dna
            && self.job.kmers.is_none()
            && patterns.letters.iter().any(has_joints)
        {
            self.engine.monitor().note("'*' and '-' in a pattern are sought as they stand, unless it is written as 5'-...-3'");
        }
        let has_gapped = alphabet.ignores_case() && patterns.letters.iter().any(holds_gap);
        let gapped = patterns.letters.iter().take_while(|_| has_gapped).map(holds_gap).collect();
        let Find { word: whole_words, max_length, .. } = *self.job;
        let slice =
            self.job.within.filter(|&slice| !self.job.circular && slice != Slice::default());
        let undecided =
            slice.filter(|_| self.job.matching.max_edits.is_some()).map_or(0, Slice::depth);
        Ok(Matcher {
            finder,
            alphabet,
            is_unicode: !is_raw,
            gapped,
            whole_words,
            max_length,
            slice,
            undecided,
        })
    }
}

/// Inosine pairs with any base.
fn with_inosine_as_n(patterns: &PatternList) -> PatternList {
    let mut patterns = patterns.clone();
    patterns
        .bytes_mut()
        .iter_mut()
        .filter(|letter| b"Ii".contains(letter))
        .for_each(|letter| *letter += b'N' - b'I');
    patterns
}
