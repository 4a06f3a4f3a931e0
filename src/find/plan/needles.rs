//! The patterns as the verifiers read them, and the rule for what matches what.
//!
//! A needle is a pattern as it reads on the forward strand when it lies on one of the strands that
//! are searched. With both, pattern `p` has the needles `2p` and `2p + 1`.
//!
//! Every byte has a code, a set of bits, and a text byte matches a needle's when its set lies
//! within the other. In DNA the bits are the bases that a letter may stand for, and protein may have
//! such codes too. Elsewhere they are the byte and its inverse, so that only equal codes match.

use std::collections::HashSet;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::flanks::Flanks;
use super::pattern::PatternList;
use crate::Alphabet;
use crate::alphabet::{COMPLEMENTS, bases};
use crate::find::letters::char_starts;

/// The bits of a DNA code that are A, C, G and T.
pub(in crate::find) const BASES: u16 = 0xf;

/// How a hit may differ from its pattern.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::find) enum Tolerance {
    Mismatches(u32),
    Edits { most: u32, all_ends: bool },
}

impl Tolerance {
    pub(in crate::find) const EXACT: Self = Self::Mismatches(0);

    pub(in crate::find) fn errors(self) -> usize {
        let (Self::Mismatches(most) | Self::Edits { most, .. }) = self;
        most as usize
    }
}

/// As `Needle` in `verifier.cuh`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::find) struct Needle {
    pub(in crate::find) at: u32,
    pub(in crate::find) bytes: u32,
    /// The letters that may be wrong: all but the PAM's.
    pub(in crate::find) letters: u32,
    /// Bit `b` is set if no hit may hold the byte `b`.
    pub(in crate::find) stops: u32,
}

impl Needle {
    #[inline(always)]
    pub(in crate::find) fn stops_at(self, letter: u32) -> bool {
        self.stops.checked_shr(letter).is_some_and(|stops| stops & 1 != 0)
    }
}

pub(in crate::find) struct Needles {
    pub(in crate::find) list: Vec<Needle>,
    pub(in crate::find) bytes: Vec<u8>,
    pub(in crate::find) codes: [u16; 256],
    pub(in crate::find) strands: &'static [i8],
    pub(in crate::find) alphabet: Alphabet,
    pub(in crate::find) tolerance: Tolerance,
    /// The letters of the PAM, which ends a forward needle and starts a reverse one.
    pub(in crate::find) pam: usize,
    /// With edits, the PAM is no part of a needle. This is how it reads from a forward needle's end, and
    /// then backwards from a reverse one's start.
    pub(in crate::find) site: Vec<u8>,
    pub(in crate::find) flanks: Flanks,
    /// Where each of the k + 1 pieces of each needle starts, if any needle has pieces of its own. One that
    /// is followed by an empty piece may have a mismatch.
    pub(in crate::find) cuts: Vec<u32>,
    /// Whether a letter of a needle may stand for several.
    pub(super) has_codes: bool,
}

/// What counts as a hit.
#[derive(Clone, Copy)]
pub(in crate::find) struct Rules<'a> {
    pub(in crate::find) alphabet: Alphabet,
    pub(in crate::find) ignore_case: bool,
    pub(in crate::find) has_codes: bool,
    pub(in crate::find) strands: &'static [i8],
    pub(in crate::find) tolerance: Tolerance,
    pub(in crate::find) pam: &'a [u8],
}

impl Needles {
    pub(in crate::find) fn new(patterns: &PatternList, rules: Rules<'_>) -> Self {
        let Rules { alphabet, has_codes, strands, tolerance, pam, .. } = rules;
        let (pam, site) =
            pam.split_at(if let Tolerance::Edits { .. } = tolerance { 0 } else { pam.len() });
        let opposite = site.iter().map(|&letter| COMPLEMENTS[usize::from(letter)]);
        let mut needles = Self {
            list: Vec::with_capacity(patterns.len() * strands.len()),
            bytes: Vec::with_capacity(patterns.bytes() * strands.len()),
            codes: std::array::from_fn(|byte| code(byte as u8, rules)),
            strands,
            alphabet,
            tolerance,
            pam: if tolerance == Tolerance::EXACT { 0 } else { pam.len() },
            site: site.iter().copied().chain(opposite).collect(),
            flanks: Flanks::default(),
            cuts: Vec::new(),
            has_codes,
        };
        needles.flanks = Flanks::of(patterns, tolerance.errors(), needles.is_wide());
        for pattern in patterns.iter() {
            for &strand in strands {
                needles.push(pattern, pam, strand);
            }
        }
        needles
    }

