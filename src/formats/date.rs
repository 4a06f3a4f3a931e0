//! ISO dates, as the days since 1 January 1970.

use chrono::{Datelike, NaiveDate};

pub(crate) const NO_DAY: &str = "is no day of the calendar";

/// The day of a date that may have a time. It is the day as written, whatever the time zone.
#[inline]
pub(crate) fn day(text: &str) -> Result<i32, &'static str> {
    const NO_DATE: &str = "is not a date such as 2024-12-31";

    let (date, time) = text.as_bytes().split_first_chunk::<10>().ok_or(NO_DATE)?;
    let number = |digits: &[u8]| {
        digits
            .iter()
            .try_fold(0, |number, &digit| Some(10 * number + char::from(digit).to_digit(10)?))
    };
    let fields = [&date[..4], &date[5..7], &date[8..]].map(number);
    match fields {
        [Some(year), Some(month), Some(day)]
            if [date[4], date[7]] == [b'-'; 2] && (time.is_empty() || is_time(time)) =>
        {
            NaiveDate::from_ymd_opt(year as i32, month, day)
                .map(|date| date.to_epoch_days())
                .ok_or(NO_DAY)
        }
        _ => Err(NO_DATE),
    }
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
