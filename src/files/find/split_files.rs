//! The files of a split, and which of them a record goes to.
//!
//! The search writes its records as it would to one output, but each in a *frame* that names its file.

use std::collections::HashMap;

use super::patterns::Loaded;
use super::summary::Summary;
use crate::{Error, Result};

const UNMATCHED: &str = "unmatched";
const AMBIGUOUS: &str = "ambiguous";
/// A file's name may have 255 bytes, of which a mate and the extensions take some.
const MOST_NAME_BYTES: usize = 230;

/// The number of the file, and the bytes of the record that follows.
pub(super) type Frame = [usize; 2];

/// Appends what `encode` does, behind its frame.
pub(super) fn frame(
    out: &mut Vec<u8>,
    file: usize,
    encode: impl FnOnce(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let start = out.len();
    out.extend([0; size_of::<Frame>()]);
    encode(out).inspect_err(|_| out.truncate(start))?;
    let frame: Frame = [file, out.len() - start - size_of::<Frame>()];
    out[start..][..size_of::<Frame>()].copy_from_slice(bytemuck::bytes_of(&frame));
    Ok(())
}

/// The names of the files.
pub(super) struct SplitFiles {
    /// For each pattern that is the first of its name, the place of that name.
    places: Vec<usize>,
    pub(super) names: Vec<String>,
    /// The files for each name.
    pub(super) mates: usize,
}

impl SplitFiles {
    /// Refuses the names that are no files, or that some file systems take for one.
    pub(super) fn new(patterns: &Loaded<'_>, is_paired: bool) -> Result<Self> {
        let mut known = HashMap::from([UNMATCHED, AMBIGUOUS].map(|name| (name.to_owned(), None)));
        let (mut places, mut names) = (Vec::new(), Vec::new());
        for (pattern, &first) in patterns.first_with_name.iter().enumerate() {
            places.push(names.len());
            if first as usize != pattern {
                continue;
            }
            let refusal = |why: &str| {
                Error::invalid(format!("{} cannot name a file: {why}", patterns.describe(pattern)))
            };
            let name =
                str::from_utf8(patterns.name(pattern)).map_err(|_| refusal("it is not UTF-8"))?;
            if let Some(odd) = name.chars().find(|&char| char.is_control() || "/\\:".contains(char))
            {
                return Err(refusal(&format!("it holds '{}'", odd.escape_default())));
            }
            if name.starts_with('.') || name.len() > MOST_NAME_BYTES {
                return Err(refusal(&format!(
                    "it starts with a dot, or is longer than {MOST_NAME_BYTES} bytes"
                )));
            }
            if let Some(other) = known.insert(name.to_lowercase(), Some(pattern)) {
                let other = other.map_or("the reads that have no name".to_owned(), |other| {
                    patterns.describe(other)
                });
                return Err(refusal(&format!("it would share that with {other}")));
            }
            names.push(name.to_owned());
        }
        names.extend([AMBIGUOUS, UNMATCHED].map(str::to_owned));
        Ok(Self { places, names, mates: 1 + usize::from(is_paired) })
    }

    /// For a read with this summary, if it has hits enough.
    pub(super) fn file_of(&self, summary: Option<Summary>, mate: usize) -> usize {
        let place = match summary {
            None => self.names.len() - 1,
            Some(summary) if summary.is_ambiguous() => self.names.len() - 2,
            Some(summary) => self.places[summary.name as usize],
        };
        place * self.mates + mate
    }
}
