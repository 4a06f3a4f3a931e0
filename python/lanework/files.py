"""The command's jobs, over files of any size: text or sequences, plain or compressed.

Each takes one path or several, of files or folders, and gives a `Table` with the command's columns. With `output` it
writes that file instead, whole or not at all and in bounded memory, and takes `format` and
`no_header`. Options are named after the flags, with `kind` for `--as`. `shard=(i, n)` takes part i
of n, from 1. The command's notes become warnings.
"""

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Unpack, overload

from lanework import _batches, _core
from lanework._options import (
    AlignFiles,
    AmpliconFiles,
    ClusterFiles,
    CompareFiles,
    CompositionFiles,
    CountFiles,
    FindFiles,
    PaintFiles,
    RunsFiles,
    ScanFiles,
    ScoreFiles,
    StrPath,
)
from lanework._table import Table

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = [
    "align",
    "amplicons",
    "batches",
    "cluster",
    "composition",
    "count",
    "count_hits",
    "count_hits_per_file",
    "distance",
    "find",
    "paint",
    "runs",
    "score",
    "solve_sudoku",
    "spectrum",
    "summary",
]

Paths = StrPath | Iterable[StrPath]
Patterns = str | bytes | os.PathLike[str] | Iterable[str | bytes] | Mapping[str, str | bytes]
Primers = tuple[str, str] | Mapping[str, tuple[str, str]] | os.PathLike[str]


@overload
def count(
    paths: Paths, *, device: str = "auto", **options: Unpack[CountFiles]
) -> dict[Any, int]: ...
@overload
def count(
    paths: Paths, *, output: StrPath, device: str = "auto", **options: Unpack[CountFiles]
) -> None: ...
def count(paths: Paths, *, device: str = "auto", **options: Any) -> dict[Any, int] | None:
    """How often each symbol occurs, as `lanework.count` gives it. A string that is not UTF-8 is `bytes`."""
    if _has_destination(options):
        _run("count", paths, device, options)
        return None
    options.pop("output", None)
    return _core.count_files(_listed(paths), {"device": device, **options})


@overload
def composition(
    paths: Paths, *, device: str = "auto", **options: Unpack[CompositionFiles]
) -> Table: ...
@overload
def composition(
    paths: Paths, *, output: StrPath, device: str = "auto", **options: Unpack[CompositionFiles]
) -> None: ...
def composition(paths: Paths, *, device: str = "auto", **options: Any) -> Table | None:
    """`name length A C G T N other gc` for each record: the command's `count --per-record`.

    With `window`, there is a row for each window, with `start end` in place of `length`.
    """
    return _run("composition", paths, device, options)


@overload
def summary(paths: Paths, *, device: str = "auto", **options: Unpack[ScanFiles]) -> Table: ...
@overload
def summary(
    paths: Paths, *, output: StrPath, device: str = "auto", **options: Unpack[ScanFiles]
) -> None: ...
def summary(paths: Paths, *, device: str = "auto", **options: Any) -> Table | None:
    """`file records letters min mean max n50 gc` for each file, and `q20 q30` for reads."""
    return _run("summary", paths, device, options)


@overload
def spectrum(
    paths: Paths, k: int, *, device: str = "auto", **options: Unpack[CountFiles]
) -> Table: ...
@overload
def spectrum(
    paths: Paths, k: int, *, output: StrPath, device: str = "auto", **options: Unpack[CountFiles]
) -> None: ...
def spectrum(paths: Paths, k: int, *, device: str = "auto", **options: Any) -> Table | None:
    """`count kmers`: how many different k-mers occur so often."""
    return _run("spectrum", paths, device, options | {"kmers": k})


@overload
def find(
    patterns: Patterns, paths: Paths, *, device: str = "auto", **options: Unpack[FindFiles]
) -> Table: ...
@overload
def find(
    patterns: Patterns,
    paths: Paths,
    *,
    output: StrPath,
    device: str = "auto",
    **options: Unpack[FindFiles],
) -> None: ...
def find(patterns: Patterns, paths: Paths, *, device: str = "auto", **options: Any) -> Table | None:
    """`name start end pattern errors strand` for each hit. Offsets in text count bytes.

    `patterns` is one, several, a mapping from names to patterns, or the `Path` of a list, a sheet or FASTA.
    `lines`, `records` and lines of context need an `output`. With `paired`, the second mates go to `output2`, if
    that is given. With `split`, the rows are `file count`, and with `files_with_matches` they are `file`.
    """
    return _run("find", paths, device, options | _patterns(patterns))


