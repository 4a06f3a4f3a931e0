//! Items that are sorted into numbered groups.

use crate::engine::memory::{in_huge_pages, zeroed};

/// Each group's items keep their order.
#[derive(Debug)]
pub(in crate::align) struct Groups<T> {
    items: Vec<T>,
    ends: Vec<usize>,
}

impl<T: Copy> Groups<T> {
    /// A counting sort of items that each come behind the number of their group.
    pub(super) fn new(count: usize, items: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let (mut ends, mut len) = (zeroed::<usize>(count), 0);
        items.clone().for_each(|(group, _)| ends[group] += 1);
        for end in &mut ends {
            (*end, len) = (len, len + *end);
        }
        let mut sorted = in_huge_pages(Vec::with_capacity(len));
        items.clone().next().inspect(|&(_, any)| sorted.resize(len, any));
        items.for_each(|(group, item)| {
            sorted[ends[group]] = item;
            ends[group] += 1;
        });
        Self { items: sorted, ends }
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
        &self.items[group.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[group]]
    }
}
