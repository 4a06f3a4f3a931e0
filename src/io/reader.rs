//! Bytes from a file or a stream, decompressed and decoded, one block at a time.
//!
//! A block is read in two steps. Threads [`Reader::claim`] blocks one after another, and
//! [`Block::fetch`] them side by side. Whatever can wait for the second step does: the read itself
//! for a plain file, and inflation for BGZF.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::archive::{self, Compression};
use super::bgzf::{HEADER_LOOK, block_len};
use super::block::Block;
use super::gzip;
use crate::Error;

/// Downloads get packed twice by mistake. Beyond a few times, an archive is likely to hold itself.
const MOST_NESTED_ARCHIVES: usize = 4;
/// Smaller files are read as streams, since those of `/proc` and `/sys` misstate their size.
const LEAST_PARALLEL_FILE: u64 = 64 << 10;

pub(crate) struct Reader {
    /// Bytes that have been peeked at, of which `served` have been handed on.
    ahead: Vec<u8>,
    served: usize,
    supply: Supply,
    /// The bytes taken from the source as it is stored, shared by all the layers over it.
    taken: Arc<AtomicU64>,
    packing: Packing,
    /// The bytes that have come from the supply, and the most that may.
    supplied: u64,
    limit: u64,
}

/// What lies between a source's bytes and its content.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Packing {
    Plain,
    Bgzf {
        checks_eof: bool,
    },
    /// An archive or an encoding that can be read only from its start.
    Other,
}

/// How far a reader has come.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    pub(crate) packing: Packing,
    /// The unpacked bytes that it has passed, and the stored ones that it has looked at.
    pub(crate) position: u64,
    pub(crate) taken: u64,
}

enum Supply {
    File {
        file: Arc<File>,
        next: u64,
        end: u64,
    },
    Stream(Box<dyn Read + Send>),
    Gzip(Box<gzip::Members<Reader>>),
    /// Nothing more, perhaps for a reason that has yet to be reported.
    Ended(Option<io::Error>),
}

impl Reader {
    pub(super) fn file(file: File) -> io::Result<Self> {
        let about = file.metadata()?;
        if !about.is_file() || about.len() < LEAST_PARALLEL_FILE {
            return Ok(Self::stream(file));
        }
        Ok(Self::range(Arc::new(file), 0..about.len()))
    }

    pub(super) fn range(file: Arc<File>, Range { start: next, end }: Range<u64>) -> Self {
        Self::over(Supply::File { file, next, end }, Arc::default(), Packing::Plain)
    }

    pub(super) fn stream(stream: impl Read + Send + 'static) -> Self {
        let taken = Arc::default();
        Self::over(
            Supply::Stream(Box::new(Counted(stream, Arc::clone(&taken)))),
            taken,
            Packing::Plain,
        )
    }

    fn over(supply: Supply, taken: Arc<AtomicU64>, packing: Packing) -> Self {
        Self { ahead: Vec::new(), served: 0, supply, taken, packing, supplied: 0, limit: u64::MAX }
    }

    /// Ends after so many more bytes.
    pub(crate) fn limited(mut self, len: u64) -> Self {
        self.limit = self.start().position.saturating_add(len);
        let excess = self.supplied.saturating_sub(self.limit);
        self.ahead.truncate(self.ahead.len() - excess as usize);
        self.supplied -= excess;
        self
    }

    pub(crate) fn start(&self) -> Start {
        let position = self.supplied - (self.ahead.len() - self.served) as u64;
        Start { packing: self.packing, position, taken: self.taken() }
    }

    /// Unpacks all the streams of an archive, and of any archive in that. Anything else is left as
    /// it is. `checks_eof` says that BGZF must end in its end-of-file block.
    pub(crate) fn decompressed(mut self, checks_eof: bool) -> io::Result<Self> {
        for _ in 0..MOST_NESTED_ARCHIVES {
            self = self.unpacked_once(checks_eof)?;
        }
        if Compression::of(self.peek(Compression::MARK_BYTES)).is_some() {
            let most = MOST_NESTED_ARCHIVES;
            return Err(io::Error::other(format!("it is compressed more than {most} times over")));
        }
        Ok(self)
    }

    pub(super) fn unpacked_once(mut self, checks_eof: bool) -> io::Result<Self> {
        let Some(compression) = Compression::of(self.peek(Compression::MARK_BYTES)) else {
            return Ok(self);
        };
        let is_bgzf = self.packing == Packing::Plain && block_len(self.peek(HEADER_LOOK)).is_some();
        let taken = Arc::clone(&self.taken);
        let supply = match compression {
            Compression::Gzip | Compression::Bgzf => {
                Supply::Gzip(Box::new(gzip::Members::new(self, checks_eof)))
            }
            Compression::Zstd => Supply::Stream(archive::zstd(self)?),
            Compression::Xz => Supply::Stream(archive::xz(self)),
            Compression::Bzip2 => Supply::Stream(archive::bzip2(self)),
        };
        Ok(Self::over(
            supply,
            taken,
            if is_bgzf { Packing::Bgzf { checks_eof } } else { Packing::Other },
        ))
    }

