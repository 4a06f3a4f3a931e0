//! The members of a gzip file, of which any may be BGZF blocks.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

use sirocco::Format;
use sirocco::inflate::Reader as Inflater;

use super::archive::{Archive, check_padding};
use super::bgzf::{
    Deflated, FIXED_HEADER_BYTES, HEADER_LOOK, LEAST_BLOCK_BYTES, MissingEof, TRAILER_BYTES,
    block_len, corrupt, extra_len,
};
use super::block::{Block, read_exact_at};

pub(super) struct Members<R> {
    /// `None` after the end or a failure.
    state: Option<State<R>>,
    checks_eof: bool,
    /// The bytes of content in the last member, if that was a BGZF block.
    last_block: usize,
}

enum State<R> {
    Between(BufReader<R>),
    Within(Box<Archive<Inflater<Member<R>>>>),
}

/// The bytes that were read to tell a member's type, then the rest. No member is as short as those.
type Member<R> = io::Chain<io::Cursor<Vec<u8>>, BufReader<R>>;

impl<R: Read> Members<R> {
    /// `last_block` is the bytes of content in any BGZF block that `reader` follows.
    pub(super) fn new(reader: R, checks_eof: bool, last_block: usize) -> Self {
        let input = BufReader::with_capacity(1 << 16, reader);
        Self { state: Some(State::Between(input)), checks_eof, last_block }
    }

    /// Gives `block` about `size` bytes of one plain member or of adjacent BGZF blocks. Says
    /// whether the file has ended.
    pub(super) fn claim(&mut self, size: usize, block: &mut Block) -> io::Result<bool> {
        self.state = match self.state.take() {
            Some(State::Between(input)) => {
                let next = self.set_blocks_aside(input, size, &mut block.deflated);
                block.resize(block.deflated.inflated_bytes);
                next?
            }
            Some(State::Within(mut member)) => Some(match block.fill(&mut member, size)? {
                true => State::Between(member.0.into_inner().into_inner().1),
                false => State::Within(member),
            }),
            None => None,
        };
        Ok(self.state.is_none())
    }

    /// Takes BGZF blocks until they hold `size` bytes, or something else follows.
    fn set_blocks_aside(
        &mut self,
        mut input: BufReader<R>,
        size: usize,
        deflated: &mut Deflated,
    ) -> io::Result<Option<State<R>>> {
        while deflated.has_room(size) {
            let mut header = Vec::with_capacity(LEAST_BLOCK_BYTES);
            input.by_ref().take(FIXED_HEADER_BYTES as u64).read_to_end(&mut header)?;
            input.by_ref().take(extra_len(&header).unwrap_or(0) as u64).read_to_end(&mut header)?;
            let Some(len) = block_len(&header) else {
                if self.checks_eof && self.last_block > 0 {
                    let last_block = header.is_empty().then_some(self.last_block);
                    return Err(io::Error::other(MissingEof { last_block }));
                }
                let is_member = header.first() == Some(&0x1f);
                let rest = io::Cursor::new(header).chain(input);
                if !is_member {
                    return check_padding(rest, "gzip").map(|()| None);
                }
                return Ok(Some(State::Within(Box::new(Archive(
                    Inflater::new(Format::Gzip, rest),
                    "gzip",
                )))));
            };

            if len < header.len() + TRAILER_BYTES {
                return Err(corrupt());
            }
            let stored = deflated.place(deflated.stored_bytes..deflated.stored_bytes + len);
            stored[..header.len()].copy_from_slice(&header);
            input.read_exact(&mut stored[header.len()..]).map_err(|error| {
                let is_cut = error.kind() == io::ErrorKind::UnexpectedEof;
                if is_cut { io::Error::other("the BGZF data is truncated") } else { error }
            })?;
            let inflated = *stored.last_chunk().expect("a block has a trailer");
            deflated.push(len, inflated)?;
            self.last_block = u32::from_le_bytes(inflated) as usize;
        }
        Ok(Some(State::Between(input)))
    }
}

/// The BGZF blocks with which a file starts. A claim reads no more of them than their sizes.
pub(super) struct StoredBlocks {
    pub(super) file: Arc<File>,
    pub(super) rest: Range<u64>,
    pub(super) checks_eof: bool,
    /// The bytes of content in the last block.
    pub(super) last_block: usize,
}

impl StoredBlocks {
    /// Gives `block` about `size` bytes. Says whether what follows must be left to [`Members`]: the
    /// end, another kind of member, or damage.
    pub(super) fn claim(&mut self, size: usize, block: &mut Block) -> bool {
        block.unread = Some((Arc::clone(&self.file), self.rest.start));
        let mut next = self.boundary_at(self.rest.start, 0).and_then(|(_, len)| len);
        while block.deflated.has_room(size)
            && let Some(len) = next.take().filter(|&len| len >= LEAST_BLOCK_BYTES)
            && let Some((inflated, after)) = self.boundary_at(self.rest.start + len as u64, 4)
            && block.deflated.push(len, inflated).is_ok()
        {
            (self.last_block, next) = (u32::from_le_bytes(inflated) as usize, after);
            self.rest.start += len as u64;
        }
        block.resize(block.deflated.inflated_bytes);
        next.is_none()
    }

    /// So many of the four bytes before a place, and the size of any block that starts there.
    fn boundary_at(&self, place: u64, before: usize) -> Option<([u8; 4], Option<usize>)> {
        let mut bytes = [0; 4 + HEADER_LOOK];
        let end = 4 + self.rest.end.checked_sub(place)?.min(HEADER_LOOK as u64) as usize;
        read_exact_at(&self.file, &mut bytes[4 - before..end], place - before as u64).ok()?;
        let (last, next) = bytes[..end].split_first_chunk()?;
        Some((*last, block_len(next)))
    }
}
