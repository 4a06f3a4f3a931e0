//! Tells from the start of a text whether it is a list or a table, and where its values begin.
//!
//! Titles and headers come first, so the later half of the rows decides the table's shape. Whatever
//! is decided here, every later row is held to it.

use std::cmp::Reverse;

use super::cell::{GROUPED, bare, is_grouped, is_value, quoted};
use super::list::List;
use super::series::Sink;
use super::table::{Cell, CellReader, Shape, Table, columns, is_blank};
use crate::Result;
use crate::formats::csv::{MOST_TITLE_ROWS, NAME_RULES};
use crate::formats::date;
use crate::formats::fault::Fault;
use crate::option::{COLUMN, DTYPE, ENCODING};

/// The bytes that are looked at, the second number only if the first holds too few lines.
pub(super) const LOOKS: [usize; 2] = [64 << 10, 1 << 20];
/// The rows that are looked at.
const SAMPLE_ROWS: usize = 200;

/// Of two that fit equally well, the first is less likely to stand inside a cell.
const DELIMITERS: [u8; 4] = *b"\t;,|";

pub(super) struct Layout {
    pub(super) parser: Parser,
    /// The offset at which the parser starts.
    pub(super) start: usize,
    /// What has been passed over, unless that is only a header.
    pub(super) note: Option<String>,
    /// The column's cell in the header, unless it has been named.
    pub(super) title: Option<String>,
}

/// A fault, and an offset on its line.
type Refusal = (usize, Fault);

/// A row that is not blank.
struct Row {
    start: usize,
    end: usize,
    cells: Vec<String>,
}

impl Row {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// Whether it is the header that pandas gives columns without names.
    fn is_numbered(&self) -> bool {
        self.cells[0].is_empty()
            && (0..).zip(&self.cells[1..]).all(|(number, cell)| cell.parse() == Ok(number))
    }

    fn used(&self) -> impl Iterator<Item = usize> {
        (0..self.cells.len()).filter(|&column| !self.cells[column].is_empty())
    }
}

/// The length of the lines that start with `##`, of which a VCF file may have thousands. The last is
/// left out, since it may be a header.
pub(super) fn preamble(sample: &[u8]) -> usize {
    let lines = sample.split_inclusive(|&byte| byte == b'\n');
    let lengths: Vec<usize> =
        lines.take_while(|line| line.starts_with(b"##")).map(<[u8]>::len).collect();
    lengths.iter().rev().skip(1).sum()
}

/// `sample` is the start of the text, and `column` a name or a number from 1.
pub(super) fn layout(
    sample: &[u8],
    is_whole: bool,
    column: Option<&str>,
) -> Result<Layout, Refusal> {
    let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let first = sample.len() - sample.trim_ascii_start().len();
    if sample.iter().take(2 * size_of::<u64>()).any(|&byte| byte == 0) {
        return Err((
            0,
            format!("this is not UTF-8; give a raw array's {DTYPE}, or a text's {ENCODING}"),
        ));
    }
    let list =
        |list, start| Ok(Layout { parser: Parser::List(list), start, note: None, title: None });
    if let Some(bracketed) = sample.get(first).and_then(|&opener| List::behind(opener))
        && !sample[first + 1..].trim_ascii_start().first().is_some_and(u8::is_ascii_alphabetic)
    {
        return match column {
            None => list(bracketed, first + 1),
            Some(_) => Err((first, "a list in brackets has no columns".to_owned())),
        };
    }

    let mut lines = sample.split(is_break).filter(|line| !line.trim_ascii().is_empty());
    if let (Some(line), None, None) = (lines.next(), lines.next(), column) {
        let line = String::from_utf8_lossy(line.trim_ascii());
        let is_word = bare(&line).chars().all(|char| char.is_alphanumeric() || char == '_');
        if (!is_word || !sample.last().is_some_and(is_break))
            && date::day(bare(&line).as_bytes()).is_err()
        {
            return list(List::default(), 0);
        }
    }
    let lines_end = sample.iter().rposition(is_break).filter(|_| !is_whole);
    Sample::best(&sample[..lines_end.unwrap_or(sample.len())]).layout(column)
}

/// The first rows of a table.
struct Sample {
    delimiter: Option<u8>,
    rows: Vec<Row>,
    /// The commonest number of cells.
    width: usize,
}

