//! The FASTA state machine.
//!
//! Sequence lines are not found one by one. Each vector is compressed to its letters, and the
//! machine leaves that loop only at a header, a comment or a fault.

use fearless_simd::prelude::*;

use super::parsed::{Parsed, line_end};
use crate::engine::simd::{LANES, compress, compresses, equal, load, low_bits, set_bits, within};
use crate::formats::fault::{Fault, describe};
use crate::formats::lines::is_space;
use crate::option::AS_FASTA;

/// The most bytes that are dropped from a vector one by one: two line ends of two bytes.
const MOST_GAPS: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Fasta {
    phase: Phase,
    /// `None` from the first header on.
    preamble: Option<Preamble>,
    /// Whether digits are letters, and not the numbers of the lines.
    pub(in crate::formats) keeps_digits: bool,
    /// Whether the description is part of the name.
    pub(crate) has_full_names: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    LineStart,
    /// Past the first byte of a line that is no header or comment.
    Letters,
    Name,
    /// In a description or a comment.
    Ignored,
}

/// What text before the first header means.
#[derive(Clone, Copy, PartialEq)]
enum Preamble {
    Forbidden,
    Allowed,
    Skipped,
}

pub(in crate::formats) fn is_comment(line: &[u8]) -> bool {
    matches!(line, [b';' | b'#' | b'!', ..])
}

impl Fasta {
    pub(super) fn new(skip_preamble: bool, keeps_digits: bool) -> Self {
        let preamble = if skip_preamble { Preamble::Allowed } else { Preamble::Forbidden };
        Self {
            phase: Phase::LineStart,
            preamble: Some(preamble),
            keeps_digits,
            has_full_names: false,
        }
    }

    pub(super) fn skips_preamble(self) -> bool {
        self.preamble == Some(Preamble::Allowed)
    }

    /// The start of a line, which is certain. A block without one is likely all letters.
    pub(super) fn guess(self, block: &[u8]) -> (usize, Self) {
        let line_start =
            memchr::memchr2(b'\n', b'\r', block).map(|end| (end + 1, Phase::LineStart));
        let (at, phase) = line_start.unwrap_or((0, Phase::Letters));
        (at, Self { phase, preamble: None, ..self })
    }

