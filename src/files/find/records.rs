//! Writes the records that a search selects.

use std::sync::Arc;

use super::groups::NameGroups;
use super::open_record::OpenRecord;
use super::routing::Router;
use super::select::{Marks, Selection, Units};
use crate::Result;
use crate::files::record_format::RecordFormat;
use crate::formats::chunk::Chunk;
use crate::formats::input::OpenInput;
use crate::formats::record_encoder::RecordEncoder;

pub(super) struct Records<'a> {
    encoder: Arc<RecordEncoder>,
    router: Router<'a>,
    /// From SAM or BAM to either.
    groups: Option<NameGroups>,
    /// Whether to read on past a limit, since a chosen read may have another record anywhere.
    reads_all: bool,
    open: OpenRecord,
    room: Vec<u8>,
}

impl<'a> Records<'a> {
    /// Starts on the records of one input. Any thread may, for the inputs in any order.
    pub(super) fn new(
        format: &RecordFormat,
        input: &OpenInput<'_>,
        router: Router<'a>,
    ) -> Result<Self> {
        let encoder = Arc::new(format.encoder(input)?);
        let groups = encoder.keeps_secondary().map(NameGroups::new);
        let reads_all = groups.is_some() && !format.is_grouped_by_name();
        Ok(Self {
            encoder,
            router,
            groups,
            reads_all,
            open: OpenRecord::default(),
            room: Vec::new(),
        })
    }
}

impl Units for Records<'_> {
    fn take(
        &mut self,
        chunk: &Chunk<'_>,
        marks: &Marks,
        selection: &mut Selection<'_, '_>,
    ) -> Result<()> {
        let Self { encoder, router, groups, open, room, .. } = self;
        let Some(groups) = groups else {
            return open.cut(chunk, marks, selection, |read, selection| {
                if !selection.chooses(router.selects(read.summary)) {
                    return Ok(());
                }
                router.write(encoder, read.record, read.summary, room, &mut |part| {
                    selection.write(part)
                })
            });
        };
        groups.cut(open, chunk, marks, selection, |groups, selection| {
            if !router.is_plain() {
                return groups.reads(selection, |read, selection| {
                    match selection.chooses(router.selects(read.summary)) {
                        true => {
                            router.write(encoder, read.record, read.summary, room, &mut |part| {
                                selection.write(part)
                            })
                        }
                        false => Ok(()),
                    }
                });
            }
            let kept = Vec::from_iter(
                groups
                    .group
                    .reads
                    .iter()
                    .map(|&(_, summary)| selection.chooses(router.selects(summary))),
            );
            for record in groups.records() {
                let (read, record) = record.map_err(|cause| encoder.error(&cause))?;
                if kept[read] {
                    room.clear();
                    encoder.encode_one(groups.form, record, room)?;
                    selection.write(room)?;
                }
            }
            Ok(())
        })
    }

    fn after(&self, chunk: &Chunk<'_>, marks: &Marks) -> Option<Self> {
        let open = self.groups.is_none().then(|| self.open.after(chunk, &marks.spans))??;
        let (encoder, room) = (Arc::clone(&self.encoder), Vec::new());
        Some(Self { encoder, router: self.router, groups: None, reads_all: false, open, room })
    }

    fn has_open_hit(&self) -> bool {
        let reads = self.groups.iter().flat_map(|groups| &groups.group.reads);
        self.open.has_hit || reads.into_iter().any(|(_, summary)| summary.positions > 0)
    }

    fn reads_on(&self) -> bool {
        self.reads_all
    }
}
