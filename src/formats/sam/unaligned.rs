//! A record of FASTQ as a line of SAM, for a read that has no alignment.

use super::flags::{FIRST, LAST, MATE_UNMAPPED, PAIRED, UNMAPPED};
use super::record::check_text;
use super::to_bam::LONGEST_NAME;
use crate::alphabet::bases;
use crate::formats::fault::{Fault, describe};
use crate::formats::lines::is_space;

/// A read of a pair.
#[derive(Clone, Copy)]
pub(crate) struct Mate<'a> {
    /// What both reads are called.
    pub(crate) name: &'a [u8],
    pub(crate) is_first: bool,
}

/// Appends the line without its end. Whatever follows the name becomes the comment `CO:Z`. The read has
/// the flags of a mate if it is given as one, or if its name ends in `/1` or `/2`.
pub(crate) fn convert(
    record: &[u8],
    mate: Option<Mate<'_>>,
    out: &mut Vec<u8>,
) -> Result<(), Fault> {
    let mut lines = record.split(|byte| b"\n\r".contains(byte)).map(<[u8]>::trim_ascii_end);
    let title = lines.next().and_then(|line| line.get(1..)).unwrap_or_default().trim_ascii_start();
    let (name, comment) =
        title.split_at(title.iter().position(|&byte| is_space(byte)).unwrap_or(title.len()));
    let named = match name {
        [name @ .., b'/', last @ (b'1' | b'2')] => Some(Mate { name, is_first: *last == b'1' }),
        _ => None,
    };
    let (name, mate) = mate.or(named).map_or((name, 0), |Mate { name, is_first }| {
        (name, PAIRED | MATE_UNMAPPED | if is_first { FIRST } else { LAST })
    });
    let is_sound = name.iter().all(u8::is_ascii_graphic) && !name.starts_with(b"@");
    if !is_sound || !(1..=LONGEST_NAME).contains(&name.len()) {
        return Err(format!(
            "its name must be 1 to {LONGEST_NAME} bytes of printable ASCII, the first no '@'"
        ));
    }
    out.extend(name.iter().chain(b"\t"));
    out.extend(itoa::Buffer::new().format(UNMAPPED | mate).as_bytes());
    out.extend(b"\t*\t0\t0\t*\t*\t0\t0\t");

    let start = out.len();
    out.extend(lines.by_ref().take_while(|line| !line.starts_with(b"+")).flatten());
    for letter in &mut out[start..] {
        *letter = match *letter {
            b'A' | b'C' | b'G' | b'T' | b'N' | b'.' => continue,
            b'U' | b'u' => *letter - 1,
            code if code.is_ascii_alphabetic() && bases(code) != 0 => continue,
            odd => return Err(format!("{} is no base there", describe(odd))),
        };
    }
    if out.len() == start {
        out.extend(b"*\t*");
    } else {
        out.push(b'\t');
        out.extend(lines.flatten().filter(|&&byte| !is_space(byte)));
    }
    if let comment @ [_, ..] = comment.trim_ascii_start() {
        out.extend(b"\tCO:Z:");
        let start = out.len();
        out.extend(comment.iter().map(|&byte| if is_space(byte) { b' ' } else { byte }));
        check_text("its title", &out[start..])?;
    }
    Ok(())
}
