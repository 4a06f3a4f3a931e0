//! Clusters of the records, lines or cells of one file.

use memchr::memmem;

use super::align::check_strands;
use super::inputs::Inputs;
use super::output::Output;
use super::record_format::RecordFormat;
use super::survey::Reading;
use crate::align::{Aligner, AlignerBuilder, Clusters, EditOptions, Method, Sequences};
use crate::engine::Schedule;
use crate::formats::chunk;
use crate::formats::column::{self, Columns};
use crate::formats::format::Format;
use crate::formats::kind::Kind;
use crate::formats::record_reader::{Extra, Layout, RecordReader, Wants};
use crate::formats::records::Records;
use crate::formats::rows::Rows;
use crate::formats::rows::cell::{Cell, Field};
use crate::formats::sniff;
use crate::io::escape::{escape_controls, printable};
use crate::option::{AS_TEXT, COLUMN, COUNT_COLUMN, options};
use crate::{Alphabet, Engine, Error, Result, Stage, Strands};

/// The rows that a thread encodes at a time.
const ROWS_AT_ONCE: usize = 16 << 10;

options! {
    /// The job that clusters the records, lines or cells of one input, as [`Aligner::clusters`] does.
    ///
    /// A record counts as `;size=N` in its header says, or else 1. An empty cell is a cluster of its own.
    ///
    /// ```
    /// use lanework::files::{Cluster, Inputs, Output, Source};
    ///
    /// let (names, mut rows) = (Inputs::new([Source::bytes("Meier\nMeyer\nSmith\nMeyer\n")]), Vec::new());
    /// let mut job = Cluster::default();
    /// job.edit_options.max_distance = Some(1);
    /// job.run(&lanework::Engine::auto(), &names, Output::writer(&mut rows).header(false))?;
    /// assert_eq!(rows, b"1\t2\t3\n2\t2\t3\n3\t3\t1\n4\t2\t3\n");
    /// # Ok::<(), lanework::Error>(())
    /// ```
    #[derive(Clone, Debug, Default)]
    pub struct Cluster {
        /// What is near. It needs a greatest distance or a least similarity.
        pub edit_options: EditOptions,
        /// Which sequences a cluster takes in.
        pub method: Method,
        /// Whether to ignore case in text too.
        pub ignore_case: bool,
        /// The strands of DNA to try.
        pub strand: Option<Strands>,
        /// The column of a table that holds the strings.
        pub column: Option<String>,
        /// The one that holds their counts.
        pub count_column: Option<String>,
        /// Whether to add the columns `text` and `representative_text`.
        pub show: bool,
        /// Whether to write the representatives' rows or records, as they stand.
        pub representatives: bool,
    }
}

impl Cluster {
    /// Writes `name representative size` for each row, in their order.
    ///
    /// # Errors
    /// When the options disagree, there is not exactly one input, it is damaged, lacks a column or outgrows a
    /// quarter of the engine's memory, the output fails, or the job is cancelled.
    pub fn run(&self, engine: &Engine, inputs: &Inputs, mut output: Output<'_>) -> Result<()> {
        self.aligner(Alphabet::Dna, false)
            .or_else(|_| self.aligner(Alphabet::Text, false))?
            .check_clusters()?;
        if self.count_column.is_some() && self.column.is_none() {
            return Err(Error::invalid(format!("{COUNT_COLUMN} needs {COLUMN}")));
        }
        inputs.refuse_shard(true, "clustering")?;
        // A record's count may stand anywhere in its header.
        let (full_name, inputs) = (inputs.full_name, inputs.for_job(engine, &mut output)?);
        let inputs = &Inputs { full_name: true, ..inputs };
        if inputs.sources.len() != 1 {
            return Err(Error::invalid("clustering takes one input"));
        }
        if self.column.is_none()
            && inputs.kind.is_none()
            && inputs.sources[0].as_path().is_some_and(sniff::is_sheet)
        {
            return Err(Error::invalid(format!(
                "{} is named as a table; give its {COLUMN}, or {AS_TEXT} to cluster whole lines",
                inputs.sources[0].name()
            )));
        }
        let format =
            (!self.representatives).then(|| output.chosen_format(Format::ROWS)).transpose()?;
        let mut survey = inputs.survey(engine, Reading::Sequences)?;
        let (kind, first) = (survey.kind(), survey.first.take());
        let Some(input) = survey.into_all_inputs().next().transpose()? else {
            return output.finish();
        };
        let encoder = match self.representatives && input.parser.is_some() {
            true => Some(RecordFormat::begin(&mut output, kind, first.as_ref())?.encoder(&input)?),
            false => None,
        };
        if let Some(encoder) =
            encoder.as_ref().filter(|encoder| encoder.keeps_secondary().is_some())
        {
            return Err(encoder.error(
                "its secondary records may lie apart from their reads; name the output .fq or .fa",
            ));
        }

        let columns = Columns { text: self.column.as_deref(), other: self.count_column.as_deref() };
        let extra = if self.representatives { Extra::Source } else { Extra::Nothing };
        let wants =
            Wants { shard: None, alphabet: inputs.alphabet, is_alone: false, extra, columns };
        let mut reader =
            RecordReader::new(&Schedule::on_cpu(engine, engine.threads()), input, wants)?;
        let alphabet = reader.alphabet.unwrap_or(if self.strand.is_some() {
            Alphabet::Dna
        } else {
            Alphabet::Text
        });
        check_strands(self.strand, alphabet)?;
        let (aligner, mut records) =
            (self.aligner(alphabet, inputs.case_sensitive)?, Records::default());
        reader.fill(&mut records, usize::MAX)?;
        let clusters = self.clusters(engine, &aligner, &mut reader, &records)?;

        if let Some(format) = format {
            self.write_rows(engine, &mut output, format, &records, &clusters, full_name)?;
            return output.finish();
        }
        let mut write = lines_writer(&mut output, &reader, encoder.is_none())?;
        let chosen = (0..).zip(&clusters.representatives).filter(|(row, own)| row == *own);
        for (row, _) in chosen {
            let source = records.get(row as usize).extra;
            match &encoder {
                Some(encoder) => encoder.write(source, &mut Vec::new(), &mut write),
                None => write(source),
            }?;
        }
        drop(write);
        output.finish()
    }

