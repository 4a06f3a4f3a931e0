//! Hands text from the thread that makes it to one that takes it.

use std::io::ErrorKind;
use std::sync::mpsc::sync_channel;

use crate::files::output::Output;
use crate::formats::pipeline::RowWriter;
use crate::formats::rows::Rows;
use crate::{Error, Result};

/// The batches that may wait for the thread that takes them.
pub(super) const BATCHES_AHEAD: usize = 4;

/// Sends each batch through a function, which says whether more are wanted.
pub(super) struct Sender<F>(pub(super) F);

impl<F: FnMut(Vec<u8>) -> bool + Send> RowWriter for Sender<F> {
    fn write(&mut self, rows: &mut Rows) -> Result<()> {
        let room = Vec::with_capacity(rows.text.len());
        self.0(std::mem::replace(&mut rows.text, room)).then_some(()).ok_or(Error::Cancelled)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Runs `job` with a writer for each output. Two streams get a thread each, since a program that reads
/// them in step would wait for one while the other is full.
pub(super) fn side_by_side<T>(
    outputs: &mut [Output<'_>],
    job: impl FnOnce(Vec<&mut dyn RowWriter>) -> Result<T>,
) -> Result<T> {
    let streams = outputs.iter().filter(|output| !output.to.is_file).count();
    if streams < 2 {
        let has_file = streams < outputs.len();
        let done = job(Vec::from_iter(outputs.iter_mut().map(|one| one as &mut dyn RowWriter)));
        return done.map_err(|error| match error {
            Error::Io { name, cause } if has_file && cause.kind() == ErrorKind::BrokenPipe => {
                Error::invalid(format!(
                    "{name} was closed early, so the other mates were not saved"
                ))
            }
            other => other,
        });
    }
    std::thread::scope(|scope| {
        let (mut senders, mut threads) = (Vec::new(), Vec::new());
        for output in outputs {
            let (sender, batches) = sync_channel::<Vec<u8>>(BATCHES_AHEAD);
            let name = output.to.name.clone();
            let write = move || {
                batches
                    .iter()
                    .try_for_each(|text| output.write(&text).and_then(|()| output.flush()))
            };
            let thread = std::thread::Builder::new().spawn_scoped(scope, write);
            threads.push(thread.map_err(|cause| Error::Io { name, cause })?);
            senders.push(Sender(move |text| sender.send(text).is_ok()));
        }
        let done = job(Vec::from_iter(senders.iter_mut().map(|one| one as &mut dyn RowWriter)));
        drop(senders);
        for thread in threads {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        }
        done
    })
}
