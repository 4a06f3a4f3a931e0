//! A scheme as the tables of `codes.cuh`.

use crate::Result;
use crate::align::layout::{BYTE_VALUES, MOST_CODES};
use crate::align::scored::scheme::Scheme;
use crate::engine::cuda::{Buffer, Queue};

const BYTES: usize = BYTE_VALUES as usize;
/// Low enough that no alignment gains by the padding.
const PADDING_SCORE: i8 = -127;

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct CodeTables {
    codes: u64,
    symbols: u64,
    scores: u64,
    count: u32,
    reward: i32,
    first: [i32; 2],
    further: [i32; 2],
}

#[derive(Debug)]
pub(in crate::align) struct Codes {
    /// With the padding, which is the last.
    pub(super) count: usize,
    /// The code of each byte, the symbol of each byte, and the scores.
    tables: Vec<u8>,
}

impl Codes {
    /// Whether the scores of neighbouring cells, and of a cell and its gaps, differ by what a byte holds.
    pub(in crate::align::scored) fn suit(scheme: &Scheme) -> bool {
        let long = scheme.gaps[1];
        scheme.reward + scheme.penalty + scheme.gap(1) <= i8::MAX.into()
            && long.open + long.extend <= u8::MAX.into()
    }

    /// All bytes beyond ASCII get one code.
    pub(super) fn new(scheme: &Scheme) -> Self {
        assert!(Self::suit(scheme));
        let symbol =
            |byte: u8| scheme.symbols[usize::from(if byte.is_ascii() { byte } else { u8::MAX })];
        let known = Vec::from_iter((0..=128).map(symbol).filter(|&symbol| !scheme.lacks(symbol)));
        let score = |target: u8, query: u8| scheme.score(target.into(), query.into()) as i8;
        let are_alike = |one, other| {
            known.iter().all(|&third| {
                score(one, third) == score(other, third) && score(third, one) == score(third, other)
            })
        };
        // One symbol for each code.
        let mut symbols = Vec::new();
        let code = |symbol: u8| {
            // One that has no score never reaches a kernel.
            let alike = |&own: &u8| scheme.lacks(symbol) || are_alike(own, symbol);
            let code = symbols.iter().position(alike).unwrap_or(symbols.len());
            symbols.extend((code == symbols.len() && !scheme.lacks(symbol)).then_some(symbol));
            code as u8
        };
        let mut tables = Vec::from_iter((0..=128).map(symbol).map(code));
        tables.resize(BYTES, tables[128]);
        tables.extend(scheme.symbols);
        let padded = || symbols.iter().map(Some).chain([None]);
        for query in padded() {
            let row = padded().map(|target| {
                target.zip(query).map_or(PADDING_SCORE, |(&target, &query)| score(target, query))
            });
            tables.extend(row.map(i8::cast_unsigned));
        }
        assert!(symbols.len() < MOST_CODES as usize);
        Self { count: symbols.len() + 1, tables }
    }

    pub(super) fn of(&self, byte: u8) -> u8 {
        self.tables[usize::from(byte)]
    }

    pub(super) fn padding(&self) -> u8 {
        self.count as u8 - 1
    }

    /// The tables are valid for as long as the buffer is.
    pub(super) fn upload(
        &self,
        scheme: &Scheme,
        queue: &mut Queue,
    ) -> Result<(Buffer<u8>, CodeTables)> {
        let buffer = queue.upload(&self.tables)?;
        let [codes, symbols, scores] =
            [0, 1, 2].map(|part| buffer.address() + (part * BYTES) as u64);
        let tables = CodeTables {
            codes,
            symbols,
            scores,
            count: self.count as u32,
            reward: scheme.reward as i32,
            first: scheme.gaps.map(|gap| (gap.open + gap.extend) as i32),
            further: scheme.gaps.map(|gap| gap.extend as i32),
        };
        Ok((buffer, tables))
    }
}
