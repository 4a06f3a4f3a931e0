//! The search of one part on the CPU: folds case where that is needed, and runs the plan.

mod filter;
mod fold;
mod literal;
mod verify;

use std::borrow::Cow;

use fearless_simd::Level;

pub(super) use filter::Filters;
pub(super) use fold::Folder;
pub(super) use literal::TwoWay;

use super::finder::{Finder, Method};
use super::hits::Sink;
use super::parts::Part;
use verify::Verifier;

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
        (Method::Literal { plan, cpu, .. }, Sink::List(hits)) => {
            literal::list(level, plan, cpu, text, part, hits)
        }
        (Method::Literal { plan, cpu, .. }, Sink::Count(tally)) => {
            tally.add(0, literal::count(level, plan, cpu, text));
            Some(0)
        }
        (Method::Set { plan, cpu, .. }, Sink::List(hits)) => {
            let before = hits.len();
            let held = cpu.search(level, Verifier::new(plan, text, part, &mut Sink::List(hits)));
            hits.truncate(if held.is_some() { usize::MAX } else { before });
            hits[before..].sort_unstable();
            held
        }
        (Method::Set { plan, cpu, .. }, Sink::Count(tally)) => {
            tally.prepare(plan.needles.list.len());
            cpu.search(level, Verifier::new(plan, text, part, &mut Sink::Count(tally)))
        }
    }
}
