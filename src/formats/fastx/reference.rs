//! The obvious parsers, on a whole input split into lines, which the fast ones are tested against.

use crate::formats::lines::is_space;

#[derive(Debug)]
pub(crate) struct Record {
    pub(crate) name: Vec<u8>,
    pub(crate) letters: Vec<u8>,
}

pub(crate) fn lines(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    input.split(|byte| b"\n\r".contains(byte)).filter(|line| !line.is_empty())
}

pub(crate) fn record(title: &[u8]) -> Record {
    let name = title.split(|&byte| is_space(byte)).find(|word| !word.is_empty());
    Record { name: name.unwrap_or_default().to_vec(), letters: Vec::new() }
}

/// The records, or `None` for damaged input. Text before the first record is skipped.
pub(crate) fn fasta(input: &[u8]) -> Option<Vec<Record>> {
    let (mut records, mut skipped) = (Vec::new(), false);
    let lines = || lines(input).filter(|line| !b";#!".contains(&line[0]));
    let body = lines().skip_while(|line| line[0] != b'>').filter(|line| line[0] != b'>');
    let body = Vec::from_iter(body.map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()));
    let count = |is_sought: fn(&u8) -> bool| body.concat().into_iter().filter(is_sought).count();
    let is_mixed =
        |word: &[u8]| word.iter().any(u8::is_ascii_digit) && !word.iter().all(u8::is_ascii_digit);
    let is_numbered =
        |line: &&[u8]| line[0].is_ascii_digit() || line[line.len() - 1].is_ascii_digit();
    let keeps_digits = count(u8::is_ascii_digit) > count(u8::is_ascii_alphabetic)
        || !body.iter().any(is_numbered)
            && body.iter().flat_map(|line| line.split(|&byte| is_space(byte))).any(is_mixed);
    for line in lines() {
        let mut letters = line.iter().filter(|&&byte| !is_space(byte));
        match (line, records.last_mut()) {
            ([b'>', title @ ..], _) => records.push(record(title)),
            (_, None) => skipped |= letters.next().is_some(),
            (_, Some(record)) => {
                record.letters.extend(letters.filter(|byte| keeps_digits || !byte.is_ascii_digit()))
            }
        }
    }
    let is_letter = |byte: &u8| byte.is_ascii_graphic() && !b">@".contains(byte);
    let sound = records.iter().all(|record| record.letters.iter().all(is_letter));
    (sound && !(skipped && records.is_empty())).then_some(records)
}

/// The records, or `None` for damaged input.
pub(crate) fn fastq(input: &[u8]) -> Option<Vec<Record>> {
    let printable = |line: &[u8]| line.iter().all(u8::is_ascii_graphic);
    let lines = lines(input).map(<[u8]>::trim_ascii_end).filter(|line| !line.is_empty());
    let mut lines = lines.skip_while(|line| line.trim_ascii_start()[0] == b';');
    let mut records = Vec::new();
    while let Some(header) = lines.next() {
        let title = header.trim_ascii_start().strip_prefix(b"@")?;
        let mut record = record(title);
        let repeated = loop {
            match lines.next()? {
                [b'+', repeated @ ..] => break repeated,
                line if line[0] != b'@' && printable(line) => record.letters.extend(line),
                _ => return None,
            }
        };
        let mut scores = 0;
        while scores < record.letters.len() {
            scores += lines.next().filter(|line| printable(line))?.len();
        }
        if scores > record.letters.len() || !(repeated.is_empty() || repeated == title) {
            return None;
        }
        records.push(record);
    }
    Some(records)
}
