//! A text as a cell of CSV (RFC 4180) that a spreadsheet shows, and does not run.

use crate::io::escape::escape_where;

pub(super) fn append(out: &mut Vec<u8>, text: &[u8]) {
    // Spreadsheets may also split at tabs and semicolons.
    let is_quoted = text.iter().any(|byte| b",\"\n\r\t;".contains(byte));
    out.extend(is_quoted.then_some(b'"'));
    out.extend(is_formula(text).then_some(b'\''));
    for (index, part) in text.split(|&byte| byte == b'"').enumerate() {
        out.extend(if index > 0 { &b"\"\""[..] } else { b"" });
        escape_where(out, part, |byte| byte.is_ascii_control() && !b"\t\n\r".contains(&byte));
    }
    out.extend(is_quoted.then_some(b'"'));
}

/// Spreadsheets pass over a tab or a line end before the sign.
fn is_formula(text: &[u8]) -> bool {
    let start = text.iter().position(|byte| !b"\t\n\r".contains(byte)).unwrap_or(0);
    let is_number = || {
        let is_decimal = text.iter().any(u8::is_ascii_digit);
        is_decimal && str::from_utf8(text).is_ok_and(|text| text.parse::<f64>().is_ok())
    };
    matches!(text[start..], [b'=' | b'+' | b'-' | b'@', _, ..]) && !is_number()
}
