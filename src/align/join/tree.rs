//! The index of the targets of one length: a tree of hash tables over their pieces.
//!
//! Cut a target into k + 1 pieces. If a query is within k edits, some piece j is in it unchanged, with at most
//! j edits to its left and k - j to its right (Li, Deng, Wang and Feng 2011). So there is a table for each piece.
//! Where many targets share a piece, such as a first name or a primer, the same holds again for what lies on
//! one side of it, and their slot has tables of its own:
//!
//! ```text
//!   within 2 edits     |  maria |  _gonz |  alez  |
//!   under "maria"      |  ----- | _go | nza | lez |      two edits are left for the rest
//!   under "_gonz"      | ma | ria | ----- |  alez |      one edit on either side
//! ```
//!
//! The tables hold no keys. Targets whose pieces only hash alike share a slot, and are told apart later.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::letters::{PADDING, hash, is_lossy, lossy_codes, signature};
use crate::Engine;
use crate::align::coding::decode;
use crate::align::sequences::Packed;
use crate::align::strings::{STRINGS_AT_ONCE, Strings};
use crate::engine::simd::fetch;

/// The most edits for which there are tables. Their pieces then move by what a byte holds.
pub(super) const MOST_EDITS: usize = 40;
/// The start, the end, and a piece for each level of tables.
pub(super) const ANCHORS: usize = 16;
/// Tables are built only if they would leave a query at most this share of the targets.
const MOST_SHARE: f64 = 0.75;
/// The pairs of targets that show which letters vary.
const SAMPLES: usize = 16;
/// So many targets repay a thread.
const LEAST_SHARED: usize = 2048;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    /// Among the targets of the tree.
    pub(super) place: u32,
    pub(super) signature: u32,
}

/// A stretch of a table's entries, or of the tables below it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Slot {
    start: u32,
    len: u32,
}

impl Slot {
    const HAS_TABLES: u32 = 1 << 31;
}

pub(super) enum Node<'a> {
    /// In the order of their places.
    Leaf(&'a [Entry]),
    Tables(&'a [Table]),
}

#[derive(Debug)]
pub(super) struct Table {
    pub(super) piece: Range<u32>,
    /// What bounds the stretch that the piece was cut from, and the edits between the piece and each of those.
    pub(super) anchors: [u8; 2],
    pub(super) edits: [u8; 2],
    /// The anchor that the piece is to the tables below.
    pub(super) anchor: u8,
    contents: Contents,
}

#[derive(Debug)]
struct Contents {
    slots: Box<[Slot]>,
    entries: Box<[Entry]>,
    below: Box<[Table]>,
}

impl Table {
    #[inline(always)]
    pub(super) fn slot(&self, hash: u64) -> &Slot {
        &self.contents.slots[slot_of(hash, self.contents.slots.len())]
    }

    #[inline(always)]
    pub(super) fn node(&self, Slot { start, len }: Slot) -> Node<'_> {
        let own = start as usize..(start + (len & !Slot::HAS_TABLES)) as usize;
        if len < Slot::HAS_TABLES {
            Node::Leaf(&self.contents.entries[own])
        } else {
            Node::Tables(&self.contents.below[own])
        }
    }
}

#[inline(always)]
pub(super) fn slot_of(hash: u64, slots: usize) -> usize {
    (((hash >> 32) * slots as u64) >> 32) as usize
}

#[derive(Debug)]
pub(super) struct Tree {
    /// The letters of each target.
    pub(super) len: usize,
    /// The targets' numbers, which ascend, and their codes.
    pub(super) numbers: Vec<u32>,
    pub(super) codes: Vec<u8>,
    /// Either is empty.
    entries: Vec<Entry>,
    tables: Vec<Table>,
}

/// What all the trees of an index are built under.
pub(super) struct Builder<'a> {
    pub(super) engine: &'a Engine,
    pub(super) targets: &'a Strings,
    /// Whether the codes of any target stand for several letters.
    pub(super) is_lossy: bool,
    /// Whether a swap is an edit. A letter is then left out between pieces, so that none changes two.
    pub(super) has_swaps: bool,
    /// The most targets of a slot that gets no tables.
    pub(super) leaf: usize,
    /// Whether this runs on a thread of the engine's pool.
    pub(super) is_parallel: bool,
    /// The bytes that are left. Without any, slots stay as they are.
    pub(super) memory: AtomicIsize,
}

/// A stretch of the targets that no table above has taken, and the edits that it may hold.
#[derive(Clone)]
struct Stretch {
    letters: Range<usize>,
    edits: usize,
    anchors: [u8; 2],
}

impl Tree {
    #[inline(always)]
    pub(super) fn root(&self) -> Node<'_> {
        if self.tables.is_empty() { Node::Leaf(&self.entries) } else { Node::Tables(&self.tables) }
    }
}

