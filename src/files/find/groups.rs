//! Gathers the adjacent records of one name in SAM or BAM, which an output must keep together.

use super::open_record::{OpenRecord, SummarizedRecord};
use super::select::{Marks, Selection};
use super::summary::Summary;
use crate::formats::chunk::{Chunk, Next};
use crate::formats::sam::groups::Group;
use crate::formats::sam::record::Form;
use crate::{Error, Result};

/// Holds the records of one name until the next name comes.
pub(super) struct NameGroups {
    pub(super) form: Form,
    pub(super) group: Group<Summary>,
    records: Vec<u8>,
    /// Room for a read's name and its records.
    name: Vec<u8>,
    own: Vec<u8>,
}

impl NameGroups {
    pub(super) fn new(form: Form) -> Self {
        Self {
            form,
            group: Group::default(),
            records: Vec::new(),
            name: Vec::new(),
            own: Vec::new(),
        }
    }

    /// Takes the next chunk, and calls `close` for each group that ends in it.
    pub(super) fn cut<'a, 'w>(
        &mut self,
        open: &mut OpenRecord,
        chunk: &Chunk<'_>,
        marks: &Marks,
        selection: &mut Selection<'a, 'w>,
        mut close: impl FnMut(&mut Self, &mut Selection<'a, 'w>) -> Result<()>,
    ) -> Result<()> {
        let mut add = |records: &[u8], summary, selection: &mut Selection<'a, 'w>| {
            for record in self.form.split(records) {
                let (name, flags) =
                    self.form.identify(record).map_err(|cause| refusal(selection, &cause))?;
                if !self.group.takes(name, flags) {
                    close(self, selection)?;
                    self.group.restart(name);
                    self.records.clear();
                }
                if flags.is_primary() {
                    self.group.add_primary(flags, summary);
                }
                for part in [record, self.form.record_end()] {
                    selection.hold(&mut self.records, part, "read with all its records")?;
                }
            }
            Ok(())
        };
        selection.hold(&mut open.held, chunk.preamble(), "record")?;
        open.cut(chunk, marks, selection, |read, selection| {
            add(read.record, read.summary, selection)
        })?;
        if chunk.next != Next::End {
            return Ok(());
        }
        add(&open.held, Summary::default(), selection)?;
        close(self, selection)
    }

    /// Hands `take` each read of the group, with all its records.
    pub(super) fn reads<'a, 'w>(
        &mut self,
        selection: &mut Selection<'a, 'w>,
        mut take: impl FnMut(SummarizedRecord<'_>, &mut Selection<'a, 'w>) -> Result<()>,
    ) -> Result<()> {
        self.records()
            .try_for_each(|record| record.map(drop))
            .map_err(|cause| refusal(selection, &cause))?;
        let (mut name, mut own) = (std::mem::take(&mut self.name), std::mem::take(&mut self.own));
        for (place, &(suffix, summary)) in self.group.reads.iter().enumerate() {
            own.clear();
            for (_, record) in self.records().flatten().filter(|&(read, _)| read == place) {
                own.extend_from_slice(record);
                own.extend_from_slice(self.form.record_end());
            }
            name.clone_from(&self.group.name);
            name.extend_from_slice(suffix);
            take(SummarizedRecord { name: &name, record: &own, summary }, selection)?;
        }
        (self.name, self.own) = (name, own);
        Ok(())
    }

    /// Each record of the group, behind the place of its primary one among the group's reads.
    pub(super) fn records(&self) -> impl Iterator<Item = Result<(usize, &[u8]), String>> {
        self.form.split(&self.records).map(|record| {
            let (_, flags) = self.form.identify(record)?;
            self.group.read_of(flags).map(|read| (read, record))
        })
    }
}

fn refusal(selection: &Selection<'_, '_>, cause: &str) -> Error {
    Error::invalid(format!("{}: {cause}", selection.source.name()))
}
