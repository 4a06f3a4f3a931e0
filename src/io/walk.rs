//! The files of a folder and of those below it.

use std::cmp::Ordering;
use std::fs;
use std::path::{Path, PathBuf, is_separator};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ignore::overrides::{Override, OverrideBuilder};
use ignore::{DirEntry, WalkBuilder, WalkState};

use super::identity::Identity;
use super::name::resolved;
use super::replace::is_draft;
use super::source::Source;
use crate::engine::lock::lock;
use crate::option::GLOB;
use crate::{Engine, Error, Result};

/// A thread counts so many bytes of names at a time. One lock for each file would take most of the walk's time.
const BYTES_AT_ONCE: usize = 16 << 10;

/// Which files to take.
pub(crate) struct Walk<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) hidden: bool,
    pub(crate) globs: &'a [String],
    /// The files to leave out.
    pub(crate) outputs: &'a [Identity],
    /// The links to folders that it has met, and not followed.
    pub(crate) linked_folders: AtomicUsize,
    /// The outputs that it has met, and left out.
    pub(crate) met_outputs: Mutex<Vec<Source>>,
}

impl Walk<'_> {
    /// In the order of their names. It stops once they take more than `most_bytes`. What cannot be
    /// looked at is listed too, and fails when it is opened.
    pub(crate) fn files(&self, folder: &Path, most_bytes: usize) -> Result<Vec<Source>> {
        let (hidden, found, bytes) = (self.hidden, &Mutex::default(), &AtomicUsize::new(0));
        let mut walk = WalkBuilder::new(folder);
        walk.standard_filters(false).overrides(self.filter(folder)?).threads(self.engine.threads());
        // The library's own filter would let a glob bring hidden files back.
        walk.filter_entry(move |entry| match entry.file_name().as_encoded_bytes() {
            name @ [b'.', ..] => hidden && !is_draft(name),
            _ => true,
        });
        walk.build_parallel().run(|| {
            let mut found = Found { own: Vec::new(), uncounted_bytes: 0, all: found };
            Box::new(move |entry| {
                let source = match entry {
                    Ok(entry) => self.source(entry),
                    Err(error) => Some(Source::path(path_of(&error).unwrap_or(folder))),
                };
                found.uncounted_bytes += source.as_ref().map_or(0, Source::bytes_in_list);
                found.own.extend(source);
                if found.uncounted_bytes < BYTES_AT_ONCE {
                    return WalkState::Continue;
                }
                let before = bytes.fetch_add(std::mem::take(&mut found.uncounted_bytes), Relaxed);
                let goes_on = before <= most_bytes && self.engine.monitor().check().is_ok();
                if goes_on { WalkState::Continue } else { WalkState::Quit }
            })
        });
        let mut sources = std::mem::take(&mut *lock(found));
        // This sort merges the runs that it finds.
        sources.sort_by(by_names);
        self.engine.monitor().check().map(|()| sources)
    }

    /// Whether it would meet a file at this path, once there is one.
    pub(crate) fn would_meet(&self, folder: &Path, file: &Path) -> Result<bool> {
        let file = resolved(file);
        let Ok(within) = file.strip_prefix(resolved(folder)) else { return Ok(false) };
        let (filter, mut path) = (self.filter(folder)?, PathBuf::from(folder));
        Ok(within.iter().all(|name| {
            path.push(name);
            let is_hidden = name.as_encoded_bytes().starts_with(b".") && !self.hidden;
            !is_hidden && !filter.matched(&path, path.is_dir()).is_ignore()
        }))
    }

    fn filter(&self, folder: &Path) -> Result<Override> {
        let mut filter = OverrideBuilder::new(folder);
        let refusal = |cause| Error::invalid(format!("{GLOB}: {cause}"));
        for glob in self.globs {
            // The library would pass over these as blank lines and comments, and so take every file.
            match glob.trim_end().as_bytes() {
                [] => return Err(Error::invalid(format!("{GLOB} is empty"))),
                [b'#', ..] => filter.add(&format!("[#]{}", &glob[1..])),
                _ => filter.add(glob),
            }
            .map_err(refusal)?;
        }
        filter.build().map_err(refusal)
    }

    /// Pipes and devices are left out, since reading one may never end.
    fn source(&self, entry: DirEntry) -> Option<Source> {
        if entry.depth() == 0 || entry.file_type()?.is_dir() {
            return None;
        }
        let path = entry.into_path();
        let Ok(about) = fs::metadata(&path) else { return Some(Source::path(path)) };
        if about.is_dir() {
            self.linked_folders.fetch_add(1, Relaxed);
        }
        if self.outputs.iter().any(|one| one.is_at(&path, &about)) {
            let output = Source::path(path);
            let note = format!("{} is the output, so it was not read", output.name());
            self.engine.monitor().note(&note);
            lock(&self.met_outputs).push(output);
            return None;
        }
        about.is_file().then(|| Source::listed(path, &about, true))
    }
}

/// The files that one thread has met. In the end it sorts them, and adds them to those of `all`.
struct Found<'a> {
    own: Vec<Source>,
    uncounted_bytes: usize,
    all: &'a Mutex<Vec<Source>>,
}

impl Drop for Found<'_> {
    fn drop(&mut self) {
        self.own.sort_unstable_by(by_names);
        lock(self.all).append(&mut self.own);
    }
}

/// The order of [`Path`], but faster: a folder's files come before any longer name.
fn by_names(one: &Source, other: &Source) -> Ordering {
    let (one, other) = (one.label(), other.label());
    let words = one.as_chunks::<8>().0.iter().zip(other.as_chunks::<8>().0);
    let common = 8 * words.take_while(|(own, others)| own == others).count();
    let rank = |byte: &u8| if is_separator((*byte).into()) { 0 } else { *byte };
    one[common..].iter().map(rank).cmp(other[common..].iter().map(rank))
}

fn path_of(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, .. } => Some(path),
        ignore::Error::WithDepth { err, .. } => path_of(err),
        _ => None,
    }
}
