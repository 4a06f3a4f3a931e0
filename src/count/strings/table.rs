//! A hash table of byte strings, each with a number.
//!
//! A short string is its own key, so one load finds it. A long one lies apart, and its key only says where to
//! compare it:
//!
//! ```text
//!   short   | up to 15 bytes, then zeros            | length + 1 |
//!   long    | hash, 8 bytes     | place, 7 bytes    |       0xff |
//! ```
//!
//! Strings are looked up in batches. A first pass hashes each and fetches its slot, so that the second
//! seldom waits for memory. The hashes have random seeds, so no input can be made to collide.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::LazyLock;

use bytemuck::Zeroable;
use hashbrown::DefaultHashBuilder;

use crate::engine::memory::{in_huge_pages, zeroed};
use crate::engine::simd::fetch;

const KEY_BYTES: usize = 16;
const LONG: u8 = 0xff;
/// Enough loads to be under way at once. Their slots still stay in the first-level cache.
const BATCH: usize = 64;

static HASHER: LazyLock<DefaultHashBuilder> = LazyLock::new(DefaultHashBuilder::default);

/// For each length of a short string, the bits of its bytes.
static MASKS: [u128; KEY_BYTES] = {
    let (mut masks, mut len) = ([0; KEY_BYTES], 0);
    while len < KEY_BYTES {
        masks[len] = (1 << (8 * len)) - 1;
        len += 1;
    }
    masks
};

/// A free one is all zeros.
#[derive(Clone, Copy, Debug, Zeroable)]
pub(super) struct Slot {
    pub(super) key: [u8; KEY_BYTES],
    pub(super) value: u64,
}

impl Slot {
    #[inline(always)]
    fn words(&self) -> [u64; 2] {
        bytemuck::cast::<_, [u64; 2]>(self.key).map(u64::from_le)
    }

    #[inline(always)]
    fn is_used(&self) -> bool {
        self.key[KEY_BYTES - 1] != 0
    }

    #[inline(always)]
    pub(super) fn is_long(&self) -> bool {
        self.key[KEY_BYTES - 1] == LONG
    }

    /// That of a long string, behind its length.
    #[inline(always)]
    fn place(&self) -> usize {
        (self.words()[1] << 8 >> 8) as usize
    }

    /// `long` holds the long strings of its table.
    #[inline(always)]
    pub(super) fn string<'a>(&'a self, long: &'a [u8]) -> &'a [u8] {
        if !self.is_long() {
            return &self.key[..usize::from(self.key[KEY_BYTES - 1]) - 1];
        }
        let (len, rest) = long[self.place()..].split_first_chunk().expect("a length comes first");
        &rest[..usize::from_ne_bytes(*len)]
    }
}

/// What is sought. The key of a long string has no place yet, and so equals none in the table.
#[derive(Clone, Copy, Default)]
pub(super) struct Probe {
    key: [u64; 2],
    pub(super) hash: u64,
}

impl Probe {
    fn long(hash: u64) -> Self {
        Self { key: [hash, u64::MAX], hash }
    }

    #[inline(always)]
    fn short(seeds: [u64; 2], key: [u64; 2]) -> Self {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;

        let product = u128::from(key[0] ^ seeds[0]) * u128::from(key[1] ^ seeds[1]);
        Self { key, hash: (product as u64 ^ (product >> 64) as u64).wrapping_mul(ODD) }
    }

    #[inline(always)]
    fn is_long(&self) -> bool {
        self.key[1] == u64::MAX
    }
}

pub(crate) struct Table {
    /// A power of two, of which at most two thirds are used.
    slots: Vec<Slot>,
    len: usize,
    long: Vec<u8>,
    seeds: [u64; 2],
    /// The highest bits of a hash pick its slot, once it has been rotated by this.
    rotation: u32,
    /// The look-ups since it was empty.
    pub(super) visits: usize,
}

impl Default for Table {
    fn default() -> Self {
        Self::rotated(0)
    }
}

