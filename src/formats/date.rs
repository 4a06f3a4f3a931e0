//! ISO dates, as the days since 1 January 1970.

use std::sync::LazyLock;

use chrono::{Datelike, NaiveDate};

const NO_DATE: &str = "is not a date such as 2024-12-31";
pub(crate) const NO_DAY: &str = "is no day of the calendar";

/// The calendar repeats after so many years.
const CYCLE_YEARS: u32 = 400;

/// The first day of each month of one cycle, and that of the next cycle. Asking the library for each date takes several times as long.
static MONTHS: LazyLock<Box<[i32]>> = LazyLock::new(|| {
    let first = |month: u32| NaiveDate::from_ymd_opt((month / 12) as i32, month % 12 + 1, 1);
    (0..=12 * CYCLE_YEARS)
        .map(|month| first(month).expect("it is a date").to_epoch_days())
        .collect()
});

/// The day of a date that may have a time. It is the day as written, whatever the time zone.
#[inline(always)]
pub(crate) fn day(text: &[u8]) -> Result<i32, &'static str> {
    let &[a, b, c, d, b'-', e, f, b'-', g, h, ref time @ ..] = text else { return Err(NO_DATE) };
    let digits @ [a, b, c, d, e, f, g, h] =
        [a, b, c, d, e, f, g, h].map(|digit| u32::from(digit.wrapping_sub(b'0')));
    if digits.iter().any(|&digit| digit > 9) || !(time.is_empty() || is_time(time)) {
        return Err(NO_DATE);
    }
    let (year, month, day) = (1000 * a + 100 * b + 10 * c + d, 10 * e + f, 10 * g + h);
    if !(1..=12).contains(&month) {
        return Err(NO_DAY);
    }
    let (months, place) = (&**MONTHS, (year % CYCLE_YEARS * 12 + month) as usize);
    let (own, cycle) = (months[place - 1] + day as i32 - 1, months[months.len() - 1] - months[0]);
    (day > 0 && own < months[place])
        .then_some(own + (year / CYCLE_YEARS) as i32 * cycle)
        .ok_or(NO_DAY)
}

/// Whether what follows a date is a time, with perhaps its half of the day and its zone.
fn is_time(text: &[u8]) -> bool {
    let ([b'T' | b't', b'0'..=b'9', ..]
    | [b' ', b'0'..=b'9', b':', ..]
    | [b' ', b'0'..=b'9', _, b':', ..]) = text
    else {
        return false;
    };
    let is_clock = |word: &[u8]| {
        word.iter().all(|byte| matches!(byte, b'0'..=b':' | b'+'..=b'.' | b'Z' | b'z'))
    };
    let is_suffix = |word: &[u8]| match word {
        [b'+' | b'-', offset @ ..] => offset.len() <= 5 && is_clock(offset),
        [b'a' | b'p', b'm'] => true,
        name => name.len() <= 4 && name.iter().all(u8::is_ascii_uppercase),
    };
    // A zone's name may follow in brackets.
    let end = text.iter().position(|&byte| byte == b'[').filter(|_| text.ends_with(b"]"));
    let mut words = text[1..end.unwrap_or(text.len())].split(|&byte| byte == b' ');
    words.next().is_some_and(is_clock) && words.all(is_suffix)
}

/// What is wrong with a text that is a date in some other form.
pub(crate) fn other_form(text: &str) -> Option<&'static str> {
    let fields = Vec::from_iter(
        text.split(['/', '.', '-', ',', ' ']).filter(|field| !field.is_empty()).take(3),
    );
    let digits =
        |field: &str| if field.bytes().all(|byte| byte.is_ascii_digit()) { field.len() } else { 0 };
    match Vec::from_iter(fields.into_iter().map(digits))[..] {
        [1 | 2, 1 | 2, 2 | 4] => Some(
            "is ambiguous, since a date may start with its day or its month; write dates as 2024-12-31",
        ),
        [4, 0..=2, 1 | 2] | [1 | 2, 0, 4] | [0, 1 | 2, 4] => Some(NO_DATE),
        _ => None,
    }
}

/// The digits of a [`day`].
#[inline]
pub(crate) fn written(day: i32) -> [u8; 10] {
    let date = NaiveDate::from_epoch_days(day).expect("it has been a date");
    let two = |number: u32| [b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8];
    let ([a, b], [c, d]) = (two(date.year() as u32 / 100), two(date.year() as u32));
    let ([e, f], [g, h]) = (two(date.month()), two(date.day()));
    [a, b, c, d, b'-', e, f, b'-', g, h]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn days_are_those_of_the_calendar() {
        for year in (0..10_000).step_by(25).chain([399, 1969, 2024, 9999]) {
            for (month, own) in
                (0..14).flat_map(|month| [0, 1, 28, 29, 30, 31, 32].map(|own| (month, own)))
            {
                let expected =
                    NaiveDate::from_ymd_opt(year, month, own).map(|date| date.to_epoch_days());
                assert_eq!(
                    day(format!("{year:04}-{month:02}-{own:02}").as_bytes()),
                    expected.ok_or(NO_DAY)
                );
            }
        }
    }
}
