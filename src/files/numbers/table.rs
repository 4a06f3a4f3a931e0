//! One column of a table's rows. A list of one value a line is a table with no delimiter.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::Sink;
use super::cell::{MOST_CELL, number};
use crate::files::parse::Fault;
use crate::files::parse::chunk::count_lines;

/// Splits text into cells, of which it keeps only the start.
pub(super) struct Cells {
    reader: Box<Reader>,
    /// The cell so far, and behind that the room for what is dropped of it.
    buffer: Vec<u8>,
    len: usize,
    /// The line feeds that have been dropped.
    dropped_lines: u64,
}

impl Cells {
    pub(super) fn new(delimiter: Option<u8>) -> Self {
        // No UTF-8 has this byte.
        let mut reader =
            Box::new(ReaderBuilder::new().delimiter(delimiter.unwrap_or(0xff)).build());
        // Or it would look for a byte-order mark, in the first block alone.
        reader.read_field(b"\n", &mut [0]);
        Self { reader, buffer: vec![0; 16 * MOST_CELL], len: 0, dropped_lines: 0 }
    }

    /// Takes bytes off `text` until a cell ends, and says whether its row does too. A cell that is
    /// too long comes with one byte more than [`MOST_CELL`].
    #[inline]
    pub(super) fn next(&mut self, text: &mut &[u8]) -> Option<(&[u8], bool)> {
        while !text.is_empty() {
            let (result, taken, written) =
                self.reader.read_field(text, &mut self.buffer[self.len..]);
            *text = &text[taken..];
            self.len += written;
            if self.len > MOST_CELL + 1 {
                self.dropped_lines += count_lines(&self.buffer[MOST_CELL + 1..self.len]);
                self.len = MOST_CELL + 1;
            }
            if let ReadFieldResult::Field { record_end } = result {
                self.dropped_lines = 0;
                return Some((&self.buffer[..std::mem::take(&mut self.len)], record_end));
            }
        }
        None
    }
}

pub(super) struct Table {
    cells: Cells,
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
}

/// Whether a line or a cell holds no more than the delimiters of an empty row.
pub(super) fn is_blank(text: &[u8]) -> bool {
    text.iter().all(|byte| byte.is_ascii_whitespace() || b",;".contains(byte))
}

impl Table {
    pub(super) fn new(shape: Shape) -> Self {
        Self { cells: Cells::new(shape.delimiter), shape, row: Row::default() }
    }

    /// Whether a line of only a number would be a row here, given that a line has just ended.
    pub(super) fn takes_plain_lines(&self) -> bool {
        self.shape.delimiter.is_none() && self.cells.len == 0 && self.row.cells == 0
    }

    /// The lines that an open quote has swallowed.
    pub(super) fn open_lines(&self) -> u64 {
        self.cells.dropped_lines + count_lines(&self.cells.buffer[..self.cells.len])
    }

    /// Takes bytes off `text`, up to the end of a row with a fault.
    pub(super) fn feed(&mut self, text: &mut &[u8], sink: &mut Sink<'_>) -> Result<(), Fault> {
        let Shape { delimiter, column, .. } = self.shape;
        while let Some((cell, ends_row)) = self.cells.next(text) {
            let is_empty = is_blank(cell) && (cell.len() <= MOST_CELL || self.row.cells != column);
            match (is_empty, self.row.cells == column) {
                (true, _) => {}
                (_, true) if cell.len() > MOST_CELL => {
                    self.row.value = Some(Err("a cell that is too long to be a number".to_owned()));
                }
                (_, true) => self.row.value = Some(number(cell, delimiter.is_some())),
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
        self.feed(&mut &b"\r"[..], sink)?;
        if self.cells.len > 0 { Err("a quote is never closed".to_owned()) } else { Ok(()) }
    }
}

impl Row {
    /// `None` for a blank row.
    fn value(
        self,
        Shape { delimiter, width, column, is_alone }: Shape,
    ) -> Result<Option<i128>, Fault> {
        let Self { cells, value, last_other } = self;
        match value {
            None if last_other == 0 => Ok(None),
            _ if last_other > width || (delimiter == Some(b' ') && cells != width) => {
                Err(format!("the table has {width} columns, but this row has {cells}"))
            }
            _ if is_alone && last_other > 0 => {
                Err(format!("column {last_other} is in use too; choose one with --column"))
            }
            None => Err(format!("the cell in column {} is empty", column + 1)),
            Some(value) => value.map(Some),
        }
    }
}
