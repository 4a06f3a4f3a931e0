//! What a pair scores, under a substitution matrix or match and mismatch scores, with affine gaps.

mod block;
mod cpu;
mod cuda;
mod matrix;
#[cfg(test)]
pub(super) mod reference;
mod scheme;
mod scoring;
mod side;
mod statistics;
mod task;
mod traceback;

use std::sync::{Arc, OnceLock};

pub(super) use block::Cutoff;
pub(super) use matrix::MOST_SCORE;
pub(super) use scheme::Scheme;
pub use scoring::Scoring;
pub(super) use scoring::Substitution;
pub use statistics::{SearchSpace, Statistics};

use super::Mode;
use super::pairs::{Cost, Pairs, Sides, Workers};
use crate::engine::cuda::Buffer;
use crate::option::MEMORY;
use crate::{Engine, Error, Result, Stage};
use block::ScoredBlock;
use cpu::Tiled;
use cuda::{Codes, Cuda};
use side::Side;
use task::FreeEnds;

/// The memory for each letter of a query: a few rows of edges, of up to 13 bytes a column.
const BYTES_A_COLUMN: usize = 64;
/// Such a query is allowed whatever the memory.
const SHORT_QUERY: usize = 16 << 10;

/// Scores as costs: the higher the score, the lower the cost.
#[derive(Clone, Debug)]
pub(crate) struct Scored {
    pub(super) scheme: Arc<Scheme>,
    pub(super) mode: Mode,
    pub(super) cutoff: Option<Cutoff>,
    /// The scheme as a GPU takes it, if it can.
    pub(super) codes: Arc<OnceLock<Option<Codes>>>,
}

impl Cost for Scored {
    type Cell = i64;
    type Block<'a> = ScoredBlock<'a>;
    /// Two groups of a search's tiles, of which the last is seldom full.
    const GPU_QUERY_BYTES: usize = 64 << 10;

    fn check_crossed(&self, _: &Pairs<'_>) -> Result<()> {
        Ok(())
    }

    fn most_workers(&self, engine: &Engine, pairs: &Pairs<'_>, _: bool) -> usize {
        engine.memory() / BYTES_A_COLUMN / pairs.longest()[1].max(1)
    }

    fn trial_bounds(&self, _: usize) -> impl Iterator<Item = usize> {
        std::iter::empty()
    }

    fn with_block<T>(
        &self,
        workers: &Workers<'_>,
        sides: Sides<'_>,
        _: usize,
        mut work: impl FnMut(&mut ScoredBlock<'_>) -> Result<T>,
    ) -> Result<T> {
        /// Binds only under a chunk size that is set low, to cut small pairs as it does huge ones.
        const MOST_CHUNKS: usize = 8192;

        let (engine, scheme) = (workers.engine(), &*self.scheme);
        let longest = sides.queries.ranges().map(|query| query.len()).fold(0, usize::max);
        if longest > SHORT_QUERY.max(engine.memory() / BYTES_A_COLUMN) {
            let least = (BYTES_A_COLUMN * longest).div_ceil(1 << 20);
            let reason = format!(
                "a query of {longest} bytes needs a {MEMORY} of {least}M to be scored; a long target \
                 needs far less, and comes first"
            );
            return Err(Error::Memory { reason });
        }
        let mut all = vec![Side::new(scheme, sides.targets)?];
        for &strand in sides.strands {
            let queries = Side::new(scheme, sides.queries)?;
            all.push(if strand < 0 { queries.reversed()? } else { queries });
        }

        let chunk = workers.schedule.chunk_size_on(false);
        let tiled = Tiled {
            engine,
            scheme,
            threads: if workers.threads < workers.count {
                1
            } else {
                engine.threads() / workers.count
            },
            // The other half is for the letters and the results.
            memory: (engine.memory() / workers.count / 2).min(chunk.saturating_mul(MOST_CHUNKS)),
            chunk,
            report: workers.within_pair,
        };
        let Self { mode, cutoff, .. } = *self;
        let mut run = |cuda: Option<Cuda<'_>>| {
            let (free_ends, ends) = (FreeEnds::of(mode), vec![[None; 2]; all[1].count()]);
            work(&mut ScoredBlock {
                tiled,
                cuda,
                free_ends,
                cutoff,
                targets: &all[0],
                queries: &all[1..],
                ends,
            })
        };
        let (schedule, monitor, bytes) = (workers.schedule, engine.monitor(), sides.bytes() as u64);
        let codes = || self.codes.get_or_init(|| Codes::new(scheme)).as_ref();
        if schedule.uses_gpu() && (codes().is_none() || all.iter().any(|side| side.is_wide)) {
            let what = if codes().is_none() { "scores this large" } else { "letters beyond ASCII" };
            monitor.note(&format!("with {what}, scored alignment runs on the CPU"));
            return schedule.without_gpu(bytes, || run(None));
        }
        schedule.either(bytes, |queue| {
            let Some((queue, codes)) = queue.and_then(|queue| Some((queue, codes()?))) else {
                return run(None);
            };
            let cuda =
                Cuda::new(queue, tiled, codes, &all, schedule.chunk_size_on(true), workers.count)?;
            monitor.time(Stage::Kernel, || run(Some(cuda)))
        })
    }

    fn resident_matrix(&self, _: &Engine, _: Sides<'_>, _: usize) -> Result<Option<Buffer<i64>>> {
        Ok(None)
    }
}
