//! Finds the fields of a BAM record (SAM specification, section 4.2).

use super::flags::Flags;
use crate::formats::fault::Fault;

/// The field `block_size`, which counts the bytes after it.
const SIZE_BYTES: usize = 4;
/// All that precedes the name.
pub(super) const FIXED_BYTES: usize = 36;
const FLAGS_AT: usize = 18;

/// The operations of a CIGAR, by their codes. Each stands in the low four bits of its length. B is
/// not in the specification, but htslib has it.
pub(super) const OPERATIONS: &[u8; 10] = b"MIDNSHP=XB";
/// The code of S and of N, of which a stand-in is made for a CIGAR that is kept in the tag `CG`.
pub(super) const STAND_IN: [u32; 2] = [4, 3];
/// The first quality of a read that has none.
pub(super) const NO_QUALITY: u8 = 0xff;

/// The bytes of the record that starts so, once its size has come.
#[inline]
pub(super) fn len(start: &[u8]) -> Option<usize> {
    Some((u32::from_le_bytes(*start.first_chunk()?) as usize).saturating_add(SIZE_BYTES))
}

/// How many bytes of `more` complete the record that `held` starts, if that many are there.
#[inline]
pub(super) fn missing(held: &[u8], more: &[u8]) -> Option<usize> {
    let len = match held.len() {
        0 => len(more),
        SIZE_BYTES.. => len(held),
        some => len(&[held, more.get(..SIZE_BYTES - some)?].concat()),
    };
    Some(len? - held.len()).filter(|&missing| missing <= more.len())
}

#[inline]
pub(super) fn flags(start: &[u8]) -> Option<Flags> {
    Some(Flags(u16::from_le_bytes(*start.get(FLAGS_AT..)?.first_chunk()?)))
}

/// The bytes of the name with its NUL, once all that precedes it has come.
pub(super) fn name_len(start: &[u8]) -> Option<usize> {
    Some(Fixed(start.first_chunk()?).sizes()[0])
}

/// The fields of fixed size.
#[derive(Clone, Copy)]
pub(super) struct Fixed<'a>(&'a [u8; FIXED_BYTES]);

impl Fixed<'_> {
    #[inline]
    fn number(self, at: usize) -> i32 {
        i32::from_le_bytes(std::array::from_fn(|index| self.0[at + index]))
    }

    /// The reference's number and the position from 0, each -1 if there is none.
    pub(super) fn place(self) -> [i32; 2] {
        [self.number(4), self.number(8)]
    }

    pub(super) fn mate_place(self) -> [i32; 2] {
        [self.number(24), self.number(28)]
    }

    pub(super) fn mapping_quality(self) -> u8 {
        self.0[13]
    }

    #[inline]
    pub(super) fn flags(self) -> Flags {
        Flags(u16::from_le_bytes([self.0[FLAGS_AT], self.0[FLAGS_AT + 1]]))
    }

    pub(super) fn template_length(self) -> i32 {
        self.number(32)
    }

    /// The bytes of the name with its NUL, of the CIGAR, of the bases and of the qualities.
    #[inline]
    fn sizes(self) -> [usize; 4] {
        let (operations, bases) = (self.number(16) as u16, self.number(20) as u32 as usize);
        [self.0[12].into(), 4 * usize::from(operations), bases.div_ceil(2), bases]
    }
}

pub(super) struct Fields<'a> {
    pub(super) fixed: Fixed<'a>,
    pub(super) name: &'a [u8],
    pub(super) cigar: &'a [u8],
    pub(super) bases: &'a [u8],
    /// One for each base, even if the read has none.
    pub(super) qualities: &'a [u8],
    pub(super) tags: &'a [u8],
}

impl<'a> Fields<'a> {
    #[inline(always)]
    pub(super) fn of(record: &'a [u8]) -> Result<Self, Fault> {
        let too_short = || "the record is too short for its fields".to_owned();
        let (fixed, mut rest) = record.split_first_chunk().ok_or_else(too_short)?;
        let (fixed, mut next) = (Fixed(fixed), |len| rest.split_off(..len).ok_or_else(too_short));
        let [name, cigar, bases, qualities] = fixed.sizes();
        let [name @ .., 0] = next(name)? else {
            return Err("the record's name does not end in NUL".to_owned());
        };
        let (cigar, bases, qualities) = (next(cigar)?, next(bases)?, next(qualities)?);
        Ok(Self { fixed, name, cigar, bases, qualities, tags: rest })
    }
}

/// Whether these bytes start as a record does that a sound program wrote. `None` if they are too
/// few to tell.
fn is_plausible(start: &[u8], references: usize) -> Option<bool> {
    let (fixed, rest) = start.split_first_chunk()?;
    let fixed = Fixed(fixed);
    let is_place = |[reference, position]: [i32; 2]| {
        (-1..references as i64).contains(&reference.into()) && position >= -1
    };
    let sizes = fixed.sizes();
    let fits = || {
        let needed = FIXED_BYTES as u64 + sizes.iter().map(|&size| size as u64).sum::<u64>();
        needed <= SIZE_BYTES as u64 + fixed.number(0).max(0) as u64
    };
    if !(is_place(fixed.place()) && is_place(fixed.mate_place()) && fits()) {
        return Some(false);
    }
    let is_printable = |byte: &u8| matches!(byte, b' '..=b'~');
    Some(matches!(rest.get(..sizes[0])?, [name @ .., _, 0] if name.iter().all(is_printable)))
}

/// The first place from which `wanted` plausible records follow each other, or as many as the bytes
/// hold, and how many those are.
pub(super) fn guess(bytes: &[u8], references: usize, wanted: usize) -> Option<(usize, usize)> {
    let chain = |mut rest: &[u8]| {
        for found in 0..wanted {
            match is_plausible(rest, references) {
                Some(true) => rest = rest.get(len(rest)?..).unwrap_or_default(),
                Some(false) => return None,
                None => return Some(found).filter(|&found| found > 0),
            }
        }
        Some(wanted)
    };
    (0..bytes.len()).find_map(|at| Some((at, chain(&bytes[at..])?)))
}
