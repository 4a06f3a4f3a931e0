//! An automaton (Aho and Corasick, 1975) that reads the text backwards.
//!
//! Its keys are the pieces of needles, reversed. After it has read a byte, its state names the
//! longest key that starts there, and each key names the next longest. So hits come out by their
//! starts, and a count needs one addition a position however many keys nest: [`Automaton::shorter`]
//! spreads it at the end.
//!
//! States are numbered level by level. The shallow ones, where a walk spends its time, have a row
//! of successors. The others have only their children and a failure link.

use super::{MemoryBudget, Needles};
use crate::Result;
use crate::find::layout::{ACCEPTS, NO_KEY};
use crate::find::letters::char_starts;

/// The most memory for rows. A hundred thousand words fit.
const ROW_BYTES: usize = 64 << 20;
/// The memory that building takes for each key, and for each state.
const KEY_BYTES: usize = 56;
const STATE_BYTES: usize = 16;

pub(in crate::find) struct Automaton {
    pub(in crate::find) classes: [u8; 256],
    /// The number of classes, and so the length of a row.
    pub(in crate::find) width: usize,
    /// Successors, with [`ACCEPTS`] set on those that name a key.
    pub(in crate::find) rows: Vec<u32>,
    /// For each state: its first child, and its failure link. A last entry ends the children.
    pub(in crate::find) links: Vec<[u32; 2]>,
    /// For each state: the class that leads to it, and its longest key.
    pub(in crate::find) labels: Vec<u8>,
    pub(in crate::find) keys: Vec<u32>,
    /// For each key: its needle, and its first letter there. It is empty if the keys are the needles, and
    /// need no verifier.
    pub(in crate::find) origins: Vec<[u32; 2]>,
    /// For each key: the next longest that starts where it does.
    pub(in crate::find) shorter: Vec<u32>,
    /// Likewise the shortest, which may be itself.
    pub(in crate::find) shortest: Vec<u32>,
    /// The bytes of the longest key.
    pub(in crate::find) depth: usize,
}

#[derive(Clone, Copy)]
pub(in crate::find) struct Key<'a> {
    pub(in crate::find) bytes: &'a [u8],
    number: u32,
    label: u8,
}

/// Cuts each needle into one piece more than it may have errors, and gives the [origins](Automaton::origins)
/// too. A piece with codes has its longest plain stretch for a key, or else each letter that its first allows.
pub(in crate::find) fn keys<'a>(
    needles: &'a Needles,
    ids: &[u32],
) -> (Vec<Key<'a>>, Vec<[u32; 2]>) {
    const LETTERS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

    let pieces = needles.tolerance.errors() + 1;
    if pieces == 1 && needles.bytes_of(ids).all(|letter| needles.is_plain(letter)) {
        let whole = |&number: &u32| Key { bytes: needles.bytes(number), number, label: 0 };
        return (ids.iter().map(whole).collect(), Vec::new());
    }
    let (mut keys, mut origins, mut places) = (Vec::new(), Vec::new(), Vec::new());
    for &id in ids {
        let own = needles.bytes(id);
        if needles.is_wide() {
            places.clear();
            places.extend(char_starts(own).chain([own.len()]));
        }
        let mut add = |bytes, offset: usize| {
            keys.push(Key { bytes, number: origins.len() as u32, label: 0 });
            origins.push([id, offset as u32]);
        };
        for letters in (0..pieces).map(|piece| needles.piece(id, piece, pieces)) {
            let place = |letter: usize| *places.get(letter).unwrap_or(&letter);
            let piece = &own[place(letters.start)..place(letters.end)];
            let plain = piece.split(|&letter| !needles.is_plain(letter));
            match plain.max_by_key(|stretch| stretch.len()).filter(|stretch| !stretch.is_empty()) {
                Some(key) => {
                    add(key, letters.start + (key.as_ptr().addr() - piece.as_ptr().addr()))
                }
                None => {
                    let mut allowed = Vec::from_iter(LETTERS.chunks(1));
                    allowed.retain(|letter| needles.matches(letter[0], piece[0]));
                    allowed.sort_by_key(|letter| needles.code(letter[0]));
                    allowed.dedup_by_key(|letter| needles.code(letter[0]));
                    allowed.into_iter().for_each(|letter| add(letter, letters.start));
                }
            }
        }
    }
    (keys, origins)
}

