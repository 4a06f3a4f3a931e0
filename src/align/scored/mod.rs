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

use super::pairs::{Cost, Pairs, Sides, Workers};
use super::{Mode, Sequences};
use crate::engine::cuda::Buffer;
use crate::option::MEMORY;
use crate::{Device, Engine, Error, Result, Stage};
use block::ScoredBlock;
use cpu::Tiled;
use cuda::{Codes, Cuda, GpuOffload, LONGEST_SEARCHED};
use side::Side;
use task::FreeEnds;

/// The memory for each letter of a query: a few rows of edges, of up to 13 bytes a column.
const BYTES_A_COLUMN: usize = 64;
/// Such a query is allowed whatever the memory.
const SHORT_QUERY: usize = 16 << 10;
/// Of longer pairs the CPU may leave out far more cells than a GPU, so `auto` chooses for each.
const LONG_QUERY: usize = 128 << 10;

/// Scores as costs: the higher the score, the lower the cost.
#[derive(Clone, Debug)]
pub(crate) struct Scored {
    pub(super) scheme: Arc<Scheme>,
    pub(super) mode: Mode,
    pub(super) cutoff: Option<Cutoff>,
    /// The scheme as a GPU takes it.
    pub(super) codes: Arc<OnceLock<Codes>>,
}

impl Cost for Scored {
    type Cell = i64;
    type Block<'a> = ScoredBlock<'a>;
    /// Two groups of a search's tiles, of which the last is seldom full.
    const GPU_QUERY_BYTES: usize = 64 << 10;
    /// Their cells then fit the memory that a GPU keeps, and one thread's launches overlap another's
    /// work on the host.
    const GPU_PAIRS: usize = 8 << 10;

    /// Only a local search among short sequences fills every cell.
    fn cell_time(&self, pairs: &Pairs<'_>) -> f64 {
        /// A busy Xeon's thread fills 12 billion a second, and a Zen 3's 34.
        const THREAD_RATE: f64 = 2e10;

        if self.mode != Mode::Local || !self.scheme.takes_any_bytes() || !Codes::suit(&self.scheme)
        {
            return 0.0;
        }
        let short = |side: &Sequences<'_>| side.part(0..side.len()).share_up_to(LONGEST_SEARCHED);
        short(pairs.targets) * short(pairs.queries) / THREAD_RATE
    }

    fn check(&self, _: &Pairs<'_>, _: bool) -> Result<()> {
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
            report: workers.progress,
        };
        let (schedule, monitor, bytes) = (workers.schedule, engine.monitor(), sides.bytes() as u64);
        let is_long = longest > LONG_QUERY && sides.queries.share_up_to(LONG_QUERY) < 0.5;
        let (sides, resident) = (&all[..], sides.resident());
        let standby =
            GpuOffload { schedule, tiled, codes: &self.codes, sides, workers: workers.count };
        let mut run = |cuda: Option<Cuda<'_>>, standby: Option<GpuOffload<'_>>| {
            work(&mut ScoredBlock {
                tiled,
                cuda,
                standby,
                free_ends: FreeEnds::of(self.mode),
                cutoff: self.cutoff,
                targets: &sides[0],
                queries: &sides[1..],
                ends: vec![[None; 2]; sides[1].count()],
            })
        };
        if let Some(obstacle) = standby.obstacle() {
            if schedule.uses_gpu() || resident.is_some() {
                monitor.note(&format!("with {obstacle}, scored alignment runs on the CPU"));
            }
            return schedule.without_gpu(bytes, || run(None, None));
        }
        if let Some(resident) = resident {
            return engine.beside(resident, bytes, |queue| run(Some(standby.start(queue)?), None));
        }
        if is_long && engine.device() == Device::Auto {
            return schedule.without_gpu(bytes, || run(None, Some(standby)));
        }
        schedule.either(bytes, |queue| match queue {
            Some(queue) => {
                let cuda = standby.start(queue)?;
                monitor.time(Stage::Kernel, || run(Some(cuda), None))
            }
            None => run(None, Some(standby)),
        })
    }

    fn resident_matrix(&self, _: &Engine, _: Sides<'_>, _: usize) -> Result<Option<Buffer<i64>>> {
        Ok(None)
    }
}
