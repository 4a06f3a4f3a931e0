//! Protects a file that looks like an input, but is left unread because the output has its name.
//!
//! It may hold the results of an earlier run, or be data that the user meant to filter in place. So it is
//! replaced only if that loses nothing.

use std::io::{self, Cursor, Read, Write};

use super::reader::Reader;
use super::source::Source;

pub(super) struct Unread {
    /// What the output has yet to repeat.
    pub(super) content: Reader,
    /// Inputs whose names promise the same format as its own, or like it none.
    pub(super) siblings: Vec<Source>,
}

impl Unread {
    /// Whether it starts as results do. That tells nothing if the inputs beside it start that way too.
    pub(super) fn holds_results(&mut self, is_results: impl Fn(&[u8]) -> bool) -> bool {
        /// Longer than a header, and than a usual row.
        const LOOK: usize = 64 << 10;

        let own = self.content.peek(LOOK);
        let starts_alike = |input: &Source| {
            let mut text = Reader::stream(Cursor::new(input.start(LOOK))).decoded(None);
            let start = text.peek(LOOK);
            is_results(start) || header_letters(start).eq(header_letters(own))
        };
        is_results(own) && !self.siblings.iter().any(starts_alike)
    }

    /// Fails unless all of it has been written again.
    pub(super) fn finish(mut self) -> io::Result<()> {
        if matches!(self.content.read(&mut [0]), Ok(0)) { Ok(()) } else { Err(refusal()) }
    }
}

/// Writes what the file holds too, and anything behind its end.
pub(super) struct Repeating<'a>(pub(super) &'a mut Unread, pub(super) &'a mut dyn Write);

impl Write for Repeating<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut earlier = Vec::new();
        self.0
            .content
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

/// What stays of a table's first line under any quotes, delimiter, line end and case.
fn header_letters(start: &[u8]) -> impl Iterator<Item = u8> {
    let line = start.iter().take_while(|byte| !b"\r\n".contains(byte));
    line.filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase)
}

fn refusal() -> io::Error {
    io::Error::other(
        "it looks like one of the inputs in its folder, and would be replaced unread; write \
         outside that folder, or pick the inputs with --glob",
    )
}
