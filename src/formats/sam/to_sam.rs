//! A record of BAM as a line of SAM.

use std::fmt::{Display, LowerExp};
use std::io::Write;

use super::binary::{Fields, OPERATIONS, STAND_IN};
use super::header::Header;
use super::record::{Form, Read, check_text};
use crate::formats::fault::Fault;

pub(crate) fn convert(header: &Header, record: &[u8], out: &mut Vec<u8>) -> Result<(), Fault> {
    let Fields { fixed, name, mut cigar, tags, .. } = Fields::of(record)?;
    let read = Read::of(Form::Bam, record)?.on_stored_strand();
    check_text("its name", name)?;
    if name.starts_with(b"@") {
        return Err("its name starts with '@'".to_owned());
    }
    let mut tags = Tags(tags);
    let is_long = is_stand_in(cigar, read.len);
    let is_cigar = |tag: &Tag<'_>| is_long && tag.name == b"CG" && tag.is_array && tag.kind == b'I';
    if is_long && let Some(tag) = tags.clone().map_while(Result::ok).find(is_cigar) {
        cigar = tag.value;
    }
    let reference = |number: i32| match usize::try_from(number) {
        Err(_) => Ok(&b"*"[..]),
        Ok(number) => (header.references.get(number).map(|reference| &*reference.name))
            .ok_or_else(|| format!("the header has no reference number {number}")),
    };
    let ([own, position], [mates, mate_position]) = (fixed.place(), fixed.mate_place());

    out.extend(if name.is_empty() { b"*" } else { name });
    integer(out, b'\t', fixed.flags().0.into());
    text(out, reference(own)?);
    integer(out, b'\t', i64::from(position) + 1);
    integer(out, b'\t', fixed.mapping_quality().into());
    text(out, if cigar.is_empty() { b"*" } else { b"" });
    for run in runs(cigar) {
        out.extend(itoa::Buffer::new().format(run >> 4).as_bytes());
        out.push(*OPERATIONS.get(run as usize & 15).ok_or("its CIGAR is damaged")?);
    }
    text(out, if mates == own && own >= 0 { b"=" } else { reference(mates)? });
    integer(out, b'\t', i64::from(mate_position) + 1);
    integer(out, b'\t', fixed.template_length().into());
    text(out, if read.len == 0 { b"*" } else { b"" });
    read.append_letters(out);
    text(out, if read.len == 0 || !read.has_qualities() { b"*" } else { b"" });
    read.append_qualities(out)?;
    tags.try_for_each(|tag| {
        tag.and_then(|tag| if is_cigar(&tag) { Ok(()) } else { tag.write(out) })
    })?;
    out.push(b'\n');
    Ok(())
}

fn text(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'\t');
    out.extend(text);
}

fn integer(out: &mut Vec<u8>, before: u8, value: i64) {
    out.push(before);
    out.extend(itoa::Buffer::new().format(value).as_bytes());
}

/// With the fewest digits that give the same number back, and an exponent where C's `%g` has one.
fn float<F: Display + LowerExp>(out: &mut Vec<u8>, before: u8, value: F) {
    out.push(before);
    let short = format!("{value:e}");
    let parts = short.split_once('e').map(|(digits, power)| (digits, power.parse().unwrap_or(0)));
    _ = match parts {
        Some((_, -4..6)) => write!(out, "{value}"),
        Some((digits, power)) => write!(out, "{digits}e{power:+03}"),
        None => write!(out, "{}", short.to_lowercase()),
    };
}

fn runs(cigar: &[u8]) -> impl Iterator<Item = u32> {
    cigar.as_chunks().0.iter().map(|&run| u32::from_le_bytes(run))
}

fn is_stand_in(cigar: &[u8], bases: usize) -> bool {
    runs(cigar).map(|run| run & 15).eq(STAND_IN)
        && runs(cigar).next().is_some_and(|clip| (clip >> 4) as usize == bases)
}

struct Tag<'a> {
    name: &'a [u8],
    /// The type of its value, or of each value of an array.
    kind: u8,
    is_array: bool,
    value: &'a [u8],
}

/// The bytes of a value of some type, unless that is a string or unknown.
fn width(kind: u8) -> Option<usize> {
    match kind {
        b'A' | b'c' | b'C' => Some(1),
        b's' | b'S' => Some(2),
        b'i' | b'I' | b'f' => Some(4),
        b'd' => Some(8),
        _ => None,
    }
}

#[derive(Clone)]
struct Tags<'a>(&'a [u8]);

impl<'a> Tags<'a> {
    fn take(&mut self) -> Option<Tag<'a>> {
        let rest = &mut self.0;
        let (name, mut kind) = (rest.split_off(..2)?, *rest.split_off_first()?);
        let is_array = kind == b'B';
        let value = match kind {
            b'Z' | b'H' => rest.split_off(..=memchr::memchr(0, rest)?)?.split_last()?.1,
            b'B' => {
                kind = *rest.split_off_first().filter(|&&kind| kind != b'A')?;
                let count = u32::from_le_bytes(*rest.split_off(..4)?.first_chunk()?);
                rest.split_off(..width(kind)?.checked_mul(count as usize)?)?
            }
            _ => rest.split_off(..width(kind)?)?,
        };
        Some(Tag { name, kind, is_array, value })
    }
}

impl<'a> Iterator for Tags<'a> {
    type Item = Result<Tag<'a>, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.0.is_empty()).then(|| self.take().ok_or_else(|| "its tags are damaged".to_owned()))
    }
}

impl Tag<'_> {
    fn write(&self, out: &mut Vec<u8>) -> Result<(), Fault> {
        let Self { name, kind, is_array, value } = *self;
        check_text("a tag", name)?;
        text(out, name);
        let Some(width) = width(kind).filter(|_| kind != b'A') else {
            out.extend([b':', kind, b':'].iter().chain(value));
            return check_text("a tag", value);
        };
        match kind {
            _ if is_array => out.extend([b':', b'B', b':', kind]),
            b'f' | b'd' => out.extend([b':', kind]),
            _ => out.extend(b":i"),
        }
        let before = if is_array { b',' } else { b':' };
        for bytes in value.chunks_exact(width) {
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let unused = 64 - 8 * width;
            match kind {
                b'f' => float(out, before, f32::from_bits(bits as u32)),
                b'd' => float(out, before, f64::from_bits(bits)),
                b'c' | b's' | b'i' => integer(out, before, ((bits << unused) as i64) >> unused),
                _ => integer(out, before, bits as i64),
            }
        }
        Ok(())
    }
}
