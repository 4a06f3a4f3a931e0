//! Writes deflate streams token by token, to reach what no compressor makes.

use fastrand::Rng;

use crate::io::bgzf::END_BLOCK;

pub(super) const END: usize = 256;

#[derive(Clone, Copy)]
pub(super) enum Token {
    Literal(u8),
    Match { len: usize, distance: usize },
}

/// A symbol, and the value and the number of its extra bits.
pub(super) type Symbol = (usize, usize, u8);

impl Token {
    /// Those of the literal or the length, and of the distance.
    fn symbols(self) -> (Symbol, Option<Symbol>) {
        // After the first two groups, each has one extra bit more than the one before.
        let grouped = |value: usize, group: usize| {
            let extra = (value / group).max(1).ilog2();
            (extra as usize * group + (value >> extra), value % (1 << extra), extra as u8)
        };
        match self {
            Self::Literal(byte) => ((byte.into(), 0, 0), None),
            Self::Match { len, distance } => {
                let (rank, value, bits) = if len == 258 { (28, 0, 0) } else { grouped(len - 3, 4) };
                ((END + 1 + rank, value, bits), Some(grouped(distance - 1, 2)))
            }
        }
    }
}

/// The length of each symbol's codeword.
pub(super) struct Codes {
    pub(super) literals: Vec<u8>,
    pub(super) distances: Vec<u8>,
}

impl Codes {
    pub(super) fn fixed() -> Self {
        let literals = [&[8; 144][..], &[9; 112], &[7; 24], &[8; 8]].concat();
        Self { literals, distances: vec![5; 32] }
    }

    /// Codes for just these tokens. Half of them are as deep as they may be.
    pub(super) fn random(tokens: &[Token], random: &mut Rng) -> Self {
        let symbols = || tokens.iter().map(|token| token.symbols());
        let literals = symbols().map(|(first, _)| first.0).chain([END]).collect();
        let distances = symbols().filter_map(|(_, second)| Some(second?.0)).collect();
        Self {
            literals: random_code(literals, END + 1, random),
            distances: random_code(distances, 1, random),
        }
    }
}

fn random_code(mut used: Vec<usize>, least_symbols: usize, random: &mut Rng) -> Vec<u8> {
    used.sort_unstable();
    used.dedup();
    let mut lengths = vec![0; used.last().map_or(0, |last| last + 1).max(least_symbols)];
    let (mut leaves, is_deep) = (vec![1, 1], random.bool());
    while leaves.len() < used.len() {
        let last = leaves.len() - 1;
        let leaf = if is_deep && leaves[last] < 15 { last } else { random.usize(..=last) };
        if leaves[leaf] < 15 {
            leaves[leaf] += 1;
            leaves.push(leaves[leaf]);
        }
    }
    random.shuffle(&mut used);
    used.into_iter().zip(leaves).for_each(|(symbol, bits)| lengths[symbol] = bits);
    lengths
}

/// The canonical codewords, with their first bit lowest.
fn codewords(lengths: &[u8]) -> Vec<usize> {
    let (mut words, mut next) = (vec![0; lengths.len()], 0usize);
    for bits in 1..16 {
        for symbol in (0..lengths.len()).filter(|&symbol| lengths[symbol] == bits) {
            words[symbol] = next.reverse_bits() >> (usize::BITS - u32::from(bits));
            next += 1;
        }
        next *= 2;
    }
    words
}

/// A stream, and the content that it stands for. Zeros precede that.
#[derive(Default)]
pub(super) struct Writer {
    pub(super) stream: Vec<u8>,
    bits: usize,
    pub(super) content: Vec<u8>,
}

impl Writer {
    pub(super) fn put(&mut self, value: usize, bits: u8) {
        for bit in 0..bits {
            self.stream.resize(self.bits / 8 + 1, 0);
            self.stream[self.bits / 8] |= ((value >> bit & 1) as u8) << (self.bits % 8);
            self.bits += 1;
        }
    }

