//! A file that takes its name only once it is whole, with the permissions of the one it replaces.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use tempfile::TempPath;

/// A file that is being written, and that has no name where the file system allows that.
pub(super) struct Draft {
    pub(super) file: AtomicWriteFile,
    staged: Staged,
}

/// A whole file under a hidden name. All that can fail for lack of room has been done, so several
/// outputs can appear together or not at all.
pub(crate) struct Staged {
    hidden: TempPath,
    target: PathBuf,
}

impl Draft {
    pub(super) fn new(target: &Path) -> io::Result<Self> {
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
        let folder = target.parent().ok_or(io::ErrorKind::IsADirectory)?;
        let mut names = tempfile::Builder::new();
        let names = names.prefix(".lanework-").rand_bytes(12);
        let (file, hidden) =
            names.make_in(folder, |path| AtomicWriteFile::open(path))?.into_parts();
        if let Some(earlier) = earlier {
            copy_permissions(&target, &earlier, file.as_file());
        }
        Ok(Self { file, staged: Staged { hidden, target } })
    }

    pub(super) fn finish(self) -> io::Result<Staged> {
        self.file.commit().map(|()| self.staged)
    }
}

impl Staged {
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
