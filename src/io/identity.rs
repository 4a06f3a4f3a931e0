//! Tells whether two names, or a name and a stream, are one regular file.

use std::fs::Metadata;
use std::path::Path;
use std::sync::Arc;

use same_file::Handle;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Identity(Arc<Handle>);

impl Identity {
    /// `None` unless it is a regular file. Opening a named pipe would wait for its other end.
    pub(super) fn of(path: &Path) -> Option<Self> {
        Self::of_handle(path.is_file().then(|| Handle::from_path(path).ok())??)
    }

    pub(super) fn of_stdin() -> Option<Self> {
        Self::of_handle(Handle::stdin().ok()?)
    }

    pub(super) fn of_stdout() -> Option<Self> {
        Self::of_handle(Handle::stdout().ok()?)
    }

    fn of_handle(handle: Handle) -> Option<Self> {
        handle.as_file().metadata().ok()?.is_file().then(|| Self(handle.into()))
    }

    #[cfg(unix)]
    pub(super) fn is_at(&self, _: &Path, about: &Metadata) -> bool {
        use std::os::unix::fs::MetadataExt;

        (about.dev(), about.ino()) == (self.0.dev(), self.0.ino())
    }

    #[cfg(not(unix))]
    pub(super) fn is_at(&self, path: &Path, _: &Metadata) -> bool {
        Self::of(path).as_ref() == Some(self)
    }
}