    /// The needles of the flanks' anchor, if there is one, with a hit at each of its ends.
    pub(super) fn anchor(&self) -> Option<Self> {
        let anchor = Some(&self.flanks.anchor).filter(|anchor| !anchor.is_empty())?;
        let tolerance = match self.tolerance {
            Tolerance::Edits { most, .. } => Tolerance::Edits { most, all_ends: true },
            mismatches => mismatches,
        };
        let (list, bytes, site, flanks, cuts) = Default::default();
        let mut needles = Self { list, bytes, tolerance, pam: 0, site, flanks, cuts, ..*self };
        self.strands.iter().for_each(|&strand| needles.push(anchor, b"", strand));
        needles.list.iter_mut().for_each(|needle| needle.stops = 0);
        Some(needles)
    }

    fn push(&mut self, pattern: &[u8], pam: &[u8], strand: i8) {
        let at = self.bytes.len();
        let whole = pattern.iter().chain(pam);
        if strand < 0 {
            self.bytes.extend(whole.rev().map(|&letter| COMPLEMENTS[usize::from(letter)]));
        } else {
            self.bytes.extend(whole);
        }
        let bytes = self.bytes.len() - at;
        let letters = if self.is_wide() { char_starts(pattern).count() } else { bytes - self.pam };
        // A line ends a hit, and so does the carriage return before its line feed.
        let stops = match [b'\n', b'\r'].map(|stop| pattern.contains(&stop)) {
            [true, _] => 0,
            [false, true] => 1 << b'\n',
            [false, false] => 1 << b'\n' | 1 << b'\r',
        };
        self.list.push(Needle {
            at: at as u32,
            bytes: bytes as u32,
            letters: letters as u32,
            stops,
        });
    }

    /// Whether a letter may take several bytes.
    #[inline(always)]
    pub(in crate::find) fn is_wide(&self) -> bool {
        self.alphabet == Alphabet::Text && self.tolerance != Tolerance::EXACT
    }

    /// The letters of the longest, without a PAM.
    pub(in crate::find) fn longest(&self) -> usize {
        self.list.iter().map(|needle| needle.letters as usize).max().unwrap_or(0)
    }

    pub(in crate::find) fn ids(&self) -> Range<u32> {
        0..self.list.len() as u32
    }

    #[inline(always)]
    pub(in crate::find) fn get(&self, id: u32) -> Needle {
        self.list[id as usize]
    }

    #[inline(always)]
    pub(in crate::find) fn bytes(&self, id: u32) -> &[u8] {
        let needle = self.get(id);
        &self.bytes[needle.at as usize..][..needle.bytes as usize]
    }

    #[inline(always)]
    pub(in crate::find) fn is_reverse(&self, id: u32) -> bool {
        self.strands[id as usize & (self.strands.len() - 1)] < 0
    }

    #[inline(always)]
    pub(in crate::find) fn code(&self, byte: u8) -> u16 {
        self.codes[usize::from(byte)]
    }

    #[inline(always)]
    pub(in crate::find) fn matches(&self, text: u8, own: u8) -> bool {
        self.code(text) & !self.code(own) == 0
    }

    /// As [`Self::matches`], for letters that may be wide.
    #[inline(always)]
    pub(in crate::find) fn is_same(&self, text: u32, own: u32) -> bool {
        match (u8::try_from(text), u8::try_from(own)) {
            (Ok(text), Ok(own)) => self.matches(text, own),
            _ => text == own,
        }
    }

    /// Whether only its equals match a letter.
    pub(in crate::find) fn is_plain(&self, letter: u8) -> bool {
        match self.alphabet {
            Alphabet::Dna => (self.code(letter) & BASES).count_ones() <= 1,
            _ => !(self.has_codes && b"XBZJ".contains(&letter.to_ascii_uppercase())),
        }
    }

    /// Whether some pattern reads the same on both strands, so that each of its sites is two hits.
    pub(in crate::find) fn has_palindrome(&self) -> bool {
        let codes = |id| self.bytes(id).iter().map(|&letter| self.code(letter));
        self.strands.len() == 2
            && self.site.is_empty()
            && self.ids().step_by(2).any(|id| codes(id).eq(codes(id + 1)))
    }

