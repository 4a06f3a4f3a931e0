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

use super::archive::{self, Compression, Stream};
use super::bgzf::{HEADER_LOOK, block_len};
use super::block::{Block, read_once};
use super::gzip::{Members, StoredBlocks};
use super::parallel::{ArchiveFile, Parallel};
use super::pipe::{self, Pipe, Watched};
use crate::{Engine, Error};

/// Downloads get packed twice by mistake. Beyond a few times, an archive is likely to hold itself.
const MOST_NESTED_ARCHIVES: usize = 4;
/// A smaller file is read at once and to its end, since those of `/proc` and `/sys` misstate their
/// size. Of a larger one, no look takes less.
const SMALL_BYTES: usize = 64 << 10;

pub(crate) struct Reader {
    /// Bytes that have been peeked at, of which `served` have been handed on.
    ahead: Vec<u8>,
    served: usize,
    supply: Supply,
    /// The bytes taken from the source as it is stored, shared by all the layers over it.
    taken: Arc<AtomicU64>,
    packing: Packing,
    /// That of the source as it is stored.
    pub(crate) compression: Option<Compression>,
    /// The bytes that have come from the supply, and the most that may.
    supplied: u64,
    limit: u64,
    /// The file that it unpacks, for another decoder to start anew.
    archive: Option<ArchiveFile>,
    /// Whether so much of a pipe that has paused is all that a look needs, and whether it was.
    suffices: fn(&[u8]) -> bool,
    has_seen_enough: bool,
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
    Stream(Stream),
    Pipe(Stream),
    Gzip(Box<Members<Reader>>),
    Bgzf(StoredBlocks),
    /// With the plain decoder, which waits where this one took over.
    Parallel(Box<(Parallel, Reader)>),
    /// Nothing more, perhaps for a reason that has yet to be reported.
    Ended(Option<io::Error>),
}

impl Reader {
    /// `size` is that of a regular file, if it is known.
    pub(super) fn file(file: File, size: Option<u64>) -> io::Result<Self> {
        let size = match size.filter(|&size| size < SMALL_BYTES as u64) {
            None => Some(file.metadata()?).filter(|about| about.is_file()).map(|about| about.len()),
            small => small,
        };
        let Some(size) = size else { return Ok(Self::pipe(file)) };
        if size >= SMALL_BYTES as u64 {
            return Ok(Self::range(Arc::new(file), 0..size));
        }
        // A read that falls short of its room by the stated size has reached the end.
        let ahead = read_once(&file, size as usize + 1)?;
        let read = ahead.len();
        let reader = match read == size as usize {
            true => Self::over(Supply::Ended(None), Arc::default(), Packing::Plain),
            false => Self::stream(file),
        };
        reader.taken.store(read as u64, Relaxed);
        Ok(Self { ahead, supplied: read as u64, ..reader })
    }

    pub(super) fn range(file: Arc<File>, Range { start: next, end }: Range<u64>) -> Self {
        Self::over(Supply::File { file, next, end }, Arc::default(), Packing::Plain)
    }

    pub(super) fn stream(stream: impl Read + Send + 'static) -> Self {
        Self::counting(stream, Supply::Stream)
    }

    pub(super) fn pipe(pipe: impl Read + Watched + Send + 'static) -> Self {
        Self::counting(Pipe::new(pipe), Supply::Pipe)
    }

    fn counting(stream: impl Read + Send + 'static, supply: fn(Stream) -> Supply) -> Self {
        let taken = Arc::default();
        Self::over(supply(Box::new(Counted(stream, Arc::clone(&taken)))), taken, Packing::Plain)
    }

    fn over(supply: Supply, taken: Arc<AtomicU64>, packing: Packing) -> Self {
        Self {
            ahead: Vec::new(),
            served: 0,
            supply,
            taken,
            packing,
            compression: None,
            supplied: 0,
            limit: u64::MAX,
            archive: None,
            suffices: |_| false,
            has_seen_enough: false,
        }
    }

    /// Lets a look at a pipe end when that pauses, if what it has given `suffices`.
    pub(crate) fn live(self, suffices: fn(&[u8]) -> bool) -> Self {
        Self { suffices, ..self }
    }

    /// Goes on with a decoder that has threads of its own, where there is one and it pays.
    pub(crate) fn unpack_on_threads(&mut self, engine: &Engine) {
        let archive = self.archive.take().filter(|_| !self.has_ended());
        let Some(decoder) = archive.and_then(|archive| archive.decoder(engine)) else { return };
        let plain = std::mem::replace(&mut self.supply, Supply::Ended(None));
        let plain = Self::over(plain, Arc::default(), Packing::Other);
        self.supply = Supply::Parallel(Box::new((Parallel::new(decoder, self.supplied), plain)));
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
        let position = self.supplied - self.ahead_len();
        Start { packing: self.packing, position, taken: self.taken() }
    }

