//! Finds the names and the sequences in a CSV or TSV sheet, by the titles of its columns and by its cells.

use super::column::{DELIMITERS, RowSplitter};
use super::csv::UNCLOSED_QUOTE;
use super::fault::Fault;
use super::oligo::{self, is_dna};

/// The usual titles of a column of names, without spaces. The earlier are the surer.
const NAME_TITLES: [&str; 12] = [
    "name",
    "samplename",
    "sampleid",
    "sample",
    "primername",
    "oligoname",
    "sequencename",
    "alias",
    "pair",
    "id",
    "barcodeid",
    "label",
];
const LOCUS_TITLES: [&str; 3] = ["gene", "target", "antigen"];
/// The words in the title of a column of sequences.
const SURE_WORDS: [&str; 2] = ["sequence", "seq"];
const FORWARD_WORDS: [&str; 6] = ["forward", "fwd", "fw", "left", "sense", "f"];
const REVERSE_WORDS: [&str; 7] = ["reverse", "rev", "rv", "right", "antisense", "anti", "r"];
const OTHER_WORDS: [&str; 15] = [
    "barcode", "tag", "index", "primer", "oligo", "guide", "spacer", "adapter", "probe", "pattern",
    "motif", "peptide", "epitope", "dna", "site",
];
const WORDS: [&[&str]; 4] = [&SURE_WORDS, &FORWARD_WORDS, &REVERSE_WORDS, &OTHER_WORDS];
/// They are IUPAC, but stand for a sequence that is missing.
const PLACEHOLDERS: [&[u8]; 3] = [b"NA", b"ND", b"TBD"];
/// Shorter cells, such as A to H, are rather names.
const LEAST_LETTERS: usize = 4;

/// The words of a cell in lower case, as a title.
#[derive(Default)]
struct Title(Vec<String>);

impl Title {
    fn of(cell: &[u8]) -> Self {
        let chars = Vec::from_iter(String::from_utf8_lossy(cell).chars());
        let is_in_word = |a: &char, b: &char| {
            a.is_alphabetic() && (b.is_lowercase() || a.is_uppercase() && b.is_uppercase())
        };
        let words = chars.chunk_by(is_in_word).filter(|word| word[0].is_alphabetic());
        Self(words.map(|word| String::from_iter(word).to_lowercase()).collect())
    }

    fn has(&self, words: &[&str]) -> bool {
        self.0.iter().any(|own| is_among(own, words))
    }

    fn is_of_names(&self) -> bool {
        NAME_TITLES.iter().chain(&LOCUS_TITLES).any(|name| *name == self.0.concat())
            || self.0.last().is_some_and(|last| last == "name" || last == "id")
    }

    fn is_of_sequences(&self) -> bool {
        self.has(&WORDS.concat()) && !self.is_of_names()
    }
}

/// Whether a cell is a usual title. Those such as `primer1`, `27F` and `my tag` rather name rows.
fn is_title(cell: &[u8]) -> bool {
    let (title, words) = (Title::of(cell), WORDS.concat());
    let is_usual = title.is_of_names()
        || title.has(&["sequence"])
        || title.0.concat().len() > 2 && title.0.iter().all(|word| is_among(word, &words));
    is_usual && !cell.last().is_some_and(u8::is_ascii_digit)
}

/// Also in the plural.
fn is_among(word: &str, words: &[&str]) -> bool {
    words.contains(&word.strip_suffix('s').unwrap_or(word))
}

fn is_long(cell: &[u8]) -> bool {
    oligo::letters(cell, true).len() >= LEAST_LETTERS
}

/// Words such as `strand` and `actin` are IUPAC too, but are short, in lower case, and not all plain bases.
fn is_surely_dna(cell: &[u8]) -> bool {
    const LONGEST_WORD: usize = 9;

    let letters = oligo::letters(cell, true);
    let among = |bases: &[u8]| {
        letters.iter().filter(|own| bases.contains(&own.to_ascii_uppercase())).count()
    };
    let is_plain = match letters.len() > LONGEST_WORD || is_in_capitals(cell) {
        true => 4 * among(b"ACGTUN") > 3 * letters.len(),
        false => among(b"ACGTU") == letters.len(),
    };
    is_dna(cell) && is_long(cell) && is_plain
}

fn is_in_capitals(cell: &[u8]) -> bool {
    is_long(cell) && oligo::letters(cell, true).iter().all(u8::is_ascii_uppercase)
}

/// Whether the first line of a list is the title of its one column. In a plain list, `TAG` is a codon.
pub(super) fn is_lone_title(line: &[u8], is_named_as_sheet: bool) -> bool {
    is_title(line)
        && (is_named_as_sheet || !is_dna(line) && line.iter().any(u8::is_ascii_lowercase))
}

