//! The state machine of a flat file. It holds the start of one line, and never a sequence.
//!
//! A record must have as many letters as its first line says. A guess from the middle of a record
//! cannot know that number, so it counts from where it starts, and [`Flat::adopt`] does the check.

use memchr::{memchr2, memchr2_iter};

use super::dialect::{Dialect, Line, declared_length, versioned_accession};
use crate::formats::fastx::parsed::Parsed;
use crate::formats::fault::{Fault, describe};
use crate::formats::lines::is_space;
use crate::option::AS_TEXT;

/// Only so much of a line is looked at. The formats allow 80 bytes.
const MOST_LINE_BYTES: usize = 4096;

/// In [`LETTERS`], for the spaces and numbers among them.
const SKIPPED: u8 = 1;

/// The letter in capitals that each byte of a sequence stands for, or 0 if it ends a run of those.
static LETTERS: [u8; 256] = {
    let (mut letters, mut index) = ([0; 256], 0);
    while index < letters.len() {
        letters[index] = match index as u8 {
            letter @ (b'A'..=b'Z' | b'a'..=b'z') => letter.to_ascii_uppercase(),
            gap @ (b'*' | b'-' | b'.' | b'?' | b'~') => gap,
            b'0'..=b'9' | b' ' | b'\t' => SKIPPED,
            _ => 0,
        };
        index += 1;
    }
    letters
};

#[derive(Clone, PartialEq)]
pub(crate) struct Flat {
    pub(crate) dialect: Dialect,
    /// The lines of the input before its first record.
    pub(crate) skipped_lines: u64,
    phase: Phase,
    /// The start of a line above the letters, until it ends.
    line: Vec<u8>,
    /// The letters of the open record: those so far, and those that its first line promises.
    letters: u64,
    declared: Option<u64>,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Between,
    FirstLine,
    /// Where the name may still change.
    Header,
    Features,
    Sequence {
        at_line_start: bool,
    },
    /// After the first of the two slashes that end a record.
    Slash,
}

/// Where the parser started.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    BetweenRecords,
    /// At a guess, inside the record that is still open.
    Inside,
    /// At a guess, so many letters before the end of a record.
    Before(u64),
}

impl Flat {
    pub(crate) fn new(dialect: Dialect) -> Self {
        let (phase, origin) = (Phase::Between, Origin::BetweenRecords);
        let (skipped_lines, line) = (0, Vec::new());
        Self { dialect, skipped_lines, phase, line, letters: 0, declared: None, origin }
    }

    pub(crate) fn is_between_records(&self) -> bool {
        self.phase == Phase::Between
    }

    /// The start of the first whole line that shows which part of a record it is in.
    pub(crate) fn guess(&self, block: &[u8]) -> Option<(usize, Self)> {
        let (dialect, ends) = (self.dialect, memchr2_iter(b'\n', b'\r', block));
        ends.clone().zip(ends.skip(1)).find_map(|(before, end)| {
            let line = &block[before + 1..end];
            let phase = match dialect.line(line) {
                Line::First => return Some((before + 1, Self::new(dialect))),
                _ if dialect.is_feature(line) => Phase::Features,
                _ if dialect.is_sequence(line) => Phase::Sequence { at_line_start: true },
                _ => return None,
            };
            Some((before + 1, Self { phase, origin: Origin::Inside, ..Self::new(dialect) }))
        })
    }

    /// The true state after a block, given that this is the true one where a guess was `before`.
    /// `None` if the guess was wrong, or passed over a fault.
    pub(crate) fn adopt(&self, before: &Self, after: Self) -> Option<Self> {
        if self.phase != before.phase || !self.line.is_empty() {
            return None;
        }
        let after = match after.origin {
            Origin::BetweenRecords => after,
            Origin::Inside => {
                Self { letters: self.letters + after.letters, declared: self.declared, ..after }
            }
            Origin::Before(more) => {
                check_length(self.letters + more, self.declared).ok().map(|()| after)?
            }
        };
        Some(Self { origin: self.origin, skipped_lines: self.skipped_lines, ..after })
    }

