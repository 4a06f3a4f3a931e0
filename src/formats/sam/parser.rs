//! Takes SAM or BAM to the letters of its reads, a block at a time.
//!
//! A read on the reverse strand starts with its record's last base, so a record that a block's edge
//! cuts is held until it ends. It is opened earlier, as soon as its flags show it to be primary. Any
//! other record counts as the end of the primary one before it.

use std::sync::Arc;

use super::header::Header;
use super::record::{Form, Read};
use super::to_bam::ends_in_cut_tag;
use super::{binary, line};
use crate::formats::fastx::parsed::Parsed;
use crate::formats::fault::Fault;
use crate::option::MEMORY;

/// All the letters of a read come in one chunk, and each thread may have such a chunk in hand.
const MEMORY_SHARE: usize = 32;
/// Records of 1 MiB, besides the field that says so, are allowed whatever the memory.
const LEAST_LIMIT: usize = (1 << 20) + size_of::<u32>();
/// A guess is checked, so it need only be likely.
const GUESS_RECORDS: usize = 2;

#[derive(Clone, PartialEq)]
pub(crate) struct Reads {
    pub(crate) form: Form,
    pub(crate) header: Arc<Header>,
    /// The lines of SAM before its first record.
    pub(crate) skipped_lines: u64,
    /// The most bytes of a record, or of the header.
    pub(crate) limit: usize,
    /// The start of a record that has yet to end, and whether its flags have come.
    held: Vec<u8>,
    has_flags: bool,
}

impl Reads {
    pub(crate) fn new(form: Form) -> Self {
        let (header, held) = Default::default();
        Self { form, header, skipped_lines: 0, limit: LEAST_LIMIT, held, has_flags: false }
    }

    pub(crate) fn allow(&mut self, memory: usize) {
        self.limit = LEAST_LIMIT.max(memory / MEMORY_SHARE);
    }

    pub(crate) fn is_between_records(&self) -> bool {
        self.held.is_empty()
    }

    pub(crate) fn held_bytes(&self) -> usize {
        self.held.len()
    }

    /// The last bytes that were fed, if they may start a read or not.
    pub(crate) fn undecided(&self) -> &[u8] {
        if self.has_flags { &[] } else { &self.held }
    }

    /// The start of a line, which is certain, or of what looks like records of BAM.
    pub(crate) fn guess(&self, block: &[u8]) -> Option<(usize, Self)> {
        let at = match self.form {
            Form::Sam => line::end(block)? + 1,
            Form::Bam => binary::guess(block, self.header.references.len(), GUESS_RECORDS)?.0,
        };
        let header = Arc::clone(&self.header);
        Some((at, Self { header, held: Vec::new(), has_flags: false, ..*self }))
    }

    /// `parsed.lines` counts the line feeds of SAM, and all the records of BAM.
    pub(crate) fn feed(
        &mut self,
        block: &[u8],
        mut at: usize,
        parsed: &mut Parsed,
    ) -> Result<(), Fault> {
        while at < block.len() {
            let rest = &block[at..];
            let missing = match self.form {
                Form::Sam => line::end(rest),
                Form::Bam => binary::missing(&self.held, rest),
            };
            let part = &rest[..missing.unwrap_or(rest.len())];
            if self.held.is_empty() && missing.is_some() {
                self.open(part, at, parsed)?;
                self.take(part, parsed)?;
            } else {
                self.hold(part, at, parsed)?;
                if missing.is_none() {
                    break;
                }
                let record = std::mem::take(&mut self.held);
                self.has_flags = false;
                self.take(&record, parsed)?;
            }
            at += part.len();
            parsed.lines += u64::from(self.form == Form::Bam || block[at] == b'\n');
            at += usize::from(self.form == Form::Sam);
        }
        Ok(())
    }

    /// Ends the input inside a record, which only a line that lacks its end survives.
    pub(crate) fn finish(&mut self, parsed: &mut Parsed) -> Result<(), Fault> {
        match self.form {
            Form::Sam if line::Fields::of(&self.held).is_ok_and(|last| ends_in_cut_tag(&last)) => {
                Err("the input ends within a tag of this record".to_owned())
            }
            Form::Sam => self.feed(b"\r", 0, parsed),
            Form::Bam => Err("the input ends within this record".to_owned()),
        }
    }

    fn hold(&mut self, part: &[u8], at: usize, parsed: &mut Parsed) -> Result<(), Fault> {
        self.held.extend_from_slice(part);
        self.has_flags = self.has_flags || self.open(&self.held, at, parsed)?;
        let declared = (self.form == Form::Bam).then(|| binary::len(&self.held)).flatten();
        if self.has_flags { self.check_size(declared.unwrap_or(self.held.len())) } else { Ok(()) }
    }

    /// Opens the record that starts so, if it is primary. Says whether its flags have come.
    #[inline(always)]
    fn open(&self, start: &[u8], at: usize, parsed: &mut Parsed) -> Result<bool, Fault> {
        let flags = match self.form {
            Form::Sam => line::start(start)?.map(|(_, flags)| flags),
            Form::Bam => binary::flags(start),
        };
        if flags.is_some_and(|flags| flags.is_primary()) {
            parsed.open_record(at);
        }
        Ok(flags.is_some())
    }

    /// Checks a whole record, and gives its name and letters to the read that it has opened.
    #[inline(always)]
    fn take(&self, record: &[u8], parsed: &mut Parsed) -> Result<(), Fault> {
        if self.form.is_blank(record) {
            return Ok(());
        }
        self.check_size(record.len())?;
        let read = Read::of(self.form, record)?;
        if read.flags.is_primary() {
            parsed.set_title([read.name, read.flags.suffix()]);
            read.fill(parsed.more_letters(read.len));
        }
        Ok(())
    }

    #[inline(always)]
    fn check_size(&self, bytes: usize) -> Result<(), Fault> {
        if bytes <= self.limit {
            return Ok(());
        }
        let most = self.limit >> 20;
        Err(format!("the record is damaged, or exceeds {most} MiB and needs more {MEMORY}"))
    }
}