impl Automaton {
    pub(super) fn new(needles: &Needles, ids: &[u32], budget: &mut MemoryBudget) -> Result<Self> {
        let (mut keys, origins) = keys(needles, ids);
        let numbers = origins.len().max(needles.list.len());
        budget.spend(numbers * KEY_BYTES)?;
        // The commonest classes are neighbours, so that a walk touches few of a row's cache lines.
        let letters = keys.iter().flat_map(|key| key.bytes).copied();
        let (classes, width) = needles.classes(&needles.codes_of(letters));
        let row_bytes = width * size_of::<u32>();
        let most_rows = (ROW_BYTES.min(budget.0 / 4) / row_bytes).max(1);
        budget.spend(most_rows * row_bytes)?;

        let mut automaton = Self {
            classes,
            width,
            rows: Vec::new(),
            links: vec![[0; 2]],
            labels: vec![0],
            keys: vec![NO_KEY],
            origins,
            shorter: vec![NO_KEY; numbers],
            shortest: vec![NO_KEY; numbers],
            depth: keys.iter().map(|key| key.bytes.len()).max().unwrap_or(0),
        };

        // Each state has the keys that go on past it, as a stretch of `keys`.
        let mut states = std::collections::VecDeque::from([(0..keys.len() as u32, 1)]);
        let mut state = 0;
        while let Some((stretch, depth)) = states.pop_front() {
            budget.spend(STATE_BYTES)?;
            automaton.open(state, state < most_rows);
            let own = &mut keys[stretch.start as usize..stretch.end as usize];
            for key in own.iter_mut() {
                key.label = classes[usize::from(key.bytes[key.bytes.len() - depth])];
            }
            own.sort_unstable_by_key(|key| (key.label, key.bytes.len() > depth, key.number));
            let mut first = stretch.start;
            for group in own.chunk_by(|a, b| a.label == b.label) {
                let ending = group.partition_point(|key| key.bytes.len() == depth);
                automaton.add_child(state, group[0].label, &group[..ending]);
                states.push_back((first + ending as u32..first + group.len() as u32, depth + 1));
                first += group.len() as u32;
            }
            state += 1;
        }
        automaton.links.push([state as u32, 0]);
        Ok(automaton)
    }

    /// Readies a state for its children. All shallower states are complete.
    fn open(&mut self, state: usize, has_row: bool) {
        self.links[state][0] = self.links.len() as u32;
        if state == 0 {
            self.rows.resize(self.width, 0);
        } else if has_row {
            let fallback = self.links[state][1] as usize * self.width;
            self.rows.extend_from_within(fallback..fallback + self.width);
        }
    }

    fn add_child(&mut self, parent: usize, label: u8, ending: &[Key<'_>]) {
        let failure =
            if parent == 0 { 0 } else { self.step(self.links[parent][1], label) & !ACCEPTS };
        let mut longest = self.keys[failure as usize];
        for key in ending {
            self.shortest[key.number as usize] =
                self.shortest.get(longest as usize).copied().unwrap_or(key.number);
            self.shorter[key.number as usize] = std::mem::replace(&mut longest, key.number);
        }
        self.links.push([0, failure]);
        self.labels.push(label);
        self.keys.push(longest);
        let child = self.flagged(self.keys.len() - 1);
        if let Some(successor) = self.rows.get_mut(parent * self.width + usize::from(label)) {
            *successor = child;
        }
    }

    fn flagged(&self, state: usize) -> u32 {
        state as u32 | if self.keys[state] == NO_KEY { 0 } else { ACCEPTS }
    }

    #[inline(always)]
    pub(in crate::find) fn step(&self, state: u32, class: u8) -> u32 {
        let state = (state & !ACCEPTS) as usize;
        match self.rows.get(state * self.width + usize::from(class)) {
            Some(&successor) => successor,
            None => self.step_without_row(state, class),
        }
    }

    #[cold]
    fn step_without_row(&self, mut state: usize, class: u8) -> u32 {
        loop {
            let [[first, failure], [end, _]] = [self.links[state], self.links[state + 1]];
            if let Some(child) = (first as usize..end as usize).find(|&at| self.labels[at] == class)
            {
                return self.flagged(child);
            }
            state = failure as usize;
            if let Some(&successor) = self.rows.get(state * self.width + usize::from(class)) {
                return successor;
            }
        }
    }

    /// `key` and those that start wherever it does, longest first.
    #[inline(always)]
    pub(in crate::find) fn nested(&self, key: u32) -> impl Iterator<Item = u32> {
        let next = |&key: &u32| Some(self.shorter[key as usize]).filter(|&next| next != NO_KEY);
        std::iter::successors(Some(key), next)
    }
}
