//! Sequences as labs keep them: in a CSV or TSV sheet beside their names, and written as `5'-GTG YCA-3'`.

use super::column::{DELIMITERS, Splitter};
use super::fastx::parsed::Fault;
use crate::alphabet::bases;

/// The usual titles of columns, in lower case and without spaces or marks. The earlier are the surer.
const NAME_TITLES: [&str; 12] = [
    "name",
    "samplename",
    "sampleid",
    "sample",
    "primername",
    "oligoname",
    "pair",
    "id",
    "barcodeid",
    "label",
    "gene",
    "target",
];
const SURE_TITLES: [&str; 5] = ["seq", "forward", "fwd", "reverse", "rev"];
const SEQUENCE_TITLES: [&str; 15] = [
    "barcode", "tag", "index", "primer", "oligo", "guide", "spacer", "adapter", "probe", "pattern",
    "motif", "peptide", "dna", "left", "right",
];
/// Shorter cells, such as A to H, are rather names.
const LEAST_LETTERS: usize = 4;

/// Its letters, without the marks of its ends and the spaces between its groups.
pub(crate) fn sequence(written: &[u8]) -> Vec<u8> {
    let Ok(text) = str::from_utf8(written.trim_ascii()) else { return written.to_vec() };
    let is_prime =
        |char| matches!(char, '\'' | '`' | '\u{b4}' | '\u{2018}' | '\u{2019}' | '\u{2032}');
    let is_joint = |char: char| {
        char.is_whitespace() || matches!(char, '-' | '\u{2010}'..='\u{2015}' | '\u{2212}')
    };
    let after_mark = text.strip_prefix('5').and_then(|rest| rest.strip_prefix(is_prime));
    let rest = after_mark.map_or(text, |rest| rest.trim_start_matches(is_joint));
    let before_mark = rest.strip_suffix(is_prime).and_then(|rest| rest.strip_suffix('3'));
    let letters = before_mark.map_or(rest, |rest| rest.trim_end_matches(is_joint));
    // In `tag ACGT`, the first word is rather a name.
    let has_both_cases =
        letters.contains(char::is_lowercase) && letters.contains(char::is_uppercase);
    if has_both_cases && letters.len() == text.len() {
        return text.into();
    }
    letters.split_whitespace().collect::<String>().into()
}

fn title(cell: &[u8]) -> String {
    String::from_utf8_lossy(cell).to_lowercase().replace(|char: char| !char.is_alphabetic(), "")
}

fn is_sure_title(title: &str) -> bool {
    let is_name = title.ends_with("name") || title.ends_with("id");
    !is_name && SURE_TITLES.iter().any(|word| title.starts_with(word) || title.contains("sequence"))
}

fn is_title(cell: &[u8]) -> bool {
    // `primer1` and `seq_2` name rows.
    let has_number = cell.last().is_some_and(u8::is_ascii_digit);
    let title = title(cell);
    let is_usual = [&NAME_TITLES[..], &SEQUENCE_TITLES, &SURE_TITLES]
        .iter()
        .any(|usual| usual.contains(&&*title));
    !has_number && (is_usual || title.contains("sequence") || title.ends_with("primer"))
}

fn is_dna(cell: &[u8]) -> bool {
    let letters = sequence(cell);
    !letters.is_empty()
        && letters.iter().all(|&letter| bases(letter) != 0 || b"Ii".contains(&letter))
}

/// Whether the first line of a list is the title of its one column. In a plain list, `TAG` is a codon.
pub(super) fn is_lone_title(line: &[u8], is_named_as_sheet: bool) -> bool {
    is_title(line)
        && (is_named_as_sheet || !is_dna(line) && line.iter().any(u8::is_ascii_lowercase))
}

/// The rows of a sheet so far, each behind its line.
pub(super) struct Sheet {
    splitter: Splitter,
    rows: Vec<(u64, Vec<Vec<u8>>)>,
    pub(super) bytes: usize,
}

/// A row's line, its name, and its sequences.
pub(super) type Entry = (u64, Vec<u8>, Vec<Vec<u8>>);

impl Sheet {
    /// If its first line has several cells, or only names the delimiter, as Excel may.
    pub(super) fn starting(line: &[u8]) -> Option<Self> {
        let delimiter = DELIMITERS.into_iter().find(|delimiter| line.contains(delimiter))?;
        Some(Self { splitter: Splitter::new(delimiter), rows: Vec::new(), bytes: 0 })
    }

