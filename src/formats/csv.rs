//! What the readers of tables share.

use csv_core::{Reader, ReaderBuilder};

use super::fault::Fault;

/// The rows that may precede the values.
pub(super) const MOST_TITLE_ROWS: usize = 50;

pub(super) const STRAY_QUOTE: &str =
    "a stray quote on an earlier line takes in the rows up to here";
pub(super) const UNCLOSED_QUOTE: &str = "a quote is never closed";

/// How a column's name may match the one that is wanted, the surer way first.
pub(super) const NAME_RULES: [fn(&str, &str) -> bool; 2] =
    [|name, wanted| name == wanted, |name, wanted| name.to_lowercase() == wanted.to_lowercase()];

/// What the quotes in a row of TSV enclose. TSV is often written without quoting, and two stray quotes in it
/// would take in the cells or the rows between them.
#[derive(Clone, Copy, Default)]
pub(super) struct Enclosed {
    tab: bool,
    line_break: bool,
    /// Whether one cell has both.
    both: bool,
}

impl Enclosed {
    pub(super) fn add(&mut self, tab: bool, line_break: bool) {
        self.tab |= tab;
        self.line_break |= line_break;
        self.both |= tab && line_break;
    }

    /// Refuses a row of so many cells if two stray quotes would explain it.
    pub(super) fn check(self, cells: usize, width: usize) -> Result<(), Fault> {
        let held = match self {
            Self { both: true, .. } => "a line break and a tab",
            Self { line_break: true, .. } if width == 1 => "a line break",
            Self { tab: true, .. } if cells < width => "a tab that its row lacks",
            _ => return Ok(()),
        };
        Err(format!(
            "a stray quote seems to take in {held}; if the quoted cell is meant so, save the table as CSV"
        ))
    }
}

pub(super) fn reader(delimiter: Option<u8>) -> Box<Reader> {
    // No UTF-8 has this byte.
    let mut reader = Box::new(ReaderBuilder::new().delimiter(delimiter.unwrap_or(0xff)).build());
    // Or it would look for a byte-order mark, in the first block alone.
    reader.read_field(b"\n", &mut [0]);
    reader
}
