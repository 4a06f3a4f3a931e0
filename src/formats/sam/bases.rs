//! Bases as BAM packs them: two to a byte, the first in its high half.
//!
//! A code has a bit for each of A, C, G and T, so its complement has the same bits in reverse.

const LETTERS: &[u8; 16] = b"=ACMGRSVTWYHKDBN";
const UNKNOWN: u8 = 15;
/// In [`CODES`], for a byte that SAM does not allow among bases.
const FORBIDDEN: u8 = 16;

const fn complement(code: u8) -> u8 {
    code.reverse_bits() >> 4
}

/// The code of each letter. Those that are no IUPAC code are N, as in htslib.
static CODES: [u8; 256] = {
    let (mut codes, mut index) = ([FORBIDDEN; 256], 0);
    while index < 26 {
        (codes[b'A' as usize + index], codes[b'a' as usize + index]) = (UNKNOWN, UNKNOWN);
        index += 1;
    }
    index = 0;
    while index < LETTERS.len() {
        codes[LETTERS[index] as usize] = index as u8;
        codes[LETTERS[index].to_ascii_lowercase() as usize] = index as u8;
        index += 1;
    }
    codes[b'U' as usize] = codes[b'T' as usize];
    codes[b'u' as usize] = codes[b'T' as usize];
    codes[b'.' as usize] = UNKNOWN;
    codes
};

/// What each byte of SAM reads as, on the forward and on the reverse strand.
static SINGLES: [[u8; 256]; 2] = {
    let (mut singles, mut byte) = ([[0; 256]; 2], 0);
    while byte < 256 {
        let code = CODES[byte] & 15;
        singles[0][byte] = LETTERS[code as usize];
        singles[1][byte] = LETTERS[complement(code) as usize];
        byte += 1;
    }
    singles
};

/// Likewise for each byte of BAM.
static PAIRS: [[[u8; 2]; 256]; 2] = {
    let (mut pairs, mut byte) = ([[[0; 2]; 256]; 2], 0);
    while byte < 256 {
        let (high, low) = (byte as u8 >> 4, byte as u8 & 15);
        pairs[0][byte] = [LETTERS[high as usize], LETTERS[low as usize]];
        pairs[1][byte] = [LETTERS[complement(low) as usize], LETTERS[complement(high) as usize]];
        byte += 1;
    }
    pairs
};

/// Whether SAM allows a byte among bases. It has no branch, so that a loop over it takes vectors.
#[inline]
pub(super) fn is_allowed(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte == b'=') | (byte == b'.')
}

/// Fills `letters` from as many packed bases, or from their reverse complement.
#[inline]
pub(super) fn unpack(packed: &[u8], is_reversed: bool, letters: &mut [u8]) {
    let table = &PAIRS[usize::from(is_reversed)];
    let pair = |&byte: &u8| table[usize::from(byte)];
    let (whole, odd) = packed.split_at(letters.len() / 2);
    if is_reversed {
        let (first, pairs) = letters.as_rchunks_mut();
        pairs.iter_mut().zip(whole.iter().rev()).for_each(|(two, byte)| *two = pair(byte));
        first.iter_mut().zip(odd).for_each(|(one, byte)| *one = pair(byte)[1]);
    } else {
        let (pairs, last) = letters.as_chunks_mut();
        pairs.iter_mut().zip(whole).for_each(|(two, byte)| *two = pair(byte));
        last.iter_mut().zip(odd).for_each(|(one, byte)| *one = pair(byte)[0]);
    }
}

/// Fills `letters` with what the bases of SAM would be after a trip through BAM.
#[inline]
pub(super) fn normalise(bases: &[u8], is_reversed: bool, letters: &mut [u8]) {
    let table = &SINGLES[usize::from(is_reversed)];
    let set = |(letter, &base): (&mut u8, &u8)| *letter = table[usize::from(base)];
    if is_reversed {
        letters.iter_mut().zip(bases.iter().rev()).for_each(set);
    } else {
        letters.iter_mut().zip(bases).for_each(set);
    }
}

/// Appends the codes of bases that are [allowed](is_allowed).
pub(super) fn pack(bases: &[u8], out: &mut Vec<u8>) {
    let code = |base: &u8| CODES[usize::from(*base)];
    out.extend(bases.chunks(2).map(|two| code(&two[0]) << 4 | two.get(1).map_or(0, code)));
}
