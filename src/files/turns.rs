//! Writes what the threads of a scan have made of their chunks, in the order of those.

use super::output::Output;
use crate::engine::scan::Turns;
use crate::formats::pipeline::Step;
use crate::formats::rows::Rows;
use crate::{Result, Stage};

/// The bytes of rows that may wait for their turn, for each byte of a chunk.
const ROWS_EXPANSION: usize = 16;

impl Step<'_> {
    /// A step in turn whose time counts as writing.
    pub(super) fn write_in_turn<T>(
        &self,
        turns: &Turns<T>,
        write: impl FnOnce(&mut T) -> Result<()>,
    ) -> Result<()> {
        self.write_during_turn(turns, write).map(|()| self.ticket.pass(turns))
    }

    /// Passes on a turn that has been kept, or else ends the job.
    pub(super) fn finish<T>(&self, turns: &Turns<T>, ends_job: bool) {
        if ends_job { self.ticket.end_job(Ok(())) } else { self.ticket.pass(turns) }
    }

    fn write_during_turn<T>(
        &self,
        turns: &Turns<T>,
        write: impl FnOnce(&mut T) -> Result<()>,
    ) -> Result<()> {
        let monitor = self.schedule.engine().monitor();
        monitor.wait_for(Stage::Writing, || self.ticket.wait(turns))?;
        self.ticket.during_turn(turns, |state| monitor.time(Stage::Writing, || write(state)))
    }

    /// Encodes rows beside the other threads, and writes them in this chunk's turn, which it keeps.
    /// Those that overflow the buffer are encoded in turn too.
    pub(super) fn write_some_rows<R>(
        &self,
        output: &Turns<&mut Output<'_>>,
        buffer: &mut Rows,
        rows: impl IntoIterator<Item = R>,
        mut encode: impl FnMut(&mut Rows, R),
    ) -> Result<()> {
        /// Ample for a chunk of usual size with a hit every twenty bytes.
        const MOST_BUFFER: usize = 4 << 20;

        let capacity = MOST_BUFFER.min(self.most_chunk * ROWS_EXPANSION);
        let mut rows = rows.into_iter().fuse();
        let mut fill = |buffer: &mut Rows| {
            while buffer.bytes() < capacity
                && let Some(row) = rows.next()
            {
                encode(buffer, row);
            }
        };
        self.schedule.engine().monitor().time(Stage::Writing, || fill(buffer));
        self.write_during_turn(output, |output| {
            while buffer.bytes() > 0 {
                output.write_rows(buffer)?;
                fill(buffer);
            }
            Ok(())
        })
    }
}
