"""The keyword arguments that several functions share. Each command's page in `docs` has its rules."""

import os
from collections.abc import Sequence
from typing import Literal, TypedDict

StrPath = str | os.PathLike[str]
Alphabet = Literal["text", "bytes", "dna", "protein"]
Strand = Literal["both", "+", "-"]
Unit = Literal["char", "byte", "base", "int", "line", "word", "value"]
Step = int | tuple[int | None, int | None]
Symbol = str | int | bytes | None


class Engine(TypedDict, total=False):
    threads: int | None
    memory: int | str | None


class Letters(TypedDict, total=False):
    alphabet: Alphabet | None
    case_sensitive: bool | None


class Search(Letters, total=False):
    ignore_case: bool | None
    strand: Strand | None
    mismatches: int | None
    pam: str | None
    pam_before: str | None
    degenerate: bool
    max_edits: int | None
    all_ends: bool
    no_overlap: bool
    max_count: int | None


class Find(Search, Engine):
    pass


class Edits(Letters, Engine, total=False):
    metric: Literal["levenshtein", "osa", "hamming", "indel"]
    ignore_case: bool | None
    fold: bool


class Near(Edits, total=False):
    min_similarity: float | None
    strand: Strand | None


class Measure(Edits, total=False):
    mode: Literal["global", "prefix", "infix"] | None
    strand: Strand | None
    algorithm: Literal["auto", "needleman-wunsch", "masek-paterson"]


class Compare(Measure, total=False):
    max_distance: int | None


class Score(Letters, Engine, total=False):
    mode: Literal["global", "prefix", "infix", "local", "overlap"] | None
    strand: Strand | None
    scoring: StrPath | None
    match: int | None
    mismatch: int | None
    gap_open: int | tuple[int, int] | None
    gap_extend: int | tuple[int, int] | None
    min_score: int | None
    max_evalue: float | None


class Rank(Score, total=False):
    algorithm: Literal["auto", "needleman-wunsch", "masek-paterson"]


class Align(Rank, total=False):
    max_distance: int | None


class Matrix(Align, Edits):
    pass


class Join(Rank, Edits, total=False):
    min_similarity: float | None


class Read(Letters, Engine, total=False):
    kind: Literal["fasta", "fastq", "sam", "bam", "genbank", "embl", "text", "raw"] | None
    encoding: str | None
    full_name: bool
    no_eof_check: bool
    shard: tuple[int, int] | None
    glob: str | Sequence[str] | None
    hidden: bool
    files_from: StrPath | None


class Write(TypedDict, total=False):
    format: str | None
    no_header: bool


class Integers(TypedDict, total=False):
    column: str | int | None
    dtype: Literal["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"] | None


class CountFiles(Read, Write, Integers, total=False):
    by: Unit | None
    kmers: int | None
    forward_only: bool
    ignore_case: bool
    top: int | None
    min_count: int | None
    temp_dir: StrPath | None


class ScanFiles(Read, Write):
    pass


class CompositionFiles(ScanFiles, total=False):
    window: int | None


class FindFiles(Read, Write, Search, total=False):
    lines: bool
    records: bool
    invert: bool
    paired: bool
    output2: StrPath | None
    longest: bool
    word: bool
    show: bool
    circular: bool
    within: str | None
    best: bool
    kmers: int | None
    min_hits: int | None
    trim: Literal["before", "after"] | None
    split: StrPath | None
    context: int | None
    before_context: int | None
    after_context: int | None
    files_with_matches: bool


class AmpliconFiles(Read, Write, total=False):
    mismatches: int | None
    max_length: int
    circular: bool
    show: bool


class RunsFiles(Read, Write, Integers, total=False):
    step: Step | None
    gaps: bool
    of: str | None
    min_length: int
    sort: bool
    group_by: str | int | None
    temp_dir: StrPath | None


class PairFiles(Read, Write, total=False):
    all_pairs: bool
    interleaved: bool
    top: int | None
    column: str | int | None
    query_column: str | int | None


class CompareFiles(PairFiles, Compare, total=False):
    min_similarity: float | None
    show: bool


class ScoreFiles(PairFiles, Score, total=False):
    show: bool


class ClusterFiles(Read, Write, Near, total=False):
    max_distance: int | None
    method: Literal["greedy", "connected", "directional"]
    column: str | int | None
    count_column: str | int | None
    show: bool
    representatives: bool


class AlignFiles(PairFiles, Align, total=False):
    eqx: bool


class PaintFiles(Engine, total=False):
    radius: int
    levels: int
    opencv_ratio: int | None
    format: Literal["png", "jpeg", "webp", "tiff"] | None
    quality: int
    force: bool
