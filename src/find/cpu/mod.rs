//! The search of one part on the CPU: folds case where that is needed, and runs the plan.

mod codes;
mod cores;
mod edits;
mod fold;
mod judge;
mod literal;
mod scan;
mod seeds;
mod sites;
mod two_way;
mod walk;

use std::borrow::Cow;

use fearless_simd::Level;

pub(super) use fold::Folder;
pub(super) use two_way::TwoWay;

use super::job::{Part, Sink};
use super::set::Set;
use super::{Finder, Method};
use cores::Cores;
use judge::Judge;

/// What a [`Set`] compiles for the CPU alone.
pub(super) enum SetTables {
    Filters {
        sieve: Option<Box<walk::Sieve>>,
        scan: Option<Scan>,
    },
    /// The landmark's tables, and a trie for each strand.
    Landmark(Box<Self>, Vec<Cores>),
}

/// The two ways to scan DNA.
pub(super) enum Scan {
    Planes(scan::Scan),
    Panels(codes::Codes),
}

impl SetTables {
    pub(super) fn new(set: &Set) -> Self {
        if let Some(landmark) = &set.landmark {
            let cores = (0..set.needles.strands.len()).map(|strand| Cores::new(set, strand));
            return Self::Landmark(Box::new(Self::new(landmark)), cores.collect());
        }
        let scan = (!set.scanned.is_empty()).then(|| {
            let planes = scan::Scan::new(set);
            // Panels see 32 letters, which prove little against many errors. And they count bits,
            // which takes twice as long without AVX-512.
            let can_see = set.needles.tolerance.errors() <= 8 && !set.panels.is_empty();
            match can_see && 2.0 * set.panels.iter().map(sites::cost).sum::<f64>() < planes.cost {
                true => Scan::Panels(codes::Codes::new(&set.needles)),
                false => Scan::Planes(planes),
            }
        });
        Self::Filters { sieve: walk::Sieve::new(set).map(Box::new), scan }
    }
}

/// Returns how much the part held. If that is too much, the sink is left as it was.
pub(super) fn search(
    level: Level,
    finder: &Finder,
    text: &[u8],
    part: &Part,
    sink: &mut Sink<'_>,
) -> Option<usize> {
    let folder = finder.case.as_ref().map(|case| &case.cpu);
    let text = &*folder.map_or(Cow::Borrowed(text), |folder| folder.fold(level, text));
    match (&finder.method, sink) {
        (Method::Literal(literal), Sink::List(hits)) => {
            literal::list(level, literal, text, part, hits)
        }
        (Method::Literal(literal), Sink::Count(tally)) => {
            tally.add(0, literal::count(level, literal, text));
            Some(0)
        }
        (Method::Set { set, cpu, .. }, Sink::List(hits)) => {
            let before = hits.len();
            let held = filter(level, cpu, Judge::new(set, text, part, &mut Sink::List(hits)));
            hits.truncate(if held.is_some() { usize::MAX } else { before });
            hits[before..].sort_unstable();
            held
        }
        (Method::Set { set, cpu, .. }, Sink::Count(tally)) => {
            tally.prepare(set.needles.list.len());
            filter(level, cpu, Judge::new(set, text, part, &mut Sink::Count(tally)))
        }
    }
}

fn filter(level: Level, tables: &SetTables, mut judge: Judge<'_, '_>) -> Option<usize> {
    let (set, text) = (judge.set, judge.text.bytes);
    match tables {
        SetTables::Filters { sieve, scan } => {
            if let Some(automaton) = &set.automaton {
                walk::search(level, automaton, sieve.as_deref(), &mut judge);
            }
            if !set.seeds.is_empty() {
                seeds::search(level, &set.seeds, &mut judge);
            }
            match scan {
                Some(Scan::Planes(scan)) => scan.search(level, &mut judge),
                Some(Scan::Panels(codes)) => set
                    .panels
                    .iter()
                    .for_each(|panel| sites::search(level, *codes, panel, &mut judge)),
                None => {}
            }
        }
        SetTables::Landmark(tables, cores) => {
            let landmark = set.landmark.as_ref().expect("these are its tables");
            let (part, mut sites) =
                (Part { own: 0..text.len(), base: 0, ..*judge.part }, Vec::new());
            filter(level, tables, Judge::new(landmark, text, &part, &mut Sink::List(&mut sites)))?;
            for site in sites {
                if judge.is_full() {
                    break;
                }
                cores[site.needle as usize].propose(site, landmark.needles.longest(), &mut judge);
            }
        }
    }
    judge.finish()
}
