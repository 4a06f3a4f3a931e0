//! The FASTQ state machine, after the rules of Cock and others (2010).
//!
//! A quality line may start with `@` or `+`, so only its length tells where a record ends. Nearly
//! every record is four plain lines, which are taken in one go. The machine takes the others, and
//! those that a block's edge cuts, and finds every fault.

use fearless_simd::prelude::*;

use super::parsed::{MOST_TITLE_BYTES, Parsed, line_end};
use crate::engine::simd::{LANES, load, within};
use crate::formats::fault::{Fault, describe};
use crate::formats::lines::is_space;

/// The lines among which [`Fastq::guess`] looks. Unless they are wrapped, four hold a header.
const GUESS_LINES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fastq {
    /// Before the first record, where there may be comments.
    Preamble {
        in_comment: bool,
    },
    Between,
    Title,
    Sequence {
        length: u64,
        line: Line,
    },
    /// `matched` bytes of the title have been repeated so far.
    Plus {
        length: u64,
        matched: usize,
    },
    Quality {
        length: u64,
        scores: u64,
        line: Line,
    },
}

/// How far a line of letters or scores has come.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Line {
    Start,
    Within,
    /// After white space, which only the end of the line may follow.
    Trailing,
}

impl Line {
    /// The state after a byte that is not printable, if such a byte may stand here.
    fn after(byte: u8) -> Option<Self> {
        match byte {
            b'\n' | b'\r' => Some(Self::Start),
            _ => is_space(byte).then_some(Self::Trailing),
        }
    }
}

impl Fastq {
    pub(super) const START: Self = Self::Preamble { in_comment: false };

    /// The start of a line with `@` that comes two lines before one with `+`.
    pub(super) fn guess(block: &[u8]) -> Option<(usize, Self)> {
        let starts: Vec<usize> =
            memchr::memchr_iter(b'\n', block).take(GUESS_LINES).map(|end| end + 1).collect();
        let opens = |at: usize, mark: u8| block.get(at) == Some(&mark);
        let lines =
            starts.windows(3).find(|lines| opens(lines[0], b'@') && opens(lines[2], b'+'))?;
        Some((lines[0], Self::Between))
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
            if *self == Self::Between
                && let Some(next) = plain_record(simd, block, at, parsed)
            {
                at = next;
                continue;
            }
            let run = match self {
                Self::Title => {
                    let end = line_end(simd, block, at);
                    parsed.extend_title(&block[at..end])?;
                    end - at
                }
                Self::Sequence { line: Line::Start, .. } if matches!(byte, b'+' | b'@') => 0,
                Self::Sequence { length: count, line: line @ (Line::Start | Line::Within) }
                    if byte.is_ascii_graphic() =>
                {
                    let run = printable(simd, block, at);
                    parsed.extend_letters(&block[at..at + run]);
                    (*count, *line) = (*count + run as u64, Line::Within);
                    run
                }
                Self::Quality {
                    scores: count, line: line @ (Line::Start | Line::Within), ..
                } if byte.is_ascii_graphic() => {
                    let run = printable(simd, block, at);
                    (*count, *line) = (*count + run as u64, Line::Within);
                    run
                }
                _ => 0,
            };
            if run == 0 {
                *self = self.after(byte, at, parsed)?;
                parsed.lines += u64::from(byte == b'\n');
            }
            at += run.max(1);
        }
        Ok(())
    }

    /// The state after one byte that is not part of a title, or of a run of letters or scores.
    fn after(self, byte: u8, at: usize, parsed: &mut Parsed) -> Result<Self, Fault> {
        let ends_line = Line::after(byte) == Some(Line::Start);
        Ok(match self {
            Self::Preamble { in_comment } if in_comment || byte == b';' => {
                Self::Preamble { in_comment: !ends_line }
            }
            Self::Preamble { .. } | Self::Between if is_space(byte) => self,
            Self::Preamble { .. } | Self::Between if byte == b'@' => {
                parsed.open_record(at);
                Self::Title
            }
            Self::Preamble { .. } | Self::Between => {
                return Err(format!(
                    "expected '@' to start the next record, found {}",
                    describe(byte)
                ));
            }
            Self::Title => Self::Sequence { length: 0, line: Line::Start },

            Self::Sequence { length, line: Line::Start } if byte == b'+' => {
                Self::Plus { length, matched: 0 }
            }
            Self::Sequence { line: Line::Start, .. } if byte == b'@' => {
                return Err("the next header comes before this record's '+' line".to_owned());
            }
            Self::Sequence { length, .. } => match Line::after(byte) {
                Some(line) => Self::Sequence { length, line },
                None if byte.is_ascii_graphic() => {
                    return Err("white space inside the sequence".to_owned());
                }
                None => {
                    return Err(format!(
                        "{} in the sequence, which must be printable ASCII",
                        describe(byte)
                    ));
                }
            },

            Self::Plus { length, matched } if ends_line => {
                check_repeat(parsed.title(), matched)?;
                if length == 0 {
                    Self::Between
                } else {
                    Self::Quality { length, scores: 0, line: Line::Start }
                }
            }
            Self::Plus { length, matched } => {
                let title = parsed.title().trim_ascii_end();
                match title.get(matched) {
                    Some(&expected) if expected == byte => {
                        Self::Plus { length, matched: matched + 1 }
                    }
                    _ if is_space(byte) && (matched == 0 || matched >= title.len()) => {
                        Self::Plus { length, matched: title.len() }
                    }
                    _ => return Err(TITLE_DIFFERS.to_owned()),
                }
            }

            Self::Quality { length, scores, .. } => match Line::after(byte) {
                Some(Line::Start) if scores > length => return Err(unequal(length, scores)),
                Some(Line::Start) if scores == length => Self::Between,
                Some(line) => Self::Quality { length, scores, line },
                None if byte.is_ascii_graphic() && scores > length => {
                    return Err(unequal(length, scores));
                }
                None if byte.is_ascii_graphic() => {
                    return Err(
                        "white space inside the quality, or too few scores before this line"
                            .to_owned(),
                    );
                }
                None => {
                    return Err(format!("{} in the quality, outside '!' to '~'", describe(byte)));
                }
            },
        })
    }

    pub(super) fn finish(&self, parsed: &Parsed) -> Result<(), Fault> {
        match *self {
            Self::Preamble { .. } | Self::Between => Ok(()),
            Self::Plus { length: 0, matched } => check_repeat(parsed.title(), matched),
            Self::Quality { length, scores, .. } if scores == length => Ok(()),
            Self::Quality { length, scores, .. } => Err(unequal(length, scores)),
            _ => Err("the input ends before the record's quality".to_owned()),
        }
    }
}

