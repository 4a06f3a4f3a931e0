//! Unpacks one gzip file on several threads, in the two stages of pugz (Kerbiriou and Chikhi 2019) and
//! rapidgzip (Knespel and Brunst 2023).
//!
//! ```text
//! decode a piece -> pass the window on -> resolve the markers -> verify
//!  side by side          in turn             side by side        in turn
//! ```
//!
//! A piece starts at what looks like a block, and counts only if the piece before ends exactly there.
//! The reader decodes whatever lies between them. So a false start, or a block of another kind, never
//! changes the content. If too much falls to the reader, it gives up in favour of the plain decoder.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crc32fast::Hasher;

use super::piece::{MOST_BYTES, Piece, Window, header_len};
use crate::engine::map::Prefetch;
use crate::io::block::{Block, Decoder, read_exact_at};
use crate::{Engine, Stage};

/// What a thread holds at most: three pieces, with their input and their markers.
pub(super) const THREAD_BYTES: usize = 9 * MOST_BYTES;
/// The content that a piece is meant to have. Finding its start then takes a twentieth of its time.
pub(super) const PIECE_BYTES: usize = 2 << 20;
/// The first pieces have this share of that as input, and no piece has less.
const LEAST_SHARE: usize = 256;
/// So much of the content may fall to the reader, or this share of it. Beyond that the plain decoder is faster.
const IN_TURN_BYTES: u64 = 32 << 20;
const IN_TURN_SHARE: u64 = 4;
const MOST_HEADER_BYTES: u64 = 4 << 10;

/// The content of a file. Its errors say nothing of their cause.
pub(super) struct Gzip {
    file: Arc<File>,
    file_len: u64,
    taken: Arc<AtomicU64>,
    /// With threads of its own, since those of the job wait for its content.
    engine: Engine,
    piece_bytes: usize,
    /// The bits of the next piece: where they start, and how many.
    planned: u64,
    step: u64,
    decoding: Prefetch<Piece>,
    /// A piece that starts after `position`, the bit up to which they are known to follow each other.
    early: Option<Piece>,
    position: u64,
    /// The content up to there, and how much of it the reader has decoded.
    bytes: u64,
    bytes_in_turn: u64,
    window: Window,
    resolving: Prefetch<Piece>,
    /// The checksum and the size of the member that is open.
    member: (Hasher, usize),
    /// The piece that is being read, and how far.
    current: Piece,
    served: usize,
    /// The gap that the last block was to have.
    gap: usize,
    spares: Vec<Piece>,
}

impl Gzip {
    pub(super) fn new(
        file: Arc<File>,
        file_len: u64,
        taken: Arc<AtomicU64>,
        engine: Engine,
        piece_bytes: usize,
    ) -> Option<Self> {
        let mut header = vec![0; file_len.min(MOST_HEADER_BYTES) as usize];
        read_exact_at(&file, &mut header, 0).ok()?;
        let (position, level, shared) =
            (8 * header_len(&header)? as u64, engine.level(), Arc::clone(&file));
        let decode = move |piece: &mut Piece| piece.decode(level, &shared, file_len, false);
        Some(Self {
            file,
            file_len,
            taken,
            engine,
            piece_bytes,
            planned: position,
            step: 8 * (piece_bytes / LEAST_SHARE) as u64,
            decoding: Prefetch::new(Stage::Reading, decode),
            early: None,
            position,
            bytes: 0,
            bytes_in_turn: 0,
            window: Window::default(),
            resolving: Prefetch::new(Stage::Reading, move |piece: &mut Piece| piece.resolve(level)),
            member: Default::default(),
            current: Piece::default(),
            served: 0,
            gap: 0,
            spares: Vec::new(),
        })
    }

    /// A piece for the bits from `start` on, up to `most`.
    fn piece(&mut self, start: u64, most: u64) -> Piece {
        let mut piece = self.spares.pop().unwrap_or_default();
        piece.content.gap = self.gap;
        piece.bits = start..most.min(start + self.step).min(8 * self.file_len);
        piece
    }

    /// The piece that starts at `position`.
    fn next_in_order(&mut self) -> Option<Piece> {
        loop {
            while self.decoding.len() < self.engine.threads() * 3 / 2
                && self.planned < 8 * self.file_len
            {
                let piece = self.piece(self.planned, u64::MAX);
                self.planned = piece.bits.end;
                self.decoding.push(piece, Some(&self.engine));
            }
            match self.early.take().or_else(|| self.decoding.pop()) {
                Some(piece) if piece.bits.is_empty() || piece.bits.start < self.position => {
                    let is_passed = piece.bits.start <= self.position;
                    self.spares.push(piece);
                    if !is_passed {
                        break;
                    }
                }
                Some(piece) if piece.bits.start == self.position => return Some(piece),
                later => break self.early = later,
            }
        }
        let mut piece =
            self.piece(self.position, self.early.as_ref().map_or(u64::MAX, |next| next.bits.start));
        piece.decode(self.engine.level(), &self.file, self.file_len, true);
        self.bytes_in_turn += piece.len as u64;
        let pays = self.bytes_in_turn <= IN_TURN_BYTES.max(self.bytes / IN_TURN_SHARE);
        (pays && !piece.bits.is_empty()).then_some(piece)
    }

    /// Goes on to the next piece, and says whether there is one.
    fn advance(&mut self) -> Option<bool> {
        while self.resolving.len() < self.engine.threads() / 2 + 1
            && self.position < 8 * self.file_len
        {
            let mut piece = self.next_in_order()?;
            piece.follow(self.engine.level(), &mut self.window)?;
            (self.position, self.bytes) = (piece.bits.end, self.bytes + piece.len as u64);
            let step = (piece.bits.end - piece.bits.start) * self.piece_bytes as u64
                / (piece.len as u64 + 1);
            let most = 8 * self.piece_bytes as u64;
            self.step = step.clamp(most / LEAST_SHARE as u64, most.min(2 * self.step));
            self.resolving.push(piece, Some(&self.engine));
        }
        let Some(piece) = self.resolving.pop() else {
            return self.current.ends_file.then_some(false);
        };
        piece.verify(&mut self.member)?;
        self.taken.fetch_max(piece.bits.end / 8, Relaxed);
        self.spares.push(std::mem::replace(&mut self.current, piece));
        self.served = 0;
        Some(true)
    }
}

impl Decoder for Gzip {
    /// A piece that fits changes places with the block. The threads would wait for a copy, which is made in turn.
    fn fill(&mut self, block: &mut Block, size: usize) -> io::Result<bool> {
        self.gap = block.gap;
        while self.served == self.current.len {
            if !self.advance().ok_or(ErrorKind::InvalidData)? {
                block.resize(0);
                return Ok(true);
            }
        }
        let (content, len) = (&mut self.current.content, size.min(self.current.len - self.served));
        if len == content.len && content.gap >= block.gap {
            std::mem::swap(block, content);
        } else {
            block.resize(len).copy_from_slice(&content.bytes()[self.served..][..len]);
        }
        self.served += len;
        Ok(false)
    }
}
