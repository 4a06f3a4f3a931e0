//! The strings in one column of a CSV or TSV table, from its lines.

use csv_core::{ReadFieldResult, Reader};

use super::csv::{self, Enclosed, MOST_TITLE_ROWS, NAME_RULES, STRAY_QUOTE, UNCLOSED_QUOTE};
use super::fault::Fault;
use super::lines::LineCursor;
use crate::io::escape::{abridged, printable};
use crate::io::name::promises;
use crate::io::source::Source;
use crate::option::ENCODING;

/// Of two that fit equally well, the first is less likely to stand inside a cell. Unlike numbers, texts
/// often hold `|`, so that is none.
pub(super) const DELIMITERS: [u8; 3] = *b"\t;,";
/// A table's header lies within so many.
pub(super) const MOST_HEADER_BYTES: usize = 1 << 20;

/// The names of the columns to read. A number from 1 serves where no column has it for a name.
#[derive(Clone, Copy, Default)]
pub(crate) struct Columns<'a> {
    pub(crate) text: Option<&'a str>,
    /// That of their counts, or of their groups.
    pub(crate) other: Option<&'a str>,
}

/// Splits lines into cells.
pub(super) struct RowSplitter {
    reader: Box<Reader>,
    /// `None` unless it is TSV.
    enclosed: Option<Enclosed>,
    /// The lines of the row so far, and how much of them has been split.
    source: Vec<u8>,
    taken: usize,
    /// Its cells end to end, and where each ends, here and in the source.
    cells: Vec<u8>,
    ends: Vec<[usize; 2]>,
    pub(super) is_whole: bool,
}

impl RowSplitter {
    pub(super) fn new(delimiter: Option<u8>) -> Self {
        Self {
            reader: csv::reader(delimiter),
            enclosed: (delimiter == Some(b'\t')).then(Enclosed::default),
            source: Vec::new(),
            taken: 0,
            cells: Vec::new(),
            ends: Vec::new(),
            is_whole: true,
        }
    }

    /// Takes a line without its end, and says whether the row is whole.
    pub(super) fn feed(&mut self, line: &[u8]) -> Result<bool, Fault> {
        if self.is_whole {
            self.source.clear();
            self.cells.clear();
            self.ends.clear();
            (self.taken, self.enclosed) = (0, self.enclosed.map(|_| Enclosed::default()));
        }
        self.source.extend(line.iter().chain(b"\n"));
        self.is_whole = self.source.len() == 1;
        while self.taken < self.source.len() {
            let (rest, len) = (&self.source[self.taken..], self.cells.len());
            self.cells.resize(len + rest.len(), 0);
            let (result, taken, written) = self.reader.read_field(rest, &mut self.cells[len..]);
            self.cells.truncate(len + written);
            self.taken += taken;
            if let ReadFieldResult::Field { record_end } = result {
                self.end_cell()?;
                self.is_whole = record_end;
            }
        }
        Ok(self.is_whole)
    }

    /// A cell that only starts with a quote, as `"Big" Joe` does, is kept as it stands.
    fn end_cell(&mut self) -> Result<(), Fault> {
        let [start, source_start] = self.ends.last().copied().unwrap_or_default();
        let source = &self.source[source_start..self.taken - 1];
        let is_quoted = |inner: &[u8]| {
            inner.chunk_by(|a, b| a == b).all(|run| run[0] != b'"' || run.len() % 2 == 0)
        };
        if source.starts_with(b"\"")
            && !matches!(source.trim_ascii_end(), [_, inner @ .., b'"'] if is_quoted(inner))
        {
            if source.contains(&b'\n') {
                return Err(STRAY_QUOTE.to_owned());
            }
            self.cells.truncate(start);
            self.cells.extend(source);
        }
        if let Some(enclosed) = &mut self.enclosed {
            enclosed.add(source.contains(&b'\t'), source.contains(&b'\n'));
        }
        self.ends.push([self.cells.len(), self.taken]);
        Ok(())
    }

    /// Checks a whole row of a table of this width.
    pub(super) fn check_quotes(&self, width: usize) -> Result<(), Fault> {
        self.enclosed.map_or(Ok(()), |enclosed| enclosed.check(self.ends.len(), width))
    }

    /// A cell that the row lacks is empty.
    fn cell(&self, column: usize) -> &[u8] {
        let end = |column: usize| self.ends.get(column).map_or(self.cells.len(), |end| end[0]);
        &self.cells[column.checked_sub(1).map_or(0, end)..end(column)]
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.ends.len()).map(|column| self.cell(column))
    }

    fn is_blank(&self) -> bool {
        self.cells.trim_ascii().is_empty()
    }

    fn names(&self) -> Vec<String> {
        self.cells().map(|cell| String::from_utf8_lossy(cell).trim().to_owned()).collect()
    }
}

