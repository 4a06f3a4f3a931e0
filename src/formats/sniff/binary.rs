//! Tells the files that are no text, in which a search would miss what they hold.

use std::ops::RangeInclusive;

use fearless_simd::{Level, dispatch};
use file_format::{FileFormat, Kind};

use crate::option::{AS_RAW, AS_TEXT, BY_INT, ENCODING};

/// The bytes that are looked at.
pub(crate) const LOOK: usize = 64 << 10;
pub(crate) const NPY_MARK: &[u8] = b"\x93NUMPY";

/// The control characters that text does without. Logs have bells, backspaces and escapes.
const CONTROLS: [RangeInclusive<u8>; 3] = [0..=6, 14..=25, 28..=31];

fn is_control(byte: &u8) -> bool {
    CONTROLS.iter().fold(false, |is_in, range| is_in | range.contains(byte))
}

/// This settles most texts. It finds how near a byte comes to the start of each range, in whole vectors.
#[inline(always)]
fn has_controls(bytes: &[u8]) -> bool {
    let starts = CONTROLS.map(|range| *range.start());
    let mut nearest = [u8::MAX; CONTROLS.len()];
    for byte in bytes {
        for (nearest, start) in nearest.iter_mut().zip(starts) {
            *nearest = byte.wrapping_sub(start).min(*nearest);
        }
    }
    CONTROLS.iter().zip(nearest).any(|(range, nearest)| nearest <= range.end() - range.start())
}

/// Whether it is in a binary format, known or not.
pub(crate) fn is_binary(level: Level, start: &[u8]) -> bool {
    let has_controls = dispatch!(level, _simd => has_controls(start));
    has_controls && (looks_binary(start) || known_format(start).is_some())
}

/// What it is and what to do, if it starts with the mark of a binary format.
pub(crate) fn known_format(start: &[u8]) -> Option<String> {
    /// Many marks are a few letters, with which a text may start too. A binary header has more.
    const HEADER_BYTES: usize = 512;

    if !start.iter().take(HEADER_BYTES).any(is_control) && !looks_binary(start) {
        return None;
    }
    let complaint = match start {
        [b'C', b'R', b'A', b'M', 1..=4, ..] => "CRAM; pipe it in through `samtools view -u`",
        _ if start.starts_with(NPY_MARK) => &format!(
            "a NumPy .npy array; `runs` and `count {BY_INT}` read its values, and {AS_RAW} its bytes"
        ),
        // The library knows this header only with the default size of its dictionary.
        [0x5d, 0, 0, ..] => &format!("lzma data; unpack it, or use {AS_RAW}"),
        _ => {
            let format = FileFormat::from_bytes(start);
            let (name, extension) = (format.name(), format.extension());
            let is_text = format.media_type().starts_with("text/");
            return match format.kind() {
                _ if is_text || format == FileFormat::ArbitraryBinaryData => None,
                Kind::Archive => Some(format!("a {extension} archive; unpack it, or use {AS_RAW}")),
                Kind::Compressed => Some(format!("{extension} data; unpack it, or use {AS_RAW}")),
                _ => Some(format!("in the binary format {name}; {AS_RAW} takes its bytes")),
            };
        }
    };
    Some(complaint.to_owned())
}

/// Whether control characters are strewn over it, as over packed data, numbers or UTF-16. A text may
/// have a few, or one to part its fields or its paths, or the stretch of zeros that a crash leaves.
pub(crate) fn looks_binary(start: &[u8]) -> bool {
    const MOST_STRAY: usize = 3;
    /// Random bytes have one in ten.
    const BYTES_A_STRAY: usize = 100;

    // The look may end inside a character.
    let is_utf8 = str::from_utf8(start).err().is_none_or(|error| error.error_len().is_none());
    let is_path = |path: &[u8]| path.len() > 2 && !path.iter().any(is_control);
    let is_list = || start.rsplit(|&byte| byte == 0).skip(1).all(is_path);
    // A stretch of zeros counts once. Sums that fit a byte are taken with vectors.
    let mut strays = start.first().map_or(0, |first| usize::from(is_control(first)));
    let mut parts =
        start.chunks(u8::MAX.into()).zip(start[start.len().min(1)..].chunks(u8::MAX.into()));
    let has_many = parts.any(|(before, own)| {
        let is_stray = |(before, own): (&u8, &u8)| u8::from(is_control(own) & (before | own != 0));
        strays += usize::from(before.iter().zip(own).map(is_stray).fold(0, u8::wrapping_add));
        strays > MOST_STRAY.max(start.len() / BYTES_A_STRAY)
    });
    has_many && !(is_utf8 && is_list())
}

pub(crate) fn is_utf32(start: &[u8]) -> bool {
    matches!(start, [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..])
}

pub(crate) fn not_utf8() -> String {
    format!(
        "the text is not UTF-8, so its letters beyond ASCII would be missed; give its {ENCODING}, or {AS_TEXT} to take it as it is"
    )
}

/// Whether what is not ASCII in it is mostly not UTF-8 either.
pub(crate) fn is_legacy_text(start: &[u8]) -> bool {
    let (mut valid, mut invalid) = (0, 0);
    for chunk in start.utf8_chunks() {
        valid += chunk.valid().chars().filter(|char| !char.is_ascii()).count();
        invalid += usize::from(!chunk.invalid().is_empty());
    }
    // The look may end inside a character.
    let is_cut = start.len() == LOOK && !start[LOOK - 1].is_ascii();
    invalid > valid + usize::from(is_cut)
}
