//! Finds the needles that go on from a site of their shared flank, by walking a trie of them.
//!
//! Each node has the state of the automaton of Wu and Manber (1992) over the text beside the site:
//! for each number of errors, a bit for each number of that text's letters that the node's own can
//! be aligned with. The walk leaves a branch when the errors that the site has left are spent, so
//! its time follows the needles that are near, and not how many there are.

use std::ops::Range;

use crate::find::Hit;
use crate::find::cpu::verify::{Candidate, Verifier};
use crate::find::letters::Letters;
use crate::find::plan::SetPlan;
use crate::find::plan::flanks::{DEPTH, MOST_ERRORS};

/// The first letters of each needle of one strand, read away from the anchor.
pub(in crate::find) struct Trie {
    is_reverse: bool,
    /// Whether they lie to the left of it.
    leftwards: bool,
    /// Each node comes before its children.
    nodes: Vec<Node>,
    needles: Vec<u32>,
}

struct Node {
    letter: u32,
    depth: u32,
    /// The next node that is not below this one.
    next: u32,
    /// The needles that end here.
    needles: Range<u32>,
}

impl Trie {
    pub(super) fn new(SetPlan { needles, .. }: &SetPlan, strand: usize) -> Self {
        let (is_reverse, flank) = (needles.is_reverse(strand as u32), needles.flanks.longer());
        let leftwards = needles.flanks.is_anchor_first() == is_reverse;
        let key = |id| {
            let (own, whole) =
                (Letters::new(needles.bytes(id), needles.is_wide()), needles.piece(id, 0, 1));
            let mut at = own.toward(
                0,
                if leftwards { whole.end - flank } else { whole.start + flank },
                false,
            );
            let letters = std::iter::from_fn(|| own.read(&mut at, leftwards));
            (letters.take(DEPTH.min(whole.len() - flank)).collect::<Vec<_>>(), id)
        };
        let mut keys: Vec<_> =
            needles.ids().skip(strand).step_by(needles.strands.len()).map(key).collect();
        keys.sort_unstable();

        let (mut nodes, mut path) = (Vec::<Node>::new(), Vec::<usize>::new());
        for (index, (key, _)) in (0..).zip(&keys) {
            let shared = path
                .iter()
                .zip(key)
                .take_while(|&(&node, &letter)| nodes[node].letter == letter)
                .count();
            path.drain(shared..).for_each(|node| nodes[node].next = nodes.len() as u32);
            for (depth, &letter) in (1..).zip(key).skip(shared) {
                path.push(nodes.len());
                nodes.push(Node { letter, depth, next: u32::MAX, needles: index..index });
            }
            nodes[path[key.len() - 1]].needles.end += 1;
        }
        Self { is_reverse, leftwards, nodes, needles: keys.into_iter().map(|(_, id)| id).collect() }
    }

    /// Proposes the needles that may hold this hit of the anchor, which has `len` letters.
    pub(super) fn propose(&self, site: Hit, len: usize, verifier: &mut Verifier<'_, '_>) {
        let (needles, text, has_edits) =
            (&verifier.plan.needles, verifier.text, verifier.plan.peq.is_some());
        let (most, place) = (needles.tolerance.errors(), site.start as usize..site.end() as usize);
        // With edits, only the end that is last on the site's own strand is certain.
        let doubt = if has_edits && !needles.flanks.is_anchor_first() { 2 * most } else { 0 };
        let edge = if self.leftwards { place.start } else { place.end };
        let mut at = text.toward(edge, doubt, !self.leftwards);
        let beside: Vec<u32> = std::iter::from_fn(|| text.read(&mut at, self.leftwards))
            .take(2 * doubt + DEPTH + most)
            .collect();
        let matches = |own| {
            beside
                .iter()
                .rfold(0, |bits, &letter| bits << 1 | u64::from(needles.is_same(letter, own)))
        };
        let mut known = [None; 128];

        let left = most - site.errors as usize;
        let mut states = [[0_u64; MOST_ERRORS + 1]; DEPTH + 1];
        for (errors, state) in states[0].iter_mut().enumerate() {
            *state = (2 << (2 * doubt + if has_edits { errors } else { 0 })) - 1;
        }
        let mut index = 0;
        while let Some(node) = self.nodes.get(index) {
            let matches = match known.get_mut(node.letter as usize) {
                Some(known) => *known.get_or_insert_with(|| matches(node.letter)),
                None => matches(node.letter),
            };
            let [.., above, state] = &mut states[..=node.depth as usize] else {
                unreachable!("the root has no node")
            };
            state[0] = (above[0] & matches) << 1;
            for errors in 1..=left {
                // The letter matches or is substituted; or is left out; or the text has one more.
                let gapped = if has_edits { above[errors - 1] | state[errors - 1] << 1 } else { 0 };
                state[errors] = (above[errors] & matches | above[errors - 1]) << 1 | gapped;
            }
            if state[left] == 0 {
                index = node.next as usize;
                continue;
            }
            index += 1;
            for &needle in &self.needles[node.needles.start as usize..node.needles.end as usize] {
                let (whole, flank) = (needles.piece(needle, 0, 1), needles.flanks.longer());
                let first =
                    if self.leftwards { whole.end - flank } else { whole.start + flank - len };
                let (offset, at) = if has_edits && !self.is_reverse {
                    (first + len, place.end)
                } else {
                    (first, place.start)
                };
                verifier.verify(Candidate { needle, offset, at, pieces: 1 });
            }
        }
    }
}
