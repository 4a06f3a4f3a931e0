//! A stretch of input, and the part of its reading that needs no other.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::bgzf::Deflated;
use super::inflate;
use crate::Result;
use crate::engine::cuda::{Buffer, Queue, Span};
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
    /// Whether it is short because a pipe has no more for now.
    pub(crate) is_pause: bool,
    /// Where its bytes lie, or those of `deflated` if that has blocks.
    pub(super) unread: Option<(Arc<File>, u64)>,
    pub(super) deflated: Deflated,
}

impl Block {
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.buffer[self.gap..self.gap + self.len]
    }

    pub(super) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.buffer[self.gap..self.gap + self.len]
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
        self.fill_within(stream, size, Duration::MAX)
    }

    /// Likewise, but pauses once the stream would block, or has been slower than `patience`.
    pub(super) fn fill_within(
        &mut self,
        stream: &mut impl Read,
        size: usize,
        patience: Duration,
    ) -> io::Result<bool> {
        let began = Instant::now();
        self.resize(size);
        self.len = 0;
        while self.len < size && !self.is_pause {
            match stream.read(&mut self.buffer[self.gap + self.len..self.gap + size]) {
                Ok(0) => return Ok(true),
                Ok(read) => {
                    self.len += read;
                    self.is_pause = began.elapsed() > patience;
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.is_pause = true,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(false)
    }

    /// Drops its first bytes.
    pub(crate) fn skip(&mut self, len: usize) {
        let len = len.min(self.len);
        (self.gap, self.len) = (self.gap + len, self.len - len);
    }

    /// The bytes of the BGZF blocks that it has yet to inflate.
    pub(crate) fn deflated_bytes(&self) -> usize {
        self.deflated.stored_bytes
    }

    /// The content of those on a GPU, unless something is amiss that [`Self::fetch`] must look into.
    /// It may be longer than the block, which stays as it was.
    pub(crate) fn inflated_on(&mut self, queue: &mut Queue) -> Result<Option<Buffer<u8>>> {
        let (packed, mut is_read) = (queue.alloc(self.deflated.stored_bytes)?, true);
        match &self.unread {
            Some((file, at)) => queue.write_with(packed.span(), |start, room| {
                is_read &= read_exact_at(file, room, at + start as u64).is_ok();
            }),
            None => queue.write(packed.span(), self.deflated.stored()),
        }?;
        if is_read {
            inflate::on_gpu(queue, packed.span(), &self.deflated.members)
        } else {
            Ok(None)
        }
    }

    /// Takes these for its bytes, in place of a fetch.
    pub(crate) fn download(&mut self, queue: &mut Queue, bytes: Span<'_, u8>) -> Result<()> {
        queue.read(bytes, self.resize(bytes.len())).map(|()| self.forget())
    }

    /// Gives up what it has yet to fetch.
    pub(crate) fn forget(&mut self) {
        self.unread = None;
        self.deflated.clear();
    }

    /// Does the part of the reading that needs no other block.
    pub(crate) fn fetch(&mut self) {
        // The last BGZF blocks of a shard may hold more than its share.
        let room = &mut self.buffer[self.gap..];
        let stored = match self.deflated.members.is_empty() {
            true => &mut room[..self.len],
            false => self.deflated.stored(),
        };
        let read = self.unread.take().map_or(Ok(()), |(file, at)| read_exact_at(&file, stored, at));
        let outcome = read.map_err(|error| (0, error)).and_then(|()| self.deflated.inflate(room));
        self.deflated.clear();
        if let Err((good, error)) = outcome {
            (self.len, self.is_last, self.failure) = (good.min(self.len), true, Some(error));
        }
    }
}

/// Unpacks an archive into blocks.
pub(super) trait Decoder: Send {
    /// Gives `block` up to `size` bytes behind a gap that is no narrower, and says whether they are the last.
    fn fill(&mut self, block: &mut Block, size: usize) -> io::Result<bool>;
}

/// What one read gives of at most so many bytes.
pub(super) fn read_once(file: &File, most: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(most);
    #[cfg(unix)]
    rustix::io::read(file, rustix::buffer::spare_capacity(&mut bytes))?;
    #[cfg(not(unix))]
    file.take(most as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// On Windows this moves the file's own offset, on which nothing relies.
pub(super) fn read_at(file: &File, room: &mut [u8], offset: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, room, offset);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, room, offset);
}

pub(super) fn read_exact_at(file: &File, mut room: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !room.is_empty() {
        match read_at(file, room, offset) {
            Ok(0) => return Err(io::Error::other("the file shrank while it was being read")),
            Ok(len) => (room, offset) = (&mut room[len..], offset + len as u64),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
