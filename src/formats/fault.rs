//! What a parser says of input that breaks a rule.

/// The rule that the input breaks where the parser stopped.
pub(crate) type Fault = String;

/// A byte as a message names it.
pub(crate) fn describe(byte: u8) -> String {
    match byte {
        b' ' => "a space".to_owned(),
        b'\t' => "a tab".to_owned(),
        b'!'..=b'~' => format!("'{}'", char::from(byte)),
        _ => format!("the byte \\x{byte:02x}"),
    }
}
