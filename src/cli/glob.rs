//! Notices `-o *.log`, which the shell has turned into an output and the inputs behind it.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::files::Format;

/// Refuses to replace a file that is followed at once by others of its folder and extension, and
/// that sorts before them. An output of the user's own choice seldom does all that.
pub(super) fn check_not_head(output: &Path, words: &[OsString]) -> Result<()> {
    let is_alike = |word: &&Path| {
        word.is_file() && word.parent() == output.parent() && is_of_one_glob(output, word)
    };
    let is_head = |at: usize| {
        let siblings = Vec::from_iter(words[at + 1..].iter().map(Path::new).take_while(is_alike));
        // The shell sorts by bytes, or in most locales by letters and digits alone.
        let is_first = siblings.iter().all(|other| output.as_os_str() < other.as_os_str())
            || siblings.iter().all(|other| letters(output) <= letters(other));
        is_first && !siblings.is_empty() && !siblings.contains(&output)
    };
    ensure!(
        !output.is_file() || !(0..words.len()).any(|at| words[at] == output && is_head(at)),
        "'{}' would be replaced, but looks like the first input of a glob; --force replaces it",
        output.to_string_lossy().escape_debug()
    );
    Ok(())
}

/// As for `*.log`, `*.gz` or `app.log*`. Packed rows, such as `hits.tsv.gz`, need their own kind.
fn is_of_one_glob(output: &Path, other: &Path) -> bool {
    let [own, others] = [output, other].map(extensions);
    let holds_rows = own.get(1).is_some_and(|inner| inner.parse::<Format>().is_ok());
    let is_rotated =
        other.as_os_str().as_encoded_bytes().starts_with(output.as_os_str().as_encoded_bytes());
    is_rotated || own.first() == others.first() && (!holds_rows || own.get(1) == others.get(1))
}

/// From the last one on, but for numbers.
fn extensions(path: &Path) -> Vec<String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let all = name.split_once('.').into_iter().flat_map(|(_, all)| all.rsplit('.'));
    all.filter(|part| part.contains(char::is_alphabetic)).map(str::to_owned).collect()
}

fn letters(path: &Path) -> String {
    path.to_string_lossy().to_lowercase().replace(|char: char| !char.is_alphanumeric(), "")
}
