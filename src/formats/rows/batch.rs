//! Rows as typed columns, laid out as Arrow lays them out.

use super::cell::{Cell, Field, Type, for_each_cell};
use crate::engine::memory::in_huge_pages;
use crate::io::escape::escape_where;

/// Some rows of a job's results, as [`Output::batches`](crate::files::Output::batches) gives them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Batch {
    /// The number of rows.
    pub len: usize,
    /// The job's columns, in their order.
    pub columns: Vec<BatchColumn>,
}

/// One column of a [`Batch`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BatchColumn {
    /// Its name, as in the header of TSV.
    pub name: &'static str,
    /// A value for each row.
    pub values: Values,
    /// The rows that have no value, in ascending order. They hold 0 or an empty text.
    pub missing: Vec<u64>,
}

/// The values of a [`BatchColumn`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Values {
    /// Counts, offsets, and the integers of an input.
    Signed(Vec<i64>),
    /// The integers of an input, from the batch on in which one of them is 2^63 or more.
    Unsigned(Vec<u64>),
    /// Dates, as the days since 1 January 1970.
    Dates(Vec<i32>),
    /// Shares, to four places.
    Fractions(Vec<f64>),
    /// Yes or no.
    Flags(Vec<bool>),
    /// UTF-8, in which an invalid byte of the input has become the text `\xNN`.
    Texts {
        /// Where each row's text starts, and where the last ends.
        offsets: Vec<i64>,
        /// The texts, end to end.
        bytes: Vec<u8>,
    },
}

/// A batch that is being filled.
#[derive(Default)]
pub(super) struct Builder {
    batch: Batch,
    /// About the bytes that it holds.
    pub(super) bytes: usize,
    has_huge: bool,
}

impl Builder {
    /// Sets up its columns, unless it has them.
    #[inline(always)]
    fn open(&mut self, fields: &[Field]) {
        if self.batch.columns.is_empty() {
            self.batch.columns.extend(fields.iter().map(BatchColumn::new));
        }
    }

    #[inline(always)]
    pub(super) fn push<const N: usize>(&mut self, fields: &[Field], cells: [Cell<'_>; N]) {
        self.open(fields);
        let (columns, mut bytes) = (&mut self.batch.columns[..], 0);
        for_each_cell(
            cells,
            columns.len(),
            #[inline(always)]
            |column, cell| {
                self.has_huge |= matches!(cell, Cell::Integer(number) if number >> 63 != 0);
                if let Cell::Missing = cell {
                    columns[column].missing.push(self.batch.len as u64);
                }
                bytes += size_of::<u64>() + columns[column].values.push(cell);
            },
        );
        self.bytes += bytes;
        self.batch.len += 1;
    }

    /// Moves the rows of `other` behind its own. `other` keeps its room.
    pub(super) fn append(&mut self, fields: &[Field], other: &mut Self) {
        self.open(fields);
        let before = self.batch.len as u64;
        for (own, other) in self.batch.columns.iter_mut().zip(&mut other.batch.columns) {
            own.missing.extend(other.missing.drain(..).map(|row| before + row));
            own.values.append(&mut other.values);
        }
        self.batch.len += std::mem::take(&mut other.batch.len);
        self.bytes += std::mem::take(&mut other.bytes);
        self.has_huge |= other.has_huge;
    }

    /// The rows so far. It makes room for so many `bytes` of the next.
    pub(super) fn take(&mut self, fields: &[Field], bytes: usize) -> Batch {
        self.open(fields);
        // A column that had to grow would be copied.
        let growth = 1.25 * bytes as f64 / self.bytes.max(1) as f64;
        let columns = self.batch.columns.iter().map(|column| column.with_room(growth)).collect();
        let mut batch = std::mem::replace(&mut self.batch, Batch { len: 0, columns });
        self.bytes = 0;
        for (column, field) in batch.columns.iter_mut().zip(fields) {
            if let (Values::Signed(values), Type::Value, true) =
                (&mut column.values, field.of, self.has_huge)
            {
                column.values = Values::Unsigned(bytemuck::cast_vec(std::mem::take(values)));
            }
        }
        batch
    }
}

impl BatchColumn {
    fn new(field: &Field) -> Self {
        let values = match field.of {
            Type::Text => Values::Texts { offsets: vec![0], bytes: Vec::new() },
            Type::Number | Type::Value => Values::Signed(Vec::new()),
            Type::Date => Values::Dates(Vec::new()),
            Type::Fraction => Values::Fractions(Vec::new()),
            Type::Flag => Values::Flags(Vec::new()),
        };
        Self { name: field.name, values, missing: Vec::new() }
    }

    /// An empty one with room for `growth` times as much as this one holds.
    fn with_room(&self, growth: f64) -> Self {
        fn room<T>(values: &[T], growth: f64) -> Vec<T> {
            in_huge_pages(Vec::with_capacity((values.len() as f64 * growth) as usize))
        }
        let values = match &self.values {
            Values::Signed(values) => Values::Signed(room(values, growth)),
            Values::Unsigned(values) => Values::Unsigned(room(values, growth)),
            Values::Dates(values) => Values::Dates(room(values, growth)),
            Values::Fractions(values) => Values::Fractions(room(values, growth)),
            Values::Flags(values) => Values::Flags(room(values, growth)),
            Values::Texts { offsets, bytes } => {
                let mut offsets = room(offsets, growth);
                offsets.push(0);
                Values::Texts { offsets, bytes: room(bytes, growth) }
            }
        };
        Self { name: self.name, values, missing: Vec::new() }
    }
}

impl Values {
    /// Gives the bytes of a text.
    #[inline(always)]
    fn push(&mut self, cell: Cell<'_>) -> usize {
        match (self, cell) {
            (Self::Signed(values), Cell::Integer(number)) => values.push(number as i64),
            (Self::Signed(values), Cell::Signed(number)) => values.push(number),
            (Self::Texts { offsets, bytes }, Cell::Text(text) | Cell::Ready(text)) => {
                escape_where(bytes, text, |_| false);
                offsets.push(bytes.len() as i64);
                return text.len();
            }
            (Self::Texts { offsets, bytes }, Cell::Missing) => offsets.push(bytes.len() as i64),
            // Through its digits, so that it equals what any other format gives.
            (Self::Fractions(values), Cell::Fraction(share)) => {
                values.push(format!("{share:.4}").parse().unwrap_or(share));
            }
            (Self::Fractions(values), Cell::Missing) => values.push(0.0),
            (Self::Dates(values), Cell::Date(day)) => values.push(day),
            (Self::Flags(values), Cell::Flag(flag)) => values.push(flag),
            _ => unreachable!("a cell is not of its column's type"),
        }
        0
    }

    fn append(&mut self, other: &mut Self) {
        match (self, other) {
            (Self::Signed(own), Self::Signed(other)) => own.append(other),
            (Self::Fractions(own), Self::Fractions(other)) => own.append(other),
            (Self::Dates(own), Self::Dates(other)) => own.append(other),
            (Self::Flags(own), Self::Flags(other)) => own.append(other),
            (Self::Texts { offsets, bytes }, Self::Texts { offsets: more, bytes: texts }) => {
                offsets.extend(more.drain(1..).map(|end| bytes.len() as i64 + end));
                bytes.append(texts);
            }
            _ => unreachable!("batches of one job have the same columns"),
        }
    }
}
