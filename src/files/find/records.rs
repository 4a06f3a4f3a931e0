//! Writes the records that a search selects.

use std::sync::Arc;

use super::groups::Groups;
use super::open_record::OpenRecord;
use super::select::{Selection, Span, Units};
use crate::files::content::First;
use crate::files::output::Output;
use crate::formats::chunk::Chunk;
use crate::formats::fastx::Parser;
use crate::formats::format::Format;
use crate::formats::input::OpenInput;
use crate::formats::kind::Kind;
use crate::formats::record_encoder::RecordEncoder;
use crate::formats::sam::header::{Header, UNSORTED};
use crate::formats::sam::record::Form;
use crate::io::escape::escape_controls;
use crate::{Error, Result};

/// How one output takes the records of all the inputs.
pub(in crate::files) struct RecordFormat {
    written: Kind,
    /// That of the first input and its name, if the output starts with it.
    header: Option<(Arc<Header>, String)>,
}

impl RecordFormat {
    /// Goes by the output's name, and else by the `kind` of the inputs. It writes any header.
    pub(in crate::files) fn begin(
        output: &mut Output<'_>,
        kind: Option<Kind>,
        first: Option<&First<'_>>,
    ) -> Result<Self> {
        let from = kind.unwrap_or(Kind::Fastq);
        let is_named = |&to: &Kind| output.promises(to) && RecordEncoder::converts(from, to);
        let is_sam_chosen = RecordEncoder::converts(from, Kind::Sam)
            && matches!(output.chosen_format(&[Format::Tsv, Format::Sam]), Ok(Format::Sam));
        let written = match Kind::ALL.iter().copied().find(is_named) {
            Some(named) => named,
            // As in `samtools view`, which reads it back from a pipe too.
            None if from == Kind::Bam || is_sam_chosen => Kind::Sam,
            None => from,
        };
        match written {
            Kind::Bam => output.chosen_format(&[Format::Bam]).map(drop)?,
            Kind::Sam if is_sam_chosen => {}
            _ => output.check_name(written).and_then(|()| output.check_plain(written))?,
        }
        let Some(form) = Form::of(written) else { return Ok(Self { written, header: None }) };

        let header = first.and_then(|first| {
            Some((Arc::clone(first.parser.as_ref()?.header()?), first.source.name()))
        });
        let (own, name) = header
            .clone()
            .unwrap_or_else(|| (Arc::new(Header::from_sam(UNSORTED)), output.to.name.clone()));
        let mut bytes = own.encode(form).map_err(|cause| {
            Error::invalid(format!(
                "{name}: {} cannot hold its header: {cause}",
                written.in_words()
            ))
        })?;
        if output.to.is_terminal {
            let text = std::mem::take(&mut bytes);
            escape_controls(&mut bytes, &text);
        }
        output.begin_blocks(Format::Sam, &bytes).map(|_| Self { written, header })
    }

    /// Takes the records of one input to the output's format, if its header suits the output.
    pub(in crate::files) fn encoder(&self, input: &OpenInput<'_>) -> Result<RecordEncoder> {
        let own = input.parser.as_ref().and_then(Parser::header);
        match &self.header {
            Some((header, first)) if own != Some(header) => Err(Error::invalid(format!(
                "the headers of {first} and {} differ, so their records cannot share one {}; join \
                 them with `samtools merge`, or write the reads alone as .fq or .fa",
                input.source.name(),
                self.written.in_words()
            ))),
            _ => Ok(RecordEncoder::new(input, self.written)),
        }
    }

    /// Starts on the records of one input. Any thread may, for the inputs in any order.
    pub(super) fn records(&self, input: &OpenInput<'_>) -> Result<Records> {
        let encoder = Arc::new(self.encoder(input)?);
        let groups = encoder.keeps_all().map(Groups::new);
        let is_grouped = self.header.as_ref().is_some_and(|(own, _)| own.is_grouped_by_name());
        let reads_all = groups.is_some() && !is_grouped;
        Ok(Records { encoder, groups, reads_all, open: OpenRecord::default(), room: Vec::new() })
    }
}

pub(super) struct Records {
    encoder: Arc<RecordEncoder>,
    /// From SAM or BAM to either.
    groups: Option<Groups>,
    /// Whether to read on past a limit, since a chosen read may have another record anywhere.
    reads_all: bool,
    open: OpenRecord,
    room: Vec<u8>,
}

impl Units for Records {
    fn take(
        &mut self,
        chunk: &Chunk<'_>,
        spans: &[Span],
        selection: &mut Selection<'_, '_>,
    ) -> Result<()> {
        let Self { encoder, groups, open, room, .. } = self;
        let Some(groups) = groups else {
            return open.cut(chunk, spans, selection, |read, selection| {
                if !selection.chooses(read.has_hit) {
                    return Ok(());
                }
                encoder.write(read.record, room, &mut |part| selection.write(part))
            });
        };
        groups.cut(open, chunk, spans, selection, |groups, selection| {
            for (_, is_kept) in &mut groups.group.reads {
                *is_kept = selection.chooses(*is_kept);
            }
            for record in groups.records() {
                let (read, record) = record.map_err(|cause| encoder.error(&cause))?;
                if groups.group.reads[read].1 {
                    room.clear();
                    encoder.encode_one(groups.form, record, room)?;
                    selection.write(room)?;
                }
            }
            Ok(())
        })
    }

    fn after(&self, chunk: &Chunk<'_>, spans: &[Span]) -> Option<Self> {
        let open = self.groups.is_none().then(|| self.open.after(chunk, spans))??;
        let (encoder, room) = (Arc::clone(&self.encoder), Vec::new());
        Some(Self { encoder, groups: None, reads_all: false, open, room })
    }

    fn has_open_hit(&self) -> bool {
        self.open.has_hit || self.groups.as_ref().is_some_and(|groups| groups.group.keeps_any())
    }

    fn reads_all(&self) -> bool {
        self.reads_all
    }
}
