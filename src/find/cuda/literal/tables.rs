//! What a [`LiteralPlan`] compiles for a GPU, on first use there.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::sync::OnceLock;

use super::prefilter::{Prefilter, words};
use crate::Result;
use crate::engine::cuda::{Buffer, Queue};
use crate::find::plan::LiteralPlan;
use crate::find::plan::pattern::Letter;

/// The shared memory that a table may take: what a block gets without asking for more.
const SHARED_BYTES: usize = 48 << 10;

pub(super) struct Tables {
    pub(super) prefilter: Prefilter,
    pub(super) hashes: Buffer<u32>,
    /// As `FilterArgs::letters` in `filter.cuh`.
    pub(super) letters: Buffer<[u32; 2]>,
    kmp: OnceLock<Vec<KmpTable>>,
}

impl Tables {
    pub(super) fn new(queue: &mut Queue, plan: &LiteralPlan) -> Result<Self> {
        let prefilter = Prefilter::new(&plan.needles);
        let mut letters = Vec::new();
        for needle in &plan.needles {
            letters.extend([[0; 2]].into_iter().chain(needle.chunks(4).map(words)).chain([[0; 2]]));
        }
        let (hashes, letters) = (queue.upload(&prefilter.hashes)?, queue.upload(&letters)?);
        Ok(Self { prefilter, hashes, letters, kmp: OnceLock::new() })
    }

    /// Knuth-Morris-Pratt's table for each needle. Most searches never need them.
    pub(super) fn kmp(&self, queue: &mut Queue, plan: &LiteralPlan) -> Result<&[KmpTable]> {
        if let Some(kmp) = self.kmp.get() {
            return Ok(kmp);
        }
        let kmp = plan.needles.iter().map(|needle| KmpTable::new(queue, needle));
        let kmp = kmp.collect::<Result<_>>()?;
        queue.finish()?;
        Ok(self.kmp.get_or_init(|| kmp))
    }
}

/// A table for `Dfa` or `Links` in `kmp.cuh`.
pub(super) struct KmpTable {
    pub(super) kernel: &'static CStr,
    /// The table's size if the kernel copies it to shared memory, and else 0.
    pub(super) shared_bytes: usize,
    pub(super) table: Buffer<u32>,
    pub(super) start: u32,
    pub(super) accept: u32,
}

impl KmpTable {
    /// The fastest table that fits.
    fn new(queue: &mut Queue, needle: &[Letter]) -> Result<Self> {
        let borders = borders(needle);
        let mut upload = |kernel, words: &[u32], [start, accept]: [usize; 2]| {
            let shared_bytes =
                Some(size_of_val(words)).filter(|&bytes| bytes <= SHARED_BYTES).unwrap_or(0);
            Ok(Self {
                kernel,
                shared_bytes,
                table: queue.upload(words)?,
                start: start as u32,
                accept: accept as u32,
            })
        };
        if let Some((words, states)) = dfa(needle, &borders) {
            return upload(c"kmp_dfa", &words, states);
        }
        let (links, states) = (links(needle, &borders), [1, needle.len() + 1]);
        if links.len() * size_of::<u32>() <= SHARED_BYTES {
            let narrow: Vec<u32> = links.iter().map(|&entry| entry as u32).collect();
            return upload(c"kmp_short_links", &narrow, states);
        }
        upload(c"kmp_long_links", bytemuck::cast_slice(&links), states)
    }
}

/// The table of `Dfa` with its first and last state, if it fits in shared memory.
fn dfa(needle: &[Letter], borders: &[usize]) -> Option<(Vec<u32>, [usize; 2])> {
    let alphabet: BTreeSet<Letter> = needle.iter().copied().collect();
    // A row has two bytes for each letter, and two for all other bytes.
    let row_bytes = 2 * (alphabet.len() + 1);
    let row = |matched: usize| 256 + matched * row_bytes;
    if row_bytes > 256 || row(needle.len() + 1) > SHARED_BYTES {
        return None;
    }

    let column =
        |byte| alphabet.iter().position(|letter| letter.matches(byte)).map_or(0, |i| 2 * i + 2);
    let mut bytes: Vec<u8> = (0..=255).map(|byte| column(byte) as u8).collect();
    bytes.extend((row(0) as u16).to_le_bytes().repeat(alphabet.len() + 1));
    for (matched, &border) in borders.iter().enumerate() {
        // A state goes where its border does, except on the letter that extends it.
        if matched > 0 {
            bytes.extend_from_within(row(border)..row(border + 1));
        }
        if let Some(letter) = needle.get(matched) {
            let entry = row(matched) + column(letter.value);
            bytes[entry..entry + 2].copy_from_slice(&(row(matched + 1) as u16).to_le_bytes());
        }
    }
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    let words = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    Some((words, [row(0), row(needle.len())]))
}

/// For each prefix of the needle, the length of the longest shorter one that it ends in.
fn borders(needle: &[Letter]) -> Vec<usize> {
    let mut borders = vec![0; needle.len() + 1];
    for (at, letter) in needle.iter().enumerate().skip(1) {
        let mut border = borders[at];
        while border > 0 && needle[border] != *letter {
            border = borders[border];
        }
        borders[at + 1] = border + usize::from(needle[border] == *letter);
    }
    borders
}

/// The entries of `Links`. A link skips the borders that expect the letter that has just failed.
fn links(needle: &[Letter], borders: &[usize]) -> Vec<u64> {
    const ANY_BYTE: Letter = Letter { value: 0, mask: 0 };
    const NO_BYTE: Letter = Letter { value: 1, mask: 0 };
    let entry = |letter: Letter, link: u64| {
        link << 16 | u64::from(letter.mask) << 8 | u64::from(letter.value)
    };

    let mut entries = vec![entry(ANY_BYTE, 0), entry(needle[0], 0)];
    for (matched, &border) in borders.iter().enumerate().skip(1) {
        let letter = needle.get(matched).copied().unwrap_or(NO_BYTE);
        let link =
            if letter == needle[border] { entries[border + 1] >> 16 } else { border as u64 + 1 };
        entries.push(entry(letter, link));
    }
    entries
}
