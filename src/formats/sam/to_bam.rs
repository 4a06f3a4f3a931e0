//! A line of SAM as a record of BAM, with the types that htslib picks for its tags.

use std::collections::HashMap;

use super::bases;
use super::binary::{NO_QUALITY, OPERATIONS, STAND_IN};
use super::flags::UNMAPPED;
use super::header::Header;
use super::line::{Fields, no_number, number};
use crate::formats::fault::Fault;
use crate::io::escape::printable;

pub(crate) const LONGEST_NAME: usize = 254;
/// The longest run of one operation in a CIGAR.
pub(crate) const LONGEST_RUN: u32 = (1 << 28) - 1;

/// The types of integers, the smallest first, with their bytes and their ranges.
const INTEGERS: [(u8, usize, i64, i64); 6] = [
    (b'C', 1, 0, u8::MAX as i64),
    (b'c', 1, i8::MIN as i64, i8::MAX as i64),
    (b'S', 2, 0, u16::MAX as i64),
    (b's', 2, i16::MIN as i64, i16::MAX as i64),
    (b'I', 4, 0, u32::MAX as i64),
    (b'i', 4, i32::MIN as i64, i32::MAX as i64),
];

/// Knows the numbers of a header's references.
#[derive(Default)]
pub(crate) struct BamEncoder(HashMap<Vec<u8>, i32>);

impl BamEncoder {
    pub(crate) fn new(header: &Header) -> Self {
        Self(header.references.iter().map(|reference| reference.name.clone()).zip(0..).collect())
    }

    /// Appends the record of a line that is given without its end.
    pub(crate) fn convert(&self, line: &[u8], out: &mut Vec<u8>) -> Result<(), Fault> {
        let fields = Fields::of(line)?;
        let Fields { name, flags, place, mate_place, bases, qualities, .. } = fields;
        if !(1..=LONGEST_NAME).contains(&name.len()) || name.contains(&0) {
            return Err(format!("its name must have from 1 to {LONGEST_NAME} bytes, and no NUL"));
        }
        let reference = self.reference(place[0])?;
        let mates = if mate_place[0] == b"=" { reference } else { self.reference(mate_place[0])? };
        let from_zero = |field, digits| {
            let position = number::<i64>(digits).and_then(|one| i32::try_from(one - 1).ok());
            position.ok_or_else(|| no_number(field))
        };
        let (position, mate_position) =
            (from_zero("POS", place[1])?, from_zero("PNEXT", mate_place[1])?);
        let mapping_quality = number(fields.mapping_quality).ok_or_else(|| no_number("MAPQ"))?;
        let template_length = number(fields.template_length).ok_or_else(|| no_number("TLEN"))?;

        let runs = runs(fields.cigar).ok_or("its CIGAR is damaged")?;
        let (in_read, in_reference) = (span(&runs, b"MIS=X"), span(&runs, b"MDN=X"));
        if !runs.is_empty() && !bases.is_empty() && in_read != bases.len() as u64 {
            return Err(format!("SEQ has {} letters, but its CIGAR has {in_read}", bases.len()));
        }
        let stand_in = (runs.len() > u16::MAX.into())
            .then(|| Some([run(bases.len() as u64, STAND_IN[0])?, run(in_reference, STAND_IN[1])?]))
            .map(|stand_in| stand_in.ok_or("its alignment is too long"))
            .transpose()?;
        let cigar = stand_in.as_ref().map_or(&runs[..], |stand_in| stand_in);
        let bin = bin(position, if flags.has(UNMAPPED) { 1 } else { in_reference.max(1) });

        let start = out.len();
        out.extend([0, reference, position].map(i32::to_le_bytes).as_flattened());
        out.extend([name.len() as u8 + 1, mapping_quality]);
        out.extend([bin, cigar.len() as u16, flags.0].map(u16::to_le_bytes).as_flattened());
        let numbers = [bases.len() as i32, mates, mate_position, template_length];
        out.extend(numbers.map(i32::to_le_bytes).as_flattened());
        out.extend(name.iter().chain(b"\0"));
        out.extend(cigar.iter().flat_map(|run| run.to_le_bytes()));
        bases::pack(bases, out);
        out.extend(qualities.iter().map(|letter| letter.wrapping_sub(b'!')));
        out.resize(out.len() + bases.len() - qualities.len(), NO_QUALITY);
        let tags = fields.tags.split(|&byte| byte == b'\t');
        for text in tags.filter(|text| !text.trim_ascii().is_empty()) {
            let name = || printable(&text[..text.len().min(2)]);
            tag(text, out).ok_or_else(|| format!("its tag '{}' is damaged", name()))?;
        }
        if stand_in.is_some() {
            out.extend(b"CGBI");
            out.extend([runs.len() as u32].iter().chain(&runs).flat_map(|run| run.to_le_bytes()));
        }
        let size = i32::try_from(out.len() - start - size_of::<i32>());
        let size = size.map_err(|_| "it exceeds 2 GiB")?.to_le_bytes();
        out[start..start + size.len()].copy_from_slice(&size);
        Ok(())
    }

