//! Alignments as SAM 1.6 or BAM, and what it cannot hold.

use std::collections::HashMap;

use super::{Aligned, number, refusal, signed};
use crate::align::Operation;
use crate::formats::records::{Record, Records};
use crate::formats::sam::flags::{REVERSED, SECONDARY, UNMAPPED};
use crate::formats::sam::header::{Header, UNSORTED};
use crate::formats::sam::record::Form;
use crate::formats::sam::to_bam::{BamEncoder, LONGEST_NAME, LONGEST_RUN};
use crate::option::ALPHABET_DNA;
use crate::{Alphabet, Error, Result};

/// The limit of the format.
const LONGEST_SEQUENCE: usize = i32::MAX as usize;

/// Writes the records of one output.
pub(crate) struct Writer(Option<BamEncoder>);

impl Writer {
    /// Gives the header too.
    pub(crate) fn new(
        form: Form,
        targets: &Records,
        alphabet: Alphabet,
    ) -> Result<(Self, Vec<u8>)> {
        let text = header(targets, alphabet)?;
        if form == Form::Sam {
            return Ok((Self(None), text));
        }
        let header = Header::from_sam(&text);
        let bytes = header.encode(form);
        let bytes =
            bytes.map_err(|cause| Error::invalid(format!("BAM cannot hold the header: {cause}")));
        Ok((Self(Some(BamEncoder::new(&header))), bytes?))
    }

    pub(crate) fn record(&self, pair: &Aligned<'_>, out: &mut Vec<u8>) -> Result<()> {
        self.line(pair.query, out, |out| record(pair, out))
    }

    /// The record of a query that has no alignment.
    pub(crate) fn unmapped(&self, query: Record<'_>, out: &mut Vec<u8>) -> Result<()> {
        self.line(query, out, |out| unmapped(query, out))
    }

    fn line(
        &self,
        query: Record<'_>,
        out: &mut Vec<u8>,
        write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let Some(bam) = &self.0 else { return write(out) };
        let mut line = Vec::new();
        write(&mut line)?;
        bam.convert(line.trim_ascii_end(), out)
            .map_err(|cause| refusal("BAM", "query", query, &cause))
    }
}

fn header(targets: &Records, alphabet: Alphabet) -> Result<Vec<u8>> {
    if alphabet != Alphabet::Dna {
        return Err(Error::invalid(format!(
            "SAM holds only DNA, and the input is not read as DNA (see {ALPHABET_DNA})"
        )));
    }
    let (mut out, mut named) = (UNSORTED.to_vec(), HashMap::new());
    for target in targets.iter() {
        check("target", target, b"*=")?;
        match named.insert(target.name.to_vec(), target.letters) {
            _ if target.letters.is_empty() => {
                return Err(refusal("SAM", "target", target, "it is empty"));
            }
            Some(earlier) if earlier.eq_ignore_ascii_case(target.letters) => continue,
            Some(_) => {
                return Err(refusal("SAM", "target", target, "a different one has the same name"));
            }
            None => out.extend([b"@SQ\tSN:", &*target.name].concat()),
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
    let cause = match &*record.name {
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
    if query.name.len() > LONGEST_NAME {
        return Err(refusal(
            "SAM",
            "query",
            query,
            &format!("its name is longer than {LONGEST_NAME} bytes"),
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

fn unmapped(query: Record<'_>, out: &mut Vec<u8>) -> Result<()> {
    check_query(query)?;
    out.extend(&*query.name);
    number(out, "\t", UNMAPPED.into());
    out.extend(b"\t*\t0\t0\t*\t*\t0\t0");
    field(out, |out| out.extend(query.letters.iter().map(|&letter| without_uracil(letter))));
    field(out, |out| out.extend(query.extra));
    out.push(b'\n');
    Ok(())
}

fn record(pair: &Aligned<'_>, out: &mut Vec<u8>) -> Result<()> {
    let Aligned { alignment, target, query, .. } = *pair;
    check_query(query)?;
    if alignment.score().is_some_and(|score| i32::try_from(score).is_err()) {
        return Err(refusal("SAM", "query", query, "its score exceeds 32 bits"));
    }
    let (letters, is_blank) = (pair.aligned_query(), alignment.operations().next().is_none());
    let flags = [
        (is_blank, UNMAPPED),
        (pair.is_reversed(), REVERSED),
        (!alignment.is_primary(), SECONDARY),
    ];
    out.extend(&*query.name);
    number(
        out,
        "\t",
        flags.into_iter().filter(|&(is_set, _)| is_set).map(|(_, flag)| u64::from(flag)).sum(),
    );
    out.push(b'\t');
    out.extend(&*target.name);
    number(out, "\t", alignment.start() + 1);
    out.extend(b"\t255");
    let [before, after] = alignment.clips();
    field(out, |out| {
        soft_clip(out, before);
        pair.cigar(out, LONGEST_RUN.into());
        soft_clip(out, after);
    });
    out.extend(b"\t*\t0\t0");
    field(out, |out| out.extend(letters.iter().map(|&letter| without_uracil(letter))));
    field(out, |out| match pair.is_reversed() {
        true => out.extend(query.extra.iter().rev()),
        false => out.extend(query.extra),
    });
    number(out, "\tNM:i:", differences(pair, &letters[before as usize..]));
    match alignment.score() {
        Some(score) => signed(out, "\tAS:i:", score),
        None => number(out, "\ted:i:", alignment.distance()),
    }
    out.push(b'\n');
    Ok(())
}

fn soft_clip(out: &mut Vec<u8>, len: u64) {
    for done in (0..len).step_by(LONGEST_RUN as usize) {
        number(out, "", (len - done).min(LONGEST_RUN.into()));
        out.push(b'S');
    }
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
