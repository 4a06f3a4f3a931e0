/// A column of results.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub(super) name: &'static str,
    pub(super) of: Type,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Type {
    Text,
    /// A count, an offset or a score, which fits `i64`.
    Number,
    /// An integer of the input. Those of one job all fit `i64`, or all fit `u64`.
    Value,
    Date,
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

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cell<'a> {
    Text(&'a [u8]),
    Integer(u64),
    Signed(i64),
    /// The days since 1970.
    Date(i32),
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

/// Gives `take` the cells of so many columns, with their numbers. It does so in straight code, where
/// each cell's kind is known at compile time.
#[inline(always)]
pub(super) fn for_each_cell<'a, const N: usize>(
    cells: [Cell<'a>; N],
    columns: usize,
    mut take: impl FnMut(usize, Cell<'a>),
) {
    macro_rules! unroll {
        ($($column:literal)*) => {
            const { assert!(N <= [$($column),*].len()) };
            $(if let Some(&cell) = cells.get($column) && $column < columns {
                take($column, cell);
            })*
        };
    }
    unroll!(0 1 2 3 4 5 6 7 8 9 10 11);
}
