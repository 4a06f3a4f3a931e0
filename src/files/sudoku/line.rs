//! What one line of a file of puzzles is.
//!
//! A line that is skipped by mistake would shift every answer after it. So a title must look like
//! words, and whatever looks like cells must be a whole puzzle or a whole row.

use crate::sudoku::grid::{CELLS, cell_value, parse_cell};

/// A field of this many cells is a damaged puzzle, and no date, rating or other part of a title.
const LEAST_DAMAGED: usize = 20;
/// Before a sound puzzle it takes more, as that may be a hash of up to 64 digits.
const LEAST_DAMAGED_BEFORE_PUZZLE: usize = 65;

pub(super) enum Line {
    /// An empty line, a comment or a rule.
    Gap,
    Title,
    Row([u8; 9]),
    Puzzle([u8; CELLS]),
    /// A full grid behind other fields, which is a solution if its puzzle is missing.
    LateSolution([u8; CELLS]),
}

/// The error says what is wrong with the line.
#[inline]
pub(super) fn classify(line: &[u8]) -> Result<Line, String> {
    if let [] | [b'#', ..] | [b'/', b'/', ..] = line.trim_ascii_start() {
        return Ok(Line::Gap);
    }
    match first_puzzle(line) {
        Some(cells) => Ok(Line::Puzzle(cells)),
        None => classify_text(&String::from_utf8_lossy(line)),
    }
}

/// The fields that are whole grids.
pub(super) fn grids(line: &[u8]) -> usize {
    line.split(|&byte| is_separator(byte)).filter_map(grid).count()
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

fn fields(line: &str) -> impl Iterator<Item = &str> {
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
    let is_mostly_cells = || {
        let cells = field.iter().filter(|&&byte| is_cell(byte)).count();
        10 * cells >= 9 * field.len() && field.iter().any(u8::is_ascii_digit)
    };
    field.len() == CELLS || field.len() >= least && is_mostly_cells()
}

/// The first field that is a grid with a blank, unless a damaged one comes before it.
#[inline(always)]
fn first_puzzle(mut rest: &[u8]) -> Option<[u8; CELLS]> {
    loop {
        let (head, tail) = rest.split_at_checked(CELLS)?;
        let len = match grid(head).filter(|_| tail.first().is_none_or(|&byte| is_separator(byte))) {
            Some(cells) if cells.iter().fold(false, |any, &cell| any | (cell == 0)) => {
                return Some(cells);
            }
            Some(_) => CELLS,
            None => (rest.iter().position(|&byte| is_separator(byte)))
                .filter(|&len| !resembles_grid(&rest[..len], LEAST_DAMAGED_BEFORE_PUZZLE))?,
        };
        rest = rest.get(len + 1..)?;
    }
}

fn classify_text(line: &str) -> Result<Line, String> {
    if line.contains(|char: char| !char.is_ascii() && is_wide_separator(char)) {
        return classify(line.replace(is_wide_separator, " ").as_bytes());
    }
    let fields: Vec<&str> = fields(line).collect();
    if fields.first().is_none_or(|field| field.starts_with('#')) || is_rule(line) {
        return Ok(Line::Gap);
    }
    if let Some(at) =
        fields.iter().position(|field| resembles_grid(field.as_bytes(), LEAST_DAMAGED))
    {
        let is_late = !line.trim_start_matches([' ', '"']).starts_with(fields[at]);
        return match cells_of(&fields[at..=at])? {
            Line::Puzzle(cells) if is_late => Ok(Line::LateSolution(cells)),
            whole => Ok(whole),
        };
    }
    let lone_cells =
        fields.iter().filter(|field| matches!(field.as_bytes(), &[byte] if is_cell(byte)));
    let cells =
        fields.iter().filter(|field| field.bytes().all(is_cell)).flat_map(|field| field.bytes());
    let is_titled = fields.iter().any(|field| is_word(field)) || !line.bytes().any(is_cell);
    if is_titled
        && lone_cells.count() < 9
        && cells.filter(|byte| !b"*_".contains(byte)).count() < 3 * 9
    {
        return Ok(Line::Title);
    }
    // Tables of numbers are often saved with a decimal point.
    let whole: Option<Vec<&str>> = fields
        .iter()
        .map(|field| field.strip_suffix(".0").filter(|digit| digit.len() == 1))
        .collect();
    let advice =
        if line.contains(",,") || line.contains(";;") { "; write an empty cell as 0" } else { "" };
    cells_of(&whole.unwrap_or(fields)).map_err(|cause| cause + advice)
}

/// Stars and underscores are blanks too, where there are as many as in a row or a grid.
fn is_rule(line: &str) -> bool {
    let blanks = line.bytes().filter(|&byte| is_cell(byte)).count();
    let is_banner = || !line.contains('.') && blanks != 9 && blanks != CELLS;
    !line.contains(char::is_alphanumeric) && (line.contains(['-', '=']) || is_banner())
}

fn is_word(field: &str) -> bool {
    let is_letter = |char: char| {
        (char.is_alphabetic() || char == char::REPLACEMENT_CHARACTER) && !"xX".contains(char)
    };
    let mut pairs = field.chars().zip(field.chars().skip(1)).enumerate();
    pairs.any(|(at, (first, second))| is_letter(first) && (at == 0 || is_letter(second)))
}

fn cells_of(fields: &[&str]) -> Result<Line, String> {
    let cells: Vec<u8> =
        fields.iter().flat_map(|field| field.chars()).map(parse_cell).collect::<Result<_, _>>()?;
    (cells[..].try_into().map(Line::Puzzle).or_else(|_| cells[..].try_into().map(Line::Row)))
        .map_err(|_| format!("a puzzle has 81 cells and a row has 9, but here are {}", cells.len()))
}
