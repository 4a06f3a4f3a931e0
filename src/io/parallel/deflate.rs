//! Finds a block in the middle of a DEFLATE stream, and decodes it without knowing what came before.
//!
//! Whatever goes wrong gives `None`: damage, a false start, the end of the input or of the room.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::huffman::{Code, Entry, MOST_SYMBOLS};
use super::steps::{SLOTS, STRIDE, Step, steps};
use super::symbols::{KEPT, Kept, Symbols};

/// The bytes that must follow an input, since its bits are loaded ahead.
pub(super) const PADDING: usize = 24;

const STORED: usize = 0;
const FIXED: usize = 1;
const DYNAMIC: usize = 2;
const END_OF_BLOCK: usize = 256;
/// The order in which a header gives the lengths of the code for the other codes' lengths.
const PRECODE_ORDER: [usize; 19] =
    [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];
/// A round of decoding starts before this, and so has room for two steps and the longest match.
const LAST_START: usize = KEPT - 1536;

/// The input, from its lowest bit up.
#[derive(Clone, Copy)]
pub(super) struct Bits<'a> {
    bytes: &'a [u8],
    next: usize,
    /// The next bits, of which `count` come from bytes before `next`. A refill leaves all 64 valid.
    buffer: u64,
    count: u32,
}

impl<'a> Bits<'a> {
    #[inline(always)]
    pub(super) fn at(bytes: &'a [u8], position: usize) -> Option<Self> {
        let mut bits = Self { bytes, next: position / 8, buffer: 0, count: 0 };
        bits.take(position as u32 % 8)?;
        bits.refill().map(|()| bits)
    }

    pub(super) fn position(&self) -> usize {
        8 * self.next - self.count as usize
    }

    #[inline(always)]
    fn refill(&mut self) -> Option<()> {
        let word = self.bytes.get(self.next..self.next.wrapping_add(8))?.first_chunk()?;
        self.buffer |= u64::from_le_bytes(*word) << self.count;
        self.next += 7 - self.count as usize / 8;
        self.count |= 56;
        Some(())
    }

    #[inline(always)]
    fn skip(&mut self, bits: u32) {
        (self.buffer, self.count) = (self.buffer >> bits, self.count - bits);
    }

    #[inline(always)]
    fn take(&mut self, bits: u32) -> Option<usize> {
        self.refill()?;
        let value = self.buffer & ((1 << bits) - 1);
        self.skip(bits);
        Some(value as usize)
    }

    /// Whether the block that starts here is of the kind that [`find_block`] finds.
    pub(super) fn is_at_dynamic_block(mut self) -> bool {
        self.take(3).is_some_and(|header| header >> 1 == DYNAMIC)
    }
}

/// The two codes of a block.
struct Codes {
    literals: Code<SLOTS>,
    distances: Code<512>,
}

impl Codes {
    fn new(literals: &[u8], distances: &[u8]) -> Option<Self> {
        let literal = |symbol: usize| match symbol.wrapping_sub(END_OF_BLOCK + 1) {
            _ if symbol < END_OF_BLOCK => Entry::literal(symbol),
            _ if symbol == END_OF_BLOCK => Entry::END,
            rank @ 0..4 => Entry::number(3 + rank, 0),
            rank @ 4..28 => Entry::number(3 + ((4 + rank % 4) << (rank / 4 - 1)), rank / 4 - 1),
            28 => Entry::number(258, 0),
            _ => Entry::INVALID,
        };
        let distance = |symbol: usize| match symbol {
            0..2 => Entry::number(1 + symbol, 0),
            2..30 => Entry::number(1 + ((2 + symbol % 2) << (symbol / 2 - 1)), symbol / 2 - 1),
            _ => Entry::INVALID,
        };
        let distances = Code::new(distances, distance)?;
        Some(Self { literals: Code::new(literals, literal)?, distances })
    }

