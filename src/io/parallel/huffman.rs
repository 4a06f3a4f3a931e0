//! The Huffman codes of DEFLATE (RFC 1951), as tables that the next bits of the input index.

/// The longest code, in bits, and the most symbols in an alphabet.
const LONGEST: usize = 15;
pub(super) const MOST_SYMBOLS: usize = 288;

/// What the next bits mean.
///
/// ```text
/// 31        16 15   12 11          8 7                   0
/// |  value    | kind  | bits of code | with its extra bits |
/// ```
#[derive(Clone, Copy)]
pub(super) struct Entry(u32);

impl Entry {
    const LITERAL: u32 = 1 << 12;
    /// Neither a literal nor a number, but one of the next three.
    const RARE: u32 = 1 << 14;
    const LONG_CODE: Self = Self(Self::RARE);
    pub(super) const END: Self = Self(Self::RARE | 1 << 16);
    pub(super) const INVALID: Self = Self(Self::RARE | 2 << 16);

    pub(super) const fn literal(byte: usize) -> Self {
        Self((byte as u32) << 16 | Self::LITERAL)
    }

    /// A length or a distance, to whose `base` the extra bits are added.
    pub(super) const fn number(base: usize, extra_bits: usize) -> Self {
        Self((base << 16 | extra_bits) as u32)
    }

    fn with_code(self, bits: usize) -> Self {
        Self(self.0 + bits as u32 * 0x101)
    }

    #[inline(always)]
    pub(super) fn bits(self) -> u32 {
        self.0 & 0x3f
    }

    #[inline(always)]
    pub(super) fn code_bits(self) -> u32 {
        self.0 >> 8 & 0xf
    }

    #[inline(always)]
    pub(super) fn is_literal(self) -> bool {
        self.0 & Self::LITERAL != 0
    }

    #[inline(always)]
    pub(super) fn is_rare(self) -> bool {
        self.0 & Self::RARE != 0
    }

    #[inline(always)]
    pub(super) fn is(self, rare: Self) -> bool {
        self.0 >> 12 == rare.0 >> 12
    }

    /// The literal or the number, given the input from its code on.
    #[inline(always)]
    pub(super) fn value(self, input: u64) -> usize {
        let extra = (input & ((1 << self.bits()) - 1)) >> self.code_bits();
        (self.0 >> 16) as usize + extra as usize
    }
}

/// A code whose table has so many slots. Longer codes are rare, and are decoded a bit at a time.
pub(super) struct Code<const SLOTS: usize> {
    table: [Entry; SLOTS],
    /// How many codes have each length, and their entries in the order of the codes.
    counts: [usize; LONGEST + 1],
    sorted: [Entry; MOST_SYMBOLS],
}

impl<const SLOTS: usize> Code<SLOTS> {
    const TABLE_BITS: usize = SLOTS.ilog2() as usize;

    /// The canonical code with these lengths. As in zlib it must be complete, unless it has one
    /// symbol at most.
    pub(super) fn new(lengths: &[u8], meaning: impl Fn(usize) -> Entry) -> Option<Self> {
        let mut counts = [0; LONGEST + 1];
        lengths.iter().for_each(|&len| counts[usize::from(len)] += 1);
        let space: usize = (1..=LONGEST).map(|len| counts[len] << (LONGEST - len)).sum();
        if space != 1 << LONGEST && lengths.len() - counts[0] != counts[1].min(1) {
            return None;
        }
        let (mut codes, mut places) = ([0; LONGEST + 1], [0; LONGEST + 1]);
        for len in 1..LONGEST {
            codes[len + 1] = (codes[len] + counts[len]) << 1;
            places[len + 1] = places[len] + counts[len];
        }
        let (mut table, mut sorted) = ([Entry::LONG_CODE; SLOTS], [Entry::INVALID; MOST_SYMBOLS]);
        for (symbol, &len) in lengths.iter().enumerate().filter(|&(_, &len)| len > 0) {
            let len = usize::from(len);
            let entry = meaning(symbol).with_code(len);
            if len <= Self::TABLE_BITS {
                let first = usize::from((codes[len] as u16).reverse_bits() >> (16 - len));
                table[first..].iter_mut().step_by(1 << len).for_each(|slot| *slot = entry);
            }
            sorted[places[len]] = entry;
            (codes[len], places[len]) = (codes[len] + 1, places[len] + 1);
        }
        Some(Self { table, counts, sorted })
    }

    /// The entry for the next bits, which is a rare one if their code is long.
    #[inline(always)]
    pub(super) fn look_up(&self, input: u64) -> Entry {
        self.table[input as usize % SLOTS]
    }

    /// The entry for the next bits, whatever the length of their code.
    #[inline(always)]
    pub(super) fn decode(&self, input: u64) -> Entry {
        let entry = self.look_up(input);
        if entry.is(Entry::LONG_CODE) { self.decode_long(input) } else { entry }
    }

    #[cold]
    fn decode_long(&self, input: u64) -> Entry {
        // `rank` counts the code among those of its length, and `shorter` those that are shorter.
        let (mut rank, mut shorter) = (0, 0);
        for (bit, &count) in self.counts[1..].iter().enumerate() {
            rank = rank << 1 | (input >> bit & 1) as usize;
            if rank < count {
                return self.sorted[shorter + rank];
            }
            (rank, shorter) = (rank - count, shorter + count);
        }
        Entry::INVALID
    }
}
