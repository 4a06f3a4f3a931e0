//! What the wide counts of both devices take and give.

/// The keys of a piece of a batch: 8 MiB, which is a few huge pages, and within a last-level cache.
pub(crate) const PIECE: usize = 1 << 20;
/// The sort numbers a bucket's keys with 32 bits.
pub(crate) const MOST_BUCKET: usize = 1 << 30;

/// How letters become the codes of k-mers.
#[derive(Clone, Copy)]
pub(super) struct KmerRule {
    pub(super) k: u32,
    /// The bits of a letter that are compared.
    pub(super) mask: u8,
    pub(super) forward_only: bool,
}

/// Different keys, ascending, and how often each occurs.
#[derive(Clone, Default)]
pub(crate) struct Counted {
    pub(crate) keys: Vec<u64>,
    pub(crate) counts: Vec<u64>,
}

impl Counted {
    pub(crate) fn clear(&mut self) {
        self.keys.clear();
        self.counts.clear();
    }

    #[cfg(feature = "files")]
    pub(crate) fn clip(&mut self, range: &std::ops::RangeInclusive<u64>) {
        let start = self.keys.partition_point(|key| key < range.start());
        let end = self.keys.partition_point(|key| key <= range.end());
        for column in [&mut self.keys, &mut self.counts] {
            column.truncate(end);
            column.drain(..start);
        }
    }

    pub(crate) fn keep_frequent(&mut self, least: u64) {
        let mut kept = 0;
        for row in 0..self.keys.len() {
            (self.keys[kept], self.counts[kept]) = (self.keys[row], self.counts[row]);
            kept += usize::from(self.counts[row] >= least);
        }
        self.keys.truncate(kept);
        self.counts.truncate(kept);
    }
}