/// The rows of a sheet so far, each behind its line.
pub(super) struct Sheet {
    splitter: RowSplitter,
    rows: Vec<(u64, Vec<Vec<u8>>)>,
    pub(super) bytes: usize,
    /// Whether they are in a section of an Illumina sample sheet that lists no samples.
    skips_rows: bool,
}

/// A row's line, its name, and its sequences.
pub(super) type Entry = (u64, Vec<u8>, Vec<Vec<u8>>);

impl Sheet {
    /// If its first line has several cells, or only names the delimiter, as Excel may, or a section.
    pub(super) fn starting(line: &[u8]) -> Option<Self> {
        let delimiter = DELIMITERS.into_iter().find(|delimiter| line.contains(delimiter));
        let delimiter = delimiter.or(line.starts_with(b"[").then_some(b','))?;
        Some(Self {
            splitter: RowSplitter::new(Some(delimiter)),
            rows: Vec::new(),
            bytes: 0,
            skips_rows: false,
        })
    }

    pub(super) fn add(&mut self, number: u64, line: &[u8]) -> Result<(), Fault> {
        if self.splitter.feed(line)? && !(self.rows.is_empty() && line.starts_with(b"sep=")) {
            // Its sections differ in width, so only a cell that takes in rows is suspect.
            self.splitter.check_quotes(0)?;
            let cells =
                Vec::from_iter(self.splitter.cells().map(|cell| cell.trim_ascii().to_vec()));
            self.bytes += line.len() + size_of::<[Vec<u8>; 2]>() * cells.len();
            let filled = Vec::from_iter(cells.iter().filter(|cell| !cell.is_empty()));
            if let [only] = filled[..]
                && let [b'[', section @ .., b']'] = &only[..]
            {
                self.skips_rows = !(section.ends_with(b"Data") && self.rows.is_empty());
            }
            // A header may start with `#` too, and `#1` is a name.
            let is_comment = matches!(line, [b'#', next, ..] if !next.is_ascii_digit())
                && !(self.rows.is_empty()
                    && filled.iter().filter(|cell| is_title(cell)).count() > 1);
            let is_caption = self.rows.is_empty()
                && matches!(filled[..], [only] if !is_dna(only) && (only.contains(&b' ') || !is_in_capitals(only)));
            if !self.skips_rows && !is_comment && !is_caption && !filled.is_empty() {
                self.rows.push((number, cells));
            }
        }
        Ok(())
    }

    /// With so many sequences in each: one, or the forward primer and the reverse one.
    pub(super) fn entries(mut self, wanted: usize) -> Result<Vec<Entry>, Fault> {
        if !self.splitter.is_whole {
            return Err(UNCLOSED_QUOTE.to_owned());
        }
        let mut titles = Vec::from_iter(self.header()?.iter().map(|cell| Title::of(cell)));
        if self.rows.is_empty() {
            return Ok(Vec::new());
        }
        titles.resize_with(self.width(), Title::default);
        let mut columns = self.sequence_columns(&titles, wanted);
        if columns.len() != wanted {
            let (what, remedy) = match wanted {
                1 => ("column holds the sequences", "title that one 'sequence'"),
                _ => ("two columns hold the primers", "title those 'forward' and 'reverse'"),
            };
            let numbers = Vec::from_iter(columns.iter().map(|column| (column + 1).to_string()));
            let among = if columns.is_empty() {
                String::new()
            } else {
                format!(", of {}", numbers.join(" and "))
            };
            return Err(format!("it is not clear which {what}{among}; {remedy} in the first row"));
        }
        columns.sort_by_key(|&column| {
            (titles[column].has(&REVERSE_WORDS), !titles[column].has(&FORWARD_WORDS))
        });

        let is_free =
            |column: &usize| !columns.contains(column) && self.cells(*column).next().is_some();
        // A plate, a run or a gene may be the same for all.
        let differs = |&column: &usize| {
            self.cells(column).zip(self.cells(column).skip(1)).any(|(one, next)| one != next)
        };
        let titled = |names: &[&str]| {
            names.iter().find_map(|name| {
                titles.iter().position(|own| own.0.concat() == *name).filter(is_free)
            })
        };
        let (free, of_loci) = ((0..self.width()).filter(is_free), titled(&LOCUS_TITLES));
        let may_name = |&column: &usize| {
            titles[column].is_of_names() || titles[column].has(&["sample", "primer", "oligo"])
        };
        let names = titled(&NAME_TITLES)
            .or(of_loci.filter(differs))
            .or_else(|| free.clone().filter(may_name).find(differs))
            .or(of_loci)
            .or_else(|| free.clone().next());
        let or_empty = |cell: Vec<u8>| {
            if PLACEHOLDERS.iter().any(|own| own.eq_ignore_ascii_case(&cell)) {
                Vec::new()
            } else {
                cell
            }
        };
        let entry = |(line, cells): &(u64, Vec<Vec<u8>>)| {
            let cell = |column: usize| cells.get(column).cloned().unwrap_or_default();
            (
                *line,
                names.map(cell).unwrap_or_default(),
                columns.iter().copied().map(cell).map(or_empty).collect(),
            )
        };
        Ok(self.rows.iter().map(entry).collect())
    }

