//! Finds the fields of a line of SAM (SAM specification, section 1.4).

use std::str::FromStr;

use memchr::{memchr_iter, memchr2};

use super::bases;
use super::flags::Flags;
use crate::formats::fault::{Fault, describe};

/// A name and the flags end within so many bytes, which is four times what SAM allows a name.
pub(super) const MOST_START_BYTES: usize = 1024;
const FIELDS: usize = 11;

/// Where the line ends, at a line feed or a carriage return.
#[inline]
pub(crate) fn end(bytes: &[u8]) -> Option<usize> {
    memchr2(b'\n', b'\r', bytes)
}

pub(super) fn number<T: FromStr>(digits: &[u8]) -> Option<T> {
    str::from_utf8(digits).ok()?.parse().ok()
}

/// The name and the flags of the line that starts so, once those have come.
#[inline]
pub(crate) fn start(bytes: &[u8]) -> Result<Option<(&[u8], Flags)>, Fault> {
    if bytes.starts_with(b"@") {
        return Err("a header line among the records; `samtools merge` joins files".to_owned());
    }
    let bytes = &bytes[..bytes.len().min(MOST_START_BYTES)];
    let mut tabs = memchr_iter(b'\t', bytes);
    match tabs.next().zip(tabs.next()) {
        Some((first, second)) if !bytes.trim_ascii_start().is_empty() => {
            let flags = number(&bytes[first + 1..second]).ok_or_else(|| no_number("FLAG"))?;
            Ok(Some((&bytes[..first], Flags(flags))))
        }
        _ if bytes.len() < MOST_START_BYTES => Ok(None),
        _ => Err(too_few_fields()),
    }
}

pub(super) fn no_number(field: &str) -> Fault {
    format!("{field} is not a number in its range")
}

fn too_few_fields() -> Fault {
    format!("expected a record, which has at least {FIELDS} fields with tabs between them")
}

/// Whether all the bytes pass a test. It does not stop early, so that it takes vectors.
#[inline(always)]
pub(super) fn all(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
    bytes.iter().fold(true, |all, &byte| all & test(byte))
}

pub(crate) struct Fields<'a> {
    pub(super) name: &'a [u8],
    pub(super) flags: Flags,
    /// RNAME and POS, and the mate's.
    pub(super) place: [&'a [u8]; 2],
    pub(super) mate_place: [&'a [u8]; 2],
    pub(super) mapping_quality: &'a [u8],
    pub(super) template_length: &'a [u8],
    /// These three are empty where the line has `*`.
    pub(super) cigar: &'a [u8],
    pub(super) bases: &'a [u8],
    pub(super) qualities: &'a [u8],
    pub(super) tags: &'a [u8],
}

impl<'a> Fields<'a> {
    /// Of a line without its end.
    pub(crate) fn of(line: &'a [u8]) -> Result<Self, Fault> {
        let (name, flags) = start(line)?.ok_or_else(too_few_fields)?;
        let (mut fields, mut from) = ([&line[..0]; FIELDS], 0);
        let mut ends = memchr_iter(b'\t', line).chain([line.len()]);
        for field in &mut fields {
            let end = ends.next().ok_or_else(too_few_fields)?;
            (*field, from) = (&line[from..end], end + 1);
        }
        let [_, _, rname, pos, mapq, cigar, rnext, pnext, tlen, seq, qual] = fields;
        for (field, text) in [("POS", pos), ("MAPQ", mapq), ("PNEXT", pnext), ("TLEN", tlen)] {
            let digits = if let [b'-' | b'+', digits @ ..] = text { digits } else { text };
            if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
                return Err(no_number(field));
            }
        }

        let qual = qual.trim_ascii_end();
        let given = |field: &'a [u8]| if field == b"*" { &field[..0] } else { field };
        let (bases, qualities) = (given(seq), given(qual));
        check_bytes("SEQ", bases, bases::is_allowed)?;
        check_bytes("QUAL", qualities, |byte| byte.is_ascii_graphic())?;
        if qual != b"*" && qualities.len() != bases.len() {
            let (bases, qualities) = (bases.len(), qualities.len());
            return Err(format!("SEQ has {bases} letters, but QUAL has {qualities}"));
        }
        Ok(Self {
            name,
            flags,
            place: [rname, pos],
            mate_place: [rnext, pnext],
            mapping_quality: mapq,
            template_length: tlen,
            cigar: given(cigar),
            bases,
            qualities,
            tags: line.get(from..).unwrap_or_default(),
        })
    }

    /// Whether it has bases or a CIGAR, as the row of another table would not by chance.
    pub(crate) fn is_unmistakable(&self) -> bool {
        let is_cigar = matches!(self.cigar, [b'0'..=b'9', .., b'A'..=b'X' | b'='])
            && all(self.cigar, |byte| byte.is_ascii_digit() || b"MIDNSHP=X".contains(&byte));
        let is_dna = all(self.bases, |base| base == b'=' || crate::alphabet::bases(base) != 0);
        is_dna && (is_cigar || self.cigar.is_empty() && !self.bases.is_empty())
    }
}

#[inline(always)]
fn check_bytes(field: &str, bytes: &[u8], is_allowed: impl Fn(u8) -> bool) -> Result<(), Fault> {
    let odd = (!all(bytes, &is_allowed)).then(|| bytes.iter().find(|&&byte| !is_allowed(byte)));
    odd.flatten().map_or(Ok(()), |&odd| Err(format!("{} in {field}", describe(odd))))
}