    /// Unpacks all the streams of an archive, and of any archive in that. Anything else is left as
    /// it is. `checks_eof` says that BGZF must end in its end-of-file block.
    pub(crate) fn decompressed(mut self, checks_eof: bool) -> io::Result<Self> {
        let compression = Compression::of(self.peek(Compression::MARK_BYTES));
        if compression.is_none() {
            return Ok(self);
        }
        for _ in 0..MOST_NESTED_ARCHIVES {
            self = self.unpacked_once(checks_eof)?;
        }
        self.compression = compression;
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
        let stored = match &self.supply {
            Supply::File { file, next, end } => {
                Some((Arc::clone(file), next - self.ahead_len()..*end))
            }
            _ => None,
        };
        if let Some((file, rest)) = stored.clone().filter(|_| is_bgzf) {
            let supply = Supply::Bgzf(StoredBlocks { file, rest, checks_eof, last_block: 0 });
            return Ok(Self::over(supply, Arc::default(), Packing::Bgzf { checks_eof }));
        }
        let archive = stored.filter(|(_, rest)| rest.start == 0).map(|(file, rest)| ArchiveFile {
            file,
            len: rest.end,
            compression,
            taken: Arc::clone(&taken),
        });
        let supply = match compression {
            Compression::Gzip => Supply::Gzip(Box::new(Members::new(self, checks_eof, 0))),
            Compression::Zstd => Supply::Stream(archive::zstd(self)?),
            Compression::Xz => Supply::Stream(archive::xz(self)),
            Compression::Bzip2 => Supply::Stream(archive::bzip2(self)),
        };
        let packing = if is_bgzf { Packing::Bgzf { checks_eof } } else { Packing::Other };
        Ok(Self { archive, ..Self::over(supply, taken, packing) })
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

    /// The next `len` bytes, or all that there are before the end or a failure. Of a
    /// [live](Self::live) pipe they may be fewer.
    pub(crate) fn peek(&mut self, len: usize) -> &[u8] {
        if self.ahead.len() < self.served + len && !self.has_ended() {
            self.read_ahead(self.served + len);
        }
        &self.ahead[self.served..self.ahead.len().min(self.served + len)]
    }

    fn read_ahead(&mut self, end: usize) {
        let mut block = Block::default();
        let least = if matches!(self.supply, Supply::File { .. }) { SMALL_BYTES } else { 0 };
        while self.ahead.len() < end && !self.has_ended() && !self.has_seen_enough {
            self.claim_from_supply(least.max(end - self.ahead.len()), &mut block);
            block.fetch();
            self.ahead.extend_from_slice(block.bytes());
            self.has_seen_enough = block.is_pause && (self.suffices)(&self.ahead);
            if block.is_last {
                self.supply = Supply::Ended(block.failure.take());
            }
        }
    }

    /// Whether a look at it has been cut short.
    pub(crate) fn has_paused(&self) -> bool {
        self.has_seen_enough
    }

    fn has_ended(&self) -> bool {
        matches!(self.supply, Supply::Ended(_))
    }

    fn ahead_len(&self) -> u64 {
        (self.ahead.len() - self.served) as u64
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
        let ahead = self.ahead_len();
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
        self.remaining().map_or(self.is_bgzf(), |left| left > 0)
    }

    pub(crate) fn unpacks_in_claim(&self) -> bool {
        self.packing == Packing::Other
    }

    /// Whether its next block is likely to be of BGZF.
    pub(crate) fn is_bgzf(&self) -> bool {
        matches!(self.packing, Packing::Bgzf { .. })
    }

    pub(crate) fn taken(&self) -> u64 {
        self.taken.load(Relaxed)
    }

    /// Makes `block` the next one, of about `size` bytes. It may be empty and yet not the last.
    pub(crate) fn claim(&mut self, size: usize, block: &mut Block) {
        block.forget();
        let ahead = &self.ahead[self.served..];
        if ahead.is_empty() {
            return self.claim_from_supply(size, block);
        }
        let len = size.min(ahead.len());
        if len == ahead.len() && self.has_ended() && self.start().position == 0 {
            // No block comes before it, so it needs no gap.
            (block.buffer, block.gap, block.len) = (std::mem::take(&mut self.ahead), 0, len);
        } else {
            block.resize(len).copy_from_slice(&ahead[..len]);
            self.served += len;
        }
        block.is_last = self.ahead_len() == 0 && matches!(self.supply, Supply::Ended(None));
        (block.is_pause, block.failure) = (self.has_seen_enough, None);
    }

    fn claim_from_supply(&mut self, size: usize, block: &mut Block) {
        block.resize(0);
        block.is_pause = false;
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
            Supply::Pipe(pipe) => block.fill_within(pipe, size, pipe::PATIENCE),
            Supply::Gzip(members) => members.claim(size, block),
            Supply::Bgzf(blocks) => {
                let is_done = blocks.claim(size, block);
                self.taken.fetch_add(block.deflated.stored_bytes as u64, Relaxed);
                if is_done {
                    let rest = Self::range(Arc::clone(&blocks.file), blocks.rest.clone());
                    let rest = Self { taken: Arc::clone(&self.taken), ..rest };
                    let members = Members::new(rest, blocks.checks_eof, blocks.last_block);
                    self.supply = Supply::Gzip(Box::new(members));
                }
                Ok(false)
            }
            Supply::Parallel(both) => both.0.claim(size, block).or_else(|_| self.catch_up()),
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

    /// Puts the plain decoder in the place of a parallel one that has failed.
    fn catch_up(&mut self) -> io::Result<bool> {
        if let Supply::Parallel(both) = std::mem::replace(&mut self.supply, Supply::Ended(None)) {
            let (parallel, mut plain) = *both;
            let given = parallel.given;
            drop(parallel);
            io::copy(&mut plain.by_ref().take(given), &mut io::sink())?;
            self.supply = Supply::Stream(Box::new(plain));
        }
        Ok(false)
    }
}

/// For the decoders that are layered over a reader.
impl Read for Reader {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        if self.served == self.ahead.len() {
            self.ahead.clear();
            (self.served, self.has_seen_enough) = (0, false);
            self.suffices = |ahead| !ahead.is_empty();
            self.peek(SMALL_BYTES);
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