impl Builder<'_> {
    /// What `make` gives for the numbers of some targets of each length, from the shortest up.
    pub(super) fn by_length<T: Send>(
        &self,
        part: Range<usize>,
        make: impl Fn(Vec<u32>, usize) -> T + Send + Sync,
    ) -> Vec<T> {
        let count = part.len();
        let dealt = self.map(count, count.div_ceil(STRINGS_AT_ONCE), |index| {
            let mut lists: HashMap<usize, Vec<u32>> = HashMap::new();
            for number in part.clone().skip(index * STRINGS_AT_ONCE).take(STRINGS_AT_ONCE) {
                let target = self.targets.get(number);
                let len = if self.is_lossy { decode(target).count() } else { target.len() };
                lists.entry(len).or_default().push(number as u32);
            }
            lists
        });
        let lengths = Vec::from_iter(BTreeSet::from_iter(dealt.iter().flat_map(HashMap::keys)));
        self.map(count, lengths.len(), |index| {
            let lists = dealt.iter().filter_map(|lists| lists.get(lengths[index]));
            make(Vec::from_iter(lists.map(Vec::as_slice)).concat(), *lengths[index])
        })
    }

    /// The padded codes of these targets, which have so many letters.
    pub(super) fn codes(&self, numbers: &[u32], len: usize) -> Vec<u8> {
        /// So many loads are under way at once.
        const AHEAD: usize = 8;

        let (Packed { letters, offsets }, each) = (self.targets.packed(), len.max(1));
        self.engine.filled(numbers.len() * len + PADDING, STRINGS_AT_ONCE * each, |start, codes| {
            for (place, room) in (start / each..numbers.len()).zip(codes.chunks_exact_mut(each)) {
                let ahead = |steps: usize| numbers[(place + steps).min(numbers.len() - 1)] as usize;
                fetch(offsets, ahead(2 * AHEAD));
                fetch(letters, offsets[ahead(AHEAD)] as usize);
                match self.targets.get(ahead(0)) {
                    target if !is_lossy(self.is_lossy, target) => {
                        room[..len].copy_from_slice(target)
                    }
                    target => {
                        room.iter_mut().zip(lossy_codes(target)).for_each(|(to, code)| *to = code)
                    }
                }
            }
        })
    }

    /// For targets of so many letters, and queries within so many edits.
    pub(super) fn tree(&self, numbers: Vec<u32>, len: usize, edits: usize) -> Tree {
        let codes = self.codes(&numbers, len);
        let entry = |place| Entry {
            place: place as u32,
            signature: signature(&codes[place * len..][..len]),
        };
        let entries = self.map(numbers.len(), numbers.len(), entry);
        let mut tree = Tree { len, numbers, codes, entries: Vec::new(), tables: Vec::new() };
        let whole = [Stretch { letters: 0..len, edits, anchors: [0, 1] }];
        match (edits <= MOST_EDITS).then(|| self.tables(&tree, &entries, &whole, 2)).flatten() {
            Some(tables) => tree.tables = tables,
            None => tree.entries = entries,
        }
        tree
    }

    /// `make` for each index below `count`, side by side if they are for enough `targets`.
    pub(super) fn map<T: Send>(
        &self,
        targets: usize,
        count: usize,
        make: impl Fn(usize) -> T + Send + Sync,
    ) -> Vec<T> {
        match self.is_parallel && targets >= LEAST_SHARED {
            true => (0..count).into_par_iter().map(make).collect(),
            false => (0..count).map(make).collect(),
        }
    }

    /// A table for each piece of one of the stretches, if that helps.
    fn tables(
        &self,
        tree: &Tree,
        entries: &[Entry],
        stretches: &[Stretch],
        anchor: usize,
    ) -> Option<Vec<Table>> {
        let may_grow = anchor < ANCHORS
            && self.memory.load(Relaxed) > 0
            && self.engine.monitor().check().is_ok();
        if entries.len() <= self.leaf || !may_grow {
            return None;
        }
        let (chosen, pieces) = self.cut(tree, entries, stretches)?;
        let slots = entries.len() / 2 + 1;
        let hashed = self.map(entries.len(), pieces.len(), |index| {
            let (piece, mut counts) = (&pieces[index], vec![0u32; slots]);
            let hashes = entries.iter().map(|entry| {
                hash(&tree.codes, entry.place as usize * tree.len + piece.start, piece.len())
            });
            let places = Vec::from_iter(hashes.map(|hash| slot_of(hash, slots) as u32));
            places.iter().for_each(|&place| counts[place as usize] += 1);
            (places, counts)
        });
        let collisions: u64 = hashed
            .iter()
            .flat_map(|(_, counts)| counts)
            .map(|&count| u64::from(count) * u64::from(count.max(1) - 1))
            .sum();
        if collisions as f64 > MOST_SHARE * (entries.len() as f64).powi(2) {
            return None;
        }

        let Stretch { ref letters, edits, anchors } = stretches[chosen];
        Some(self.map(entries.len(), pieces.len(), |index| {
            let (piece, edits, anchor) = (&pieces[index], [index, edits - index], anchor as u8);
            let mut rest = Vec::from(stretches);
            rest[chosen] = Stretch {
                letters: letters.start..piece.start,
                edits: edits[0],
                anchors: [anchors[0], anchor],
            };
            rest.push(Stretch {
                letters: piece.end..letters.end,
                edits: edits[1],
                anchors: [anchor, anchors[1]],
            });
            let contents = self.fill(tree, entries, &hashed[index], &rest, anchor);
            let (piece, edits) =
                (piece.start as u32..piece.end as u32, edits.map(|edits| edits as u8));
            Table { piece, anchors, edits, anchor, contents }
        }))
    }

    /// The stretch whose letters vary the most for its edits, and its pieces, which vary about alike.
    fn cut(
        &self,
        tree: &Tree,
        entries: &[Entry],
        stretches: &[Stretch],
    ) -> Option<(usize, Vec<Range<usize>>)> {
        let mut weights = vec![0u8; tree.len];
        // Even steps might fall in with those of sorted targets, such as serial numbers.
        let sample = |number: usize| {
            entries[slot_of(hash(&(number as u64).to_le_bytes(), 0, 7), entries.len())]
        };
        for pair in 0..SAMPLES {
            let [one, other] =
                [1, 2].map(|side| &tree.codes[sample(2 * pair + side).place as usize * tree.len..]);
            for (weight, (one, other)) in weights.iter_mut().zip(one.iter().zip(other)) {
                *weight += u8::from(one != other);
            }
        }
        // Letters that the samples agree in may still differ elsewhere.
        let weight = |at: usize| 8 * usize::from(weights[at]) + 1;
        let each = |stretch: &Stretch| {
            stretch.letters.clone().map(weight).sum::<usize>() / (stretch.edits + 1)
        };
        let usable = stretches
            .iter()
            .enumerate()
            .filter(|(_, stretch)| stretch.letters.len() > stretch.edits);
        let (share, chosen) = usable.map(|(index, stretch)| (each(stretch), index)).max()?;

        let Stretch { ref letters, edits, .. } = stretches[chosen];
        let (mut end, mut sum) = (letters.start, 0);
        let piece = |index: usize| {
            let (start, last_end) = (end, letters.end - (edits - index));
            while end == start
                || end < last_end && (index == edits || sum + weight(end) / 2 < (index + 1) * share)
            {
                (sum, end) = (sum + weight(end), end + 1);
            }
            start + usize::from(self.has_swaps && index > 0)..end
        };
        Some((chosen, (0..=edits).map(piece).collect()))
    }

    /// Sorts the entries into their slots, and gives the crowded ones tables over the `rest`.
    fn fill(
        &self,
        tree: &Tree,
        entries: &[Entry],
        (places, counts): &(Vec<u32>, Vec<u32>),
        rest: &[Stretch],
        anchor: u8,
    ) -> Contents {
        let mut end = 0;
        let mut slots = Box::from_iter(counts.iter().map(|&count| {
            end += count;
            Slot { start: end - count, len: 0 }
        }));
        let mut sorted = vec![Entry::default(); entries.len()];
        for (&entry, &place) in entries.iter().zip(places) {
            let slot = &mut slots[place as usize];
            sorted[(slot.start + slot.len) as usize] = entry;
            slot.len += 1;
        }
        let own = |Slot { start, len }: Slot| start as usize..(start + len) as usize;
        let crowded =
            Vec::from_iter((0..slots.len()).filter(|&slot| counts[slot] as usize > self.leaf));
        let tables = self.map(entries.len(), crowded.len(), |index| {
            self.tables(tree, &sorted[own(slots[crowded[index]])], rest, usize::from(anchor) + 1)
        });

        let (mut below, mut tables, mut kept) = (Vec::new(), tables.into_iter(), 0);
        for slot in slots.iter_mut().filter(|_| !crowded.is_empty()) {
            if slot.len as usize > self.leaf
                && let Some(tables) = tables.next().flatten()
            {
                *slot =
                    Slot { start: below.len() as u32, len: tables.len() as u32 | Slot::HAS_TABLES };
                below.extend(tables);
            } else {
                sorted.copy_within(own(*slot), kept as usize);
                (slot.start, kept) = (kept, kept + slot.len);
            }
        }
        let entries =
            if crowded.is_empty() { sorted.into() } else { Box::from(&sorted[..kept as usize]) };
        self.memory.fetch_sub(
            (size_of::<Table>() + size_of_val(&*slots) + size_of_val(&*entries)) as isize,
            Relaxed,
        );
        Contents { slots, entries, below: below.into() }
    }
}
