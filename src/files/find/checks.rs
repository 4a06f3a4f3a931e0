//! The options of a search that contradict each other, or that do not suit its input.

use super::options::{Find, Report};
use crate::files::inputs::Inputs;
use crate::files::survey::Survey;
use crate::option::{
    AS_FASTA, AS_TEXT, BEST, CIRCULAR, INVERT, KMERS, LINES, MAX_COUNT, MAX_LENGTH, MIN_HITS,
    PAIRED, PER_FILE, RECORDS, SHOW, SPLIT, TRIM, WITHIN, WORD,
};
use crate::{Error, Result, Strands};

/// A product's length is counted in 32 bits.
const MOST_LENGTH: u64 = 1 << 30;

impl Find {
    /// The same job with the defaults that its options imply, unless those contradict each other.
    pub(super) fn with_defaults(&self, inputs: &Inputs) -> Result<Self> {
        let mut job = self.clone();
        let has_context = self.context_lines().is_some();
        if job.report == Report::Hits && (has_context || self.split.is_some()) {
            job.report = if has_context { Report::Lines } else { Report::Records };
        }
        if self.goes_by_best_hit() {
            job.matching.strand.get_or_insert(Strands::Forward);
        }
        let is = |report| job.report == report;
        let refusals = [
            (
                self.invert && !is(Report::Lines) && !is(Report::Records),
                format!("{INVERT} needs {LINES} or {RECORDS}"),
            ),
            (has_context && !is(Report::Lines), "only lines have context".to_owned()),
            (self.paired && !is(Report::Records), format!("{PAIRED} needs {RECORDS} or {SPLIT}")),
            (
                self.split.is_some() && !is(Report::Records),
                format!("{SPLIT} writes records, and no other report"),
            ),
            (
                self.trim.is_some() && !is(Report::Records),
                format!("{TRIM} needs {RECORDS} or {SPLIT}"),
            ),
            (
                self.min_hits.is_some() && !is(Report::Records),
                format!("{MIN_HITS} needs {RECORDS} or {SPLIT}"),
            ),
            (self.min_hits == Some(0), format!("{MIN_HITS} must be at least 1")),
            (
                self.show && !is(Report::Hits),
                format!("{SHOW} adds a column to the rows of hits, and this report has none"),
            ),
            (self.per_file && !is(Report::Count), format!("{PER_FILE} is for counts")),
            (
                self.per_file && self.max_count.is_some(),
                format!("{PER_FILE} counts all of each file, and takes no {MAX_COUNT}"),
            ),
            (
                is(Report::Files) && self.max_count.is_some(),
                format!("a list of files takes no {MAX_COUNT}"),
            ),
            (
                self.best && is(Report::Records),
                format!(
                    "{BEST} picks among rows; {SPLIT} and {TRIM} go by the best hit without it"
                ),
            ),
            (
                self.split.is_some() && (self.invert || self.max_count.is_some()),
                format!("{SPLIT} writes every record, and takes neither {INVERT} nor {MAX_COUNT}"),
            ),
            (
                self.trim.is_some() && self.invert,
                format!("under {INVERT}, no record has a hit for {TRIM} to cut at"),
            ),
            (
                self.trim.is_some() && self.circular,
                format!("a record under {CIRCULAR} has no ends for {TRIM} to cut off"),
            ),
            (
                self.kmers.is_some_and(|len| !(1..=32).contains(&len)),
                format!("{KMERS} must be from 1 to 32"),
            ),
            (
                self.max_length.is_some_and(|most| !(1..=MOST_LENGTH).contains(&most)),
                format!("{MAX_LENGTH} must be from 1 to {MOST_LENGTH}"),
            ),
            (
                self.within.is_some_and(|slice| slice.is_empty()),
                format!(
                    "the slice {} of {WITHIN} holds no letter",
                    self.within.unwrap_or_default()
                ),
            ),
        ];
        if let Some((_, reason)) = refusals.into_iter().find(|&(applies, _)| applies) {
            return Err(Error::invalid(reason));
        }
        inputs.refuse_shard(self.max_count.is_some(), "a search that stops early")?;
        inputs.refuse_shard(self.paired, "a search of pairs")?;
        inputs.refuse_shard(has_context, "a search with lines of context")?;
        inputs.refuse_shard(self.split.is_some(), "a job that writes a file for each name")?;
        inputs.refuse_shard(self.per_file || is(Report::Files), "a report on each file")?;
        Ok(job)
    }

    /// Refuses text where the options need sequences, and the other way round.
    pub(super) fn check_kind(&self, survey: &Survey<'_>) -> Result<()> {
        let of_sequences = [
            (self.circular, CIRCULAR),
            (self.within.is_some(), WITHIN),
            (self.best, BEST),
            (self.kmers.is_some(), KMERS),
            (self.split.is_some(), SPLIT),
        ];
        if let Some((_, option)) = of_sequences.into_iter().find(|&(is_given, _)| is_given) {
            survey.require_records(true, &format!("{option} is for sequences (see {AS_FASTA})"))?;
        }
        if self.max_length.is_some() {
            survey.require_records(
                true,
                &format!("primers are sought in sequences (see {AS_FASTA})"),
            )?;
        }
        if self.word {
            survey.require_records(false, &format!("{WORD} is for text (see {AS_TEXT})"))?;
        }
        match self.report {
            Report::Lines => survey.require_records(false, &format!("use {RECORDS}, or {AS_TEXT}")),
            Report::Records => survey.require_records(true, &format!("use {LINES}, or {AS_FASTA}")),
            _ => Ok(()),
        }
    }
}