    pub(crate) fn feed(
        &mut self,
        block: &[u8],
        mut at: usize,
        parsed: &mut Parsed,
    ) -> Result<(), Fault> {
        while let Some(&byte) = block.get(at) {
            at += match self.phase {
                Phase::Between if is_space(byte) => {
                    parsed.lines += u64::from(byte == b'\n');
                    1
                }
                Phase::Between => {
                    parsed.open_record(at);
                    self.phase = Phase::FirstLine;
                    0
                }
                Phase::FirstLine | Phase::Header | Phase::Features => {
                    self.above_letters(&block[at..], parsed)?
                }
                Phase::Sequence { at_line_start } => {
                    self.sequence(&block[at..], at_line_start, parsed)?
                }
                Phase::Slash if byte == b'/' => self.end_record().map(|()| 1)?,
                Phase::Slash => return Err(in_sequence(b'/')),
            };
        }
        Ok(())
    }

    /// Ends the input inside a record, which only a last `//` without a line end survives.
    pub(crate) fn finish(&mut self, parsed: &mut Parsed) -> Result<(), Fault> {
        self.feed(b"\r", 0, parsed)?;
        match self.phase {
            Phase::Between => Ok(()),
            _ => Err("the input ends before the record's '//' line".to_owned()),
        }
    }

    /// Takes a line or a part of one, and says how many bytes that is.
    fn above_letters(&mut self, rest: &[u8], parsed: &mut Parsed) -> Result<usize, Fault> {
        let end = memchr2(b'\n', b'\r', rest);
        let len = end.unwrap_or(rest.len()).min(MOST_LINE_BYTES - self.line.len());
        self.line.extend_from_slice(&rest[..len]);
        let Some(end) = end else { return Ok(rest.len()) };
        match (self.phase, self.dialect.line(&self.line)) {
            (Phase::FirstLine, Line::First) => {
                parsed.set_title([&self.dialect.name(&self.line), b""]);
                (self.phase, self.declared) = (Phase::Header, declared_length(&self.line));
            }
            (Phase::FirstLine, _) => {
                let keyword = self.dialect.first_keyword();
                return Err(format!(
                    "expected {keyword} to start a record; {AS_TEXT} reads any text"
                ));
            }
            (_, Line::First) => return Err(unended()),
            (Phase::Header, Line::Version) => {
                versioned_accession(&self.line).inspect(|name| parsed.set_title([name, b""]));
            }
            (_, Line::Features) => self.phase = Phase::Features,
            (_, Line::Sequence) => self.phase = Phase::Sequence { at_line_start: true },
            (_, Line::End) => self.end_record()?,
            _ => {}
        }
        self.line.clear();
        parsed.lines += u64::from(rest[end] == b'\n');
        Ok(end + 1)
    }

    /// Takes the letters up to the end of a line, and says how many bytes that is.
    fn sequence(
        &mut self,
        rest: &[u8],
        at_line_start: bool,
        parsed: &mut Parsed,
    ) -> Result<usize, Fault> {
        // Only a keyword has a capital there.
        if at_line_start && rest[0].is_ascii_uppercase() {
            return Err(unended());
        }
        let (room, mut kept, mut taken) = (parsed.room(), 0, 0);
        for letter in rest.iter().map(|&byte| LETTERS[usize::from(byte)]) {
            if letter == 0 {
                break;
            }
            room[kept] = letter;
            kept += usize::from(letter != SKIPPED);
            taken += 1;
        }
        parsed.letters.end += kept;
        self.letters += kept as u64;
        self.phase = match rest.get(taken) {
            None => Phase::Sequence { at_line_start: false },
            Some(&end @ (b'\n' | b'\r')) => {
                parsed.lines += u64::from(end == b'\n');
                Phase::Sequence { at_line_start: true }
            }
            Some(b'/') => Phase::Slash,
            Some(&odd) => return Err(in_sequence(odd)),
        };
        Ok(rest.len().min(taken + 1))
    }

    fn end_record(&mut self) -> Result<(), Fault> {
        check_length(self.letters, self.declared)?;
        if self.origin == Origin::Inside {
            self.origin = Origin::Before(self.letters);
        }
        (self.phase, self.letters, self.declared) = (Phase::Between, 0, None);
        Ok(())
    }
}

fn check_length(letters: u64, declared: Option<u64>) -> Result<(), Fault> {
    match declared {
        Some(declared) if declared == letters => Ok(()),
        _ if letters == 0 => Err(format!(
            "the record leaves out its sequence; get it with that, or search it with {AS_TEXT}"
        )),
        Some(declared) => {
            Err(format!("the sequence has {letters} letters, but its first line says {declared}"))
        }
        None => Ok(()),
    }
}

fn unended() -> Fault {
    "expected '//' to end the record before this line".to_owned()
}

fn in_sequence(byte: u8) -> Fault {
    format!("{} in the sequence", describe(byte))
}
