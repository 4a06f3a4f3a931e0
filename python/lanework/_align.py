"""Alignments with the fewest edits, or with the highest score."""

from collections.abc import Callable
from typing import Any, NamedTuple, Unpack, overload

import numpy as np

from lanework import _core
from lanework._arrays import Array
from lanework._compare import masked
from lanework._inputs import texts
from lanework._options import Align, Compare, Measure
from lanework._table import Table

__all__ = ["Alignment", "Alignments", "ScoredAlignment", "ScoredAlignments", "align"]


class Alignment(NamedTuple):
    """The edits that turn `target[start:end]` into the query, or into its reverse complement."""

    distance: int
    start: int
    end: int
    cigar: str
    """I consumes the query, and D the target."""
    strand: int
    """1 or -1 for DNA, and otherwise 0."""


class Alignments(Table):
    """An `Alignment` for each pair, in host memory. That of a null or too far a pair is null."""

    distance: Array
    start: Array
    end: Array
    cigar: Array
    strand: Array

    def _row_type(self) -> Callable[..., Any]:
        return Alignment


class ScoredAlignment(NamedTuple):
    """Of `target[start:end]` and `query[query_start:query_end]`, or its reverse complement."""

    score: int
    start: int
    end: int
    query_start: int
    query_end: int
    identity: float
    """The fraction of its columns that have two equal letters."""
    cigar: str
    strand: int


class ScoredAlignments(Table):
    """A `ScoredAlignment` for each pair, in host memory. That of a pair without one is null."""

    score: Array
    start: Array
    end: Array
    query_start: Array
    query_end: Array
    identity: Array
    cigar: Array
    strand: Array

    def _row_type(self) -> Callable[..., Any]:
        return ScoredAlignment


@overload
def align(
    target: str | bytes,
    query: str | bytes,
    *,
    eqx: bool = False,
    device: str = "auto",
    **options: Unpack[Measure],
) -> Alignment: ...
@overload
def align(
    target: str | bytes,
    query: str | bytes,
    *,
    eqx: bool = False,
    device: str = "auto",
    **options: Unpack[Compare],
) -> Alignment | None: ...
@overload
def align(
    target: object,
    query: object,
    *,
    eqx: bool = False,
    device: str = "auto",
    **options: Unpack[Align],
) -> Any: ...
def align(
    target: object, query: object, *, eqx: bool = False, device: str = "auto", **options: Any
) -> Any:
    """The `Alignment` of two strings, or the `Alignments` of each pair from two lists.

    Of equally good alignments, it is the one with its gaps on the left. That of two strings further
    apart than `max_distance` is `None`. `eqx` writes = and X in place of M, and the other options
    are those of `distance`. With any that only `score` has, it gives a `ScoredAlignment` or
    `ScoredAlignments`. A pair with no positive local or overlap score has none.
    """
    sides = texts(target, rows=True), texts(query, rows=True)
    targets, queries = (side.records for side in sides)
    options = {"eqx": eqx, "device": device, **options}
    kind: type[Table]
    names: tuple[str, ...]
    if _core.is_scored(options):
        rows, identities, cigars = _core.scored_alignments(targets, queries, options)
        kind, names, found = (
            ScoredAlignments,
            ScoredAlignment._fields,
            {"identity": np.array(identities)},
        )
    else:
        rows, cigars = _core.alignments(targets, queries, options)
        kind, names, found = Alignments, Alignment._fields, {}
    numbered = [name for name in names if name not in ("identity", "cigar")]
    places, *numbers = np.from_dlpack(rows).reshape(-1, 1 + len(numbered)).T
    found.update(zip(numbered, numbers, strict=True))

    length = len(targets) if len(queries) == 1 else len(queries)
    is_null = np.ones(length, bool)
    is_null[places] = False
    for side in sides:
        if side.nulls is not None:
            is_null |= side.nulls
    columns = {}
    for name, values in found.items():
        column = np.zeros(length, values.dtype)
        column[places] = values
        columns[name] = masked(column, is_null if is_null.any() else None)
    columns["cigar"] = np.full(length, None)
    columns["cigar"][places] = np.array(cigars, object)
    columns["cigar"][is_null] = None

    table = kind(length, {name: columns[name] for name in names})
    if all(side.is_lone for side in sides):
        return None if is_null[0] else table[0]
    return table
