//! What rows need between their encoder and their destination.

use std::io::{self, Write};

use super::batch::{Batch, Builder};
use super::cell::Field;
use super::encoder::{Encoder, Rows};
use super::table::Table;
use crate::formats::format::Format;

/// Rows are gathered, since each batch costs its receiver some work. Batches double in size until each
/// of a few columns spans huge pages.
const FIRST_BATCH_BYTES: usize = 4 << 20;
const MOST_BATCH_BYTES: usize = 32 << 20;

pub(crate) type Receiver<'a> = Box<dyn FnMut(Batch) -> io::Result<()> + Send + 'a>;

#[derive(Default)]
pub(crate) struct RowSink<'a>(Layout<'a>);

#[derive(Default)]
enum Layout<'a> {
    #[default]
    Plain,
    Table(Table),
    /// Whether there has been one. Each comes behind a comma.
    Ranges(bool),
    Batches {
        fields: Vec<Field>,
        gathered: Builder,
        full: usize,
        receiver: Receiver<'a>,
    },
}

impl<'a> RowSink<'a> {
    /// With a `receiver`, the encoder must make typed columns.
    pub(crate) fn new(encoder: &Encoder, receiver: Option<Receiver<'a>>) -> Self {
        Self(match (receiver, encoder.format) {
            (Some(receiver), _) => Layout::Batches {
                fields: encoder.fields.clone(),
                gathered: Builder::default(),
                full: FIRST_BATCH_BYTES,
                receiver,
            },
            (None, Format::Table) => Layout::Table(Table::new(&encoder.fields)),
            (None, Format::Ranges) => Layout::Ranges(false),
            (None, _) => Layout::Plain,
        })
    }

    /// Leaves `rows` empty, with their room.
    pub(crate) fn write(&mut self, rows: &mut Rows, mut out: &mut dyn Write) -> io::Result<()> {
        let written = match (&mut self.0, &rows.text[..]) {
            (Layout::Batches { fields, gathered, full, receiver }, _) => {
                gathered.append(fields, &mut rows.columns);
                if gathered.bytes < *full {
                    return Ok(());
                }
                *full = MOST_BATCH_BYTES.min(2 * *full);
                receiver(gathered.take(fields, *full))
            }
            (Layout::Table(table), text) => table.write(text, &mut out),
            (Layout::Ranges(has_begun @ false), [b',', rest @ ..]) => {
                *has_begun = true;
                out.write_all(rest)
            }
            (_, text) => out.write_all(text),
        };
        rows.text.clear();
        written
    }

    /// Passes on the rows that wait for others.
    pub(crate) fn flush(&mut self, mut out: &mut dyn Write) -> io::Result<()> {
        match &mut self.0 {
            Layout::Batches { fields, gathered, receiver, .. } if gathered.bytes > 0 => {
                receiver(gathered.take(fields, 0))
            }
            Layout::Table(table) => table.flush(&mut out),
            _ => Ok(()),
        }
    }

    /// Writes what it has held back. A receiver gets a last batch even without rows, for its columns.
    pub(crate) fn finish(self, mut out: &mut dyn Write) -> io::Result<()> {
        match self.0 {
            Layout::Batches { fields, mut gathered, mut receiver, .. } => {
                receiver(gathered.take(&fields, 0))
            }
            Layout::Table(mut table) => table.flush(&mut out),
            Layout::Ranges(true) => out.write_all(b"\n"),
            Layout::Ranges(false) | Layout::Plain => Ok(()),
        }
    }
}
