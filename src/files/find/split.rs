//! Writes each record to a file that is named for its best hit.
//!
//! The search writes its records as it would to one output, but each in a *frame* that names its file.

use std::collections::HashMap;

use super::chance;
use super::options::Find;
use super::patterns::Loaded;
use super::records::RecordFormat;
use super::summary::Summary;
use crate::files::content::First;
use crate::files::inputs::Inputs;
use crate::files::output::Output;
use crate::files::survey::Survey;
use crate::formats::format::Format;
use crate::formats::kind::Kind;
use crate::formats::pipeline::RowWriter;
use crate::formats::rows::{Cell, Field, Rows};
use crate::io::archive::Compression;
use crate::io::folder::{OutputFolder, check_apart_from};
use crate::io::source::Source;
use crate::{Engine, Error, Result};

const UNMATCHED: &str = "unmatched";
const AMBIGUOUS: &str = "ambiguous";
/// A file's name may have 255 bytes, of which a mate and the extensions take some.
const MOST_NAME_BYTES: usize = 230;

/// The number of the file, and the bytes of the record that follows.
type Frame = [usize; 2];

/// Appends what `encode` does, behind its frame.
pub(super) fn frame(
    out: &mut Vec<u8>,
    file: usize,
    encode: impl FnOnce(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let start = out.len();
    out.extend([0; size_of::<Frame>()]);
    encode(out).inspect_err(|_| out.truncate(start))?;
    let frame: Frame = [file, out.len() - start - size_of::<Frame>()];
    out[start..][..size_of::<Frame>()].copy_from_slice(bytemuck::bytes_of(&frame));
    Ok(())
}

/// The names of the files.
pub(super) struct SplitFiles {
    /// For each pattern that is the first of its name, the place of that name.
    places: Vec<usize>,
    names: Vec<String>,
    /// The files for each name.
    mates: usize,
}

impl SplitFiles {
    /// Refuses the names that are no files, or that some file systems take for one.
    pub(super) fn new(patterns: &Loaded<'_>, is_paired: bool) -> Result<Self> {
        let mut known = HashMap::from([UNMATCHED, AMBIGUOUS].map(|name| (name.to_owned(), None)));
        let (mut places, mut names) = (Vec::new(), Vec::new());
        for (pattern, &first) in patterns.namesakes.iter().enumerate() {
            places.push(names.len());
            if first as usize != pattern {
                continue;
            }
            let refusal = |why: &str| {
                Error::invalid(format!("{} cannot name a file: {why}", patterns.describe(pattern)))
            };
            let name =
                str::from_utf8(patterns.name(pattern)).map_err(|_| refusal("it is not UTF-8"))?;
            if let Some(odd) = name.chars().find(|&char| char.is_control() || "/\\:".contains(char))
            {
                return Err(refusal(&format!("it holds '{}'", odd.escape_default())));
            }
            if name.starts_with('.') || name.len() > MOST_NAME_BYTES {
                return Err(refusal(&format!(
                    "it starts with a dot, or is longer than {MOST_NAME_BYTES} bytes"
                )));
            }
            if let Some(other) = known.insert(name.to_lowercase(), Some(pattern)) {
                let other = other.map_or("the reads that have no name".to_owned(), |other| {
                    patterns.describe(other)
                });
                return Err(refusal(&format!("it would share that with {other}")));
            }
            names.push(name.to_owned());
        }
        names.extend([AMBIGUOUS, UNMATCHED].map(str::to_owned));
        Ok(Self { places, names, mates: 1 + usize::from(is_paired) })
    }

    /// For a read with this summary, if it has hits enough.
    pub(super) fn file_of(&self, summary: Option<Summary>, mate: usize) -> usize {
        let place = match summary {
            None => self.names.len() - 1,
            Some(summary) if summary.is_ambiguous() => self.names.len() - 2,
            Some(summary) => self.places[summary.name as usize],
        };
        place * self.mates + mate
    }
}

pub(super) struct Split {
    pub(super) files: SplitFiles,
    pub(super) splitter: Splitter,
}

/// Takes the framed records of a search.
pub(super) struct Splitter {
    /// For each input of pairs, or for all the inputs.
    pub(super) formats: Vec<RecordFormat>,
    folder: OutputFolder,
    counts: Vec<u64>,
    mates: usize,
    /// The file of the last frame, and the bytes of its record that are yet to come.
    open: Frame,
}

impl Split {
    /// Makes the folder of a job that has one, unless its files would be wrong or replace one that it `reads`.
    pub(super) fn new(
        engine: &Engine,
        job: &Find,
        patterns: &Loaded<'_>,
        surveys: &[Survey<'_>],
        reads: [&Inputs; 2],
        output: &Output<'_>,
    ) -> Result<Option<Self>> {
        let Some(folder) = &job.split else { return Ok(None) };
        let (files, first) = (SplitFiles::new(patterns, job.paired)?, surveys[0].first.as_ref());
        if let Some(&First { alphabet, mean_length: Some(len), .. }) = first {
            chance::check(job, patterns, alphabet, len)?;
        }
        let kind = surveys[0].kind().unwrap_or(Kind::Fastq);
        let format = |survey: &Survey<'_>| {
            RecordFormat::new(kind, survey.first.as_ref(), job.trim.is_some())
        };
        let formats = surveys.iter().map(format).collect::<Result<Vec<_>>>()?;

        let compression = first
            .and_then(|first| first.compression)
            .or((kind == Kind::Bam).then_some(Compression::Gzip));
        let packed =
            compression.filter(|_| kind != Kind::Bam).map(|own| format!(".{}", own.extension()));
        let ends: &[&str] = if job.paired { &["_R1", "_R2"] } else { &[""] };
        let ends = Vec::from_iter(
            ends.iter().map(|mate| format!("{mate}.{kind}{}", packed.as_deref().unwrap_or(""))),
        );
        let paths = files
            .names
            .iter()
            .flat_map(|name| ends.iter().map(move |end| folder.join(format!("{name}{end}"))));
        let (paths, lists) = (Vec::from_iter(paths), reads.map(Inputs::list));
        let sources =
            reads.iter().flat_map(|inputs| inputs.sources.iter()).chain(lists.iter().flatten());
        check_apart_from(&paths, sources, &output.to)?;

        let (counts, mut folder) =
            (vec![0; paths.len()], OutputFolder::new(engine, folder, paths, compression)?);
        (0..counts.len())
            .try_for_each(|file| folder.write(file, &formats[file % formats.len()].start))?;
        let splitter = Splitter { formats, folder, counts, mates: files.mates, open: [0; 2] };
        Ok(Some(Self { files, splitter }))
    }
}

impl Splitter {
    /// Gives the files their names, and writes each one's count. Returns the records or pairs that have hits.
    pub(super) fn finish(self, output: &mut Output<'_>, format: Format) -> Result<u64> {
        let paths = self.folder.finish()?;
        let encoder = output.begin(format, vec![Field::text("file"), Field::number("count")])?;
        let mut rows = Rows::default();
        for (path, &count) in paths.into_iter().zip(&self.counts) {
            encoder.row(&mut rows, [Cell::Text(Source::path(path).label()), Cell::Integer(count)]);
        }
        output.write_rows(&mut rows)?;
        Ok(self.counts.iter().step_by(self.mates).rev().skip(1).sum())
    }
}

impl RowWriter for Splitter {
    fn write(&mut self, rows: &mut Rows) -> Result<()> {
        let mut rest = &rows.text[..];
        while !rest.is_empty() {
            if self.open[1] == 0 {
                let frame = rest.split_off(..size_of::<Frame>()).expect("a frame is never cut");
                self.open = bytemuck::pod_read_unaligned(frame);
                self.counts[self.open[0]] += 1;
            }
            let part = rest.split_off(..self.open[1].min(rest.len())).unwrap_or_default();
            self.open[1] -= part.len();
            self.folder.write(self.open[0], part)?;
        }
        rows.text.clear();
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn compresses(&self) -> bool {
        true
    }
}