def count_hits(
    patterns: Patterns, paths: Paths, *, device: str = "auto", **options: Unpack[FindFiles]
) -> dict[str, int]:
    """The number of rows that `find` would give for each pattern's name, zeros included."""
    table = _run(
        "find", paths, device, dict(**options, **_patterns(patterns), _count=True, output=None)
    )
    counts = Counter[str]()
    for name, hits in table or ():
        counts[name] += hits
    return dict(counts)


def count_hits_per_file(
    patterns: Patterns, paths: Paths, *, device: str = "auto", **options: Unpack[FindFiles]
) -> Table:
    """`file pattern count` for each input and each pattern, zeros included."""
    counted = dict(**options, **_patterns(patterns), _count=True, per_file=True, output=None)
    table = _run("find", paths, device, counted)
    assert table is not None
    return table


@overload
def amplicons(
    primers: Primers, paths: Paths, *, device: str = "auto", **options: Unpack[AmpliconFiles]
) -> Table: ...
@overload
def amplicons(
    primers: Primers,
    paths: Paths,
    *,
    output: StrPath,
    device: str = "auto",
    **options: Unpack[AmpliconFiles],
) -> None: ...
def amplicons(
    primers: Primers, paths: Paths, *, device: str = "auto", **options: Any
) -> Table | None:
    """`name start end pair errors strand length` for each product of a PCR.

    `primers` is a forward and a reverse one, a mapping from names to such pairs, or the `Path` of a sheet.
    """
    if isinstance(primers, os.PathLike):
        return _run("amplicons", paths, device, options | {"sheet": primers})
    named = primers.items() if isinstance(primers, Mapping) else [("", primers)]
    if any(isinstance(pair, str | bytes) or len(pair) != 2 for _, pair in named):
        raise TypeError("primers come in pairs, and a sheet as a Path")
    pairs = [[name.encode(), *map(_encoded, pair)] for name, pair in named]
    return _run("amplicons", paths, device, options | {"pairs": pairs})


@overload
def runs(path: StrPath, *, device: str = "auto", **options: Unpack[RunsFiles]) -> Table: ...
@overload
def runs(
    path: StrPath, *, output: StrPath, device: str = "auto", **options: Unpack[RunsFiles]
) -> None: ...
def runs(path: StrPath, *, device: str = "auto", **options: Any) -> Table | None:
    """The runs of integers or dates, the gaps between them, or `name start end symbol` for runs of a letter.

    A shard of integers gives the runs of its own values, and keeps its first and last whatever their
    length. `lanework.dask.runs` joins them.
    """
    return _run("runs", path, device, options)


@overload
def distance(
    target: StrPath,
    query: StrPath | None = None,
    *,
    device: str = "auto",
    **options: Unpack[CompareFiles],
) -> Table: ...
@overload
def distance(
    target: StrPath,
    query: StrPath | None = None,
    *,
    output: StrPath,
    device: str = "auto",
    **options: Unpack[CompareFiles],
) -> None: ...
def distance(
    target: StrPath, query: StrPath | None = None, *, device: str = "auto", **options: Any
) -> Table | None:
    """`target query distance` for each pair of records or lines, by their names."""
    return _run("distance", [target] if query is None else [target, query], device, options)


@overload
def cluster(path: StrPath, *, device: str = "auto", **options: Unpack[ClusterFiles]) -> Table: ...
@overload
def cluster(
    path: StrPath, *, output: StrPath, device: str = "auto", **options: Unpack[ClusterFiles]
) -> None: ...
def cluster(path: StrPath, *, device: str = "auto", **options: Any) -> Table | None:
    """`name representative size` for each record, line or cell. `representatives` needs an `output`."""
    return _run("cluster", [path], device, options)


@overload
def score(
    target: StrPath,
    query: StrPath | None = None,
    *,
    device: str = "auto",
    **options: Unpack[ScoreFiles],
) -> Table: ...
@overload
def score(
    target: StrPath,
    query: StrPath | None = None,
    *,
    output: StrPath,
    device: str = "auto",
    **options: Unpack[ScoreFiles],
) -> None: ...
def score(
    target: StrPath, query: StrPath | None = None, *, device: str = "auto", **options: Any
) -> Table | None:
    """`target query score` for each pair of records or lines, by their names."""
    return _run("score", [target] if query is None else [target, query], device, options)


