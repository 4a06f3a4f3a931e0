//! One whole number or date, as people and their programs write it.

use crate::formats::date;
use crate::formats::fault::Fault;
use crate::io::escape::{abridged, printable};
use crate::option::{BY_VALUE, SORT};

/// Room for any number, however it is padded.
pub(super) const MOST_CELL: usize = 256;

/// What tables have for a value that they lack.
const MISSING: [&str; 9] = ["na", "n/a", "#n/a", "<na>", "nan", "null", "none", "inf", "?"];

pub(super) const GROUPED: &str = "is ambiguous; write numbers without thousands separators";

/// A cell's text without the white space and the quotes around it.
pub(super) fn bare(cell: &str) -> &str {
    let cell = cell.trim();
    let unquoted =
        ['"', '\''].iter().find_map(|&quote| cell.strip_prefix(quote)?.strip_suffix(quote));
    unquoted.map_or(cell, str::trim)
}

/// What the values of an input are. A date stands for its day.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Notation {
    #[default]
    Integer,
    Date,
}

impl Notation {
    /// That of an input with this first value.
    pub(crate) fn of(cell: &[u8]) -> Self {
        if Self::Date.parse(cell, false).is_ok() { Self::Date } else { Self::Integer }
    }

    /// The exact value of a cell. Where a comma cannot part two values, it may be the decimal mark.
    #[inline(always)]
    pub(crate) fn parse(self, cell: &[u8], decimal_comma: bool) -> Result<i128, Fault> {
        let plain = match self {
            Self::Integer => str::from_utf8(cell).ok().and_then(|text| text.parse::<i64>().ok()),
            Self::Date => date::day(cell).ok().map(i64::from),
        };
        plain.map_or_else(|| self.parse_any(cell, decimal_comma), |value| Ok(value.into()))
    }

    fn parse_any(self, cell: &[u8], decimal_comma: bool) -> Result<i128, Fault> {
        let text = String::from_utf8_lossy(cell);
        let text = bare(&text);
        let value = match self {
            Self::Integer => {
                text.parse::<i64>().map(i128::from).or_else(|_| decimal(text, decimal_comma))
            }
            Self::Date => date::day(text.as_bytes()).map(i128::from),
        };
        value.map_err(|why| match date::day(text.as_bytes()) {
            Ok(_) => format!(
                "{} is a date, and no whole number; `count {BY_VALUE}` counts any cells",
                quoted(text)
            ),
            Err(_)
                if self == Self::Integer
                    && text.chars().all(char::is_alphabetic)
                    && !MISSING.contains(&&*text.to_lowercase())
                    && !text.is_empty() =>
            {
                format!("{} {why}; `count {BY_VALUE}` counts any cells", quoted(text))
            }
            Err(own) if own == date::NO_DAY => format!("{} {own}", quoted(text)),
            Err(_) => format!("{} {}", quoted(text), date::other_form(text).unwrap_or(why)),
        })
    }

    /// What is wrong with a value that falls, where gaps are sought.
    pub(crate) fn falls(self, value: i128, last: i128) -> Fault {
        let [value, last] = [value, last].map(|value| match self {
            Self::Integer => value.to_string(),
            Self::Date => printable(&date::written(value as i32)),
        });
        format!(
            "{value} is less than {last} before it; sort the values with {SORT} to find their gaps"
        )
    }
}

fn decimal(text: &str, decimal_comma: bool) -> Result<i128, &'static str> {
    const NOT_WHOLE: &str = "is not a whole number";
    /// C's `%g`, and so awk, rounds to six digits.
    const ROUNDED_FRACTION: usize = 5;

    if [',', '.', ' ', '\'', '\u{a0}', '\u{202f}'].iter().any(|&mark| is_grouped(text, mark)) {
        return Err(if text.contains('.') && !text.ends_with(".000") {
            NOT_WHOLE
        } else {
            GROUPED
        });
    }
    let negated = text.strip_prefix(['-', '\u{2212}']);
    let unsigned = negated.or(text.strip_prefix('+')).unwrap_or(text);
    let (digits, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = digits
        .split_once(|mark| mark == '.' || decimal_comma && mark == ',')
        .unwrap_or((digits, ""));
    if whole.is_empty() || !is_digits(whole) || !is_digits(fraction) {
        return Err(NOT_WHOLE);
    }
    let exponent: usize = exponent.parse().map_err(|_| NOT_WHOLE)?;
    let (moved, rest) = fraction.split_at(exponent.min(fraction.len()));
    // R writes a round number so wherever that is shorter. Other programs round to a fixed width.
    let is_exact = || {
        unsigned.contains('e')
            && !fraction.ends_with('0')
            && whole.len() == 1
            && unsigned.len() <= exponent
            && fraction.len() < ROUNDED_FRACTION
    };
    let zeros = exponent - moved.len();
    if zeros > 0 && !is_exact() {
        return Err("may have been rounded; write it with all its digits");
    }
    if rest.bytes().any(|digit| digit != b'0') {
        return Err(NOT_WHOLE);
    }
    let append = |value: u64, digit: u8| value.checked_mul(10)?.checked_add((digit - b'0').into());
    // Any more zeros overflow too, unless the value is 0.
    let zeros = std::iter::repeat_n(b'0', zeros.min(MOST_CELL));
    let magnitude =
        whole.bytes().chain(moved.bytes()).chain(zeros).try_fold(0, append).map(i128::from);
    let value = magnitude.map(|magnitude| if negated.is_some() { -magnitude } else { magnitude });
    value.filter(|&value| value >= i64::MIN.into()).ok_or("does not fit in 64 bits")
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether it could be one number with this mark between its thousands.
pub(super) fn is_grouped(text: &str, mark: char) -> bool {
    text.trim_start_matches(['-', '+']).split_once(mark).is_some_and(|(first, rest)| {
        let is_first =
            (1..=3).contains(&first.len()) && !first.starts_with('0') && is_digits(first);
        is_first && rest.split(mark).all(|group| group.len() == 3 && is_digits(group))
    })
}

/// Whether a cell is meant as a value, good or bad, and so is no title or column name.
pub(in crate::formats) fn is_value(cell: &str) -> bool {
    let is_prose = cell.contains(' ')
        && cell.contains(char::is_alphabetic)
        && date::day(cell.as_bytes()).is_err();
    let starts_with_digit =
        cell.chars().find(|char| char.is_alphanumeric()).is_some_and(char::is_numeric);
    starts_with_digit && !is_prose || MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// The start of a user's text, for a message.
pub(super) fn quoted(text: &str) -> String {
    format!("'{}'", abridged(text.as_bytes()))
}
