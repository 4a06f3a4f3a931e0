//! What an input holds, told from its start and its name.

mod alphabet;
pub(crate) mod binary;
pub(crate) mod content;
mod line;
mod name;

pub(crate) use alphabet::{alphabet, alphabet_of_lines};
pub(crate) use content::{by_content, has_digit_letters, is_pairs};
pub(crate) use line::{is_name, is_sequence, lines, words};
pub(crate) use name::{by_extension, is_prose};
