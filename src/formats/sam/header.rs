//! The header, which is read whole before any record.

use super::line::{self, number};
use super::record::{Form, check_text};
use crate::formats::fault::Fault;
use crate::io::escape::printable;
use crate::io::reader::Reader;
use crate::option::MEMORY;

pub(crate) const BAM_MARK: &[u8] = b"BAM\x01";
/// The first line for records in no order.
pub(crate) const UNSORTED: &[u8] = b"@HD\tVN:1.6\tSO:unsorted\n";

/// The bytes in which a header is sought first. They are doubled until it ends.
const FIRST_LOOK: usize = 4 << 10;

#[derive(Default, PartialEq, Eq)]
pub(crate) struct Header {
    /// Its lines, each ending in a line feed.
    text: Vec<u8>,
    pub(super) references: Vec<Reference>,
}

#[derive(PartialEq, Eq)]
pub(super) struct Reference {
    pub(super) name: Vec<u8>,
    /// `None` if SAM gives none that BAM can hold.
    len: Option<i32>,
}

/// The value of a tag such as `SN:` on a line.
fn value<'a>(line: &'a [u8], tag: &[u8]) -> Option<&'a [u8]> {
    line.split(|&byte| byte == b'\t').find_map(|field| field.strip_prefix(tag))
}

impl Header {
    pub(crate) fn from_sam(text: &[u8]) -> Self {
        let mut header = Self::default();
        for line in Form::Sam.split(text) {
            header.text.extend([line, b"\n"].into_iter().flatten());
            if line.starts_with(b"@SQ\t") {
                let name = value(line, b"SN:").unwrap_or_default().trim_ascii_end().to_vec();
                let len = value(line, b"LN:").and_then(|len| number(len.trim_ascii_end()));
                header.references.push(Reference { name, len: len.filter(|&len| len >= 0) });
            }
        }
        header
    }

    /// Peeks at the header that an input starts with, and gives it with its bytes. `None` if the
    /// input ends within it.
    pub(crate) fn peek(
        form: Form,
        reader: &mut Reader,
        most: usize,
    ) -> Result<Option<(Self, usize)>, Fault> {
        let mut look = FIRST_LOOK;
        loop {
            let start = reader.peek(look);
            let is_all = start.len() < look;
            let found = match form {
                Form::Sam => sam_len(start)
                    .or(is_all.then_some(start.len()))
                    .map(|len| (Self::from_sam(&start[..len]), len)),
                Form::Bam if start.starts_with(BAM_MARK) => Self::from_bam(start),
                Form::Bam => return Err("it does not start with the mark of BAM".to_owned()),
            };
            if found.is_some() || is_all {
                return Ok(found);
            }
            if look >= most {
                let most = most >> 20;
                return Err(format!(
                    "it is damaged, or exceeds {most} MiB and needs more {MEMORY}"
                ));
            }
            look = most.min(2 * look);
        }
    }

    /// `None` if these bytes end within it.
    fn from_bam(start: &[u8]) -> Option<(Self, usize)> {
        fn word(rest: &mut &[u8]) -> Option<u32> {
            Some(u32::from_le_bytes(*rest.split_off(..4)?.first_chunk()?))
        }
        fn string<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
            let len = word(rest)? as usize;
            rest.split_off(..len)?.split(|&byte| byte == 0).next()
        }

        let rest = &mut &start[BAM_MARK.len()..];
        let (text, count) = (string(rest)?, word(rest)?);
        let reference =
            |_| Some(Reference { name: string(rest)?.to_vec(), len: word(rest)?.try_into().ok() });
        let references = (0..count).map(reference).collect::<Option<_>>()?;
        Some((Self { references, ..Self::from_sam(text) }, start.len() - rest.len()))
    }

    fn has(&self, tag: &[u8], expected: &[u8]) -> bool {
        let first = Form::Sam.split(&self.text).find(|line| line.starts_with(b"@HD\t"));
        first.and_then(|line| value(line, tag)).map(<[u8]>::trim_ascii_end) == Some(expected)
    }

    pub(crate) fn has_references(&self) -> bool {
        !self.references.is_empty()
    }

    /// Whether it says that the records are in the order of their positions.
    pub(crate) fn is_sorted_by_coordinate(&self) -> bool {
        self.has(b"SO:", b"coordinate")
    }

    /// Whether all the records of a read can be trusted to stand together.
    pub(crate) fn is_grouped_by_name(&self) -> bool {
        let says_so = self.has(b"SO:", b"queryname") || self.has(b"GO:", b"query");
        let is_unaligned = self.references.is_empty() && !self.text.is_empty();
        !self.is_sorted_by_coordinate() && (says_so || is_unaligned)
    }

    pub(crate) fn encode(&self, form: Form) -> Result<Vec<u8>, Fault> {
        match form {
            Form::Sam => self.to_sam(),
            Form::Bam => self.to_bam(),
        }
    }

    /// BAM need not repeat its references in its text, but SAM has no other place for them.
    fn to_sam(&self) -> Result<Vec<u8>, Fault> {
        let (mut out, mut lines) = (self.text.clone(), Form::Sam.split(&self.text));
        if !lines.clone().all(|line| line[0] == b'@') {
            return Err("a line of it does not start with '@'".to_owned());
        }
        if !lines.any(|line| line.starts_with(b"@SQ\t")) {
            for reference in &self.references {
                check_text("the name of a reference", &reference.name)?;
                let len = reference.len()?.to_string();
                out.extend(
                    [b"@SQ\tSN:", &*reference.name, b"\tLN:", len.as_bytes(), b"\n"].concat(),
                );
            }
        }
        Ok(out)
    }

    fn to_bam(&self) -> Result<Vec<u8>, Fault> {
        let size = |len: usize| {
            i32::try_from(len).map(i32::to_le_bytes).map_err(|_| "it exceeds 2 GiB".to_owned())
        };
        let (text, count) = (size(self.text.len())?, size(self.references.len())?);
        let mut out = [BAM_MARK, &text, &self.text, &count].concat();
        for reference in &self.references {
            let (name, len) = (&*reference.name, reference.len()?.to_le_bytes());
            out.extend([&size(name.len() + 1)?, name, b"\0", &len].into_iter().flatten());
        }
        Ok(out)
    }
}

impl Reference {
    fn len(&self) -> Result<i32, Fault> {
        let name = || printable(&self.name);
        self.len.ok_or_else(|| format!("the reference '{}' has no length below 2^31", name()))
    }
}

/// Where the first line starts that is neither blank nor of the header.
fn sam_len(start: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        let (rest, end) = (&start[at..], line::end(&start[at..]));
        let line = &rest[..end.unwrap_or(rest.len())];
        if !line.starts_with(b"@") && !Form::Sam.is_blank(line) {
            return Some(at);
        }
        at += end? + 1;
    }
}
