//! The folder for what does not fit the memory.

use std::io;
use std::path::{Path, PathBuf};

use crate::io::escape::printable;
use crate::option::{MEMORY, TEMP_DIR};
use crate::{Error, Result};

pub(super) struct TempFolder(pub(super) PathBuf);

impl TempFolder {
    /// The one that has been named, or else the system's.
    pub(super) fn new(named: Option<&Path>) -> Result<Self> {
        let folder = Self(named.map_or_else(std::env::temp_dir, Path::to_owned));
        match named.is_none_or(Path::is_dir) {
            true => Ok(folder),
            false => Err(Error::invalid(format!(
                "{} is no folder, so it cannot take temporary files",
                folder.name()
            ))),
        }
    }

    fn name(&self) -> String {
        printable(self.0.as_os_str().as_encoded_bytes())
    }

    pub(super) fn failure(&self, cause: io::Error) -> Error {
        Error::Io {
            name: format!("a temporary file in {} (see {TEMP_DIR} and {MEMORY})", self.name()),
            cause,
        }
    }
}
