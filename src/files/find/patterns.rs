//! The patterns of a search: given directly or read from files, and their names.

use std::hash::{BuildHasher, Hash, RandomState};

use crate::files::inputs::Inputs;
use crate::files::survey::Reading;
use crate::find::PatternList;
use crate::formats::kind::Kind;
use crate::formats::lines::is_space;
use crate::formats::oligo;
use crate::formats::patterns::{self, Pattern, Search};
use crate::io::escape::abridged;
use crate::io::source::Source;
use crate::option::ENCODING;
use crate::{Engine, Error, Result, Stage};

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
    /// Where records share a name, their whole headers name them. For a search in sequences, it may also be
    /// a CSV or TSV sheet of names and sequences.
    ///
    /// The file is read when the job runs. It may be compressed, and is UTF-8 unless it has a
    /// byte-order mark. For a search in sequences, white space around a line is dropped. In text it
    /// counts, with a note.
    pub fn file(mut self, source: Source) -> Self {
        self.0.push(Entry::File(source));
        self
    }

    pub(super) fn files(&self) -> Inputs {
        Inputs::new(self.0.iter().filter_map(|entry| match entry {
            Entry::File(source) => Some(source.clone()),
            Entry::Given { .. } => None,
        }))
    }

    pub(super) fn load(
        &self,
        engine: &Engine,
        inputs: &Inputs,
        Purpose { is_for_sequences, takes_pairs, goes_by_names }: Purpose,
    ) -> Result<Loaded<'_>> {
        let mut loaded = Loaded::default();
        let mut add = |name: &[u8], letters: &[u8], origin| {
            match is_for_sequences && !letters.iter().all(u8::is_ascii_alphabetic) {
                true if name.is_empty() && !takes_pairs => {
                    loaded.push(letters, &oligo::letters(letters, false), origin)
                }
                true => loaded.push(name, &oligo::letters(letters, takes_pairs), origin),
                false => loaded.push(name, letters, origin),
            }
            loaded.bytes()
        };
        for entry in &self.0 {
            match entry {
                Entry::Given { name, letters } => _ = add(name, letters, Origin::default()),
                Entry::File(source) => {
                    let take = |Pattern { name, is_header, letters, line }: Pattern<'_>| {
                        add(
                            name,
                            letters,
                            Origin {
                                file: Some(source),
                                line,
                                is_header: is_header && !inputs.full_name,
                            },
                        )
                    };
                    let file = Inputs::new([source.clone()]).eof_check(!inputs.no_eof_check);
                    let search = Search {
                        is_for_sequences,
                        is_raw: inputs.kind == Some(Kind::Raw),
                        takes_pairs,
                    };
                    let read = || match file.survey(engine, Reading::Text)?.into_inputs().next() {
                        Some(input) => patterns::read(engine, input?, search, take),
                        None => Ok(()),
                    };
                    engine.monitor().time(Stage::Reading, read)?;
                }
            }
        }
        // Decoded text is valid UTF-8, in which nothing else could be found.
        if inputs.encoding.is_some()
            && inputs.kind != Some(Kind::Raw)
            && let Some(index) = loaded.not_utf8().next()
        {
            return Err(Error::invalid(format!(
                "{} is not UTF-8; {ENCODING} is for the inputs alone, so save the patterns as UTF-8",
                loaded.describe(index)
            )));
        }
        let is_padded = |&index: &usize| {
            loaded.origins[index].file.is_some()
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
            _ if takes_pairs => Ok(loaded.with_names_of_pairs().without_duplicates(2)),
            _ => Ok(loaded.with_short_names().without_duplicates(1).with_namesakes(goes_by_names)),
        }
    }
}

/// What a job needs its patterns for.
pub(super) struct Purpose {
    pub(super) is_for_sequences: bool,
    /// Whether they are pairs of primers.
    pub(super) takes_pairs: bool,
    /// Whether it must know which of them share a name.
    pub(super) goes_by_names: bool,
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
#[derive(Clone, Copy, Default)]
struct Origin<'a> {
    file: Option<&'a Source>,
    line: u64,
    /// Whether the first word of its name may do.
    is_header: bool,
}

