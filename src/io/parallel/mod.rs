//! Unpacks one gzip or xz file on several threads.
//!
//! In a damaged file, those stop at a place that depends on their number. So when they fail, the plain
//! decoder catches up with them and reads on. The rows and the error are then the same at any thread count.

mod deflate;
mod gzip;
mod huffman;
mod piece;
mod steps;
mod symbols;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use liblzma::bufread::XzDecoder;
use liblzma::stream::MtStreamBuilder;

use super::archive::{Compression, MOST_LOST_BYTES};
use super::block::{Block, Decoder, read_at};
use crate::Engine;
use gzip::Gzip;

/// A smaller file has too few pieces for the threads.
const LEAST_FILE_BYTES: u64 = 4 << 20;
/// Decoding gzip from its middle is three times the work, so fewer threads would gain nothing.
const LEAST_GZIP_THREADS: usize = 5;
/// The decoder's share of the memory.
const MEMORY_SHARE: usize = 4;

/// A file that is an archive from its start to its end.
pub(super) struct ArchiveFile {
    pub(super) file: Arc<File>,
    pub(super) len: u64,
    pub(super) compression: Compression,
    /// How far it has been read.
    pub(super) taken: Arc<AtomicU64>,
}

impl ArchiveFile {
    /// All its content, if threads would be faster at that.
    pub(super) fn decoder(self, engine: &Engine) -> Option<Box<dyn Decoder>> {
        let (memory, threads) = (engine.memory() / MEMORY_SHARE, engine.threads());
        // Under a limit of the user's, some are left for the job's own work.
        let is_limited = std::thread::available_parallelism().is_ok_and(|all| threads < all.get());
        let threads = threads - usize::from(is_limited) * threads.div_ceil(6);
        match self.compression {
            _ if self.len < LEAST_FILE_BYTES => None,
            Compression::Gzip => {
                let threads = Some(threads.min(memory / gzip::THREAD_BYTES));
                let threads = threads.filter(|&threads| threads >= LEAST_GZIP_THREADS)?;
                let own = Engine::builder().threads(threads).simd(engine.simd()).build().ok()?;
                Some(Box::new(Gzip::new(self.file, self.len, self.taken, own, gzip::PIECE_BYTES)?))
            }
            Compression::Xz if threads > 1 => {
                let mut options = MtStreamBuilder::new();
                options
                    .threads(threads as u32)
                    .memlimit_threading(memory as u64)
                    .memlimit_stop(u64::MAX);
                let input = BufReader::with_capacity(MOST_LOST_BYTES, FromStart(self, 0));
                Some(Box::new(LoneXzStream(XzDecoder::new_stream(input, options.decoder().ok()?))))
            }
            _ => None,
        }
    }
}

struct FromStart(ArchiveFile, u64);

impl Read for FromStart {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        let Self(ArchiveFile { file, len, taken, .. }, position) = self;
        let most = (*len - *position).min(room.len() as u64) as usize;
        let read = read_at(file, &mut room[..most], *position)?;
        *position += read as u64;
        taken.fetch_max(*position, Relaxed);
        Ok(read)
    }
}

/// Fails if another stream follows, at which this decoder would stop in silence.
struct LoneXzStream(XzDecoder<BufReader<FromStart>>);

impl Read for LoneXzStream {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        match self.0.read(room)? {
            0 if self.0.get_mut().bytes().next().is_some() => {
                Err(io::ErrorKind::Unsupported.into())
            }
            read => Ok(read),
        }
    }
}

impl Decoder for LoneXzStream {
    fn fill(&mut self, block: &mut Block, size: usize) -> io::Result<bool> {
        block.fill(self, size)
    }
}

/// The blocks of such a decoder.
pub(super) struct Parallel {
    decoder: Box<dyn Decoder>,
    /// The bytes of its start that the plain decoder has already given.
    to_skip: u64,
    /// Each is held back until the plain decoder would surely get past it too.
    held: VecDeque<Block>,
    held_bytes: usize,
    spare: Block,
    has_ended: bool,
    /// The bytes that it has given.
    pub(super) given: u64,
}

impl Parallel {
    pub(super) fn new(decoder: Box<dyn Decoder>, to_skip: u64) -> Self {
        let (held, spare) = (VecDeque::new(), Block::default());
        Self { decoder, to_skip, held, held_bytes: 0, spare, has_ended: false, given: 0 }
    }

    /// Gives `block` up to `size` bytes, and says whether they are the last. After a failure it is empty.
    pub(super) fn claim(&mut self, size: usize, block: &mut Block) -> io::Result<bool> {
        while !self.has_ended
            && self.held.front().is_none_or(|first| self.held_bytes - first.len < MOST_LOST_BYTES)
        {
            let mut next = Block { gap: block.gap, ..std::mem::take(&mut self.spare) };
            self.has_ended = self.decoder.fill(&mut next, size)?;
            let skipped = self.to_skip.min(next.len as u64);
            next.skip(skipped as usize);
            self.to_skip -= skipped;
            self.held_bytes += next.len;
            self.held.push_back(next);
        }
        let first = self.held.pop_front().unwrap_or_default();
        (self.held_bytes, self.given) =
            (self.held_bytes - first.len, self.given + first.len as u64);
        self.spare = std::mem::replace(block, first);
        Ok(self.held.is_empty())
    }
}
