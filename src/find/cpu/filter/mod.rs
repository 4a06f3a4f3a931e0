//! The second step of a search on the CPU: filters read the text, and hand their candidates to a
//! [`Verifier`].

mod automaton;
mod codes;
mod hamming;
mod kmers;
mod seeds;
mod shift_and;
mod teddy;
mod trie;

use fearless_simd::Level;

use super::verify::Verifier;
use crate::find::hits::Sink;
use crate::find::parts::Part;
use crate::find::plan::SetPlan;
use codes::Codes;
use shift_and::ShiftAnd;
use teddy::Teddy;
use trie::Trie;

/// The tables that the CPU's filters need besides those of a [`SetPlan`].
pub(in crate::find) enum Filters {
    Pieces {
        teddy: Option<Box<Teddy>>,
        scan: Option<Scan>,
    },
    /// The anchor's filters, and a trie for each strand.
    Anchored(Box<Self>, Vec<Trie>),
    /// Those of each family of patterns.
    Families(Vec<Self>),
}

/// The two ways to scan DNA.
pub(in crate::find) enum Scan {
    ShiftAnd(ShiftAnd),
    Hamming(Codes),
}

impl Filters {
    pub(in crate::find) fn new(plan: &SetPlan) -> Self {
        if let Some(anchor) = &plan.anchor {
            let tries = (0..plan.needles.strands.len()).map(|strand| Trie::new(plan, strand));
            return Self::Anchored(Box::new(Self::new(anchor)), tries.collect());
        }
        if !plan.families.is_empty() {
            return Self::Families(plan.families.iter().map(|own| Self::new(&own.plan)).collect());
        }
        let scan = (!plan.scanned.is_empty()).then(|| {
            let shift_and = ShiftAnd::new(plan);
            // The Hamming scan sees 32 letters, which prove little against many errors. And it
            // counts bits, which takes twice as long without AVX-512.
            let can_see = plan.needles.tolerance.errors() <= 8 && !plan.groups.is_empty();
            let hamming_cost = || 2.0 * plan.groups.iter().map(hamming::cost).sum::<f64>();
            match can_see && hamming_cost() < shift_and.cost {
                true => Scan::Hamming(Codes::new(&plan.needles)),
                false => Scan::ShiftAnd(shift_and),
            }
        });
        Self::Pieces { teddy: Teddy::new(plan).map(Box::new), scan }
    }

    /// Filters the verifier's text, and returns what [`Verifier::finish`] does.
    pub(super) fn search(&self, level: Level, mut verifier: Verifier<'_, '_>) -> Option<usize> {
        let (plan, text) = (verifier.plan, verifier.text.bytes);
        match self {
            Self::Pieces { teddy, scan } => {
                if let Some(automaton) = &plan.automaton {
                    let is_exact = automaton.origins.is_empty();
                    let mut starts =
                        if is_exact { verifier.part.own.clone() } else { 0..text.len() };
                    if let Some(teddy) = teddy {
                        starts.start =
                            teddy.search(level, automaton, starts.clone(), &mut verifier);
                    }
                    automaton::search(level, automaton, starts, &mut verifier);
                }
                if !plan.seeds.is_empty() {
                    seeds::search(level, &plan.seeds, &mut verifier);
                }
                if let Some(table) = &plan.kmers {
                    kmers::search(table, &mut verifier);
                }
                match scan {
                    Some(Scan::ShiftAnd(scan)) => scan.search(level, &mut verifier),
                    Some(Scan::Hamming(codes)) => {
                        for group in &plan.groups {
                            hamming::search(level, *codes, group, &mut verifier);
                        }
                    }
                    None => {}
                }
            }
            Self::Anchored(filters, tries) => {
                let anchor = plan.anchor.as_ref().expect("these are its filters");
                let (part, mut sites) =
                    (Part { own: 0..text.len(), base: 0, ..*verifier.part }, Vec::new());
                filters.search(
                    level,
                    Verifier::new(anchor, text, &part, &mut Sink::List(&mut sites)),
                )?;
                for site in sites {
                    if verifier.is_full() {
                        break;
                    }
                    tries[site.needle as usize].propose(
                        site,
                        anchor.needles.longest(),
                        &mut verifier,
                    );
                }
            }
            Self::Families(all) => {
                let (part, mut hits) = (Part { base: 0, ..verifier.part.clone() }, Vec::new());
                for (filters, family) in all.iter().zip(&plan.families) {
                    let mut sink = Sink::List(&mut hits);
                    filters.search(level, Verifier::new(&family.plan, text, &part, &mut sink))?;
                    for hit in hits.drain(..) {
                        let place = hit.start as usize..hit.end() as usize;
                        verifier.report(family.needle(hit.needle), place, hit.errors as usize);
                    }
                }
            }
        }
        verifier.finish()
    }
}
