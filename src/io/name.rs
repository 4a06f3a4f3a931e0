//! What a path says: its compression, the extension under that, and which file it is.

use std::path::{Path, PathBuf};

use super::archive::Compression;

/// Its extensions in lower case, from the last one on.
pub(crate) fn extensions(path: &Path) -> Vec<String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let all = name.split_once('.').into_iter().flat_map(|(_, all)| all.rsplit('.'));
    all.map(str::to_owned).collect()
}

/// The compression that an output's name asks for, and the extension under that. BAM is
/// always in BGZF.
pub(crate) fn promises(path: &Path) -> (Option<Compression>, String) {
    let mut extensions = extensions(path).into_iter().peekable();
    let compression = extensions.peek().and_then(|last| Compression::of_extension(last));
    let extension = extensions.nth(compression.is_some().into()).unwrap_or_default();
    (compression.or((extension == "bam").then_some(Compression::Gzip)), extension)
}

/// The one name of a file that need not exist yet.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    let in_folder = || {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}