const TITLE_DIFFERS: &str = "the title after '+' differs from the one after '@'";

/// A `+` line repeats all of the title, or none of it.
fn check_repeat(title: &[u8], matched: usize) -> Result<(), Fault> {
    let whole = matched == 0 || matched == title.trim_ascii_end().len();
    if whole { Ok(()) } else { Err(TITLE_DIFFERS.to_owned()) }
}

fn unequal(length: u64, scores: u64) -> Fault {
    format!("the sequence has {length} letters, but the quality up to here has {scores}")
}

/// Takes a sound record of four lines that ends in this block, and returns where the next starts.
/// Leaves anything else alone.
#[inline(always)]
fn plain_record<S: Simd>(
    simd: S,
    block: &[u8],
    header: usize,
    parsed: &mut Parsed,
) -> Option<usize> {
    let next_line = |end: usize| match block.get(end..)? {
        [b'\n', ..] => Some(end + 1),
        [b'\r', b'\n', ..] => Some(end + 2),
        _ => None,
    };
    if block[header] != b'@' {
        return None;
    }
    let title = &block[header + 1..line_end(simd, block, header)];
    let sequence = next_line(header + 1 + title.len())?;
    if matches!(block.get(sequence)?, b'+' | b'@') {
        return None;
    }
    let length = printable(simd, block, sequence);
    let plus = next_line(sequence + length)?;
    if block.get(plus) != Some(&b'+') {
        return None;
    }
    let repeated =
        || block[plus + 1..].starts_with(title).then(|| next_line(plus + 1 + title.len()))?;
    let quality = next_line(plus + 1).or_else(repeated)?;
    if printable(simd, block, quality) != length || title.len() > MOST_TITLE_BYTES {
        return None;
    }
    let next = next_line(quality + length)?;

    parsed.open_record(header);
    parsed.extend_title(title).ok()?;
    parsed.extend_letters(&block[sequence..sequence + length]);
    parsed.lines += 4;
    Some(next)
}

/// How many bytes from `from` on are from `!` to `~`.
#[inline(always)]
fn printable<S: Simd>(simd: S, block: &[u8], from: usize) -> usize {
    let mut at = from;
    loop {
        let others = !within(load(simd, block, at), b'!', b'~');
        if others != 0 {
            return at + others.trailing_zeros() as usize - from;
        }
        at += LANES;
    }
}
