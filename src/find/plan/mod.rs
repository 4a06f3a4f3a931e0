//! The first step of a search: patterns become the tables that both devices read.
//!
//! One exact pattern makes a [`LiteralPlan`], and anything else a [`SetPlan`]. That gives each needle
//! to one filter, which may propose too much but misses nothing, and a verifier then checks each
//! candidate exactly. By the pigeonhole principle, a needle with `k` errors that is cut into `p`
//! pieces has one with at most `k / p` of them, and the filters look for that piece.
//!
//! | filter | finds | for |
//! |---|---|---|
//! | [`Automaton`] | all of `k + 1` pieces | text, protein, and DNA that has no seeds |
//! | [`Seeds`] | 8 to 31 letters of each piece, perhaps with an error | many DNA needles |
//! | [`Kmers`] | whole k-mers | all those of some records |
//! | a scan, which each device does in its own way | needle after needle | other DNA |

pub(super) mod automaton;
mod budget;
mod families;
pub(super) mod flanks;
pub(super) mod groups;
pub(super) mod kmers;
pub(super) mod literal;
pub(super) mod needles;
pub(super) mod pattern;
mod peq;
mod seeding;
pub(super) mod seeds;
mod windows;

pub(super) use automaton::Automaton;
pub(super) use budget::MemoryBudget;
pub(super) use groups::PatternGroup;
pub(super) use kmers::Kmers;
pub(super) use literal::LiteralPlan;
pub(super) use needles::{Needle, Needles, Rules, Tolerance};
pub(super) use peq::Peq;
pub(super) use seeds::Seeds;

use super::Reach;
use crate::{Alphabet, Result};
use pattern::PatternList;
use seeding::SeedsBuilder;

/// Up to this many pieces of DNA, a scan for each needle is faster than a pass for seeds.
const MOST_SCANNED_PIECES: [usize; 2] = [8, 32];
/// The verifier may spend a needle's length on each position of periodic text, so longer exact
/// needles go to the automaton, which is linear.
const LONGEST_VERIFIED: usize = 256;
/// Past this many bytes of them, the automaton is too slow to build and too large to walk.
const MOST_LONG_BYTES: usize = 4 << 20;
/// Where a needle's pieces hit more of the positions in random DNA, a scan is faster than verifying.
const MOST_PIECE_CHANCE: f64 = 1.0 / 1500.0;
/// The memory of a scan for each piece.
const SCAN_BYTES: usize = 64;
/// The memory of a trie for each needle that follows an anchor.
const TRIE_BYTES: usize = 32 * flanks::DEPTH;

/// Which filter takes each needle, and the tables of the filters and the verifier.
pub(super) struct SetPlan {
    pub(super) needles: Needles,
    pub(super) in_automaton: Vec<u32>,
    pub(super) automaton: Option<Automaton>,
    /// A search for the anchor of their [`Flanks`](flanks::Flanks), which all their hits hold.
    pub(super) anchor: Option<Box<Self>>,
    /// All the needles again, if only some share an anchor.
    pub(super) families: Vec<Family>,
    pub(super) seeds: Vec<Seeds>,
    pub(super) kmers: Option<Kmers>,
    pub(super) scanned: Vec<u32>,
    /// The scanned needles again, unless there may be edits.
    pub(super) groups: Vec<PatternGroup>,
    /// For edits.
    pub(super) peq: Option<Peq>,
}

/// Some patterns of a set, with a plan of their own.
pub(super) struct Family {
    patterns: Vec<u32>,
    pub(super) plan: SetPlan,
}

impl Family {
    /// The number that one of its needles has in the whole set.
    pub(super) fn needle(&self, own: u32) -> u32 {
        let strands = self.plan.needles.strands.len() as u32;
        self.patterns[(own / strands) as usize] * strands + own % strands
    }
}

