//! Aligns tab-separated rows for a terminal, without holding all of them.

use std::io::{self, Write};

use super::cell::{Field, Type};
use crate::io::escape::without_c1;

/// The rows that are aligned together. A column never narrows, but a later page may widen it.
const PAGE_ROWS: usize = 1000;
/// A page of very long rows ends early.
const MOST_PAGE_BYTES: usize = 1 << 20;

pub(crate) struct Table {
    /// Each column's width so far, and whether it is aligned to the right.
    columns: Vec<(usize, bool)>,
    page: String,
    rows: usize,
}

impl Table {
    pub(crate) fn new(fields: &[Field]) -> Self {
        Self {
            columns: fields
                .iter()
                .map(|field| (0, !matches!(field.of, Type::Text | Type::Flag)))
                .collect(),
            page: String::new(),
            rows: 0,
        }
    }

    pub(crate) fn write(&mut self, rows: &[u8], out: &mut impl Write) -> io::Result<()> {
        for row in without_c1(&String::from_utf8_lossy(rows)).split_inclusive('\n') {
            self.page.push_str(row);
            self.rows += 1;
            if self.rows == PAGE_ROWS || self.page.len() >= MOST_PAGE_BYTES {
                self.flush(out)?;
            }
        }
        Ok(())
    }

    pub(crate) fn flush(&mut self, out: &mut impl Write) -> io::Result<()> {
        let page = std::mem::take(&mut self.page);
        self.rows = 0;
        let measured = |cell| (cell, console::measure_text_width(cell));
        let rows: Vec<Vec<(&str, usize)>> =
            page.lines().map(|row| row.split('\t').map(measured).collect()).collect();
        for row in &rows {
            for ((widest, _), (_, width)) in self.columns.iter_mut().zip(row) {
                *widest = (*widest).max(*width);
            }
        }
        for row in rows {
            let mut line = String::new();
            for (&(widest, to_right), (cell, width)) in self.columns.iter().zip(row) {
                let padding = " ".repeat(widest - width);
                line.extend(if to_right { [&padding, cell, "  "] } else { [cell, &padding, "  "] });
            }
            line.truncate(line.trim_end_matches(' ').len());
            line.push('\n');
            out.write_all(line.as_bytes())?;
        }
        Ok(())
    }
}
