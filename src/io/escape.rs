//! Keeps users' text from being taken for a separator or for a terminal's command.

use std::io::Write;

/// Appends `text` as a value of a table or TSV, from which it can be restored.
pub(crate) fn escape(out: &mut Vec<u8>, text: &[u8]) {
    escape_where(out, text, |byte| byte.is_ascii_control() || byte == b'\\');
}

/// Appends `text` for a terminal, with its tabs, line feeds and backslashes as they are.
pub(crate) fn escape_controls(out: &mut Vec<u8>, text: &[u8]) {
    let shown = escaped_string(text, |byte| byte.is_ascii_control() && !b"\t\n".contains(&byte));
    out.extend_from_slice(without_c1(&shown).as_bytes());
}

/// `text` with the bytes of U+0080 to U+009F escaped, since some terminals obey those.
pub(crate) fn without_c1(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for char in text.chars() {
        match char {
            '\u{80}'..='\u{9f}' => shown += &format!("\\xc2\\x{:02x}", u32::from(char)),
            _ => shown.push(char),
        }
    }
    shown
}

/// `text` for a message.
pub(crate) fn printable(text: &[u8]) -> String {
    without_c1(&escaped_string(text, |byte| byte.is_ascii_control()))
}

/// Likewise, but only the start of a long one.
pub(crate) fn abridged(text: &[u8]) -> String {
    const MOST_CHARS: usize = 80;

    let mut starts = (0..text.len()).filter(|&at| text[at] & 0xc0 != 0x80 || at > 4 * MOST_CHARS);
    starts.nth(MOST_CHARS).map_or_else(|| printable(text), |end| printable(&text[..end]) + "…")
}

/// `text` with only its invalid bytes escaped.
pub(crate) fn valid_utf8(text: &[u8]) -> String {
    escaped_string(text, |_| false)
}

fn escaped_string(text: &[u8], is_special: impl Fn(u8) -> bool) -> String {
    let mut out = Vec::new();
    escape_where(&mut out, text, is_special);
    String::from_utf8_lossy(&out).into_owned()
}

/// Escapes the ASCII bytes that are special, and the bytes that are not valid UTF-8.
#[inline(always)]
pub(crate) fn escape_where(out: &mut Vec<u8>, text: &[u8], is_special: impl Fn(u8) -> bool) {
    if !text.iter().fold(false, |any, &byte| any | !byte.is_ascii() | is_special(byte)) {
        return out.extend_from_slice(text);
    }
    escape_each(out, text, is_special);
}

#[inline(never)]
fn escape_each(out: &mut Vec<u8>, text: &[u8], is_special: impl Fn(u8) -> bool) {
    let hex = |out: &mut Vec<u8>, byte: u8| _ = write!(out, "\\x{byte:02x}");
    for stretch in text.utf8_chunks() {
        for byte in stretch.valid().bytes() {
            match byte {
                _ if !is_special(byte) => out.push(byte),
                b'\t' => out.extend(b"\\t"),
                b'\n' => out.extend(b"\\n"),
                b'\r' => out.extend(b"\\r"),
                b'\\' => out.extend(b"\\\\"),
                _ => hex(out, byte),
            }
        }
        stretch.invalid().iter().for_each(|&byte| hex(out, byte));
    }
}
