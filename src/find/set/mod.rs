//! Any number of patterns, with any errors: the planner, and the tables that both devices read.
//!
//! Each needle goes to one filter, which may propose too much but misses nothing. A judge then
//! settles each candidate exactly. With `k` errors, a needle that is cut into `p` pieces has one
//! with at most `k / p` of them, and the filters look for that piece.
//!
//! | filter | finds | for |
//! |---|---|---|
//! | [`Automaton`] | all of `k + 1` pieces | text, protein, and DNA that has no seeds |
//! | [`Seeds`] | 8 to 31 letters of each of `k + 1` pieces | many DNA needles |
//! | a scan, which each device does in its own way | needle after needle | other DNA |

pub(super) mod automaton;
pub(super) mod flanks;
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
use crate::{Alphabet, Error, Result};

/// Up to this many pieces of DNA, a scan for each needle is faster than a pass for seeds.
const MOST_SCANNED_PIECES: [usize; 2] = [8, 32];
/// The judge may spend a needle's length on each position of periodic text, so longer exact
/// needles go to the automaton, which is linear.
const LONGEST_JUDGED: usize = 256;
/// Past this many bytes of them, the automaton is too slow to build and too large to walk.
const MOST_LONG_BYTES: usize = 4 << 20;
/// Where a needle's pieces hit more of the positions in random DNA, a scan is faster than judging.
const MOST_WALKED_CHANCE: f64 = 1.0 / 1500.0;
/// The memory of a scan for each piece.
const SCAN_BYTES: usize = 64;
/// The memory of a trie for each needle that follows a landmark.
const CORE_BYTES: usize = 32 * flanks::DEPTH;

pub(super) struct Set {
    pub(super) needles: Needles,
    /// The needles of the automaton.
    pub(super) walked: Vec<u32>,
    pub(super) automaton: Option<Automaton>,
    /// A search for what all their hits hold.
    pub(super) landmark: Option<Box<Self>>,
    pub(super) seeds: Vec<Seeds>,
    pub(super) scanned: Vec<u32>,
    /// The scanned needles again, unless there may be edits.
    pub(super) panels: Vec<Panel>,
    /// For edits.
    pub(super) masks: Option<Masks>,
}

impl Set {
    pub(super) fn new(needles: Needles, allowance: &mut Allowance) -> Result<Self> {
        let (walked, seeds, scanned) = match needles.alphabet {
            Alphabet::Dna => plan_dna(&needles, allowance)?,
            _ => (needles.ids().collect(), Vec::new(), Vec::new()),
        };
        let has_edits = matches!(needles.tolerance, Tolerance::Edits { .. });
        let masks = has_edits.then(|| Masks::new(&needles, allowance)).transpose()?;
        allowance.spend(scanned.len() * (needles.tolerance.errors() + 1) * SCAN_BYTES)?;
        let panels = if has_edits { Vec::new() } else { Panel::all(&needles, &scanned) };
        let automaton = (!walked.is_empty())
            .then(|| Automaton::new(&needles, &walked, allowance))
            .transpose()?;
        let landmark = needles.landmark();
        allowance.spend(landmark.as_ref().map_or(0, |_| needles.list.len() * CORE_BYTES))?;
        let landmark =
            landmark.map(|needles| Self::new(needles, allowance).map(Box::new)).transpose()?;
        Ok(Self { needles, walked, automaton, landmark, seeds, scanned, panels, masks })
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
        let landmark = self
            .landmark
            .as_ref()
            .map_or("", |_| "; on the CPU, a trie at each site of what the patterns share");
        filters.join("; ") + judge + landmark
    }
}

/// The needles for the automaton, the seeds, and the needles to scan for.
fn plan_dna(
    needles: &Needles,
    allowance: &mut Allowance,
) -> Result<(Vec<u32>, Vec<Seeds>, Vec<u32>)> {
    let (is_exact, pieces) =
        (needles.tolerance == Tolerance::EXACT, needles.tolerance.errors() + 1);
    let are_few = needles.list.len() * pieces <= MOST_SCANNED_PIECES[usize::from(!is_exact)];
    let lengths = needles.list.iter().map(|needle| needle.bytes as usize);
    let walks_long = lengths.filter(|&len| len > LONGEST_JUDGED).sum::<usize>() <= MOST_LONG_BYTES;
    let are_pieces_rare = |id| {
        let chance = |piece| 0.25_f64.powi(needles.piece(id, piece, pieces).len().min(64) as i32);
        needles.pam == 0 && (0..pieces).map(chance).sum::<f64>() <= MOST_WALKED_CHANCE
    };

    let mut sower = (!are_few).then(|| seeds::Sower::new(needles));
    let (mut walked, mut scanned) = (Vec::new(), Vec::new());
    for id in needles.ids() {
        let letters = &needles.bytes(id)[needles.piece(id, 0, 1)];
        let is_plain = letters.iter().all(|&letter| needles.is_plain(letter));
        // On periodic text, the judge could read such a needle at nearly every position.
        let is_long = walks_long && letters.len() > LONGEST_JUDGED;
        if is_exact && is_plain && (is_long || (are_few && seeds::starts_periodic(letters))) {
            walked.push(id);
        } else if let Some(sower) = &mut sower {
            if !sower.sow(id, !(is_exact && is_plain)) {
                let is_worth_it =
                    is_exact || needles.flanks.letters != [0, 0] || are_pieces_rare(id);
                if is_plain && is_worth_it { &mut walked } else { &mut scanned }.push(id);
            }
            allowance.check(sower.bytes())?;
        } else {
            scanned.push(id);
        }
    }
    allowance.spend(sower.as_ref().map_or(0, seeds::Sower::bytes))?;
    Ok((walked, sower.map_or_else(Vec::new, seeds::Sower::finish), scanned))
}

/// The memory that tables may still take.
pub(crate) struct Allowance(pub(crate) usize);

impl Allowance {
    fn check(&self, bytes: usize) -> Result<()> {
        let reason = || "the tables of these patterns need more than half of --memory".to_owned();
        if bytes <= self.0 { Ok(()) } else { Err(Error::Memory { reason: reason() }) }
    }

    pub(crate) fn spend(&mut self, bytes: usize) -> Result<()> {
        self.check(bytes).map(|()| self.0 -= bytes)
    }
}
