//! Takes a job's inputs through one ordered [`scan`]: claim, fetch, parse, join, and the job's own steps.
//!
//! A thread's task is one block of a large input, or some small inputs, which it opens and reads
//! alone. Memory is bounded by the threads' buffers.

mod claims;
mod inflation;
mod step;
mod worker;

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

pub(crate) use claims::{Opened, Sources};
pub(crate) use step::{RowWriter, Step, TextWriter};
pub(crate) use worker::{ResidentWork, Work};

use super::chunk::{Chunk, Needs};
use super::input::OpenInput;
use super::rows::Rows;
use super::seam::Scratch;
use crate::engine::Schedule;
use crate::engine::lock::lock;
use crate::engine::scan::{ReorderBuffer, scan};
use crate::option::{MAX_LENGTH, MEMORY, WITHIN};
use crate::{Engine, Error, Result, Stage};
use claims::{Claimed, Claims, Stages};
use inflation::Inflation;
use step::{Delivery, Outlet, Task};
use worker::Worker;

/// The most that a thread holds for each byte of its chunk: when every other byte starts a record,
/// or it has a hit for each.
const WORST_EXPANSION: usize = 64;
/// Of those, the bytes of rows that may wait for their turn.
const ROWS_EXPANSION: usize = 16;
/// Smaller chunks are mostly overhead, so less memory means fewer threads.
const LEAST_CHUNK: usize = 64 << 10;
/// Ample for the rows of a chunk of usual size with a hit every twenty bytes.
const MOST_BLOCK_ROWS: usize = 4 << 20;
/// Enough for all that a small archive holds.
const MOST_SMALL_ROWS: usize = 256 << 20;

/// Runs one job. `W` is what each thread keeps between chunks.
pub(crate) struct Pipeline<'a, W> {
    /// The memory that the job may use besides the threads' buffers.
    pub(crate) spare_memory: usize,
    stages: Stages<'a>,
    threads: Vec<Buffers<W>>,
}

#[derive(Default)]
struct Buffers<W> {
    scratch: Scratch,
    edges: [Scratch; 2],
    rows: Rows,
    state: W,
}

impl<'a, W: Default + Send> Pipeline<'a, W> {
    pub(crate) fn new(engine: &'a Engine, size: Option<u64>, needs: Needs) -> Result<Self> {
        let memory = engine.memory();
        // Half is for the threads, and half for decoders and for what an output needs whole.
        let least_chunk = LEAST_CHUNK.max(needs.overlap);
        let affordable = memory / 2 / WORST_EXPANSION / least_chunk;
        if affordable == 0 {
            let least = (2 * WORST_EXPANSION * least_chunk).div_ceil(1 << 20);
            let job = if least_chunk > LEAST_CHUNK {
                &format!("so long a pattern, {MAX_LENGTH} or {WITHIN}")
            } else {
                "this job"
            };
            return Err(Error::Memory {
                reason: format!("{job} needs a {MEMORY} of at least {least}M"),
            });
        }
        let threads = engine.threads().min(affordable);
        engine.monitor().expect(size);
        let (schedule, most_chunk) =
            (Schedule::new(engine, threads)?, memory / 2 / WORST_EXPANSION / threads);
        Ok(Self {
            spare_memory: memory / 2,
            stages: Stages {
                schedule,
                inflation: Inflation::new(engine, threads)?,
                needs,
                most_chunk,
                size,
                taken: AtomicU64::new(0),
            },
            threads: (0..threads).map(|_| Buffers::default()).collect(),
        })
    }

    /// Hands `work` every chunk of one input, until the end, an error, or the end of the job.
    pub(crate) fn run_one(
        &mut self,
        input: OpenInput<'_>,
        output: Option<&mut dyn RowWriter>,
        work: impl Fn(&Step<'_>, &Chunk<'_>, &mut W) -> Result<()> + Sync,
    ) -> Result<()> {
        let (list, input) = (std::slice::from_ref(input.source), Mutex::new(Some(input.into())));
        let open =
            &|_| Ok(lock(&input).take().map_or(Opened::Nothing, |one| Opened::Input(one, ())));
        let sources = Sources { list, open, passes_over: false };
        let work =
            Work { chunk: &|step, (), chunk, state| work(step, chunk, state), resident: None };
        self.run(&sources, output, &work).map(drop)
    }

    /// Likewise for all the sources. It gives the errors of those that it has passed over.
    pub(crate) fn run<I: Send + Sync>(
        &mut self,
        sources: &Sources<'_, '_, I>,
        output: Option<&mut dyn RowWriter>,
        work: &Work<'_, I, W>,
    ) -> Result<Vec<Error>> {
        let (stages, engine) = (&self.stages, self.stages.schedule.engine());
        let mut claims = Claims::new(stages, sources);
        let compresses = output.as_ref().is_some_and(|output| output.compresses());
        let arrived = Mutex::new((output, Vec::new()));
        let deliver = &|delivery: &mut Delivery| {
            let (output, errors) = &mut *lock(&arrived);
            errors.append(&mut delivery.errors);
            let Some(output) = output else { return Ok(()) };
            engine.monitor().time(Stage::Writing, || {
                output.write(&mut delivery.rows)?;
                if delivery.is_pause { output.flush() } else { Ok(()) }
            })
        };
        let most_rows = ROWS_EXPANSION * stages.most_chunk;
        let has_ended = AtomicBool::new(false);
        while !has_ended.load(Relaxed) && claims.resume() {
            let busy = claims.most_tasks().clamp(1, self.threads.len() as u64) as usize;
            let buffer = ReorderBuffer::new(busy * MOST_BLOCK_ROWS.min(most_rows) / 4, compresses);
            let outlet = &Outlet { buffer, spares: Mutex::default(), deliver };

            let claim = |own: &mut Buffers<W>| claims.next(&mut own.scratch.block);
            scan(engine, &mut self.threads[..busy], claim, |ticket, claimed, own| {
                let is_small = matches!(claimed, Claimed::Small(_));
                let most_rows =
                    most_rows.min(if is_small { MOST_SMALL_ROWS } else { MOST_BLOCK_ROWS });
                let delivery =
                    Delivery { rows: std::mem::take(&mut own.rows), ..Delivery::default() };
                let (schedule, delivery) = (&stages.schedule, delivery.into());
                let task = Task { ticket, schedule, outlet, delivery, most_rows };
                let Buffers { scratch, edges, state, .. } = own;
                let done = Worker { stages, sources, work, task: &task, scratch, edges, state }
                    .take(claimed);
                // The rows from before an error are still written.
                _ = done.map_err(|error| ticket.end_job(Err(error)));
                has_ended.fetch_or(ticket.is_last(), Relaxed);
                task.finish().map(|rows| own.rows = rows)
            })?;
        }
        Ok(std::mem::take(&mut lock(&arrived).1))
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads.len()
    }

    /// The most bytes of a chunk. A thread may hold [`WORST_EXPANSION`] times as many.
    pub(crate) fn most_chunk(&self) -> usize {
        self.stages.most_chunk
    }

    /// What the threads have kept.
    pub(crate) fn states(&self) -> impl Iterator<Item = &W> {
        self.threads.iter().map(|own| &own.state)
    }

    pub(crate) fn into_states(self) -> Vec<W> {
        self.threads.into_iter().map(|own| own.state).collect()
    }
}