    fn aligner(&self, alphabet: Alphabet, case_sensitive: bool) -> Result<Aligner> {
        let builder = Aligner::builder().alphabet(alphabet).options(self.edit_options.clone());
        let builder = self.strand.into_iter().fold(builder, AlignerBuilder::strands);
        builder.ignore_case(self.ignore_case || alphabet.ignores_case() && !case_sensitive).build()
    }

    fn clusters(
        &self,
        engine: &Engine,
        aligner: &Aligner,
        reader: &mut RecordReader<'_>,
        records: &Records,
    ) -> Result<Clusters> {
        let mut counts = std::mem::take(&mut reader.counts);
        if reader.layout == Layout::Headers {
            let count = |name: &[u8]| {
                abundance(name).map_err(|cause| {
                    reader.source.damage(format!("the record '{}'", printable(name)), cause)
                })
            };
            counts = records.iter().map(|record| count(&record.name)).collect::<Result<_>>()?;
        }
        counts.resize(records.len(), 1);
        let is_kept = |row: &usize| reader.table.is_none() || !records.letters(*row).is_empty();
        if (0..records.len()).all(|row| is_kept(&row)) {
            return aligner.clusters(engine, &records.sequences(), Some(&counts), self.method);
        }
        let kept = Vec::from_iter((0..records.len()).filter(is_kept));
        let (sequences, own_counts): (Sequences<'_>, Vec<u64>) = (
            kept.iter().map(|&row| records.letters(row)).collect(),
            kept.iter().map(|&row| counts[row]).collect(),
        );
        let own = aligner.clusters(engine, &sequences, Some(&own_counts), self.method)?;
        let mut all =
            Clusters { representatives: (0..records.len() as u64).collect(), sizes: counts };
        for ((&row, representative), size) in kept.iter().zip(own.representatives).zip(own.sizes) {
            (all.representatives[row], all.sizes[row]) =
                (kept[representative as usize] as u64, size);
        }
        Ok(all)
    }

    fn write_rows(
        &self,
        engine: &Engine,
        output: &mut Output<'_>,
        format: Format,
        records: &Records,
        clusters: &Clusters,
        full_name: bool,
    ) -> Result<()> {
        let mut fields =
            vec![Field::text("name"), Field::text("representative"), Field::number("size")];
        fields.extend(
            ["text", "representative_text"].map(Field::text).into_iter().filter(|_| self.show),
        );
        let encoder = output.begin(format, fields)?;
        let encode = |start: usize| {
            let mut rows = Rows::default();
            for row in start..records.len().min(start + ROWS_AT_ONCE) {
                let [own, other] =
                    [row, clusters.representatives[row] as usize].map(|row| records.get(row));
                let [name, representative] = [&*own.name, &other.name]
                    .map(|title| Cell::Text(if full_name { title } else { chunk::name(title) }));
                let [text, other_text] = [own.letters, other.letters].map(Cell::Text);
                encoder.row(
                    &mut rows,
                    [name, representative, Cell::Integer(clusters.sizes[row]), text, other_text],
                );
            }
            rows
        };
        let starts = Vec::from_iter((0..records.len()).step_by(ROWS_AT_ONCE));
        engine.monitor().time(Stage::Writing, || {
            starts.chunks(engine.threads()).try_for_each(|starts| {
                engine.monitor().check()?;
                let parts = engine.on_threads(starts.len(), |index| encode(starts[index]));
                parts.into_iter().try_for_each(|mut rows| output.write_rows(&mut rows))
            })
        })
    }
}

/// The count in a header such as `otu1;size=12;`, as usearch writes it.
fn abundance(name: &[u8]) -> Result<u64, String> {
    const MARK: &[u8] = b";size=";

    let Some(start) = memmem::find(name, MARK) else { return Ok(1) };
    column::count(
        name[start + MARK.len()..]
            .split(|&byte| byte == b';' || byte.is_ascii_whitespace())
            .next()
            .unwrap_or_default(),
    )
}

/// Writes text as it stands, but for a terminal. If it `is_plain`, it checks the output's name and gives it any header.
fn lines_writer(
    output: &mut Output<'_>,
    reader: &RecordReader<'_>,
    is_plain: bool,
) -> Result<impl FnMut(&[u8]) -> Result<()>> {
    let delimiter = reader.table.as_ref().map(|table| table.shape.delimiter);
    let keeps_name = match delimiter {
        Some(None) => output.promises(Format::Csv) || output.promises(Format::Tsv),
        Some(Some(b'\t')) => output.promises(Format::Tsv),
        Some(_) => output.promises(Format::Csv),
        None => false,
    };
    if is_plain && !keeps_name {
        output.check_plain(Kind::Text)?;
    }
    if let Some(table) = &reader.table {
        let mut header = Vec::new();
        match output.to.is_terminal {
            true => escape_controls(&mut header, &table.header),
            false => header.extend(&table.header),
        }
        output.begin_blocks(Format::Tsv, &header)?;
    }
    let mut room = Vec::new();
    Ok(move |text: &[u8]| {
        if !output.to.is_terminal {
            return output.write(text);
        }
        room.clear();
        escape_controls(&mut room, text);
        output.write(&room)
    })
}
