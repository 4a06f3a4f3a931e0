//! The columns that a job declares, and the cells that it fills them with.

/// A column of results.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub(super) name: &'static str,
    pub(super) is_number: bool,
}

impl Field {
    pub(crate) const fn text(name: &'static str) -> Self {
        Self { name, is_number: false }
    }

    pub(crate) const fn number(name: &'static str) -> Self {
        Self { name, is_number: true }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Cell<'a> {
    Text(&'a [u8]),
    Integer(u64),
    Signed(i64),
    /// Written as it is: a decimal number, or a table's own drawing. Empty, it is a missing value.
    Ready(&'a [u8]),
}

impl Cell<'_> {
    /// Any `i64` or `u64`.
    #[inline(always)]
    pub(crate) fn number(number: i128) -> Self {
        if number < 0 { Self::Signed(number as i64) } else { Self::Integer(number as u64) }
    }
}
