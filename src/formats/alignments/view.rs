//! An alignment for people: the target over the query, in blocks that fit a terminal.
//!
//! ```text
//! kit vs sit: distance 3, target 0-6 of 6
//!
//! target  0  kitten-  6
//!             ||| |
//! query   0  sitting  7
//! ```

use std::io::Write;

use super::Aligned;
use crate::align::Operation;
use crate::formats::rows::{Encoder, Style};
use crate::io::escape::printable;

/// With the labels and positions in a long sequence, a block stays within 80 cells.
const BLOCK_WIDTH: usize = 50;

pub(crate) fn blocks(pair: &Aligned<'_>, encoder: &Encoder, out: &mut Vec<u8>) {
    let Aligned { alignment, target, query, .. } = *pair;
    let (start, end, length) = (alignment.start(), alignment.end(), pair.length(target));
    let title = format!("{} vs {}", printable(&target.name), printable(&query.name));
    encoder.painted(out, Style::HEADER, title.as_bytes());
    let strand = if pair.is_reversed() { ", query's minus strand" } else { "" };
    let span = format!("target {start}-{end} of {length}");
    _ = match alignment.score() {
        Some(score) => {
            let (start, end, length) =
                (alignment.query_start(), alignment.query_end(), pair.length(query));
            writeln!(out, ": score {score}, {span}, query {start}-{end} of {length}{strand}\n")
        }
        None => writeln!(out, ": distance {}, {span}{strand}\n", alignment.distance()),
    };

    let aligned_query = pair.aligned_query();
    let mut sides = [pair.letters(target.letters), pair.letters(&aligned_query)];
    let mut positions = [start, alignment.clips()[0]];
    for (side, skipped) in sides.iter_mut().zip(positions) {
        side.take(skipped as usize).for_each(drop);
    }
    let digits = end.max(pair.length(query)).to_string().len();
    let mut columns = alignment
        .operations()
        .flat_map(|(operation, len)| (0..len).map(move |_| operation))
        .peekable();
    while columns.peek().is_some() {
        let (starts, mut lines, mut marks) = (positions, [Vec::new(), Vec::new()], String::new());
        while let Some(operation) = columns.next_if(|_| marks.len() < BLOCK_WIDTH) {
            let is_gap = [operation == Operation::Insertion, operation == Operation::Deletion];
            let letters = [0, 1].map(|side| {
                (!is_gap[side]).then(|| sides[side].next()).flatten().map_or("-".into(), shown)
            });
            let width = letters
                .iter()
                .map(|letter| console::measure_text_width(letter))
                .fold(1, usize::max);
            for (side, letter) in letters.iter().enumerate() {
                let cell = console::pad_str(letter, width, console::Alignment::Left, None);
                match operation {
                    Operation::Match => lines[side].extend(cell.as_bytes()),
                    _ => encoder.painted(&mut lines[side], Style::HIT, cell.as_bytes()),
                }
                positions[side] += u64::from(!is_gap[side]);
            }
            marks += &format!("{:width$}", if operation == Operation::Match { "|" } else { "" });
        }
        let line = |out: &mut Vec<u8>, label: &str, side: usize| {
            _ = write!(out, "{label:6}  {:digits$}  ", starts[side]);
            out.extend(&lines[side]);
            _ = writeln!(out, "  {}", positions[side]);
        };
        line(out, "target", 0);
        _ = writeln!(out, "{}", format!("{:6}  {:digits$}  {marks}", "", "").trim_end());
        line(out, "query", 1);
        out.push(b'\n');
    }
}

/// A mark that takes no room of its own is shown on a dotted circle.
fn shown(letter: &[u8]) -> String {
    let letter = printable(letter);
    if console::measure_text_width(&letter) == 0 { format!("\u{25cc}{letter}") } else { letter }
}
