//! What a job can do with the chunk in hand: compute, take turns, and write rows in order.

use std::cell::{RefCell, RefMut};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::engine::lock::lock;
use crate::engine::scan::{ReorderBuffer, Ticket};
use crate::engine::{Kernel, Schedule};
use crate::formats::rows::Rows;
use crate::{Error, Result, Stage};

/// Takes the rows of a job, in their order.
pub(crate) trait RowWriter: Send {
    /// Leaves `rows` empty, with their room.
    fn write(&mut self, rows: &mut Rows) -> Result<()>;

    /// Shows what it has held back, since the input has paused.
    fn flush(&mut self) -> Result<()>;

    /// Whether other threads compress what it is given.
    fn compresses(&self) -> bool {
        false
    }
}

/// What a thread has made of its task, and has yet to deliver.
#[derive(Default)]
pub(super) struct Delivery {
    pub(super) rows: Rows,
    /// Those of the inputs that the job has passed over.
    pub(super) errors: Vec<Error>,
    pub(super) is_pause: bool,
}

/// The end of a scan at which all deliveries arrive.
pub(super) struct Outlet<'a> {
    pub(super) buffer: ReorderBuffer<Delivery>,
    /// The room of the rows that have waited there, for the next thread that leaves its own.
    pub(super) spares: Mutex<Vec<Rows>>,
    pub(super) deliver: &'a (dyn Fn(&mut Delivery) -> Result<()> + Sync),
}

/// One task of a scan, as its chunks see it.
pub(super) struct Task<'a> {
    pub(super) ticket: &'a Ticket<'a>,
    pub(super) schedule: &'a Schedule<'a>,
    pub(super) outlet: &'a Outlet<'a>,
    pub(super) delivery: RefCell<Delivery>,
    /// The bytes of rows beyond which it waits for its turn.
    pub(super) most_rows: usize,
}

impl Task<'_> {
    fn wait(&self) -> Result<()> {
        let monitor = self.schedule.engine().monitor();
        monitor.wait_for(Stage::Writing, || self.outlet.buffer.wait(self.ticket))
    }

    fn deliver_now(&self, delivery: &mut Delivery) -> Result<()> {
        self.wait().and_then(|()| (self.outlet.deliver)(delivery))
    }

    /// Delivers the rest, or leaves it to the thread that has the turn. Gives back the room for rows.
    pub(super) fn finish(self) -> Result<Rows> {
        let (Outlet { buffer, spares, deliver }, mut own) = (self.outlet, self.delivery.take());
        let (is_empty, mut room) = (own.rows.bytes() == 0, Rows::default());
        let bytes = if is_empty { 0 } else { own.rows.bytes().max(own.rows.text.capacity()) };
        let leave = || {
            room = match is_empty {
                true => std::mem::take(&mut own.rows),
                false => lock(spares).pop().unwrap_or_default(),
            };
            std::mem::take(&mut own)
        };
        if buffer.leave(self.ticket, size_of::<Delivery>() + bytes, leave) {
            return Ok(room);
        }
        self.deliver_now(&mut own)?;
        buffer.pass(self.ticket, |mut left| {
            let has_room = left.rows.bytes() > 0;
            deliver(&mut left).map(|()| lock(spares).extend(has_room.then_some(left.rows)))
        });
        Ok(own.rows)
    }
}

/// The handle that a job gets with each chunk.
pub(crate) struct Step<'a> {
    /// For the turns that the chunks of one input take.
    pub(crate) ticket: Ticket<'a>,
    pub(crate) schedule: &'a Schedule<'a>,
    /// The most bytes that a chunk may have, which is also the most hits that a thread may hold.
    pub(crate) most_chunk: usize,
    pub(super) task: &'a Task<'a>,
    pub(super) is_input_done: &'a AtomicBool,
}

impl Step<'_> {
    /// Reads no more of this input, and ignores damage from here on. Call it in a turn that every chunk takes.
    pub(crate) fn end_input(&self) {
        self.is_input_done.store(true, Relaxed);
    }

    pub(crate) fn compute<K: Kernel>(
        &self,
        kernel: &K,
        bytes: &[u8],
        output: &mut K::Output,
    ) -> Result<()> {
        self.schedule.run(kernel, bytes, output)
    }

    /// Waits until the job has done with all that precedes this chunk, in earlier inputs too.
    pub(crate) fn wait_for_earlier(&self) -> Result<()> {
        self.task.wait()
    }

    /// Encodes rows beside the other threads. They are written behind those of the earlier chunks.
    pub(crate) fn write_rows<R>(
        &self,
        rows: impl IntoIterator<Item = R>,
        mut encode: impl FnMut(&mut Rows, R),
    ) -> Result<()> {
        let (mut rows, mut writer) = (rows.into_iter(), self.writer());
        let mut fill = |out: &mut Rows| {
            rows.any(|row| {
                encode(out, row);
                out.bytes() >= self.task.most_rows
            })
        };
        let monitor = self.schedule.engine().monitor();
        while monitor.time(Stage::Writing, || fill(&mut writer.delivery.rows)) {
            self.task.deliver_now(&mut writer.delivery)?;
        }
        Ok(())
    }

    /// Likewise for text that is no rows.
    pub(crate) fn writer(&self) -> TextWriter<'_> {
        TextWriter { task: self.task, delivery: self.task.delivery.borrow_mut() }
    }
}

pub(crate) struct TextWriter<'a> {
    task: &'a Task<'a>,
    delivery: RefMut<'a, Delivery>,
}

impl TextWriter<'_> {
    /// Lets `append` add to the text.
    #[inline]
    pub(crate) fn write_with(&mut self, append: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        append(&mut self.delivery.rows.text);
        if self.delivery.rows.text.len() < self.task.most_rows {
            return Ok(());
        }
        self.task.deliver_now(&mut self.delivery)
    }
}
