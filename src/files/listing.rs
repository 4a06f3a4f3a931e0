//! Turns the folders and the list among a job's inputs into its files.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::inputs::Inputs;
use super::output::Output;
use crate::engine::lock::lock;
use crate::formats::format::promised;
use crate::io::name::promises;
use crate::io::source::Source;
use crate::io::walk::Walk;
use crate::option::{GLOB, HIDDEN, MEMORY};
use crate::{Engine, Error, Result};

/// The share of the memory that the names of the files may take.
const MEMORY_SHARE: usize = 4;
/// With less memory than this is a share of, a job says what it needs for itself.
const LEAST_ROOM: usize = 1 << 20;
/// The paths that a thread looks up at a time.
const PATHS_AT_ONCE: usize = 1024;
/// The inputs whose headers are compared with the output's. Each is opened once more for that.
const MOST_SIBLINGS: usize = 100;

impl Inputs {
    /// Leaves the file that `output` replaces out of any folder. A job does so for its own output, so
    /// this is for results that are written later, as [`Counts`](super::Counts) are.
    ///
    /// ```
    /// # use lanework::files::{Count, Inputs, Output, Source};
    /// # let folder = tempfile::tempdir().unwrap();
    /// # std::fs::write(folder.path().join("text"), "abc").unwrap();
    /// for _ in 0..2 {
    ///     let output = Output::file(folder.path().join("counts.tsv"))?;
    ///     let inputs = Inputs::new([Source::path(folder.path())]).without(&output);
    ///     let counts = Count::new().counts(&lanework::Engine::auto(), &inputs)?;
    ///     assert_eq!(counts.total(), 3);
    ///     counts.write(output)?;
    /// }
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn without(mut self, output: &Output<'_>) -> Self {
        self.outputs.extend(output.to.earlier.clone());
        self.output_paths.extend(output.to.path.clone().filter(|_| output.to.is_file));
        self
    }

    /// The [listed](Self::listed) inputs of a job, whose output it makes ready.
    pub(super) fn for_job(&self, engine: &Engine, output: &mut Output<'_>) -> Result<Self> {
        let inputs = self.clone().without(output).listed(engine)?;
        // The walk has told the files of folders from the output.
        let named = if self.files_from.is_some() { &inputs.sources } else { &self.sources };
        output.prepare(&Self { sources: named.clone(), ..inputs.clone() })?;
        output.to.start(Some(engine)).map(|()| inputs)
    }

    /// The same inputs with the files of each folder in its place, and then those of the list.
    pub(super) fn listed(&self, engine: &Engine) -> Result<Self> {
        let mut list =
            List { sources: Vec::new(), room: LEAST_ROOM.max(engine.memory() / MEMORY_SHARE) };
        let named = self.list().map(|source| self.paths_in(&source, list.room)).transpose()?;
        let Self { hidden, glob: globs, outputs, .. } = self;
        let (hidden, linked_folders, met_outputs) = (*hidden, 0.into(), Vec::new().into());
        let walk = Walk { engine, hidden, globs, outputs, linked_folders, met_outputs };

        let parts = self.sources.chunks(PATHS_AT_ONCE);
        let parts =
            Vec::from_iter(parts.chain(named.iter().flat_map(|all| all.chunks(PATHS_AT_ONCE))));
        let look_up = |part: usize| Vec::from_iter(parts[part].iter().map(looked_up));
        for (source, is_folder) in engine.on_threads(parts.len(), look_up).into_iter().flatten() {
            let Some(folder) = source.as_path().filter(|_| is_folder) else {
                list.push(source)?;
                continue;
            };
            let files = walk.files(folder, list.room)?;
            self.check_shard_outside(&walk, folder)?;
            if files.is_empty() {
                return Err(self.nothing_in(&source));
            }
            files.into_iter().try_for_each(|file| list.push(file))?;
        }
        let mut unread = std::mem::take(&mut *lock(&walk.met_outputs));
        unread.retain(|output| looks_like_input(output, &list.sources));
        let is_sibling = |input: &&Source| {
            input.is_from_folder() && unread.iter().any(|output| format(output) == format(input))
        };
        let siblings =
            list.sources.iter().filter(is_sibling).take(MOST_SIBLINGS).cloned().collect();
        match walk.linked_folders.into_inner() {
            0 => {}
            1 => engine.monitor().note("1 link to a folder was not followed"),
            links => engine.monitor().note(&format!("{links} links to folders were not followed")),
        }
        Ok(Self { sources: list.sources.into(), unread, siblings, ..self.clone() })
    }

