//! The members of a gzip file, of which any may be BGZF blocks.
//!
//! A BGZF block (SAM specification, section 4.1) is a member whose header gives its size, so it
//! can be set aside and inflated by another thread. Its writer ends with an empty block, and a
//! file without one has been cut, even if every block in it is whole. Only Illumina's software
//! leaves it out, for which see [`MissingEof`].

use std::io::{self, BufReader, Read};

use flate2::bufread::GzDecoder;

use super::archive::{Archive, check_padding};
use super::{Block, Reader};

/// A header up to and with the length of its extra field.
const FIXED_HEADER_BYTES: usize = 12;
/// Enough to find a block's size among its extra subfields, for a reader that looks ahead.
pub(in crate::files) const HEADER_LOOK: usize = 256;
pub(in crate::files) const LEAST_BLOCK_BYTES: usize = FIXED_HEADER_BYTES + 6 + TRAILER_BYTES;
/// A checksum, then the inflated size.
const TRAILER_BYTES: usize = 8;
const MOST_INFLATED_BYTES: usize = 1 << 16;
pub(in crate::files) const END_BLOCK: &[u8] =
    b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0\0";

/// The content that htslib puts into a full block. Other writers put a little more.
pub(in crate::files) const FULL_BLOCK_BYTES: usize = 0xff00;

/// The length of the extra field of the gzip member that these bytes start with, if it has one.
fn extra_len(bytes: &[u8]) -> Option<usize> {
    match *bytes {
        [0x1f, 0x8b, 8, flags, _, _, _, _, _, _, low, high, ..] if flags & 4 != 0 => {
            Some(u16::from_le_bytes([low, high]).into())
        }
        _ => None,
    }
}

/// The size of the BGZF block that these bytes start with, if they do.
pub(in crate::files) fn block_len(bytes: &[u8]) -> Option<usize> {
    let end = bytes.len().min(FIXED_HEADER_BYTES + extra_len(bytes)?);
    let mut subfields = &bytes[FIXED_HEADER_BYTES..end];
    loop {
        subfields = match *subfields {
            [b'B', b'C', 2, 0, low, high, ..] => {
                return Some(usize::from(u16::from_le_bytes([low, high])) + 1);
            }
            [_, _, low, high, ref rest @ ..] => {
                rest.get(u16::from_le_bytes([low, high]).into()..)?
            }
            _ => return None,
        };
    }
}

/// BGZF blocks that no end-of-file block follows.
#[derive(Debug, thiserror::Error)]
#[error(
    "the BGZF data is truncated: its end-of-file block is missing; if the file is whole, give \
     --no-eof-check"
)]
pub(in crate::files) struct MissingEof {
    /// The bytes of content in the last block, if that ends the file.
    last_block: Option<usize>,
}

impl MissingEof {
    /// Whether a file that ends on a whole FASTQ record is as bcl2fastq writes it. A writer leaves a
    /// block when the next record does not fit, so one with room to spare was not cut after it.
    /// That says too little where records are long, and so uneven.
    pub(in crate::files) fn is_whole_fastq(&self, longest_record: usize) -> bool {
        const MOST_RECORD_BYTES: usize = 2048;

        longest_record <= MOST_RECORD_BYTES
            && self.last_block.is_some_and(|bytes| bytes + longest_record <= FULL_BLOCK_BYTES)
    }
}

pub(super) struct Members {
    /// `None` after the end or a failure.
    state: Option<State>,
    checks_eof: bool,
    /// The bytes of content in the last member, if that was a BGZF block.
    last_block: usize,
}

enum State {
    Between(BufReader<Reader>),
    Within(Box<Archive<GzDecoder<Member>>>),
}

/// The bytes that were read to tell a member's type, then the rest. No member is as short as those.
type Member = io::Chain<io::Cursor<Vec<u8>>, BufReader<Reader>>;

impl Members {
    pub(super) fn new(reader: Reader, checks_eof: bool) -> Self {
        let input = BufReader::with_capacity(1 << 16, reader);
        Self { state: Some(State::Between(input)), checks_eof, last_block: 0 }
    }

