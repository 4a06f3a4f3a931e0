//! The patterns of a search: given directly, or read from lists and FASTA files.

use std::hash::{BuildHasher, RandomState};

use memchr::memchr2;

use crate::files::inputs::{OpenInput, Reading};
use crate::files::parse::Parser;
use crate::files::parse::chunk::{Chunk, Needs, Next, Scratch, Seam, count_lines};
use crate::files::write::printable;
use crate::files::{Inputs, Source};
use crate::find::PatternList;
use crate::{Engine, Error, Result, Stage};

const BLOCK_BYTES: usize = 64 << 10;

/// What a [`Find`](super::Find) searches for, in the order that breaks ties between rows.
///
/// A pattern that is given twice under the same name counts once. One pattern converts to a list.
///
/// ```
/// use lanework::files::{Find, Inputs, Output, Patterns, Report, Source};
///
/// let list = Source::bytes("hers\nhis\n");
/// let patterns = Patterns::new().pattern("he").named("female", "she").file(list);
/// let (inputs, mut rows) = (Inputs::new([Source::bytes("ushers")]), Vec::new());
/// let output = Output::writer(&mut rows).header(false);
/// Find::new(patterns).report(Report::Count).run(&lanework::Engine::auto(), &inputs, output)?;
/// assert_eq!(rows, b"he\t1\nfemale\t1\nhers\t1\nhis\t0\n");
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Patterns(Vec<Entry>);

#[derive(Clone, Debug)]
enum Entry {
    Given { name: Vec<u8>, letters: Vec<u8> },
    File(Source),
}

impl Patterns {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a pattern that is its own name.
    pub fn pattern(self, pattern: impl AsRef<[u8]>) -> Self {
        self.named("", pattern)
    }

    /// Adds a pattern that rows call `name`, unless that is empty.
    pub fn named(mut self, name: impl AsRef<[u8]>, pattern: impl AsRef<[u8]>) -> Self {
        self.0.push(Entry::Given {
            name: name.as_ref().to_vec(),
            letters: pattern.as_ref().to_vec(),
        });
        self
    }

    /// Adds the records of a FASTA file under their names, or else each line that is not blank.
    ///
    /// The file is read when the job runs, and is decompressed and decoded as the inputs are. For a
    /// search in sequences, white space around a line is dropped. In text it counts, with a note.
    pub fn file(mut self, source: Source) -> Self {
        self.0.push(Entry::File(source));
        self
    }

    /// The files, with the inputs' encoding.
    pub(super) fn files(&self, inputs: &Inputs) -> Inputs {
        inputs.alike(self.0.iter().filter_map(|entry| match entry {
            Entry::File(source) => Some(source.clone()),
            Entry::Given { .. } => None,
        }))
    }

    pub(super) fn load(&self, engine: &Engine, inputs: &Inputs, trims: bool) -> Result<Loaded<'_>> {
        let mut loaded = Loaded::default();
        for entry in &self.0 {
            match entry {
                Entry::Given { name, letters } => loaded.push(name, letters, (None, 0)),
                Entry::File(source) => {
                    let file = inputs.alike([source.clone()]);
                    for input in file.survey(engine, Reading::Content)?.into_inputs() {
                        let read = || loaded.read(engine, source, input?, trims);
                        engine.monitor().time(Stage::Reading, read)?;
                    }
                }
            }
        }
        let is_padded = |&index: &usize| {
            loaded.origins[index].0.is_some()
                && loaded.letters.get(index).trim_ascii() != loaded.letters.get(index)
        };
        if let Some(index) = (0..loaded.len()).find(is_padded) {
            engine
                .monitor()
                .note(&format!("the white space around {} is part of it", loaded.describe(index)));
        }
        match (&self.0[..], loaded.len()) {
            ([Entry::File(source)], 0) => {
                Err(Error::invalid(format!("{} holds no pattern", source.name())))
            }
            _ => Ok(loaded.without_duplicates()),
        }
    }
}

macro_rules! one_pattern {
    ($($text:ty),*) => {$(
        impl From<$text> for Patterns {
            fn from(pattern: $text) -> Self {
                Self::new().pattern(pattern)
            }
        }
    )*};
}
one_pattern!(&str, String, &[u8], Vec<u8>);

/// The file that a pattern came from, if any, and its line there.
type Origin<'a> = (Option<&'a Source>, u64);

#[derive(Default)]
pub(super) struct Loaded<'a> {
    pub(super) letters: PatternList,
    names: PatternList,
    origins: Vec<Origin<'a>>,
}

impl<'a> Loaded<'a> {
    pub(super) fn len(&self) -> usize {
        self.letters.len()
    }

    /// The memory that they take.
    pub(super) fn bytes(&self) -> usize {
        let each = 2 * size_of::<usize>() + size_of::<Origin<'_>>();
        self.letters.bytes() + self.names.bytes() + self.len() * each
    }

    /// What rows call a pattern.
    #[inline]
    pub(super) fn name(&self, index: usize) -> &[u8] {
        Some(self.names.get(index))
            .filter(|name| !name.is_empty())
            .unwrap_or(self.letters.get(index))
    }

