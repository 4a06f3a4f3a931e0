//! Joins the mates of read pairs, and writes the pairs that a search selects.

use std::sync::OnceLock;
use std::sync::mpsc::IntoIter;

use super::open_record::SummarizedRecord;
use super::routing::{Router, Summaries};
use crate::formats::pipeline::RowWriter;
use crate::formats::record_encoder::RecordEncoder;
use crate::formats::rows::Rows;
use crate::formats::sam::unaligned::Mate;
use crate::io::escape::{escape_controls, printable};
use crate::io::source::Source;
use crate::{Error, Result};

/// The text that is gathered before it is written. A few such batches outlast the buffer of a program that
/// reads both outputs in step.
const BATCH_BYTES: usize = 512 << 10;

/// Reads that wait for their mates.
#[derive(Default)]
struct Waiting {
    bytes: Vec<u8>,
    taken: usize,
}

impl Waiting {
    fn rest(&self) -> &[u8] {
        &self.bytes[self.taken..]
    }

    /// Leaves `more` empty.
    fn append(&mut self, more: &mut Vec<u8>) {
        self.bytes.drain(..std::mem::take(&mut self.taken));
        if self.bytes.is_empty() {
            std::mem::swap(&mut self.bytes, more)
        } else {
            self.bytes.append(more)
        }
    }
}

/// Takes the reads of the first input.
pub(super) struct Joiner<'a> {
    writer: PairWriter<'a>,
    /// The reads of the second input, unless the first holds both mates.
    seconds: Option<IntoIter<Result<Vec<u8>>>>,
    waiting: [Waiting; 2],
}

pub(super) struct PairWriter<'a> {
    /// For the first mates and for the second, which may have one source, and one output.
    pub(super) sources: [&'a Source; 2],
    pub(super) encoders: &'a [OnceLock<RecordEncoder>; 2],
    /// Each with whether it is a terminal.
    pub(super) outputs: Vec<(&'a mut dyn RowWriter, bool)>,
    /// Whether the sources are SAM or BAM, whose flags say which mate is the first.
    pub(super) are_flagged: bool,
    pub(super) router: Router<'a>,
    pub(super) invert: bool,
    pub(super) limit: Option<u64>,
    /// The pairs that it has seen and those that it has written, and the text for each output.
    pub(super) seen: u64,
    pub(super) written: u64,
    pub(super) texts: [Rows; 2],
}

impl<'a> Joiner<'a> {
    pub(super) fn new(writer: PairWriter<'a>, seconds: Option<IntoIter<Result<Vec<u8>>>>) -> Self {
        Self { writer, seconds, waiting: Default::default() }
    }

    /// Gives the number of pairs written, given how the scan of the first input has ended.
    pub(super) fn finish(mut self, scanned: Result<u64>) -> Result<u64> {
        self.writer.write_texts()?;
        if self.writer.is_done() {
            return scanned
                .or_else(|error| if let Error::Cancelled = error { Ok(0) } else { Err(error) })
                .and(Ok(self.writer.written));
        }
        scanned?;
        if let Some((last, _)) = SummarizedRecord::split_off(self.waiting[0].rest()) {
            return Err(self.writer.lone(last, 0));
        }
        self.receive()?;
        match SummarizedRecord::split_off(self.waiting[1].rest()) {
            Some((extra, _)) => Err(self.writer.lone(extra, 1)),
            None => Ok(self.writer.written),
        }
    }

    /// Waits until a whole read of any second input has come, or its end.
    fn receive(&mut self) -> Result<()> {
        while SummarizedRecord::split_off(self.waiting[1].rest()).is_none()
            && let Some(more) = self.seconds.as_mut().and_then(Iterator::next)
        {
            self.waiting[1].append(&mut more?);
        }
        Ok(())
    }

    fn join(&mut self) -> Result<()> {
        while !self.writer.is_done()
            && SummarizedRecord::split_off(self.waiting[0].rest()).is_some()
        {
            self.receive()?;
            let [firsts, seconds] = &mut self.waiting;
            let (first, rest) =
                SummarizedRecord::split_off(firsts.rest()).expect("it has just been seen");
            let has_own_mates = self.seconds.is_none();
            let Some((second, after)) =
                SummarizedRecord::split_off(if has_own_mates { rest } else { seconds.rest() })
            else {
                return if has_own_mates { Ok(()) } else { Err(self.writer.lone(first, 0)) };
            };
            self.writer.take([first, second])?;
            let left = if has_own_mates { [after.len(), 0] } else { [rest.len(), after.len()] };
            (firsts.taken, seconds.taken) =
                (firsts.bytes.len() - left[0], seconds.bytes.len() - left[1]);
        }
        Ok(())
    }
}

impl RowWriter for Joiner<'_> {
    fn write(&mut self, rows: &mut Rows) -> Result<()> {
        self.waiting[0].append(&mut rows.text);
        self.join()?;
        if self.writer.is_done() { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        self.writer.write_texts()?;
        self.writer.outputs.iter_mut().try_for_each(|(output, _)| output.flush())
    }
}

impl PairWriter<'_> {
    fn is_done(&self) -> bool {
        self.limit == Some(self.written)
    }

    fn take(&mut self, mut mates: [SummarizedRecord<'_>; 2]) -> Result<()> {
        self.seen += 1;
        let name = mates[0].shared_name(mates[1]).ok_or_else(|| self.mismatch(mates))?;
        let is_swapped = name.len() < mates[0].name.len() && mates[0].name.ends_with(b"2");
        if is_swapped && self.are_flagged && std::ptr::eq(self.sources[0], self.sources[1]) {
            mates.reverse();
        }
        let shared = mates[0].summary.with_mate(mates[1].summary);
        if self.router.selects(shared) == self.invert {
            return Ok(());
        }
        self.written += 1;
        for (side, read) in mates.into_iter().enumerate() {
            let encoder = self.encoders[side].get().expect("an input that gives reads is open");
            let mate = Mate { name, is_first: (side == 0) != is_swapped };
            let out = &mut self.texts[side.min(self.outputs.len() - 1)].text;
            self.router.append(
                encoder,
                read.record,
                Summaries { own: read.summary, shared, mate: Some((side, mate)) },
                out,
            )?;
        }
        let is_full = self.texts[0].text.len() + self.texts[1].text.len() >= BATCH_BYTES;
        if is_full { self.write_texts() } else { Ok(()) }
    }

    fn write_texts(&mut self) -> Result<()> {
        for ((output, is_terminal), rows) in self.outputs.iter_mut().zip(&mut self.texts) {
            if *is_terminal {
                let unescaped = std::mem::take(&mut rows.text);
                escape_controls(&mut rows.text, &unescaped);
            }
            output.write(rows)?;
        }
        Ok(())
    }

    fn mismatch(&self, mates: [SummarizedRecord<'_>; 2]) -> Error {
        let [one, other] = [0, 1].map(|side| {
            format!("'{}' in {}", printable(mates[side].name), self.sources[side].name())
        });
        self.refusal(format!("pair {}: {one} and {other} are not named as mates", self.seen))
    }

    /// The error for a read whose mate is past the end of its input.
    fn lone(&self, read: SummarizedRecord<'_>, side: usize) -> Error {
        let (name, others) = (printable(read.name), self.sources[1 - side].name());
        let pair = self.seen + 1;
        self.refusal(format!("pair {pair}: {others} ends before the mate of '{name}'"))
    }

    fn refusal(&self, reason: String) -> Error {
        let advice = "; `samtools collate` puts the mates of a sorted file side by side";
        Error::invalid(reason + if self.are_flagged { advice } else { "" })
    }
}
