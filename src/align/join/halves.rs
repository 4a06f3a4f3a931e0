//! Finds the pairs within one edit among different sequences, by grouping them instead of looking each up.
//!
//! The edit lies in one half of the shorter sequence, so both have the other half in common. The sequences
//! of one length, and those that are a letter longer, are therefore grouped by either half. In a large group
//! the same holds again for the half that is still *open*:
//!
//! ```text
//!   |  maria_go  |  nzalez  |      by the front, then by the back
//!   |  --------  | nza | lez |     within the group of "maria_go"
//! ```
//!
//! In a small group, hashes of the open halves pick the candidates. Unlike a look-up, this seldom misses the cache.

use std::ops::Range;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;

use super::groups::{Groups, SplitGroups};
use super::letters::{hash, is_lossy};
use super::tree::{Builder, slot_of};
use super::verify::Pair;
use crate::align::Metric;
use crate::align::coding::decode;
use crate::align::pairs::Room;
use crate::engine::simd::fetch;

pub(super) const ALGORITHM: &str = "groups of equal halves";
/// About the bytes that it takes for a sequence, beside its letters.
pub(super) const SEQUENCE_BYTES: f64 = 100.0;
/// Unequal halves may share a group.
const SEQUENCES_A_GROUP: usize = 8;
/// With more candidates than this for each sequence, an index does better.
const MOST_CANDIDATES: usize = 8;
/// The groups, or the sequences, that a thread takes at a time.
const GROUPS_AT_ONCE: usize = 1 << 10;
const SEQUENCES_AT_ONCE: usize = 16 << 10;

/// The sequences of one length.
struct Class {
    len: usize,
    numbers: Vec<u32>,
    codes: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Member {
    /// In its class.
    place: u32,
    /// Of the two halves of what is open.
    hashes: [u16; 2],
}

/// What a thread has found, and its room for verifying.
#[derive(Default)]
struct Pairs {
    pairs: Vec<[u32; 2]>,
    furthest: Vec<isize>,
    /// The places of a shorter and of another member, with the class of that. Their codes are on their way.
    candidates: Vec<(u32, usize, u32)>,
}

/// A class, and the next if that is a letter longer.
struct Grouping<'a> {
    builder: &'a Builder<'a>,
    metric: Metric,
    classes: [&'a Class; 2],
    room: &'a Room,
    /// The candidates that may still be verified.
    effort: &'a AtomicIsize,
}

/// The neighbours of each of the builder's targets, unless they overflow or the candidates are too many.
pub(super) fn neighbours(
    builder: &Builder<'_>,
    metric: Metric,
    room: &Room,
) -> Option<SplitGroups> {
    let count = builder.targets.len();
    let classes = builder.by_length(0..count, |numbers, len| Class {
        len,
        codes: builder.codes(&numbers, len),
        numbers,
    });
    let effort = &AtomicIsize::new((MOST_CANDIDATES * count.max(GROUPS_AT_ONCE)) as isize);
    let none = Class { len: 0, numbers: Vec::new(), codes: Vec::new() };
    let pairs = builder.map(count, classes.len(), |index| {
        let own = &classes[index];
        let next = classes.get(index + 1).filter(|next| next.len == own.len + 1);
        let grouping =
            Grouping { builder, metric, classes: [own, next.unwrap_or(&none)], room, effort };
        let all = grouping.classes.map(|Class { numbers, .. }| {
            builder.map(numbers.len(), numbers.len(), |place| Member {
                place: place as u32,
                hashes: [0; 2],
            })
        });
        let mut found = Pairs::default();
        grouping.search([&all[0], &all[1]], 0..own.len, &mut found);
        grouping.verify(&mut found);
        // Where letters repeat, an insertion may be taken to lie in either half.
        found.pairs.sort_unstable();
        found.pairs.dedup();
        found.pairs
    });
    let both_ways = |&[one, other]: &[u32; 2]| [(one as usize, other), (other as usize, one)];
    (!room.has_overflowed() && effort.load(Relaxed) >= 0).then(|| {
        SplitGroups::new(builder.engine, count, pairs.iter().flatten().flat_map(both_ways))
    })
}

impl Grouping<'_> {
    /// Whether one edit may leave the length as it is.
    fn has_equal_lengths(&self) -> bool {
        self.metric != Metric::Indel
    }

    /// The front and the back of what is open, each with what it leaves open. A swap must not change both.
    fn halves(&self, Range { start, end }: Range<usize>) -> [[Range<usize>; 2]; 2] {
        let middle = (start + end) / 2;
        let back = end.min(middle + usize::from(self.builder.has_swaps));
        [[start..middle, middle..end], [back..end, start..back]]
    }

