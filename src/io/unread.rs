//! Protects a file that looks like an input, but is left unread because the output has its name.
//!
//! It may hold the results of an earlier run, or be data that the user meant to filter in place. So it is
//! replaced only if that loses nothing.

use std::io::{self, Read, Write};

use super::reader::Reader;

/// The content that the output has yet to repeat.
pub(super) struct Unread(pub(super) Reader);

impl Unread {
    /// Fails unless all of it has been written again.
    pub(super) fn finish(mut self) -> io::Result<()> {
        if matches!(self.0.read(&mut [0]), Ok(0)) { Ok(()) } else { Err(refusal()) }
    }
}

/// Writes what the file holds too, and anything behind its end.
pub(super) struct Repeating<'a>(pub(super) &'a mut Unread, pub(super) &'a mut dyn Write);

impl Write for Repeating<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut earlier = Vec::new();
        self.0
            .0
            .by_ref()
            .take(bytes.len() as u64)
            .read_to_end(&mut earlier)
            .map_err(|_| refusal())?;
        if !bytes.starts_with(&earlier) {
            return Err(refusal());
        }
        self.1.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.1.flush()
    }
}

fn refusal() -> io::Error {
    io::Error::other(
        "it looks like one of the inputs in its folder, and would be replaced unread; write \
         elsewhere, or delete it first",
    )
}
