//! Gathers the adjacent records of one name in SAM or BAM, which an output must keep together.

use super::open_record::OpenRecord;
use super::select::{Selection, Span};
use crate::formats::chunk::{Chunk, Next};
use crate::formats::sam::groups::Group;
use crate::formats::sam::record::Form;
use crate::{Error, Result};

/// Holds the records of one name until the next name comes.
pub(super) struct Groups {
    pub(super) form: Form,
    /// Until it is closed, it keeps the reads that have a hit.
    pub(super) group: Group,
    records: Vec<u8>,
}

impl Groups {
    pub(super) fn new(form: Form) -> Self {
        Self { form, group: Group::default(), records: Vec::new() }
    }

    /// Takes the next chunk, and calls `close` for each group that ends in it.
    pub(super) fn cut<'a, 'w>(
        &mut self,
        open: &mut OpenRecord,
        chunk: &Chunk<'_>,
        spans: &[Span],
        selection: &mut Selection<'a, 'w>,
        mut close: impl FnMut(&mut Self, &mut Selection<'a, 'w>) -> Result<()>,
    ) -> Result<()> {
        let mut add = |records: &[u8], has_hit, selection: &mut Selection<'a, 'w>| {
            for record in self.form.split(records) {
                let (name, flags) =
                    self.form.identify(record).map_err(|cause| refusal(selection, &cause))?;
                if !self.group.takes(name, flags) {
                    close(self, selection)?;
                    self.group.restart(name);
                    self.records.clear();
                }
                if flags.is_primary() {
                    self.group.add_primary(flags, has_hit);
                }
                for part in [record, self.form.record_end()] {
                    selection.hold(&mut self.records, part, "read with all its records")?;
                }
            }
            Ok(())
        };
        selection.hold(&mut open.held, chunk.preamble(), "record")?;
        open.cut(chunk, spans, selection, |read, selection| {
            add(read.record, read.has_hit, selection)
        })?;
        if chunk.next != Next::End {
            return Ok(());
        }
        add(&open.held, false, selection)?;
        close(self, selection)
    }

    /// Each record of the group, behind the place of its primary one among the group's reads.
    pub(super) fn records(&self) -> impl Iterator<Item = Result<(usize, &[u8]), String>> {
        self.form.split(&self.records).map(|record| {
            let (_, flags) = self.form.identify(record)?;
            self.group.read_of(flags).map(|read| (read, record))
        })
    }
}

pub(super) fn refusal(selection: &Selection<'_, '_>, cause: &str) -> Error {
    Error::invalid(format!("{}: {cause}", selection.source.name()))
}