    #[inline(always)]
    pub(super) fn feed<S: Simd>(
        &mut self,
        simd: S,
        block: &[u8],
        mut at: usize,
        parsed: &mut Parsed,
    ) -> Result<(), Fault> {
        while let Some(&byte) = block.get(at) {
            match self.phase {
                Phase::LineStart if byte == b'>' => {
                    parsed.open_record(at);
                    (at, *self) = (at + 1, Self { phase: Phase::Name, preamble: None, ..*self });
                }
                Phase::LineStart if is_comment(&[byte]) => self.phase = Phase::Ignored,
                Phase::LineStart | Phase::Letters if self.preamble.is_some() => {
                    self.before_first_header(byte, parsed)?;
                    at += 1;
                }
                Phase::LineStart | Phase::Letters => at = self.letters(simd, block, at, parsed)?,
                Phase::Name if matches!(byte, b' ' | b'\t') && parsed.title().is_empty() => at += 1,
                Phase::Name => {
                    let end = if self.has_full_names {
                        line_end(simd, block, at)
                    } else {
                        name_end(simd, block, at)
                    };
                    parsed.extend_title(&block[at..end])?;
                    at = end;
                    if end < block.len() {
                        self.phase = Phase::Ignored;
                    }
                }
                Phase::Ignored => {
                    at = line_end(simd, block, at);
                    if let Some(&end) = block.get(at) {
                        parsed.lines += u64::from(end == b'\n');
                        (at, self.phase) = (at + 1, Phase::LineStart);
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn finish(&self) -> Result<(), Fault> {
        match self.preamble {
            Some(Preamble::Skipped) => {
                Err("no line starts with '>', so this is not FASTA".to_owned())
            }
            _ => Ok(()),
        }
    }

    fn before_first_header(&mut self, byte: u8, parsed: &mut Parsed) -> Result<(), Fault> {
        parsed.lines += u64::from(byte == b'\n');
        self.phase = match byte {
            b'\n' | b'\r' => Phase::LineStart,
            _ if is_space(byte) => Phase::Letters,
            _ if self.preamble == Some(Preamble::Forbidden) => {
                return Err(format!("text before the first '>' line; {AS_FASTA} skips it"));
            }
            _ => {
                self.preamble = Some(Preamble::Skipped);
                Phase::Ignored
            }
        };
        Ok(())
    }

    /// Takes sequence lines up to a header, a comment or the end of the block.
    #[inline(always)]
    fn letters<S: Simd>(
        &mut self,
        simd: S,
        block: &[u8],
        mut at: usize,
        parsed: &mut Parsed,
    ) -> Result<usize, Fault> {
        let mut at_line_start = u64::from(self.phase == Phase::LineStart);
        let (room, mut end, mut lines) = (&mut parsed.buffer[..], parsed.letters.end, 0);
        loop {
            let bytes = load(simd, block, at);
            let feeds = equal(bytes, 0xff, b'\n');
            // Letters lie above every byte that has a meaning, so most vectors need no more tests.
            let (mut keep, mut breaks, mut taken) = (within(bytes, b'A', b'~'), feeds, LANES);
            if keep | feeds != u64::MAX {
                let is = |byte| equal(bytes, 0xff, byte);
                breaks |= is(b'\r');
                let printable = within(bytes, b'!', b'~');
                let space = within(bytes, b'\t', b'\r') | is(b' ');
                let comments = (is(b';') | is(b'#') | is(b'!')) & (breaks << 1 | at_line_start);
                // The zeros past the end of the block stop it too.
                taken = (!(printable | space) | is(b'>') | is(b'@') | comments).trailing_zeros()
                    as usize;
                let numbers = if self.keeps_digits { 0 } else { within(bytes, b'0', b'9') };
                keep = printable & !numbers & low_bits(taken);
                parsed.has_gaps |= within(bytes, b'-', b'.') & keep != 0;
            }
            if compresses(simd.level()) || keep.count_zeros() > MOST_GAPS {
                compress(simd, bytes, keep).store_slice(&mut room[end..end + LANES]);
            } else {
                // What follows each gap is copied over it.
                bytes.store_slice(&mut room[end..end + LANES]);
                for (closed, gap) in set_bits(!keep).enumerate() {
                    let to = end + gap - closed;
                    load(simd, block, at + gap + 1).store_slice(&mut room[to..to + LANES]);
                }
            }
            end += keep.count_ones() as usize;
            lines += u64::from((feeds & low_bits(taken)).count_ones());
            at += taken;
            if taken < LANES {
                at_line_start = (breaks << 1 | at_line_start) >> taken & 1;
                break;
            }
            at_line_start = breaks >> (LANES - 1);
        }
        parsed.letters.end = end;
        parsed.lines += lines;

        self.phase = if at_line_start == 1 { Phase::LineStart } else { Phase::Letters };
        match block.get(at) {
            Some(b'>') if self.phase == Phase::Letters => {
                Err("'>' inside a sequence line; a header must start its line".to_owned())
            }
            Some(b'@') => {
                Err("'@' in a sequence; FASTQ cannot follow FASTA in one input".to_owned())
            }
            Some(&byte) if !byte.is_ascii_graphic() => {
                Err(format!("{} in a sequence, which must be printable ASCII", describe(byte)))
            }
            _ => Ok(at),
        }
    }
}

/// The first white space from `at` on, or the end of the block.
#[inline(always)]
fn name_end<S: Simd>(simd: S, block: &[u8], at: usize) -> usize {
    for at in (at..block.len()).step_by(LANES) {
        let bytes = load(simd, block, at);
        let spaces = within(bytes, b'\t', b'\r') | equal(bytes, 0xff, b' ');
        if spaces != 0 {
            return at + spaces.trailing_zeros() as usize;
        }
    }
    block.len()
}
