//! Large arrays that all the threads make, since one alone would spend most of its time on page faults.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use bytemuck::Zeroable;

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

    /// Makes one ascending list of several.
    pub(crate) fn merge_by<T: Zeroable + Copy + Send + Sync>(
        &self,
        lists: &[Vec<T>],
        order: impl Fn(&T, &T) -> Ordering + Sync,
    ) -> Vec<T> {
        /// A piece of so many values stays in the cache, and fewer are merged sooner than a thread starts.
        const PIECE: RangeInclusive<usize> = 4 << 10..=64 << 10;

        let len = lists.iter().map(Vec::len).sum();
        let mut values = memory::zeroed(len);
        let (mut rest, size) =
            (&mut values[..], (len / self.threads / 2).clamp(*PIECE.start(), *PIECE.end()));
        let rooms = pieces(lists, size, &order).map(|piece| {
            let len = piece.iter().map(|list| list.len()).sum();
            (rest.split_off_mut(..len).expect("the lengths add up"), piece)
        });
        self.for_each(rooms, |(room, piece)| {
            room.iter_mut().zip(piece.into_iter().flatten()).for_each(|(to, from)| *to = *from);
            // This sort merges the runs that it finds.
            room.sort_by(&order);
        });
        values
    }
}

/// Cuts ascending lists at the same values, into pieces of about so many in all and at most twice that
/// (regular sampling, Shi and Schaeffer 1992).
pub(crate) fn pieces<T>(
    lists: &[Vec<T>],
    size: usize,
    order: impl Fn(&T, &T) -> Ordering,
) -> impl Iterator<Item = Vec<&[T]>> {
    let count = lists.len().max(1);
    let mut samples =
        Vec::from_iter(lists.iter().flat_map(|list| list.iter().step_by(size.div_ceil(count))));
    samples.sort_by(|one, other| order(one, other));
    let mut rests = Vec::from_iter(lists.iter().map(Vec::as_slice));
    let ends = samples.into_iter().step_by(count).skip(1).map(Some).chain([None]);
    ends.map(move |end| {
        let is_before = |value: &T| end.is_none_or(|end| order(value, end).is_lt());
        rests
            .iter_mut()
            .filter_map(|rest| rest.split_off(..rest.partition_point(is_before)))
            .collect()
    })
}
