//! Files that appear whole or not at all, streams, and compression over either.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// A writer with a last step that may fail. Dropped without it, a file is discarded.
pub(super) trait Sink: Write + Send {
    fn finish(self: Box<Self>) -> io::Result<()>;
}

pub(super) enum Destination<W> {
    Atomic(AtomicWriteFile),
    Stream(W),
}

impl Destination<File> {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        if path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let mut target = PathBuf::from(path);
        for _ in 0..MOST_LINKS {
            // These name a descriptor that the shell has opened, perhaps to append to a file.
            let is_descriptor =
                ["/dev/fd", "/proc"].iter().any(|folder| target.starts_with(folder));
            match fs::read_link(&target) {
                Ok(link) if !is_descriptor => target.set_file_name(link),
                _ if is_descriptor || fs::metadata(&target).is_ok_and(|about| !about.is_file()) => {
                    return File::options().append(true).open(target).map(Self::Stream);
                }
                _ => return AtomicWriteFile::open(target).map(Self::Atomic),
            }
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }

    pub(super) fn is_terminal(&self) -> bool {
        matches!(self, Self::Stream(file) if file.is_terminal())
    }

    /// Adds the compression that the path's extension names, and gives the extension under that.
    pub(super) fn compressed_as(self, path: &Path) -> io::Result<(Box<dyn Sink>, String)> {
        let extension = |path: &Path| {
            path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
        };
        let sink: Box<dyn Sink> = match extension(path).as_str() {
            "gz" => Box::new(flate2::write::GzEncoder::new(self, flate2::Compression::default())),
            "zst" => {
                let mut encoder = zstd::Encoder::new(self, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Box::new(encoder)
            }
            "xz" => Box::new(liblzma::write::XzEncoder::new(self, 1)),
            "bz2" => Box::new(bzip2::write::BzEncoder::new(self, bzip2::Compression::default())),
            _ => return Ok((Box::new(self), extension(path))),
        };
        Ok((sink, extension(&path.with_extension(""))))
    }
}

impl<W: Write> Write for Destination<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Atomic(file) => file.write(bytes),
            Self::Stream(stream) => stream.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Atomic(file) => file.flush(),
            Self::Stream(stream) => stream.flush(),
        }
    }
}

impl<W: Write + Send> Sink for Destination<W> {
    fn finish(self: Box<Self>) -> io::Result<()> {
        match *self {
            Self::Atomic(file) => file.commit(),
            Self::Stream(mut stream) => stream.flush(),
        }
    }
}

macro_rules! compressors {
    ($($encoder:ty),*) => {$(
        impl Sink for $encoder {
            fn finish(self: Box<Self>) -> io::Result<()> {
                Box::new((*self).finish()?).finish()
            }
        }
    )*};
}
compressors!(
    flate2::write::GzEncoder<Destination<File>>,
    zstd::Encoder<'static, Destination<File>>,
    liblzma::write::XzEncoder<Destination<File>>,
    bzip2::write::BzEncoder<Destination<File>>
);
