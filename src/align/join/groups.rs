//! Items that are sorted into numbered groups.

use crate::Engine;
use crate::engine::memory::{in_huge_pages, zeroed};

/// Each group's items keep their order. There are fewer than 2^32 in all.
#[derive(Debug)]
pub(in crate::align) struct Groups<T> {
    items: Vec<T>,
    ends: Vec<u32>,
}

impl<T: Copy> Groups<T> {
    /// A counting sort of items that each come behind the number of their group.
    pub(super) fn new(count: usize, items: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let (mut ends, mut len) = (zeroed::<u32>(count), 0);
        items.clone().for_each(|(group, _)| ends[group] += 1);
        for end in &mut ends {
            (*end, len) = (len, len + *end);
        }
        let len = len as usize;
        let mut sorted = in_huge_pages(Vec::with_capacity(len));
        items.clone().next().inspect(|&(_, any)| sorted.resize(len, any));
        items.for_each(|(group, item)| {
            sorted[ends[group] as usize] = item;
            ends[group] += 1;
        });
        Self { items: sorted, ends }
    }

    /// Likewise for items that show their groups. A list for each group would take less copying, but
    /// threads that allocate so many wait for each other in the kernel.
    pub(super) fn by_key(count: usize, items: Vec<T>, group: impl Fn(&T) -> usize + Copy) -> Self {
        match count {
            1 => Self { ends: vec![items.len() as u32], items },
            _ => Self::new(count, items.iter().map(move |item| (group(item), *item))),
        }
    }

    pub(super) fn into_items(self) -> Vec<T> {
        self.items
    }

    /// The items of all the groups.
    pub(in crate::align) fn len(&self) -> usize {
        self.items.len()
    }

    #[inline]
    pub(in crate::align) fn get(&self, group: usize) -> &[T] {
        let start = group.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.items[start as usize..self.ends[group] as usize]
    }
}

/// [`Groups`] that the threads have sorted side by side, each reading all the items for a range of groups.
#[derive(Debug)]
pub(super) struct SplitGroups {
    ranges: Vec<Groups<u32>>,
    /// Each has two to this power of groups.
    bits: u32,
}

impl SplitGroups {
    pub(super) fn new(
        engine: &Engine,
        count: usize,
        items: impl Iterator<Item = (usize, u32)> + Clone + Sync,
    ) -> Self {
        /// So many groups repay a thread.
        const LEAST_RANGE: usize = 16 << 10;

        let width = count.div_ceil(engine.threads()).max(LEAST_RANGE).next_power_of_two();
        let ranges = engine.on_threads(count.div_ceil(width), |range| {
            let own = items.clone().map(|(group, item)| (group.wrapping_sub(range * width), item));
            Groups::new(width.min(count - range * width), own.filter(|&(group, _)| group < width))
        });
        Self { ranges, bits: width.ilog2() }
    }

    #[inline]
    pub(super) fn get(&self, group: usize) -> &[u32] {
        self.ranges[group >> self.bits].get(group % (1 << self.bits))
    }
}
