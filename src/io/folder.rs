//! Any number of files in one folder that are written at the same time, and appear when all are whole.
//!
//! None stays open. Each gathers a piece in memory, which an idle thread compresses, and which is then
//! appended to a hidden file. Every format of archive may be made of such pieces.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::archive::Compression;
use super::bgzf::{END_BLOCK, FULL_BLOCK_BYTES};
use super::compress::compress_piece;
use super::destination::Destination;
use super::identity::Identity;
use super::name::resolved;
use super::replace::Staged;
use super::source::Source;
use crate::engine::map::Prefetch;
use crate::option::MEMORY;
use crate::{Engine, Error, Result, Stage};

/// The share of the memory for the pieces.
const MEMORY_SHARE: usize = 4;
/// A piece has as many blocks of BGZF as fit these bytes for all the files, within these limits. That does not depend
/// on the engine, so neither do the bytes of an archive.
const ALL_PIECES_BYTES: usize = 64 << 20;
const MOST_BLOCKS: usize = 8;
const LEAST_PIECE_BYTES: usize = FULL_BLOCK_BYTES / 8;
const PIECES_A_THREAD: usize = 4;

#[derive(Default)]
struct Piece {
    file: usize,
    content: Vec<u8>,
    packed: Option<io::Result<Vec<u8>>>,
}

/// The folders that have been made for the files, the innermost first. They are removed again if they stay empty.
struct Made(Vec<PathBuf>);

impl Drop for Made {
    fn drop(&mut self) {
        _ = self.0.iter().try_for_each(fs::remove_dir);
    }
}

pub(crate) struct OutputFolder {
    engine: Engine,
    paths: Vec<PathBuf>,
    drafts: Vec<Staged>,
    compression: Option<Compression>,
    piece_bytes: usize,
    open: Vec<Vec<u8>>,
    pieces: Prefetch<Piece>,
    /// Dropped after the drafts.
    _made: Made,
}

fn failure(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Io { name: Source::path(path).name(), cause }
}

/// Refuses to replace one of the files that the records come from, or that the `other` output goes to.
pub(crate) fn check_apart_from<'a>(
    paths: &[PathBuf],
    sources: impl Iterator<Item = &'a Source>,
    other: &Destination<'_>,
) -> Result<()> {
    let read: HashSet<_> = sources.filter_map(|source| Some(resolved(source.as_path()?))).collect();
    let (stdin, written) = (Identity::of_stdin(), other.path.as_deref().map(resolved));
    for path in paths {
        let (own, earlier) = (resolved(path), Identity::of(path));
        let what = match () {
            _ if read.contains(&own) || earlier.is_some() && earlier == stdin => "an input",
            _ if written == Some(own) || earlier.is_some() && earlier == other.earlier => {
                "the output"
            }
            _ => continue,
        };
        let name = Source::path(path).name();
        return Err(Error::invalid(format!("{name} is both {what} and a file of the split")));
    }
    Ok(())
}

impl OutputFolder {
    pub(crate) fn new(
        engine: &Engine,
        folder: &Path,
        paths: Vec<PathBuf>,
        compression: Option<Compression>,
    ) -> Result<Self> {
        let piece_bytes = match ALL_PIECES_BYTES / paths.len() {
            bytes @ FULL_BLOCK_BYTES.. => {
                (bytes / FULL_BLOCK_BYTES).min(MOST_BLOCKS) * FULL_BLOCK_BYTES
            }
            bytes => bytes.max(LEAST_PIECE_BYTES),
        };
        if paths.len() * piece_bytes > engine.memory() / MEMORY_SHARE {
            let least = (MEMORY_SHARE * paths.len() * piece_bytes).div_ceil(1 << 20);
            let reason = format!("{} files need a {MEMORY} of at least {least}M", paths.len());
            return Err(Error::Memory { reason });
        }
        let made =
            Made(folder.ancestors().take_while(|own| !own.exists()).map(Path::to_owned).collect());
        fs::create_dir_all(folder).map_err(failure(folder))?;
        let drafts = paths.iter().map(|path| Staged::empty(path).map_err(failure(path)));
        let pack = move |piece: &mut Piece| {
            piece.packed = compression.map(|kind| compress_piece(kind, &piece.content))
        };
        Ok(Self {
            engine: engine.clone(),
            drafts: drafts.collect::<Result<_>>()?,
            compression,
            piece_bytes,
            open: vec![Vec::new(); paths.len()],
            pieces: Prefetch::new(Stage::Writing, pack),
            paths,
            _made: made,
        })
    }

    #[inline]
    pub(crate) fn write(&mut self, file: usize, mut bytes: &[u8]) -> Result<()> {
        while let Some(rest) = bytes
            .split_off(self.piece_bytes - self.open[file].len()..)
            .filter(|rest| !rest.is_empty())
        {
            self.open[file].extend_from_slice(std::mem::replace(&mut bytes, rest));
            self.close_piece(file)?;
        }
        self.open[file].extend_from_slice(bytes);
        Ok(())
    }

    fn close_piece(&mut self, file: usize) -> Result<()> {
        let is_shared = self.compression.is_some() && self.engine.threads() > 1;
        let content = std::mem::take(&mut self.open[file]);
        self.pieces.push(Piece { file, content, packed: None }, is_shared.then_some(&self.engine));
        let room =
            self.append_pieces(usize::from(is_shared) * PIECES_A_THREAD * self.engine.threads())?;
        self.open[file] = room;
        self.open[file].reserve_exact(self.piece_bytes);
        Ok(())
    }

    /// Appends all but so many to their files, and gives the room of the last.
    fn append_pieces(&mut self, kept: usize) -> Result<Vec<u8>> {
        let mut room = Vec::new();
        while self.pieces.len() > kept
            && let Some(Piece { file, content, packed }) = self.pieces.pop()
        {
            let append = |packed: Option<Vec<u8>>| {
                self.drafts[file].append(packed.as_ref().unwrap_or(&content))
            };
            packed.transpose().and_then(append).map_err(failure(&self.paths[file]))?;
            room = content;
        }
        room.clear();
        Ok(room)
    }

    /// Gives the files their names, and returns those.
    pub(crate) fn finish(mut self) -> Result<Vec<PathBuf>> {
        for file in 0..self.paths.len() {
            self.close_piece(file)?;
            self.open[file] = Vec::new();
        }
        self.append_pieces(0)?;
        let end = if self.compression == Some(Compression::Gzip) { END_BLOCK } else { &[][..] };
        let (paths, drafts) = (&self.paths, &self.drafts);
        let sync = |file: usize, _: &mut ()| {
            let opened = drafts[file].reopen();
            opened
                .and_then(|mut own| own.write_all(end).and_then(|()| own.sync_all()))
                .map_err(failure(&paths[file]))
        };
        self.engine.share_out(self.engine.threads(), 0..paths.len(), sync)?;
        for (draft, path) in self.drafts.drain(..).zip(&self.paths) {
            draft.publish().map_err(failure(path))?;
        }
        Ok(self.paths)
    }
}
