//! Chooses the letters of a needle that the GPU's filter looks at first, and hashes them.
//!
//! `filter.cuh` explains the two prefilters.

use std::ffi::CStr;

use crate::find::layout::{SHORT_NEEDLE, WINDOW};
use crate::find::plan::pattern::Letter;

/// The letters before the window that the prefilter of aligned words needs.
const LEAD: usize = 3;
/// The letters that it hashes. With eight, 3% of the steps in human DNA would pass.
const MOST_HASHED: usize = 12;
/// A needle this long has a good window somewhere, or none anywhere.
const MOST_ANCHORS: usize = 1 << 12;

/// The letters of a needle that the filter compares at every slot.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Window {
    values: [u32; 2],
    masks: [u32; 2],
}

impl Window {
    fn new(letters: &[Letter]) -> Self {
        let (low, high) = letters.split_at(letters.len().min(4));
        let (low, high) = (words(low), words(high));
        Self { values: [low[0], high[0]], masks: [low[1], high[1]] }
    }
}

/// The values and the masks of up to four letters. Bytes past those match anything.
pub(super) fn words(letters: &[Letter]) -> [u32; 2] {
    letters.iter().rfold([0; 2], |[values, masks], letter| {
        [values << 8 | u32::from(letter.value), masks << 8 | u32::from(letter.mask)]
    })
}

pub(super) struct Prefilter {
    pub(super) kernel: &'static CStr,
    pub(super) anchor: usize,
    pub(super) windows: [Window; 2],
    pub(super) common_mask: u32,
    pub(super) multipliers: [u32; 3],
    pub(super) hashes: Vec<u32>,
}

impl Prefilter {
    pub(super) fn new(needles: &[Vec<Letter>]) -> Self {
        let len = needles[0].len();
        let window = len.min(WINDOW as usize);
        let lead = if len >= window + LEAD { LEAD } else { 0 };
        let width = if lead == 0 { window } else { MOST_HASHED.min(len - lead) };
        let letters_at = |at: usize| needles.iter().map(move |needle| &needle[at..at + width]);

        // What matters is the commonest of the hashed stretches, and then the compared window.
        let cost_at = |at, width| letters_at(at).map(|letters| commonness(&letters[..width])).max();
        let costs: Vec<_> =
            (0..=len - width).take(MOST_ANCHORS).map(|at| cost_at(at, width)).collect();
        let cost =
            |&anchor: &usize| (costs[anchor - lead..=anchor].iter().max(), cost_at(anchor, window));
        let anchor = (lead..costs.len()).min_by_key(cost).unwrap_or(lead);
        let windows = [&needles[0], &needles[needles.len() - 1]]
            .map(|needle| Window::new(&needle[anchor..][..window]));

        let hashed = || (anchor - lead..=anchor).flat_map(letters_at);
        let common_mask =
            u32::from_ne_bytes([hashed().flatten().fold(0xff, |all, letter| all & letter.mask); 4]);
        let hashes = |multipliers: [u32; 3]| {
            hashed().map(move |letters| {
                let values = letters.chunks(4).map(|four| words(four)[0] & common_mask);
                values
                    .zip(multipliers)
                    .map(|(word, by)| word.wrapping_mul(by))
                    .fold(0, u32::wrapping_add)
            })
        };
        // Odd numbers with mixed bits. Shifted left, they lose the bytes past the hashed ones.
        let first = [(0x9e37_79b1_u32, 4_usize), (0x85eb_ca77, 8), (0xc2b2_ae3d, 12)]
            .map(|(odd, end)| odd.unbounded_shl(8 * end.saturating_sub(width) as u32));
        let (kernel, multipliers, hashes) = if lead == 0 {
            let kernel = match needles.len() {
                _ if len <= SHORT_NEEDLE as usize => c"filter_short",
                1 => c"filter_medium",
                _ => c"filter_medium_pair",
            };
            (kernel, first, hashes(first).collect())
        } else {
            // Eight hashes fall into different entries of 32 at two tries in five.
            let next = |last: &[u32; 3]| Some(last.map(|by| by.wrapping_mul(0x2c92_77b5)));
            let (multipliers, table) = std::iter::successors(Some(first), next)
                .find_map(|tried| Some((tried, perfect_table(hashes(tried))?)))
                .expect("the tries never end");
            (c"filter_long", multipliers, table)
        };
        Self { kernel, anchor, windows, common_mask, multipliers, hashes }
    }
}

/// Each hash at the index of its top five bits, unless two would share one.
fn perfect_table(hashes: impl Iterator<Item = u32>) -> Option<Vec<u32>> {
    let mut table = [None; 32];
    for hash in hashes {
        if *table[(hash >> 27) as usize].get_or_insert(hash) != hash {
            return None;
        }
    }
    // An empty entry holds a hash that belongs elsewhere.
    Some((0..).zip(table).map(|(index, hash): (u32, _)| hash.unwrap_or(!index << 27)).collect())
}

/// A guess at how common a window is. Repeats are what texts are fullest of, so few different
/// letters and pairs of letters count for more than common ones.
fn commonness(window: &[Letter]) -> (usize, usize) {
    let repeats = |width: usize| {
        let seen_before = |&(at, part): &(usize, &[Letter])| {
            window.windows(width).take(at).any(|earlier| earlier == part)
        };
        window.windows(width).enumerate().filter(seen_before).count()
    };
    (repeats(1) + repeats(2), window.iter().map(|letter| letter.commonness()).sum())
}