    /// Takes the first row off, if that is one.
    fn header(&mut self) -> Result<Vec<Vec<u8>>, Fault> {
        let Some((_, first)) = self.rows.first() else { return Ok(Vec::new()) };
        let (titles, others): (Vec<_>, Vec<_>) = first.iter().partition(|cell| is_title(cell));
        let has_lower_case = |cell: &&Vec<u8>| cell.iter().any(u8::is_ascii_lowercase);
        let is_data = match titles[..] {
            [] => !self.has_short_titles(),
            // As in `adapter,AGATCGGAAGAGC` and `target,MQIFVK`.
            _ if others.iter().any(|cell| is_surely_dna(cell)) => true,
            [only] if has_lower_case(&only) => {
                !Title::of(only).is_of_sequences() && others.iter().any(|cell| is_in_capitals(cell))
                    || others.iter().any(|cell| is_in_capitals(cell) && is_dna(cell))
            }
            [only] if is_dna(only) && others.iter().any(has_lower_case) => {
                return Err(format!(
                    "'{}' may be a sequence or the title of a column; start the sheet with a row such as name,sequence",
                    only.escape_ascii()
                ));
            }
            _ => false,
        };
        Ok(if is_data { Vec::new() } else { self.rows.remove(0).1 })
    }

    /// Whether each sequence of the second row stands under a title such as `F` or `Primer 2`.
    fn has_short_titles(&self) -> bool {
        let [(_, first), (_, second), ..] = &self.rows[..] else { return false };
        let mut above =
            first.iter().zip(second).filter(|(_, below)| is_surely_dna(below)).peekable();
        above.peek().is_some()
            && above.all(|(cell, _)| Title::of(cell).has(&WORDS.concat()) && !is_surely_dna(cell))
    }

    fn width(&self) -> usize {
        self.rows.iter().map(|(_, cells)| cells.len()).max().unwrap_or(0)
    }

    /// Those of a column that are not empty.
    fn cells(&self, column: usize) -> impl Iterator<Item = &Vec<u8>> + Clone {
        self.rows
            .iter()
            .filter_map(move |(_, cells)| cells.get(column).filter(|cell| !cell.is_empty()))
    }

    /// By the first rule that enough columns meet. Among too many, only the surest titles decide.
    fn sequence_columns(&self, titles: &[Title], wanted: usize) -> Vec<usize> {
        // Most cells decide, so that a slip in one gets its own error.
        let mostly = |column: usize, test: &dyn Fn(&[u8]) -> bool| {
            let cells = self.cells(column);
            !titles[column].is_of_names()
                && 2 * cells.clone().filter(|cell| test(cell)).count() > cells.count()
        };
        let is_titled = |column: usize| titles[column].is_of_sequences();
        let is_sure = |column: usize| match wanted {
            1 => SURE_WORDS.contains(&&*titles[column].0.concat()),
            _ => {
                is_titled(column)
                    && titles[column].has(&[&FORWARD_WORDS[..], &REVERSE_WORDS].concat())
            }
        };
        let rules: [&dyn Fn(usize) -> bool; 5] = [
            &|column| wanted == 1 && is_sure(column),
            &|column| {
                mostly(column, &|cell| {
                    is_surely_dna(cell) || is_titled(column) && is_dna(cell) && is_long(cell)
                })
            },
            &|column| {
                is_titled(column)
                    && mostly(column, &|cell| cell.iter().all(u8::is_ascii_alphabetic))
            },
            &|column| mostly(column, &is_in_capitals),
            &|column| mostly(column, &is_dna),
        ];
        let meeting =
            rules.map(|rule| Vec::from_iter((0..titles.len()).filter(|&column| rule(column))));
        let columns =
            meeting.into_iter().find(|columns| columns.len() >= wanted).unwrap_or_default();
        let sure = Vec::from_iter(columns.iter().copied().filter(|&column| is_sure(column)));
        if sure.len() == wanted { sure } else { columns }
    }
}