impl Sample {
    fn best(text: &[u8]) -> Self {
        let with =
            |delimiter| Some(Self::new(text, Some(delimiter))).filter(|sample| sample.width > 1);
        let fitting = |sample: &Self| {
            sample.rows.iter().filter(|row| row.cells.len() == sample.width).count()
        };
        let delimited =
            DELIMITERS.into_iter().filter_map(with).min_by_key(|sample| Reverse(fitting(sample)));
        let spaced = || with(b' ').filter(|sample| !sample.holds_times());
        delimited.or_else(spaced).unwrap_or_else(|| Self::new(text, None))
    }

    fn new(text: &[u8], delimiter: Option<u8>) -> Self {
        let (ended, mut splitter) = ([text, b"\n"].concat(), CellReader::new(delimiter));
        let (mut rest, mut rows) = (&ended[..], Vec::new());
        let (mut start, mut cells) = (0, Vec::new());
        while rows.len() < SAMPLE_ROWS
            && let Some(Cell { text: cell, ends_row, .. }) = splitter.next(&mut rest)
        {
            let cell = String::from_utf8_lossy(if is_blank(cell) { &[] } else { cell });
            if delimiter != Some(b' ') || !cell.is_empty() {
                cells.push(bare(&cell).to_owned());
            }
            if ends_row {
                let end = text.len().min(ended.len() - rest.len());
                let row = Row {
                    start: std::mem::replace(&mut start, end),
                    end,
                    cells: std::mem::take(&mut cells),
                };
                rows.extend(Some(row).filter(|row| row.used().next().is_some()));
            }
        }
        // A last row without its line end may have been cut.
        let is_open = |row: &Row| row.end == text.len() && !matches!(text, [.., b'\n' | b'\r']);
        let whole = match &rows[..] {
            [whole @ .., before, last]
                if delimiter != Some(b' ')
                    && is_open(last)
                    && last.cells.len() < before.cells.len() =>
            {
                &rows[..=whole.len()]
            }
            all => all,
        };
        let widths = || whole[whole.len() / 2..].iter().map(|row| row.cells.len());
        let width =
            widths().rev().max_by_key(|&width| widths().filter(|&other| other == width).count());
        Self { delimiter, width: width.unwrap_or(1), rows }
    }

    /// Whether its columns are the words of a date and its time.
    fn holds_times(&self) -> bool {
        self.rows.last().is_some_and(|row| {
            let is_other_form = self.width == 2
                && row.cell(1).contains(':')
                && date::other_form(row.cell(0)).is_some();
            is_other_form || date::day(row.cells.join(" ").as_bytes()).is_ok()
        })
    }

    fn later_rows(&self) -> &[Row] {
        &self.rows[self.rows.len() / 2..]
    }

    /// The one column that the rows use, if they use no more.
    fn lone_column(&self) -> Option<usize> {
        let usual = |row: &&Row| row.cells.len() == self.width;
        let column = self.rows.iter().rfind(usual).and_then(|row| row.used().next()).unwrap_or(0);
        let is_lone = self.rows.iter().filter(usual).all(|row| row.used().count() == 1)
            && self.later_rows().iter().all(|row| !is_value(&row.cells[0]) || column == 0);
        is_lone.then_some(column)
    }

    /// Whether a row reaches across the table, as no title does.
    fn is_full(&self, row: &Row) -> bool {
        let used = self
            .later_rows()
            .iter()
            .filter(|row| row.cells.len() <= self.width)
            .flat_map(Row::used);
        (row.used().count() > 1 || row.is_numbered())
            && (used.max().unwrap_or(0) + 1..=self.width).contains(&row.cells.len())
    }

    fn first_full_row(&self) -> Option<&Row> {
        self.rows.iter().find(|row| self.is_full(row))
    }

    /// Whether the first full row has a word in a column of numbers.
    fn is_header(&self, row: &Row) -> bool {
        let has_numbers = |column| {
            self.later_rows()
                .iter()
                .all(|other| other.start == row.start || is_value(other.cell(column)))
        };
        row.is_numbered() || row.used().any(|own| !is_value(row.cell(own)) && has_numbers(own))
    }

