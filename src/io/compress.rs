//! Compresses an output on the engine's threads, into bytes that do not depend on their number.

use std::fs::File;
use std::io::{self, Read, Write};

use liblzma::stream::{Check, MtStreamBuilder};
use liblzma::write::XzEncoder;

use super::archive::Compression;
use super::bgzf::{self, END_BLOCK, FULL_BLOCK_BYTES};
use super::replace::Staged;
use super::sink::{Sink, Target};
use crate::engine::map::Prefetch;
use crate::{Engine, Stage};

/// The encoder's share of the memory.
const MEMORY_SHARE: usize = 8;
/// What a thread of xz or zstd holds at these levels.
const THREAD_BYTES: usize = 24 << 20;
const XZ_LEVEL: u32 = 1;
/// The content that a thread deflates at a time, and how many such pieces may wait for each.
const PIECE_BYTES: usize = 8 * FULL_BLOCK_BYTES;
const PIECES_A_THREAD: usize = 4;

pub(super) fn compressed(
    target: Target<File>,
    compression: Compression,
    engine: &Engine,
) -> io::Result<Box<dyn Sink>> {
    let memory = engine.memory() / MEMORY_SHARE;
    let threads = engine.threads().min(memory / THREAD_BYTES).max(1) as u32;
    Ok(match compression {
        Compression::Gzip => Box::new(BgzfEncoder::new(target, engine, memory)),
        Compression::Zstd => {
            let mut encoder = zstd::Encoder::new(target, zstd::DEFAULT_COMPRESSION_LEVEL)?;
            encoder.include_checksum(true).and(encoder.multithread(threads))?;
            Box::new(encoder)
        }
        Compression::Xz => {
            let mut options = MtStreamBuilder::new();
            let stream = options.preset(XZ_LEVEL).check(Check::Crc64).threads(threads).encoder()?;
            Box::new(XzEncoder::new_stream(target, stream))
        }
        Compression::Bzip2 => Box::new(bzip2::write::BzEncoder::new(target, Default::default())),
    })
}

/// A part of an archive, which others may follow. Those of BGZF lack its end-of-file block.
pub(super) fn compress_piece(compression: Compression, content: &[u8]) -> io::Result<Vec<u8>> {
    let mut packed = Vec::new();
    match compression {
        Compression::Gzip => bgzf::deflate(content, &mut packed),
        Compression::Zstd => {
            let mut encoder = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
            packed = encoder.include_checksum(true).and_then(|()| encoder.compress(content))?;
        }
        Compression::Xz => {
            _ = liblzma::read::XzEncoder::new(content, XZ_LEVEL).read_to_end(&mut packed)?
        }
        Compression::Bzip2 => {
            _ = bzip2::read::BzEncoder::new(content, Default::default()).read_to_end(&mut packed)?
        }
    }
    Ok(packed)
}

#[derive(Default)]
struct Piece {
    content: Vec<u8>,
    deflated: Vec<u8>,
}

struct BgzfEncoder {
    target: Target<File>,
    engine: Engine,
    open: Piece,
    pieces: Prefetch<Piece>,
    most_pieces: usize,
}

impl BgzfEncoder {
    fn new(target: Target<File>, engine: &Engine, memory: usize) -> Self {
        let others = if engine.threads() > 1 { PIECES_A_THREAD * engine.threads() } else { 0 };
        Self {
            target,
            engine: engine.clone(),
            open: Piece::default(),
            pieces: Prefetch::new(Stage::Writing, |piece: &mut Piece| {
                bgzf::deflate(&piece.content, &mut piece.deflated);
            }),
            most_pieces: others.min(memory / (2 * PIECE_BYTES)),
        }
    }

    /// Ends the open piece, and writes all but so many.
    fn close_piece(&mut self, kept: usize) -> io::Result<()> {
        self.pieces.push(std::mem::take(&mut self.open), (kept > 0).then_some(&self.engine));
        while self.pieces.len() > kept
            && let Some(mut piece) = self.pieces.pop()
        {
            self.target.write_all(&piece.deflated)?;
            piece.content.clear();
            piece.deflated.clear();
            self.open = piece;
        }
        Ok(())
    }

    fn finish(mut self) -> io::Result<Target<File>> {
        self.close_piece(0)?;
        self.target.write_all(END_BLOCK).map(|()| self.target)
    }
}

impl Write for BgzfEncoder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.open.content.len() == PIECE_BYTES {
            self.close_piece(self.most_pieces)?;
        }
        let taken = bytes.len().min(PIECE_BYTES - self.open.content.len());
        self.open.content.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.close_piece(0)
    }
}

macro_rules! compressors {
    ($($encoder:ty),*) => {$(
        impl Sink for $encoder {
            fn finish(self: Box<Self>) -> io::Result<Option<Staged>> {
                Box::new((*self).finish()?).finish()
            }
        }
    )*};
}

compressors!(
    BgzfEncoder,
    zstd::Encoder<'static, Target<File>>,
    XzEncoder<Target<File>>,
    bzip2::write::BzEncoder<Target<File>>
);
