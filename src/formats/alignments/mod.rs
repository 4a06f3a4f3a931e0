//! An alignment beside its sequences, and its records in PAF and MAF.

pub(crate) mod blast;
pub(crate) mod sam;
pub(crate) mod view;

use std::borrow::Cow;

use super::records::Record;
use crate::align::{Alignment, Operation};
use crate::alphabet::reverse_complement;
use crate::io::escape::abridged;
use crate::io::escape::escape;
use crate::{Alphabet, Error, Result};

pub(crate) const MAF_HEADER: &[u8] = b"##maf version=1\n";

pub(crate) struct Aligned<'a> {
    pub(crate) alignment: &'a Alignment,
    pub(crate) target: Record<'a>,
    pub(crate) query: Record<'a>,
    pub(crate) alphabet: Alphabet,
    pub(crate) extended_cigar: bool,
}

/// Appends a separator and a number.
pub(super) fn number(out: &mut Vec<u8>, before: &str, number: u64) {
    out.extend(before.as_bytes());
    out.extend(itoa::Buffer::new().format(number).as_bytes());
}

/// Likewise for a score.
pub(super) fn signed(out: &mut Vec<u8>, before: &str, number: i64) {
    out.extend(before.as_bytes());
    out.extend(itoa::Buffer::new().format(number).as_bytes());
}

/// Appends a name that must not be empty.
pub(super) fn name(out: &mut Vec<u8>, name: &[u8]) {
    escape(out, if name.is_empty() { b"*" } else { name });
}

/// Says that a format cannot hold a record, and why.
pub(super) fn refusal(format: &str, side: &str, record: Record<'_>, cause: &str) -> Error {
    let name = abridged(&record.name);
    Error::invalid(format!("{format} cannot hold the {side} '{name}': {cause}"))
}

impl<'a> Aligned<'a> {
    pub(super) fn is_reversed(&self) -> bool {
        self.alignment.strand() < 0
    }

    pub(super) fn strand(&self) -> &'static str {
        if self.is_reversed() { "-" } else { "+" }
    }

    /// The query's letters on the strand that is aligned.
    pub(super) fn aligned_query(&self) -> Cow<'a, [u8]> {
        if self.is_reversed() {
            reverse_complement(self.query.letters).into()
        } else {
            self.query.letters.into()
        }
    }

    /// The bytes of each letter.
    pub(super) fn letters<'b>(
        &self,
        mut bytes: &'b [u8],
    ) -> impl Iterator<Item = &'b [u8]> + use<'b> {
        let is_text = self.alphabet == Alphabet::Text;
        std::iter::from_fn(move || {
            let char = bytes[..bytes.len().min(4)].utf8_chunks().next()?.valid().chars().next();
            bytes.split_off(..char.filter(|_| is_text).map_or(1, char::len_utf8))
        })
    }

    pub(super) fn length(&self, record: Record<'_>) -> u64 {
        let is_plain = self.alphabet != Alphabet::Text || record.letters.is_ascii();
        if is_plain {
            record.letters.len() as u64
        } else {
            self.letters(record.letters).count() as u64
        }
    }

    /// Appends the CIGAR, with runs of no more than `longest`.
    pub(crate) fn cigar(&self, out: &mut Vec<u8>, longest: u64) {
        for (letter, mut len) in self.alignment.letters(self.extended_cigar) {
            while len > 0 {
                number(out, "", len.min(longest));
                out.push(letter);
                len = len.saturating_sub(longest);
            }
        }
    }

    pub(crate) fn paf(&self, out: &mut Vec<u8>) {
        let Self { alignment, target, query, .. } = *self;
        let matches = alignment.matches();
        let distance = alignment.distance();
        name(out, &query.name);
        for cell in [self.length(query), alignment.query_start(), alignment.query_end()] {
            number(out, "\t", cell);
        }
        out.extend([b'\t', self.strand().as_bytes()[0], b'\t']);
        name(out, &target.name);
        let columns = matches + distance;
        for cell in [self.length(target), alignment.start(), alignment.end(), matches, columns, 255]
        {
            number(out, "\t", cell);
        }
        number(out, "\tNM:i:", distance);
        alignment.score().inspect(|&score| signed(out, "\tAS:i:", score));
        out.extend(if alignment.is_primary() { b"\ttp:A:P\tcg:Z:" } else { b"\ttp:A:S\tcg:Z:" });
        self.cigar(out, u64::MAX);
        out.push(b'\n');
    }

    pub(crate) fn maf(&self, out: &mut Vec<u8>) -> Result<()> {
        let Self { alignment, target, query, .. } = *self;
        let span = alignment.start() as usize..alignment.end() as usize;
        // Text has a byte for each letter once it has passed the check.
        let checked = if self.alphabet == Alphabet::Text {
            target.letters
        } else {
            &target.letters[span.clone()]
        };
        check_for_maf("target", target, checked)?;
        check_for_maf("query", query, query.letters)?;

        signed(out, "a score=", alignment.score().unwrap_or(alignment.distance() as i64));
        let (letters, [before, after]) =
            (self.aligned_query(), alignment.clips().map(|len| len as usize));
        let rows = [
            (target, span.start, &target.letters[span], "+", Operation::Insertion),
            (
                query,
                before,
                &letters[before..letters.len() - after],
                self.strand(),
                Operation::Deletion,
            ),
        ];
        for (record, start, mut letters, strand, gap) in rows {
            out.extend(b"\ns ");
            escape(out, &record.name);
            number(out, " ", start as u64);
            number(out, " ", letters.len() as u64);
            out.extend([b' ', strand.as_bytes()[0]]);
            number(out, " ", record.letters.len() as u64);
            out.push(b' ');
            for (operation, len) in alignment.operations() {
                if operation == gap {
                    out.resize(out.len() + len as usize, b'-');
                } else {
                    out.extend(letters.split_off(..len as usize).unwrap_or_default());
                }
            }
        }
        out.extend(b"\n\n");
        Ok(())
    }
}

/// Readers of MAF take `-`, `.`, `=` and `_` for gaps, and split lines at white space.
fn check_for_maf(side: &str, record: Record<'_>, letters: &[u8]) -> Result<()> {
    let is_odd =
        |letter: &&u8| !letter.is_ascii_graphic() || matches!(letter, b'-' | b'.' | b'=' | b'_');
    let cause = match letters.iter().find(is_odd) {
        _ if record.letters.is_empty() => "it is empty".to_owned(),
        _ if record.name.is_empty() => "it has no name".to_owned(),
        _ if record.name.contains(&b' ') => "its name holds a space".to_owned(),
        Some(letter) => format!("'{}' is no letter there", letter.escape_ascii()),
        None => return Ok(()),
    };
    Err(refusal("MAF", side, record, &cause))
}
