//! The solver that runs one of the two classic methods, pair by pair.

use super::planes::Planes;
use super::task::{Answer, Answers, Solver, Task};
use super::{Algorithm, masek_paterson, reference};
use crate::align::Mode;
use crate::align::cigar::pack;
use crate::{Engine, Error, Result};

pub(super) struct Classic<'a> {
    pub(super) engine: &'a Engine,
    pub(super) planes: &'a Planes,
    pub(super) algorithm: Algorithm,
}

impl Algorithm {
    /// The bytes that a classic method needs for a pair, with its letters and its path.
    pub(super) fn memory(self, target: usize, query: usize, traces: bool) -> usize {
        let tables = match self {
            Self::Auto => return 0,
            Self::NeedlemanWunsch => reference::memory(target, query, traces),
            Self::MasekPaterson => masek_paterson::memory(target, query, traces),
        };
        tables.saturating_add(10 * (target + query))
    }
}

impl Solver for Classic<'_> {
    fn solve(&mut self, tasks: Vec<Task>, answers: &mut Answers) -> Result<()> {
        let Self { engine, planes, algorithm } = *self;
        let (traces, go_on) = (answers.edits.is_some(), || engine.monitor().check());
        engine.monitor().algorithm(&algorithm.to_string());
        for Task { id, target, query, limit, .. } in tasks {
            let bytes = algorithm.memory(target.len, query.len, traces);
            if bytes > engine.memory() {
                let reason = format!(
                    "{algorithm} needs {} MiB for {} against {} letters, and the memory limit is \
                     {} MiB; the default algorithm needs far less",
                    bytes.div_ceil(1 << 20),
                    target.len,
                    query.len,
                    engine.memory() >> 20,
                );
                return Err(Error::Memory { reason });
            }
            let [target, query] = [target, query].map(|one| Vec::from_iter(planes.each_code(one)));
            let path = match algorithm {
                Algorithm::MasekPaterson => masek_paterson::align(&target, &query, traces, go_on),
                _ => reference::align(&target, &query, Mode::Global, traces, go_on),
            }?;
            if path.distance <= limit {
                let runs = path.operations.chunk_by(|a, b| a == b).map(|run| (run[0], run.len()));
                let edits = answers.edits.as_mut().map(|edits| pack(runs, edits));
                let edits = edits.unwrap_or_default();
                answers.list[id] = Some(Answer { edits, ..Answer::new(path.distance, path.end) });
            }
        }
        Ok(())
    }
}
