//! The forms of results, and which of them a file's name promises.

use super::kind::Kind;
use crate::io::archive::Compression;
use crate::names::{names, one_of};

/// The form of a job's results. It parses from and prints as its name in lower case.
///
/// ```
/// use lanework::files::Format;
///
/// assert_eq!(("sam".parse::<Format>()?, Format::Jsonl.to_string()), (Format::Sam, "jsonl".into()));
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Aligned columns for people, with extras such as bars and context. Its layout may change.
    Table,
    /// Tab-separated values under one header line.
    Tsv,
    /// A JSON object on each line, with the column names as keys.
    Jsonl,
    /// The first six columns of hits, or the runs of letters, with no header.
    Bed,
    /// Alignments as minimap2 writes them, with a CIGAR.
    Paf,
    /// Alignments with their letters, in UCSC's Multiple Alignment Format.
    Maf,
    /// Alignments of DNA, for samtools.
    Sam,
    /// Runs of integers on one line, as `10-12,15-16,19`.
    Ranges,
    /// The first column alone of Sudoku's results, with no header.
    Line,
    /// Comma-separated values under one header line, quoted as in RFC 4180. Text that a spreadsheet
    /// would run as a formula gets a leading apostrophe.
    Csv,
    /// SAM in binary. Only a file whose name ends in `.bam` takes it.
    Bam,
    /// Local alignments in the twelve columns of BLAST's `-outfmt 6`, with no header.
    Blast,
    /// The letters of the products of [`Amplicons`](crate::files::Amplicons), as records.
    Fasta,
}

names!(
    Format,
    "format",
    Table = "table",
    Tsv = "tsv",
    Csv = "csv",
    Jsonl = "jsonl",
    Bed = "bed",
    Paf = "paf",
    Maf = "maf",
    Sam = "sam",
    Bam = "bam",
    Blast = "blast",
    Fasta = "fasta",
    Ranges = "ranges",
    Line = "line",
);

impl Format {
    /// Those that hold any rows, the usual one first.
    pub(crate) const ROWS: &[Self] = &[Self::Tsv, Self::Csv, Self::Table, Self::Jsonl];

    pub(crate) fn list(formats: &[Self]) -> String {
        one_of(Self::ALL.iter().filter(|one| formats.contains(one)))
    }
}

/// Formats that go by their extension, whether lanework writes them or not.
const FORMATS: &str = "csv tsv jsonl bed paf maf svg png jpeg webp tiff \
    cram vcf bcf gff gff3 gtf gfa wig bw bigwig bigbed 2bit \
    json yaml yml toml xml htm html pdf doc docx xls xlsm xlsx ods \
    parquet arrow feather avro orc npy npz pkl pickle rds rdata mat h5 hdf5 db sqlite duckdb \
    gif bmp avif heic jxl zip tar tgz tbz tbz2 txz 7z rar lz4 lzma lz br z";

/// The format that an extension stands for, in lower case.
pub(crate) fn promised(extension: &str) -> Option<String> {
    let name = match extension {
        "m8" => return Some(Format::Blast.to_string()),
        "ndjson" => "jsonl",
        "jpg" | "jfif" => "jpeg",
        "tif" => "tiff",
        other => other,
    };
    let is_known =
        FORMATS.split(' ').any(|known| known == name) || Compression::of_extension(name).is_some();
    let kind = Kind::of_extension(name).map(|kind| kind.to_string());
    kind.or(is_known.then(|| name.to_owned()))
}
