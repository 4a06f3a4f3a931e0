//! Looks the text up in a table of [`Kmers`], a block at a time.
//!
//! Both the filter and the table miss the caches, so each stage asks for what the next will need.

use crate::engine::simd::fetch;
use crate::find::cpu::verify::Verifier;
use crate::find::plan::Kmers;
use crate::find::plan::seeds::{Fingerprint, four_letters, slot};

/// The grams of a block.
const GRAMS: usize = 64;

pub(super) fn search(kmers: &Kmers, verifier: &mut Verifier<'_, '_>) {
    let (text, own) = (verifier.text.bytes, verifier.part.own.clone());
    let Kmers { spelling, stride, ref filter, .. } = *kmers;
    let end = own.end.min((text.len() + 1).saturating_sub(spelling.len));
    let (mut grams, mut passed) = (Vec::with_capacity(GRAMS), Vec::new());
    for first in (own.start..end).step_by(GRAMS * stride) {
        if verifier.is_full() {
            return;
        }
        for start in (first..end).step_by(stride).take(GRAMS) {
            let gram = gram_at(text, start + stride - 1, kmers.gram);
            fetch(filter, slot(gram, filter.len()));
            grams.push((start, gram));
        }
        for (start, gram) in grams.drain(..) {
            if Fingerprint::of(gram).present() & !filter[slot(gram, filter.len())] == 0 {
                let letters = &text[start..end.min(start + stride) + spelling.len - 1];
                for (offset, codes) in spelling.codes(letters) {
                    fetch(&kmers.slots, kmers.own_slot(kmers.key(codes)));
                    passed.push((start + offset, codes));
                }
            }
        }
        for (start, codes) in passed.drain(..) {
            let found = kmers.slots[kmers.place(kmers.key(codes))];
            if found.is_used != 0 {
                let place = start..start + spelling.len;
                verifier.report(found.needle ^ u32::from(found.code != codes[0]), place.clone(), 0);
                if kmers.has_both_strands && codes[0] == codes[1] {
                    verifier.report(found.needle + 1, place, 0);
                }
            }
        }
    }
}

#[inline(always)]
fn gram_at(text: &[u8], at: usize, len: usize) -> u32 {
    let padded = || std::array::from_fn(|index| text.get(at + index).copied().unwrap_or(0));
    let letters: [u8; 16] = text[at..].first_chunk().copied().unwrap_or_else(padded);
    u32::from_le_bytes(bytemuck::cast::<_, [[u8; 4]; 4]>(letters).map(four_letters))
        & u32::MAX >> (32 - 2 * len)
}
