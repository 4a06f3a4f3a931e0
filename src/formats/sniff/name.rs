//! What the name of an input says of its kind.

use std::path::Path;

use crate::formats::kind::Kind;
use crate::io::archive::Compression;
use crate::io::name::extensions;

/// The extension under that of any compression, in lower case.
fn extension(path: &Path) -> Option<String> {
    extensions(path).into_iter().find(|one| Compression::of_extension(one).is_none())
}

pub(crate) fn by_extension(path: &Path) -> Option<Kind> {
    Kind::of_extension(&extension(path)?)
}

/// Whether its name is that of a file of Picard's that starts as SAM does, and holds no reads.
pub(crate) fn borrows_sam_header(path: &Path) -> bool {
    extension(path).is_some_and(|extension| ["dict", "interval_list"].contains(&&*extension))
}

pub(crate) fn is_sheet(path: &Path) -> bool {
    extension(path).is_some_and(|extension| ["csv", "tsv"].contains(&&*extension))
}

/// Whether its name is that of a text whose lines often start with `>` or `@`.
pub(crate) fn is_prose(path: &Path) -> bool {
    const PROSE: &[&str] =
        &["md", "markdown", "rst", "eml", "mbox", "log", "bat", "cmd", "sql", "csv", "tsv"];
    extension(path).is_some_and(|extension| PROSE.contains(&&*extension))
}