impl Table {
    /// Strings that come in the order of one table's slots would crowd into another, unless that is rotated.
    pub(super) fn rotated(rotation: u32) -> Self {
        let seeds = [0u8, 1].map(|index| HASHER.hash_one(index));
        Self { slots: Vec::new(), len: 0, long: Vec::new(), seeds, rotation, visits: 0 }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The memory that it takes.
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.slots[..]) + self.long.capacity()
    }

    pub(super) fn clear(&mut self) {
        self.slots.fill(Slot::zeroed());
        self.long.clear();
        (self.len, self.visits) = (0, 0);
    }

    /// Its strings and their numbers, in any order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&[u8], u64)> {
        self.used().map(|slot| (slot.string(&self.long), slot.value))
    }

    pub(super) fn used(&self) -> impl Iterator<Item = &Slot> {
        self.slots.iter().filter(|slot| slot.is_used())
    }

    /// The slots that are in use, and the long strings.
    pub(super) fn into_parts(mut self) -> (Vec<Slot>, Vec<u8>) {
        self.slots.retain(Slot::is_used);
        self.slots.shrink_to_fit();
        (self.slots, self.long)
    }

    #[inline(always)]
    pub(super) fn probe_of(&self, slot: &Slot) -> Probe {
        match slot.is_long() {
            true => Probe::long(slot.words()[0]),
            false => Probe::short(self.seeds, slot.words()),
        }
    }

    /// Hands `update` the index and the number of each of so many strings of a text, in their order. The number
    /// of a new one is 0.
    #[inline(always)]
    pub(crate) fn visit(
        &mut self,
        text: &[u8],
        count: usize,
        span: impl Fn(usize) -> Range<usize>,
        update: impl FnMut(usize, &mut u64),
    ) {
        let seeds = self.seeds;
        self.look_up(
            count,
            #[inline(always)]
            |index| probe(seeds, text, span(index)),
            |index| &text[span(index)],
            update,
        );
    }

    /// Adds the numbers in some slots of another table to its own.
    pub(super) fn absorb(&mut self, other: &Self, slots: &[(Probe, &Slot)]) {
        self.look_up(
            slots.len(),
            |index| slots[index].0,
            |index| slots[index].1.string(&other.long),
            |index, value| *value += slots[index].1.value,
        );
    }

    #[inline(always)]
    fn look_up<'a>(
        &mut self,
        count: usize,
        probe: impl Fn(usize) -> Probe,
        string: impl Fn(usize) -> &'a [u8],
        mut update: impl FnMut(usize, &mut u64),
    ) {
        let mut probes = [(Probe::default(), 0); BATCH];
        self.visits += count;
        for start in (0..count).step_by(BATCH) {
            let probes = &mut probes[..BATCH.min(count - start)];
            while 3 * (self.len + probes.len()) > 2 * self.slots.len() {
                self.grow();
            }
            let (home, mut highest) = (self.homes(), 0);
            for (index, own) in (start..).zip(probes.iter_mut()) {
                let probe = probe(index);
                *own = (probe, home(probe.hash));
                fetch(&self.slots, own.1);
                highest = highest.max(probe.key[1]);
            }
            if highest == u64::MAX {
                probes.iter().for_each(|&(_, at)| self.fetch_long(at));
            }
            for (index, (probe, at)) in (start..).zip(probes) {
                if self.slots[*at].words() != probe.key {
                    *at = self.search(probe, *at, || string(index));
                }
                update(index, &mut self.slots[*at].value);
            }
        }
    }

    /// Gives the slot at which the search for a hash starts.
    #[inline(always)]
    fn homes(&self) -> impl Fn(u64) -> usize + use<> {
        let (rotation, shift) = (self.rotation, u64::BITS - self.slots.len().ilog2());
        move |hash| (hash.rotate_left(rotation) >> shift) as usize
    }

    #[inline(always)]
    fn fetch_long(&self, at: usize) {
        let place = if self.slots[at].is_long() { self.slots[at].place() } else { 0 };
        fetch(&self.long, place);
        fetch(&self.long, place + 2 * KEY_BYTES);
    }

    /// The slot of a string, from `at` on. A new one takes the first that is free.
    #[inline(always)]
    fn search<'a>(&mut self, probe: &Probe, mut at: usize, string: impl Fn() -> &'a [u8]) -> usize {
        while let slot = &self.slots[at]
            && slot.is_used()
        {
            let is_same = || slot.is_long() && slot.string(&self.long) == string();
            if slot.words()[0] == probe.key[0]
                && (slot.words()[1] == probe.key[1] || probe.is_long() && is_same())
            {
                return at;
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
        let mut key = probe.key;
        if probe.is_long() {
            key[1] = u64::from(LONG) << 56 | self.long.len() as u64;
            self.keep(string());
        }
        (self.slots[at].key, self.len) = (bytemuck::cast(key.map(u64::to_le)), self.len + 1);
        at
    }

    fn keep(&mut self, string: &[u8]) {
        let more = size_of::<usize>() + string.len();
        if self.long.capacity() - self.long.len() < more {
            self.long.reserve(more);
            self.long = in_huge_pages(std::mem::take(&mut self.long));
        }
        self.long.extend_from_slice(&string.len().to_ne_bytes());
        self.long.extend_from_slice(string);
    }

    /// Of two strings that want one slot, it goes to the one with the higher number, which is sought more often.
    #[cold]
    fn grow(&mut self) {
        let len = (2 * self.slots.len()).max(4);
        let (old, home) = (std::mem::replace(&mut self.slots, zeroed(len)), self.homes());
        for mut slot in old.into_iter().filter(Slot::is_used) {
            let mut at = home(self.probe_of(&slot).hash);
            while self.slots[at].is_used() {
                if self.slots[at].value < slot.value {
                    std::mem::swap(&mut self.slots[at], &mut slot);
                }
                at = (at + 1) & (len - 1);
            }
            self.slots[at] = slot;
        }
    }
}

#[inline(always)]
fn probe(seeds: [u64; 2], text: &[u8], span: Range<usize>) -> Probe {
    #[cold]
    fn padded(rest: &[u8]) -> [u8; KEY_BYTES] {
        std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0))
    }

    let Some(mask) = MASKS.get(span.end - span.start) else {
        return Probe::long(HASHER.hash_one(&text[span]));
    };
    let rest = &text[span.start..];
    let key =
        u128::from_le_bytes(rest.first_chunk().copied().unwrap_or_else(|| padded(rest))) & mask;
    Probe::short(
        seeds,
        [key as u64, (key >> 64) as u64 | ((span.end - span.start + 1) as u64) << 56],
    )
}
