//! Runs blocks side by side, each on the device that is best for it.

use std::borrow::Cow;
use std::sync::Mutex;

use super::block::Block;
use super::classic::Classic;
use super::cpu::Cpu;
use super::cuda::{self, Cuda};
use super::planes::{Packed, Planes, Stretch, mirror};
use super::task::{Answers, Solver, Task};
use super::{Algorithm, Aligner, Pairs, Report};
use crate::alphabet::reverse_complement;
use crate::engine::cuda::{Queue, Resident};
use crate::engine::{Place, Schedule, lock};
use crate::{Device, Engine, Input, Result, Stage};

/// What the blocks of one batch share.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub(super) aligner: &'a Aligner,
    pub(super) schedule: &'a Schedule<'a>,
    /// The blocks that may run at once, and so share the memory.
    pub(super) workers: usize,
    /// Those of them that may be this batch's.
    pub(super) threads: usize,
    /// Is told how far a long pair has come.
    pub(super) within_pair: Report<'a>,
}

impl Algorithm {
    pub(crate) fn schedule(self, engine: &Engine) -> Result<Schedule<'_>> {
        match self {
            Self::Auto => Schedule::new(engine, engine.threads()),
            _ => {
                if matches!(engine.device(), Device::Cuda(_)) {
                    engine.monitor().note(&format!("{self} runs on the CPU"));
                }
                Ok(Schedule::on_cpu(engine, engine.threads()))
            }
        }
    }
}

/// The first of these that is on a GPU.
pub(super) fn resident<'a>(inputs: [Input<'a>; 2]) -> Option<Resident<'a, u8>> {
    inputs.into_iter().find_map(|input| match input.0 {
        Place::Host(_) => None,
        Place::Device(resident) => Some(resident),
    })
}

impl<'a> Job<'a> {
    pub(super) fn new(
        aligner: &'a Aligner,
        schedule: &'a Schedule<'a>,
        pairs: &Pairs<'_>,
        traces: bool,
    ) -> Self {
        let (engine, algorithm) = (schedule.engine(), aligner.algorithm);
        let workers = match algorithm {
            Algorithm::Auto => engine.threads(),
            _ => {
                engine.memory()
                    / algorithm
                        .memory(pairs.targets.longest(), pairs.queries.longest(), traces)
                        .max(1)
            }
        };
        let workers = workers.clamp(1, engine.threads());
        Self { aligner, schedule, workers, threads: workers, within_pair: &|_| {} }
    }

