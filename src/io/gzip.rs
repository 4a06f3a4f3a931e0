//! The members of a gzip file, of which any may be BGZF blocks.

use std::io::{self, BufReader, Read};

use flate2::bufread::GzDecoder;

use super::archive::{Archive, check_padding};
use super::bgzf::{
    Deflated, FIXED_HEADER_BYTES, LEAST_BLOCK_BYTES, MOST_INFLATED_BYTES, MissingEof,
    TRAILER_BYTES, block_len, corrupt, extra_len,
};
use super::block::Block;

pub(super) struct Members<R> {
    /// `None` after the end or a failure.
    state: Option<State<R>>,
    checks_eof: bool,
    /// The bytes of content in the last member, if that was a BGZF block.
    last_block: usize,
}

enum State<R> {
    Between(BufReader<R>),
    Within(Box<Archive<GzDecoder<Member<R>>>>),
}

/// The bytes that were read to tell a member's type, then the rest. No member is as short as those.
type Member<R> = io::Chain<io::Cursor<Vec<u8>>, BufReader<R>>;

impl<R: Read> Members<R> {
    pub(super) fn new(reader: R, checks_eof: bool) -> Self {
        let input = BufReader::with_capacity(1 << 16, reader);
        Self { state: Some(State::Between(input)), checks_eof, last_block: 0 }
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
        while deflated.inflated_bytes.max(deflated.bytes.len()) < size {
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
                return Ok(Some(State::Within(Box::new(Archive(GzDecoder::new(rest), "gzip")))));
            };

            if len < header.len() + TRAILER_BYTES {
                return Err(corrupt());
            }
            let start = deflated.bytes.len();
            deflated.bytes.extend_from_slice(&header);
            deflated.bytes.resize(start + len, 0);
            input.read_exact(&mut deflated.bytes[start + header.len()..]).map_err(|error| {
                let is_cut = error.kind() == io::ErrorKind::UnexpectedEof;
                if is_cut { io::Error::other("the BGZF data is truncated") } else { error }
            })?;
            let inflated =
                deflated.bytes.last_chunk().map_or(0, |size| u32::from_le_bytes(*size)) as usize;
            if inflated > MOST_INFLATED_BYTES {
                return Err(corrupt());
            }
            deflated.members.push((len, inflated));
            deflated.inflated_bytes += inflated;
            self.last_block = inflated;
        }
        Ok(Some(State::Between(input)))
    }
}
