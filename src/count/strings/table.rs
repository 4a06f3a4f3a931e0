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
//! Strings are looked up in batches, a step at a time. A step fetches what the next one will read, and those for
//! long strings go through a list of these. So none waits for memory, or has to guess a string's length. The
//! hashes have random seeds, so no input can be made to collide.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::LazyLock;

use bytemuck::Zeroable;
use hashbrown::DefaultHashBuilder;

use crate::engine::hash::GOLDEN;
use crate::engine::memory::in_huge_pages;
use crate::engine::simd::{fetch, set_bits};

const KEY_BYTES: usize = 16;
const LONG: u8 = 0xff;
/// Enough loads to be under way at once, and a word has a bit for each.
const BATCH: usize = u64::BITS as usize;

/// A thread's table has so many more free slots than a shared one, up to seven for each that is used.
const SPARE_SLOTS: usize = 16 << 10;

static HASHER: LazyLock<DefaultHashBuilder> = LazyLock::new(DefaultHashBuilder::default);
static SEEDS: LazyLock<[u64; 4]> =
    LazyLock::new(|| [0u8, 1, 2, 3].map(|index| HASHER.hash_one(index)));

/// For each length, the bits of a short string in the two words of its key, and what marks that length.
static MASKS: [[u64; 3]; KEY_BYTES + 1] = {
    let (mut masks, mut len) = ([[0, 0, u64::MAX]; KEY_BYTES + 1], 0);
    while len < KEY_BYTES {
        let bits = (1u128 << (8 * len)) - 1;
        masks[len] = [bits as u64, (bits >> 64) as u64, (len as u64 + 1) << 56];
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
    fn sought(&self) -> [u64; 2] {
        let [low, high] = words(self.key);
        [low, high | (high as i64 >> 63) as u64]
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
        (words(self.key)[1] << 8 >> 8) as usize
    }

    /// `long` holds the long strings of its table.
    #[inline(always)]
    pub(super) fn string<'a>(&'a self, long: &'a [u8]) -> &'a [u8] {
        if !self.is_long() {
            return &self.key[..usize::from(self.key[KEY_BYTES - 1]) - 1];
        }
        self.long_string(long)
    }

    #[inline(always)]
    fn long_string<'a>(&self, long: &'a [u8]) -> &'a [u8] {
        let (len, rest) = long[self.place()..].split_first_chunk().expect("a length comes first");
        &rest[..usize::from_ne_bytes(*len)]
    }
}

/// Strings that differ, with their numbers.
#[derive(Default)]
pub(crate) struct Entries {
    pub(super) slots: Vec<Slot>,
    pub(super) long: Vec<u8>,
}

impl Entries {
    /// Adds a string of a text, without looking for it.
    #[inline]
    pub(super) fn push(&mut self, text: &[u8], span: Range<usize>, value: u64) {
        let mut key = short_key(text, span.clone());
        if span.len() >= KEY_BYTES {
            key[1] = keep(&mut self.long, &text[span]);
        }
        self.slots.push(Slot { key: bytemuck::cast(key.map(u64::to_le)), value });
    }
}

/// What is sought. The key of a long string has all ones for its place.
#[derive(Clone, Copy, Default)]
pub(super) struct Probe {
    key: [u64; 2],
    pub(super) hash: u64,
}

impl Probe {
    #[inline(always)]
    fn new(seeds: [u64; 4], key: [u64; 2]) -> Self {
        Self { key, hash: folded(key[0] ^ seeds[0], key[1] ^ seeds[1]).wrapping_mul(GOLDEN) }
    }

    #[inline(always)]
    fn long(seeds: [u64; 4], string: &[u8]) -> Self {
        let hash = match halves(string) {
            Some([[a, b], [c, d]]) => {
                let len = string.len() as u64;
                folded(a ^ seeds[0], b ^ seeds[1]).wrapping_add(len)
                    ^ folded(c ^ seeds[2], d ^ seeds[3])
            }
            None => HASHER.hash_one(string),
        };
        Self::new(seeds, [hash, u64::MAX])
    }

    #[inline(always)]
    fn is_long(&self) -> bool {
        self.key[1] == u64::MAX
    }

    /// For a long string, this is only by its hash.
    #[inline(always)]
    fn matches(&self, slot: &Slot) -> bool {
        (slot.sought()[0] ^ self.key[0]) | (slot.sought()[1] ^ self.key[1]) == 0
    }
}

/// That of a long string is wrong, but says so.
#[inline(always)]
fn short_key(text: &[u8], Range { start, end }: Range<usize>) -> [u64; 2] {
    #[cold]
    #[inline(never)]
    fn padded(rest: &[u8]) -> [u64; 2] {
        words(std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0)))
    }

    let [low, high] = match text.get(start..start + KEY_BYTES) {
        Some(bytes) => words(bytes.as_chunks().0[0]),
        None => padded(&text[start..]),
    };
    let [low_mask, high_mask, tag] = MASKS[(end - start).min(KEY_BYTES)];
    [low & low_mask, high & high_mask | tag]
}

