//! A stream that says when its writer has paused, so that what has come need not wait for more.

use std::io::{self, BufReader, ErrorKind, Read};
use std::time::Duration;

/// How long bytes wait for others to join them. A writer that is busy is never silent for so long.
pub(super) const PATIENCE: Duration = Duration::from_millis(20);
/// What a pipe holds on Linux. It is more than the buffer of standard input, which so stays empty.
const BUFFER_BYTES: usize = 64 << 10;

#[cfg(unix)]
pub(super) use std::os::fd::AsFd as Watched;
#[cfg(windows)]
pub(super) use std::os::windows::io::AsHandle as Watched;

/// A read of it fails with [`ErrorKind::WouldBlock`] after [`PATIENCE`], and may then be repeated.
pub(super) struct Pipe<R>(BufReader<R>);

impl<R: Read + Watched> Pipe<R> {
    pub(super) fn new(stream: R) -> Self {
        Self(BufReader::with_capacity(BUFFER_BYTES, stream))
    }

    #[cfg(unix)]
    fn is_ready(&self) -> io::Result<bool> {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};

        let patience = Timespec::try_from(PATIENCE).map_err(io::Error::other)?;
        Ok(poll(&mut [PollFd::new(self.0.get_ref(), PollFlags::IN)], Some(&patience))? > 0)
    }

    #[cfg(not(unix))]
    fn is_ready(&self) -> io::Result<bool> {
        Ok(true)
    }
}

impl<R: Read + Watched> Read for Pipe<R> {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        if self.0.buffer().is_empty() && !self.is_ready()? {
            return Err(ErrorKind::WouldBlock.into());
        }
        self.0.read(room)
    }
}
