//! A record in either form, and the read that it holds.

use super::flags::{Flags, REVERSED};
use super::{bases, binary, line};
use crate::formats::fault::Fault;
use crate::formats::kind::Kind;

/// The highest quality that has a letter, which is `~`.
const MOST_QUALITY: u8 = b'~' - b'!';

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Sam,
    Bam,
}

impl Form {
    pub(crate) fn of(kind: Kind) -> Option<Self> {
        match kind {
            Kind::Sam => Some(Self::Sam),
            Kind::Bam => Some(Self::Bam),
            _ => None,
        }
    }

    /// Each of some whole records. A line comes without its end, and blank ones are left out.
    pub(crate) fn split(self, mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
        let records = std::iter::from_fn(move || {
            let (len, end) = match self {
                _ if bytes.is_empty() => return None,
                Self::Sam => (line::end(bytes), 1),
                Self::Bam => (binary::missing(&[], bytes), 0),
            };
            let (record, rest) = bytes.split_at(len.unwrap_or(bytes.len()));
            bytes = rest.get(end..).unwrap_or_default();
            Some(record)
        });
        records.filter(move |record| !self.is_blank(record))
    }

    /// What [`Self::split`] leaves out after each record.
    pub(crate) fn record_end(self) -> &'static [u8] {
        if self == Self::Sam { b"\n" } else { b"" }
    }

    #[inline]
    pub(super) fn is_blank(self, record: &[u8]) -> bool {
        self == Self::Sam && record.trim_ascii_start().is_empty()
    }

    /// A record's name and flags, for less than its [`Read`] costs.
    pub(crate) fn identify(self, record: &[u8]) -> Result<(&[u8], Flags), Fault> {
        let start = if self == Self::Sam { line::start(record)? } else { None };
        start.map_or_else(|| Read::of(self, record).map(|read| (read.name, read.flags)), Ok)
    }
}

pub(crate) struct Read<'a> {
    form: Form,
    pub(crate) name: &'a [u8],
    pub(crate) flags: Flags,
    pub(crate) len: usize,
    /// As they are stored. There are no qualities if the read has none.
    bases: &'a [u8],
    qualities: &'a [u8],
}

impl<'a> Read<'a> {
    #[inline(always)]
    pub(crate) fn of(form: Form, record: &'a [u8]) -> Result<Self, Fault> {
        Ok(match form {
            Form::Sam => {
                let line::Fields { name, flags, bases, qualities, .. } = line::Fields::of(record)?;
                Self { form, name, flags, len: bases.len(), bases, qualities }
            }
            Form::Bam => {
                let binary::Fields { fixed, name, bases, qualities, .. } =
                    binary::Fields::of(record)?;
                let len = qualities.len();
                let is_given = qualities.first() != Some(&binary::NO_QUALITY);
                let qualities = if is_given { qualities } else { &[] };
                Self { form, name, flags: fixed.flags(), len, bases, qualities }
            }
        })
    }

    /// The same read on the strand that the record stores.
    pub(super) fn on_stored_strand(self) -> Self {
        Self { flags: Flags(self.flags.0 & !REVERSED), ..self }
    }

    /// Fills room for [`Self::len`] letters.
    #[inline(always)]
    pub(super) fn fill(&self, letters: &mut [u8]) {
        match self.form {
            Form::Sam => bases::normalise(self.bases, self.flags.has(REVERSED), letters),
            Form::Bam => bases::unpack(self.bases, self.flags.has(REVERSED), letters),
        }
    }

    pub(crate) fn append_letters(&self, out: &mut Vec<u8>) {
        let start = out.len();
        out.resize(start + self.len, 0);
        self.fill(&mut out[start..]);
    }

    pub(crate) fn has_qualities(&self) -> bool {
        self.qualities.len() == self.len
    }

    /// Appends the qualities as FASTQ has them, if there are any.
    pub(crate) fn append_qualities(&self, out: &mut Vec<u8>) -> Result<(), Fault> {
        let start = out.len();
        match self.form {
            Form::Sam => out.extend(self.qualities),
            Form::Bam if line::all(self.qualities, |quality| quality <= MOST_QUALITY) => {
                out.extend(self.qualities.iter().map(|quality| quality.wrapping_add(b'!')));
            }
            Form::Bam => return Err(format!("it has a quality above {MOST_QUALITY}")),
        }
        if self.flags.has(REVERSED) {
            out[start..].reverse();
        }
        Ok(())
    }
}

/// Refuses text of BAM that would break out of its field or its line.
pub(crate) fn check_text(what: &str, text: &[u8]) -> Result<(), Fault> {
    if line::all(text, |byte| !byte.is_ascii_control()) {
        return Ok(());
    }
    Err(format!("{what} holds a control character"))
}
