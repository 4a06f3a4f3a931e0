//! One column of a table's rows. A list of one value a line is a table with no delimiter.

use csv_core::{ReadFieldResult, Reader};

use super::cell::MOST_CELL;
use super::series::Sink;
use crate::formats::chunk::count_lines;
use crate::formats::csv::{self, Enclosed, STRAY_QUOTE, UNCLOSED_QUOTE};
use crate::formats::fault::Fault;
use crate::option::COLUMN;

/// Splits text into cells, of which it keeps only the start.
pub(super) struct CellReader {
    reader: Box<Reader>,
    /// The cell so far, and behind that the room for what is dropped of it.
    buffer: Vec<u8>,
    len: usize,
    /// The line feeds that have been dropped, and whether a tab has been.
    dropped_lines: u64,
    has_dropped_tab: bool,
    /// The last two bytes that were taken.
    tail: [u8; 2],
    /// The bytes that were taken for the cell, and are not of it.
    marks: usize,
}

pub(super) struct Cell<'a> {
    /// One that is too long comes with one byte more than [`MOST_CELL`].
    pub(super) text: &'a [u8],
    pub(super) ends_row: bool,
    /// Whether it spans lines only because a quote was taken to open it.
    has_stray_quote: bool,
    /// Whether its quotes enclose these.
    has_tab: bool,
    spans_lines: bool,
}

impl CellReader {
    pub(super) fn new(delimiter: Option<u8>) -> Self {
        Self {
            reader: csv::reader(delimiter),
            buffer: vec![0; 16 * MOST_CELL],
            len: 0,
            dropped_lines: 0,
            has_dropped_tab: false,
            tail: [0; 2],
            marks: 0,
        }
    }

    /// Takes bytes off `text` until a cell ends.
    #[inline]
    pub(super) fn next(&mut self, text: &mut &[u8]) -> Option<Cell<'_>> {
        while !text.is_empty() {
            let (result, taken, written) =
                self.reader.read_field(text, &mut self.buffer[self.len..]);
            self.tail = match text[..taken] {
                [.., before, last] => [before, last],
                [last] => [self.tail[1], last],
                [] => self.tail,
            };
            *text = &text[taken..];
            self.marks += taken - written;
            self.len += written;
            if self.len > MOST_CELL + 1 {
                let dropped = &self.buffer[MOST_CELL + 1..self.len];
                self.dropped_lines += count_lines(dropped);
                self.has_dropped_tab |= dropped.contains(&b'\t');
                self.len = MOST_CELL + 1;
            }
            if let ReadFieldResult::Field { record_end } = result {
                let text = &self.buffer[..std::mem::take(&mut self.len)];
                let has_dropped_lines = std::mem::take(&mut self.dropped_lines) > 0;
                let has_dropped_tab = std::mem::take(&mut self.has_dropped_tab);
                let is_quoted = std::mem::take(&mut self.marks) > 2;
                let has_tab = is_quoted && (has_dropped_tab || text.contains(&b'\t'));
                let spans_lines = is_quoted
                    && (has_dropped_lines || memchr::memchr2(b'\n', b'\r', text).is_some());
                let has_stray_quote = spans_lines && self.tail[0] != b'"';
                return Some(Cell {
                    text,
                    ends_row: record_end,
                    has_stray_quote,
                    has_tab,
                    spans_lines,
                });
            }
        }
        None
    }
}

pub(super) struct Table {
    cells: CellReader,
    shape: Shape,
    row: Row,
}

#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// A space stands for any number of them.
    pub(super) delimiter: Option<u8>,
    pub(super) width: usize,
    pub(super) column: usize,
    /// Whether all other columns must be empty, since nobody has chosen among them.
    pub(super) is_alone: bool,
}

#[derive(Default)]
struct Row {
    cells: usize,
    value: Option<Result<i128, Fault>>,
    /// The number of the last other column that is not empty.
    last_other: usize,
    enclosed: Enclosed,
}

