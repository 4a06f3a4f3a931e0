//! Files that appear whole or not at all, and streams.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::replace::{Draft, Staged};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// A writer with a last step that may fail. Dropped without it, a file is discarded.
pub(super) trait Sink: Write + Send {
    /// Gives the file that has yet to take its name, unless this is a stream.
    fn finish(self: Box<Self>) -> io::Result<Option<Staged>>;
}

pub(super) enum Target<W> {
    File(Draft),
    Stream(W),
}

impl Target<File> {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        if path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let mut target = PathBuf::from(path);
        for _ in 0..MOST_LINKS {
            #[cfg(unix)]
            if let Some(file) = own_descriptor(&target) {
                return file.map(Self::Stream);
            }
            let is_special = target.starts_with("/proc");
            match fs::read_link(&target) {
                Ok(link) if !is_special => target.set_file_name(link),
                _ if is_special || fs::metadata(&target).is_ok_and(|about| !about.is_file()) => {
                    return File::options().append(true).open(target).map(Self::Stream);
                }
                _ => return Draft::new(&target).map(Self::File),
            }
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }

    pub(super) fn is_terminal(&self) -> bool {
        matches!(self, Self::Stream(file) if file.is_terminal())
    }
}

/// A duplicate of the descriptor that a path such as `/dev/fd/1` names. Opening it again would give
/// it an offset of its own, and the shell's next command would write over our rows.
#[cfg(unix)]
fn own_descriptor(path: &Path) -> Option<io::Result<File>> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let is_own = path.parent()?.canonicalize().ok()? == Path::new("/dev/fd").canonicalize().ok()?;
    path.symlink_metadata().ok().filter(|_| is_own)?;
    // SAFETY: it has just been seen to be open, and is only duplicated.
    let descriptor = unsafe { std::os::fd::BorrowedFd::borrow_raw(number) };
    Some(descriptor.try_clone_to_owned().map(File::from))
}

impl<W: Write> Write for Target<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::File(draft) => draft.write(bytes),
            Self::Stream(stream) => stream.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::File(draft) => draft.flush(),
            Self::Stream(stream) => stream.flush(),
        }
    }
}

impl<W: Write + Send> Sink for Target<W> {
    fn finish(self: Box<Self>) -> io::Result<Option<Staged>> {
        match *self {
            Self::File(draft) => draft.finish().map(Some),
            Self::Stream(mut stream) => stream.flush().map(|()| None),
        }
    }
}
