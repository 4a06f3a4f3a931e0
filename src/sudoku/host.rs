//! Puzzles in host memory, answered a batch at a time by either device.

use super::grid::{CELLS, check_range};
use super::types::Answers;
use super::types::Question;
use super::{cpu, cuda};
use crate::engine::Schedule;
use crate::engine::memory::zeroed;
use crate::{Engine, Result, Stage};

/// Lanes idle while a batch's last puzzles finish, so each lane should get a hundred or more.
const CPU_BATCH: usize = 2048;
/// So many of the hardest puzzles take some 20 ms.
const TRIAL_BATCH: usize = 256;

/// A few verdicts are not worth waking a thread for, but one count may be.
pub(crate) fn least_batch(question: Question) -> usize {
    if let Question::Count(_) = question { 1 } else { 32 }
}

/// The puzzles that a thread should take next, where all the threads are to share about `shared`.
pub(crate) fn batch_size(schedule: &Schedule<'_>, question: Question, shared: usize) -> usize {
    let is_gpu = schedule.uses_gpu();
    let chunk = (schedule.chunk_size_on(is_gpu) / CELLS).max(1);
    if is_gpu {
        return chunk;
    }
    let share = if schedule.threads() > 1 { shared / schedule.threads() } else { CPU_BATCH };
    let most = if schedule.is_deciding() { TRIAL_BATCH } else { CPU_BATCH };
    share.clamp(least_batch(question), most).min(chunk)
}

pub(super) fn answer(
    engine: &Engine,
    question: Question,
    puzzles: &[u8],
) -> Result<(Vec<u8>, Vec<u8>, Vec<u64>)> {
    let (monitor, total) = (engine.monitor(), puzzles.len() / CELLS);
    let [cells, statuses, counts] = question.lengths(total);
    let (mut cells, mut statuses, mut counts) = (zeroed(cells), zeroed(statuses), zeroed(counts));
    let threads = engine.threads().min(total / least_batch(question)).max(1);
    let schedule = Schedule::new(engine, threads)?;
    monitor.check()?;
    monitor.expect(Some(puzzles.len() as u64));

    let mut unsolved = puzzles;
    let mut rest = Answers { cells: &mut cells, statuses: &mut statuses, counts: &mut counts };
    let batches = std::iter::from_fn(|| {
        // Batches shrink towards the end, so that the threads finish together.
        let left = unsolved.len() / CELLS;
        let size = batch_size(&schedule, question, left / 2).min(left);
        let [cells, statuses, counts] = question.lengths(size);
        let answers = Answers {
            cells: rest.cells.split_off_mut(..cells)?,
            statuses: rest.statuses.split_off_mut(..statuses)?,
            counts: rest.counts.split_off_mut(..counts)?,
        };
        schedule.reached((total - left + size) as u64, total as u64);
        unsolved.split_off(..size * CELLS).filter(|_| size > 0).zip(Some(answers))
    });
    engine.share_out(threads, batches, |(puzzles, mut answers), (): &mut ()| {
        answer_batch(&schedule, question, puzzles, &mut answers)?;
        monitor.advance(puzzles.len() as u64);
        Ok(())
    })?;
    Ok((cells, statuses, counts))
}

pub(crate) fn answer_batch(
    schedule: &Schedule<'_>,
    question: Question,
    puzzles: &[u8],
    answers: &mut Answers<'_>,
) -> Result<()> {
    let (engine, monitor) = (schedule.engine(), schedule.engine().monitor());
    schedule.either(puzzles.len() as u64, |queue| {
        let Some(queue) = queue else {
            check_range(puzzles)?;
            return cpu::answer(engine, question, puzzles.as_chunks().0, answers);
        };
        let copy = monitor.time(Stage::Transfer, || queue.upload(puzzles))?;
        let (cells, statuses, counts) = monitor.time(Stage::Kernel, || {
            cuda::answer(queue, monitor, question, copy.span(), schedule.threads())
        })?;
        monitor.time(Stage::Transfer, || {
            queue.read(cells.span(), answers.cells)?;
            queue.read(statuses.span(), answers.statuses)?;
            queue.read(counts.span().slice(0..answers.counts.len()), answers.counts)
        })
    })
}
