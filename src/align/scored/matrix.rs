//! Substitution matrices, in NCBI's text format.

use std::sync::{Arc, LazyLock};

/// The greatest size of any score or penalty. With it, a tile's scores differ by less than 32 bits hold.
pub(in crate::align) const MOST_SCORE: u32 = 100_000;

/// A matrix behind its name, with the gap penalties that BLAST gives it.
type Named = (&'static str, Arc<Matrix>, [u32; 2]);

/// NCBI's files, which are in the public domain.
pub(super) static NAMED: LazyLock<[Named; 8]> = LazyLock::new(|| {
    [
        ("blosum45", include_str!("data/BLOSUM45"), [14, 2]),
        ("blosum50", include_str!("data/BLOSUM50"), [13, 2]),
        ("blosum62", include_str!("data/BLOSUM62"), [11, 1]),
        ("blosum80", include_str!("data/BLOSUM80"), [10, 1]),
        ("blosum90", include_str!("data/BLOSUM90"), [10, 1]),
        ("pam30", include_str!("data/PAM30"), [9, 1]),
        ("pam70", include_str!("data/PAM70"), [10, 1]),
        ("pam250", include_str!("data/PAM250"), [14, 2]),
    ]
    .map(|(name, text, gaps)| (name, Matrix::parse(text).expect("it is sound").into(), gaps))
});

#[derive(Debug, PartialEq, Eq)]
pub(in crate::align) struct Matrix {
    pub(super) letters: Vec<u8>,
    /// A row for each letter of the query, in the order of `letters`.
    pub(super) scores: Vec<i32>,
}

impl Matrix {
    /// Takes comments behind `#`, a line of letters, and a row for each. A row may start with its letter.
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let lines = text.split(['\n', '\r']).zip(1..).map(|(line, number)| {
            (line.split_once('#').map_or(line, |(words, _)| words).split_whitespace(), number)
        });
        let mut lines = lines.filter(|(words, _)| words.clone().next().is_some());
        let (header, number) = lines.next().ok_or("the matrix is empty")?;
        let letters = letters(header).map_err(|cause| format!("line {number}: {cause}"))?;

        let mut rows = vec![None; letters.len()];
        for (index, (words, number)) in lines.enumerate() {
            let at = |cause: String| format!("line {number}: {cause}");
            let (place, scores) = row(&Vec::from_iter(words), &letters, index).map_err(at)?;
            if rows[place].replace(scores).is_some() {
                return Err(at(format!("a second row for {}", char::from(letters[place]))));
            }
        }
        if let Some(missing) = rows.iter().position(Option::is_none) {
            return Err(format!("the matrix has no row for {}", char::from(letters[missing])));
        }
        Ok(Self { letters, scores: rows.into_iter().flatten().flatten().collect() })
    }

    /// The place of a letter, in either case.
    pub(super) fn place(&self, letter: u8) -> Option<usize> {
        let place = |letter| self.letters.iter().position(|&own| own == letter);
        [letter, letter.to_ascii_uppercase(), letter.to_ascii_lowercase()]
            .into_iter()
            .find_map(place)
    }

    /// That of the built-in matrix with these scores.
    pub(super) fn name(&self) -> Option<&'static str> {
        NAMED.iter().find(|(_, named, _)| **named == *self).map(|&(name, ..)| name)
    }
}

fn letters<'a>(words: impl Iterator<Item = &'a str>) -> Result<Vec<u8>, String> {
    let mut letters = Vec::new();
    for word in words {
        match *word.as_bytes() {
            [letter] if letters.contains(&letter) => {
                return Err(format!("{word} heads two columns"));
            }
            [letter] if letter.is_ascii_graphic() => letters.push(letter),
            _ => {
                let word = shown(word);
                return Err(format!("expected letters with spaces between them, not {word}"));
            }
        }
    }
    Ok(letters)
}

/// The place of the row that comes at `index`, and its scores.
fn row(words: &[&str], letters: &[u8], index: usize) -> Result<(usize, Vec<i32>), String> {
    let has_letter = words.len() > letters.len() || words[0].parse::<f64>().is_err();
    let (place, scores) = match has_letter {
        true => (letters.iter().position(|&own| words[0].as_bytes() == [own]), &words[1..]),
        false => ((index < letters.len()).then_some(index), words),
    };
    if scores.len() != letters.len() {
        return Err(format!("expected {} scores, but found {}", letters.len(), scores.len()));
    }
    let score = |word: &&str| {
        let score = word.parse::<i32>().ok().filter(|score| score.unsigned_abs() <= MOST_SCORE);
        let most = MOST_SCORE;
        score.ok_or_else(|| format!("{} is no whole number from -{most} to {most}", shown(word)))
    };
    let place = place.ok_or("this row belongs to none of the letters above the columns")?;
    Ok((place, scores.iter().map(score).collect::<Result<_, _>>()?))
}

fn shown(word: &str) -> String {
    format!("'{}'", String::from_iter(word.chars().take(20).flat_map(char::escape_debug)))
}
