//! Checks each line of an input against those before it, so that no missing puzzle goes unnoticed.

use super::line::{self, Line};
use super::rows::{LineFault, Puzzles, Rows};

const PUZZLE_HEADINGS: [&str; 6] = ["puzzle", "quiz", "question", "grid", "board", "sudoku"];
const SOLUTION_HEADINGS: [&str; 2] = ["solution", "answer"];
const MISSING_VALUES: [&str; 4] = ["na", "n/a", "nan", "null"];

#[derive(Default)]
pub(super) struct Layout {
    /// The lines so far.
    pub(super) lines: u64,
    pub(super) rows: Rows,
    table: Table,
    has_puzzle: bool,
    first_title: Option<u64>,
    /// The title above the first puzzle without its number, if it has one.
    label: Option<String>,
    /// The line of such a title whose puzzle has yet to come.
    open_label: Option<u64>,
    /// The last title that was only a number.
    number: Option<u32>,
}

/// What the header or the first puzzle says of the lines that follow.
#[derive(Default)]
struct Table {
    delimiters: usize,
    has_header: bool,
    has_solutions: bool,
}

impl Layout {
    #[inline]
    pub(super) fn read(&mut self, text: &[u8], puzzles: &mut Puzzles) -> Result<(), LineFault> {
        self.lines += 1;
        let line = line::classify(text).or_else(|cause| {
            if self.is_numeric_title(text) { Ok(Line::Title) } else { self.fail(&cause) }
        })?;
        match line {
            Line::Comment if self.may_be_row(text) => {
                self.fail("this may be a row or a comment; remove the #, or put a space after it")
            }
            Line::Gap | Line::Comment => {
                self.rows.add_gap(puzzles);
                Ok(())
            }
            Line::Title => self.rows.end(puzzles).and_then(|()| self.note_title(text)),
            Line::Row(row) => {
                (self.has_puzzle, self.open_label, self.table) = (true, None, Table::default());
                self.rows.add(row, self.lines)
            }
            Line::Full(_) if self.lacks_puzzle(text) => {
                self.fail("this row has a solution, but no puzzle")
            }
            Line::Puzzle(cells) | Line::Full(cells) => {
                self.rows.end(puzzles)?;
                if !self.has_puzzle {
                    self.note_first_puzzle(text);
                }
                self.open_label = None;
                puzzles.push_back(cells);
                Ok(())
            }
        }
    }

    pub(super) fn end(&mut self, puzzles: &mut Puzzles) -> Result<(), LineFault> {
        match self.first_title.filter(|_| !self.has_puzzle).or(self.open_label) {
            Some(line) => Err((line, "there is no puzzle from here to the end".to_owned())),
            None => self.rows.end(puzzles),
        }
    }

    fn fail<T>(&self, cause: &str) -> Result<T, LineFault> {
        Err((self.lines, cause.to_owned()))
    }

    /// A collection may open with its size, or number its puzzles or its columns.
    fn is_numeric_title(&mut self, text: &[u8]) -> bool {
        let text = String::from_utf8_lossy(text.trim_ascii());
        let digits = text.trim_end_matches(['.', ')', ':']);
        let Some(number) =
            digits.parse().ok().filter(|_| digits.len() < 8 && !digits.starts_with('0'))
        else {
            return line::numbers_columns(&text);
        };
        self.number
            .replace(number)
            .map_or(!self.has_puzzle && !self.table.has_header, |last| number == last + 1)
    }

    /// An ID may start with `#`, and so do a spreadsheet's errors.
    fn may_be_row(&self, text: &[u8]) -> bool {
        let is_in_table = self.table.delimiters > 0 && delimiters(text) == self.table.delimiters;
        text.starts_with(b"#N/A")
            || is_in_table && matches!(text, [b'#', next, ..] if *next != b' ')
    }

    fn lacks_puzzle(&self, text: &[u8]) -> bool {
        let has_more_fields = self.has_puzzle && delimiters(text) > self.table.delimiters;
        (self.table.has_solutions || has_more_fields) && line::grids(text).count() < 2
    }

    fn note_first_puzzle(&mut self, text: &[u8]) {
        (self.has_puzzle, self.table.delimiters) = (true, delimiters(text));
        self.table.has_solutions |= line::grids(text).count() > 1;
    }

    fn note_title(&mut self, text: &[u8]) -> Result<(), LineFault> {
        let title = String::from_utf8_lossy(text).to_lowercase();
        let fields = || {
            title
                .split([',', ';', ':', '\t'])
                .map(|field| field.trim_matches([' ', '"', '}', '\u{feff}']))
        };
        let names = |headings: &[&str]| {
            let mut words = fields()
                .filter(|field| !field.contains(|char: char| char == ' ' || char.is_numeric()));
            words.any(|word| headings.iter().any(|&heading| word.starts_with(heading)))
        };
        let is_in_table = self.table.delimiters > 0
            && (delimiters(text) > 0 || self.table.has_header && self.has_puzzle);
        if names(&PUZZLE_HEADINGS)
            && !(is_in_table && self.table.has_header && title.contains(char::is_numeric))
        {
            let (delimiters, has_solutions) = (delimiters(text), names(&SOLUTION_HEADINGS));
            self.table = Table { delimiters, has_header: true, has_solutions };
            return Ok(());
        }
        if is_in_table || fields().next_back().is_some_and(|field| MISSING_VALUES.contains(&field))
        {
            return self.fail("this row of the table has no puzzle");
        }

        self.first_title.get_or_insert(self.lines);
        let label = title.contains(char::is_numeric).then(|| title.replace(char::is_numeric, ""));
        if label.is_some() && label == self.label {
            let open = self.open_label.replace(self.lines);
            return open.map_or(Ok(()), |line| Err((line, "this title has no puzzle".to_owned())));
        }
        if !self.has_puzzle {
            (self.label, self.open_label) = (label, Some(self.lines));
        }
        Ok(())
    }
}

fn delimiters(text: &[u8]) -> usize {
    text.iter().filter(|byte| b",;\t".contains(byte)).count()
}
