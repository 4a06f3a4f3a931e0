//! Hits that need more than the library does: records, code points, or thinning.

use lanework::find::HitStream;

use crate::column::Column;
use crate::records::Records;

/// A hit, whose start and end count bytes from the start of its record.
pub(super) struct Row {
    record: usize,
    start: u64,
    end: u64,
    pub(super) pattern: u32,
    errors: u32,
    strand: i8,
}

/// Finds each hit's record, and passes on the hits that count.
pub(super) struct HitSelector<'a> {
    offsets: &'a [u64],
    no_overlap: bool,
    left: usize,
    /// The record and the end of the last hit that was kept.
    last: (usize, u64),
    keep: &'a mut (dyn FnMut(Row) + Send),
}

impl<'a> HitSelector<'a> {
    pub(super) fn new(
        data: &'a Records,
        no_overlap: bool,
        most: Option<usize>,
        keep: &'a mut (dyn FnMut(Row) + Send),
    ) -> Self {
        Self {
            offsets: &data.offsets,
            no_overlap,
            left: most.unwrap_or(usize::MAX),
            last: (0, 0),
            keep,
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.left == 0
    }

    /// Takes the hits in a text of the records from `first` on, with `gap` bytes between them. Those
    /// that cross a record's end are none.
    pub(super) fn take(
        &mut self,
        mut stream: HitStream<'_>,
        first: usize,
        gap: u64,
    ) -> lanework::Result<()> {
        let (offsets, mut record) = (self.offsets, first);
        let start_of =
            |record: usize| offsets[record] - offsets[first] + gap * (record - first) as u64;
        while !self.is_full()
            && let Some(hits) = stream.next().transpose()?
        {
            let (starts, ends) = (hits.starts().to_host()?, hits.ends().to_host()?);
            let (patterns, errors) = (hits.patterns().to_host()?, hits.errors().to_host()?);
            for (row, strand) in hits.strands().to_host()?.into_iter().enumerate() {
                while starts[row] >= start_of(record + 1) {
                    record += 1;
                }
                let [start, end] = [starts[row], ends[row]].map(|at| at - start_of(record));
                let overlaps = self.no_overlap && (record, start) < self.last;
                if end <= offsets[record + 1] - offsets[record] && !overlaps && !self.is_full() {
                    (self.last, self.left) = ((record, end), self.left - 1);
                    (self.keep)(Row {
                        record,
                        start,
                        end,
                        pattern: patterns[row],
                        errors: errors[row],
                        strand,
                    });
                }
            }
        }
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct Rows {
    starts: Vec<u64>,
    ends: Vec<u64>,
    patterns: Vec<u32>,
    errors: Vec<u32>,
    strands: Vec<i8>,
    records: Vec<u64>,
}

impl Rows {
    pub(super) fn push(&mut self, row: Row) {
        self.starts.push(row.start);
        self.ends.push(row.end);
        self.patterns.push(row.pattern);
        self.errors.push(row.errors);
        self.strands.push(row.strand);
        self.records.push(row.record as u64);
    }

    /// Turns offsets into valid UTF-8 into those that index a `str`.
    pub(super) fn count_code_points(&mut self, data: &Records, letters: &[u8]) {
        let count = |text: &[u8]| text.iter().filter(|&&byte| byte as i8 >= -0x40).count() as u64;
        let (mut last_record, mut bytes, mut points) = (0, 0, 0);
        for ((start, end), &record) in self.starts.iter_mut().zip(&mut self.ends).zip(&self.records)
        {
            if std::mem::replace(&mut last_record, record) != record {
                (bytes, points) = (0, 0);
            }
            let text = &letters[data.range(record as usize)];
            points += count(&text[bytes..*start as usize]);
            bytes = *start as usize;
            (*start, *end) = (points, points + count(&text[bytes..*end as usize]));
        }
    }

    pub(super) fn into_columns(self, gpu: Option<usize>) -> lanework::Result<Vec<Column>> {
        let columns = [
            Column::beside(gpu, self.starts)?,
            Column::beside(gpu, self.ends)?,
            Column::beside(gpu, self.patterns)?,
            Column::beside(gpu, self.errors)?,
            Column::beside(gpu, self.strands)?,
            Column::beside(gpu, self.records)?,
        ];
        Ok(columns.map(Column::signed).into())
    }
}
