//! Writes each record to a file that is named for its best hit.

use super::chance;
use super::options::Find;
use super::patterns::Loaded;
use super::split_files::{Frame, SplitFiles};
use crate::files::content::First;
use crate::files::inputs::Inputs;
use crate::files::output::Output;
use crate::files::record_format::RecordFormat;
use crate::files::survey::Survey;
use crate::formats::format::Format;
use crate::formats::kind::Kind;
use crate::formats::pipeline::RowWriter;
use crate::formats::rows::{Cell, Field, Rows};
use crate::io::archive::Compression;
use crate::io::folder::{OutputFolder, check_apart_from};
use crate::io::source::Source;
use crate::{Engine, Result};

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