    fn fixed() -> Option<Self> {
        let length = |symbol| match symbol {
            144..256 => 9,
            256..280 => 7,
            _ => 8,
        };
        Self::new(&std::array::from_fn::<_, MOST_SYMBOLS, _>(length), &[5; 32])
    }

    /// Those that the header of a dynamic block describes.
    fn read(bits: &mut Bits<'_>) -> Option<Self> {
        let (literals, distances) = (257 + bits.take(5)?, 1 + bits.take(5)?);
        let mut precode = [0; PRECODE_ORDER.len()];
        for &symbol in &PRECODE_ORDER[..4 + bits.take(4)?] {
            precode[symbol] = bits.take(3)? as u8;
        }
        let precode = Code::<128>::new(&precode, |symbol| Entry::number(symbol, 0))?;
        let mut lengths = [0; 286 + 30];
        let (lengths, mut filled) = (lengths.get_mut(..literals + distances)?, 0_usize);
        while filled < lengths.len() {
            bits.refill()?;
            let entry = Some(precode.look_up(bits.buffer)).filter(|entry| !entry.is_rare())?;
            bits.skip(entry.bits());
            let (length, times) = match entry.value(0) {
                16 => (lengths[filled.checked_sub(1)?], 3 + bits.take(2)?),
                17 => (0, 3 + bits.take(3)?),
                18 => (0, 11 + bits.take(7)?),
                length => (length as u8, 1),
            };
            lengths.get_mut(filled..filled + times)?.fill(length);
            filled += times;
        }
        let is_sound = literals <= 286 && distances <= 30 && lengths[END_OF_BLOCK] > 0;
        is_sound.then(|| Self::new(&lengths[..literals], &lengths[literals..]))?
    }
}

/// The first of these bits at which the header of a dynamic block is sound. Among random bits, that
/// is one in some billions.
#[inline(always)]
pub(super) fn find_block(bytes: &[u8], within: Range<usize>) -> Option<usize> {
    /// The positions that one word shows, with the 13 bits from each on.
    const STEP: usize = 48;
    /// The share of all codes, in 128ths, that four lengths of the precode take.
    static SPACE: [u16; 1 << 12] = {
        let (mut space, mut lengths) = ([0; 1 << 12], 1);
        while lengths < space.len() {
            space[lengths] = space[lengths >> 3] + (128 >> (lengths & 7)) % 128;
            lengths += 1;
        }
        space
    };

    for first in within.clone().step_by(STEP) {
        // The type is dynamic, and neither count of symbols is 30 or 31.
        let word = Bits::at(bytes, first)?.buffer;
        let four_ones = word & word >> 1 & word >> 2 & word >> 3;
        let mut starts = !word >> 1 & word >> 2 & !four_ones >> 4 & !four_ones >> 9;
        starts &= (1 << STEP.min(within.end - first)) - 1;
        while starts != 0 {
            let start = first + starts.trailing_zeros() as usize;
            starts &= starts - 1;
            let header = Bits::at(bytes, start + 13)?.buffer;
            let lengths = header >> 4 & ((1 << (3 * (4 + (header & 0xf)))) - 1);
            let space = [0, 12, 24, 36, 48].map(|at| SPACE[(lengths >> at) as usize % SPACE.len()]);
            if space.iter().sum::<u16>() == 128
                && Codes::read(&mut Bits::at(bytes, start + 3)?).is_some()
            {
                return Some(start);
            }
        }
    }
    None
}

/// Says whether it is the last block of its stream.
pub(super) fn decode_block(
    level: Level,
    bits: &mut Bits<'_>,
    symbols: &mut Symbols<'_>,
) -> Option<bool> {
    let is_last = bits.take(1)? == 1;
    let codes = match bits.take(2)? {
        STORED => return copy_stored(level, bits, symbols).map(|()| is_last),
        FIXED => Codes::fixed()?,
        DYNAMIC => Codes::read(bits)?,
        _ => return None,
    };
    dispatch!(level, _simd => {
        let steps = steps(&codes.literals, &codes.distances);
        loop {
            let (mut own_bits, mut end) = (*bits, symbols.end);
            let (kept, floor) = (&mut *symbols.kept, symbols.floor);
            let has_ended = decode_tokens(&codes, &steps, &mut own_bits, kept, floor, &mut end);
            (*bits, symbols.end) = (own_bits, end);
            if has_ended? {
                return Some(is_last);
            }
            symbols.make_room(level)?;
        }
    })
}

