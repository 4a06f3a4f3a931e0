//! Host memory: how much a job may use, and large arrays in it.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

/// Half of what the machine and the process's control groups allow.
pub(super) static DEFAULT: LazyLock<u64> = LazyLock::new(|| {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let machine = Some(system.total_memory()).filter(|&bytes| bytes > 0);
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = group_limits(&groups, Path::new("/sys/fs/cgroup"));
    limits.chain(machine).min().unwrap_or(u64::MAX) / 2
});

/// Zeros that are all about to be overwritten.
pub(crate) fn zeroed<T: bytemuck::Pod>(len: usize) -> Vec<T> {
    in_huge_pages(bytemuck::zeroed_vec(len))
}

/// Asks for a vector's untouched room in huge pages, since the faults of small ones take several
/// times as long as filling them.
pub(crate) fn in_huge_pages<T>(values: Vec<T>) -> Vec<T> {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;

        let skipped = values.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
        let room = (values.capacity() * size_of::<T>()).saturating_sub(skipped);
        if room >= HUGE_PAGE {
            let start = values.as_ptr().wrapping_byte_add(skipped).cast_mut().cast();
            // SAFETY: the pages are the vector's, and this advice changes none of their contents.
            unsafe { libc::madvise(start, room - room % HUGE_PAGE, libc::MADV_HUGEPAGE) };
        }
    }
    values
}

/// The limits of the listed groups and of those above them, where a job scheduler sets its own.
fn group_limits<'a>(groups: &'a str, root: &'a Path) -> impl Iterator<Item = u64> + 'a {
    let files =
        groups.lines().filter_map(|line| match line.split_once(':')?.1.split_once(":/")? {
            ("", group) => Some(("", group, "memory.max")),
            ("memory", group) => Some(("memory", group, "memory.limit_in_bytes")),
            _ => None,
        });
    files.flat_map(move |(mount, group, name)| {
        Path::new(group).ancestors().filter_map(move |group| {
            fs::read_to_string(root.join(mount).join(group).join(name)).ok()?.trim().parse().ok()
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_come_from_the_own_groups_and_their_parents() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("job/step/memory.max", "max\n"),
            ("job/memory.max", "1000\n"),
            ("other/memory.max", "5\n"),
            ("memory/old/memory.limit_in_bytes", "2000\n"),
        ] {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, limit).unwrap();
        }
        let groups = "4:memory:/old\n3:cpuset:/other\n0::/job/step\n";
        assert_eq!(group_limits(groups, root.path()).collect::<Vec<_>>(), [2000, 1000]);
    }
}
