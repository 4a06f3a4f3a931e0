//! One pair of words or names, for which planes and batches would cost a hundred times the work.
//!
//! The shorter sequence lies in one machine word, and takes a step of Myers' algorithm for each
//! letter of the other. The steps are those of `cpu/myers.rs`.

use crate::align::coding::Coding;
use crate::engine::Place;
use crate::{Alphabet, Device, Engine, Input};

/// A longer sequence takes some microseconds, which the set-up of the other kernels then matches.
const MOST_BYTES: usize = 1024;
const WORD: usize = u64::BITS as usize;

/// The global distance, if the pair is short and no GPU is asked for.
#[inline]
pub(super) fn distance(coding: Coding, engine: &Engine, pair: [Input<'_>; 2]) -> Option<usize> {
    let [Place::Host(target), Place::Host(query)] = pair.map(|input| input.0) else { return None };
    let (shorter, longer) =
        if target.len() < query.len() { (target, query) } else { (query, target) };
    if matches!(engine.device(), Device::Cuda(_)) || longer.len() > MOST_BYTES {
        return None;
    }
    match coding.alphabet {
        Alphabet::Text if !(shorter.is_ascii() && longer.is_ascii()) => {
            (!coding.ignore_case).then_some(())?;
            of_text(str::from_utf8(shorter).ok()?, str::from_utf8(longer).ok()?)
        }
        Alphabet::Text if !coding.ignore_case => of_bytes::<128>(shorter, longer, |byte| byte),
        _ => of_bytes::<256>(shorter, longer, |byte| coding.symbol(byte)),
    }
}

#[inline(always)]
fn of_bytes<const SYMBOLS: usize>(
    shorter: &[u8],
    longer: &[u8],
    symbol: impl Fn(u8) -> u8,
) -> Option<usize> {
    if shorter.len() > WORD {
        return None;
    }
    let (mut places, index) = ([0; SYMBOLS], |&byte| usize::from(symbol(byte)) % SYMBOLS);
    shorter.iter().enumerate().for_each(|(place, byte)| places[index(byte)] |= 1 << place);
    Some(steps(shorter.len(), longer.iter().map(|byte| places[index(byte)])))
}

fn of_text(shorter: &str, longer: &str) -> Option<usize> {
    let (mut letters, mut len) = (['\0'; WORD], 0);
    for letter in shorter.chars() {
        *letters.get_mut(len)? = letter;
        len += 1;
    }
    let places = |letter| {
        letters[..len].iter().rfold(0, |places, &own| places << 1 | u64::from(own == letter))
    };
    Some(steps(len, longer.chars().map(places)))
}

/// `rows` has `Eq` for each letter of one sequence: its places among the `len` letters of the
/// other.
#[inline(always)]
fn steps(len: usize, rows: impl Iterator<Item = u64>) -> usize {
    let (mut pv, mut mv, mut first_cell) = (u64::MAX, 0, 0);
    for eq in rows {
        let xv = eq | mv;
        let d0 = ((xv & pv).wrapping_add(pv) ^ pv) | xv;
        let (ph, mh) = ((mv | !(d0 | pv)) << 1 | 1, (d0 & pv) << 1);
        (pv, mv, first_cell) = (mh | !(d0 | ph), d0 & ph, first_cell + 1);
    }
    let cells = crate::engine::simd::low_bits(len);
    first_cell + (pv & cells).count_ones() as usize - (mv & cells).count_ones() as usize
}
