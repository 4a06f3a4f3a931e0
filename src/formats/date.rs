//! ISO dates, as the days since 1 January 1970.

use chrono::{Datelike, NaiveDate};

pub(crate) const NO_DAY: &str = "is no day of the calendar";

/// The day of a date that may have a time. It is the day as written, whatever the time zone.
#[inline(always)]
pub(crate) fn day(text: &[u8]) -> Result<i32, &'static str> {
    const NO_DATE: &str = "is not a date such as 2024-12-31";

    let &[a, b, c, d, b'-', e, f, b'-', g, h, ref time @ ..] = text else { return Err(NO_DATE) };
    let digits @ [a, b, c, d, e, f, g, h] =
        [a, b, c, d, e, f, g, h].map(|digit| u32::from(digit.wrapping_sub(b'0')));
    if digits.iter().any(|&digit| digit > 9) || !(time.is_empty() || is_time(time)) {
        return Err(NO_DATE);
    }
    let date =
        NaiveDate::from_ymd_opt((1000 * a + 100 * b + 10 * c + d) as i32, 10 * e + f, 10 * g + h);
    date.map(|date| date.to_epoch_days()).ok_or(NO_DAY)
}

/// Whether what follows a date starts as a time does.
fn is_time(text: &[u8]) -> bool {
    matches!(
        text,
        [b'T' | b't', b'0'..=b'9', ..]
            | [b' ', b'0'..=b'9', b':', ..]
            | [b' ', b'0'..=b'9', b'0'..=b'9', b':', ..]
    )
}

/// What is wrong with a text that is a date in some other order.
pub(crate) fn other_order(text: &str) -> Option<&'static str> {
    let date = text.split([' ', 'T']).next()?;
    let fields = Vec::from_iter(date.split(['/', '.', '-']));
    let is_number = |field: &&str| {
        (1..=4).contains(&field.len()) && field.bytes().all(|byte| byte.is_ascii_digit())
    };
    match fields[..] {
        [first, second, year]
            if fields.iter().all(is_number)
                && first.len().max(second.len()) <= 2
                && year.len() % 2 == 0 =>
        {
            Some(
                "is ambiguous, since a date may start with its day or its month; write dates as 2024-12-31",
            )
        }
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
