//! How messages name options.
//!
//! An error or a note that gives advice names the option that would help. Each front end spells
//! options in its own way, and a process has one front end, so that is set once for all messages.

use std::fmt;
use std::sync::{PoisonError, RwLock};

/// An option that a message names, perhaps with a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mention {
    /// The name of its field, such as `temp_dir`.
    pub name: &'static str,
    /// The value that is advised, which is `true` for an option that is either on or off.
    pub value: Option<&'static str>,
}

type Spelling = fn(Mention) -> String;

static SPELLING: RwLock<Spelling> = RwLock::new(Mention::as_flag);

impl Mention {
    /// Sets how all later messages of this process spell options. The default is [`Self::as_flag`].
    ///
    /// ```
    /// use lanework::files::{Find, Inputs, Output, Source};
    ///
    /// lanework::Mention::spell_with(|option| format!("[{}]", option.name));
    /// let zip = Inputs::new([Source::bytes(*b"PK\x03\x04")]);
    /// let refusal = Find::new("a").run(&lanework::Engine::cpu(), &zip, Output::stdout());
    /// assert!(refusal.unwrap_err().to_string().ends_with("or use [kind]"));
    /// ```
    pub fn spell_with(spelling: fn(Self) -> String) {
        *SPELLING.write().unwrap_or_else(PoisonError::into_inner) = spelling;
    }

    /// As the `lanework` program takes it: `--temp-dir`, `--force`, `--as raw`.
    pub fn as_flag(self) -> String {
        let flag = if self.name == "kind" { "as".to_owned() } else { self.name.replace('_', "-") };
        match self.value {
            None | Some("true") => format!("--{flag}"),
            Some(value) => format!("--{flag} {value}"),
        }
    }
}

impl fmt::Display for Mention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&SPELLING.read().unwrap_or_else(PoisonError::into_inner)(*self))
    }
}

macro_rules! mentions {
    ($($constant:ident: $name:ident $(= $value:literal)?,)*) => {$(
        #[cfg_attr(not(feature = "files"), allow(dead_code))]
        pub(crate) const $constant: Mention =
            Mention { name: stringify!($name), value: [$(Some($value),)? None][0] };
    )*};
}

mentions! {
    ALGORITHM: algorithm,
    ALL_PAIRS: all_pairs = "true",
    ALPHABET: alphabet,
    ALPHABET_DNA: alphabet = "dna",
    ALPHABET_PROTEIN: alphabet = "protein",
    AS_FASTA: kind = "fasta",
    AS_RAW: kind = "raw",
    AS_TEXT: kind = "text",
    BEST: best = "true",
    BY_INT: by = "int",
    BY_VALUE: by = "value",
    CIRCULAR: circular = "true",
    COLUMN: column,
    COUNT_COLUMN: count_column,
    DTYPE: dtype,
    ENCODING: encoding,
    FOLD: fold = "true",
    FORCE: force = "true",
    FORMAT: format,
    GAP_EXTEND: gap_extend,
    GAP_OPEN: gap_open,
    GLOB: glob,
    GROUP_BY: group_by,
    HIDDEN: hidden = "true",
    IGNORE_CASE: ignore_case = "true",
    INTERLEAVED: interleaved = "true",
    INVERT: invert = "true",
    KMERS: kmers,
    LINES: lines = "true",
    MATCH: match,
    MAX_COUNT: max_count,
    MAX_DISTANCE: max_distance,
    MAX_EVALUE: max_evalue,
    MAX_LENGTH: max_length,
    MEMORY: memory,
    METRIC: metric,
    MIN_HITS: min_hits,
    MIN_SIMILARITY: min_similarity,
    MISMATCH: mismatch,
    MODE_INFIX: mode = "infix",
    MODE_LOCAL: mode = "local",
    NO_EOF_CHECK: no_eof_check = "true",
    OF: of,
    OF_N: of = "N",
    PAIRED: paired = "true",
    PER_FILE: per_file = "true",
    QUERY_COLUMN: query_column,
    RECORDS: records = "true",
    SCORING_BLASTN: scoring = "blastn",
    SHOW: show = "true",
    SORT: sort = "true",
    SPLIT: split,
    STRAND_BOTH: strand = "both",
    STRAND_FORWARD: strand = "+",
    TEMP_DIR: temp_dir,
    TOP: top,
    TOP_ONE: top = "1",
    TRIM: trim,
    WINDOW: window,
    WITHIN: within,
    WORD: word = "true",
}
