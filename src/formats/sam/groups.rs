//! Keeps the records of one name together: in an output, and in a shard.

use std::io::{self, BufRead, Read};

use super::binary;
use super::flags::{Flags, SECONDARY};
use super::line;
use super::parser::Reads;
use super::record::Form;
use crate::formats::fault::Fault;
use crate::io::escape::printable;

/// From the middle of BAM, so many plausible records in a row show where one starts. The shard
/// before is the check, since it fails unless it ends between two records.
const SURE_RECORDS: usize = 4;
/// Enough for those, unless the reads are very long.
pub(crate) const LOOK: u64 = 4 << 20;

/// Adjacent records of one name, in which each mate has at most one primary record. The others
/// are kept or dropped with it, whether they come before it or after.
#[derive(Default)]
pub(crate) struct Group<T> {
    pub(crate) name: Vec<u8>,
    /// The suffix of each read that has its primary record here, and what a job knows of it.
    pub(crate) reads: Vec<(&'static [u8], T)>,
}

impl<T> Group<T> {
    /// Whether a record belongs to it.
    pub(crate) fn takes(&self, name: &[u8], flags: Flags) -> bool {
        self.name == name && !(flags.is_primary() && self.place(flags).is_some())
    }

    pub(crate) fn restart(&mut self, name: &[u8]) {
        name.clone_into(&mut self.name);
        self.reads.clear();
    }

    pub(crate) fn add_primary(&mut self, flags: Flags, known: T) {
        self.reads.push((flags.suffix(), known));
    }

    /// The place among its reads of the one that a record belongs to.
    pub(crate) fn read_of(&self, flags: Flags) -> Result<usize, Fault> {
        self.place(flags).ok_or_else(|| apart(&self.name, flags))
    }

    fn place(&self, flags: Flags) -> Option<usize> {
        self.reads.iter().position(|(suffix, _)| *suffix == flags.suffix())
    }
}

/// Says that a record cannot follow its primary one into an output.
fn apart(name: &[u8], flags: Flags) -> Fault {
    let role = if flags.has(SECONDARY) { "secondary" } else { "supplementary" };
    format!(
        "a {role} record of '{}' is apart from its primary one, so they cannot be kept together; \
         group them with `samtools collate`, drop such records with `samtools view -h -F 0x900`, \
         or write the reads alone as .fq or .fa",
        printable(&[name, flags.suffix()].concat())
    )
}

/// Where the first record starts after the first of these bytes of BAM, if they leave no doubt.
pub(crate) fn sure_start(reads: &Reads, bytes: &[u8]) -> Option<u64> {
    let (at, found) = binary::guess(bytes.get(1..)?, reads.header.references.len(), SURE_RECORDS)?;
    (found == SURE_RECORDS).then_some(1 + at as u64)
}

/// Where the name changes for the first time among the records that start at `from` or later. SAM
/// may start anywhere if `from` is 1, but BAM must start with a record.
pub(crate) fn next_name(form: Form, mut input: impl BufRead, from: u64) -> io::Result<Option<u64>> {
    let (mut at, mut first, mut name) = (0, None, Vec::new());
    loop {
        let len = match form {
            Form::Sam => pass_line(&mut input, &mut name)?,
            Form::Bam => pass_record(&mut input, &mut name)?,
        };
        if len == 0 {
            return Ok(None);
        }
        if at >= from && !form.is_blank(&name) && *first.get_or_insert_with(|| name.clone()) != name
        {
            return Ok(Some(at));
        }
        at += len;
    }
}

/// Reads a line for its name, and says how many bytes it has.
fn pass_line(input: &mut impl BufRead, name: &mut Vec<u8>) -> io::Result<u64> {
    let (mut len, mut is_over) = (0, false);
    name.clear();
    while !is_over && let bytes @ [_, ..] = input.fill_buf()? {
        let end = line::end(bytes);
        let part = &bytes[..end.unwrap_or(bytes.len())];
        name.extend(&part[..part.len().min(line::MOST_START_BYTES - name.len())]);
        let taken = end.map_or(bytes.len(), |end| end + 1);
        input.consume(taken);
        (len, is_over) = (len + taken as u64, end.is_some());
    }
    name.truncate(memchr::memchr(b'\t', name).unwrap_or(name.len()));
    Ok(len)
}

/// Likewise for BAM. A record that is cut or too short has no bytes, and is left to the parser.
fn pass_record(input: &mut impl BufRead, name: &mut Vec<u8>) -> io::Result<u64> {
    name.clear();
    input.take(binary::FIXED_BYTES as u64).read_to_end(name)?;
    let Some((len, name_len)) = binary::len(name).zip(binary::name_len(name)) else { return Ok(0) };
    let Some(rest) = len.checked_sub(binary::FIXED_BYTES + name_len) else { return Ok(0) };
    name.clear();
    input.take(name_len as u64).read_to_end(name)?;
    io::copy(&mut input.take(rest as u64), &mut io::sink()).map(|_| len as u64)
}
