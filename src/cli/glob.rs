//! Notices `-o *.log`, which the shell has turned into an output and the inputs behind it.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, ensure};

/// Refuses to replace a file that is followed at once by others of its folder and extension, and
/// that sorts before them. An output of the user's own choice seldom does all that.
pub(super) fn check_not_head(output: &Path, words: &[OsString]) -> Result<()> {
    let behind = words.iter().map(Path::new).skip_while(|word| word.as_os_str() != output).skip(1);
    let is_alike = |word: &&Path| {
        word.is_file() && word.parent() == output.parent() && extensions(word) == extensions(output)
    };
    let siblings = Vec::from_iter(behind.take_while(is_alike));
    // The shell sorts by bytes, or in most locales by letters and digits alone.
    let is_first = siblings.iter().all(|other| output.as_os_str() < other.as_os_str())
        || siblings.iter().all(|other| letters(output) <= letters(other));
    ensure!(
        siblings.is_empty() || !is_first || !output.is_file() || siblings.contains(&output),
        "'{}' would be replaced, but looks like the first input of a glob; --force replaces it",
        output.to_string_lossy().escape_debug()
    );
    Ok(())
}

/// The last extension and, under that of a compression, the one before, unless it is a number.
fn extensions(path: &Path) -> Vec<String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let all = Vec::from_iter(name.split('.').skip(1));
    let is_packed = matches!(all.last(), Some(&("gz" | "bgz" | "zst" | "xz" | "bz2")));
    let own = all.into_iter().rev().take(1 + usize::from(is_packed));
    own.filter(|part| part.contains(char::is_alphabetic)).map(str::to_owned).collect()
}

fn letters(path: &Path) -> String {
    path.to_string_lossy().to_lowercase().replace(|char: char| !char.is_alphanumeric(), "")
}
