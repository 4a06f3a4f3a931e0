//! What an input holds, told from its start and its name.

mod alphabet;
pub(crate) mod binary;
pub(crate) mod content;
mod keywords;
mod line;
pub(crate) mod live;
mod name;

pub(crate) use alphabet::{alphabet, alphabet_of_lines, mean_length};
pub(crate) use content::{by_content, has_digit_letters, is_pairs};
pub(crate) use keywords::{by_keywords, flat_preamble};
pub(crate) use line::{is_name, is_sequence, lines, words};
pub(crate) use name::{borrows_sam_header, by_extension, is_prose, is_sheet};
