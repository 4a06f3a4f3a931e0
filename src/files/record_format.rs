//! The format in which an output takes whole records.

use std::sync::Arc;

use super::content::First;
use super::output::Output;
use crate::formats::fastx::Parser;
use crate::formats::format::Format;
use crate::formats::input::OpenInput;
use crate::formats::kind::Kind;
use crate::formats::record_encoder::RecordEncoder;
use crate::formats::sam::header::{Header, UNSORTED};
use crate::formats::sam::record::Form;
use crate::io::escape::escape_controls;
use crate::option::RECORDS;
use crate::{Error, Result};

/// How one output takes the records of all the inputs.
#[derive(Clone)]
pub(super) struct RecordFormat {
    written: Kind,
    /// That of the first input and its name, if the output starts with it.
    header: Option<(Arc<Header>, String)>,
    /// What a file starts with.
    pub(super) start: Vec<u8>,
}

impl RecordFormat {
    /// Goes by the output's name, and else by the `kind` of the inputs. It writes any header.
    pub(super) fn begin(
        output: &mut Output<'_>,
        kind: Option<Kind>,
        first: Option<&First<'_>>,
    ) -> Result<Self> {
        Self::begin_with(output, kind, first, false)
    }

    /// Likewise for records that may be trimmed.
    pub(super) fn begin_with(
        output: &mut Output<'_>,
        kind: Option<Kind>,
        first: Option<&First<'_>>,
        trims: bool,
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
        let format = Self::new(written, first, trims)?;
        if Form::of(written).is_some() {
            let mut shown = Vec::new();
            if output.to.is_terminal {
                escape_controls(&mut shown, &format.start);
            }
            output.begin_blocks(
                Format::Sam,
                if output.to.is_terminal { &shown } else { &format.start },
            )?;
        }
        Ok(format)
    }

    pub(super) fn new(written: Kind, first: Option<&First<'_>>, trims: bool) -> Result<Self> {
        let header = first.filter(|_| Form::of(written).is_some()).and_then(|first| {
            Some((Arc::clone(first.parser.as_ref()?.header()?), first.source.name()))
        });
        let (own, name) = header
            .clone()
            .unwrap_or_else(|| (Arc::new(Header::from_sam(UNSORTED)), "the output".to_owned()));
        if trims && (own.has_references() || matches!(written, Kind::Genbank | Kind::Embl)) {
            return Err(Error::invalid(format!(
                "trimming would leave the alignments or features in {} wrong; trim the sequences alone, which {RECORDS} writes for a name such as .fq or .fa",
                written.in_words()
            )));
        }
        let start =
            Form::of(written).map_or(Ok(Vec::new()), |form| own.encode(form)).map_err(|cause| {
                Error::invalid(format!(
                    "{name}: {} cannot hold its header: {cause}",
                    written.in_words()
                ))
            })?;
        Ok(Self { written, header, start })
    }

    /// Takes the records of one input to the output's format, if its header suits the output.
    pub(super) fn encoder(&self, input: &OpenInput<'_>) -> Result<RecordEncoder> {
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

    /// Whether the header says that the records of a read stand together.
    pub(super) fn is_grouped_by_name(&self) -> bool {
        self.header.as_ref().is_some_and(|(own, _)| own.is_grouped_by_name())
    }
}
