//! The kernel against libdeflate, and against the decoder that the CPU uses in its place.

mod writer;

use std::io::Write;

use fastrand::Rng;
use flate2::Compression;
use flate2::write::DeflateEncoder;
use libdeflater::{CompressionLvl, Compressor, Decompressor};
use proptest::prelude::*;

use super::on_gpu;
use crate::engine::cuda::Queue;
use crate::engine::cuda::gpu::Gpu;
use crate::io::bgzf::{Deflated, END_BLOCK, FULL_BLOCK_BYTES, MOST_INFLATED_BYTES};
use crate::testing::{config, gpu, jumble};
use writer::{Codes, END, Member, Token, Writer};

fn queue() -> Option<Queue> {
    gpu().map(|_| Gpu::start(0).unwrap().queue().unwrap())
}

/// The members start `shift` bytes into an allocation and end with it, where a sanitizer sees an
/// overrun.
fn by_kernel(queue: &mut Queue, members: &[Member], shift: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0xff; shift];
    members.iter().for_each(|member| bytes.extend(&member.bytes));
    let sizes: Vec<_> = members.iter().map(|one| (one.bytes.len(), one.inflated_len)).collect();
    let packed = queue.upload(&bytes).unwrap();
    let inflated = on_gpu(queue, packed.span().slice(shift..bytes.len()), &sizes).unwrap()?;
    Some(queue.download(inflated.span()).unwrap())
}

fn by_libdeflate(members: &[Member]) -> Option<Vec<u8>> {
    let inflate = |member: &Member| {
        let mut content = vec![0; member.inflated_len];
        let len = Decompressor::new().gzip_decompress(&member.bytes, &mut content);
        (len == Ok(content.len())).then_some(content)
    };
    Some(members.iter().map(inflate).collect::<Option<Vec<_>>>()?.concat())
}

fn by_cpu(members: &[Member]) -> Option<Vec<u8>> {
    let mut deflated = Deflated::default();
    for Member { bytes, inflated_len } in members {
        let start = deflated.stored_bytes;
        deflated.place(start..start + bytes.len()).copy_from_slice(bytes);
        deflated.push(bytes.len(), (*inflated_len as u32).to_le_bytes()).ok()?;
    }
    let mut content = vec![0; deflated.inflated_bytes];
    deflated.inflate(&mut content).ok().map(|()| content)
}

fn assert_inflates(members: &[Member], shift: usize) {
    let expected = by_libdeflate(members).expect("the members are sound");
    assert!(by_cpu(members).expect("the CPU refuses a member") == expected);
    let Some(mut queue) = queue() else { return };
    assert!(by_kernel(&mut queue, members, shift).expect("a member is refused") == expected);
}

/// Checks that both refuse it behind a member of zeros, which is what a distance too far would
/// copy.
fn assert_refused(member: Member, what: &str) {
    let members = [written(|writer| writer.stored(true, &[0; 100])), member];
    assert!(by_libdeflate(&members).is_none(), "libdeflate takes {what}");
    let Some(mut queue) = queue() else { return };
    assert!(by_kernel(&mut queue, &members, 1).is_none(), "the kernel takes {what}");
}

fn written(write: impl FnOnce(&mut Writer)) -> Member {
    let mut writer = Writer::default();
    write(&mut writer);
    writer.member()
}

fn random_len(most: usize, random: &mut Rng) -> usize {
    [random.usize(..20), random.usize(..3000), random.usize(..most), most][random.usize(..4)]
        .min(most)
}

/// Content from noise to long runs, as libdeflate or zlib packs it at any level.
fn compressed(random: &mut Rng) -> Member {
    let (letters, longest) = (1 << random.u32(..=8), 1 << random.u32(..8));
    let pieces: Vec<Vec<u8>> = (0..1 << random.u32(..12))
        .map(|_| (0..random.usize(1..=longest)).map(|_| random.u32(..letters) as u8).collect())
        .collect();
    let content = jumble(&pieces, random_len(FULL_BLOCK_BYTES, random), random.u64(..));
    if random.bool() {
        let mut compressor = Compressor::new(CompressionLvl::new(random.i32(0..=12)).unwrap());
        let mut stream = vec![0; compressor.deflate_compress_bound(content.len())];
        let len = compressor.deflate_compress(&content, &mut stream).unwrap();
        return Member::new(&stream[..len], &content);
    }
    // Level 1 has only the fixed code, with which noise outgrows a member.
    let level = [0, 2, 4, 6, 9][random.usize(..5)];
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(level));
    let (front, back) = content.split_at(random.usize(..=content.len()));
    encoder.write_all(front).unwrap();
    encoder.flush().unwrap();
    encoder.write_all(back).unwrap();
    Member::new(&encoder.finish().unwrap(), &content)
}

