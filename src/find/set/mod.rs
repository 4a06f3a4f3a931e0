//! Any number of patterns, with any errors: the planner, and the tables that both devices read.
//!
//! Each needle goes to one filter, which may propose too much but misses nothing. A judge then
//! settles each candidate exactly. With `k` errors, a needle that is cut into `p` pieces has one
//! with at most `k / p` of them, and the filters look for that piece.
//!
//! | filter | finds | for |
//! |---|---|---|
//! | [`Automaton`] | all of `k + 1` pieces | text and protein; DNA that is long, short or repetitive |
//! | [`Seeds`] | 8 to 31 letters of each of `k + 1` pieces | many DNA needles |
//! | a scan, which each device does in its own way | needle after needle | other DNA |

pub(super) mod automaton;
mod masks;
pub(super) mod needles;
pub(super) mod panels;
pub(super) mod seeds;

pub(super) use automaton::Automaton;
pub(super) use masks::Masks;
pub(super) use needles::{Needle, Needles, Tolerance};
pub(super) use panels::Panel;
pub(super) use seeds::Seeds;

use super::Reach;
use crate::Alphabet;

/// Up to this many pieces of DNA, a scan for each needle is faster than a pass for seeds.
const MOST_SCANNED_PIECES: [usize; 2] = [8, 32];
/// The judge may spend a needle's length on each position of periodic text, so longer exact
/// needles go to the automaton, which is linear.
const LONGEST_JUDGED: usize = 256;
/// Past this many bytes of them, the automaton is too slow to build and too large to walk.
const MOST_LONG_BYTES: usize = 4 << 20;

pub(super) struct Set {
    pub(super) needles: Needles,
    /// The needles of the automaton.
    pub(super) walked: Vec<u32>,
    pub(super) automaton: Option<Automaton>,
    pub(super) seeds: Vec<Seeds>,
    pub(super) scanned: Vec<u32>,
    /// The scanned needles again, unless there may be edits.
    pub(super) panels: Vec<Panel>,
    /// For edits.
    pub(super) masks: Option<Masks>,
}

impl Set {
    pub(super) fn new(needles: Needles) -> Self {
        let (walked, seeds, scanned) = match needles.alphabet {
            Alphabet::Dna => plan_dna(&needles),
            _ => (needles.ids().collect(), Vec::new(), Vec::new()),
        };
        let automaton = (!walked.is_empty()).then(|| Automaton::new(&needles, &walked));
        let has_edits = matches!(needles.tolerance, Tolerance::Edits { .. });
        let masks = has_edits.then(|| Masks::new(&needles));
        let panels = if has_edits { Vec::new() } else { Panel::all(&needles, &scanned) };
        Self { needles, walked, automaton, seeds, scanned, panels, masks }
    }

    pub(super) fn reach(&self) -> Reach {
        let (tolerance, longest) =
            (&self.needles.tolerance, self.needles.longest() + self.needles.pam);
        let most_bytes = if self.needles.is_wide() { char::MAX.len_utf8() } else { 1 };
        match tolerance {
            Tolerance::Mismatches(_) => {
                Reach { before: most_bytes - 1, after: longest * most_bytes - 1 }
            }
            // A valley depends on the costs a length before it, and those on the text before them.
            Tolerance::Edits { most, .. } => {
                let bytes = (2 * (longest + *most as usize) + 2) * most_bytes;
                Reach { before: bytes, after: bytes }
            }
        }
    }

    /// The automaton, if a tally has only the longest of its needles at each start.
    pub(super) fn nesting(&self) -> Option<&Automaton> {
        self.automaton.as_ref().filter(|_| self.needles.tolerance == Tolerance::EXACT)
    }

    /// The plan, in words.
    pub(super) fn describe(&self) -> String {
        let Needles { list, tolerance, .. } = &self.needles;
        let lengths: Vec<String> = self.seeds.iter().map(|seeds| seeds.len.to_string()).collect();
        let filters = [
            ("Aho-Corasick".to_owned(), self.walked.len()),
            (
                format!("seeds of {} letters", lengths.join(", ")),
                list.len() - self.walked.len() - self.scanned.len(),
            ),
            ("bit-parallel scan".to_owned(), self.scanned.len()),
        ];
        let used = filters.into_iter().filter(|&(_, needles)| needles > 0);
        let filters: Vec<String> = used
            .map(|(name, needles)| match needles == list.len() {
                true => name,
                false => format!("{name} for {needles} of {} patterns and strands", list.len()),
            })
            .collect();
        let judge = match tolerance {
            &Tolerance::EXACT => "",
            Tolerance::Mismatches(_) => ", then a count of mismatches",
            Tolerance::Edits { .. } => ", then Myers's algorithm",
        };
        filters.join("; ") + judge
    }
}

/// The needles for the automaton, the seeds, and the needles to scan for.
fn plan_dna(needles: &Needles) -> (Vec<u32>, Vec<Seeds>, Vec<u32>) {
    let is_exact = needles.tolerance == Tolerance::EXACT;
    let pieces = needles.list.len() * (needles.tolerance.errors() + 1);
    let are_few = pieces <= MOST_SCANNED_PIECES[usize::from(!is_exact)];
    let lengths = needles.list.iter().map(|needle| needle.bytes as usize);
    let walks_long = lengths.filter(|&len| len > LONGEST_JUDGED).sum::<usize>() <= MOST_LONG_BYTES;

    let mut sower = (!are_few).then(|| seeds::Sower::new(needles));
    let (mut walked, mut scanned) = (Vec::new(), Vec::new());
    for id in needles.ids() {
        let bytes = needles.bytes(id);
        let can_walk = is_exact && bytes.iter().all(|&letter| needles.is_plain(letter));
        if can_walk && walks_long && bytes.len() > LONGEST_JUDGED {
            walked.push(id);
        } else if !sower.as_mut().is_some_and(|sower| sower.sow(id, !can_walk)) {
            if can_walk && !are_few { &mut walked } else { &mut scanned }.push(id);
        }
    }
    (walked, sower.map_or_else(Vec::new, seeds::Sower::finish), scanned)
}