    pub(super) fn stored(&mut self, is_final: bool, bytes: &[u8]) {
        self.put(is_final.into(), 3);
        self.bits = self.bits.next_multiple_of(8);
        self.put(bytes.len(), 16);
        self.put(!bytes.len(), 16);
        bytes.iter().for_each(|&byte| self.put(byte.into(), 8));
        self.content.extend(bytes);
    }

    pub(super) fn fixed(&mut self, is_final: bool, tokens: &[Token]) {
        self.put(usize::from(is_final) | 1 << 1, 3);
        self.tokens(&Codes::fixed(), tokens);
    }

    pub(super) fn dynamic(&mut self, is_final: bool, codes: &Codes, tokens: &[Token]) {
        let lengths = [&codes.literals[..], &codes.distances].concat();
        let mut symbols = Vec::new();
        for run in lengths.chunk_by(u8::eq).flat_map(|run| run.chunks(138)) {
            match (usize::from(run[0]), run.len()) {
                (0, len @ 11..) => symbols.push((18, len - 11, 7)),
                (0, len @ 3..) => symbols.push((17, len - 3, 3)),
                (bits, len @ 4..=7) => symbols.extend([(bits, 0, 0), (16, len - 4, 2)]),
                (bits, len) => symbols.extend(vec![(bits, 0, 0); len]),
            }
        }
        self.header(is_final, codes, &symbols);
        self.tokens(codes, tokens);
    }

    /// The header of a dynamic block, in which these symbols give the codes.
    pub(super) fn header(&mut self, is_final: bool, codes: &Codes, symbols: &[Symbol]) {
        let lengths = [&[4; 13][..], &[5; 6]].concat();
        self.put(usize::from(is_final) | 2 << 1, 3);
        self.put(codes.literals.len() - 257, 5);
        self.put(codes.distances.len() - 1, 5);
        self.put(lengths.len() - 4, 4);
        for symbol in [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15] {
            self.put(lengths[symbol].into(), 3);
        }
        let words = codewords(&lengths);
        symbols.iter().for_each(|&symbol| self.symbol(&words, &lengths, symbol));
    }

    /// Writes them and the end of the block.
    pub(super) fn tokens(&mut self, codes: &Codes, tokens: &[Token]) {
        let (literals, distances) = (codewords(&codes.literals), codewords(&codes.distances));
        for &token in tokens {
            let (first, second) = token.symbols();
            self.symbol(&literals, &codes.literals, first);
            second.into_iter().for_each(|second| self.symbol(&distances, &codes.distances, second));
            match token {
                Token::Literal(byte) => self.content.push(byte),
                Token::Match { len, distance } => (0..len).for_each(|_| {
                    let source = self.content.len().checked_sub(distance);
                    self.content.push(source.map_or(0, |source| self.content[source]));
                }),
            }
        }
        self.symbol(&literals, &codes.literals, (END, 0, 0));
    }

    fn symbol(&mut self, words: &[usize], lengths: &[u8], (symbol, extra, bits): Symbol) {
        self.put(words[symbol], lengths[symbol]);
        self.put(extra, bits);
    }

    pub(super) fn member(&self) -> Member {
        Member::new(&self.stream, &self.content)
    }
}

/// A BGZF block, and the size that its content is said to have.
#[derive(Clone)]
pub(super) struct Member {
    pub(super) bytes: Vec<u8>,
    pub(super) inflated_len: usize,
}

impl Member {
    pub(super) const HEADER_BYTES: usize = 18;

    pub(super) fn new(stream: &[u8], content: &[u8]) -> Self {
        let trailer = [libdeflater::crc32(content), content.len() as u32].map(u32::to_le_bytes);
        let size = (Self::HEADER_BYTES + stream.len() + size_of_val(&trailer) - 1) as u16;
        let header = [&END_BLOCK[..Self::HEADER_BYTES - 2], &size.to_le_bytes()].concat();
        let bytes = [&header, stream, trailer.as_flattened()].concat();
        Self { bytes, inflated_len: content.len() }
    }
}