/// Adds a string to the `long` ones, and gives the second word of its key.
#[inline(always)]
fn keep(long: &mut Vec<u8>, string: &[u8]) -> u64 {
    let (place, more) = (long.len(), size_of::<usize>() + string.len());
    if long.capacity() - place < more {
        long.reserve(more);
        *long = in_huge_pages(std::mem::take(long));
    }
    long.extend_from_slice(&string.len().to_ne_bytes());
    long.extend_from_slice(string);
    u64::from(LONG) << 56 | place as u64
}

#[inline(always)]
fn words(bytes: [u8; KEY_BYTES]) -> [u64; 2] {
    bytemuck::cast::<_, [u64; 2]>(bytes).map(u64::from_le)
}

/// The first and the last 16 bytes of a long string, if those are all.
#[inline(always)]
fn halves(string: &[u8]) -> Option<[[u64; 2]; 2]> {
    let (first, last) = (string.first_chunk()?, string.last_chunk()?);
    (string.len() <= 2 * KEY_BYTES).then(|| [words(*first), words(*last)])
}

#[inline(always)]
fn folded(one: u64, other: u64) -> u64 {
    let product = u128::from(one) * u128::from(other);
    product as u64 ^ (product >> 64) as u64
}

/// Hands `take` the index and the hash of each of so many strings of a text, in their order.
#[inline(always)]
pub(crate) fn hash_each(
    text: &[u8],
    count: usize,
    span: impl Fn(usize) -> Range<usize>,
    mut take: impl FnMut(usize, u64),
) {
    let (seeds, mut hashes) = (*SEEDS, [0; BATCH]);
    for start in (0..count).step_by(BATCH) {
        let (hashes, mut long) = (&mut hashes[..BATCH.min(count - start)], 0);
        for (place, hash) in hashes.iter_mut().enumerate() {
            let probe = Probe::new(seeds, short_key(text, span(start + place)));
            (*hash, long) = (probe.hash, long | u64::from(probe.is_long()) << place);
        }
        for place in set_bits(long) {
            hashes[place] = Probe::long(seeds, &text[span(start + place)]).hash;
        }
        for (index, &hash) in (start..).zip(&*hashes) {
            take(index, hash);
        }
    }
}

pub(crate) struct Table {
    /// A power of two, of which at most two thirds are used.
    slots: Vec<Slot>,
    len: usize,
    long: Vec<u8>,
    seeds: [u64; 4],
    is_shared: bool,
    /// The look-ups since it was empty.
    pub(super) visits: usize,
}

impl Default for Table {
    /// One for a thread.
    fn default() -> Self {
        Self {
            slots: Vec::new(),
            len: 0,
            long: Vec::new(),
            seeds: *SEEDS,
            is_shared: false,
            visits: 0,
        }
    }
}

impl Table {
    /// One of several, among which strings are divided by the highest bits of their hashes.
    pub(crate) fn shared() -> Self {
        Self { is_shared: true, ..Self::default() }
    }

    pub(super) fn len(&self) -> usize {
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

    /// The slots that are in use, in their order. It takes no branch for each.
    pub(super) fn used(&self) -> impl Iterator<Item = &Slot> {
        self.slots.chunks(BATCH).flat_map(|slots| {
            let are_used =
                slots.iter().rfold(0, |bits, slot| bits << 1 | u64::from(slot.is_used()));
            set_bits(are_used).map(|place| &slots[place])
        })
    }

    pub(super) fn into_entries(mut self) -> Entries {
        self.slots.retain(Slot::is_used);
        self.slots.shrink_to_fit();
        Entries { slots: self.slots, long: self.long }
    }

    #[inline(always)]
    pub(super) fn probe_of(&self, slot: &Slot) -> Probe {
        Probe::new(self.seeds, slot.sought())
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
            |index| Probe::new(seeds, short_key(text, span(index))),
            #[inline(always)]
            |index| Probe::long(seeds, &text[span(index)]),
            |index| &text[span(index)],
            update,
        );
    }

    /// Adds the numbers in some slots of another table to its own.
    pub(super) fn absorb(&mut self, other: &Self, slots: &[(Probe, &Slot)]) {
        let probe = |index: usize| slots[index].0;
        self.look_up(
            slots.len(),
            probe,
            probe,
            #[inline(always)]
            |index| slots[index].1.long_string(&other.long),
            |index, value| *value += slots[index].1.value,
        );
    }

