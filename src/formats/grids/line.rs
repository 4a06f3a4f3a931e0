//! What one line of a file of puzzles is.
//!
//! A line that is skipped by mistake would shift every answer after it. So a title must look like
//! words, and whatever looks like cells must be a whole puzzle or a whole row.

use crate::sudoku::grid::{CELLS, cell_value, parse_cell};

/// A field of this many cells is a damaged puzzle, and no date, rating or other part of a title.
const LEAST_DAMAGED: usize = 15;
/// Before a sound puzzle it takes more, as that may be a hash of up to 64 digits.
const LEAST_DAMAGED_BEFORE_PUZZLE: usize = 65;

pub(super) enum Line {
    /// An empty line or a rule.
    Gap,
    Comment,
    Title,
    Row([u8; 9]),
    Puzzle([u8; CELLS]),
    /// A grid without a blank, which in a table may be the solution of a missing puzzle.
    Full([u8; CELLS]),
}

/// The error says what is wrong with the line.
#[inline]
pub(super) fn classify(line: &[u8]) -> Result<Line, String> {
    if let [b'#', ..] | [b'/', b'/', ..] = line.trim_ascii_start() {
        let cause = "'#' is no blank; write blanks as 0 or '.'";
        return if has_hash_blanks(line) { Err(cause.to_owned()) } else { Ok(Line::Comment) };
    }
    match first_puzzle(line) {
        Some((_, rest)) if holds_puzzle(rest) => {
            Err("there are two puzzles here; give each a line of its own".to_owned())
        }
        Some((cells, _)) => Ok(Line::Puzzle(cells)),
        None => classify_text(&String::from_utf8_lossy(line)),
    }
}

/// The fields that are whole grids.
pub(super) fn grids(line: &[u8]) -> impl Iterator<Item = [u8; CELLS]> {
    line.split(|&byte| is_separator(byte)).filter_map(grid)
}

/// Whether the fields are 0, 1, 2 and so on, as over a table with a column for each cell.
pub(super) fn numbers_columns(line: &str) -> bool {
    let numbers = || fields(line).map(|field| field.parse().ok());
    [0..CELLS, 1..CELLS + 1].into_iter().any(|columns| numbers().eq(columns.map(Some)))
}

/// Ctrl-Z ends the files of DOS.
fn is_separator(byte: u8) -> bool {
    matches!(
        byte,
        b' ' | b'\t'..=b'\r' | 0x1a | b',' | b';' | b':' | b'|' | b'!' | b'/' | b'=' | b'+'
    ) || matches!(byte, b'"' | b'\'' | b'`' | b'[' | b']' | b'(' | b')' | b'{' | b'}')
}

fn is_wide_separator(char: char) -> bool {
    char.is_whitespace() || matches!(char, '\u{2500}'..='\u{257f}' | '\u{feff}')
}

pub(super) fn fields(line: &str) -> impl Iterator<Item = &str> {
    line.split(|char| u8::try_from(char).is_ok_and(is_separator)).filter(|field| !field.is_empty())
}

fn is_cell(byte: u8) -> bool {
    cell_value(byte) <= 9
}

#[inline(always)]
fn grid(field: &[u8]) -> Option<[u8; CELLS]> {
    let mut cells = <[u8; CELLS]>::try_from(field).ok()?;
    cells.iter_mut().for_each(|cell| *cell = cell_value(*cell));
    (cells.iter().fold(0, |most, &cell| cell.max(most)) <= 9).then_some(cells)
}

/// Whether a field looks like a puzzle, whole or not.
fn resembles_grid(field: &[u8], least: usize) -> bool {
    let count = |is_counted: fn(u8) -> bool| field.iter().filter(|&&byte| is_counted(byte)).count();
    let digits = || count(|byte| byte.is_ascii_digit());
    match field.len() {
        CELLS => true,
        70..=90 if digits() >= 10 => true,
        len => len >= least && 10 * count(is_cell) >= 9 * len && digits() > 0,
    }
}

/// The first field that is a grid with a blank, unless a damaged one comes before it, and what
/// follows it.
#[inline(always)]
fn first_puzzle(mut rest: &[u8]) -> Option<([u8; CELLS], &[u8])> {
    loop {
        let (head, tail) = rest.split_at_checked(CELLS)?;
        let len = match grid(head).filter(|_| tail.first().is_none_or(|&byte| is_separator(byte))) {
            Some(cells) if cells.iter().fold(false, |any, &cell| any | (cell == 0)) => {
                return Some((cells, tail));
            }
            Some(_) => CELLS,
            None => (rest.iter().position(|&byte| is_separator(byte)))
                .filter(|&len| !resembles_grid(&rest[..len], LEAST_DAMAGED_BEFORE_PUZZLE))?,
        };
        rest = rest.get(len + 1..)?;
    }
}

