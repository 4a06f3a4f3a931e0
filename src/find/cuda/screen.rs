//! Chooses the letters of a needle that the GPU's filter looks at first, and hashes them.
//!
//! `filter.cuh` explains the two screens.

use std::ffi::CStr;

use crate::find::Needle;
use crate::find::layout::WINDOW;
use crate::find::pattern::Letter;

/// The letters before the window that the screen of aligned words needs.
const LEAD: usize = 3;
/// A needle this long has a good window somewhere, or none anywhere.
const MOST_ANCHORS: usize = 1 << 14;

/// The letters of a needle that the filter compares at every slot, as `Window` in `filter.cuh`.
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

    fn hash(self, common_mask: u32, multipliers: [u32; 2]) -> u32 {
        let [low, high] =
            [0, 1].map(|i| (self.values[i] & common_mask).wrapping_mul(multipliers[i]));
        low.wrapping_add(high)
    }
}

/// The values and the masks of up to four letters. Bytes past those match anything.
pub(super) fn words(letters: &[Letter]) -> [u32; 2] {
    letters.iter().rfold([0; 2], |[values, masks], letter| {
        [values << 8 | u32::from(letter.value), masks << 8 | u32::from(letter.mask)]
    })
}

pub(super) struct Screen {
    pub(super) kernel: &'static CStr,
    pub(super) anchor: usize,
    pub(super) windows: [Window; 2],
    pub(super) common_mask: u32,
    pub(super) multipliers: [u32; 2],
    pub(super) hashes: Vec<u32>,
}

impl Screen {
    pub(super) fn new(needles: &[Needle]) -> Self {
        let len = needles[0].letters.len();
        let width = len.min(WINDOW as usize);
        let lead = if len >= width + LEAD { LEAD } else { 0 };
        let letters_at =
            |at: usize| needles.iter().map(move |needle| &needle.letters[at..at + width]);

        // What matters is the commonest of the hashed windows, and then the one that is compared.
        let anchors = (0..=len - width).take(MOST_ANCHORS);
        let costs: Vec<_> = anchors.map(|at| letters_at(at).map(commonness).max()).collect();
        let cost = |&anchor: &usize| (costs[anchor - lead..=anchor].iter().max(), costs[anchor]);
        let anchor = (lead..costs.len()).min_by_key(cost).unwrap_or(lead);
        let windows = [&needles[0], &needles[needles.len() - 1]]
            .map(|needle| Window::new(&needle.letters[anchor..][..width]));

        let hashed = || (anchor - lead..=anchor).flat_map(letters_at);
        let common_mask =
            u32::from_ne_bytes([hashed().flatten().fold(0xff, |all, letter| all & letter.mask); 4]);
        let hashes = |multipliers| {
            hashed().map(move |letters| Window::new(letters).hash(common_mask, multipliers))
        };
        // Odd numbers with mixed bits.
        let first = [0x9e37_79b1_u32, 0x85eb_ca77];
        let (kernel, multipliers, hashes) = if lead == 0 {
            // Shifted left, they lose the bytes past a short needle.
            let multipliers = [0, 1]
                .map(|i| first[i].unbounded_shl(8 * (4 * i + 4).saturating_sub(width) as u32));
            let kernel = if needles.len() == 2 { c"filter_short_pair" } else { c"filter_short" };
            (kernel, multipliers, hashes(multipliers).collect())
        } else {
            // Eight hashes fall into different entries of 32 at two tries in five.
            let next = |last: &[u32; 2]| Some(last.map(|odd| odd.wrapping_mul(0x2c92_77b5)));
            let mut tries = std::iter::successors(Some(first), next);
            let (multipliers, table) = (tries
                .find_map(|tried| Some((tried, perfect_table(hashes(tried))?))))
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
