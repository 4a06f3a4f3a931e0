//! A file that takes its name only once it is whole, with the permissions of the one it replaces.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use atomic_write_file::AtomicWriteFile;
use tempfile::TempPath;

const HIDDEN_PREFIX: &str = ".lanework-";
/// A file must be on the disk before it takes its name. After so many bytes a thread starts on that, so
/// that little is left for the end.
const SYNC_BYTES: usize = 32 << 20;

/// Whether it is the name of a file that is being written. The library puts one more dot before it.
pub(super) fn is_draft(name: &[u8]) -> bool {
    let prefix = HIDDEN_PREFIX.as_bytes();
    name.starts_with(prefix) || name.strip_prefix(b".").is_some_and(|rest| rest.starts_with(prefix))
}

/// A file that is being written, and that has no name where the file system allows that.
pub(super) struct Draft {
    file: AtomicWriteFile,
    staged: Staged,
    /// The last sync, and the bytes written since it began.
    sync: Option<JoinHandle<io::Result<()>>>,
    unsynced: usize,
}

/// A whole file under a hidden name. All that can fail for lack of room has been done, so several
/// outputs can appear together or not at all.
pub(crate) struct Staged {
    hidden: TempPath,
    target: PathBuf,
}

impl Draft {
    pub(super) fn new(target: &Path) -> io::Result<Self> {
        let (file, staged) =
            Staged::create(target, |path| AtomicWriteFile::open(path), AtomicWriteFile::as_file)?;
        Ok(Self { file, staged, sync: None, unsynced: 0 })
    }

    pub(super) fn finish(mut self) -> io::Result<Staged> {
        self.end_sync()?;
        self.file.commit().map(|()| self.staged)
    }

    /// The system reports a failure of the disk only once, so no sync's may be lost.
    fn end_sync(&mut self) -> io::Result<()> {
        self.sync.take().map_or(Ok(()), |sync| sync.join().expect("a sync does not panic"))
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.unsynced >= SYNC_BYTES && self.sync.as_ref().is_none_or(JoinHandle::is_finished) {
            self.end_sync()?;
            let file = self.file.as_file().try_clone()?;
            self.sync = std::thread::Builder::new().spawn(move || file.sync_data()).ok();
            self.unsynced = 0;
        }
        self.file.write(bytes).inspect(|written| self.unsynced += written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Staged {
    /// `open` makes a file that has, or will get, the hidden name.
    fn create<F>(
        target: &Path,
        open: fn(&Path) -> io::Result<F>,
        as_file: fn(&F) -> &File,
    ) -> io::Result<(F, Self)> {
        let target = std::path::absolute(target)?;
        let earlier = match fs::metadata(&target) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            about => Some(about?),
        };
        // A rename asks only for the folder's permission, and root may write to anything.
        if earlier
            .as_ref()
            .is_some_and(|about| about.permissions().readonly() || !is_writable(&target))
        {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        // The hidden name is not made from the target's, which may be as long as a name can be.
        let folder =
            target.parent().filter(|_| !target.is_dir()).ok_or(io::ErrorKind::IsADirectory)?;
        let mut names = tempfile::Builder::new();
        let (file, hidden) =
            names.prefix(HIDDEN_PREFIX).rand_bytes(12).make_in(folder, open)?.into_parts();
        if let Some(earlier) = earlier {
            copy_permissions(&target, &earlier, as_file(&file));
        }
        Ok((file, Self { hidden, target }))
    }

    /// One that is yet to be filled, by [reopening](Self::reopen) it.
    pub(super) fn empty(target: &Path) -> io::Result<Self> {
        Self::create(target, |path| File::create_new(path), |file| file).map(|(_, staged)| staged)
    }

    /// Starts to write the bytes to the disk too, so that little is left for the end.
    pub(super) fn append(&self, bytes: &[u8]) -> io::Result<()> {
        let mut file = self.reopen()?;
        file.write_all(bytes)?;
        #[cfg(target_os = "linux")]
        // SAFETY: the descriptor is open. This is a hint, and the sync at the end reports any failure.
        unsafe {
            libc::sync_file_range(
                std::os::fd::AsRawFd::as_raw_fd(&file),
                0,
                0,
                libc::SYNC_FILE_RANGE_WRITE,
            );
        }
        Ok(())
    }

    pub(super) fn reopen(&self) -> io::Result<File> {
        File::options().append(true).open(&self.hidden)
    }

    pub(super) fn publish(self) -> io::Result<()> {
        self.hidden.persist(self.target).map_err(|failure| failure.error)
    }
}

#[cfg(unix)]
fn is_writable(path: &Path) -> bool {
    use rustix::fs::{Access, AtFlags, CWD, accessat};

    accessat(CWD, path, Access::WRITE_OK, AtFlags::EACCESS).is_ok()
}

#[cfg(not(unix))]
fn is_writable(path: &Path) -> bool {
    File::options().write(true).open(path).is_ok()
}

#[cfg(not(unix))]
fn copy_permissions(_: &Path, earlier: &Metadata, file: &File) {
    _ = file.set_permissions(earlier.permissions());
}

/// Copies the owner, the ACL and the mode, as far as the system allows. Where it does not, the
/// group's rights would go to other people, and so are cut to everybody's.
#[cfg(unix)]
fn copy_permissions(path: &Path, earlier: &Metadata, file: &File) {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    let has_group = fchown(file, None, Some(earlier.gid())).is_ok();
    let mode = earlier.mode() & 0o7777;
    let mode = if copy_acl(path, file) && has_group { mode } else { mode & (!0o070 | mode << 3) };
    _ = file.set_permissions(fs::Permissions::from_mode(mode));
    _ = fchown(file, Some(earlier.uid()), None);
}

/// Says whether the two files then have the same ACL, or none.
#[cfg(target_os = "linux")]
fn copy_acl(path: &Path, file: &File) -> bool {
    use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr};

    /// The most that an extended attribute holds.
    const MOST_BYTES: usize = 64 << 10;

    let mut acl = vec![0; MOST_BYTES];
    ["system.posix_acl_access", "system.nfs4_acl"].into_iter().all(|name| {
        match getxattr(path, name, &mut acl[..]) {
            Ok(len) => fsetxattr(file, name, &acl[..len], XattrFlags::empty()).is_ok(),
            // The new file may have inherited one from its folder.
            Err(_) => {
                _ = fremovexattr(file, name);
                true
            }
        }
    })
}

#[cfg(all(unix, not(target_os = "linux")))]
fn copy_acl(_: &Path, _: &File) -> bool {
    true
}
