//! Where an input comes from.

use std::fs::{self, File};
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use same_file::Handle;

use super::escape::printable;
use super::reader::Reader;
use crate::{Error, Result};

/// One input of a job.
///
/// ```
/// use lanework::files::{Inputs, Source};
///
/// let inputs = Inputs::new([Source::path("a.fa.gz"), Source::stdin(), Source::bytes(">b\nAC")]);
/// ```
#[derive(Clone, Debug)]
pub struct Source(Location);

#[derive(Clone, Debug)]
enum Location {
    Path(PathBuf),
    Stdin,
    Bytes(Arc<[u8]>),
}

impl Source {
    /// A file, a named pipe or a device.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self(Location::Path(path.into()))
    }

    /// Standard input, which is called `-` in results.
    pub fn stdin() -> Self {
        Self(Location::Stdin)
    }

    /// The contents of a file, given directly. It is called `-` in results.
    pub fn bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self(Location::Bytes(bytes.into().into()))
    }

    pub(crate) fn as_path(&self) -> Option<&Path> {
        match &self.0 {
            Location::Path(path) => Some(path),
            _ => None,
        }
    }

    /// Whether it reads this regular file.
    pub(super) fn reads(&self, file: &Handle) -> bool {
        let own = match &self.0 {
            Location::Path(own) if own.is_file() => Handle::from_path(own),
            Location::Stdin => Handle::stdin(),
            _ => return false,
        };
        own.is_ok_and(|own| own == *file)
    }

    /// Its name in results.
    pub(crate) fn label(&self) -> &[u8] {
        self.as_path().map_or(b"-", |path| path.as_os_str().as_encoded_bytes())
    }

    /// Its name in messages.
    pub(crate) fn name(&self) -> String {
        match &self.0 {
            Location::Path(_) => printable(self.label()),
            Location::Stdin => "standard input".to_owned(),
            Location::Bytes(_) => "inline text".to_owned(),
        }
    }

    /// The error for a read that failed at `place`: the system's, or damage.
    pub(crate) fn failure(&self, place: String, cause: io::Error) -> Error {
        match cause.raw_os_error() {
            Some(_) => Error::Io { name: self.name(), cause },
            None => Error::Damaged { name: self.name(), place, cause: cause.to_string() },
        }
    }

    pub(crate) fn is_stdin(&self) -> bool {
        matches!(self.0, Location::Stdin)
    }

    /// Its size as stored. A stream has none, and can be opened only once.
    pub(crate) fn size(&self) -> Result<Option<u64>> {
        let size = |path| match fs::metadata(path)? {
            about if about.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            about => Ok(about.is_file().then_some(about.len())),
        };
        match &self.0 {
            Location::Path(path) => {
                size(path).map_err(|cause| Error::Io { name: self.name(), cause })
            }
            Location::Stdin => Ok(None),
            Location::Bytes(bytes) => Ok(Some(bytes.len() as u64)),
        }
    }

    pub(crate) fn reader(&self) -> Result<Reader> {
        match &self.0 {
            Location::Path(path) => File::open(path)
                .and_then(Reader::file)
                .map_err(|cause| Error::Io { name: self.name(), cause }),
            Location::Stdin => Ok(Reader::stream(io::stdin())),
            Location::Bytes(bytes) => Ok(Reader::stream(Cursor::new(Arc::clone(bytes)))),
        }
    }
}
