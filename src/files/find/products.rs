//! Pairs the sites of primers into the products of a PCR.
//!
//! Patterns come in twos, the forward primer first, and are searched on both strands. So pair `p` has four
//! needles from `4p` on. A product runs from one primer on `+` to the other on `-`, and its own strand
//! is that of the forward primer:
//!
//! ```text
//!     +    4p     >>>>------------<<<<  4p + 3
//!     -    4p + 2 >>>>------------<<<<  4p + 1
//! ```

use memchr::memchr;

use crate::find::Hit;

/// The sites in a text, of which those on `+` are used up in order.
pub(super) struct Products {
    lefts: std::iter::Peekable<std::vec::IntoIter<Hit>>,
    /// By needle, and then by start.
    rights: Vec<Hit>,
    max_length: u64,
}

impl Products {
    /// For the products that start before `end`. The sites are in order.
    pub(super) fn new(sites: Vec<Hit>, end: u64, max_length: u64) -> Self {
        let (mut lefts, mut rights): (Vec<_>, Vec<_>) =
            sites.into_iter().partition(|site| site.needle % 2 == 0);
        lefts.retain(|site| site.start < end);
        rights.sort_by_key(|site| site.needle);
        Self { lefts: lefts.into_iter().peekable(), rights, max_length }
    }

    pub(super) fn is_done(&self) -> bool {
        self.lefts.len() == 0
    }

    /// Appends the next products in order, until there are about `most`. Each has its forward primer's needle.
    pub(super) fn list(&mut self, text: &[u8], most: usize, products: &mut Vec<Hit>) {
        let mut start = 0;
        while let Some(left) =
            self.lefts.next_if(|next| products.len() < most || next.start == start)
        {
            start = left.start;
            let (needle, limit) = (left.needle ^ 3, start.saturating_add(self.max_length));
            let first = self
                .rights
                .partition_point(|right| (right.needle, right.start) < (needle, left.end()));
            let is_near = |right: &&Hit| right.needle == needle && right.end() <= limit;
            let mut checked = left.end();
            let is_in_record = |right: &&Hit| {
                let between =
                    std::mem::replace(&mut checked, right.start) as usize..right.start as usize;
                memchr(b'\n', &text[between]).is_none()
            };
            let rights = self.rights[first..].iter().take_while(is_near).take_while(is_in_record);
            products.extend(rights.map(|right| Hit {
                start,
                len: (right.end() - start) as u32,
                needle: left.needle & !3 | left.needle >> 1 & 1,
                errors: left.errors + right.errors,
            }));
        }
        products.sort_unstable();
    }
}
