//! Tells an archive by its first bytes, and unpacks those that can only be read as a stream.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use bzip2::bufread::BzDecoder;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Compression {
    /// Any member of which may be a BGZF block, as all are that are written.
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

impl Compression {
    /// The bytes that tell them apart.
    pub(crate) const MARK_BYTES: usize = 10;

    pub(crate) fn of_extension(extension: &str) -> Option<Self> {
        match extension {
            "gz" | "gzip" | "bgz" | "bgzf" => Some(Self::Gzip),
            "zst" | "zstd" => Some(Self::Zstd),
            "xz" => Some(Self::Xz),
            "bz2" | "bzip2" => Some(Self::Bzip2),
            _ => None,
        }
    }

    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Gzip => "gz",
            Self::Zstd => "zst",
            Self::Xz => "xz",
            Self::Bzip2 => "bz2",
        }
    }

    pub(super) fn of(start: &[u8]) -> Option<Self> {
        match start {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            // Text may start with "BZh", so the mark of a first block or of the end must follow.
            [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..] => [b"1AY&SY", b"\x17rE8P\x90"]
                .iter()
                .any(|mark| mark.iter().zip(rest).all(|(a, b)| a == b))
                .then_some(Self::Bzip2),
            _ => None,
        }
    }
}

pub(super) type Stream = Box<dyn Read + Send>;

pub(super) fn zstd(input: impl Read + Send + 'static) -> io::Result<Stream> {
    let mut decoder = zstd::Decoder::new(input)?;
    // Genomes are often packed with `--long=31`.
    decoder.window_log_max(31)?;
    Ok(Box::new(Archive(decoder, "zstd")))
}

pub(super) fn xz(input: impl Read + Send + 'static) -> Stream {
    let decoder = Archive(liblzma::read::XzDecoder::new_multi_decoder(input), "xz");
    Box::new(Steady(BufReader::with_capacity(MOST_LOST_BYTES, decoder)))
}

/// The most that a decoder has made and yet drops when it meets damage.
pub(super) const MOST_LOST_BYTES: usize = 256 << 10;

/// Reads in steps of its own, so that what is dropped before damage does not depend on its reader's.
struct Steady<R>(R);

impl<R: BufRead> Read for Steady<R> {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        self.0.fill_buf()?.read(room).inspect(|&read| self.0.consume(read))
    }
}

pub(super) fn bzip2(input: impl Read + Send + 'static) -> Stream {
    Box::new(Bzip2Streams(Some(Archive(BzDecoder::new(BufReader::new(input)), "bzip2"))))
}

/// One stream after another, and then any padding. `None` after the last.
struct Bzip2Streams<R>(Option<Archive<BzDecoder<R>>>);

impl<R: BufRead> Read for Bzip2Streams<R> {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        while let Some(mut stream) = self.0.take() {
            let read = stream.read(room)?;
            if read > 0 || room.is_empty() {
                self.0 = Some(stream);
                return Ok(read);
            }
            let mut rest = stream.0.into_inner();
            match rest.fill_buf()? {
                [b'B', ..] => self.0 = Some(Archive(BzDecoder::new(rest), "bzip2")),
                _ => check_padding(rest, "bzip2")?,
            }
        }
        Ok(0)
    }
}

/// Zeros may follow the last stream, as on a tape.
pub(super) fn check_padding(rest: impl BufRead, format: &str) -> io::Result<()> {
    match rest.bytes().find(|byte| !matches!(byte, Ok(0))).transpose()? {
        Some(_) => Err(io::Error::other(format!(
            "the {format} data is corrupt: other bytes follow its end"
        ))),
        None => Ok(()),
    }
}

/// A decompressor whose complaints name its format.
pub(super) struct Archive<R>(pub(super) R, pub(super) &'static str);

impl<R: Read> Read for Archive<R> {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        let format = self.1;
        self.0.read(room).map_err(|error| match error.kind() {
            _ if error.raw_os_error().is_some() => error,
            ErrorKind::UnexpectedEof => io::Error::other(format!("the {format} data is truncated")),
            _ => io::Error::other(format!("the {format} data is corrupt: {error}")),
        })
    }
}