    /// Gives `block` about `size` bytes of one plain member or of adjacent BGZF blocks. Says
    /// whether the file has ended.
    pub(super) fn claim(&mut self, size: usize, block: &mut Block) -> io::Result<bool> {
        self.state = match self.state.take() {
            Some(State::Between(input)) => {
                let next = self.set_blocks_aside(input, size, &mut block.deflated);
                block.resize(block.deflated.inflated_bytes);
                next?
            }
            Some(State::Within(mut member)) => Some(match block.fill(&mut member, size)? {
                true => State::Between(member.0.into_inner().into_inner().1),
                false => State::Within(member),
            }),
            None => None,
        };
        Ok(self.state.is_none())
    }

    /// Takes BGZF blocks until they hold `size` bytes, or something else follows.
    fn set_blocks_aside(
        &mut self,
        mut input: BufReader<Reader>,
        size: usize,
        deflated: &mut Deflated,
    ) -> io::Result<Option<State>> {
        while deflated.inflated_bytes.max(deflated.bytes.len()) < size {
            let mut header = Vec::with_capacity(LEAST_BLOCK_BYTES);
            input.by_ref().take(FIXED_HEADER_BYTES as u64).read_to_end(&mut header)?;
            input.by_ref().take(extra_len(&header).unwrap_or(0) as u64).read_to_end(&mut header)?;
            let Some(len) = block_len(&header) else {
                if self.checks_eof && self.last_block > 0 {
                    let last_block = header.is_empty().then_some(self.last_block);
                    return Err(io::Error::other(MissingEof { last_block }));
                }
                let is_member = header.first() == Some(&0x1f);
                let rest = io::Cursor::new(header).chain(input);
                if !is_member {
                    return check_padding(rest, "gzip").map(|()| None);
                }
                return Ok(Some(State::Within(Box::new(Archive(GzDecoder::new(rest), "gzip")))));
            };

            if len < header.len() + TRAILER_BYTES {
                return Err(corrupt());
            }
            let start = deflated.bytes.len();
            deflated.bytes.extend_from_slice(&header);
            deflated.bytes.resize(start + len, 0);
            input.read_exact(&mut deflated.bytes[start + header.len()..]).map_err(|error| {
                let is_cut = error.kind() == io::ErrorKind::UnexpectedEof;
                if is_cut { io::Error::other("the BGZF data is truncated") } else { error }
            })?;
            let inflated =
                deflated.bytes.last_chunk().map_or(0, |size| u32::from_le_bytes(*size)) as usize;
            if inflated > MOST_INFLATED_BYTES {
                return Err(corrupt());
            }
            deflated.members.push((len, inflated));
            deflated.inflated_bytes += inflated;
            self.last_block = inflated;
        }
        Ok(Some(State::Between(input)))
    }
}

/// BGZF blocks that wait to be inflated.
#[derive(Default)]
pub(super) struct Deflated {
    bytes: Vec<u8>,
    /// The size of each, before and after.
    members: Vec<(usize, usize)>,
    inflated_bytes: usize,
    inflater: Option<libdeflater::Decompressor>,
}

impl Deflated {
    /// Inflates and forgets the blocks. A failure comes with the number of good bytes before it.
    pub(super) fn inflate(&mut self, room: &mut [u8]) -> Result<(), (usize, io::Error)> {
        let (mut from, mut to) = (0, 0);
        let outcome = self.members.drain(..).try_for_each(|(len, inflated)| {
            let inflater = self.inflater.get_or_insert_with(libdeflater::Decompressor::new);
            let made = inflater
                .gzip_decompress(&self.bytes[from..from + len], &mut room[to..to + inflated]);
            if made != Ok(inflated) {
                return Err((to, corrupt()));
            }
            (from, to) = (from + len, to + inflated);
            Ok(())
        });
        self.bytes.clear();
        self.inflated_bytes = 0;
        outcome
    }
}

fn corrupt() -> io::Error {
    io::Error::other("the BGZF data is corrupt: a block fails its checks")
}
