//! Looks queries up in an index, and verifies their candidates.
//!
//! Nearly every step misses the cache. So a few queries go down the trees together, a level at a time, and
//! what one step needs is asked for during the step before.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use super::forest::Forest;
use super::letters::{PADDING, hash, is_lossy, lossy_codes, signature};
use super::tree::{ANCHORS, Entry, Node, Slot, Table, Tree};
use super::verify::{FILTER_EDITS, Pair, may_be_near};
use crate::align::coding::decode;
use crate::align::strings::Strings;
use crate::align::{Found, Metric};
use crate::engine::simd::{fetch, set_bits};

/// The candidates that wait for their letters to arrive.
const CANDIDATES_AT_ONCE: usize = 256;
/// A pair that several leaves hold is mostly verified once, by a table of so many recent ones.
const RECENT: usize = 1024;

/// A query on one strand.
pub(super) struct Query<'a> {
    pub(super) number: usize,
    pub(super) strand: i8,
    pub(super) letters: &'a [u8],
    /// The targets that it may go with.
    pub(super) wanted: Range<usize>,
}

/// A query beside the targets of one length.
struct Search<'a> {
    query: usize,
    tree: &'a Tree,
    codes: Range<usize>,
    signature: u32,
    edits: usize,
    /// The wanted places in the tree.
    places: Range<u32>,
}

/// How far the query's letters lie behind the target's at each anchor, in a byte each.
#[derive(Clone, Copy)]
struct Shifts(u128);

const _: () = assert!(ANCHORS == size_of::<Shifts>());

impl Shifts {
    #[inline(always)]
    fn at(self, anchor: u8) -> isize {
        ((self.0 >> (8 * anchor)) as i8).into()
    }

    #[inline(always)]
    fn with(self, anchor: u8, shift: isize) -> Self {
        Self(self.0 | u128::from(shift as u8) << (8 * anchor))
    }
}

/// What a probe has done, by which its time can be told.
#[derive(Clone, Copy, Default)]
pub(super) struct Work {
    pub(super) lookups: usize,
    pub(super) entries: usize,
    /// Of the candidates, the diagonals and the words of letters.
    pub(super) steps: usize,
}

