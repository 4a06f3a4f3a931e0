//! What a pair costs in edits, each of which counts 1.
//!
//! The sequences of a block are coded as bit [`planes`], and a solver for the CPU, for a GPU or for
//! a classic method then gives each pair to the kernel that is cheapest for it.

mod algorithm;
mod block;
mod classic;
mod cpu;
mod cuda;
mod masek_paterson;
mod planes;
pub(super) mod reference;
pub(super) mod short;
mod task;
mod trace;

pub use algorithm::Algorithm;
#[cfg(test)]
pub(super) use task::LONGEST_DENSE_QUERY;

use std::borrow::Cow;

use super::coding::Coding;
use super::metric::{Measure, Metric, SIMILAR_LETTERS};
use super::pairs::{Cost, FAR, Pairs, Sides, Workers};
use super::sequences::Packed;
use super::strings::Strings;
use super::{Mode, Sequences};
use crate::alphabet::reverse_complement;
use crate::engine::cuda::{Buffer, Queue};
use crate::{Device, Engine, Error, Result, Stage};
use block::{EditBlock, above};
use classic::Classic;
use cpu::Cpu;
use cuda::Cuda;
use planes::{Planes, Stretch, mirror};
use task::{Answers, LIMIT_GROWTH, LONGEST_SELECTED, Solver, Task};

/// An edit distance, and how it is computed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EditDistance {
    pub(super) coding: Coding,
    pub(super) mode: Mode,
    pub(super) algorithm: Algorithm,
    pub(super) measure: Measure,
}

impl Cost for EditDistance {
    type Cell = u32;
    type Block<'a> = EditBlock<'a>;

    /// Rows of distances are 32 bits wide.
    fn check(&self, pairs: &Pairs<'_>, crossed: bool) -> Result<()> {
        /// Folding makes up to six letters of a byte.
        const LONGEST_SIMILAR: usize = SIMILAR_LETTERS / 16;

        if self.measure.similarity.is_some()
            && pairs.longest().iter().any(|&len| len > LONGEST_SIMILAR)
        {
            return Err(Error::invalid("for a similarity, each sequence must be below 256 MiB"));
        }
        let is_too_long =
            |[target, query]: [usize; 2]| self.measure.greatest(target, query) >= FAR as usize;
        if crossed && is_too_long(pairs.longest()) {
            return Err(Error::invalid(
                "where a query has several targets, each must be below 4 GiB",
            ));
        }
        Ok(())
    }

    fn selects_on_gpu(&self, pairs: &Pairs<'_>) -> bool {
        let is_short =
            |side: &Sequences<'_>| side.bytes(0..side.len()) <= side.len() * LONGEST_SELECTED;
        self.has_gpu_kernels()
            && self.mode == Mode::Global
            && is_short(pairs.targets)
            && is_short(pairs.queries)
    }

    fn most_workers(&self, engine: &Engine, pairs: &Pairs<'_>, traces: bool) -> usize {
        if self.algorithm == Algorithm::Auto {
            return engine.threads();
        }
        let [target, query] = pairs.longest();
        engine.memory() / self.algorithm.memory(target, query, traces).max(1)
    }

    fn trial_bounds(&self, longest_query: usize) -> impl Iterator<Item = usize> {
        /// Among shorter sequences, measuring every pair costs little more than ruling it out.
        const SHORTEST_FOR_GUESSES: usize = 4096;
        /// The first guess at the distance of a query's nearest targets is one edit in so many letters.
        const FIRST_GUESS: usize = 64;

        // A bound on distances would not keep the most similar, and saves the other metrics nothing.
        let is_plain = self.measure == Measure { metric: Metric::Levenshtein, similarity: None };
        let first = (is_plain && longest_query >= SHORTEST_FOR_GUESSES)
            .then_some(longest_query / FIRST_GUESS);
        std::iter::successors(first, |bound| Some(bound * LIMIT_GROWTH))
            .take_while(move |&bound| bound < longest_query / 2)
    }

