//! Some blocks of a gzip file, which one thread decodes, and whose markers another resolves.

use std::fs::File;
use std::ops::Range;

use crc32fast::Hasher;
use fearless_simd::{Level, dispatch};
use flate2::bufread::GzDecoder;

use super::deflate::{Bits, PADDING, decode_block, find_block};
use super::symbols::{FIRST_MARKER, MarkedRun, Meanings, Symbols, WINDOW};
use crate::engine::simd::LANES;
use crate::io::bgzf::block_len;
use crate::io::block::{Block, read_exact_at};

/// The room for a piece's content. One block of the `gzip` program can make 8.1 MiB.
pub(super) const MOST_BYTES: usize = 9 << 20;
/// The bytes that are read past a piece for its last block, in each attempt.
const LOOKAHEADS: [u64; 3] = [128 << 10, 1 << 20, 4 << 20];

/// The last bytes of the content so far.
pub(super) struct Window {
    meanings: Box<Meanings>,
    /// How many of the bytes belong to the member that is open.
    in_member: usize,
}

impl Default for Window {
    fn default() -> Self {
        Self { meanings: Box::new(std::array::from_fn(|symbol| symbol as u8)), in_member: 0 }
    }
}

/// A member that ends within a piece.
struct MemberEnd {
    /// Among the piece's bytes.
    at: usize,
    crc: u32,
    size: u32,
}

#[derive(Default)]
pub(super) struct Piece {
    /// The bits of the file that it is meant to have, and then those that it has. If it found no
    /// block, they are empty.
    pub(super) bits: Range<u64>,
    /// The bytes of its content.
    pub(super) len: usize,
    /// Whether it ends with a member, behind which the file has nothing.
    pub(super) ends_file: bool,
    pub(super) content: Block,
    input: Vec<u8>,
    marked: Vec<MarkedRun>,
    window: Window,
    ends: Vec<MemberEnd>,
    /// For the stretches of the content between those ends.
    checksums: Vec<Hasher>,
}

impl Piece {
    /// Decodes from the first dynamic block in its bits, or from their start if that `is_known`, up
    /// to the first dynamic block behind them. It stops early at a block that fails.
    pub(super) fn decode(&mut self, level: Level, file: &File, file_len: u64, is_known: bool) {
        let (first, stop) = (self.bits.start / 8, self.bits.end);
        let meant = (self.bits.start % 8) as usize..(stop - 8 * first) as usize;
        let mut decoded = is_known.then_some(meant.start..meant.start);
        for lookahead in LOOKAHEADS {
            let len = (file_len.min(stop / 8 + lookahead) - first) as usize;
            self.input.resize(len + PADDING, 0);
            if read_exact_at(file, &mut self.input[..len], first).is_err() {
                break;
            }
            let find = || dispatch!(level, _simd => find_block(&self.input, meant.clone()));
            decoded = decoded.or_else(|| find().map(|start| start..start));
            let (Some(decoded), is_all) = (&mut decoded, first + len as u64 == file_len) else {
                break;
            };
            let ran_out = self.decode_blocks(level, decoded, meant.end, is_all);
            if !ran_out || is_all {
                break;
            }
        }
        let Range { start, end } = decoded.unwrap_or(meant.end..meant.end);
        self.bits = 8 * first + start as u64..8 * first + end as u64;
    }

