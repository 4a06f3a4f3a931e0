//! Notes on standard error.

use std::io::{self, Write};

pub(super) fn note(words: &str) {
    _ = writeln!(io::stderr(), "lanework: note: {words}");
}