pub(crate) struct Table {
    row: RowSplitter,
    pub(crate) shape: Shape,
    /// The lines up to and with the header, and how many of them are yet to come.
    pub(crate) header: Vec<u8>,
    pub(super) header_lines: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) delimiter: Option<u8>,
    pub(super) width: usize,
    /// Those of the [`Columns`].
    pub(super) places: [Option<usize>; 2],
}

/// What a row holds.
pub(super) struct Row<'a> {
    pub(super) text: &'a [u8],
    pub(super) other: Option<&'a [u8]>,
    /// Whether all its cells are.
    pub(super) is_blank: bool,
    pub(super) source: &'a [u8],
}

impl Row<'_> {
    /// What its other cell says, if that is a count. Spreadsheets leave rows with nothing in them.
    pub(super) fn count(&self) -> Result<Option<u64>, Fault> {
        let is_blank = |cell: &[u8]| self.text.is_empty() && cell.trim_ascii().is_empty();
        self.other.map(|cell| if is_blank(cell) { Ok(1) } else { count(cell) }).transpose()
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let lines =
        text.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    lines.flat_map(|line| line.split(|&byte| byte == b'\r'))
}

fn place(names: &[String], wanted: &str) -> Result<usize, Fault> {
    let places = |rule: fn(&str, &str) -> bool| {
        Vec::from_iter((0..names.len()).filter(|&at| rule(&names[at], wanted.trim())))
    };
    let shown = printable(wanted.as_bytes());
    match NAME_RULES.map(places).iter().find(|places| !places.is_empty()).map(Vec::as_slice) {
        Some(&[place]) => Ok(place),
        Some(_) => Err(format!("several columns are called '{shown}'; give its number")),
        None => wanted
            .parse()
            .ok()
            .filter(|number| (1..=names.len()).contains(number))
            .map(|number: usize| number - 1)
            .ok_or_else(|| {
                let names = printable(names.join("', '").as_bytes());
                format!("there is no column '{shown}'; the header has '{names:.300}'")
            }),
    }
}

impl Table {
    /// From the start of the text. Its header is its first row or, behind titles, the first of several cells that names the column.
    pub(super) fn new(source: &Source, start: &[u8], columns: Columns<'_>) -> Result<Self, Fault> {
        // Excel names its delimiter so.
        let named = lines(start).next().and_then(|line| match line {
            [b's', b'e', b'p', b'=', delimiter] => Some(*delimiter),
            _ => None,
        });
        let skipped = usize::from(named.is_some());
        let skipped = skipped
            + lines(start).skip(skipped).take_while(|line| line.trim_ascii().is_empty()).count();
        // Only its name tells that a table of one column is TSV.
        let is_tsv = source.as_path().is_some_and(|path| promises(path).1 == "tsv");
        let behind = |skipped| Self::behind(start, skipped, named, is_tsv, columns);
        let table = behind(skipped).or_else(|fault| {
            let titles = (1..MOST_TITLE_ROWS)
                .filter(|_| columns.text.is_some_and(|name| name.parse::<usize>().is_err()));
            let mut tables = titles.filter_map(|titles| behind(skipped + titles).ok());
            tables.find(|table| table.shape.width > 1).ok_or(fault)
        })?;
        table.row.check_quotes(table.shape.width).map(|()| table)
    }

    /// With its header behind so many lines, and perhaps a delimiter that has been named.
    fn behind(
        start: &[u8],
        skipped: usize,
        named: Option<u8>,
        is_tsv: bool,
        columns: Columns<'_>,
    ) -> Result<Self, Fault> {
        let under = |delimiter: Option<u8>| {
            let (mut row, mut header_lines) = (RowSplitter::new(delimiter), skipped);
            for line in lines(start).skip(skipped) {
                header_lines += 1;
                if row.feed(line)? {
                    break;
                }
            }
            let header = lines(start).take(header_lines).flat_map(|line| line.iter().chain(b"\n"));
            let (header, width) = (header.copied().collect(), row.ends.len());
            Ok::<_, Fault>(Self {
                row,
                shape: Shape { delimiter, width, places: [None; 2] },
                header,
                header_lines,
            })
        };
        let delimiters = named.map_or(DELIMITERS.to_vec(), |named| vec![named]);
        let split = delimiters.into_iter().filter_map(|delimiter| under(Some(delimiter)).ok());
        let has_column =
            |table: &Self| columns.text.is_none_or(|name| place(&table.row.names(), name).is_ok());
        let fits_first_row = |table: &Self| {
            let mut row = RowSplitter::new(table.shape.delimiter);
            let mut rest = lines(start).skip(table.header_lines).skip_while(|line| line.is_empty());
            rest.any(|line| row.feed(line) != Ok(false)) && row.ends.len() == table.shape.width
        };
        let best = split
            .filter(|table| table.shape.width > 1)
            .min_by_key(|table| (!has_column(table), !fits_first_row(table)));
        let mut table = best.map_or_else(|| under(is_tsv.then_some(b'\t')), Ok)?;
        if !table.row.is_whole {
            return Err("a quote in the header is never closed".to_owned());
        }
        check_utf8(&table.header)?;
        let [text, other] = [columns.text, columns.other]
            .map(|name| name.map(|name| place(&table.row.names(), name)).transpose());
        table.shape.places = [text?, other?];
        Ok(table)
    }