    /// What messages call it.
    pub(super) fn describe(&self, index: usize) -> String {
        /// Enough of a name to know it by.
        const MOST_SHOWN: usize = 60;

        let name = self.name(index);
        let shown = printable(&name[..name.len().min(MOST_SHOWN)]);
        let more = if name.len() > MOST_SHOWN { "..." } else { "" };
        match self.origins[index] {
            (Some(source), line) => {
                format!("the pattern '{shown}{more}' on line {line} of {}", source.name())
            }
            (None, _) if self.len() == 1 => "the pattern".to_owned(),
            (None, _) => format!("the pattern '{shown}{more}'"),
        }
    }

    fn push(&mut self, name: &[u8], letters: &[u8], origin: Origin<'a>) {
        self.names.push(name);
        self.letters.push(letters);
        self.origins.push(origin);
    }

    fn read(
        &mut self,
        engine: &Engine,
        source: &'a Source,
        mut input: OpenInput<'_>,
        trims: bool,
    ) -> Result<()> {
        // A list of user names may well look like FASTQ.
        let parser = input.parser.filter(|parser| matches!(parser, Parser::Fasta(_)));
        let (mut seam, mut scratch) =
            (Seam::new(source, parser.clone(), Needs::default()), Scratch::default());
        let mut open = Open { source, letters: Vec::new(), line: 1, is_after_return: false };
        loop {
            let (chunk, damage) = seam.read(engine, &mut input.reader, BLOCK_BYTES, &mut scratch);
            damage.map_or(engine.monitor().check(), Err)?;
            match parser {
                Some(_) => open.take_records(&chunk, self),
                None => open.take_lines(&chunk, trims, self),
            }
            if self.bytes() + open.letters.len() > engine.memory() / 4 {
                let reason =
                    format!("{}: the patterns take more than a quarter of --memory", source.name());
                return Err(Error::Memory { reason });
            }
            if chunk.next != Next::More {
                return Ok(());
            }
        }
    }

    fn without_duplicates(self) -> Self {
        let (hasher, key) =
            (RandomState::new(), |index| (self.name(index), self.letters.get(index)));
        let mut hashes: Vec<(u64, usize)> =
            (0..self.len()).map(|index| (hasher.hash_one(key(index)), index)).collect();
        hashes.sort_unstable();
        let mut is_repeat = vec![false; self.len()];
        for alike in hashes.chunk_by(|a, b| a.0 == b.0) {
            for (place, &(_, index)) in alike.iter().enumerate() {
                is_repeat[index] =
                    alike[..place].iter().any(|&(_, earlier)| key(earlier) == key(index));
            }
        }
        if !is_repeat.contains(&true) {
            return self;
        }
        let mut kept = Self::default();
        for index in (0..self.len()).filter(|&index| !is_repeat[index]) {
            kept.push(self.names.get(index), self.letters.get(index), self.origins[index]);
        }
        kept
    }
}

/// The pattern that a file has been read into, and the line on which it starts.
struct Open<'a> {
    source: &'a Source,
    letters: Vec<u8>,
    line: u64,
    is_after_return: bool,
}

impl<'a> Open<'a> {
    fn take_records(&mut self, chunk: &Chunk<'_>, loaded: &mut Loaded<'a>) {
        let mut line = chunk.lines.start;
        let mut counted = 0;
        for piece in chunk.pieces() {
            // Only a chunk's first record may have started before it.
            if piece.letters.start > 0 {
                line += count_lines(
                    &chunk.block
                        [std::mem::replace(&mut counted, piece.source.start)..piece.source.start],
                );
                self.line = line;
            }
            self.letters.extend(&chunk.letters[piece.letters.clone()]);
            if piece.is_end {
                loaded.push(piece.name(), &self.letters, (Some(self.source), self.line));
                self.letters.clear();
            }
        }
    }

    /// A line feed, a carriage return or both end a line.
    fn take_lines(&mut self, chunk: &Chunk<'_>, trims: bool, loaded: &mut Loaded<'a>) {
        let mut rest = chunk.letters;
        while let Some(end) = memchr2(b'\n', b'\r', rest) {
            self.letters.extend(&rest[..end]);
            if !(self.is_after_return && rest[end] == b'\n' && self.letters.is_empty()) {
                self.end_line(trims, loaded);
            }
            (self.is_after_return, rest) = (rest[end] == b'\r', &rest[end + 1..]);
        }
        self.letters.extend(rest);
        if chunk.next == Next::End {
            self.end_line(trims, loaded);
        }
    }

    fn end_line(&mut self, trims: bool, loaded: &mut Loaded<'a>) {
        let trimmed = self.letters.trim_ascii();
        if !trimmed.is_empty() {
            loaded.push(
                b"",
                if trims { trimmed } else { &self.letters },
                (Some(self.source), self.line),
            );
        }
        self.letters.clear();
        self.line += 1;
    }
}