    /// Converts to UTF-8 without a byte-order mark. A mark outranks `encoding`.
    pub(crate) fn decoded(mut self, encoding: Option<&'static Encoding>) -> Self {
        let (encoding, mark) =
            Encoding::for_bom(self.peek(3)).unwrap_or((encoding.unwrap_or(UTF_8), 0));
        self.served += mark;
        if encoding == UTF_8 {
            return self;
        }
        let taken = Arc::clone(&self.taken);
        let decoder = DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(self);
        Self::over(Supply::Stream(Box::new(decoder)), taken, Packing::Other)
    }

    /// The next `len` bytes, or all that there are before the end or a failure.
    pub(crate) fn peek(&mut self, len: usize) -> &[u8] {
        let mut block = Block::default();
        while self.ahead.len() < self.served + len && !matches!(self.supply, Supply::Ended(_)) {
            self.claim_from_supply(self.served + len - self.ahead.len(), &mut block);
            block.fetch();
            self.ahead.extend_from_slice(block.bytes());
            if block.is_last {
                self.supply = Supply::Ended(block.failure.take());
            }
        }
        &self.ahead[self.served..self.ahead.len().min(self.served + len)]
    }

    /// Passes over bytes that have been peeked at.
    pub(crate) fn skip(&mut self, len: usize) {
        assert!(self.served + len <= self.ahead.len(), "those bytes have not been peeked at");
        self.served += len;
    }

    /// Reports a failure that peeking has met, with the number of good bytes before it.
    pub(crate) fn early_failure(
        &mut self,
        report: impl FnOnce(usize, io::Error) -> Error,
    ) -> crate::Result<()> {
        let Supply::Ended(failure) = &mut self.supply else { return Ok(()) };
        failure.take().map_or(Ok(()), |cause| Err(report(self.ahead.len() - self.served, cause)))
    }

    /// The bytes still to come, if that is known.
    pub(crate) fn remaining(&self) -> Option<u64> {
        let ahead = (self.ahead.len() - self.served) as u64;
        match self.supply {
            Supply::File { next, end, .. } => {
                Some(ahead + (end - next).min(self.limit - self.supplied))
            }
            Supply::Ended(_) => Some(ahead),
            _ => None,
        }
    }

    /// Whether there is a block whose claim leaves the reading or the inflating to its fetch.
    pub(crate) fn defers_work(&self) -> bool {
        self.remaining().map_or(matches!(self.packing, Packing::Bgzf { .. }), |left| left > 0)
    }

    pub(crate) fn taken(&self) -> u64 {
        self.taken.load(Relaxed)
    }

    /// Makes `block` the next one, of about `size` bytes. It may be empty and yet not the last.
    pub(crate) fn claim(&mut self, size: usize, block: &mut Block) {
        let ahead = &self.ahead[self.served..];
        if ahead.is_empty() {
            return self.claim_from_supply(size, block);
        }
        let len = size.min(ahead.len());
        block.resize(len).copy_from_slice(&ahead[..len]);
        self.served += len;
        (block.is_last, block.failure) = (false, None);
    }

    fn claim_from_supply(&mut self, size: usize, block: &mut Block) {
        block.resize(0);
        let ended = match &mut self.supply {
            Supply::File { file, next, end } => {
                let len = (*end - *next).min(size as u64);
                block.resize(len as usize);
                block.unread = Some((Arc::clone(file), *next));
                *next += len;
                self.taken.fetch_add(len, Relaxed);
                Ok(next == end)
            }
            Supply::Stream(stream) => block.fill(stream, size),
            Supply::Gzip(members) => members.claim(size, block),
            Supply::Ended(failure) => failure.take().map_or(Ok(true), Err),
        };
        block.len = (block.len as u64).min(self.limit - self.supplied) as usize;
        self.supplied += block.len as u64;
        block.is_last = !matches!(ended, Ok(false)) || self.supplied == self.limit;
        block.failure = ended.err();
        if block.is_last {
            self.supply = Supply::Ended(None);
        }
    }
}

/// For the decoders that are layered over a reader.
impl Read for Reader {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        if self.served == self.ahead.len() {
            self.ahead.clear();
            self.served = 0;
            self.peek(LEAST_PARALLEL_FILE as usize);
        }
        let read = (&self.ahead[self.served..]).read(room)?;
        self.served += read;
        match &mut self.supply {
            Supply::Ended(failure) if self.ahead.is_empty() => failure.take().map_or(Ok(0), Err),
            _ => Ok(read),
        }
    }
}

/// Counts the bytes that pass.
struct Counted<R>(R, Arc<AtomicU64>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        self.0.read(room).inspect(|&read| _ = self.1.fetch_add(read as u64, Relaxed))
    }
}