    fn reference(&self, name: &[u8]) -> Result<i32, Fault> {
        let number = if name == b"*" { Some(-1) } else { self.0.get(name).copied() };
        number.ok_or_else(|| format!("the header has no @SQ line for '{}'", printable(name)))
    }
}

fn run(len: u64, code: u32) -> Option<u32> {
    (len <= LONGEST_RUN.into()).then_some((len as u32) << 4 | code)
}

fn runs(cigar: &[u8]) -> Option<Vec<u32>> {
    let parse = |text: &[u8]| {
        let (letter, digits) = text.split_last()?;
        run(number(digits)?, OPERATIONS.iter().position(|one| one == letter)? as u32)
    };
    cigar.split_inclusive(|byte| !byte.is_ascii_digit()).map(parse).collect()
}

/// The letters that these operations cover.
fn span(runs: &[u32], operations: &[u8]) -> u64 {
    let own = runs.iter().filter(|&run| operations.contains(&OPERATIONS[*run as usize & 15]));
    own.map(|run| u64::from(run >> 4)).sum()
}

/// The smallest bin of an index that holds so many positions from `start` on (section 5.3). Each
/// level has eight times the bins of the one above, down to those of 16 kbp.
fn bin(start: i32, len: u64) -> u16 {
    let (first, last) = (i64::from(start), i64::from(start) + len as i64 - 1);
    let on_level = |level: i64| {
        let (shift, above) = (29 - 3 * level, ((1 << (3 * level)) - 1) / 7);
        (first >> shift == last >> shift).then_some((above + (first >> shift)) as u16)
    };
    (1..=5).rev().find_map(on_level).unwrap_or(0)
}

pub(super) fn ends_in_cut_tag(fields: &Fields<'_>) -> bool {
    let last = fields.tags.rsplit(|&byte| byte == b'\t').next().unwrap_or_default();
    !last.trim_ascii().is_empty() && tag(last, &mut Vec::new()).is_none()
}

fn tag(text: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let &[first, second, b':', kind, b':', ref value @ ..] = text else { return None };
    out.extend([first, second]);
    // An editor may have left spaces at the end of the line, but those of a string are its own.
    let trimmed = value.trim_ascii_end();
    match (kind, trimmed) {
        (b'Z', _) if !value.contains(&0) => out.extend([kind].iter().chain(value).chain(b"\0")),
        (b'H', _) if trimmed.len() % 2 == 0 && trimmed.iter().all(u8::is_ascii_hexdigit) => {
            out.extend([kind].iter().chain(trimmed).chain(b"\0"));
        }
        (b'A', &[letter]) => out.extend([kind, letter]),
        (b'i', _) => {
            let value: i64 = number(trimmed)?;
            let (kind, width, ..) = INTEGERS.iter().find(|one| (one.2..=one.3).contains(&value))?;
            out.extend([*kind].iter().chain(&value.to_le_bytes()[..*width]));
        }
        (b'f' | b'd', _) => {
            out.push(kind);
            scalar(kind, trimmed, out)?;
        }
        (b'B', &[kind, ref values @ ..]) if b"cCsSiIf".contains(&kind) => {
            let mut values = values.split(|&byte| byte == b',');
            values.next().filter(|before| before.is_empty())?;
            let count = u32::try_from(values.clone().count()).ok()?;
            out.extend([b'B', kind].into_iter().chain(count.to_le_bytes()));
            values.try_for_each(|value| scalar(kind, value, out))?;
        }
        _ => return None,
    }
    Some(())
}

fn scalar(kind: u8, text: &[u8], out: &mut Vec<u8>) -> Option<()> {
    match kind {
        b'f' => out.extend(number::<f32>(text)?.to_le_bytes()),
        b'd' => out.extend(number::<f64>(text)?.to_le_bytes()),
        _ => {
            let &(_, width, least, most) = INTEGERS.iter().find(|one| one.0 == kind)?;
            let value = number::<i64>(text).filter(|value| (least..=most).contains(value))?;
            out.extend(&value.to_le_bytes()[..width]);
        }
    }
    Some(())
}