/// One thread's use of an index.
pub(super) struct Probe<'a> {
    forest: &'a Forest,
    targets: &'a Strings,
    /// The targets that are no longer wanted, if any are not.
    is_taken: &'a [bool],
    /// Whether it only counts its work.
    pub(super) is_dry: bool,
    pub(super) work: Work,
    codes: Vec<u8>,
    searches: Vec<Search<'a>>,
    visits: Vec<(u32, &'a [Table], Shifts)>,
    lookups: Vec<(u32, &'a Table, &'a Slot, Shifts)>,
    leaves: Vec<(u32, &'a [Entry])>,
    /// Each by its search and its place.
    candidates: Vec<[u32; 2]>,
    recent: Box<[[u32; 2]; RECENT]>,
    furthest: Vec<isize>,
}

impl<'a> Probe<'a> {
    pub(super) fn new(forest: &'a Forest, targets: &'a Strings, is_taken: &'a [bool]) -> Self {
        let (codes, searches, visits, lookups, leaves, candidates, furthest, work) =
            Default::default();
        let recent = Box::new([[0; 2]; RECENT]);
        Self {
            forest,
            targets,
            is_taken,
            is_dry: false,
            work,
            codes,
            searches,
            visits,
            lookups,
            leaves,
            candidates,
            recent,
            furthest,
        }
    }

    /// Appends the pairs of these queries in any order, some more than once. It stops when `goes_on`, which is
    /// told of so many more, says so.
    pub(super) fn run(
        &mut self,
        level: Level,
        queries: &[Query<'_>],
        found: &mut Vec<Found>,
        goes_on: &dyn Fn(usize) -> bool,
    ) {
        dispatch!(level, simd => {
            self.start(queries);
            while !self.visits.is_empty() {
                self.descend();
            }
            self.recent.fill([u32::MAX; 2]);
            for leaf in 0..self.leaves.len() {
                if let Some((_, later)) = self.leaves.get(leaf + 4) {
                    (16..later.len().min(64)).step_by(8).for_each(|entry| fetch(later, entry));
                }
                self.scan(self.leaves[leaf]);
                if self.candidates.len() >= CANDIDATES_AT_ONCE || leaf + 1 == self.leaves.len() {
                    let before = found.len();
                    self.verify(simd, queries, found);
                    if !goes_on(found.len() - before) {
                        break;
                    }
                }
            }
        });
    }

    #[inline(always)]
    fn start(&mut self, queries: &[Query<'_>]) {
        let Forest { limit, is_text, ref trees, .. } = *self.forest;
        self.codes.clear();
        self.codes.extend([0; FILTER_EDITS]);
        self.searches.clear();
        self.leaves.clear();
        for (query, Query { letters, wanted, .. }) in queries.iter().enumerate() {
            let start = self.codes.len();
            match is_lossy(is_text, letters) {
                true => self.codes.extend(lossy_codes(letters)),
                false => self.codes.extend_from_slice(letters),
            }
            let (codes, signature) = (start..self.codes.len(), signature(&self.codes[start..]));
            let len = codes.len();
            let (shorter, longer) = trees.split_at(trees.partition_point(|tree| tree.len < len));
            let near = |tree: &'a Tree| Some((tree, limit.edits(tree.len, len)?));
            for (tree, edits) in
                shorter.iter().rev().map_while(near).chain(longer.iter().map_while(near))
            {
                let place = |number: usize| match number {
                    0 => 0,
                    _ if number >= self.targets.len() => tree.numbers.len() as u32,
                    _ => tree.numbers.partition_point(|&own| (own as usize) < number) as u32,
                };
                let places = place(wanted.start)..place(wanted.end);
                if !places.is_empty() {
                    let shifts = Shifts(0).with(1, len as isize - tree.len as isize);
                    self.reach(self.searches.len() as u32, tree.root(), shifts);
                    self.searches.push(Search {
                        query,
                        tree,
                        codes: codes.clone(),
                        signature,
                        edits,
                        places,
                    });
                }
            }
        }
        self.codes.extend([0; PADDING]);
    }

    #[inline(always)]
    fn reach(&mut self, search: u32, node: Node<'a>, shifts: Shifts) {
        match node {
            Node::Leaf([]) => {}
            Node::Leaf(entries) => {
                fetch(entries, 0);
                fetch(entries, (entries.len() - 1).min(8));
                self.leaves.push((search, entries));
            }
            Node::Tables(tables) => {
                (0..tables.len()).for_each(|table| fetch(tables, table));
                self.visits.push((search, tables, shifts));
            }
        }
    }

    /// Looks up each place at which a piece of the next tables may lie in its query.
    #[inline(always)]
    fn descend(&mut self) {
        let is_rigid = self.forest.limit.measure.metric == Metric::Hamming;
        for (search, tables, shifts) in self.visits.drain(..) {
            let Search { ref codes, edits, .. } = self.searches[search as usize];
            // Each move away from the diagonals between the ends costs an edit, and another to come back.
            let last = shifts.at(1);
            let spare = (edits as isize - last.abs()) / 2;
            for table in tables {
                let (start, end) = (table.piece.start as isize, table.piece.end as isize);
                let (mut low, mut high) =
                    if is_rigid { (0, 0) } else { (last.min(0) - spare, last.max(0) + spare) };
                for (anchor, edits) in
                    table.anchors.into_iter().zip(table.edits).filter(|_| !is_rigid)
                {
                    let shift = shifts.at(anchor);
                    (low, high) =
                        (low.max(shift - isize::from(edits)), high.min(shift + isize::from(edits)));
                }
                for shift in low.max(-start)..high.min(codes.len() as isize - end) + 1 {
                    let at = codes.start + (start + shift) as usize;
                    let slot = table.slot(hash(&self.codes, at, (end - start) as usize));
                    fetch(std::slice::from_ref(slot), 0);
                    self.lookups.push((search, table, slot, shifts.with(table.anchor, shift)));
                }
            }
        }
        self.work.lookups += self.lookups.len();
        let mut lookups = std::mem::take(&mut self.lookups);
        for (search, table, slot, shifts) in lookups.drain(..) {
            self.reach(search, table.node(*slot), shifts);
        }
        self.lookups = lookups;
    }

    /// Takes the entries whose letter counts are near enough for candidates.
    #[inline(always)]
    fn scan(&mut self, (search, mut entries): (u32, &[Entry])) {
        let Search { tree, ref codes, signature, edits, ref places, .. } =
            self.searches[search as usize];
        let most_bits = match self.forest.limit.measure.metric {
            Metric::Indel => edits,
            _ => 2 * edits - tree.len.abs_diff(codes.len()),
        };
        if places.start > 0 {
            entries = &entries[entries.partition_point(|entry| entry.place < places.start)..];
        }
        // Whether one passes is anybody's guess, so nothing branches on that.
        for entries in
            entries.chunks(u64::BITS as usize).take_while(|some| some[0].place < places.end)
        {
            let passes = |entry: &Entry| {
                ((entry.signature ^ signature).count_ones() <= most_bits as u32)
                    & (entry.place < places.end)
            };
            let passed =
                entries.iter().rfold(0, |passed, entry| passed << 1 | u64::from(passes(entry)));
            self.work.entries += entries.len();
            for place in set_bits(passed).map(|at| entries[at].place) {
                let recent = &mut self.recent
                    [place.wrapping_add(search.wrapping_mul(613)) as usize % RECENT];
                if std::mem::replace(recent, [search, place]) != [search, place] {
                    fetch(&tree.codes, place as usize * tree.len);
                    self.candidates.push([search, place]);
                }
            }
        }
    }

    #[inline(always)]
    fn verify<S: Simd>(&mut self, simd: S, queries: &[Query<'_>], found: &mut Vec<Found>) {
        let Forest { limit, is_text, .. } = *self.forest;
        let metric = limit.measure.metric;
        if metric != Metric::Osa && !self.is_dry {
            let mut kept = 0;
            for index in 0..self.candidates.len() {
                let own @ [search, place] = self.candidates[index];
                let Search { tree, ref codes, edits, .. } = self.searches[search as usize];
                let letters = [
                    &tree.codes[place as usize * tree.len..],
                    &self.codes[codes.start - FILTER_EDITS..],
                ];
                self.candidates[kept] = own;
                kept += usize::from(may_be_near(
                    simd,
                    Pair { letters, lens: [tree.len, codes.len()] },
                    edits,
                ));
            }
            self.candidates.truncate(kept);
        }
        for [search, place] in self.candidates.drain(..) {
            let (search, place) = (search as usize, place as usize);
            let Search { query, tree, ref codes, edits, .. } = self.searches[search];
            let target = || tree.numbers[place] as usize;
            if self.is_dry {
                self.work.steps += 1 + edits * (edits + 2) / 2 + tree.len / 32;
                continue;
            }
            if !self.is_taken.is_empty() && self.is_taken[target()] {
                continue;
            }
            let lens = [tree.len, codes.len()];
            let pair = Pair {
                letters: [&tree.codes[place * tree.len..], &self.codes[codes.start..]],
                lens,
            };
            let Some(mut cost) = pair.distance(metric, edits, &mut self.furthest) else { continue };
            let Query { number, strand, letters, .. } = queries[query];
            if self.forest.is_lossy && is_lossy(is_text, letters) {
                let [target, query] =
                    [self.targets.get(target()), letters].map(|text| Vec::from_iter(decode(text)));
                let Some(exact) = (Pair { letters: [&target, &query], lens }).distance(
                    metric,
                    edits,
                    &mut self.furthest,
                ) else {
                    continue;
                };
                cost = exact;
            }
            let scale = limit.measure.scale(tree.len, codes.len());
            found.push(Found {
                target: target(),
                query: number,
                cost,
                strand,
                is_primary: false,
                scale,
            });
        }
    }
}
