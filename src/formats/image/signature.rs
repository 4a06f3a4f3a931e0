//! The program's name in a painting's metadata, by which a later run knows that it may replace it.

use std::path::Path;

use image::ImageDecoder;
use tiff::tags::Tag;

use super::file::File;
use crate::io::escape::printable;
use crate::io::source::Source;
use crate::option::FORCE;
use crate::{Engine, Error, Result};

pub(super) const SOFTWARE: &str = "lanework";

/// EXIF with nothing but the tag `Software`: a header, a directory of one entry, and its text.
pub(super) fn exif() -> Vec<u8> {
    let len = (SOFTWARE.len() as u32 + 1).to_be_bytes();
    let (head, tail) = (b"MM\0*\0\0\0\x08\0\x01\x01\x31\0\x02", b"\0\0\0\x1a\0\0\0\0");
    [&head[..], &len, tail, SOFTWARE.as_bytes(), b"\0"].concat()
}

/// Refuses to replace a file that holds anything but a painting.
pub(crate) fn check_replaceable(engine: &Engine, path: &Path) -> Result<()> {
    let holds_something = path.metadata().is_ok_and(|about| about.is_file() && about.len() > 0);
    let file = || File::new(&Source::path(path), engine.memory() as u64);
    if !holds_something || file().is_ok_and(|file| is_signed(&file)) {
        return Ok(());
    }
    let name = printable(path.as_os_str().as_encoded_bytes());
    Err(Error::invalid(format!(
        "{name} exists and is no painting of lanework's; {FORCE} replaces it"
    )))
}

fn is_signed(file: &File) -> bool {
    match file.tiff() {
        Some(mut tiff) => {
            tiff.get_tag_ascii_string(Tag::Software).is_ok_and(|name| name == SOFTWARE)
        }
        None => file
            .decoder()
            .and_then(|mut decoder| decoder.exif_metadata())
            .is_ok_and(|own| own == Some(exif())),
    }
}