    fn layout(mut self, wanted: Option<&str>) -> Result<Layout, Refusal> {
        if let Some(row) =
            self.rows.iter_mut().find(|row| row.cells[0] == "#" && self.delimiter == Some(b' '))
        {
            row.cells.remove(0);
        }
        let header = self.first_full_row().filter(|row| self.is_header(row));
        let lone = self.lone_column();
        let number = wanted
            .and_then(|name| name.parse::<usize>().ok())
            .filter(|number| (1..=self.width).contains(number));
        if number.is_none_or(|number| number == 1) {
            self.refuse_grouped(header)?;
            // Cut numbers make the rows wider than their header, which then looks like a title.
            if let (None, Some(first)) = (header, self.rows.first())
                && first.cells.len() > 1
                && !is_value(first.cell(0))
            {
                self.refuse_grouped(Some(first))?;
            }
        }
        let (column, above) = match (wanted, number.map(|number| number - 1).or(lone)) {
            (Some(name), _) if number.is_none() && !self.rows.is_empty() => {
                self.named(name).ok_or_else(|| {
                    let is_late =
                        self.rows.iter().any(|row| row.cells.iter().any(|cell| cell == name));
                    let place = match is_late && self.rows.len() > MOST_TITLE_ROWS {
                        true => format!(" in a header within {MOST_TITLE_ROWS} rows"),
                        false => String::new(),
                    };
                    self.with_columns(
                        &format!("there is no column {}{place}", quoted(name)),
                        header,
                    )
                })??
            }
            (_, Some(column)) => (column, self.rows_above_values(column, lone.is_some())),
            (_, None) => {
                return Err(self.with_columns(
                    &format!("this is a table; choose a column with {COLUMN}"),
                    header,
                ));
            }
        };

        let above = &self.rows[..above];
        let width = self.width.max(
            above
                .last()
                .filter(|_| wanted.is_some() && self.delimiter != Some(b' '))
                .map_or(0, |header| header.cells.len()),
        );
        let shape = Shape { delimiter: self.delimiter, width, column, is_alone: wanted.is_none() };
        let note = self.doubt(above, column, wanted.is_some() && number.is_none(), header);
        Ok(Layout {
            parser: Parser::Table(Table::new(shape)),
            start: above.last().map_or(0, |row| row.end),
            note,
            title: above
                .last()
                .filter(|_| wanted.is_none() || number.is_some())
                .map(|row| row.cell(column).to_owned()),
        })
    }

    /// What a user who is in doubt should know about the rows `above` the values.
    fn doubt(
        &self,
        above: &[Row],
        column: usize,
        is_named: bool,
        header: Option<&Row>,
    ) -> Option<String> {
        let Some(last) = above.last() else {
            let cell = quoted(header?.cell(column));
            return Some(format!(
                "{cell} is read as a value; if it is the column's name, give that with {COLUMN}"
            ));
        };
        let (cell, rows) = (last.cell(column), above.len());
        match (is_named, quoted(cell)) {
            (true, name) if cell.parse::<usize>().is_ok() => {
                Some(format!("{name} is read as the name of column {}", column + 1))
            }
            (true, _) => None,
            (_, name) if rows > 1 => {
                Some(format!("the {rows} rows up to {name} are read as titles and a header"))
            }
            _ if cell.is_empty() => Some(format!(
                "the first row has nothing in column {}, and is read as a header",
                column + 1
            )),
            (_, name) => (self.rows.len() == 1)
                .then(|| format!("{name} is read as a header, and has no values")),
        }
    }

    /// Refuses rows that may each start with one number, cut at its thousands.
    fn refuse_grouped(&self, header: Option<&Row>) -> Result<(), Refusal> {
        let Some(mark @ (',' | ' ')) = self.delimiter.map(char::from) else { return Ok(()) };
        let grouped = |row: &Row| {
            let cells = if header.is_some() { row.cells.get(..2)? } else { &row.cells };
            let joined = cells.join(&mark.to_string());
            is_grouped(joined.split('.').next()?, mark).then_some(joined)
        };
        // A header vouches for its columns, unless it has too few or may be one name of two words.
        let is_suspect = |row: &&Row| {
            header.is_none_or(|header| {
                (mark == ' ' || header.cells.len() < self.width) && row.cell(1).starts_with('0')
            })
        };
        let all_fit =
            self.later_rows().iter().all(|row| grouped(row).is_some() || row.cells.len() == 1);
        match self.rows.iter().filter(is_suspect).find_map(|row| Some((row, grouped(row)?))) {
            Some((row, text)) if all_fit => Err((
                row.end - 1,
                format!("{} {GROUPED}, or give the columns a header", quoted(&text)),
            )),
            _ => Ok(()),
        }
    }

