//! Alignments as SAM 1.6, and what it cannot hold.

use std::collections::HashMap;

use super::{Aligned, number, refusal};
use crate::align::Operation;
use crate::formats::records::{Record, Records};
use crate::option::ALPHABET_DNA;
use crate::{Alphabet, Error, Result};

const UNMAPPED: u64 = 4;
const REVERSED: u64 = 16;
const SECONDARY: u64 = 256;

/// The limits of the format, and of BAM for a run of a CIGAR.
const LONGEST_SEQUENCE: usize = i32::MAX as usize;
const LONGEST_QUERY_NAME: usize = 254;
const LONGEST_RUN: u64 = (1 << 28) - 1;

pub(crate) fn header(targets: &Records, alphabet: Alphabet) -> Result<Vec<u8>> {
    if alphabet != Alphabet::Dna {
        return Err(Error::invalid(format!(
            "SAM holds only DNA, and the input is not read as DNA (see {ALPHABET_DNA})"
        )));
    }
    let (mut out, mut named) = (b"@HD\tVN:1.6\tSO:unsorted\n".to_vec(), HashMap::new());
    for target in targets.iter() {
        check("target", target, b"*=")?;
        match named.insert(target.name, target.letters) {
            _ if target.letters.is_empty() => {
                return Err(refusal("SAM", "target", target, "it is empty"));
            }
            Some(earlier) if earlier.eq_ignore_ascii_case(target.letters) => continue,
            Some(_) => {
                return Err(refusal("SAM", "target", target, "a different one has the same name"));
            }
            None => out.extend([b"@SQ\tSN:", target.name].concat()),
        }
        number(&mut out, "\tLN:", target.letters.len() as u64);
        out.push(b'\n');
    }
    out.extend(
        concat!("@PG\tID:lanework\tPN:lanework\tVN:", env!("CARGO_PKG_VERSION"), "\n").as_bytes(),
    );
    Ok(out)
}

/// `marks` have a meaning of their own at the start of the name's field.
fn check(side: &str, record: Record<'_>, marks: &[u8]) -> Result<()> {
    let cause = match record.name {
        [] => "it has no name".to_owned(),
        [first, ..] if marks.contains(first) => {
            format!("its name starts with '{}'", char::from(*first))
        }
        name if !name.iter().all(u8::is_ascii_graphic) => {
            "its name is not printable ASCII".to_owned()
        }
        _ if record.letters.len() > LONGEST_SEQUENCE => {
            format!("it has more than {LONGEST_SEQUENCE} letters")
        }
        _ => return Ok(()),
    };
    Err(refusal("SAM", side, record, &cause))
}

fn check_query(query: Record<'_>) -> Result<()> {
    check("query", query, b"@")?;
    if query.name.len() > LONGEST_QUERY_NAME {
        return Err(refusal(
            "SAM",
            "query",
            query,
            &format!("its name is longer than {LONGEST_QUERY_NAME} bytes"),
        ));
    }
    if let Some(odd) = query.letters.iter().find(|letter| !letter.is_ascii_alphabetic()) {
        return Err(refusal(
            "SAM",
            "query",
            query,
            &format!("'{}' is no base there", odd.escape_ascii()),
        ));
    }
    Ok(())
}

/// The record of a query that has no alignment.
pub(crate) fn unmapped(query: Record<'_>, out: &mut Vec<u8>) -> Result<()> {
    check_query(query)?;
    out.extend(query.name);
    number(out, "\t", UNMAPPED);
    out.extend(b"\t*\t0\t0\t*\t*\t0\t0");
    field(out, |out| out.extend(query.letters.iter().map(|&letter| without_uracil(letter))));
    field(out, |out| out.extend(query.qualities));
    out.push(b'\n');
    Ok(())
}

pub(crate) fn record(pair: &Aligned<'_>, out: &mut Vec<u8>) -> Result<()> {
    let Aligned { alignment, target, query, .. } = *pair;
    check_query(query)?;
    let (letters, is_blank) = (pair.aligned_query(), alignment.operations().next().is_none());
    let flags = [
        (is_blank, UNMAPPED),
        (pair.is_reversed(), REVERSED),
        (!alignment.is_primary(), SECONDARY),
    ];
    out.extend(query.name);
    number(out, "\t", flags.into_iter().filter(|&(is_set, _)| is_set).map(|(_, flag)| flag).sum());
    out.push(b'\t');
    out.extend(target.name);
    number(out, "\t", alignment.start() + 1);
    out.extend(b"\t255");
    field(out, |out| pair.cigar(out, LONGEST_RUN));
    out.extend(b"\t*\t0\t0");
    field(out, |out| out.extend(letters.iter().map(|&letter| without_uracil(letter))));
    field(out, |out| match pair.is_reversed() {
        true => out.extend(query.qualities.iter().rev()),
        false => out.extend(query.qualities),
    });
    number(out, "\tNM:i:", differences(pair, &letters));
    number(out, "\ted:i:", alignment.distance());
    out.push(b'\n');
    Ok(())
}

/// Appends a field, which is `*` if `write` adds nothing.
fn field(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    out.push(b'\t');
    let start = out.len();
    write(out);
    out.extend((out.len() == start).then_some(b'*'));
}

/// BAM has no code for U.
fn without_uracil(letter: u8) -> u8 {
    letter - u8::from(letter.eq_ignore_ascii_case(&b'U'))
}

/// NM as `samtools calmd` counts it: case is ignored, and N and unknown letters match nothing.
fn differences(pair: &Aligned<'_>, mut query: &[u8]) -> u64 {
    let base = |letter: &u8| without_uracil(letter.to_ascii_uppercase());
    let is_known = |base| b"ACGTRYSWKMBDHV".contains(&base);
    let mut target = &pair.target.letters[pair.alignment.start() as usize..];
    let mut count = 0;
    for (operation, len) in pair.alignment.operations() {
        let from =
            target.split_off(..if operation == Operation::Insertion { 0 } else { len as usize });
        let to = query.split_off(..if operation == Operation::Deletion { 0 } else { len as usize });
        let columns = from.unwrap_or_default().iter().zip(to.unwrap_or_default());
        count +=
            len - columns.filter(|&(a, b)| base(a) == base(b) && is_known(base(a))).count() as u64;
    }
    count
}
