//! Where an input comes from.

use std::fs::{self, File, Metadata};
use std::io::{self, Cursor};
use std::path::{Path, PathBuf, is_separator};
use std::sync::Arc;

use super::archive::Compression;
use super::escape::printable;
use super::identity::Identity;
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
pub struct Source {
    location: Location,
    /// What the job that has listed it has found.
    listed: Option<Listed>,
}

#[derive(Clone, Copy, Debug)]
struct Listed {
    size: Option<u64>,
    is_from_folder: bool,
}

#[derive(Clone, Debug)]
enum Location {
    Path(PathBuf),
    Stdin,
    Bytes(Arc<[u8]>),
}

impl Source {
    /// A file, a named pipe, a device, or a folder, which stands for [its files](crate::files::Inputs).
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self { location: Location::Path(path.into()), listed: None }
    }

    /// Standard input, which is called `-` in results.
    pub fn stdin() -> Self {
        Self { location: Location::Stdin, listed: None }
    }

    /// Standard input for `-`.
    pub(crate) fn path_or_stdin(path: &PathBuf) -> Self {
        if path.as_os_str() == "-" { Self::stdin() } else { Self::path(path) }
    }

    /// The contents of a file, given directly. It is called `-` in results.
    pub fn bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self { location: Location::Bytes(bytes.into().into()), listed: None }
    }

    pub(crate) fn as_path(&self) -> Option<&Path> {
        match &self.location {
            Location::Path(path) => Some(path),
            _ => None,
        }
    }

    /// A path that a job has looked up.
    pub(crate) fn listed(path: PathBuf, about: &Metadata, is_from_folder: bool) -> Self {
        let size = about.is_file().then_some(about.len());
        Self { listed: Some(Listed { size, is_from_folder }), ..Self::path(path) }
    }

    /// The first bytes of a file's unpacked content, or none if it cannot be read.
    pub(crate) fn start(&self, len: usize) -> Vec<u8> {
        let content = self.reader().ok().and_then(|reader| reader.decompressed(false).ok());
        content.map(|mut content| content.peek(len).to_vec()).unwrap_or_default()
    }

    pub(crate) fn is_from_folder(&self) -> bool {
        self.listed.is_some_and(|listed| listed.is_from_folder)
    }

    /// Faster than [`Path::extension`], since one thread asks this of every file.
    pub(crate) fn extension(&self) -> Option<&[u8]> {
        let label = self.label();
        let last = label.iter().rposition(|&byte| byte == b'.' || is_separator(byte.into()))?;
        label[last..].strip_prefix(b".")
    }

    pub(crate) fn compression_by_name(&self) -> Option<Compression> {
        Compression::of_extension(str::from_utf8(self.extension()?).ok()?)
    }

    /// About the bytes that it takes in a list.
    pub(crate) fn bytes_in_list(&self) -> usize {
        /// An allocation's header, and the room that a list has to grow in.
        const OVERHEAD: usize = 16 + 2 * size_of::<Source>();

        OVERHEAD + self.label().len()
    }

    /// Whether it reads this regular file.
    pub(super) fn reads(&self, file: &Identity) -> bool {
        match &self.location {
            Location::Path(own) => fs::metadata(own).is_ok_and(|about| file.is_at(own, &about)),
            Location::Stdin => Identity::of_stdin().as_ref() == Some(file),
            Location::Bytes(_) => false,
        }
    }

    /// Tells it from the others of its job, which may have the same path.
    pub(crate) fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// Its name in results.
    pub(crate) fn label(&self) -> &[u8] {
        self.as_path().map_or(b"-", |path| path.as_os_str().as_encoded_bytes())
    }

    /// Its name in messages.
    pub(crate) fn name(&self) -> String {
        match &self.location {
            Location::Path(_) if self.label().trim_ascii() != self.label() => {
                format!("'{}'", printable(self.label()))
            }
            Location::Path(_) => printable(self.label()),
            Location::Stdin => "standard input".to_owned(),
            Location::Bytes(_) => "inline text".to_owned(),
        }
    }

    pub(crate) fn damage(&self, place: String, cause: String) -> Error {
        Error::Damaged { name: self.name(), place, cause }
    }

    /// The error for a read that failed at `place`: the system's, or damage.
    pub(crate) fn failure(&self, place: String, cause: io::Error) -> Error {
        let cause = match cause.downcast() {
            Ok(own) => return own,
            Err(cause) => cause,
        };
        match cause.raw_os_error() {
            Some(_) => Error::Io { name: self.name(), cause },
            None => self.damage(place, cause.to_string()),
        }
    }

    pub(crate) fn is_stdin(&self) -> bool {
        matches!(self.location, Location::Stdin)
    }

    /// Its size as stored. A stream has none, and can be opened only once.
    pub(crate) fn size(&self) -> Result<Option<u64>> {
        if let Some(Listed { size, .. }) = self.listed {
            return Ok(size);
        }
        let size = |path| match fs::metadata(path)? {
            about if about.is_dir() => {
                fs::read_dir(path).and(Err(io::ErrorKind::IsADirectory.into()))
            }
            about => Ok(about.is_file().then_some(about.len())),
        };
        match &self.location {
            Location::Path(path) => {
                size(path).map_err(|cause| Error::Io { name: self.name(), cause })
            }
            Location::Stdin => Ok(None),
            Location::Bytes(bytes) => Ok(Some(bytes.len() as u64)),
        }
    }

    pub(crate) fn reader(&self) -> Result<Reader> {
        match &self.location {
            Location::Path(path) => File::open(path)
                .and_then(|file| Reader::file(file, self.listed.and_then(|listed| listed.size)))
                .map_err(|cause| Error::Io { name: self.name(), cause }),
            Location::Stdin => Ok(Reader::pipe(io::stdin())),
            Location::Bytes(bytes) => Ok(Reader::stream(Cursor::new(Arc::clone(bytes)))),
        }
    }
}
