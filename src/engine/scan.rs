//! The ordered scan: each thread takes one chunk through every step, and takes some of those steps in
//! the order of the chunks.
//!
//! The bytes stay in one core's cache, and the steps overlap because the threads are at different
//! ones. A chunk waits only for earlier ones, which running threads hold, so there is no deadlock. The
//! scan ends at the earliest chunk that ends it. Those before it finish, those after it are dropped,
//! and so the outcome is the one that a single thread would reach.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::Engine;
use super::lock::lock;
use super::monitor::Stage;
use crate::{Error, Result};

/// Runs a thread for each of the `states`. One at a time, they `claim` the next chunk, until there is
/// none. Then each does its `work` on it, beside the others.
///
/// The threads are the scan's own, since one that waits for a pipe must not hold up the engine's.
pub(crate) fn scan<S: Send, C>(
    engine: &Engine,
    states: &mut [S],
    claim: impl FnMut(&mut S) -> Option<C> + Send,
    work: impl Fn(&Ticket<'_>, C, &mut S) -> Result<()> + Sync,
) -> Result<()> {
    let (order, head) = (Order::new(states.len()), Mutex::new((claim, 0..)));
    let next = |state: &mut S| {
        let mut head = engine.monitor().wait_for(Stage::Reading, || lock(&head));
        let (claim, numbers) = &mut *head;
        let number = numbers.next().filter(|_| !order.has_ended())?;
        let ticket = Ticket { order: &order, number, turn: number, is_alone: false };
        claim(state).map(|chunk| (ticket, chunk))
    };
    let take_chunks = |state: &mut S| {
        while let Some((ticket, chunk)) = next(state) {
            if let Err(error) = work(&ticket, chunk, state) {
                ticket.end_job(Err(error));
            }
        }
    };
    std::thread::scope(|scope| {
        let (own, others) = states.split_at_mut(1);
        for state in others {
            // Where the system refuses a thread, the others do its work.
            std::thread::Builder::new().spawn_scoped(scope, || take_chunks(state)).ok();
        }
        take_chunks(&mut own[0]);
    });
    order.outcome.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// How long a thread polls for its turn before it sleeps. Waking one takes as long as a chunk does,
/// so once a few threads sleep, all wait long enough to keep sleeping. This outlasts such a queue.
const POLLING: Duration = Duration::from_millis(1);

/// The state of a step that chunks take one after another.
pub(crate) struct Turns<T> {
    next: AtomicU64,
    state: Mutex<T>,
}

impl<T> Turns<T> {
    pub(crate) fn new(state: T) -> Self {
        Self { next: AtomicU64::new(0), state: Mutex::new(state) }
    }

    pub(crate) fn into_inner(self) -> T {
        self.state.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A last step in turn, for which a chunk need not wait: it can leave a small result behind, for the
/// thread that then has the turn.
pub(crate) struct ReorderBuffer<T> {
    turns: Turns<()>,
    waiting: Mutex<Waiting<T>>,
    polling: Duration,
}

struct Waiting<T> {
    /// By their chunks' numbers, each with its size.
    results: BTreeMap<u64, (T, usize)>,
    room: usize,
}

impl<T> ReorderBuffer<T> {
    /// If the delivery `needs_cores`, as a compressor does, a waiting thread leaves its own at once.
    pub(crate) fn new(room: usize, needs_cores: bool) -> Self {
        Self {
            turns: Turns::new(()),
            waiting: Mutex::new(Waiting { results: BTreeMap::new(), room }),
            polling: if needs_cores { Duration::ZERO } else { POLLING },
        }
    }

    /// Waits until the results of all earlier chunks have been delivered.
    pub(crate) fn wait(&self, ticket: &Ticket<'_>) -> Result<()> {
        ticket.wait_polling(&self.turns, self.polling)
    }

    /// Keeps what `result` gives, unless this chunk's turn has come or `size` is too much.
    pub(crate) fn leave(
        &self,
        ticket: &Ticket<'_>,
        size: usize,
        result: impl FnOnce() -> T,
    ) -> bool {
        let Waiting { results, room } = &mut *lock(&self.waiting);
        let is_kept = size <= *room && self.turns.next.load(SeqCst) != ticket.number;
        if is_kept {
            *room -= size;
            results.insert(ticket.number, (result(), size));
        }
        is_kept
    }

    /// Ends a chunk's turn, and delivers the results that have been left behind it.
    pub(crate) fn pass(&self, ticket: &Ticket<'_>, deliver: impl Fn(T) -> Result<()>) {
        let order = ticket.order;
        for number in (ticket.number + 1..).take_while(|&number| number <= order.last.load(SeqCst))
        {
            let mut guard = lock(&self.waiting);
            let Some((result, size)) = guard.results.remove(&number) else {
                self.turns.next.store(number, SeqCst);
                drop(guard);
                return order.wake(number);
            };
            guard.room += size;
            drop(guard);
            if let Err(error) = deliver(result) {
                order.end_at(number, Err(error));
            }
        }
    }
}

/// What the chunks of one scan share.
struct Order {
    /// The number of the chunk that ends the job, and how.
    last: AtomicU64,
    outcome: Mutex<Result<()>>,
    /// Chunk `n` waits on number `n % len`, so that passing a turn wakes no other.
    waits: Vec<(Mutex<()>, Condvar)>,
}

impl Order {
    fn new(threads: usize) -> Self {
        let waits = (0..2 * threads).map(|_| Default::default()).collect();
        Self { last: AtomicU64::new(u64::MAX), outcome: Mutex::new(Ok(())), waits }
    }

    fn has_ended(&self) -> bool {
        self.last.load(SeqCst) != u64::MAX
    }

    fn end_at(&self, number: u64, outcome: Result<()>) {
        let mut known = lock(&self.outcome);
        if number <= self.last.fetch_min(number, SeqCst) {
            *known = outcome;
        }
        (0..self.waits.len() as u64).for_each(|number| self.wake(number));
    }

    fn wait_of(&self, number: u64) -> &(Mutex<()>, Condvar) {
        &self.waits[(number % self.waits.len() as u64) as usize]
    }

    fn wake(&self, number: u64) {
        let (mutex, condition) = self.wait_of(number);
        // Under the lock, a sleeper has either seen the news or is ready to be woken.
        let _guard = lock(mutex);
        condition.notify_all();
    }
}

/// A chunk's place in the order.
pub(crate) struct Ticket<'a> {
    order: &'a Order,
    number: u64,
    /// Its place among the chunks with which it takes turns.
    turn: u64,
    /// Whether those are all its own thread's, so that none ever waits.
    is_alone: bool,
}

impl Ticket<'_> {
    /// The ticket for the turns that only the chunks of one input take, of which this is number
    /// `turn`. Their own tickets are consecutive, or else they are all parts of this one, and `is_alone`.
    pub(crate) fn within(&self, turn: u64, is_alone: bool) -> Self {
        Self { turn, is_alone, ..*self }
    }

    /// Whether this chunk or an earlier one has ended the job.
    pub(crate) fn is_last(&self) -> bool {
        self.order.last.load(SeqCst) <= self.number
    }

    /// Waits until every earlier chunk has taken this step, which each must do exactly once.
    ///
    /// # Errors
    /// When an earlier chunk has ended the job. The error itself is then never reported.
    pub(crate) fn wait<T>(&self, turns: &Turns<T>) -> Result<()> {
        self.wait_polling(turns, POLLING)
    }

    fn wait_polling<T>(&self, turns: &Turns<T>, polling: Duration) -> Result<()> {
        let is_dropped = || self.order.last.load(SeqCst) < self.number;
        let must_wait = || turns.next.load(SeqCst) != self.turn && !is_dropped();
        let mut began = None;
        while must_wait() && began.get_or_insert_with(Instant::now).elapsed() < polling {
            std::thread::yield_now();
        }
        if must_wait() {
            let (mutex, condition) = self.order.wait_of(self.number);
            drop(condition.wait_while(lock(mutex), |()| must_wait()));
        }
        if is_dropped() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Takes a step in turn. If it fails, the next chunk never takes it.
    pub(crate) fn in_turn<T, R>(
        &self,
        turns: &Turns<T>,
        step: impl FnOnce(&mut T) -> Result<R>,
    ) -> Result<R> {
        self.during_turn(turns, step).inspect(|_| self.pass(turns))
    }

    /// Takes a part of a step in turn, and keeps the turn until it is [passed](Self::pass).
    pub(crate) fn during_turn<T, R>(
        &self,
        turns: &Turns<T>,
        step: impl FnOnce(&mut T) -> Result<R>,
    ) -> Result<R> {
        self.wait(turns)?;
        step(&mut lock(&turns.state))
    }

    /// Hands this chunk's turn to the next.
    pub(crate) fn pass<T>(&self, turns: &Turns<T>) {
        turns.next.store(self.turn + 1, SeqCst);
        if !self.is_alone {
            self.order.wake(self.number + 1);
        }
    }

    /// Makes this the job's last chunk, unless an earlier one is. A chunk's last word counts.
    pub(crate) fn end_job(&self, outcome: Result<()>) {
        self.order.end_at(self.number, outcome);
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
