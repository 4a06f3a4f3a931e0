//! BGZF (SAM specification, section 4.1): gzip in blocks whose headers give their sizes.
//!
//! A block can so be set aside and inflated by another thread. A writer ends with an empty block, and a
//! file without one has been cut, even if every block in it is whole. Only Illumina's software leaves
//! it out, for which see [`MissingEof`].

use std::io::{self, Write};

use libdeflater::{CompressionLvl, Compressor};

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
    pub(super) bytes: Vec<u8>,
    /// The size of each, before and after.
    pub(super) members: Vec<(usize, usize)>,
    pub(super) inflated_bytes: usize,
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

pub(super) fn corrupt() -> io::Error {
    io::Error::other("the BGZF data is corrupt: a block fails its checks")
}

/// What all blocks share of the header. The size follows it.
const SHARED_HEADER_BYTES: usize = 16;

pub(super) struct BgzfEncoder<W> {
    inner: W,
    compressor: Compressor,
    content: Vec<u8>,
}

impl<W: Write> BgzfEncoder<W> {
    pub(super) fn new(inner: W) -> Self {
        Self { inner, compressor: Compressor::new(CompressionLvl::default()), content: Vec::new() }
    }

    pub(super) fn finish(mut self) -> io::Result<W> {
        self.flush()?;
        self.inner.write_all(END_BLOCK).map(|()| self.inner)
    }

    fn write_block(&mut self) -> io::Result<()> {
        let mut deflated = vec![0; self.compressor.deflate_compress_bound(self.content.len())];
        let len = self.compressor.deflate_compress(&self.content, &mut deflated);
        deflated.truncate(len.map_err(io::Error::other)?);
        let trailer =
            [libdeflater::crc32(&self.content), self.content.len() as u32].map(u32::to_le_bytes);
        let size = SHARED_HEADER_BYTES + size_of::<u16>() + deflated.len() + size_of_val(&trailer);
        let size = u16::try_from(size - 1).map_err(io::Error::other)?.to_le_bytes();
        self.content.clear();
        self.inner.write_all(
            &[&END_BLOCK[..SHARED_HEADER_BYTES], &size, &deflated, trailer.as_flattened()].concat(),
        )
    }
}

impl<W: Write> Write for BgzfEncoder<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.content.len() == FULL_BLOCK_BYTES {
            self.write_block()?;
        }
        let taken = bytes.len().min(FULL_BLOCK_BYTES - self.content.len());
        self.content.extend(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        if !self.content.is_empty() {
            self.write_block()?;
        }
        self.inner.flush()
    }
}