/// Up to `count` tokens that go on from `len` bytes of content, and fit a member.
fn random_tokens(mut len: usize, count: usize, random: &mut Rng) -> Vec<Token> {
    let (letters, match_share) = (1 << random.u32(..=8), random.u32(..=4));
    let (longest, farthest) = ([3, 12, 258][random.usize(..3)], 1 << random.u32(..=15));
    let mut tokens = Vec::new();
    while tokens.len() < count && len < MOST_INFLATED_BYTES {
        let room = longest.min(MOST_INFLATED_BYTES - len);
        if len > 0 && room >= 3 && random.u32(..4) < match_share {
            let (own, distance) = (random.usize(3..=room), random.usize(1..=len.min(farthest)));
            tokens.push(Token::Match { len: own, distance });
            len += own;
        } else {
            tokens.push(Token::Literal(random.u32(..letters) as u8));
            len += 1;
        }
    }
    tokens
}

/// Several blocks of any type, with arbitrary tokens and codes.
fn crafted(random: &mut Rng) -> Member {
    // A token takes at most six bytes, so that these fit a member.
    const MOST_TOKENS: usize = 10_000;

    let (mut writer, blocks) = (Writer::default(), random.usize(1..6));
    for block in 1..=blocks {
        let (len, count) = (writer.content.len(), random_len(MOST_TOKENS / blocks, random));
        let (tokens, is_final) = (random_tokens(len, count, random), block == blocks);
        match random.u32(..4) {
            0 => {
                let bytes = (len..MOST_INFLATED_BYTES).take(count).map(|_| random.u8(..));
                writer.stored(is_final, &bytes.collect::<Vec<u8>>());
            }
            1 => writer.fixed(is_final, &tokens),
            _ => writer.dynamic(is_final, &Codes::random(&tokens, random), &tokens),
        }
    }
    writer.member()
}

fn any_member(random: &mut Rng) -> Member {
    if random.bool() { compressed(random) } else { crafted(random) }
}

fn damaged(mut member: Member, random: &mut Rng) -> Member {
    let (bytes, len) = (&mut member.bytes, member.inflated_len);
    let (start, end) = (Member::HEADER_BYTES, bytes.len() - 8);
    // The codes are at the front.
    let reach = if random.bool() { end.min(start + 80) } else { end };
    let at = random.usize(start..reach);
    match random.u32(..8) {
        0..3 => bytes[at] ^= 1 << random.u32(..8),
        3 => drop(bytes.drain(at..end)),
        4 => random.fill(&mut bytes[at..end]),
        5 => bytes[at..end].fill([0, 0xff][random.usize(..2)]),
        6 => {
            let at = [random.usize(..start), random.usize(end..end + 8)][random.usize(..2)];
            bytes[at] ^= 1 << random.u32(..8);
        }
        _ => {
            member.inflated_len = [random.usize(..=len), len + 1][random.usize(..2)];
            bytes[end + 4..].copy_from_slice(&(member.inflated_len as u32).to_le_bytes());
        }
    }
    member
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn sound_members_inflate_as_in_libdeflate(seed: u64, count in 0..6usize, shift in 0..8usize) {
        let mut random = Rng::with_seed(seed);
        assert_inflates(&(0..count).map(|_| any_member(&mut random)).collect::<Vec<_>>(), shift);
    }

    #[test]
    fn damage_is_accepted_only_as_libdeflate_accepts_it(seed: u64, shift in 0..8usize) {
        let Some(mut queue) = queue() else { return Ok(()) };
        let mut random = Rng::with_seed(seed);
        let sound = any_member(&mut random);
        for _ in 0..8 {
            let member = [damaged(sound.clone(), &mut random)];
            let inflated = by_kernel(&mut queue, &member, shift);
            prop_assert!(inflated.is_none() || inflated == by_libdeflate(&member));
            prop_assert!(inflated.is_none() || inflated == by_cpu(&member));
        }
    }
}

#[test]
fn members_at_the_limits_of_the_format_inflate() {
    let mut random = Rng::with_seed(1);
    let noise: Vec<u8> = (0..1 << 15).map(|_| random.u8(..)).collect();
    let run = [&[Token::Literal(7)][..], &[Token::Match { len: 255, distance: 1 }; 257]].concat();
    let chain = [&run[..1], &[Token::Match { len: 3, distance: 1 }; 21_845]].concat();
    let dense = [Token::Literal(7); MOST_INFLATED_BYTES];
    let mut members = vec![
        Member { bytes: END_BLOCK.to_vec(), inflated_len: 0 },
        written(|writer| {
            writer.stored(false, &noise);
            writer.fixed(true, &[Token::Match { len: 258, distance: 1 << 15 }; 127]);
        }),
        // With codewords of one length, a wrong start never falls into step.
        written(|writer| {
            let tokens: Vec<_> =
                noise[..5000].iter().map(|byte| Token::Literal(byte % 127)).collect();
            let literals = [&[7; 127][..], &[0; 129], &[7]].concat();
            writer.dynamic(true, &Codes { literals, distances: vec![0] }, &tokens);
        }),
    ];
    for tokens in [&run[..], &chain, &dense, &[]] {
        let codes = Codes::random(tokens, &mut random);
        members.push(written(|writer| writer.dynamic(true, &codes, tokens)));
    }
    let mut more_subfields = members[3].clone();
    more_subfields.bytes.splice(10..12, *b"\x0b\0ab\x01\0c");
    members.push(more_subfields);
    assert_inflates(&members, 3);
}

