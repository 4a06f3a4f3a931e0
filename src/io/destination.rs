//! Where a job's bytes go, under the name by which messages know it.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::archive::Compression;
use super::compress::compressed;
use super::escape::printable;
use super::identity::Identity;
use super::name::resolved;
use super::replace::Staged;
use super::sink::{Sink, Target};
use super::source::Source;
use super::unread::{Repeating, Unread};
use crate::{Engine, Error, Result};

pub(crate) struct Destination<'a> {
    pub(crate) name: String,
    pub(crate) path: Option<PathBuf>,
    pub(crate) is_terminal: bool,
    /// Whether it appears whole or not at all, unlike a stream.
    pub(crate) is_file: bool,
    /// The regular file that it replaces or adds to.
    pub(crate) earlier: Option<Identity>,
    unread: Option<Unread>,
    pub(crate) compression: Option<Compression>,
    /// A file whose compressor has yet to be [started](Self::start).
    unstarted: Option<Target<File>>,
    /// `None` until then, and once finished.
    sink: Option<Box<dyn Sink + 'a>>,
}

impl<'a> Destination<'a> {
    pub(crate) fn writer(writer: impl Write + Send + 'a) -> Self {
        let sink: Box<dyn Sink> = Box::new(Target::Stream(writer));
        let name = "output".to_owned();
        let (path, earlier, unread, compression, unstarted) = Default::default();
        let (is_terminal, is_file, sink) = (false, false, Some(sink));
        Self { name, path, is_terminal, is_file, earlier, unread, compression, unstarted, sink }
    }

    pub(crate) fn stdout() -> Self {
        Self {
            name: "standard output".to_owned(),
            is_terminal: io::stdout().is_terminal(),
            earlier: Identity::of_stdout(),
            ..Self::writer(io::stdout())
        }
    }

    pub(crate) fn file(path: &Path, compression: Option<Compression>) -> Result<Self> {
        let name = printable(path.as_os_str().as_encoded_bytes());
        let target = Target::open(path).map_err(|cause| Error::Io { name: name.clone(), cause })?;
        Ok(Self {
            name,
            path: Some(path.to_owned()),
            is_terminal: target.is_terminal(),
            is_file: matches!(target, Target::File(_)),
            earlier: Identity::of(path),
            unread: None,
            compression,
            unstarted: Some(target),
            sink: None,
        })
    }

    /// Gives any compressor the threads of a job, or else a single one.
    pub(crate) fn start(&mut self, engine: Option<&Engine>) -> Result<()> {
        let Some(target) = self.unstarted.take() else { return Ok(()) };
        let engine = engine.cloned().unwrap_or_else(|| Engine::cpu().on_this_thread());
        self.sink = Some(match self.compression {
            Some(kind) => compressed(target, kind, &engine).map_err(|cause| self.failure(cause))?,
            None => Box::new(target),
        });
        Ok(())
    }

    /// Refuses to replace, or add to, one of the files that the results come from.
    pub(crate) fn check_apart_from(&self, sources: &[Source]) -> Result<()> {
        let Some(earlier) = &self.earlier else { return Ok(()) };
        let Some(source) = sources.iter().find(|source| source.reads(earlier)) else {
            return Ok(());
        };
        let name = if self.path.is_some() { self.name.clone() } else { source.name() };
        Err(Error::invalid(format!("{name} is both an input and the output")))
    }

    /// If it replaces one of these files, it will do so only with content that starts with all of that.
    /// [`replace_rows`](Self::replace_rows) compares the file with the inputs in `siblings`.
    pub(crate) fn protect(&mut self, files: &[Source], siblings: &[Source]) -> Result<()> {
        let earlier = self.earlier.as_ref().filter(|_| self.is_file);
        if let Some(file) = earlier.and_then(|own| files.iter().find(|file| file.reads(own))) {
            let content =
                file.reader()?.decompressed(false).map_err(|cause| self.failure(cause))?;
            self.unread = Some(Unread { content, siblings: siblings.to_vec() });
        }
        Ok(())
    }

    /// Lifts that protection from a file whose start shows that it holds earlier results.
    pub(crate) fn replace_rows(&mut self, is_results: impl Fn(&[u8]) -> bool) {
        self.unread.take_if(|unread| unread.holds_results(is_results));
    }

    /// Refuses two destinations that are one file.
    pub(crate) fn check_distinct(&self, other: &Destination<'_>, what: &str) -> Result<()> {
        let [own, others] = [&self.path, &other.path].map(|path| path.as_deref().map(resolved));
        if own.is_some() && own == others || self.earlier.is_some() && self.earlier == other.earlier
        {
            return Err(Error::invalid(format!("{} is both {what}", self.name)));
        }
        Ok(())
    }

    pub(crate) fn write_with(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        self.start(None)?;
        let written = match (&mut self.sink, &mut self.unread) {
            (Some(sink), Some(unread)) => write(&mut Repeating(unread, sink)),
            (sink, _) => sink.as_mut().map_or(Ok(()), |sink| write(sink)),
        };
        written.map_err(|cause| self.failure(cause))
    }

    /// Passes on what has been written, unless that would change the bytes of an archive.
    pub(crate) fn flush(&mut self) -> Result<()> {
        if self.compression.is_some() { Ok(()) } else { self.write_with(|out| out.flush()) }
    }

    /// Ends the writing. A file has yet to be [published](Self::publish).
    pub(crate) fn stage(&mut self) -> Result<Option<Staged>> {
        self.start(None)?;
        let kept = self.unread.take().map_or(Ok(()), Unread::finish);
        let staged = kept.and_then(|()| self.sink.take().map_or(Ok(None), Sink::finish));
        staged.map_err(|cause| self.failure(cause))
    }

    pub(crate) fn publish(&self, staged: Option<Staged>) -> Result<()> {
        staged.map_or(Ok(()), Staged::publish).map_err(|cause| self.failure(cause))
    }

    fn failure(&self, cause: io::Error) -> Error {
        Error::Io { name: self.name.clone(), cause }
    }
}
