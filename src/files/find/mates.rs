//! Every read of one input of pairs, marked by whether it has a hit, on its way to its mate.

use super::groups::{Groups, refusal};
use super::open_record::{Marked, OpenRecord};
use super::select::{Selection, Span, Units};
use crate::Result;
use crate::formats::chunk::Chunk;
use crate::formats::sam::record::Form;

/// The lengths of the name and the record, and whether it has a hit. They follow it.
type Header = [usize; 3];

impl<'a> Marked<'a> {
    /// The first of some that have been written, and the rest, unless it is not whole yet.
    pub(super) fn split_off(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (header, rest) = bytes.split_at_checked(size_of::<Header>())?;
        let [name, record, has_hit]: Header = bytemuck::pod_read_unaligned(header);
        let (name, rest) = rest.split_at_checked(name)?;
        let (record, rest) = rest.split_at_checked(record)?;
        Some((Self { name, record, has_hit: has_hit != 0 }, rest))
    }

    fn write(self, selection: &mut Selection<'_, '_>) -> Result<()> {
        let header: Header = [self.name.len(), self.record.len(), self.has_hit.into()];
        let parts = [bytemuck::bytes_of(&header), self.name, self.record];
        parts.into_iter().try_for_each(|part| selection.write(part))
    }

    /// The name of the pair, if theirs are equal but for a last `/1` and `/2` or `.1` and `.2`.
    pub(super) fn shared_name(self, other: Self) -> Option<&'a [u8]> {
        match (self.name, other.name) {
            ([own @ .., mark @ (b'/' | b'.'), b'1'], [others @ .., last, b'2'])
            | ([own @ .., mark @ (b'/' | b'.'), b'2'], [others @ .., last, b'1']) => {
                ((own, mark) == (others, last)).then_some(own)
            }
            (own, others) => (own == others).then_some(own),
        }
    }
}

pub(super) struct Mates {
    /// From SAM or BAM to either, where a read goes with its secondary and supplementary records.
    groups: Option<Groups>,
    open: OpenRecord,
}

impl Mates {
    /// With the form of the input, if all its records must be kept.
    pub(super) fn new(keeps_all: Option<Form>) -> Self {
        Self { groups: keeps_all.map(Groups::new), open: OpenRecord::default() }
    }
}

impl Units for Mates {
    fn take(
        &mut self,
        chunk: &Chunk<'_>,
        spans: &[Span],
        selection: &mut Selection<'_, '_>,
    ) -> Result<()> {
        let Some(groups) = &mut self.groups else {
            return self.open.cut(chunk, spans, selection, |read, selection| read.write(selection));
        };
        // Each mate may have its records here, and so may a read that is no mate.
        let (mut name, mut records) = (Vec::new(), <[Vec<u8>; 3]>::default());
        groups.cut(&mut self.open, chunk, spans, selection, |groups, selection| {
            for record in groups.records() {
                let (read, record) = record.map_err(|cause| refusal(selection, &cause))?;
                records[read].extend_from_slice(record);
                records[read].extend_from_slice(groups.form.record_end());
            }
            for (&(suffix, has_hit), record) in groups.group.reads.iter().zip(&mut records) {
                name.clone_from(&groups.group.name);
                name.extend_from_slice(suffix);
                Marked { name: &name, record, has_hit }.write(selection)?;
                record.clear();
            }
            Ok(())
        })
    }

    fn after(&self, chunk: &Chunk<'_>, spans: &[Span]) -> Option<Self> {
        let open = self.groups.is_none().then(|| self.open.after(chunk, spans))??;
        Some(Self { groups: None, open })
    }

    fn has_open_hit(&self) -> bool {
        self.open.has_hit
    }
}