#[test]
fn the_checksum_is_right_for_any_length() {
    let content: Vec<u8> = (0..=u8::MAX).cycle().take(1030).collect();
    let lens = (0..9).chain(505..516).chain(1018..1030);
    let members = lens.map(|len| written(|writer| writer.stored(true, &content[..len])));
    assert_inflates(&members.collect::<Vec<_>>(), 0);
}

/// Each has the checksum of what a lenient decoder would give, so only its own check refuses it.
#[test]
fn streams_that_break_a_rule_are_refused() {
    let (zero, copy) = (Token::Literal(0), Token::Match { len: 3, distance: 1 });
    let codes = |literals: [u8; 4], distances: &[u8]| Codes {
        literals: [&literals[..1], &[0; END - 1], &literals[1..]].concat(),
        distances: distances.to_vec(),
    };
    let coded = |codes: Codes| written(|writer| writer.dynamic(true, &codes, &[zero, copy]));
    let sound = coded(codes([1, 2, 2, 0], &[1]));
    assert_inflates(std::slice::from_ref(&sound), 0);
    assert_refused(coded(codes([1, 2, 2, 3], &[1])), "too many codewords");
    assert_refused(coded(codes([1, 2, 3, 0], &[1])), "too few codewords");
    assert_refused(coded(codes([1, 2, 2, 0], &[1, 1, 15])), "too many distances");
    assert_refused(coded(codes([1, 2, 2, 0], &[1, 2])), "too few distances");
    assert_refused(coded(codes([1, 2, 2, 0], &[2])), "a lone distance of two bits");

    let empty = codes([0, 1, 0, 0], &[0]);
    let headed = |symbols: &[_]| {
        written(|writer| {
            writer.header(true, &empty, symbols);
            writer.tokens(&empty, &[]);
        })
    };
    let (zeros, one) = (|len: usize| (18, len - 11, 7), (1, 0, 0));
    assert_inflates(&[headed(&[zeros(138), zeros(118), one, (17, 0, 3)])], 0);
    assert_refused(headed(&[zeros(138), zeros(118), one, (17, 1, 3)]), "too many lengths");
    let repeat_first = [(16, 0, 2), zeros(135), zeros(118), one, (17, 0, 3)];
    assert_refused(headed(&repeat_first), "a repeat of nothing");

    let too_far = [zero, Token::Match { len: 3, distance: 2 }];
    assert_refused(written(|writer| writer.fixed(true, &too_far)), "a distance before the start");
    assert_refused(written(|writer| writer.fixed(false, &[zero])), "no final block");
    let changed = |member: &Member, at: usize, flip: u8| {
        let mut member = member.clone();
        member.bytes[at] ^= flip;
        member
    };
    let (stored, len) = (written(|writer| writer.stored(true, b"abc")), sound.bytes.len());
    assert_refused(changed(&sound, Member::HEADER_BYTES, 2), "the reserved type");
    assert_refused(changed(&stored, Member::HEADER_BYTES + 3, 1), "a wrong complement");
    assert_refused(changed(&sound, len - 8, 1), "a wrong checksum");
    assert_refused(changed(&sound, len - 1, 1), "a wrong size");
    assert_refused(changed(&sound, 3, 0x20), "a reserved flag");
    assert_refused(changed(&sound, 11, 0x80), "an extra field past the end");
    assert_refused(Member { bytes: END_BLOCK[..7].to_vec(), inflated_len: 0 }, "a cut header");
    assert_refused(Member::new(&[3], &[]), "a stream that needs the zeros after its end");
    assert_refused(Member::new(&[3, 0, 1], &[]), "a byte before the trailer");
}

#[test]
fn what_earlier_work_left_in_memory_does_not_complete_a_short_member() {
    let content = [7; 1000];
    let mut short = Writer::default();
    short.stored(true, &content[..999]);
    let members =
        [written(|writer| writer.stored(true, &content)), Member::new(&short.stream, &content)];
    let Some(mut queue) = queue() else { return };
    // The pool gives the second the memory of the first.
    assert!(by_kernel(&mut queue, &members[..1], 0).is_some());
    assert!(by_kernel(&mut queue, &members[1..], 0).is_none());
}

#[test]
fn a_member_of_too_many_blocks_is_left_to_the_cpu() {
    let Some(mut queue) = queue() else { return };
    let of_blocks = |blocks: u32| {
        [written(|writer| (1..=blocks).for_each(|block| writer.stored(block == blocks, b"a")))]
    };
    assert_inflates(&of_blocks(1024), 0);
    assert!(by_kernel(&mut queue, &of_blocks(1025), 0).is_none());
}
