//! Every read of one input of pairs, marked by its hits, on its way to its mate.

use super::groups::NameGroups;
use super::open_record::{OpenRecord, SummarizedRecord};
use super::select::{Marks, Selection, Units};
use super::summary::Summary;
use crate::Result;
use crate::formats::chunk::Chunk;
use crate::formats::sam::record::Form;

/// The lengths of the name and the record, which follow it and the summary.
type Header = [usize; 2];

impl<'a> SummarizedRecord<'a> {
    /// The first of some that have been written, and the rest, unless it is not whole yet.
    pub(super) fn split_off(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (header, rest) = bytes.split_at_checked(size_of::<Header>())?;
        let [name, record]: Header = bytemuck::pod_read_unaligned(header);
        let (summary, rest) = rest.split_at_checked(size_of::<Summary>())?;
        let (name, rest) = rest.split_at_checked(name)?;
        let (record, rest) = rest.split_at_checked(record)?;
        Some((Self { name, record, summary: bytemuck::pod_read_unaligned(summary) }, rest))
    }

    fn write(self, selection: &mut Selection<'_, '_>) -> Result<()> {
        let header: Header = [self.name.len(), self.record.len()];
        let parts = [
            bytemuck::bytes_of(&header),
            bytemuck::bytes_of(&self.summary),
            self.name,
            self.record,
        ];
        parts.into_iter().try_for_each(|part| selection.write(part))
    }

    /// The name of the pair, if theirs are equal but for a last `/1` and `/2` or `.1` and `.2`.
    pub(super) fn shared_name(self, other: Self) -> Option<&'a [u8]> {
        match (self.name, other.name) {
            ([own @ .., joint @ (b'/' | b'.'), b'1'], [others @ .., last, b'2'])
            | ([own @ .., joint @ (b'/' | b'.'), b'2'], [others @ .., last, b'1']) => {
                ((own, joint) == (others, last)).then_some(own)
            }
            (own, others) => (own == others).then_some(own),
        }
    }
}

pub(super) struct Mates {
    /// From SAM or BAM to either, where a read goes with its secondary and supplementary records.
    groups: Option<NameGroups>,
    open: OpenRecord,
}

impl Mates {
    /// With the form of the input, if all its records must be kept.
    pub(super) fn new(keeps_secondary: Option<Form>) -> Self {
        Self { groups: keeps_secondary.map(NameGroups::new), open: OpenRecord::default() }
    }
}

impl Units for Mates {
    fn take(
        &mut self,
        chunk: &Chunk<'_>,
        marks: &Marks,
        selection: &mut Selection<'_, '_>,
    ) -> Result<()> {
        let Some(groups) = &mut self.groups else {
            return self.open.cut(chunk, marks, selection, |read, selection| read.write(selection));
        };
        groups.cut(&mut self.open, chunk, marks, selection, |groups, selection| {
            groups.reads(selection, |read, selection| read.write(selection))
        })
    }

    fn after(&self, chunk: &Chunk<'_>, marks: &Marks) -> Option<Self> {
        let open = self.groups.is_none().then(|| self.open.after(chunk, &marks.spans))??;
        Some(Self { groups: None, open })
    }

    fn has_open_hit(&self) -> bool {
        self.open.has_hit
    }
}
