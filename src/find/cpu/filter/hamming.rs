//! Counts the mismatches of a [`PatternGroup`] in the windows that have its PAM, 64 such sites at a
//! time.

use fearless_simd::{Level, dispatch, prelude::*, u32x16};

use super::codes::Codes;
use crate::engine::simd::{LANES, load, low_bits, prefetch, set_bits};
use crate::find::cpu::verify::{Candidate, Verifier};
use crate::find::plan::groups::{PatternGroup, WINDOW};

/// The sites that are compared together. On AVX-512 their words fill half the registers.
const SITES: usize = 64;
/// The vector instructions that a site costs: to gather it, and for each needle.
const SITE_COSTS: [f64; 2] = [30.0, 0.5];

/// Windows that have the PAM.
struct Sites {
    len: usize,
    ends: [usize; SITES],
    /// For each base: the letters of each site that may stand for it.
    bases: [[u32; SITES]; 4],
}

/// The vector instructions that a group costs for each position of random DNA.
pub(super) fn cost(group: &PatternGroup) -> f64 {
    let allowed =
        |place: usize| group.pam.iter().filter(|&&places| places >> place & 1 == 0).count();
    let share: f64 = (0..WINDOW).map(|place| allowed(place) as f64 / 4.0).product();
    share * (SITE_COSTS[0] + SITE_COSTS[1] * group.needles.len() as f64)
}

pub(super) fn search(
    level: Level,
    codes: Codes,
    group: &PatternGroup,
    verifier: &mut Verifier<'_, '_>,
) {
    let text = verifier.text.bytes;
    let mut sites = Sites { len: 0, ends: [0; SITES], bases: [[0; SITES]; 4] };
    // Bit `i` of a word is the letter at `first - WINDOW + i`, where a window that ends at
    // `first + i` starts.
    let mut words = [0_u128; 4];
    dispatch!(level, simd => {
        for first in (0..text.len() + WINDOW).step_by(LANES) {
            prefetch(text, first);
            let codes = codes.of(load(simd, text, first));
            let mut open = u64::MAX;
            for (base, word) in words.iter_mut().enumerate() {
                let letters = (codes & (1 << base)).simd_ne(0).to_bitmask();
                *word = *word >> LANES | u128::from(letters) << WINDOW;
                for place in set_bits(group.pam[base].into()) {
                    open &= !(*word >> place) as u64;
                }
            }
            for bit in set_bits(open) {
                sites.ends[sites.len] = first + bit;
                for (windows, word) in sites.bases.iter_mut().zip(words) {
                    windows[sites.len] = (word >> bit) as u32;
                }
                sites.len += 1;
                if sites.len == SITES {
                    sites.compare(simd, group, verifier);
                }
            }
        }
        sites.compare(simd, group, verifier);
    });
}

impl Sites {
    /// Hands the verifier each needle that is near a site, and forgets the sites.
    #[inline(always)]
    fn compare<S: Simd>(&mut self, simd: S, group: &PatternGroup, verifier: &mut Verifier<'_, '_>) {
        let (needles, filled) = (&verifier.plan.needles, low_bits(std::mem::take(&mut self.len)));
        if verifier.is_full() {
            return;
        }
        let most = needles.tolerance.errors() as u32;
        let mut vectors = [[u32x16::splat(simd, 0); 4]; SITES / 16];
        for (quarter, vectors) in vectors.iter_mut().enumerate() {
            for (vector, windows) in vectors.iter_mut().zip(&self.bases) {
                *vector = u32x16::from_slice(simd, &windows[16 * quarter..][..16]);
            }
        }

        for (&needle, forbidden) in group.needles.iter().zip(&group.forbidden) {
            let mut wrong = [u32x16::splat(simd, 0); SITES / 16];
            for (wrong, [a, c, g, t]) in wrong.iter_mut().zip(vectors) {
                *wrong =
                    (a & forbidden[0] | c & forbidden[1] | g & forbidden[2] | t & forbidden[3])
                        .count_ones();
            }
            if !wrong[0].min(wrong[1]).min(wrong[2].min(wrong[3])).simd_le(most).any_true() {
                continue;
            }
            let mut near = 0;
            for (quarter, wrong) in wrong.into_iter().enumerate() {
                near |= wrong.simd_le(most).to_bitmask() << (16 * quarter);
            }
            let span = if group.is_reverse { WINDOW } else { needles.bytes(needle).len() };
            for at in set_bits(near & filled).filter_map(|site| self.ends[site].checked_sub(span)) {
                verifier.verify(Candidate { needle, offset: 0, at, pieces: 1 });
            }
        }
    }
}
