//! Large arrays that all the threads make, since one alone would spend most of its time on page faults.

use std::cmp::Ordering;

use bytemuck::Zeroable;
use rayon::slice::ParallelSliceMut;

use super::{Engine, memory};

impl Engine {
    /// An array that the threads fill in parts of `size` values, given where each starts.
    pub(crate) fn filled<T: Zeroable + Copy + Send>(
        &self,
        len: usize,
        size: usize,
        fill: impl Fn(usize, &mut [T]) + Sync,
    ) -> Vec<T> {
        let mut values = memory::zeroed(len);
        self.for_each(values.chunks_mut(size).enumerate(), |(part, room)| fill(part * size, room));
        values
    }

    /// Makes room for about so many more values, and has the threads take its page faults.
    #[cfg(feature = "files")]
    pub(crate) fn reserve<T: Zeroable + Copy + Send>(&self, values: &mut Vec<T>, more: usize) {
        values.reserve(more + more / 4);
        *values = memory::in_huge_pages(std::mem::take(values));
        let [page, huge_page] =
            [memory::PAGE, memory::HUGE_PAGE].map(|bytes| bytes / size_of::<T>());
        self.for_each(values.spare_capacity_mut()[..more].chunks_mut(huge_page), |room| {
            room.iter_mut().step_by(page).for_each(|value| _ = value.write(T::zeroed()));
        });
    }

    pub(crate) fn concat<T: Zeroable + Copy + Send>(&self, parts: Vec<Vec<T>>) -> Vec<T> {
        let mut values = memory::zeroed(parts.iter().map(Vec::len).sum());
        let mut rest = &mut values[..];
        let rooms = parts.into_iter().map(|part| (rest.split_off_mut(..part.len()), part));
        self.for_each(rooms, |(room, part)| {
            room.expect("the lengths add up").copy_from_slice(&part)
        });
        values
    }

    /// Equal values may change places.
    pub(crate) fn sort_by<T: Send>(
        &self,
        values: &mut [T],
        order: impl Fn(&T, &T) -> Ordering + Sync + Send,
    ) {
        /// Fewer are sorted sooner than the threads start.
        const LEAST_SHARED: usize = 4096;

        match (values.len() >= LEAST_SHARED).then(|| self.pool()).flatten() {
            Some(pool) => pool.install(|| values.par_sort_unstable_by(order)),
            None => values.sort_unstable_by(order),
        }
    }
}
