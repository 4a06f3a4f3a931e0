//! A hit with what stands around it, as the cell of a table.

use crate::formats::rows::{Encoder, Style};
use crate::io::escape::escape;

/// The columns of a terminal that the text on either side of a hit takes.
const SIDE_COLUMNS: usize = 16;
/// The bytes on either side that are enough for that.
pub(super) const SIDE_BYTES: usize = 4 * SIDE_COLUMNS;

/// The hit, set off, between as much of its line or record as fits.
pub(super) fn snippet(encoder: &Encoder, letters: &[u8], hit: std::ops::Range<usize>) -> Vec<u8> {
    let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let before = letters[hit.start.saturating_sub(SIDE_BYTES)..hit.start].rsplit(is_break).next();
    let after = letters[hit.end..letters.len().min(hit.end + SIDE_BYTES)].split(is_break).next();
    let (before, after) = (shown(before.unwrap_or_default()), shown(after.unwrap_or_default()));
    let (before, width) = fitting(before.into_iter().rev());

    let mut cell = vec![b' '; SIDE_COLUMNS - width];
    cell.extend(before.into_iter().rev().flatten());
    let (open, close): (&[u8], &[u8]) = if encoder.colour { (b"", b"") } else { (b"[", b"]") };
    encoder.styled(&mut cell, Style::HIT, &[open, &letters[hit], close].concat());
    cell.extend(fitting(after.into_iter()).0.into_iter().flatten());
    cell
}

/// Each character or invalid byte, escaped.
fn shown(text: &[u8]) -> Vec<Vec<u8>> {
    let units = text.utf8_chunks().flat_map(|stretch| {
        let chars = stretch.valid().split_inclusive(|_| true).map(str::as_bytes);
        chars.chain(stretch.invalid().chunks(1))
    });
    let escaped = |unit| {
        let mut shown = Vec::new();
        escape(&mut shown, unit);
        shown
    };
    units.map(escaped).collect()
}

/// The first units that fit beside a hit, and their width.
fn fitting(units: impl Iterator<Item = Vec<u8>>) -> (Vec<Vec<u8>>, usize) {
    let (mut kept, mut width) = (Vec::new(), 0);
    for unit in units {
        let wider = width + console::measure_text_width(&String::from_utf8_lossy(&unit));
        if wider > SIDE_COLUMNS {
            break;
        }
        width = wider;
        kept.push(unit);
    }
    (kept, width)
}
