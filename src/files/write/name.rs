//! What the name of an output says: its format, its compression, and which file it is.

use std::path::{Path, PathBuf};

use crate::files::Kind;

/// Formats that go by their extension, whether lanework writes them or not.
const FORMATS: &str = "csv tsv jsonl bed paf maf sam svg png jpeg webp tiff \
    bam cram vcf bcf gff gff3 gtf gb gbk gbff genbank embl gfa m8 wig bw bigwig bigbed 2bit \
    json yaml yml toml xml htm html pdf doc docx xls xlsm xlsx ods \
    parquet arrow feather avro orc npy npz pkl pickle rds rdata mat h5 hdf5 db sqlite duckdb \
    gif bmp avif heic jxl zip tar tgz tbz tbz2 txz 7z rar lz4 lzma lz br z";

#[derive(Clone, Copy)]
pub(super) enum Compression {
    Gzip,
    Bgzf,
    Zstd,
    Xz,
    Bzip2,
}

impl Compression {
    fn of(extension: &str) -> Option<Self> {
        match extension {
            "gz" | "gzip" => Some(Self::Gzip),
            "bgz" | "bgzf" => Some(Self::Bgzf),
            "zst" | "zstd" => Some(Self::Zstd),
            "xz" => Some(Self::Xz),
            "bz2" | "bzip2" => Some(Self::Bzip2),
            _ => None,
        }
    }
}

/// The compression, and the name in lower case of the format under it.
pub(super) fn promises(path: &Path) -> (Option<Compression>, Option<String>) {
    let extension =
        |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let compression = Compression::of(&extension(path));
    let extension =
        extension(&if compression.is_some() { path.with_extension("") } else { path.into() });
    let name = match &*extension {
        "ndjson" => "jsonl",
        "jpg" | "jfif" => "jpeg",
        "tif" => "tiff",
        other => other,
    };
    let is_known = FORMATS.split(' ').any(|known| known == name) || Compression::of(name).is_some();
    let kind = Kind::of_extension(name).map(|kind| kind.to_string());
    (compression, kind.or(is_known.then(|| name.to_owned())))
}

/// The one name of a file that need not exist yet.
pub(in crate::files) fn resolved(path: &Path) -> PathBuf {
    let in_folder = || {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}