    /// The column with this name, and the number of rows up to and with its header.
    fn named(&self, name: &str) -> Option<Result<(usize, usize), Refusal>> {
        let places =
            |is_same: fn(&str, &str) -> bool| {
                let cells =
                    self.rows.iter().take(MOST_TITLE_ROWS).enumerate().flat_map(|(index, row)| {
                        row.used().map(move |column| (index, row, column))
                    });
                cells.filter(move |&(_, row, column)| {
                    let cell = row.cell(column);
                    // A number further down is a value.
                    let may_name = || {
                        !is_value(cell)
                            || self.first_full_row().unwrap_or(&self.rows[0]).start == row.start
                    };
                    [cell, cell.trim_start_matches(['#', ' '])]
                        .iter()
                        .any(|cell| is_same(cell, name.trim()))
                        && may_name()
                })
            };
        let (rule, (index, header, column)) = NAME_RULES.into_iter().find_map(|rule| {
            Some((rule, places(rule).min_by_key(|(_, row, _)| !self.is_full(row))?))
        })?;
        let (names, below) = (header.cells.len(), &self.rows[index + 1..]);
        let is_shifted = |row: &Row| {
            row.used().any(|column| column >= names)
                || self.delimiter == Some(b' ') && row.cells.len() != names
        };
        let sampled = &below[..below.len().min(if self.width > names { SAMPLE_ROWS } else { 1 })];
        Some(if places(rule).filter(|&(other, ..)| other == index).count() > 1 {
            Err((
                header.end - 1,
                format!("several columns are called {}; give its number", quoted(name)),
            ))
        } else if let Some(row) = sampled.iter().find(|row| is_shifted(row)) {
            Err((
                header.end - 1,
                format!(
                    "the header has {}, but a row has {}; give the column's number",
                    columns(names),
                    row.cells.len()
                ),
            ))
        } else {
            Ok((column, index + 1))
        })
    }

    /// Whether the first full row is a header, going by one column.
    fn names(&self, row: &Row, column: usize) -> bool {
        match row.cell(column) {
            "" => self.is_header(row),
            cell => !is_value(cell) || row.is_numbered(),
        }
    }

    /// How many rows are titles or the header.
    fn rows_above_values(&self, column: usize, is_lone: bool) -> usize {
        for (index, row) in self.rows.iter().enumerate().take(MOST_TITLE_ROWS) {
            if !is_lone && self.is_full(row) {
                return index + usize::from(self.names(row, column));
            }
            if is_value(row.cell(column)) {
                return index;
            }
        }
        // The parser will find no number below the first row, and say so.
        self.rows.len().min(1)
    }

    fn with_columns(&self, complaint: &str, header: Option<&Row>) -> Refusal {
        let header = header.or_else(|| {
            self.rows
                .iter()
                .take_while(|row| !is_value(&row.cells[0]))
                .last()
                .filter(|_| self.width == 1)
        });
        let columns = match header {
            Some(header) => {
                let names = header
                    .used()
                    .take(MOST_TITLE_ROWS)
                    .map(|column| format!("{} {}", column + 1, quoted(header.cell(column))));
                names.collect::<Vec<_>>().join(", ")
                    + if header.used().count() > MOST_TITLE_ROWS { ", …" } else { "" }
            }
            None if self.width == 1 => "1".to_owned(),
            None => format!("1 to {}", self.width),
        };
        (
            header.or(self.rows.first()).map_or(0, |row| row.end - 1),
            format!("{complaint}; the columns are: {columns}"),
        )
    }
}

pub(super) enum Parser {
    List(List),
    Table(Table),
}

impl Parser {
    pub(super) fn feed(&mut self, text: &mut &[u8], sink: &mut Sink<'_>) -> Result<(), Fault> {
        match self {
            Self::List(list) => list.feed(text, sink),
            Self::Table(table) => table.feed(text, sink),
        }
    }

    pub(super) fn takes_plain_lines(&self) -> bool {
        matches!(self, Self::Table(table) if table.takes_plain_lines())
    }
}