    fn with_block<T>(
        &self,
        workers: &Workers<'_>,
        sides: Sides<'_>,
        outputs: usize,
        mut work: impl FnMut(&mut EditBlock<'_>) -> Result<T>,
    ) -> Result<T> {
        let (engine, Self { mode, measure, .. }) = (workers.engine(), *self);
        let mut run = |solver: &mut dyn Solver, stretches: &[Vec<Stretch>]| {
            work(&mut EditBlock {
                mode,
                measure,
                solver,
                targets: &stretches[0],
                queries: &stretches[1..],
            })
        };
        let bytes = (sides.bytes() + outputs) as u64;
        if let Some(resident) = sides.resident().filter(|_| self.has_gpu_kernels()) {
            return engine.beside(resident, bytes, |queue| {
                let (planes, stretches) = match cuda::encode(queue, self.coding, sides)? {
                    Some(coded) => coded,
                    None => {
                        let (planes, stretches) = self.encode(engine, sides)?;
                        (cuda::upload(queue, &planes)?, stretches)
                    }
                };
                run(&mut self.cuda(workers, queue, &planes), &stretches)
            });
        }

        workers.schedule.either(bytes, |queue| {
            let monitor = engine.monitor();
            if let Some(queue) = queue {
                let (planes, stretches) = monitor.time(Stage::Transfer, || {
                    let (planes, stretches) = self.encode(engine, sides)?;
                    Ok((cuda::upload(queue, &planes)?, stretches))
                })?;
                let solver = &mut self.cuda(workers, queue, &planes);
                return monitor.time(Stage::Kernel, || run(solver, &stretches));
            }
            let (planes, stretches) = self.encode(engine, sides)?;
            let offer = |seconds, task: Task, answers: &mut Answers| {
                workers.schedule.offer(
                    seconds,
                    (task.target.len + task.query.len) as u64,
                    |queue| {
                        let planes = cuda::upload(queue, &planes)?;
                        self.cuda(workers, queue, &planes).solve(vec![task], answers)
                    },
                )
            };
            // The other half is for the letters, the results and the tables of seeds.
            let memory = engine.memory() / workers.count / 2;
            match self.algorithm {
                Algorithm::Auto => {
                    // A thread that waited for others to help would take up another batch meanwhile.
                    let engine = if workers.threads < workers.count {
                        &engine.on_this_thread()
                    } else {
                        engine
                    };
                    let (planes, report) = (&planes, workers.progress);
                    run(
                        &mut Cpu {
                            engine,
                            planes,
                            mode,
                            metric: measure.metric,
                            memory,
                            offer: &offer,
                            report,
                        },
                        &stretches,
                    )
                }
                algorithm => run(&mut Classic { engine, planes: &planes, algorithm }, &stretches),
            }
        })
    }

    fn resident_matrix(
        &self,
        engine: &Engine,
        sides: Sides<'_>,
        bound: usize,
    ) -> Result<Option<Buffer<u32>>> {
        let home = sides.resident().filter(|_| self.has_gpu_kernels());
        let Some(home) = home else { return Ok(None) };
        engine.beside(home, sides.bytes() as u64, |queue| {
            cuda::matrix(engine.monitor(), queue, self.coding, self.mode, sides, above(bound))
        })
    }
}

impl EditDistance {
    fn has_gpu_kernels(&self) -> bool {
        (self.algorithm, self.measure.metric) == (Algorithm::Auto, Metric::Levenshtein)
    }

    /// Whether [`short::distance`] gives what it asks for, and no GPU is asked for.
    #[inline]
    pub(super) fn allows_short(&self, engine: &Engine) -> bool {
        self.mode == Mode::Global
            && self.has_gpu_kernels()
            && self.measure.similarity.is_none()
            && !matches!(engine.device(), Device::Cuda(_))
    }

    fn cuda<'q>(
        &self,
        workers: &Workers<'q>,
        queue: &'q mut Queue,
        planes: &'q cuda::Planes,
    ) -> Cuda<'q> {
        /// Leaves most of the card to the other buffers, and to its other users.
        const SHARE: usize = 8;
        /// Binds only under a chunk size that is set low, to cut small pairs as it does huge ones.
        const MOST_CHUNKS: usize = 2048;

        let share = queue.gpu().memory() / SHARE / workers.count;
        let memory = share.min(workers.schedule.chunk_size_on(true).saturating_mul(MOST_CHUNKS));
        Cuda {
            monitor: workers.engine().monitor(),
            queue,
            planes,
            mode: self.mode,
            memory,
            workers: workers.count,
            report: workers.progress,
        }
    }

    /// The planes, and where the targets and each strand of the queries lie in them.
    fn encode(
        &self,
        engine: &Engine,
        Sides { targets, queries, strands }: Sides<'_>,
    ) -> Result<(Planes, Vec<Vec<Stretch>>)> {
        let (target_letters, forward) = (targets.on_host()?, queries.on_host()?);
        let on_strand = |&strand: &i8| match strand {
            -1 => Cow::Owned(reverse_complement(&forward)),
            _ => Cow::Borrowed(&*forward),
        };
        let query_letters: Vec<Cow<'_, [u8]>> = strands.iter().map(on_strand).collect();
        let mut parts = vec![Packed { letters: &*target_letters, offsets: targets.offsets }];
        parts.extend(
            query_letters
                .iter()
                .map(|letters| Packed { letters: &**letters, offsets: queries.offsets }),
        );
        let folds = self.coding.folds_text() && !parts.iter().all(|part| part.letters.is_ascii());
        let folded = Vec::from_iter(
            parts
                .iter()
                .filter(|_| folds)
                .map(|&part| Strings::new(&engine.on_this_thread(), self.coding, part)),
        );
        let parts = if folds { folded.iter().map(Strings::packed).collect() } else { parts };
        let (planes, mut stretches) = Planes::new(engine.level(), self.coding, &parts);
        if strands.contains(&-1) {
            mirror(stretches.last_mut().expect("a strand"));
        }
        Ok((planes, stretches))
    }
}