    /// The letters that the PAM of a hit with edits has.
    #[inline(always)]
    pub(in crate::find) fn site_len(&self) -> usize {
        self.site.len() / 2
    }

    /// The letters of a piece, counted from the needle's start. Without cuts of its own, the pieces of its
    /// core differ in length by one at most.
    #[inline(always)]
    pub(in crate::find) fn piece(&self, id: u32, piece: usize, pieces: usize) -> Range<usize> {
        let (is_reverse, letters, flanks) =
            (self.is_reverse(id), self.get(id).letters as usize, self.flanks.letters);
        let core = (letters - flanks[0] - flanks[1]) as u32;
        let (size, longer) = ((core / pieces as u32) as usize, (core % pieces as u32) as usize);
        let boundary = |piece: usize| match piece {
            0 => 0,
            _ if piece == pieces => letters,
            _ if !self.cuts.is_empty() && pieces == self.tolerance.errors() + 1 => {
                self.cuts[id as usize * pieces + piece] as usize
            }
            _ => flanks[usize::from(is_reverse)] + piece * size + piece.min(longer),
        };
        let lead = if is_reverse { self.pam } else { 0 };
        lead + boundary(piece)..lead + boundary(piece + 1)
    }

    /// Gives each byte the place of its code among `codes`, counting from 1. All the others get 0,
    /// unless there are none. Also returns how many such classes there are.
    pub(in crate::find) fn classes(&self, codes: &[u16]) -> ([u8; 256], usize) {
        let places = self.codes.map(|code| codes.iter().position(|&known| known == code));
        let first = usize::from(places.contains(&None));
        (places.map(|place| place.map_or(0, |place| first + place) as u8), first + codes.len())
    }

    /// The different codes of some bytes, the commonest first.
    pub(in crate::find) fn codes_of(&self, bytes: impl Iterator<Item = u8>) -> Vec<u16> {
        let mut counts = [0_usize; 256];
        bytes.for_each(|byte| counts[usize::from(byte)] += 1);
        let mut used: Vec<_> =
            counts.into_iter().zip(self.codes).filter(|&(count, _)| count > 0).collect();
        used.sort_unstable();
        let mut seen = HashSet::new();
        used.into_iter().rev().map(|(_, code)| code).filter(|&code| seen.insert(code)).collect()
    }

    /// The bytes of some needles.
    pub(in crate::find) fn bytes_of(&self, ids: &[u32]) -> impl Iterator<Item = u8> {
        ids.iter().flat_map(|&id| self.bytes(id)).copied()
    }
}

fn code(byte: u8, Rules { alphabet, ignore_case, has_codes, .. }: Rules<'_>) -> u16 {
    if alphabet == Alphabet::Protein && has_codes {
        return protein_code(byte, ignore_case);
    }
    if alphabet != Alphabet::Dna {
        let byte = if ignore_case { byte.to_ascii_lowercase() } else { byte };
        return u16::from_le_bytes([byte, !byte]);
    }
    match (byte, bases(byte)) {
        (b'-', _) => 0x10,
        (b'*', _) => 0x20,
        (_, 0) => 0x40,
        (_, bases) if ignore_case || byte == b'?' => bases.into(),
        (_, bases) => u16::from(bases) | 0x100 << u8::from(byte.is_ascii_lowercase()),
    }
}

/// Six bits are the residues that B, Z and J stand for, and each other letter has three of the next six.
/// Two more are for case. What is no letter has the highest bit but one, with its byte and the inverse of that.
fn protein_code(byte: u8, ignore_case: bool) -> u16 {
    let place = |among: &[u8]| among.iter().position(|&own| own == byte.to_ascii_uppercase());
    let residues = match (place(b"DNEQIL"), place(b"BZJ"), place(b"ACFGHKMOPRSTUVWY")) {
        _ if !byte.is_ascii() => return 0xc000,
        _ if !byte.is_ascii_alphabetic() => {
            return 0x4000 | u16::from(!byte & 0x7f) << 7 | u16::from(byte);
        }
        (Some(residue), ..) => 1 << residue,
        (_, Some(code), _) => 3 << (2 * code),
        (.., Some(other)) => {
            (0..64).filter(|bits: &u16| bits.count_ones() == 3).nth(other).unwrap_or(0) << 6
        }
        _ => 0xfff,
    };
    0x8000 | residues | if ignore_case { 0 } else { 0x1000 << u8::from(byte.is_ascii_lowercase()) }
}
