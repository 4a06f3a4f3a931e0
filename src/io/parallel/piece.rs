//! Some blocks of a gzip file, which one thread decodes to symbols and another turns into bytes.

use std::fs::File;
use std::ops::Range;

use crc32fast::Hasher;
use fearless_simd::{Level, dispatch};
use flate2::bufread::GzDecoder;

use super::deflate::{Bits, FIRST_MARKER, PADDING, WINDOW, decode_block, find_block};
use crate::io::bgzf::block_len;
use crate::io::block::{Block, read_exact_at};

/// The room for symbols doubles up to this. One block of the `gzip` program can make 8.1 Mi.
pub(super) const MOST_SYMBOLS: usize = 9 << 20;
const FIRST_SYMBOLS: usize = MOST_SYMBOLS >> 7;
/// The bytes that are read past a piece for its last block, in each attempt.
const LOOKAHEADS: [u64; 3] = [128 << 10, 1 << 20, 4 << 20];

/// The last bytes of the content so far.
pub(super) struct Window {
    /// The byte that each symbol stands for. Every `u16` is in bounds.
    bytes: Box<[u8; 1 << 16]>,
    /// How many of them belong to the member that is open.
    in_member: usize,
}

impl Default for Window {
    fn default() -> Self {
        Self { bytes: Box::new(std::array::from_fn(|symbol| symbol as u8)), in_member: 0 }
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
    symbols: Vec<u16>,
    window: Window,
    ends: Vec<MemberEnd>,
    /// For the stretches of the content between those ends.
    checksums: Vec<Hasher>,
}

impl Piece {
    /// Decodes from the first dynamic block in its bits, or from their start if that `is_known`, up
    /// to the first dynamic block behind them. It stops early at a block that fails.
    pub(super) fn decode(&mut self, level: Level, file: &File, file_len: u64, is_known: bool) {
        if self.symbols.is_empty() {
            self.symbols.extend((FIRST_MARKER as u16..).take(WINDOW));
            self.symbols.resize(FIRST_SYMBOLS, 0);
        }
        let (first, stop) = (self.bits.start / 8, self.bits.end);
        let meant = (self.bits.start % 8) as usize..(stop - 8 * first) as usize;
        let mut decoded = is_known.then_some(meant.start..meant.start);
        (self.len, self.ends_file) = (0, false);
        self.ends.clear();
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
            let ran_out = self.decode_blocks(level, &mut decoded.end, meant.end, is_all);
            if !ran_out || is_all {
                break;
            }
        }
        let Range { start, end } = decoded.unwrap_or(meant.end..meant.end);
        self.bits = 8 * first + start as u64..8 * first + end as u64;
    }

    /// Moves `next` past each whole block, and says whether the input ran out. That `is_all` if the
    /// file has no more.
    fn decode_blocks(&mut self, level: Level, next: &mut usize, stop: usize, is_all: bool) -> bool {
        let input = &self.input[..self.input.len() - PADDING];
        while let Some(mut bits) = Bits::at(&self.input, *next)
            && !(*next >= stop && bits.is_at_dynamic_block())
        {
            let floor = self.ends.last().map_or(0, |member| WINDOW + member.at);
            let block = decode_block(
                level,
                &mut bits,
                &mut self.symbols[floor..],
                WINDOW + self.len - floor,
            );
            let Some(rest) = input.get(bits.position().div_ceil(8)..) else { return true };
            let Some((end, ends_member)) = block else {
                if self.symbols.len() == MOST_SYMBOLS {
                    return false;
                }
                self.symbols.resize(2 * self.symbols.len(), 0);
                continue;
            };
            let len = floor + end - WINDOW;
            *next = if ends_member {
                let Some((trailer, rest)) = rest.split_first_chunk::<8>() else { return true };
                self.ends_file = is_all && rest.is_empty();
                let Some(header) = header_len(rest).or(self.ends_file.then_some(0)) else {
                    return true;
                };
                let [crc, size] = bytemuck::cast::<_, [u32; 2]>(*trailer).map(u32::from_le);
                self.ends.push(MemberEnd { at: len, crc, size });
                8 * (input.len() - rest.len() + header)
            } else {
                bits.position()
            };
            self.len = len;
        }
        false
    }

    /// Takes the window before it, and leaves the one behind it. Fails if a match reaches back past
    /// the start of its member.
    pub(super) fn follow(&mut self, window: &mut Window) -> Option<()> {
        let outside = FIRST_MARKER as u16..(FIRST_MARKER + WINDOW - window.in_member) as u16;
        let near = &self.symbols[WINDOW..WINDOW + self.len.min(WINDOW)];
        if !outside.is_empty() && near.iter().any(|symbol| outside.contains(symbol)) {
            return None;
        }
        std::mem::swap(&mut self.window, window);
        for (byte, &symbol) in
            window.bytes[FIRST_MARKER..].iter_mut().zip(&self.symbols[self.len..][..WINDOW])
        {
            *byte = self.window.bytes[usize::from(symbol)];
        }
        let open =
            self.ends.last().map_or(self.window.in_member + self.len, |end| self.len - end.at);
        window.in_member = open.min(WINDOW);
        Some(())
    }

    /// Replaces the markers by the bytes of its window, and takes the checksums.
    pub(super) fn resolve(&mut self, level: Level) {
        const RUN: usize = 32;

        let runs = self.len.div_ceil(RUN);
        // The room goes from piece to piece, and should seldom prove too small.
        let content = self.content.resize((runs * RUN).next_power_of_two());
        let symbols = &self.symbols[WINDOW..].as_chunks::<RUN>().0[..runs];
        let (content, bytes) = (content.as_chunks_mut::<RUN>().0, &*self.window.bytes);
        dispatch!(level, _simd => for (symbols, content) in symbols.iter().zip(content) {
            if usize::from(symbols.iter().fold(0, |any, symbol| any | symbol)) < FIRST_MARKER {
                content.iter_mut().zip(symbols).for_each(|(byte, &symbol)| *byte = symbol as u8);
            } else {
                content.iter_mut().zip(symbols).for_each(|(byte, &symbol)| *byte = bytes[usize::from(symbol)]);
            }
        });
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
