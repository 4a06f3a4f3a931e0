//! Host memory: how much a job may use, and large arrays in it.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

#[cfg(feature = "files")]
pub(super) const PAGE: usize = 4 << 10;
pub(crate) const HUGE_PAGE: usize = 2 << 20;

/// Half of what the machine and the process's control groups allow.
pub(super) static DEFAULT: LazyLock<u64> = LazyLock::new(|| {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let machine = Some(system.total_memory()).filter(|&bytes| bytes > 0);
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = group_limits(&groups, Path::new("/sys/fs/cgroup"));
    limits.chain(machine).min().unwrap_or(u64::MAX) / 2
});

/// What is left of a limit on the process's address space or data, as `ulimit -v` and `-d` set.
#[derive(Clone, Copy)]
pub(super) struct AddressSpace(u64);

impl AddressSpace {
    /// What glibc reserves for a thread that allocates: a heap of 64 MiB, and a stack.
    const THREAD_BYTES: u64 = 66 << 20;

    /// Only Linux says how much of it is in use.
    #[cfg(not(target_os = "linux"))]
    pub(super) fn left() -> Option<Self> {
        None
    }

    /// `None` if there is no limit.
    #[cfg(target_os = "linux")]
    pub(super) fn left() -> Option<Self> {
        let left = |(resource, field): (_, &str)| {
            let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
            // SAFETY: the call writes only the structure.
            unsafe { libc::getrlimit(resource, &mut limit) };
            let is_limited = limit.rlim_cur != libc::RLIM_INFINITY;
            is_limited.then(|| limit.rlim_cur.saturating_sub(used(field).unwrap_or(0)))
        };
        let limits = [(libc::RLIMIT_AS, "VmSize:"), (libc::RLIMIT_DATA, "VmData:")];
        limits.into_iter().filter_map(left).min().map(Self)
    }

    /// The most working memory. Buffers that grow reserve up to twice what they hold.
    pub(super) fn memory(self) -> u64 {
        self.0 / 3
    }

    /// The most threads. A job may have that many of its own beside the engine's, in a third.
    pub(super) fn threads(self) -> usize {
        (self.0 / 3 / (2 * Self::THREAD_BYTES)).max(1) as usize
    }

    /// Has threads share one heap, where even the fewest have no room for their own.
    pub(super) fn share_heap_if_small(self) {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        if self.0 / 3 < 2 * Self::THREAD_BYTES {
            // SAFETY: the call takes no pointer, and locks the allocator.
            unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
        }
    }
}

/// The bytes in a field of the process's status.
#[cfg(target_os = "linux")]
fn used(field: &str) -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_whitespace().skip_while(|&word| word != field).nth(1)?;
    kibibytes.parse().ok().map(|kibibytes: u64| kibibytes << 10)
}

/// Has the allocator give freed memory back from now on. glibc would keep up to 64 MiB for each thread.
#[cfg(feature = "files")]
pub(crate) fn return_freed() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call takes no pointer, and locks the allocator.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, 1 << 20);
    }
}

/// Zeros that are all about to be overwritten.
pub(crate) fn zeroed<T: bytemuck::Zeroable>(len: usize) -> Vec<T> {
    in_huge_pages(bytemuck::zeroed_vec(len))
}

/// Asks for a vector's untouched room in huge pages, since the faults of small ones take several
/// times as long as filling them.
pub(crate) fn in_huge_pages<T>(values: Vec<T>) -> Vec<T> {
    #[cfg(target_os = "linux")]
    {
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
