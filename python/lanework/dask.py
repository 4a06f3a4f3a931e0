"""The jobs of `lanework.files` on a Dask cluster. It needs the extra: `lanework[dask]`.

A job is cut into shards, each a pure task, so Dask may run one again after losing a worker. They go
to the current client, or without one to Dask's local scheduler. Every worker must see the files
under the same paths.

`shards` is by default four for each of the cluster's threads, or one for 256 MiB if that is more. A
task takes one thread unless `threads` says otherwise, and each worker uses a GPU of its own. Unless
`memory` is given, a worker's tasks share half of its memory limit.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import dask.dataframe as dd
import pandas as pd
from dask.base import compute, persist
from dask.delayed import delayed
from dask.system import CPU_COUNT
from distributed import Client

from lanework import _seams, files
from lanework._count import select
from lanework._options import (
    AlignFiles,
    CompareFiles,
    CompositionFiles,
    CountFiles,
    FindFiles,
    RunsFiles,
    ScoreFiles,
    StrPath,
)
from lanework._workers import File, ShardedCall
from lanework.files import Paths, Patterns

__all__ = ["align", "composition", "count", "count_hits", "distance", "find", "runs", "score"]

# A task's rows then fit a worker's memory, and it runs for long beside its start-up.
_SHARD_BYTES = 256 << 20
# Enough that a slow task leaves the other threads idle for a small share of the job.
_SHARDS_A_THREAD = 4
_MERGED_AT_ONCE = 8
# It starts within the first bytes and holds next to nothing, so it shows the columns at little cost.
_SLIVER = (2, 2**32 - 1)


def count(
    paths: Paths, *, shards: int | None = None, device: str = "auto", **options: Unpack[CountFiles]
) -> dict[Any, int]:
    """Runs `files.count`, and returns the merged counts."""
    top, min_count = options.pop("top", None), options.pop("min_count", None)
    counts = _summed(_job(files.count, (), paths, device, options), shards)
    if numbers := [symbol for symbol in counts if isinstance(symbol, int)]:
        _seams.check_signs(min(numbers) < 0, max(numbers) >= 2**63)

    def order(symbol: Any) -> Any:
        if options.get("by") in ("line", "word", "value"):
            return symbol.encode() if isinstance(symbol, str) else symbol
        return isinstance(symbol, bytes), symbol

    return select({symbol: counts[symbol] for symbol in sorted(counts, key=order)}, top, min_count)


def count_hits(
    patterns: Patterns,
    paths: Paths,
    *,
    shards: int | None = None,
    device: str = "auto",
    **options: Unpack[FindFiles],
) -> dict[str, int]:
    """Runs `files.count_hits`, and returns the merged counts."""
    return _summed(_job(files.count_hits, (_portable(patterns),), paths, device, options), shards)


def composition(
    paths: Paths,
    *,
    shards: int | None = None,
    device: str = "auto",
    **options: Unpack[CompositionFiles],
) -> dd.DataFrame:
    """The rows of `files.composition`, yet to be computed."""
    job = _job(files.composition, (), paths, device, options)
    return _joined(job, shards, _columns(job))


def find(
    patterns: Patterns,
    paths: Paths,
    *,
    shards: int | None = None,
    device: str = "auto",
    **options: Unpack[FindFiles],
) -> dd.DataFrame:
    """The rows of `files.find`, yet to be computed."""
    job = _job(files.find, (_portable(patterns),), paths, device, options)
    return _joined(job, shards, _columns(job))


def runs(
    path: StrPath, *, shards: int | None = None, device: str = "auto", **options: Unpack[RunsFiles]
) -> dd.DataFrame:
    """The rows of `files.runs`. Integers are read at once, since their type depends on all of them."""
    finds_gaps, step = options.pop("gaps", False), options.get("step")
    min_length = options.get("min_length", 1)
    if finds_gaps:
        if step is not None:
            raise ValueError("gaps lie between consecutive values, and take no step")
        step = _seams.GAP_STEPS
        options |= {"step": step, "min_length": 1}
    job = _job(files.runs, (), path, device, options, spreads=True)
    columns = _columns(job)
    if "symbol" in columns:
        return _joined(job, shards, columns)

    steps = step if isinstance(step, tuple) else (1, 1) if step is None else (step, step)
    parts = persist(*_tasks(ShardedCall.frame, job, shards))  # type: ignore[no-untyped-call]
    patches = _seams.patches(compute(*map(delayed(_seams.edges), parts)), steps)  # type: ignore[no-untyped-call]
    mend = _seams.gaps if finds_gaps else _seams.mended_runs
    mended = [
        delayed(mend)(part, delayed(patch, traverse=False), min_length)
        for part, patch in zip(parts, patches, strict=True)
    ]
    return _frame(mended, mend(columns, _seams.Patch(patches[0].dtype), min_length))


def distance(
    target: StrPath,
    query: StrPath | None = None,
    *,
    shards: int | None = None,
    device: str = "auto",
    **options: Unpack[CompareFiles],
) -> dd.DataFrame:
    """The rows of `files.distance`, yet to be computed."""
    return _compared(files.distance, [target, query], shards, device, options)


def score(
    target: StrPath,
    query: StrPath | None = None,
    *,
    shards: int | None = None,
    device: str = "auto",
    **options: Unpack[ScoreFiles],
) -> dd.DataFrame:
    """The rows of `files.score`, yet to be computed."""
    return _compared(files.score, [target, query], shards, device, options)


def align(
    target: StrPath,
    query: StrPath | None = None,
    *,
    shards: int | None = None,
    device: str = "auto",
    **options: Unpack[AlignFiles],
) -> dd.DataFrame:
    """The rows of `files.align`, yet to be computed."""
    return _compared(files.align, [target, query], shards, device, options)


def _compared(
    function: Callable[..., Any],
    paths: Sequence[StrPath | None],
    shards: int | None,
    device: str,
    options: Mapping[str, Any],
) -> dd.DataFrame:
    given, scoring = [path for path in paths if path is not None], options.get("scoring")
    if scoring is not None and os.path.exists(scoring):
        options = {**options, "scoring": os.path.abspath(scoring)}
    job = _job(function, (), given, device, options, spreads=True)
    # Even a sliver would read all the targets, so each file is tried as the queries of none.
    idle = {**options, "device": "cpu", "shard": _SLIVER}
    if len(given) == 1 and not options.get("all_pairs"):
        tables = [function(given[0], **idle)]
    else:
        idle |= {"all_pairs": True, "interleaved": False}
        tables = [function(os.devnull, path, **idle) for path in given]
    # There is a strand only if all are DNA.
    frames = (table.to_pandas().iloc[:0] for table in tables)
    return _joined(job, shards, min(frames, key=lambda frame: len(frame.columns)))


def _job(
    function: Callable[..., Any],
    leading: tuple[object, ...],
    paths: Paths,
    device: str,
    options: Mapping[str, Any],
    spreads: bool = False,
) -> ShardedCall:
    for name in ("output", "shard"):
        if name in options:
            raise TypeError(f"unexpected keyword argument '{name}'")
    if options.get("temp_dir") is not None:
        options = {**options, "temp_dir": os.path.join(os.getcwd(), options["temp_dir"])}
    listed = [File.at(path) for path in files._listed(paths)]
    return ShardedCall(
        function, leading, listed, {"threads": 1, **options, "device": device}, spreads
    )


def _portable(patterns: Patterns) -> object:
    """Patterns that mean the same in every task."""
    if isinstance(patterns, os.PathLike):
        return File.at(patterns)
    return patterns if isinstance(patterns, str | bytes | Mapping) else list(patterns)


def _columns(job: ShardedCall) -> pd.DataFrame:
    """An empty frame like the job's. This also finds a wrong option before any task runs."""
    local = replace(job, options={**job.options, "device": "cpu"})
    return local.frame(_SLIVER).iloc[:0]