impl SetPlan {
    /// For the needles of these patterns.
    pub(super) fn with_families(
        needles: Needles,
        (patterns, rules): (&PatternList, Rules<'_>),
        budget: &mut MemoryBudget,
    ) -> Result<Self> {
        let mut plan = Self::new(needles, budget)?;
        let mut family = |own: Vec<u32>| {
            let list = own.iter().map(|&index| patterns.get(index as usize)).collect();
            Self::new(Needles::new(&list, rules), budget).map(|plan| Family { patterns: own, plan })
        };
        let mut rest = Vec::from_iter(0..patterns.len() as u32);
        while plan.anchor.is_none()
            && plan.families.len() < families::MOST_FAMILIES
            && let Some(largest) = families::largest(patterns, &rest, rules.tolerance.errors())
            && let next = family(largest)?
            && next.plan.anchor.is_some()
        {
            rest.retain(|index| next.patterns.binary_search(index).is_err());
            plan.families.push(next);
        }
        if !plan.families.is_empty() && !rest.is_empty() {
            plan.families.push(family(rest)?);
        }
        Ok(plan)
    }

    fn new(mut needles: Needles, budget: &mut MemoryBudget) -> Result<Self> {
        let (in_automaton, seeds, scanned) = match needles.alphabet {
            Alphabet::Dna => plan_dna(&mut needles, budget)?,
            _ => (needles.ids().collect(), Vec::new(), Vec::new()),
        };
        let has_edits = matches!(needles.tolerance, Tolerance::Edits { .. });
        let peq = has_edits.then(|| Peq::new(&needles, budget)).transpose()?;
        budget.spend(scanned.len() * (needles.tolerance.errors() + 1) * SCAN_BYTES)?;
        let groups = if has_edits { Vec::new() } else { PatternGroup::all(&needles, &scanned) };
        let automaton = (!in_automaton.is_empty())
            .then(|| Automaton::new(&needles, &in_automaton, budget))
            .transpose()?;
        // A repeat such as poly-T has a site at each of its letters, which seeds avoid.
        let has_seeds = 2 * (in_automaton.len() + scanned.len()) < needles.list.len();
        let anchor =
            needles.anchor().filter(|anchor| !(has_seeds && seeds::has_repeat(anchor.bytes(0))));
        budget.spend(anchor.as_ref().map_or(0, |_| needles.list.len() * TRIE_BYTES))?;
        let anchor = anchor.map(|needles| Self::new(needles, budget).map(Box::new)).transpose()?;
        Ok(Self {
            needles,
            in_automaton,
            automaton,
            anchor,
            families: Vec::new(),
            seeds,
            kmers: None,
            scanned,
            groups,
            peq,
        })
    }

    /// The needles only stand for the records of the k-mers.
    pub(super) fn of_kmers(needles: Needles, kmers: Kmers) -> Self {
        let (in_automaton, automaton, anchor, families, seeds, scanned, groups, peq) =
            Default::default();
        let kmers = Some(kmers);
        Self {
            needles,
            in_automaton,
            automaton,
            anchor,
            families,
            seeds,
            kmers,
            scanned,
            groups,
            peq,
        }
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
                let bytes =
                    (2 * (longest + *most as usize) + 2) * most_bytes + self.needles.site_len();
                Reach { before: bytes, after: bytes }
            }
        }
    }

    /// The automaton, if a tally has only the longest of its needles at each start.
    pub(super) fn nesting(&self) -> Option<&Automaton> {
        self.automaton.as_ref().filter(|automaton| automaton.origins.is_empty())
    }

    /// The plan, in words.
    pub(super) fn describe(&self) -> String {
        if self.kmers.is_some() {
            return "a hash table of k-mers".to_owned();
        }
        let Needles { list, tolerance, .. } = &self.needles;
        let lengths: Vec<String> = self.seeds.iter().map(|seeds| seeds.len.to_string()).collect();
        let filters = [
            ("Aho-Corasick".to_owned(), self.in_automaton.len()),
            (
                format!("seeds of {} letters", lengths.join(", ")),
                list.len() - self.in_automaton.len() - self.scanned.len(),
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
        let verification = match tolerance {
            &Tolerance::EXACT => "",
            Tolerance::Mismatches(_) => ", then a count of mismatches",
            Tolerance::Edits { .. } => ", then Myers's algorithm",
        };
        let anchor = match self.anchor.is_some() || !self.families.is_empty() {
            true => "; on the CPU, a trie at each site of what patterns share",
            false => "",
        };
        filters.join("; ") + verification + anchor
    }
}

/// The needles for the automaton, the seeds, and the needles to scan for.
fn plan_dna(
    needles: &mut Needles,
    budget: &mut MemoryBudget,
) -> Result<(Vec<u32>, Vec<Seeds>, Vec<u32>)> {
    let (is_exact, pieces) =
        (needles.tolerance == Tolerance::EXACT, needles.tolerance.errors() + 1);
    let are_few = needles.list.len() * pieces <= MOST_SCANNED_PIECES[usize::from(!is_exact)];
    let lengths = needles.list.iter().map(|needle| needle.bytes as usize);
    let walks_long =
        lengths.filter(|&len| len > LONGEST_VERIFIED).sum::<usize>() <= MOST_LONG_BYTES;
    let are_pieces_rare = |id| {
        let chance = |piece| 0.25_f64.powi(needles.piece(id, piece, pieces).len().min(64) as i32);
        needles.pam == 0 && (0..pieces).map(chance).sum::<f64>() <= MOST_PIECE_CHANCE
    };

    let mut builder = (!are_few).then(|| SeedsBuilder::new(needles, budget.0));
    let (mut in_automaton, mut scanned) = (Vec::new(), Vec::new());
    for id in needles.ids() {
        let letters = &needles.bytes(id)[needles.piece(id, 0, 1)];
        let is_plain = letters.iter().all(|&letter| needles.is_plain(letter));
        // On periodic text, the verifier could read such a needle at nearly every position.
        let is_long = walks_long && letters.len() > LONGEST_VERIFIED;
        if is_exact && is_plain && (is_long || (are_few && seeds::starts_periodic(letters))) {
            in_automaton.push(id);
        } else if let Some(builder) = &mut builder {
            if !builder.add(id, !(is_exact && is_plain)) {
                let is_worth_it =
                    is_exact || needles.flanks.letters != [0, 0] || are_pieces_rare(id);
                if is_plain && is_worth_it { &mut in_automaton } else { &mut scanned }.push(id);
            }
            budget.check(builder.bytes())?;
        } else {
            scanned.push(id);
        }
    }
    budget.spend(builder.as_ref().map_or(0, SeedsBuilder::bytes))?;
    let seeds;
    (seeds, needles.cuts) = builder.map(SeedsBuilder::finish).unwrap_or_default();
    Ok((in_automaton, seeds, scanned))
}