    pub(super) fn add(&mut self, number: u64, line: &[u8]) -> Result<(), Fault> {
        if self.splitter.feed(line)? && !(self.rows.is_empty() && line.starts_with(b"sep=")) {
            let cells =
                Vec::from_iter(self.splitter.cells().map(|cell| cell.trim_ascii().to_vec()));
            self.bytes += line.len() + size_of::<[Vec<u8>; 2]>() * cells.len();
            let is_comment = line.starts_with(b"#") && !self.rows.is_empty();
            if !is_comment && cells.iter().any(|cell| !cell.is_empty()) {
                self.rows.push((number, cells));
            }
        }
        Ok(())
    }

    /// With so many sequences in each: one, or the forward primer and the reverse one.
    pub(super) fn entries(mut self, wanted: usize) -> Result<Vec<Entry>, Fault> {
        if !self.splitter.is_whole {
            return Err("a quote is never closed".to_owned());
        }
        let titles = Vec::from_iter(self.header()?.iter().map(|cell| title(cell)));
        if self.rows.is_empty() {
            return Ok(Vec::new());
        }
        let mut columns = self.sequence_columns(&titles, wanted)?;
        if titles.get(columns[0]).is_some_and(|first| first.starts_with("rev") || first == "right")
        {
            columns.reverse();
        }
        let cell =
            |cells: &[Vec<u8>], column: usize| cells.get(column).cloned().unwrap_or_default();
        let is_free =
            |column: &usize| !columns.contains(column) && self.cells(*column).next().is_some();
        let titled = NAME_TITLES
            .iter()
            .find_map(|name| titles.iter().position(|own| own == name).filter(is_free));
        let names = titled.or_else(|| (0..self.width()).find(is_free));
        let entry = |(line, cells): &(u64, Vec<Vec<u8>>)| {
            let name = names.map(|column| cell(cells, column)).unwrap_or_default();
            (*line, name, columns.iter().map(|&column| cell(cells, column)).collect())
        };
        Ok(self.rows.iter().map(entry).collect())
    }

    /// Takes the first row off, if that is one.
    fn header(&mut self) -> Result<Vec<Vec<u8>>, Fault> {
        let Some((_, first)) = self.rows.first() else { return Ok(Vec::new()) };
        let is_sequence = |cell: &Vec<u8>| {
            is_dna(cell) && !is_title(cell) && sequence(cell).len() > LEAST_LETTERS
        };
        let titles = Vec::from_iter(first.iter().filter(|cell| is_title(cell)));
        match titles[..] {
            // As in `adapter,AGATCGGAAGAGC`.
            _ if titles.is_empty() || first.iter().any(is_sequence) => Ok(Vec::new()),
            [only]
                if is_dna(only)
                    && !only.iter().any(u8::is_ascii_lowercase)
                    && first.iter().flatten().any(u8::is_ascii_lowercase) =>
            {
                Err(format!(
                    "'{}' may be a sequence or the title of a column; start the sheet with a row such as name,sequence",
                    only.escape_ascii()
                ))
            }
            _ => Ok(self.rows.remove(0).1),
        }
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

    /// By the first rule that leaves no doubt. Most cells decide, so that a slip in one gets its own error.
    fn sequence_columns(&self, titles: &[String], wanted: usize) -> Result<Vec<usize>, Fault> {
        let mostly = |column: usize, test: &dyn Fn(&[u8]) -> bool| {
            let cells = self.cells(column);
            2 * cells.clone().filter(|cell| test(cell)).count() >= cells.count().max(1)
        };
        let is_long = |cell: &[u8]| sequence(cell).len() >= LEAST_LETTERS;
        let is_peptide =
            |cell: &[u8]| is_long(cell) && sequence(cell).iter().all(u8::is_ascii_uppercase);
        let title = |column: usize| titles.get(column).map_or("", String::as_str);
        let is_free = |column: usize| !NAME_TITLES.contains(&title(column));
        let rules: [&dyn Fn(usize) -> bool; 5] = [
            &|column| is_sure_title(title(column)),
            &|column| is_free(column) && mostly(column, &is_dna),
            &|column| is_free(column) && mostly(column, &|cell| is_dna(cell) && is_long(cell)),
            &|column| SEQUENCE_TITLES.contains(&title(column)),
            &|column| is_free(column) && mostly(column, &is_peptide),
        ];
        let columns = rules
            .into_iter()
            .map(|rule| Vec::from_iter((0..self.width()).filter(|&column| rule(column))));
        columns.into_iter().find(|columns| columns.len() == wanted).ok_or_else(|| {
            let (what, header) = match wanted {
                1 => ("column holds the sequences", "name,sequence"),
                _ => ("two columns hold the primers", "name,forward,reverse"),
            };
            format!("it is not clear which {what}; give the sheet a first row such as {header}")
        })
    }
}
