//! The obvious scalar search, which the fast ones are tested against.

use std::ops::Range;

use super::FinderBuilder;
use super::plan::pattern::case_class;
use crate::{Alphabet, Strands};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Row {
    pub(crate) start: u64,
    pub(crate) end: u64,
    pub(crate) pattern: u32,
    pub(crate) errors: u32,
    pub(crate) strand: i8,
}

/// A character, or a byte that stands alone.
type Letter = Result<char, u8>;

/// Every hit, in order.
pub(crate) fn find(
    options: &FinderBuilder,
    patterns: &[impl AsRef<[u8]>],
    text: &[u8],
) -> Vec<Row> {
    let strands: &[i8] = match (options.alphabet, options.matching.strand.unwrap_or(Strands::Both))
    {
        (Alphabet::Dna, Strands::Both) => &[1, -1],
        (Alphabet::Dna, Strands::Forward) => &[1],
        (Alphabet::Dna, _) => &[-1],
        _ => &[0],
    };
    let mut rows = Vec::new();
    for &strand in strands {
        let read: Vec<u8> =
            if strand < 0 { text.iter().rev().map(complement).collect() } else { text.to_vec() };
        for (index, pattern) in (0..).zip(patterns) {
            for (mut place, errors) in on_one_strand(options, pattern.as_ref(), &read) {
                if strand < 0 {
                    place = text.len() - place.end..text.len() - place.start;
                }
                let (start, end) = (place.start as u64, place.end as u64);
                rows.push(Row { start, end, pattern: index, errors: errors as u32, strand });
            }
        }
    }
    rows.sort_by_key(|row| (row.start, row.end, row.pattern, -row.strand));
    rows
}

fn on_one_strand(
    options: &FinderBuilder,
    pattern: &[u8],
    text: &[u8],
) -> Vec<(Range<usize>, usize)> {
    let most = options.matching.max_edits.or(options.matching.mismatches).unwrap_or(0) as usize;
    let is_wide = options.alphabet == Alphabet::Text && str::from_utf8(pattern).is_ok();
    let stops = |letter: &Letter| match letter {
        Ok('\n') => !pattern.contains(&b'\n'),
        Ok('\r') => !pattern.contains(&b'\n') && !pattern.contains(&b'\r'),
        _ => false,
    };
    let text = letters(text, is_wide);
    let mut offsets = vec![0];
    text.iter().for_each(|letter| {
        offsets.push(offsets[offsets.len() - 1] + letter.map_or(1, char::len_utf8))
    });
    let allowed =
        |bytes| letters(bytes, is_wide).into_iter().map(|own| matching(options, own)).collect();
    let [pattern, pam, lead]: [Vec<_>; 3] =
        [pattern, &options.matching.pam, &options.matching.pam_before].map(allowed);

    let (mut hits, mut first) = (Vec::new(), 0);
    for line in text.split(stops) {
        let found = match options.matching.max_edits {
            _ if !lead.is_empty() => with_pam_before(options, &lead, &pattern, line, most),
            Some(_) => with_edits_and_pam(&pattern, &pam, line, most, options.matching.all_ends),
            None => with_mismatches(&pattern, &pam, line, most),
        };
        hits.extend(found.into_iter().map(|(place, errors)| {
            (offsets[first + place.start]..offsets[first + place.end], errors)
        }));
        first += line.len() + 1;
    }
    hits
}

fn with_mismatches(
    pattern: &[Vec<Letter>],
    pam: &[Vec<Letter>],
    line: &[Letter],
    most: usize,
) -> Vec<(Range<usize>, usize)> {
    let wrong = |own: &[Vec<Letter>], letters: &[Letter]| {
        own.iter()
            .zip(letters)
            .filter(|(allowed, letter)| !allowed.contains(letter))
            .take(most + 1)
            .count()
    };
    let stretches = line.windows(pattern.len() + pam.len()).enumerate();
    let with_pam = stretches.filter(|(_, stretch)| wrong(pam, &stretch[pattern.len()..]) == 0);
    let hits =
        with_pam.map(|(start, stretch)| (start..start + stretch.len(), wrong(pattern, stretch)));
    hits.filter(|&(_, errors)| errors <= most).collect()
}

fn with_edits_and_pam(
    pattern: &[Vec<Letter>],
    pam: &[Vec<Letter>],
    line: &[Letter],
    most: usize,
    all_ends: bool,
) -> Vec<(Range<usize>, usize)> {
    let is_site = |at: usize| {
        (0..pam.len()).all(|place| line.get(at + place).is_some_and(|one| pam[place].contains(one)))
    };
    let hits = with_edits(pattern, line, most, all_ends || !pam.is_empty()).into_iter();
    let hits = hits.filter(|(place, _)| is_site(place.end));
    hits.map(|(place, cost)| (place.start..place.end + pam.len(), cost)).collect()
}