    /// One whose header has been read.
    pub(super) fn of(shape: Shape) -> Self {
        Self { row: RowSplitter::new(shape.delimiter), shape, header: Vec::new(), header_lines: 0 }
    }

    /// The bytes before the first row, in the text that it was made from.
    pub(super) fn header_len(&self, start: &[u8]) -> usize {
        let mut cursor = LineCursor::default();
        cursor.enter(start, true);
        std::iter::from_fn(|| cursor.next(start))
            .nth(self.header_lines)
            .map_or(start.len(), |(line, _)| line.start)
    }

    /// Those of a row that an open quote keeps from ending.
    pub(super) fn open_bytes(&self) -> usize {
        if self.row.is_whole { 0 } else { self.row.source.len() }
    }

    /// Takes the next line from the text's first on, and gives the row that it ends, if any. A blank line is an
    /// empty cell in a table of one column, and else no row.
    pub(super) fn feed(&mut self, line: &[u8]) -> Result<Option<Row<'_>>, Fault> {
        if let Some(left) = self.header_lines.checked_sub(1) {
            self.header_lines = left;
            return Ok(None);
        }
        check_utf8(line)?;
        let row = &mut self.row;
        if !row.feed(line)? || row.ends.len() <= 1 && self.shape.width > 1 && row.is_blank() {
            return Ok(None);
        }
        row.check_quotes(self.shape.width)?;
        if (self.shape.width..row.ends.len()).any(|column| !row.cell(column).is_empty()) {
            return Err(format!(
                "this row has {} cells, but the header has {}",
                row.ends.len(),
                self.shape.width
            ));
        }
        let [text, other] = self.shape.places.map(|place| place.map(|place| row.cell(place)));
        Ok(Some(Row {
            text: text.unwrap_or_default(),
            other,
            is_blank: row.is_blank(),
            source: &row.source,
        }))
    }

    /// Refuses the row that it has just been fed, if that is short, as the last of a text without its line end.
    pub(super) fn check_last_row(&self) -> Result<(), Fault> {
        let (cells, width) = (self.row.ends.len(), self.shape.width);
        if cells >= width || !self.row.is_whole || self.row.is_blank() {
            return Ok(());
        }
        Err(format!(
            "the input ends within a row, after {cells} of {width} cells; if that row is whole, end its line"
        ))
    }

    /// The cells of its header in the columns that are given by their numbers, each with its place among the [`Columns`].
    /// A cell that holds the number is a name if there is no such column, or if the names count up as pandas writes them.
    pub(super) fn unnamed_cells<'a>(
        &'a self,
        columns: Columns<'a>,
    ) -> impl Iterator<Item = (usize, &'a [u8])> {
        let cells = self.shape.places.into_iter().zip([columns.text, columns.other]).enumerate();
        cells.filter_map(|(index, (place, name))| {
            let (place, number) = (place?, name?.trim().parse::<usize>().ok()?);
            let holds = |at: usize, number: usize| {
                at < self.shape.width && count(self.row.cell(at)) == Ok(number as u64)
            };
            let is_name = holds(place, number)
                && (!(1..=self.shape.width).contains(&number)
                    || holds(place.wrapping_sub(1), number - 1)
                    || holds(place + 1, number + 1));
            (!is_name).then(|| (index, self.row.cell(place)))
        })
    }

    pub(super) fn finish(&self) -> Result<(), Fault> {
        if self.row.is_whole { Ok(()) } else { Err(UNCLOSED_QUOTE.to_owned()) }
    }
}

fn check_utf8(text: &[u8]) -> Result<(), Fault> {
    str::from_utf8(text)
        .map(drop)
        .map_err(|_| format!("the table is not UTF-8; give its {ENCODING}, such as windows-1252"))
}

/// A whole number, which a spreadsheet may have given a fraction of zero.
pub(crate) fn count(cell: &[u8]) -> Result<u64, Fault> {
    let digits = str::from_utf8(cell).unwrap_or_default().trim();
    let count = digits.strip_suffix(".0").unwrap_or(digits).parse();
    count.map_err(|_| format!("the count '{}' is not a whole number from 0 up", abridged(cell)))
}
