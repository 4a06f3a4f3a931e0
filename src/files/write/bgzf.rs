//! Writes BGZF: gzip members of up to 64 KiB that state their size (SAM specification, 4.1).

use std::io::{self, Write};

use libdeflater::{CompressionLvl, Compressor};

use crate::files::read::gzip::{END_BLOCK, FULL_BLOCK_BYTES};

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
