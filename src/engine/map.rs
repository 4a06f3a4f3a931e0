//! The ordered map: batches are prepared side by side, and their results taken in order.
//!
//! It suits work that differs in cost from batch to batch, or that is slow to come, since the
//! engine's threads never wait for each other.

use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, mpsc};

use super::Engine;
use super::lock::lock;
use super::monitor::Stage;
use crate::{Error, Result};

/// The caller's thread takes the items, the engine's threads `prepare` them, and one more thread
/// delivers them, up to `window` items later. The first error in their order ends it, once the items
/// that were taken are prepared.
pub(crate) fn map<I: Send, T: Send>(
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

/// Runs `produce` on a thread of its own, up to `ahead` items before `consume`. The function that it
/// is given sends an item, and says whether more are wanted. Its error comes behind its items.
pub(crate) fn produced<T: Send, R>(
    ahead: usize,
    produce: impl FnOnce(&mut (dyn FnMut(T) -> bool + Send)) -> Result<()> + Send,
    consume: impl FnOnce(mpsc::IntoIter<Result<T>>) -> Result<R>,
) -> Result<R> {
    let (sender, items) = mpsc::sync_channel(ahead);
    let run = move || {
        let outcome = produce(&mut |item| sender.send(Ok(item)).is_ok());
        _ = outcome.map_err(|error| sender.send(Err(error)));
    };
    std::thread::scope(|scope| {
        let failure = |cause| Error::Io { name: "the thread that reads".to_owned(), cause };
        std::thread::Builder::new().spawn_scoped(scope, run).map_err(failure)?;
        consume(items.into_iter())
    })
}

/// The same map for a consumer that pulls, and that is held up by no busy thread: it prepares an item
/// itself unless an idle thread has come to it first.
pub(crate) struct Prefetch<T> {
    /// Each item, and whether it has been prepared.
    slots: VecDeque<Arc<Mutex<(T, bool)>>>,
    prepare: Arc<dyn Fn(&mut T) + Send + Sync>,
    /// That to which the time of the idle threads is booked.
    stage: Stage,
}

impl<T: Default + Send + 'static> Prefetch<T> {
    pub(crate) fn new(stage: Stage, prepare: impl Fn(&mut T) + Send + Sync + 'static) -> Self {
        Self { slots: VecDeque::new(), prepare: Arc::new(prepare), stage }
    }

    pub(crate) fn len(&self) -> usize {
        self.slots.len()
    }

    pub(crate) fn clear(&mut self) {
        self.slots.clear();
    }

    /// Adds an item, and offers it to the threads of `engine`.
    pub(crate) fn push(&mut self, item: T, engine: Option<&Engine>) {
        let slot = Arc::new(Mutex::new((item, false)));
        if let Some((pool, engine)) = engine.and_then(Engine::pool).zip(engine) {
            let (offered, prepare) = (Arc::downgrade(&slot), Arc::clone(&self.prepare));
            let (monitor, stage) = (engine.monitor().clone(), self.stage);
            pool.spawn(move || {
                if let Some(slot) = offered.upgrade() {
                    monitor.time(stage, || prepare_once(&*prepare, &mut lock(&slot)));
                }
            });
        }
        self.slots.push_back(slot);
    }

    /// The oldest item, prepared.
    pub(crate) fn pop(&mut self) -> Option<T> {
        let slot = self.slots.pop_front()?;
        let mut slot = lock(&slot);
        prepare_once(&*self.prepare, &mut slot);
        Some(std::mem::take(&mut slot.0))
    }
}

fn prepare_once<T>(prepare: &(dyn Fn(&mut T) + Send + Sync), (item, is_prepared): &mut (T, bool)) {
    if !std::mem::replace(is_prepared, true) {
        prepare(item);
    }
}
