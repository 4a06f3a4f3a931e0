//! What the readers of tables share.

use csv_core::{Reader, ReaderBuilder};

/// The rows that may precede the values.
pub(super) const MOST_TITLE_ROWS: usize = 50;

pub(super) const STRAY_QUOTE: &str =
    "a stray quote on an earlier line takes in the rows up to here";
pub(super) const UNCLOSED_QUOTE: &str = "a quote is never closed";

/// How a column's name may match the one that is wanted, the surer way first.
pub(super) const NAME_RULES: [fn(&str, &str) -> bool; 2] =
    [|name, wanted| name == wanted, |name, wanted| name.to_lowercase() == wanted.to_lowercase()];

pub(super) fn reader(delimiter: Option<u8>) -> Box<Reader> {
    // No UTF-8 has this byte.
    let mut reader = Box::new(ReaderBuilder::new().delimiter(delimiter.unwrap_or(0xff)).build());
    // Or it would look for a byte-order mark, in the first block alone.
    reader.read_field(b"\n", &mut [0]);
    reader
}
