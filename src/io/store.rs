//! Reading from the middle of a plain or a BGZF file.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use flate2::bufread::GzDecoder;
use memchr::memchr_iter;

use super::bgzf::{END_BLOCK, HEADER_LOOK, LEAST_BLOCK_BYTES, block_len};
use super::block::read_exact_at;
use super::reader::{Packing, Reader};

/// Two blocks of the greatest size.
const LOOK: usize = 128 << 10;

/// A byte of a file's unpacked content: so many after the start of a BGZF block, or of the file.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    block: u64,
    offset: u64,
}

impl Place {
    pub(crate) const START: Self = Self { block: 0, offset: 0 };

    pub(crate) fn after(self, bytes: u64) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

pub(crate) struct Store {
    file: Arc<File>,
    size: u64,
    packing: Packing,
}

impl Store {
    /// `None` for a file that starts as BGZF and does not end so. Whoever reads all of it learns why.
    pub(crate) fn open(path: &Path, packing: Packing) -> io::Result<Option<Self>> {
        let file = Arc::new(File::open(path)?);
        let store = Self { size: file.metadata()?.len(), file, packing };
        let end = store.size.saturating_sub(END_BLOCK.len() as u64);
        Ok((!store.is_bgzf() || store.read(end, END_BLOCK.len())? == END_BLOCK).then_some(store))
    }

    fn is_bgzf(&self) -> bool {
        self.packing != Packing::Plain
    }

    /// The byte at which content is divided for a part that ends at `stored`.
    pub(crate) fn mark(&self, stored: u64) -> io::Result<Place> {
        if !self.is_bgzf() {
            return Ok(Place::START.after(stored - 1));
        }
        let last = self.size - END_BLOCK.len() as u64;
        for from in (stored..last).step_by(LOOK / 2) {
            let bytes = self.read(from, LOOK + HEADER_LOOK)?;
            let leads_on = |&at: &usize| {
                let next = block_len(&bytes[at..]).and_then(|len| bytes.get(at + len..));
                next.is_some_and(|next| block_len(next).is_some())
            };
            if let Some(at) = memchr_iter(0x1f, &bytes[..bytes.len().min(LOOK / 2)]).find(leads_on)
            {
                return Ok(Place { block: from + at as u64, offset: 0 });
            }
        }
        Ok(Place { block: last, offset: 0 })
    }

    /// About where a place is stored.
    pub(crate) fn stored(&self, place: Place) -> u64 {
        if self.is_bgzf() { place.block } else { place.offset }
    }

    /// The bytes of content from one place to a later one. In BGZF that is a small read for each
    /// block, which also proves that the second place's block is one.
    pub(crate) fn between(&self, from: Place, to: Place) -> io::Result<u64> {
        let (mut block, mut bytes) = (from.block, to.offset);
        let mut header = self.read(block, HEADER_LOOK)?;
        while block < to.block {
            let Some(len) = block_len(&header).filter(|&len| len >= LEAST_BLOCK_BYTES) else {
                let (len, inflated) = self.measure_member(block)?;
                (block, bytes) = (block + len, bytes + inflated);
                header = self.read(block, HEADER_LOOK)?;
                continue;
            };
            block += len as u64;
            let seam = self.read(block - 4, 4 + HEADER_LOOK)?;
            let Some((inflated, next)) = seam.split_first_chunk() else { break };
            (bytes, header) = (bytes + u64::from(u32::from_le_bytes(*inflated)), next.to_vec());
        }
        let lost = || io::Error::other("the BGZF data is corrupt, or holds other BGZF data");
        bytes.checked_sub(from.offset).filter(|_| block == to.block).ok_or_else(lost)
    }

    /// The content from a place on.
    pub(crate) fn reader(&self, Place { block, offset }: Place) -> io::Result<Reader> {
        let Packing::Bgzf { checks_eof } = self.packing else {
            return Ok(Reader::range(Arc::clone(&self.file), offset.min(self.size)..self.size));
        };
        let mut reader =
            Reader::range(Arc::clone(&self.file), block..self.size).unpacked_once(checks_eof)?;
        io::copy(&mut reader.by_ref().take(offset), &mut io::sink())?;
        Ok(reader)
    }

    /// The size of a plain gzip member among the blocks, and of its content.
    fn measure_member(&self, start: u64) -> io::Result<(u64, u64)> {
        let rest = Reader::range(Arc::clone(&self.file), start..self.size);
        let mut input = BufReader::new(rest).take(u64::MAX);
        let inflated = io::copy(&mut GzDecoder::new(&mut input), &mut io::sink())?;
        Ok((u64::MAX - input.limit(), inflated))
    }

    /// As many of these bytes as the file has.
    fn read(&self, from: u64, len: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.size.saturating_sub(from).min(len as u64) as usize];
        read_exact_at(&self.file, &mut bytes, from).map(|()| bytes)
    }
}