    /// Decodes from the start of `decoded`, and moves its end past each whole block. Says whether the input
    /// ran out. That `is_all` if the file has no more.
    fn decode_blocks(
        &mut self,
        level: Level,
        decoded: &mut Range<usize>,
        stop: usize,
        is_all: bool,
    ) -> bool {
        let input = &self.input[..self.input.len() - PADDING];
        let mut symbols = Symbols::new(self.content.resize(MOST_BYTES), &mut self.marked);
        (decoded.end, self.len, self.ends_file) = (decoded.start, 0, false);
        self.ends.clear();
        let ran_out = loop {
            let is_wanted = |bits: &Bits<'_>| decoded.end < stop || !bits.is_at_dynamic_block();
            let Some(mut bits) = Bits::at(&self.input, decoded.end).filter(is_wanted) else {
                break false;
            };
            let block = decode_block(level, &mut bits, &mut symbols);
            let Some(rest) = input.get(bits.position().div_ceil(8)..) else { break true };
            let Some(ends_member) = block else { break false };
            decoded.end = if ends_member {
                let Some((trailer, rest)) = rest.split_first_chunk::<8>() else { break true };
                self.ends_file = is_all && rest.is_empty();
                let Some(header) = header_len(rest).or(self.ends_file.then_some(0)) else {
                    break true;
                };
                let [crc, size] = bytemuck::cast::<_, [u32; 2]>(*trailer).map(u32::from_le);
                self.ends.push(MemberEnd { at: symbols.len(), crc, size });
                symbols.floor = symbols.end;
                8 * (input.len() - rest.len() + header)
            } else {
                bits.position()
            };
            self.len = symbols.len();
        };
        symbols.finish(level, self.len);
        ran_out
    }

    /// Takes the window before it, and leaves the one behind it. Fails if a match reaches back past
    /// the start of its member.
    pub(super) fn follow(&mut self, level: Level, window: &mut Window) -> Option<()> {
        let outside = FIRST_MARKER..FIRST_MARKER + WINDOW - window.in_member;
        let near = self.marked.iter().take_while(|run| run.start < WINDOW && !outside.is_empty());
        let content = &self.content.bytes()[..self.len];
        if near.flat_map(|run| run.symbols(content)).any(|symbol| outside.contains(&symbol)) {
            return None;
        }
        std::mem::swap(&mut self.window, window);
        let own = self.len.min(WINDOW);
        self.resolve_from(level, (self.len - own) / LANES * LANES);
        let (older, newer) = window.meanings[FIRST_MARKER..][..WINDOW].split_at_mut(WINDOW - own);
        older.copy_from_slice(&self.window.meanings[FIRST_MARKER..][own..WINDOW]);
        newer.copy_from_slice(&self.content.bytes()[self.len - own..self.len]);
        let open =
            self.ends.last().map_or(self.window.in_member + self.len, |end| self.len - end.at);
        window.in_member = open.min(WINDOW);
        Some(())
    }

    fn resolve_from(&mut self, level: Level, start: usize) {
        let runs = self.marked.drain(self.marked.partition_point(|run| run.start < start)..);
        let (content, meanings) = (self.content.bytes_mut(), &*self.window.meanings);
        dispatch!(level, simd => for run in runs.as_slice() {
            run.resolve(simd, content, meanings);
        });
    }

    /// Replaces the markers by the bytes of its window, and takes the checksums.
    pub(super) fn resolve(&mut self, level: Level) {
        self.resolve_from(level, 0);
        self.content.len = self.len;
        let mut start = 0;
        let checksum = |end: usize| {
            let mut checksum = Hasher::new();
            checksum.update(&self.content.bytes()[std::mem::replace(&mut start, end)..end]);
            checksum
        };
        self.checksums =
            self.ends.iter().map(|end| end.at).chain([self.len]).map(checksum).collect();
    }

    /// Checks the members that end in it. `open` is the checksum and the size of the one before it,
    /// and then of the one that it leaves open.
    pub(super) fn verify(&self, open: &mut (Hasher, usize)) -> Option<()> {
        let mut start = 0;
        for (end, checksum) in self.ends.iter().zip(&self.checksums) {
            let (mut crc, size) = std::mem::take(open);
            crc.combine(checksum);
            if (crc.finalize(), (size + end.at - start) as u32) != (end.crc, end.size) {
                return None;
            }
            start = end.at;
        }
        open.0.combine(self.checksums.last()?);
        open.1 += self.len - start;
        Some(())
    }
}

/// The size of the member's header with which these bytes start. BGZF has none, since only the plain
/// decoder checks for its end-of-file block.
pub(super) fn header_len(bytes: &[u8]) -> Option<usize> {
    let member = GzDecoder::new(bytes);
    let len = bytes.len() - member.get_ref().len();
    (member.header().is_some() && block_len(bytes).is_none() && len < bytes.len()).then_some(len)
}
