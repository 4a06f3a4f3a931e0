/// A column of results.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub(super) name: &'static str,
    pub(super) of: Type,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Type {
    Text,
    /// A count or an offset, which never reaches 2^63.
    Number,
    /// An integer of the input. Those of one job all fit `i64`, or all fit `u64`.
    Value,
    Fraction,
    Flag,
}

impl Field {
    pub(crate) const fn new(name: &'static str, of: Type) -> Self {
        Self { name, of }
    }

    pub(crate) const fn text(name: &'static str) -> Self {
        Self::new(name, Type::Text)
    }

    pub(crate) const fn number(name: &'static str) -> Self {
        Self::new(name, Type::Number)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Cell<'a> {
    Text(&'a [u8]),
    Integer(u64),
    Signed(i64),
    /// It is given to four places.
    Fraction(f64),
    Flag(bool),
    Missing,
    /// Text that needs no escapes, such as bases or a table's own drawing.
    Ready(&'a [u8]),
}

impl Cell<'_> {
    /// Any `i64` or `u64`.
    #[inline(always)]
    pub(crate) fn number(number: i128) -> Self {
        if number < 0 { Self::Signed(number as i64) } else { Self::Integer(number as u64) }
    }
}
