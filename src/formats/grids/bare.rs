//! The lines of a block that are whole puzzles, which mean the same whatever precedes them.

use std::ops::Range;

use memchr::{memchr, memchr_iter};

use super::line::{Line, classify};
use crate::io::block::Block;
use crate::sudoku::grid::CELLS;

#[derive(Default)]
pub(super) struct ParsedBlock {
    pub(super) block: Block,
    /// The puzzles that directly follow one on the block's first whole line, and their bytes.
    pub(super) puzzles: Vec<[u8; CELLS]>,
    pub(super) bytes: Range<usize>,
}

impl AsMut<Block> for ParsedBlock {
    fn as_mut(&mut self) -> &mut Block {
        &mut self.block
    }
}

impl ParsedBlock {
    pub(super) fn parse(&mut self) {
        let text = self.block.bytes();
        let mut ends = memchr_iter(b'\n', text).map(|feed| feed + 1);
        let mut start = ends.next().unwrap_or(0);
        let mut puzzles = ends.map_while(|end| {
            let line = &text[std::mem::replace(&mut start, end)..end - 1];
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            match classify(line) {
                Ok(Line::Puzzle(cells)) if memchr(b'\r', line).is_none() => Some((cells, end)),
                _ => None,
            }
        });
        self.puzzles.clear();
        let first_end = puzzles.next().map(|(_, end)| end);
        self.bytes = first_end.map_or(0..0, |end| end..end);
        for (cells, end) in first_end.and(Some(puzzles)).into_iter().flatten() {
            self.puzzles.push(cells);
            self.bytes.end = end;
        }
    }
}
