//! BGZF (SAM specification, section 4.1): gzip in blocks whose headers give their sizes.
//!
//! A block can so be set aside and inflated by another thread. A writer ends with an empty block, and a
//! file without one has been cut, even if every block in it is whole. Only Illumina's software leaves
//! it out, for which see [`MissingEof`].

use std::io;
use std::ops::Range;

use libdeflater::{CompressionLvl, Compressor};
use sirocco::Format;
use sirocco::inflate::Decoder;

use crate::option::NO_EOF_CHECK;

/// A header up to and with the length of its extra field.
pub(super) const FIXED_HEADER_BYTES: usize = 12;

/// Enough to find a block's size among its extra subfields, for a reader that looks ahead.
pub(crate) const HEADER_LOOK: usize = 256;

pub(crate) const LEAST_BLOCK_BYTES: usize = FIXED_HEADER_BYTES + 6 + TRAILER_BYTES;
/// A checksum, then the inflated size.
pub(super) const TRAILER_BYTES: usize = 8;
pub(super) const MOST_INFLATED_BYTES: usize = 1 << 16;

pub(crate) const END_BLOCK: &[u8] =
    b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0\0";

/// The content that htslib puts into a full block. Other writers put a little more.
pub(crate) const FULL_BLOCK_BYTES: usize = 0xff00;

/// The length of the extra field of the gzip member that these bytes start with, if it has one.
pub(super) fn extra_len(bytes: &[u8]) -> Option<usize> {
    match *bytes {
        [0x1f, 0x8b, 8, flags, _, _, _, _, _, _, low, high, ..] if flags & 4 != 0 => {
            Some(u16::from_le_bytes([low, high]).into())
        }
        _ => None,
    }
}

/// The size of the BGZF block that these bytes start with, if they do.
pub(crate) fn block_len(bytes: &[u8]) -> Option<usize> {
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
     {NO_EOF_CHECK}"
)]
pub(crate) struct MissingEof {
    /// The bytes of content in the last block, if that ends the file.
    pub(super) last_block: Option<usize>,
}

impl MissingEof {
    /// Whether a file that ends on a whole FASTQ record is as bcl2fastq writes it. A writer leaves a
    /// block when the next record does not fit, so one with room to spare was not cut after it.
    /// That says too little where records are long, and so uneven.
    pub(crate) fn is_whole_fastq(&self, longest_record: usize) -> bool {
        const MOST_RECORD_BYTES: usize = 2048;

        longest_record <= MOST_RECORD_BYTES
            && self.last_block.is_some_and(|bytes| bytes + longest_record <= FULL_BLOCK_BYTES)
    }
}

/// BGZF blocks that wait to be inflated.
#[derive(Default)]
pub(super) struct Deflated {
    /// It starts with the blocks, once they have been read.
    buffer: Vec<u8>,
    /// The size of each, before and after, and of all.
    pub(super) members: Vec<(usize, usize)>,
    pub(super) stored_bytes: usize,
    pub(super) inflated_bytes: usize,
    decoder: Option<Box<Decoder>>,
}

impl Deflated {
    /// Adds a block of `len` bytes, given the last four of them.
    pub(super) fn push(&mut self, len: usize, inflated: [u8; 4]) -> io::Result<()> {
        let inflated = u32::from_le_bytes(inflated) as usize;
        if inflated > MOST_INFLATED_BYTES {
            return Err(corrupt());
        }
        self.members.push((len, inflated));
        self.stored_bytes += len;
        self.inflated_bytes += inflated;
        Ok(())
    }

    pub(super) fn has_room(&self, size: usize) -> bool {
        self.inflated_bytes.max(self.stored_bytes) < size
    }

    /// The place for the bytes of the blocks.
    pub(super) fn stored(&mut self) -> &mut [u8] {
        self.place(0..self.stored_bytes)
    }

    pub(super) fn place(&mut self, bytes: Range<usize>) -> &mut [u8] {
        if self.buffer.len() < bytes.end {
            self.buffer.resize(bytes.end, 0);
        }
        &mut self.buffer[bytes]
    }

    /// A failure comes with the number of good bytes before it.
    pub(super) fn inflate(&mut self, room: &mut [u8]) -> Result<(), (usize, io::Error)> {
        let (mut from, mut to) = (0, 0);
        for &(len, inflated) in &self.members {
            let decoder = self.decoder.get_or_insert_with(|| Decoder::new(Format::Gzip).into());
            decoder.reset();
            let made =
                decoder.decompress(&self.buffer[from..][..len], &mut room[to..][..inflated], true);
            if !made.is_ok_and(|made| {
                made.done && (made.consumed, made.output.len()) == (len, inflated)
            }) {
                return Err((to, corrupt()));
            }
            (from, to) = (from + len, to + inflated);
        }
        Ok(())
    }

    pub(super) fn clear(&mut self) {
        self.members.clear();
        (self.stored_bytes, self.inflated_bytes) = (0, 0);
    }
}

pub(super) fn corrupt() -> io::Error {
    io::Error::other("the BGZF data is corrupt: a block fails its checks")
}

/// Appends `content` as blocks that are full, but for the last.
pub(super) fn deflate(content: &[u8], out: &mut Vec<u8>) {
    /// What all blocks share of the header. The size follows it.
    const SHARED_HEADER_BYTES: usize = 16;
    /// The fastest at which reads, genomes and prose all take under 10% more room than under `gzip`.
    const LEVEL: i32 = 2;

    let mut compressor =
        Compressor::new(CompressionLvl::new(LEVEL).expect("there is such a level"));
    let mut room = vec![0; compressor.deflate_compress_bound(FULL_BLOCK_BYTES)];
    for block in content.chunks(FULL_BLOCK_BYTES) {
        let len = compressor.deflate_compress(block, &mut room).expect("the room is its bound");
        let size = u16::try_from(LEAST_BLOCK_BYTES + len - 1).expect("a full block fits if stored");
        let trailer = [libdeflater::crc32(block), block.len() as u32].map(u32::to_le_bytes);
        let header = &END_BLOCK[..SHARED_HEADER_BYTES];
        for part in [header, &size.to_le_bytes(), &room[..len], trailer.as_flattened()] {
            out.extend_from_slice(part);
        }
    }
}
