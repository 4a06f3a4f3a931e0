//! A stretch of input, and the part of its reading that needs no other.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::sync::Arc;

use super::bgzf::Deflated;
use crate::engine::simd::LANES;

/// A stretch of input, in a buffer that is used again.
#[derive(Default)]
pub(crate) struct Block {
    /// The bytes lie behind a gap, into which the end of the block before can be copied.
    pub(crate) buffer: Vec<u8>,
    pub(crate) gap: usize,
    pub(crate) len: usize,
    /// Whether nothing follows.
    pub(crate) is_last: bool,
    /// Why nothing follows, if that is not the end of the input.
    pub(crate) failure: Option<io::Error>,
    pub(super) unread: Option<(Arc<File>, u64)>,
    pub(super) deflated: Deflated,
}

impl Block {
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.buffer[self.gap..self.gap + self.len]
    }

    /// Makes room for `len` bytes and returns it. The gap widens to start it on a cache line, since
    /// a Zen 3 copies a page four times as slowly to the few bytes past one, where `malloc` leaves it.
    pub(super) fn resize(&mut self, len: usize) -> &mut [u8] {
        if self.buffer.len() < self.gap + LANES + len {
            // Fresh zero pages cost nothing until they are touched, unlike those of a resize.
            self.buffer = vec![0; self.gap + 2 * LANES + len];
        }
        self.gap += (self.buffer.as_ptr().addr() + self.gap).wrapping_neg() % LANES;
        self.len = len;
        &mut self.buffer[self.gap..self.gap + len]
    }

    /// Reads until the block has `size` bytes, and says whether `stream` ended before that.
    pub(super) fn fill(&mut self, stream: &mut impl Read, size: usize) -> io::Result<bool> {
        self.resize(size);
        self.len = 0;
        while self.len < size {
            match stream.read(&mut self.buffer[self.gap + self.len..self.gap + size]) {
                Ok(0) => return Ok(true),
                Ok(read) => self.len += read,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(false)
    }

    /// Does the part of the reading that needs no other block.
    pub(crate) fn fetch(&mut self) {
        // The last BGZF blocks of a shard may hold more than its share.
        let room = &mut self.buffer[self.gap..];
        let outcome = match self.unread.take() {
            Some((file, offset)) => {
                read_exact_at(&file, &mut room[..self.len], offset).map_err(|error| (0, error))
            }
            None => self.deflated.inflate(room),
        };
        if let Err((good, error)) = outcome {
            (self.len, self.is_last, self.failure) = (good.min(self.len), true, Some(error));
        }
    }
}

/// On Windows this moves the file's own offset, on which nothing relies.
pub(super) fn read_exact_at(file: &File, mut room: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !room.is_empty() {
        #[cfg(unix)]
        let read = std::os::unix::fs::FileExt::read_at(file, room, offset);
        #[cfg(windows)]
        let read = std::os::windows::fs::FileExt::seek_read(file, room, offset);
        match read {
            Ok(0) => return Err(io::Error::other("the file shrank while it was being read")),
            Ok(len) => (room, offset) = (&mut room[len..], offset + len as u64),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