/// Whether a line or a cell holds no more than the delimiters of an empty row.
pub(super) fn is_blank(text: &[u8]) -> bool {
    text.iter().all(|byte| byte.is_ascii_whitespace() || b",;".contains(byte))
}

pub(super) fn columns(count: usize) -> String {
    format!("{count} column{}", if count == 1 { "" } else { "s" })
}

impl Table {
    pub(super) fn new(shape: Shape) -> Self {
        Self { cells: CellReader::new(shape.delimiter), shape, row: Row::default() }
    }

    /// Whether a line of only a number would be a row here, given that a line has just ended.
    pub(super) fn takes_plain_lines(&self) -> bool {
        // Without a delimiter the byte 0xff stands in for one, which binary data may hold.
        matches!(self.shape, Shape { delimiter: None, width: 1, .. })
            && self.cells.len == 0
            && self.row.cells == 0
    }

    /// The lines that an open quote has swallowed.
    pub(super) fn open_lines(&self) -> u64 {
        self.cells.dropped_lines + count_lines(&self.cells.buffer[..self.cells.len])
    }

    /// Takes bytes off `text`, up to the end of a row with a fault.
    pub(super) fn feed(&mut self, text: &mut &[u8], sink: &mut Sink<'_>) -> Result<(), Fault> {
        let Shape { delimiter, column, .. } = self.shape;
        while let Some(Cell { text: cell, ends_row, has_stray_quote, has_tab, spans_lines }) =
            self.cells.next(text)
        {
            if has_stray_quote {
                return Err(STRAY_QUOTE.to_owned());
            }
            self.row.enclosed.add(has_tab, spans_lines);
            let is_empty = is_blank(cell) && (cell.len() <= MOST_CELL || self.row.cells != column);
            match (is_empty, self.row.cells == column) {
                (true, _) => {}
                (_, true) if cell.len() > MOST_CELL => {
                    self.row.value = Some(Err("a cell that is too long to be a number".to_owned()));
                }
                (_, true) => {
                    self.row.value = Some(sink.series.notation.parse(cell, delimiter.is_some()))
                }
                (_, false) => self.row.last_other = self.row.cells + 1,
            }
            self.row.cells += usize::from(!is_empty || delimiter != Some(b' '));
            if ends_row && let Some(value) = std::mem::take(&mut self.row).value(self.shape)? {
                sink.push(value)?;
            }
        }
        Ok(())
    }

    pub(super) fn finish(&mut self, sink: &mut Sink<'_>) -> Result<(), Fault> {
        let Shape { width, is_alone, .. } = self.shape;
        let is_blank = self.row.value.is_none()
            && self.row.last_other == 0
            && is_blank(&self.cells.buffer[..self.cells.len]);
        if !is_blank && !is_alone && self.row.cells + 1 < width && self.open_lines() == 0 {
            return Err(format!(
                "the input ends within a row, after {} of {width}; if that row is whole, end its line",
                columns(self.row.cells + 1)
            ));
        }
        self.feed(&mut &b"\r"[..], sink)?;
        if self.cells.len > 0 { Err(UNCLOSED_QUOTE.to_owned()) } else { Ok(()) }
    }
}

impl Row {
    /// `None` for a blank row.
    fn value(
        self,
        Shape { delimiter, width, column, is_alone }: Shape,
    ) -> Result<Option<i128>, Fault> {
        let Self { cells, value, last_other, enclosed } = self;
        if delimiter == Some(b'\t') {
            enclosed.check(cells, width)?;
        }
        match value {
            None if last_other == 0 => Ok(None),
            _ if cells > width || (delimiter == Some(b' ') && cells != width) => {
                Err(format!("this row has {}, but the table has {width}", columns(cells)))
            }
            _ if is_alone && last_other > 0 => {
                Err(format!("column {last_other} is in use too; choose one with {COLUMN}"))
            }
            None => Err(format!("the cell in column {} is empty", column + 1)),
            Some(value) => value.map(Some),
        }
    }
}