    /// Appends the pairs of a group whose edit lies among the `open` letters of the shorter.
    fn search(&self, group: [&[Member]; 2], open: Range<usize>, found: &mut Pairs) {
        let (builder, count) = (self.builder, group[0].len() + group[1].len());
        let has_no_pairs = group[0].is_empty() || group[1].is_empty() && !self.has_equal_lengths();
        if has_no_pairs || self.effort.load(Relaxed) < 0 {
            return;
        }
        if count <= builder.leaf || open.len() <= 1 + usize::from(builder.has_swaps) {
            return self.compare(group, found);
        }
        if self.room.has_overflowed() || builder.engine.monitor().check().is_err() {
            return;
        }
        let groups = count.div_ceil(SEQUENCES_A_GROUP);
        let parts = builder.map(count, 2, |half| {
            let [_, rest] = &self.halves(open.clone())[half];
            let dealt = builder
                .map(count, 2, |class| self.dealt(class, group[class], open.clone(), half, groups));
            builder.map(count, groups.div_ceil(GROUPS_AT_ONCE), |part| {
                let (own, mut found) = (GROUPS_AT_ONCE.min(groups), Pairs::default());
                let sorted = [0, 1].map(|class| {
                    let members = dealt[class].iter().flat_map(|ranges| ranges.get(part));
                    Groups::new(
                        own,
                        members.map(|&(group, member)| (group as usize % GROUPS_AT_ONCE, member)),
                    )
                });
                for one in 0..own {
                    self.search([sorted[0].get(one), sorted[1].get(one)], rest.clone(), &mut found);
                }
                self.verify(&mut found);
                found.pairs
            })
        });
        found.pairs.extend(parts.iter().flatten().flatten());
    }

    /// Gives each member of one of the classes one of so many groups, by one half of what is open. Each thread
    /// deals its share into ranges of [`GROUPS_AT_ONCE`], which are then sorted within the cache.
    fn dealt(
        &self,
        class: usize,
        members: &[Member],
        open: Range<usize>,
        half: usize,
        groups: usize,
    ) -> Vec<Groups<(u32, Member)>> {
        let (Class { len, codes, .. }, [piece, rest]) =
            (self.classes[class], &self.halves(open)[half]);
        let [[front, _], [back, _]] = &self.halves(rest.clone());
        let parts = Vec::from_iter(members.chunks(SEQUENCES_AT_ONCE));
        self.builder.map(members.len(), parts.len(), |part| {
            let hashed = parts[part].iter().map(|&Member { place, .. }| {
                // Behind the edit, the letters of a longer sequence lie one further on.
                let hash = |letters: &Range<usize>, half: usize| {
                    hash(codes, place as usize * len + letters.start + half * class, letters.len())
                };
                let hashes = [hash(front, 0), hash(back, 1)].map(|hash| (hash >> 48) as u16);
                (slot_of(hash(piece, half), groups) as u32, Member { place, hashes })
            });
            let range = |&(group, _): &(u32, Member)| group as usize / GROUPS_AT_ONCE;
            Groups::by_key(groups.div_ceil(GROUPS_AT_ONCE), hashed.collect(), range)
        })
    }

    #[inline]
    fn compare(&self, [shorter, longer]: [&[Member]; 2], found: &mut Pairs) {
        let same = 1..if self.has_equal_lengths() { shorter.len() } else { 1 };
        let same = same.map(|at| (0, &shorter[at], &shorter[..at]));
        for (class, one, others) in same.chain(longer.iter().map(|one| (1, one, shorter))) {
            let agrees = |other: &&Member| {
                (one.hashes[0] == other.hashes[0]) | (one.hashes[1] == other.hashes[1])
            };
            if others.iter().filter(agrees).count() == 0 {
                continue;
            }
            for other in others.iter().filter(agrees) {
                for (class, place) in
                    [(self.classes[0], other.place), (self.classes[class], one.place)]
                {
                    fetch(&class.codes, place as usize * class.len);
                    fetch(&class.numbers, place as usize);
                }
                found.candidates.push((other.place, class, one.place));
            }
            if found.candidates.len() >= Room::STEP && !self.verify(found) {
                return;
            }
        }
    }

    /// Turns the candidates into pairs, and says whether to go on.
    fn verify(&self, Pairs { pairs, furthest, candidates }: &mut Pairs) -> bool {
        let (before, effort) = (pairs.len(), candidates.len() as isize);
        pairs.extend(candidates.drain(..).filter_map(|(shorter, class, other)| {
            self.verified([(0, shorter), (class, other)], furthest)
        }));
        self.room.take(pairs.len() - before) & (self.effort.fetch_sub(effort, Relaxed) >= 0)
    }

    /// The numbers of two members, each given by its class and its place, if they are one edit apart.
    fn verified(&self, members: [(usize, u32); 2], furthest: &mut Vec<isize>) -> Option<[u32; 2]> {
        let members = members.map(|(class, place)| (self.classes[class], place as usize));
        let (lens, builder) = (members.map(|(class, _)| class.len), self.builder);
        let letters = members.map(|(class, place)| &class.codes[place * class.len..]);
        Pair { letters, lens }.distance(self.metric, 1, furthest)?;
        let numbers = members.map(|(class, place)| class.numbers[place]);
        if letters.iter().zip(lens).any(|(codes, len)| is_lossy(builder.is_lossy, &codes[..len])) {
            let [one, other] =
                numbers.map(|number| Vec::from_iter(decode(builder.targets.get(number as usize))));
            Pair { letters: [&one, &other], lens }.distance(self.metric, 1, furthest)?;
        }
        Some(numbers)
    }
}