fn copy_stored(level: Level, bits: &mut Bits<'_>, symbols: &mut Symbols<'_>) -> Option<()> {
    bits.skip(bits.count % 8);
    let len = bits.take(16).filter(|&len| bits.take(16) == Some(len ^ 0xffff))?;
    let start = bits.position() / 8;
    *bits = Bits { next: start + len, buffer: 0, count: 0, ..*bits };
    let stored = bits.bytes.get(start..start + len)?;
    if symbols.end + len > KEPT {
        symbols.make_room(level)?;
    }
    let room = &mut symbols.kept[symbols.end..][..len];
    room.iter_mut().zip(stored).for_each(|(symbol, &byte)| *symbol = byte.into());
    symbols.end += len;
    Some(())
}

/// Writes from `end` on, with matches that reach back to `floor`. Says whether the block has ended, or
/// else the room.
#[inline(always)]
fn decode_tokens(
    Codes { literals, distances }: &Codes,
    steps: &[Step; SLOTS],
    bits: &mut Bits<'_>,
    symbols: &mut Kept,
    floor: usize,
    end: &mut usize,
) -> Option<bool> {
    loop {
        bits.refill()?;
        // Two steps take at most 48 bits, so the next can be looked up before the refill.
        let mut step = &steps[bits.buffer as usize % SLOTS];
        'steps: loop {
            if *end >= LAST_START {
                return Some(false);
            }
            bits.refill()?;
            for _ in 0..2 {
                let ((literals, count), (len, distance)) =
                    (step.literals(), step.matched(bits.buffer));
                // A window always precedes the end, so the remainder only spares a check of the bounds.
                let start = (*end + count).wrapping_sub(distance) % KEPT;
                if len > distance || start < floor {
                    break 'steps;
                }
                symbols[*end..*end + 2].copy_from_slice(&literals);
                symbols.copy_within(start..start + STRIDE, *end + count);
                *end += count + len;
                bits.skip(step.bits());
                step = &steps[bits.buffer as usize % SLOTS];
            }
        }

        // One token that is no step, or whose match is long or overlaps itself.
        bits.refill()?;
        let entry = literals.decode(bits.buffer);
        let value = entry.value(bits.buffer);
        bits.skip(entry.bits());
        if entry.is_literal() {
            (symbols[*end], *end) = (value as u16, *end + 1);
        } else if entry.is_rare() {
            return entry.is(Entry::END).then_some(true);
        } else {
            let far = Some(distances.decode(bits.buffer)).filter(|far| !far.is_rare())?;
            let distance = far.value(bits.buffer);
            bits.skip(far.bits());
            let start = end.checked_sub(distance).filter(|&start| start >= floor)?;
            copy_match(&mut symbols[start..*end + value + STRIDE], distance);
            *end += value;
        }
    }
}

/// Repeats the first `distance` symbols up to the last [`STRIDE`], which it may overwrite.
#[inline(always)]
fn copy_match(symbols: &mut [u16], distance: usize) {
    let (mut done, end) = (distance, symbols.len() - STRIDE);
    // A match that overlaps itself doubles until a stride no longer would.
    let mut period = distance;
    while period < STRIDE && done < end {
        symbols.copy_within(..STRIDE, done);
        (done, period) = (done + period, 2 * period);
    }
    while done < end {
        symbols.copy_within(done - period..done - period + STRIDE, done);
        done += STRIDE;
    }
}
