//! Archives that are large enough for several threads to unpack, or to pack.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use crate::files::*;
use crate::io::bgzf::END_BLOCK;
use crate::{Device, Engine};

fn engine(threads: usize) -> Engine {
    Engine::builder().device(Device::Cpu).threads(threads).memory(2 << 30).build().unwrap()
}

/// Lines that pack to three quarters.
fn noise(bytes: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    (1..=bytes).map(|at| if at % 100 == 0 { b'\n' } else { random.alphanumeric() as u8 }).collect()
}

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(2));
    encoder.write_all(content).and_then(|()| encoder.finish()).unwrap()
}

/// All the lines of a text, written to a file of this name.
fn written(text: &[u8], name: &str, threads: usize) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let (path, inputs) = (folder.path().join(name), Inputs::new([Source::bytes(text)]));
    let job = Find::new("-").report(Report::Lines).invert(true);
    job.run(&engine(threads), &inputs, Output::file(&path).unwrap()).unwrap();
    std::fs::read(path).unwrap()
}

/// The hits in a file and its error, which must be the same on one thread and on many.
fn searched(archive: &[u8]) -> (usize, Option<String>) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, archive).unwrap();
    let [one, many] = [1, 64].map(|threads| {
        let (inputs, mut rows) = (Inputs::new([Source::path(file.path())]), Vec::new());
        let outcome =
            Find::new("ab").run(&engine(threads), &inputs, Output::writer(&mut rows).header(false));
        (rows, outcome.err().map(|error| error.to_string()))
    });
    assert!(one == many, "{:?} against {:?}", one.1, many.1);
    (memchr::memchr_iter(b'\n', &one.0).count(), one.1)
}

fn hits(text: &[u8]) -> usize {
    memchr::memmem::find_iter(text, b"ab").count()
}

#[test]
fn gzip_gives_the_same_rows_and_error_on_any_number_of_threads() {
    let text = noise(6_000_000);
    let (archive, hits) = (gzip(&text), hits(&text));
    assert_eq!(searched(&archive), (hits, None));
    assert_eq!(searched(&[&archive[..], &gzip(b"ab"), &[0; 100]].concat()), (hits + 1, None));

    let flipped = |at: usize| [&archive[..at], &[!archive[at]], &archive[at + 1..]].concat();
    let zeroed = [&archive[..3_000_000], &[0; 200_000], &archive[3_200_000..]].concat();
    let blocks = written(b"ab", "blocks.gz", 1);
    let cut_blocks = [&archive[..], &blocks[..blocks.len() - END_BLOCK.len()]].concat();
    for (damaged, cause) in [
        (flipped(archive.len() - 6), "corrupt"),
        (zeroed, "corrupt"),
        (archive[..archive.len() - 100_000].to_vec(), "truncated"),
        ([&archive[..], b"more"].concat(), "other bytes follow"),
        (cut_blocks, "end-of-file block is missing"),
    ] {
        let (found, error) = searched(&damaged);
        assert!(
            found > hits / 2 && error.as_ref().is_some_and(|error| error.contains(cause)),
            "{error:?}"
        );
    }
}

#[test]
fn xz_likewise() {
    let text = noise(600_000);
    let mut blocks = liblzma::stream::MtStreamBuilder::new();
    let blocks = blocks.preset(0).threads(2).block_size(500_000).encoder().unwrap();
    let mut encoder = liblzma::write::XzEncoder::new_stream(Vec::new(), blocks);
    let archive = encoder.write_all(&text.repeat(10)).and_then(|()| encoder.finish()).unwrap();
    assert_eq!(searched(&archive), (10 * hits(&text), None));
    let more = liblzma::encode_all(&b"ab"[..], 0).unwrap();
    assert_eq!(searched(&[&archive[..], &more].concat()), (10 * hits(&text) + 1, None));
    assert!(searched(&archive[..archive.len() - 100_000]).1.unwrap().contains("truncated"));
}

#[test]
fn packed_output_does_not_depend_on_the_threads() {
    let text = noise(1_500_000);
    let [gzip, ..] = ["lines.gz", "lines.zst", "lines.xz"].map(|name| {
        let packed = written(&text, name, 1);
        assert!(packed == written(&text, name, 5), "{name}");
        packed
    });
    let mut unpacked = Vec::new();
    MultiGzDecoder::new(&gzip[..]).read_to_end(&mut unpacked).unwrap();
    assert!(unpacked == written(&text, "lines", 1) && gzip.ends_with(END_BLOCK));
}
