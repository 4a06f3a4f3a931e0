//! The lines around those that a search selects, laid out as `grep -n` does.

use memchr::{memchr_iter, memrchr_iter};

use crate::Result;
use crate::formats::pipeline::RowWriter;
use crate::formats::rows::Rows;

/// What each group of lines starts with. The output's first is dropped, since no thread knows that it has it.
pub(super) const SEPARATOR: &[u8] = b"--\n";

#[derive(Clone, Default)]
pub(super) struct Context {
    pub(super) before: usize,
    pub(super) after: u64,
    /// The number of the last line that was selected.
    pub(super) last: Option<u64>,
    /// The lines before the text in hand, as many as may be wanted.
    pub(super) earlier: Vec<u8>,
}

/// The last so many of some whole lines, or all of them.
pub(super) fn last_lines(text: &[u8], count: usize) -> &[u8] {
    &text[memrchr_iter(b'\n', text).nth(count).map_or(0, |feed| feed + 1)..]
}

impl Context {
    /// Whether this line follows the last selected one closely enough.
    pub(super) fn trails(&self, line: u64) -> bool {
        self.last.is_some_and(|last| line - last <= self.after)
    }

    /// Notes that a line is selected. Says how many lines must be written before it, and whether those start a group.
    pub(super) fn select(&mut self, line: u64) -> (usize, bool) {
        let written = self.last.replace(line).map(|last| last.saturating_add(self.after));
        let unwritten = (line - 1).saturating_sub(written.unwrap_or(0));
        (
            unwritten.min(self.before as u64) as usize,
            written.is_none() || unwritten > self.before as u64,
        )
    }

    /// The last so many of the earlier lines and those of `text`.
    pub(super) fn lines<'a>(
        &'a self,
        text: &'a [u8],
        count: usize,
    ) -> impl Iterator<Item = &'a [u8]> {
        let own = last_lines(text, count);
        let earlier = last_lines(&self.earlier, count - memchr_iter(b'\n', own).count());
        [earlier, own].into_iter().flat_map(|lines| lines.split_inclusive(|&byte| byte == b'\n'))
    }

    /// Makes some whole lines part of the earlier ones.
    pub(super) fn pass(&mut self, text: &[u8]) {
        self.earlier.extend_from_slice(last_lines(text, self.before));
        self.earlier.drain(..self.earlier.len() - last_lines(&self.earlier, self.before).len());
    }
}

/// Passes lines on, but for the first separator.
pub(super) struct WithoutFirstSeparator<'a> {
    pub(super) output: &'a mut dyn RowWriter,
    pub(super) has_begun: bool,
}

impl RowWriter for WithoutFirstSeparator<'_> {
    fn write(&mut self, rows: &mut Rows) -> Result<()> {
        if !rows.text.is_empty() && !std::mem::replace(&mut self.has_begun, true) {
            rows.text.drain(..SEPARATOR.len());
        }
        self.output.write(rows)
    }

    fn flush(&mut self) -> Result<()> {
        self.output.flush()
    }

    fn compresses(&self) -> bool {
        self.output.compresses()
    }
}
