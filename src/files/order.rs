//! Lets threads that each hold a numbered chunk take some steps in the order of the numbers.
//!
//! A chunk waits only for earlier ones, which running threads hold, so there is no deadlock. The
//! job ends at the earliest chunk that ends it. Those before it finish, those after it are
//! dropped, and so the outcome is the one that a single thread would reach.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use crate::engine::lock;
use crate::{Engine, Error, Result, Stage};

/// How long a thread polls for its turn before it sleeps. Waking one takes as long as a chunk does,
/// so once a few threads sleep, all wait long enough to keep sleeping. This outlasts such a queue.
const PATIENCE: Duration = Duration::from_millis(1);

/// The state of a step that chunks take one after another.
pub(super) struct Turns<T> {
    next: AtomicU64,
    state: Mutex<T>,
}

impl<T> Turns<T> {
    pub(super) fn new(state: T) -> Self {
        Self { next: AtomicU64::new(0), state: Mutex::new(state) }
    }
}

/// What the chunks of one input share.
pub(super) struct Order {
    /// The number of the chunk that ends the job, and how.
    last: AtomicU64,
    outcome: Mutex<Result<()>>,
    /// Chunk `n` sleeps in bed `n % len`, so that passing a turn wakes no other.
    beds: Vec<(Mutex<()>, Condvar)>,
}

impl Order {
    pub(super) fn new(threads: usize) -> Self {
        let beds = (0..2 * threads).map(|_| Default::default()).collect();
        Self { last: AtomicU64::new(u64::MAX), outcome: Mutex::new(Ok(())), beds }
    }

    pub(super) fn ticket(&self, number: u64) -> Ticket<'_> {
        Ticket { order: self, number }
    }

    pub(super) fn has_ended(&self) -> bool {
        self.last.load(SeqCst) != u64::MAX
    }

    pub(super) fn outcome(self) -> Result<()> {
        self.outcome.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn bed(&self, number: u64) -> &(Mutex<()>, Condvar) {
        &self.beds[(number % self.beds.len() as u64) as usize]
    }

    fn wake(&self, number: u64) {
        let (bed, alarm) = self.bed(number);
        // Under the lock, a sleeper has either seen the news or is ready to be woken.
        let _bed = lock(bed);
        alarm.notify_all();
    }
}

/// A chunk's place in the order.
pub(super) struct Ticket<'a> {
    order: &'a Order,
    number: u64,
}

impl Ticket<'_> {
    /// Waits until every earlier chunk has taken this step, which each must do exactly once.
    ///
    /// # Errors
    /// When an earlier chunk has ended the job. The error itself is then never reported.
    pub(super) fn wait<T>(&self, turns: &Turns<T>) -> Result<()> {
        let is_dropped = || self.order.last.load(SeqCst) < self.number;
        let must_wait = || turns.next.load(SeqCst) != self.number && !is_dropped();
        let began = Instant::now();
        while must_wait() && began.elapsed() < PATIENCE {
            std::thread::yield_now();
        }
        if must_wait() {
            let (bed, alarm) = self.order.bed(self.number);
            drop(alarm.wait_while(lock(bed), |()| must_wait()));
        }
        if is_dropped() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Takes a step in turn. If it fails, the next chunk never takes it.
    pub(super) fn in_turn<T, R>(
        &self,
        turns: &Turns<T>,
        step: impl FnOnce(&mut T) -> Result<R>,
    ) -> Result<R> {
        self.during_turn(turns, step).inspect(|_| self.pass(turns))
    }

    /// Takes a part of a step in turn, and keeps the turn until it is [passed](Self::pass).
    pub(super) fn during_turn<T, R>(
        &self,
        turns: &Turns<T>,
        step: impl FnOnce(&mut T) -> Result<R>,
    ) -> Result<R> {
        self.wait(turns)?;
        step(&mut lock(&turns.state))
    }

    /// Hands this chunk's turn to the next.
    pub(super) fn pass<T>(&self, turns: &Turns<T>) {
        turns.next.store(self.number + 1, SeqCst);
        self.order.wake(self.number + 1);
    }

    /// Makes this the job's last chunk, unless an earlier one is. A chunk's last word counts.
    pub(super) fn end_job(&self, outcome: Result<()>) {
        let mut known = lock(&self.order.outcome);
        if self.number <= self.order.last.fetch_min(self.number, SeqCst) {
            *known = outcome;
        }
        (0..self.order.beds.len() as u64).for_each(|bed| self.order.wake(bed));
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        // The panic can reach the caller only once the threads that wait for this one have left.
        if std::thread::panicking() {
            self.end_job(Err(Error::Cancelled));
        }
    }
}

/// Prepares the items side by side, and delivers each in its turn. Returns each thread's state.
pub(super) fn in_order<I, S: Default + Send>(
    engine: &Engine,
    threads: usize,
    items: impl Iterator<Item = I> + Send,
    prepare: impl Fn(I, &mut S) -> Result<()> + Sync,
    deliver: impl FnMut(&mut S) -> Result<()> + Send,
) -> Result<Vec<S>> {
    let (order, turns) = (Order::new(threads), Turns::new(deliver));
    let states = engine.share_out(threads, items.zip(0..), |(item, number), state| {
        let ticket = order.ticket(number);
        let delivered =
            prepare(item, state).and_then(|()| ticket.in_turn(&turns, |deliver| deliver(state)));
        delivered.map_err(|error| {
            ticket.end_job(Err(error));
            Error::Cancelled
        })
    });
    order.outcome().and(states)
}

/// Like [`in_order`] for items that differ in cost or are slow to come, since the engine's threads
/// only prepare. The caller's thread takes the items, and one more delivers them, up to `window`
/// items later. The first error in their order ends it, once the items that were taken are prepared.
pub(super) fn in_window<I: Send, T: Send>(
    engine: &Engine,
    window: usize,
    mut items: impl Iterator<Item = I>,
    prepare: impl Fn(I) -> Result<T> + Sync,
    mut deliver: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let (prepare, unprepared) = (&prepare, &AtomicUsize::new(0));
    let idle = || engine.threads().saturating_sub(unprepared.load(SeqCst));
    let items =
        std::iter::from_fn(|| engine.monitor().idle_for(Stage::Reading, idle, || items.next()));
    let Some(pool) = engine.pool() else {
        return items.map(prepare).try_for_each(|result| deliver(result?));
    };
    let (queue, begun) = mpsc::sync_channel::<mpsc::Receiver<Result<T>>>(window);
    // An item that sends nothing has panicked, which the pool passes on.
    let mut results = begun.into_iter().map_while(|item| item.recv().ok());
    let deliver_all = move || results.try_for_each(|result| deliver(result?));
    std::thread::scope(|scope| {
        let failure = |cause| Error::Io { name: "the thread that writes".to_owned(), cause };
        let writer =
            std::thread::Builder::new().spawn_scoped(scope, deliver_all).map_err(failure)?;
        pool.in_place_scope_fifo(move |tasks| {
            for item in items {
                let (sender, result) = mpsc::sync_channel(1);
                if engine.monitor().idle_for(Stage::Writing, idle, || queue.send(result)).is_err() {
                    break;
                }
                unprepared.fetch_add(1, SeqCst);
                tasks.spawn_fifo(move |_| {
                    _ = sender.send(prepare(item));
                    unprepared.fetch_sub(1, SeqCst);
                });
            }
        });
        writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