    pub(super) fn engine(&self) -> &'a Engine {
        self.schedule.engine()
    }

    pub(super) fn is_on_gpu(&self, pairs: &Pairs<'_>) -> bool {
        resident([pairs.targets.letters(), pairs.queries.letters()]).is_some()
            || self.schedule.gpu().is_some()
    }

    /// The bytes by which the blocks of these pairs are measured.
    pub(super) fn unit(&self, pairs: &Pairs<'_>) -> usize {
        /// A block's letters, planes, tasks and edits come to some tens of units at most.
        const UNITS_A_WORKER: usize = 128;

        let unit = self.schedule.chunk_size_on(self.is_on_gpu(pairs));
        unit.min(self.engine().memory() / self.workers / UNITS_A_WORKER).max(1)
    }

    /// Runs `work` on each item. The results are in order, and an error is the first one's.
    pub(super) fn each<I: Send, T: Send>(
        &self,
        items: Vec<I>,
        work: impl Fn(&Self, I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        // Threads that get no item leave their share of the memory to the others.
        let idle = self.threads.saturating_sub(items.len().max(1));
        let job = Self { workers: self.workers - idle, threads: self.threads - idle, ..*self };
        let queue = Mutex::new(items.into_iter().enumerate());
        let take_items = |_| {
            let mut results = Vec::new();
            while let Some((index, item)) = { lock(&queue).next() } {
                let result = work(&job, item).inspect_err(|_| lock(&queue).by_ref().for_each(drop));
                results.push((index, result));
            }
            results
        };
        let mut results: Vec<_> =
            self.engine().on_threads(job.threads, take_items).into_iter().flatten().collect();
        results.sort_unstable_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Codes the targets and the queries, and gives `work` their block. It may be run twice, if a
    /// GPU fails. `outputs` is the bytes of results that a GPU would send back.
    pub(super) fn with_block<T>(
        &self,
        [targets, queries]: [Packed<'_, Input<'_>>; 2],
        outputs: usize,
        mut work: impl FnMut(&mut Block<'_>) -> Result<T>,
    ) -> Result<T> {
        let (aligner, engine) = (self.aligner, self.engine());
        let mut run = |solver: &mut dyn Solver, stretches: &[Vec<Stretch>]| {
            work(&mut Block { aligner, solver, targets: &stretches[0], queries: &stretches[1..] })
        };
        let bytes = (targets.letters.len() + queries.letters.len() + outputs) as u64;
        if let Some(resident) = resident([targets.letters, queries.letters])
            && aligner.algorithm == Algorithm::Auto
        {
            return engine.beside(resident, bytes, |queue| {
                let (planes, stretches) = match cuda::encode(queue, aligner, [targets, queries])? {
                    Some(coded) => coded,
                    None => {
                        let (planes, stretches) = self.encode([targets, queries])?;
                        (cuda::upload(queue, &planes)?, stretches)
                    }
                };
                run(&mut self.cuda(queue, &planes), &stretches)
            });
        }

        self.schedule.either(bytes, |queue| {
            let monitor = engine.monitor();
            if let Some(queue) = queue {
                let (planes, stretches) = monitor.time(Stage::Transfer, || {
                    let (planes, stretches) = self.encode([targets, queries])?;
                    Ok((cuda::upload(queue, &planes)?, stretches))
                })?;
                let solver = &mut self.cuda(queue, &planes);
                return monitor.time(Stage::Kernel, || run(solver, &stretches));
            }
            let (planes, stretches) = self.encode([targets, queries])?;
            let offer = |seconds, task: Task, answers: &mut Answers| {
                self.schedule.offer(seconds, (task.target.len + task.query.len) as u64, |queue| {
                    let planes = cuda::upload(queue, &planes)?;
                    self.cuda(queue, &planes).solve(vec![task], answers)
                })
            };
            // The other half is for the letters, the results and the tables of seeds.
            let memory = engine.memory() / self.workers / 2;
            match aligner.algorithm {
                Algorithm::Auto => {
                    // A thread that waited for others to help would take up another batch meanwhile.
                    let engine =
                        if self.threads < self.workers { &engine.on_this_thread() } else { engine };
                    let (planes, mode, report) = (&planes, aligner.mode, self.within_pair);
                    run(
                        &mut Cpu { engine, planes, mode, memory, offer: &offer, report },
                        &stretches,
                    )
                }
                algorithm => run(&mut Classic { engine, planes: &planes, algorithm }, &stretches),
            }
        })
    }

    fn cuda<'q>(&'q self, queue: &'q mut Queue, planes: &'q cuda::Planes) -> Cuda<'q> {
        /// Leaves most of the card to the other buffers, and to its other users.
        const SHARE: usize = 8;
        /// Binds only under a chunk size that is set low, to cut small pairs as it does huge ones.
        const MOST_CHUNKS: usize = 2048;

        let share = queue.gpu().memory() / SHARE / self.workers;
        let memory = share.min(self.schedule.chunk_size_on(true).saturating_mul(MOST_CHUNKS));
        Cuda {
            monitor: self.engine().monitor(),
            queue,
            planes,
            mode: self.aligner.mode,
            memory,
            workers: self.workers,
            report: self.within_pair,
        }
    }

    /// The planes, and where the targets and each strand of the queries lie in them.
    fn encode(
        &self,
        [targets, queries]: [Packed<'_, Input<'_>>; 2],
    ) -> Result<(Planes, Vec<Vec<Stretch>>)> {
        let (target_letters, forward) = (targets.on_host()?, queries.on_host()?);
        let strands = self.aligner.strand_names();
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
        let (planes, mut stretches) =
            Planes::new(self.engine().level(), self.aligner.coding, &parts);
        if strands.contains(&-1) {
            mirror(stretches.last_mut().expect("a strand"));
        }
        Ok((planes, stretches))
    }
}
