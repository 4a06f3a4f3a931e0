//! The pieces of a gzip file against zlib, which reads it from its start.

use std::io::{Read, Write};
use std::sync::Arc;

use fastrand::Rng;
use flate2::read::MultiGzDecoder;
use flate2::{Compress, Compression, FlushCompress, GzBuilder};
use libdeflater::{CompressionLvl, Compressor};
use proptest::prelude::*;

use super::gzip::Gzip;
use crate::Engine;
use crate::io::block::{Block, Decoder};
use crate::testing::{config, jumble};

/// The content up to any failure, and whether there was none.
fn read(mut decoder: impl Read) -> (Vec<u8>, bool) {
    let mut content = Vec::new();
    let is_whole = decoder.read_to_end(&mut content).is_ok();
    (content, is_whole)
}

fn in_pieces(archive: &[u8], piece_bytes: usize) -> (Vec<u8>, bool) {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(archive).unwrap();
    let engine = Engine::builder().threads(3).build().unwrap();
    let gzip = Gzip::new(Arc::new(file), archive.len() as u64, Arc::default(), engine, piece_bytes);
    let Some(mut gzip) = gzip else { return (Vec::new(), false) };
    let (mut content, mut block, mut random) = (Vec::new(), Block::default(), Rng::with_seed(1));
    loop {
        let (gap, size) = (64 * random.usize(..3), random.usize(1..4 * piece_bytes));
        block.gap = gap;
        let Ok(is_last) = gzip.fill(&mut block, size) else { return (content, false) };
        assert!(block.gap >= gap && block.len <= size);
        content.extend(block.bytes());
        if is_last {
            return (content, true);
        }
    }
}

/// Text, runs, bytes of which some are rare, or an archive, whose blocks are false starts.
fn content(random: &mut Rng) -> Vec<u8> {
    let (len, seed) =
        ([random.usize(..50), random.usize(..60_000)][random.usize(..2)], random.u64(..));
    match random.usize(..5) {
        0 => jumble(&["A", "C", "G", "T"], len, seed),
        1 => jumble(&["the ", "lane\n", "work ", "é", "ababababababababababababab"], len, seed),
        2 => (0..len).map(|at| (at % (1 + seed as usize % 40)) as u8).collect(),
        3 => (0..len)
            .map(|_| (8 * random.u32(..).trailing_zeros() + random.u32(..4)) as u8)
            .collect(),
        _ => by_libdeflate(&jumble(&["A", "C", "G", "T"], len, seed), 6),
    }
}

fn by_libdeflate(content: &[u8], level: i32) -> Vec<u8> {
    let mut compressor = Compressor::new(CompressionLvl::new(level).unwrap());
    let mut member = vec![0; compressor.gzip_compress_bound(content.len())];
    let len = compressor.gzip_compress(content, &mut member).unwrap();
    member[..len].to_vec()
}

/// Members with blocks of every kind, and with flushes between those as pigz makes them.
fn archive(random: &mut Rng) -> Vec<u8> {
    let member = |_| {
        let (parts, level) =
            (Vec::from_iter((0..random.usize(..12)).map(|_| content(random))), random.u32(..8));
        if random.bool() {
            return by_libdeflate(&parts.concat(), level as i32);
        }
        let header = GzBuilder::new().filename("reads.fq").extra(&b"ab\0\0"[..]);
        let mut encoder = header.write(Vec::new(), Compression::new(level));
        parts
            .iter()
            .for_each(|part| encoder.write_all(part).and_then(|()| encoder.flush()).unwrap());
        encoder.finish().unwrap()
    };
    [(); 3].map(member).concat()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn pieces_give_what_zlib_gives(seed: u64, piece_bytes in 2_000..200_000usize) {
        let mut random = Rng::with_seed(seed);
        let mut archive = archive(&mut random);
        prop_assert!(in_pieces(&archive, piece_bytes) == (read(MultiGzDecoder::new(&archive[..])).0, true));

        let at = random.usize(1..archive.len());
        if random.bool() { archive.truncate(at) } else { archive[at] ^= 1 << random.u8(..8) }
        let (found, expected) = (in_pieces(&archive, piece_bytes), read(MultiGzDecoder::new(&archive[..])));
        prop_assert_eq!(found.1, expected.1);
        prop_assert!(found.0.iter().zip(&expected.0).all(|(found, expected)| found == expected));
    }
}

#[test]
fn a_match_may_not_reach_into_the_member_before() {
    let words = jumble(&["the ", "lane\n", "work "], 20_000, 1);
    let (mut encoder, mut blocks) =
        (Compress::new(Compression::new(6), false), Vec::with_capacity(1 << 16));
    encoder.set_dictionary(&words).unwrap();
    let content = [&words[..], &jumble(&["A", "C", "G", "T"], 20_000, 2)].concat();
    encoder.compress_vec(&content, &mut blocks, FlushCompress::Finish).unwrap();
    let (first, sound) = (by_libdeflate(&words, 6), by_libdeflate(&content, 6));
    let archive = [&first, &sound[..10], &blocks, &sound[sound.len() - 8..]].concat();
    for piece_bytes in [320, 1 << 20] {
        assert!(!in_pieces(&archive, piece_bytes).1);
    }
}

#[test]
fn a_file_may_not_end_in_an_empty_block_of_an_open_member() {
    let member = by_libdeflate(b"lanework", 6);
    let archive = [&member, &member[..10], &[0, 0, 0, 0xff, 0xff]].concat();
    assert!(in_pieces(&member, 1000).1 && !in_pieces(&archive, 1000).1);
}

#[test]
fn content_that_packs_a_thousandfold_outgrows_no_piece() {
    let content = [jumble(&["A", "C", "G", "T"], 1 << 20, 1), vec![b'N'; 40 << 20]].concat();
    assert!(in_pieces(&by_libdeflate(&content, 1), 2 << 20) == (content, true));
}