/// Read backwards, the PAM follows the pattern.
fn with_pam_before(
    options: &FinderBuilder,
    pam: &[Vec<Letter>],
    pattern: &[Vec<Letter>],
    line: &[Letter],
    most: usize,
) -> Vec<(Range<usize>, usize)> {
    let [pam, pattern] = [pam, pattern].map(|own| Vec::from_iter(own.iter().rev().cloned()));
    let line = Vec::from_iter(line.iter().rev().copied());
    let hits = match options.matching.max_edits {
        Some(_) => with_edits_and_pam(&pattern, &pam, &line, most, false),
        None => with_mismatches(&pattern, &pam, &line, most),
    };
    hits.into_iter()
        .map(|(place, cost)| (line.len() - place.end..line.len() - place.start, cost))
        .collect()
}

fn with_edits(
    pattern: &[Vec<Letter>],
    line: &[Letter],
    most: usize,
    all_ends: bool,
) -> Vec<(Range<usize>, usize)> {
    // Each cell has a cost, and the smallest start that gives it.
    let mut column: Vec<(usize, usize)> = (0..=pattern.len()).map(|row| (row, 0)).collect();
    let mut ends = vec![column[pattern.len()]];
    for (end, letter) in (1..).zip(line) {
        let mut diagonal = std::mem::replace(&mut column[0], (0, end));
        for (row, allowed) in (1..).zip(pattern) {
            let (gap, paired) =
                (column[row].min(column[row - 1]), usize::from(!allowed.contains(letter)));
            let best = (gap.0 + 1, gap.1).min((diagonal.0 + paired, diagonal.1));
            diagonal = std::mem::replace(&mut column[row], best);
        }
        ends.push(column[pattern.len()]);
    }

    let is_valley = |end: usize, cost: usize| {
        let before =
            ends[end.saturating_sub(pattern.len())..end].iter().rfind(|other| other.0 != cost);
        ends.get(end + 1).is_none_or(|next| next.0 > cost)
            && before.is_none_or(|other| other.0 > cost)
    };
    let hits = ends.iter().enumerate().map(|(end, &(cost, start))| (start..end, cost));
    hits.filter(|(place, cost)| {
        *cost <= most && (all_ends || *cost == 0 || is_valley(place.end, *cost))
    })
    .collect()
}

fn letters(bytes: &[u8], is_wide: bool) -> Vec<Letter> {
    if !is_wide {
        return bytes
            .iter()
            .map(|&byte| if byte.is_ascii() { Ok(byte.into()) } else { Err(byte) })
            .collect();
    }
    let chunks = bytes.utf8_chunks();
    chunks
        .flat_map(|chunk| {
            chunk.valid().chars().map(Ok).chain(chunk.invalid().iter().copied().map(Err))
        })
        .collect()
}

/// The letters of a text that match a pattern's letter.
fn matching(options: &FinderBuilder, own: Letter) -> Vec<Letter> {
    let Ok(own) = own else { return vec![own] };
    let within = match own.to_ascii_uppercase() {
        code if options.alphabet == Alphabet::Protein && options.matching.degenerate => {
            match code {
                'X' => "ABCDEFGHIJKLMNOPQRSTUVWYZ",
                'B' => "DN",
                'Z' => "EQ",
                'J' => "IL",
                _ => "",
            }
        }
        _ if options.alphabet != Alphabet::Dna => "",
        'T' | 'U' => "TU",
        'R' => "AG",
        'Y' => "CTU",
        'S' => "CG",
        'W' => "ATU",
        'K' => "GTU",
        'M' => "AC",
        'B' => "CGTUYSK",
        'D' => "AGTURWK",
        'H' => "ACTUYWM",
        'V' => "ACGRSM",
        'N' => "ACGTURYSWKMBDHVX?",
        _ => "",
    };
    let within = if own.is_lowercase() { within.to_lowercase() } else { within.to_owned() };
    let ignores_case = options.ignore_case.unwrap_or(options.alphabet.ignores_case());
    let cases = |letter| if ignores_case { case_class(letter) } else { vec![letter] };
    within.chars().chain([own]).flat_map(cases).map(Ok).collect()
}

fn complement(letter: &u8) -> u8 {
    let place = b"ACGTURYKMBDHV".iter().position(|code| code.eq_ignore_ascii_case(letter));
    let capital = place.map_or(*letter, |place| b"TGCAAYRMKVHDB"[place]);
    if letter.is_ascii_lowercase() { capital.to_ascii_lowercase() } else { capital }
}
