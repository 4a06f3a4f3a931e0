//! What an input holds.

use crate::names::names;

/// What an input holds. It parses from and prints as its name in lower case.
///
/// ```
/// use lanework::files::{Count, Inputs, Kind, Source};
///
/// let (engine, inputs) = (lanework::Engine::auto(), Inputs::new([Source::bytes(">a\nAC\n")]));
/// assert_eq!(Count::new().counts(&engine, &inputs)?.total(), 2);
/// assert_eq!(Count::new().counts(&engine, &inputs.kind(Kind::Text))?.total(), 6);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Sequences under `>` lines.
    Fasta,
    /// Sequences with qualities, wrapped or not.
    Fastq,
    /// UTF-8, or another encoding that is converted to it.
    Text,
    /// Bytes that are neither decompressed nor decoded.
    Raw,
    /// Reads, aligned or not. Each primary record gives its read as it was sequenced.
    Sam,
    /// The same in binary.
    Bam,
    /// Annotated sequences, each from a `LOCUS` line to `//`.
    Genbank,
    /// Annotated sequences, each from an `ID` line to `//`.
    Embl,
}

names!(
    Kind,
    "kind",
    Fasta = "fasta",
    Fastq = "fastq",
    Sam = "sam",
    Bam = "bam",
    Genbank = "genbank",
    Embl = "embl",
    Text = "text",
    Raw = "raw"
);

impl Kind {
    /// The kind that an extension in lower case stands for.
    pub(super) fn of_extension(extension: &str) -> Option<Self> {
        match extension {
            "fa" | "fasta" | "fas" | "fna" | "ffn" | "faa" | "frn" | "fsa" | "mfa" => {
                Some(Self::Fasta)
            }
            "fq" | "fastq" => Some(Self::Fastq),
            "sam" => Some(Self::Sam),
            "bam" => Some(Self::Bam),
            "gb" | "gbk" | "gbff" | "gpff" | "genbank" => Some(Self::Genbank),
            "embl" => Some(Self::Embl),
            _ => None,
        }
    }

    pub(crate) fn has_records(self) -> bool {
        !matches!(self, Self::Text | Self::Raw)
    }

    /// As a sentence spells it.
    pub(crate) fn in_words(self) -> String {
        match self {
            Self::Genbank => "GenBank".to_owned(),
            Self::Text | Self::Raw => self.to_string(),
            _ => self.to_string().to_uppercase(),
        }
    }
}