    /// Whether results must say which file they come from, once the inputs are listed.
    pub(super) fn are_several(&self) -> bool {
        self.sources.len() > 1 || self.sources.iter().any(Source::is_from_folder)
    }

    /// A shard would take the outputs of the others for inputs, and so cut the folder elsewhere.
    fn check_shard_outside(&self, walk: &Walk<'_>, folder: &Path) -> Result<()> {
        let mut is_inside = !lock(&walk.met_outputs).is_empty();
        for path in self.shard.iter().flat_map(|_| &self.output_paths) {
            is_inside |= walk.would_meet(folder, path)?;
        }
        if self.shard.is_none() || !is_inside {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "the shards of {} would read each other's outputs; write them elsewhere, or pick the \
             inputs with {GLOB}",
            Source::path(folder).name()
        )))
    }

    fn nothing_in(&self, folder: &Source) -> Error {
        let advice = match self.hidden {
            _ if !self.glob.is_empty() => &format!(" that {GLOB} picks"),
            false => &format!("; hidden ones need {HIDDEN}"),
            true => "",
        };
        Error::invalid(format!("{} holds no file to read{advice}", folder.name()))
    }

    /// A path on each line or, where there are zero bytes, before each of those.
    fn paths_in(&self, list: &Source, most_bytes: usize) -> Result<Vec<Source>> {
        self.check_stdin(&[])?;
        let mut text = Vec::new();
        let read = list.reader()?.decompressed(!self.no_eof_check).and_then(|reader| {
            reader.decoded(None).take(most_bytes as u64 + 1).read_to_end(&mut text)
        });
        read.map_err(|cause| list.failure(format!("byte {}", text.len()), cause))?;
        let ends: &[u8] = if text.contains(&0) { b"\0" } else { b"\r\n" };
        let mut named = List { sources: Vec::new(), room: most_bytes };
        for name in
            text.split(|byte| ends.contains(byte)).filter(|name| !name.trim_ascii().is_empty())
        {
            named.push(Source::path(path_of(name)))?;
        }
        match named.sources[..] {
            _ if text.len() > most_bytes => Err(too_many()),
            [] => Err(Error::invalid(format!("{} names no file", list.name()))),
            _ => Ok(named.sources),
        }
    }
}

struct List {
    sources: Vec<Source>,
    room: usize,
}

impl List {
    fn push(&mut self, source: Source) -> Result<()> {
        self.room = self.room.checked_sub(source.bytes_in_list()).ok_or_else(too_many)?;
        self.sources.push(source);
        Ok(())
    }
}

/// Whether it may be data. It is not if its name is that of a chart or of BED, unlike all the
/// inputs, or if it starts as the lines or the hits in one of those do.
fn looks_like_input(output: &Source, inputs: &[Source]) -> bool {
    /// Longer than any path.
    const LOOK: usize = 8 << 10;

    let own = format(output).filter(|own| ["svg", "bed"].contains(&own.as_str()));
    let is_named_as_results = own.is_some() && inputs.iter().all(|input| format(input) != own);
    let start = output.start(LOOK);
    let is_number = |field: &[u8]| !field.is_empty() && field.iter().all(u8::is_ascii_digit);
    let is_first = |input: &Source| match start.strip_prefix(input.label()) {
        Some([mark @ (b':' | b'-' | b'\t'), rest @ ..]) => {
            let numbers = rest.split(|byte| byte == mark).take_while(|field| is_number(field));
            numbers.count() > usize::from(*mark == b'\t')
        }
        _ => false,
    };
    !is_named_as_results && !inputs.iter().any(is_first)
}

fn format(source: &Source) -> Option<String> {
    promised(&promises(source.as_path()?).1)
}

fn too_many() -> Error {
    Error::Memory {
        reason: format!("the names of so many files take more than a quarter of {MEMORY}"),
    }
}

/// With its size, and whether it is a folder. A path that leads nowhere fails when it is opened.
fn looked_up(source: &Source) -> (Source, bool) {
    let about = |path: &Path| Some((path.to_owned(), fs::metadata(path).ok()?));
    match source.as_path().and_then(about) {
        Some((path, about)) => (Source::listed(path, &about, false), about.is_dir()),
        None => (source.clone(), false),
    }
}

#[cfg(unix)]
fn path_of(name: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name).into()
}

#[cfg(not(unix))]
fn path_of(name: &[u8]) -> PathBuf {
    String::from_utf8_lossy(name).into_owned().into()
}