@overload
def align(
    target: StrPath,
    query: StrPath | None = None,
    *,
    device: str = "auto",
    **options: Unpack[AlignFiles],
) -> Table: ...
@overload
def align(
    target: StrPath,
    query: StrPath | None = None,
    *,
    output: StrPath,
    device: str = "auto",
    **options: Unpack[AlignFiles],
) -> None: ...
def align(
    target: StrPath, query: StrPath | None = None, *, device: str = "auto", **options: Any
) -> Table | None:
    """`target query distance start end cigar` for each pair. An `output` may be PAF, MAF or SAM.

    With an option that only `score` has, the columns after the names are
    `score start end query_start query_end identity cigar`, and an `output` may be BLAST's `.m8`.
    """
    return _run("align", [target] if query is None else [target, query], device, options)


@overload
def solve_sudoku(
    paths: Paths,
    *,
    first: bool = False,
    count: bool = False,
    limit: int = 1_000_000,
    device: str = "auto",
    **options: Unpack[ScanFiles],
) -> Table: ...
@overload
def solve_sudoku(
    paths: Paths,
    *,
    output: StrPath,
    first: bool = False,
    count: bool = False,
    limit: int = 1_000_000,
    device: str = "auto",
    **options: Unpack[ScanFiles],
) -> None: ...
def solve_sudoku(
    paths: Paths,
    *,
    count: bool = False,
    limit: int = 1_000_000,
    device: str = "auto",
    **options: Any,
) -> Table | None:
    """`solution status` for each puzzle, or with `count` its `solutions exact`."""
    return _run("sudoku", paths, device, options | {"limit": limit if count else None})


def paint(
    paths: Paths,
    output: StrPath | None = None,
    *,
    out_dir: StrPath | None = None,
    compare: StrPath | None = None,
    device: str = "auto",
    **options: Unpack[PaintFiles],
) -> None:
    """Paints one image into `output`, or any number into `out_dir`.

    There, the files that fail are raised together as an `ExceptionGroup` once the rest are painted.
    """
    inputs, settings = _listed(paths), {"device": device, **options}
    if output is not None and out_dir is None and len(inputs) == 1:
        _core.paint_files(inputs[0], output, {"compare": compare, **settings})
    elif out_dir is None or output is not None or compare is not None:
        raise ValueError("paint takes one image and an output, or any number and an out_dir")
    elif errors := _core.paint_folder(inputs, out_dir, settings):
        raise ExceptionGroup(f"{len(errors)} of {len(inputs)} files could not be painted", errors)


def batches(
    job: Callable[..., object], /, *arguments: Any, **options: Any
) -> Generator["pa.RecordBatch", None, None]:
    """The rows of `job(*arguments, **options)` as Arrow's record batches, in bounded memory.

    `job` is a function of this module that gives rows and takes an `output`. There is at least one
    batch, though it may be empty. An error comes after the rows that precede it. If the batches are
    left unfinished, the job ends.
    """
    give_rows: list[object] = [
        align,
        amplicons,
        composition,
        count,
        distance,
        find,
        runs,
        score,
        solve_sudoku,
        spectrum,
        summary,
    ]
    if job not in give_rows:
        raise TypeError("batches takes a function of lanework.files that gives rows")
    if options.get("output") is not None:
        raise TypeError("batches takes no output")
    return _batches.streamed(
        lambda receiver, check: job(*arguments, **options, _receiver=receiver, _check=check)
    )


def _listed(paths: Paths) -> list[StrPath]:
    if isinstance(paths, bytes):
        raise TypeError("a path is a str or a Path; the functions of lanework itself take bytes")
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def _patterns(patterns: Patterns) -> dict[str, object]:
    if isinstance(patterns, os.PathLike):
        return {"pattern_file": patterns}
    listed = [patterns] if isinstance(patterns, str | bytes) else patterns
    named = listed.items() if isinstance(listed, Mapping) else (("", one) for one in listed)
    return {"patterns": [(name.encode(), _encoded(pattern)) for name, pattern in named]}


def _encoded(pattern: str | bytes) -> bytes:
    if not isinstance(pattern, str | bytes):
        raise TypeError(f"a pattern is a str or bytes, not {type(pattern).__name__}")
    return pattern.encode() if isinstance(pattern, str) else pattern


def _has_destination(options: Mapping[str, object]) -> bool:
    return options.get("output") is not None or "_receiver" in options


def _run(job: str, paths: Paths, device: str, options: Mapping[str, object]) -> Table | None:
    def run(**more: object) -> None:
        _core.write_rows(job, _listed(paths), {"device": device, **options, **more})

    if not _has_destination(options):
        return Table._from_arrow(_batches.gathered(lambda receiver: run(_receiver=receiver)))
    run()
    return None