def _tasks(
    run: Callable[[ShardedCall, tuple[int, int]], Any], job: ShardedCall, shards: int | None
) -> list[Any]:
    if shards is None:
        size = sum(file.size for file in job.files)
        shards = max(_SHARDS_A_THREAD * _threads(), size // _SHARD_BYTES)
    if shards < 1:
        raise ValueError("shards must be at least 1")
    # The job is one node of the graph, however many patterns it holds.
    shared = delayed(job, pure=True, traverse=False)
    task = delayed(run, pure=True)
    return [task(shared, (number, shards)) for number in range(1, shards + 1)]


def _threads() -> int:
    try:
        return max(sum(Client.current().nthreads().values()), 1)  # type: ignore[no-untyped-call]
    except ValueError:  # There is no client.
        return int(CPU_COUNT)


def _joined(job: ShardedCall, shards: int | None, meta: pd.DataFrame) -> dd.DataFrame:
    return _frame(_tasks(ShardedCall.frame, job, shards), meta)


def _frame(parts: list[Any], meta: pd.DataFrame) -> dd.DataFrame:
    frame: dd.DataFrame = dd.from_delayed(parts, meta)
    return frame


def _summed(job: ShardedCall, shards: int | None) -> dict[Any, int]:
    parts = _tasks(ShardedCall.run, job, shards)
    while len(parts) > 1:
        groups = (parts[at : at + _MERGED_AT_ONCE] for at in range(0, len(parts), _MERGED_AT_ONCE))
        parts = [delayed(_add)(group) for group in groups]
    return dict(parts[0].compute())


def _add(parts: Iterable[Mapping[Any, int]]) -> dict[Any, int]:
    total = Counter[Any]()
    for part in parts:
        total.update(part)
    return dict(total)
