//! Applies a [`Folding`] to a text.
//!
//! The characters to rewrite are few, so two table look-ups a vector find the places where the
//! last two bytes could be theirs, and only those are decoded. A character that the text's edge
//! cuts stays as it is, and can be part of no hit in this text.

use std::borrow::Cow;

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

use crate::engine::simd::{LANES, equal, load, set_bits};
use crate::find::plan::pattern::Folding;

pub(in crate::find) struct Folder {
    swaps: Vec<[u32; 2]>,
    /// By the low six bits of a character's last byte but one, and of its last: a bit for each of
    /// eight buckets of characters that have such a byte there.
    buckets: [[u8; 64]; 2],
}

impl Folder {
    pub(in crate::find) fn new(folding: &Folding) -> Self {
        let mut buckets = [[0; 64]; 2];
        for &[from, _] in &folding.swaps {
            let bytes = from.to_le_bytes();
            let last_two = &bytes[bytes[0].leading_ones() as usize - 2..];
            for (table, byte) in buckets.iter_mut().zip(last_two) {
                table[usize::from(byte % 64)] |= 1 << (last_two[0] % 8);
            }
        }
        Self { swaps: folding.swaps.clone(), buckets }
    }

    pub(super) fn fold<'a>(&self, level: Level, text: &'a [u8]) -> Cow<'a, [u8]> {
        dispatch!(level, simd => self.fold_with(simd, text))
    }

    #[inline(always)]
    fn fold_with<'a, S: Simd>(&self, simd: S, text: &'a [u8]) -> Cow<'a, [u8]> {
        let by_first = u8x64::load_array(simd, self.buckets[0]);
        let by_second = u8x64::load_array(simd, self.buckets[1]);
        let mut folded = Cow::Borrowed(text);
        for at in (0..text.len()).step_by(LANES) {
            let (first, second) = (load(simd, text, at), load(simd, text, at + 1));
            let continued = equal(second, 0xc0, 0x80);
            if continued != 0 {
                let shared = by_first.swizzle_dyn(first & 63) & by_second.swizzle_dyn(second & 63);
                for lane in set_bits(shared.simd_ne(0).to_bitmask() & continued) {
                    self.rewrite(text, at + lane + 2, &mut folded);
                }
            }
        }
        folded
    }

    /// Rewrites the character that ends at `end`, if it is one of those to rewrite.
    fn rewrite(&self, text: &[u8], end: usize, folded: &mut Cow<'_, [u8]>) {
        let Some(start) = (end.saturating_sub(4)..end).rfind(|&at| text[at] >= 0xc0) else {
            return;
        };
        let word = text[start..end].iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
        if let Ok(index) = self.swaps.binary_search_by_key(&word, |&[from, _]| from) {
            let to = self.swaps[index][1].to_le_bytes();
            folded.to_mut()[start..end].copy_from_slice(&to[..end - start]);
        }
    }
}
