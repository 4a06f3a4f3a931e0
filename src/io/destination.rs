//! Where a job's bytes go, under the name by which messages know it.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::archive::Compression;
use super::escape::printable;
use super::name::resolved;
use super::replace::Staged;
use super::sink::{Sink, Target};
use super::source::Source;
use crate::{Error, Result};

pub(crate) struct Destination<'a> {
    pub(crate) name: String,
    pub(crate) path: Option<PathBuf>,
    pub(crate) is_terminal: bool,
    /// The regular file that it replaces or adds to.
    earlier: Option<Handle>,
    /// `None` once finished.
    sink: Option<Box<dyn Sink + 'a>>,
}

impl<'a> Destination<'a> {
    pub(crate) fn writer(writer: impl Write + Send + 'a) -> Self {
        let sink: Box<dyn Sink> = Box::new(Target::Stream(writer));
        let name = "output".to_owned();
        Self { name, path: None, is_terminal: false, earlier: None, sink: Some(sink) }
    }

    pub(crate) fn stdout() -> Self {
        let is_file = |out: &Handle| out.as_file().metadata().is_ok_and(|about| about.is_file());
        Self {
            name: "standard output".to_owned(),
            is_terminal: io::stdout().is_terminal(),
            earlier: Handle::stdout().ok().filter(is_file),
            ..Self::writer(io::stdout())
        }
    }

    pub(crate) fn file(path: &Path, compression: Option<Compression>) -> Result<Self> {
        let name = printable(path.as_os_str().as_encoded_bytes());
        let opened = Target::open(path)
            .and_then(|file| Ok((file.is_terminal(), file.compressed(compression)?)));
        let (is_terminal, sink) =
            opened.map_err(|cause| Error::Io { name: name.clone(), cause })?;
        let earlier = path.is_file().then(|| Handle::from_path(path).ok()).flatten();
        Ok(Self { name, path: Some(path.to_owned()), is_terminal, earlier, sink: Some(sink) })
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
        let written = self.sink.as_mut().map_or(Ok(()), |sink| write(sink));
        written.map_err(|cause| self.failure(cause))
    }

    /// Ends the writing. A file has yet to be [published](Self::publish).
    pub(crate) fn stage(&mut self) -> Result<Option<Staged>> {
        self.sink.take().map_or(Ok(None), Sink::finish).map_err(|cause| self.failure(cause))
    }

    pub(crate) fn publish(&self, staged: Option<Staged>) -> Result<()> {
        staged.map_or(Ok(()), Staged::publish).map_err(|cause| self.failure(cause))
    }

    fn failure(&self, cause: io::Error) -> Error {
        Error::Io { name: self.name.clone(), cause }
    }
}