/// Whether some field looks like a puzzle, whole or not, and with whatever mark for its blanks.
#[inline(always)]
fn holds_puzzle(fields: &[u8]) -> bool {
    let is_clue = |byte: &u8| matches!(byte, b'1'..=b'9');
    let is_puzzle = |field: &[u8]| {
        let mut blanks = field.iter().filter(|byte| !is_clue(byte));
        field.len() >= LEAST_DAMAGED_BEFORE_PUZZLE
            && blanks.next().is_some_and(|&mark| blanks.all(|&byte| byte == mark || is_cell(byte)))
    };
    // A solution is ruled out at the speed of vectors.
    fields.iter().fold(0, |others, byte| others + usize::from(!is_clue(byte))) > 1
        && fields.len() >= LEAST_DAMAGED_BEFORE_PUZZLE
        && (fields.split(|&byte| is_separator(byte)))
            .take_while(|field| !matches!(field, [b'#'] | [b'/', b'/', ..]))
            .any(is_puzzle)
}

/// Whether what starts like a comment is a puzzle or a row with `#` for its blanks.
fn has_hash_blanks(line: &[u8]) -> bool {
    let fields = || line.split(|&byte| is_separator(byte)).filter(|field| !field.is_empty());
    let (first, all) =
        (fields().next().unwrap_or_default(), Vec::from_iter(fields().flatten().copied()));
    let are_cells = |cells: &[u8]| {
        let blanks = cells.iter().filter(|&&cell| cell == b'#').count();
        let clues = cells.iter().filter(|cell| matches!(cell, b'1'..=b'9')).count();
        blanks + clues == cells.len() && clues > 0 && (blanks > 1 || first.len() == CELLS)
    };
    (first.len() >= LEAST_DAMAGED_BEFORE_PUZZLE && are_cells(first))
        || ([9, CELLS].contains(&all.len()) && are_cells(&all))
}

fn classify_text(line: &str) -> Result<Line, String> {
    if line.contains(|char: char| !char.is_ascii() && is_wide_separator(char)) {
        return classify(line.replace(is_wide_separator, " ").as_bytes());
    }
    let fields: Vec<&str> = fields(line).collect();
    if fields.iter().any(|field| field.contains(|char: char| char.is_ascii_control())) {
        return Err("a control character shows that this is no text".to_owned());
    }
    if fields.is_empty() || is_rule(line) {
        return Ok(Line::Gap);
    }
    let grids = fields.iter().filter(|field| resembles_grid(field.as_bytes(), LEAST_DAMAGED));
    if let Some(Line::Puzzle(cells)) =
        grids.rev().try_fold(None, |_, &field| cells_of(&[field]).map(Some))?
    {
        return Ok(Line::Full(cells));
    }
    if is_title(&fields) {
        return Ok(Line::Title);
    }

    // Tables of numbers are often saved with a decimal point.
    let whole =
        fields.iter().map(|field| field.strip_suffix(".0").filter(|digit| digit.len() == 1));
    let has_empty_cell = [",,", ";;", "\t\t"].iter().any(|pair| line.contains(pair));
    let advice = if has_empty_cell { "; write an empty cell as 0" } else { "" };
    cells_of(whole.collect::<Option<Vec<_>>>().as_ref().unwrap_or(&fields))
        .map_err(|cause| cause + advice)
}

/// A title has a word, and beside it less than a row of lone cells, or than a band of any.
fn is_title(fields: &[&str]) -> bool {
    let is_cells =
        |field: &&&str| field.bytes().all(|byte| is_cell(byte) && !b"*_".contains(&byte));
    let lengths = || fields.iter().filter(is_cells).map(|field| field.len());
    let is_letters =
        |field: &&str| !field.contains(char::is_numeric) && !field.bytes().any(is_cell);
    (fields.iter().any(|field| is_word(field)) || fields.iter().all(is_letters))
        && lengths().filter(|&len| len == 1).count() < 9
        && lengths().sum::<usize>() < 3 * 9
}

/// Stars and underscores make a rule too, unless there are as many as in a row or a grid.
fn is_rule(line: &str) -> bool {
    let blanks = line.bytes().filter(|&byte| is_cell(byte)).count();
    let is_banner = || !line.contains('.') && blanks != 9 && blanks != CELLS;
    !line.contains(char::is_alphanumeric) && (line.contains(['-', '=']) || is_banner())
}

/// Digits may start or end a word. Among its letters, they make it a row with the wrong blanks.
fn is_word(field: &str) -> bool {
    let is_letter = |char: char| {
        (char.is_alphabetic() || char == char::REPLACEMENT_CHARACTER) && !"xX".contains(char)
    };
    let stem = field.trim_matches(char::is_numeric);
    let letters = stem.matches(is_letter).count();
    !stem.contains(char::is_numeric)
        && (letters > 1 || field.len() > 1 && field.starts_with(is_letter))
}

fn cells_of(fields: &[&str]) -> Result<Line, String> {
    let cells: Vec<u8> =
        fields.iter().flat_map(|field| field.chars()).map(parse_cell).collect::<Result<_, _>>()?;
    (cells[..].try_into().map(Line::Puzzle).or_else(|_| cells[..].try_into().map(Line::Row)))
        .map_err(|_| format!("a puzzle has 81 cells and a row has 9, but here are {}", cells.len()))
}