    /// `long_probe` and `string` are for the strings of which `probe` says that they are long.
    #[inline(always)]
    fn look_up<'a>(
        &mut self,
        count: usize,
        probe: impl Fn(usize) -> Probe,
        long_probe: impl Fn(usize) -> Probe,
        string: impl Fn(usize) -> &'a [u8],
        mut update: impl FnMut(usize, &mut u64),
    ) {
        // Each string's probe and slot.
        let mut batch = [(Probe::default(), 0); BATCH];
        self.visits += count;
        for start in (0..count).step_by(BATCH) {
            let batch = &mut batch[..BATCH.min(count - start)];
            while self.len + batch.len() > self.capacity() {
                self.grow();
            }
            let (home, mut long) = (self.homes(), 0);
            for (place, own) in batch.iter_mut().enumerate() {
                let probe = probe(start + place);
                *own = (probe, home(probe.hash));
                fetch(&self.slots, own.1);
                // There a search often goes on into the next cache line.
                if self.is_shared {
                    fetch(&self.slots, own.1 + 2);
                }
                long |= u64::from(probe.is_long()) << place;
            }
            for place in set_bits(long) {
                let probe = long_probe(start + place);
                batch[place] = (probe, home(probe.hash));
                fetch(&self.slots, batch[place].1);
            }
            for (index, (probe, at)) in (start..).zip(&mut *batch) {
                if !probe.matches(&self.slots[*at]) {
                    *at = self.search(probe, *at, || string(index));
                }
                if long == 0 {
                    update(index, &mut self.slots[*at].value);
                }
            }
            if long == 0 {
                continue;
            }
            for place in set_bits(long) {
                (0..2).for_each(|half| {
                    fetch(&self.long, self.slots[batch[place].1].place() + 2 * KEY_BYTES * half)
                });
            }
            for place in set_bits(long) {
                let ((probe, at), string) = (&mut batch[place], string(start + place));
                while !are_equal(self.slots[*at].long_string(&self.long), string) {
                    *at = self.search(probe, (*at + 1) & (self.slots.len() - 1), || string);
                }
            }
            (start..)
                .zip(batch)
                .for_each(|(index, (_, at))| update(index, &mut self.slots[*at].value));
        }
    }

    /// A thread's small table is kept so empty that nearly every string is in the first slot that is tried.
    fn capacity(&self) -> usize {
        let len = self.slots.len();
        let of_full = len * 2 / 3;
        if self.is_shared { of_full } else { (len / 8).max(of_full.saturating_sub(SPARE_SLOTS)) }
    }

    /// Gives the slot at which the search for a hash starts. A shared table goes by other bits than a thread's, since
    /// strings that come in the order of their slots would crowd together.
    #[inline(always)]
    fn homes(&self) -> impl Fn(u64) -> usize + use<> {
        let rotation = if self.is_shared { u64::BITS / 2 } else { 0 };
        let shift = u64::BITS - self.slots.len().ilog2();
        move |hash| (hash.rotate_left(rotation) >> shift) as usize
    }

    /// The first slot from `at` on that [matches](Probe::matches), or else a free one, which the string takes.
    #[inline(always)]
    fn search<'a>(&mut self, probe: &Probe, mut at: usize, string: impl Fn() -> &'a [u8]) -> usize {
        while self.slots[at].is_used() {
            if probe.matches(&self.slots[at]) {
                return at;
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
        let mut key = probe.key;
        if probe.is_long() {
            key[1] = keep(&mut self.long, string());
        }
        (self.slots[at].key, self.len) = (bytemuck::cast(key.map(u64::to_le)), self.len + 1);
        at
    }

    /// Of two strings that want one slot, it goes to the one with the higher number, which is sought more often.
    #[cold]
    fn grow(&mut self) {
        let len = (2 * self.slots.len()).max(4);
        // A fresh page that is read before it is written faults twice, and interrupts every thread.
        let mut slots = in_huge_pages(Vec::with_capacity(len));
        slots.resize(len, Slot::zeroed());
        let (old, home) = (std::mem::replace(&mut self.slots, slots), self.homes());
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
fn are_equal(one: &[u8], other: &[u8]) -> bool {
    match (halves(one), halves(other)) {
        (Some([[a, b], [c, d]]), Some([[e, f], [g, h]])) => {
            (a ^ e) | (b ^ f) | (c ^ g) | (d ^ h) | (one.len() ^ other.len()) as u64 == 0
        }
        _ => one == other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_hashes_prove_nothing() {
        let strings = [16, 17, 32, 33, 40].map(|len| {
            [0, 15, len - 1].map(|odd| Vec::from_iter((0..len).map(|at| u8::from(at == odd))))
        });
        let (strings, mut table) = (strings.as_flattened(), Table::default());
        let (probe, string) = (
            |_| Probe::new(Table::default().seeds, [7, u64::MAX]),
            |index: usize| &strings[index % strings.len()][..],
        );
        table.look_up(10 * strings.len(), probe, probe, string, |_, count| *count += 1);
        let found = std::collections::BTreeMap::from_iter(table.iter());
        assert_eq!(
            Vec::from_iter(found),
            crate::count::reference::values((0..10 * strings.len()).map(string), 1)
        );
    }
}