#[derive(Default)]
pub(super) struct Loaded<'a> {
    pub(super) letters: PatternList,
    names: PatternList,
    origins: Vec<Origin<'a>>,
    /// For each pattern the first that has its name, if the job goes by names.
    pub(super) first_with_name: Vec<u32>,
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
        let shown = abridged(self.name(index));
        match self.origins[index] {
            Origin { file: Some(source), line, .. } => {
                format!("the pattern '{shown}' on line {line} of {}", source.name())
            }
            _ if self.len() == 1 => "the pattern".to_owned(),
            _ => format!("the pattern '{shown}'"),
        }
    }

    fn push(&mut self, name: &[u8], letters: &[u8], origin: Origin<'a>) {
        self.names.push(name);
        self.letters.push(letters);
        self.origins.push(origin);
    }

    fn not_utf8(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(|&index| str::from_utf8(self.letters.get(index)).is_err())
    }

    /// The first pattern from a file that was saved in another encoding than UTF-8.
    pub(super) fn first_legacy(&self) -> Option<usize> {
        self.not_utf8().find(|&index| self.origins[index].file.is_some())
    }

    /// Whether some pattern has a character that other encodings than UTF-8 write differently.
    pub(super) fn need_utf8(&self) -> bool {
        self.letters.iter().any(|letters| !letters.is_ascii() && str::from_utf8(letters).is_ok())
    }

    /// Cuts each header to its first word, unless that would give different patterns one name.
    fn with_short_names(mut self) -> Self {
        let first_word = |index: usize| match (self.names.get(index), self.origins[index].is_header)
        {
            (header, true) => header.split(|&byte| is_space(byte)).next().unwrap_or_default(),
            (name, false) => name,
        };
        if (0..self.len()).all(|index| first_word(index) == self.names.get(index)) {
            return self;
        }
        let firsts = first_alike(self.len(), first_word);
        // For each first word, whether its headers differ, and whether its patterns do.
        let mut differ = vec![[false; 2]; self.len()];
        for (index, &first) in firsts.iter().enumerate() {
            differ[first][0] |= self.names.get(first) != self.names.get(index);
            differ[first][1] |= self.letters.get(first) != self.letters.get(index);
        }
        let mut names = PatternList::default();
        for (index, &first) in firsts.iter().enumerate() {
            names.push(if differ[first] == [true; 2] {
                self.names.get(index)
            } else {
                first_word(index)
            });
        }
        self.names = names;
        self
    }

    /// Calls each pair of primers that has no name by its letters.
    fn with_names_of_pairs(mut self) -> Self {
        let name = |index: usize| match self.names.get(index) {
            [] => [self.letters.get(index & !1), b"/", self.letters.get(index | 1)].concat(),
            name => name.to_vec(),
        };
        self.names = (0..self.len()).map(name).collect();
        self
    }

    fn with_namesakes(mut self, are_needed: bool) -> Self {
        let firsts = first_alike(if are_needed { self.len() } else { 0 }, |index| self.name(index));
        self.first_with_name = firsts.into_iter().map(|first| first as u32).collect();
        self
    }

    /// They come one by one, or in pairs.
    fn without_duplicates(self, each: usize) -> Self {
        let key = |entry: usize| {
            let (first, last) = (entry * each, entry * each + each - 1);
            (self.name(first), self.letters.get(first), (each > 1).then(|| self.letters.get(last)))
        };
        let firsts = first_alike(self.len() / each, key);
        let originals = || (0..self.len()).filter(|&index| firsts[index / each] == index / each);
        if originals().count() == self.len() {
            return self;
        }
        let mut kept = Self::default();
        for index in originals() {
            kept.push(self.names.get(index), self.letters.get(index), self.origins[index]);
        }
        kept
    }
}

/// For each index below `len`, the first that has the same key. Sorted hashes take a fraction of the
/// memory of a map.
fn first_alike<K: Hash + Eq>(len: usize, key: impl Fn(usize) -> K) -> Vec<usize> {
    let hasher = RandomState::new();
    let mut hashes = Vec::from_iter((0..len).map(|index| (hasher.hash_one(key(index)), index)));
    hashes.sort_unstable();
    let mut firsts = Vec::from_iter(0..len);
    for alike in hashes.chunk_by(|a, b| a.0 == b.0) {
        for (place, &(_, index)) in alike.iter().enumerate() {
            let first = alike[..place].iter().find(|&&(_, earlier)| key(earlier) == key(index));
            first.inspect(|&&(_, first)| firsts[index] = first);
        }
    }
    firsts
}
