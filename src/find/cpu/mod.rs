//! The search of one part on the CPU: folds case where that is needed, and runs the plan.

mod codes;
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
use std::ops::Range;

use fearless_simd::Level;

pub(super) use fold::Folder;
pub(super) use two_way::TwoWay;

use super::job::{Part, Sink};
use super::set::{Set, Tolerance};
use super::{Finder, Method};
use judge::Judge;

/// What a [`Set`] compiles for the CPU alone.
pub(super) struct SetTables {
    sieve: Option<walk::Sieve>,
    scan: Option<Scan>,
    landmark: Option<Box<Self>>,
}

/// The two ways to scan DNA.
enum Scan {
    Planes(scan::Scan),
    Panels(codes::Codes),
}

impl SetTables {
    pub(super) fn new(set: &Set) -> Self {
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
        let landmark = set.landmark.as_ref().map(|set| Box::new(Self::new(set)));
        Self { sieve: walk::Sieve::new(set), scan, landmark }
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
    let set = judge.set;
    if let Some(automaton) = &set.automaton {
        for starts in key_starts(level, tables, &judge)? {
            walk::search(level, automaton, tables.sieve.as_ref(), starts, &mut judge);
        }
    }
    if !set.seeds.is_empty() {
        seeds::search(level, &set.seeds, &mut judge);
    }
    match &tables.scan {
        Some(Scan::Planes(scan)) => scan.search(level, &mut judge),
        Some(Scan::Panels(codes)) => {
            set.panels.iter().for_each(|panel| sites::search(level, *codes, panel, &mut judge))
        }
        None => {}
    }
    judge.finish()
}

/// Where the automaton's keys may start, in order. `None` if finding out would hold too much.
fn key_starts(
    level: Level,
    tables: &SetTables,
    judge: &Judge<'_, '_>,
) -> Option<Vec<Range<usize>>> {
    let (set, text) = (judge.set, judge.text.bytes);
    let Some((landmark, tables)) = set.landmark.as_ref().zip(tables.landmark.as_ref()) else {
        let is_exact = set.needles.tolerance == Tolerance::EXACT;
        return Some(Vec::from([if is_exact { judge.part.own.clone() } else { 0..text.len() }]));
    };
    let (part, mut sites) = (Part { own: 0..text.len(), base: 0, ..*judge.part }, Vec::new());
    filter(level, tables, Judge::new(landmark, text, &part, &mut Sink::List(&mut sites)))?;
    sites.sort_unstable();

    // A hit holds one end of some site.
    let longest = set.longest_hit;
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for site in sites {
        let near = (site.start as usize).saturating_sub(longest)
            ..text.len().min(site.end() as usize + longest);
        match ranges.last_mut().filter(|last| near.start <= last.end) {
            Some(last) => last.end = last.end.max(near.end),
            None => ranges.push(near),
        }
    }
    Some(ranges)
}
