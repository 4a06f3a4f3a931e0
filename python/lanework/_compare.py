"""Edit distances and alignments."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Unpack, overload

import numpy as np

from lanework import _arrow, _core
from lanework._arrays import HOST, Array, Home, borrow_numpy
from lanework._inputs import Texts, texts
from lanework._options import Compare, Measure
from lanework._table import Table

__all__ = ["Alignment", "Alignments", "Pairs", "align", "cdist", "pairs"]


def distance(target: object, query: object, **options: object) -> Any:
    """What `lanework.distance` does for anything but two short strings."""
    sides = texts(target, rows=True), texts(query, rows=True)
    distances = _core.distances(sides[0].records, sides[1].records, options)
    if all(side.is_lone for side in sides):
        return distances.to_list()[0]
    values = _masked(_home(*sides).adopt(distances), *(side.nulls for side in sides))
    for data, side in zip((target, query), sides, strict=True):
        if _arrow.is_column(data) and len(side.records) == len(values) and _home(*sides) == HOST:
            return _arrow.like(data, values)
    return values


def cdist(
    targets: object, queries: object, *, device: str = "auto", **options: Unpack[Compare]
) -> Array:
    """The distance of each target to each query: an int32 matrix with a row for each target.

    A distance above `max_distance` is given as that plus one, and those of a null are masked. The
    options are those of `distance`.
    """
    rows, columns = texts(targets, rows=True), texts(queries, rows=True)
    cells = _core.matrix(rows.records, columns.records, {"device": device, **options})
    matrix = _home(rows, columns).adopt(cells).reshape(len(columns.records), len(rows.records)).T
    return _masked(matrix, None if rows.nulls is None else rows.nulls[:, None], columns.nulls)


class Pairs(Table):
    """Ordered by query and then by target, or under `top` by query and then by distance."""

    target: Array
    query: Array
    """With `target`, the indices of the pair."""
    distance: Array
    strand: Array
    """The query's, as 1 or -1. It is a column only when another strand than "+" is asked for."""


def pairs(
    targets: object,
    queries: object = None,
    max_distance: int | None = None,
    top: int | None = None,
    *,
    device: str = "auto",
    **options: Unpack[Measure],
) -> Pairs:
    """The pairs within `max_distance`, or each query's `top` nearest targets, or both.

    Without `queries`, each target is the query of every earlier one, or under `top` of every other.
    No matrix is held, so memory grows only with the result. A null is in no pair.
    """
    sides = [
        texts(data, rows=True) for data in ([targets] if queries is None else [targets, queries])
    ]
    places = [None if side.nulls is None else np.flatnonzero(~side.nulls) for side in sides]
    records = [
        side.records if kept is None else side.records.select(borrow_numpy(kept))
        for side, kept in zip(sides, places, strict=True)
    ]
    limits = {"max_distance": max_distance, "top": top, "device": device, **options}
    *numbers, strand = _core.pairs(records[0], None if queries is None else records[1], limits)

    home = _home(*sides)
    columns = dict(zip(("target", "query", "distance"), map(home.adopt, numbers), strict=True))
    for name, kept in (("target", places[0]), ("query", places[-1])):
        if kept is not None:
            columns[name] = kept[columns[name]]
    if options.get("strand") in ("both", "-"):
        columns["strand"] = partial(home.int64, strand)
    return Pairs(len(strand), columns)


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
    **options: Unpack[Compare],
) -> Any: ...
def align(
    target: object, query: object, *, eqx: bool = False, device: str = "auto", **options: Any
) -> Any:
    """The `Alignment` of two strings, or the `Alignments` of each pair from two lists.

    Of equally good alignments, it is the one with its gaps on the left. That of two strings further
    apart than `max_distance` is `None`. `eqx` writes = and X in place of M, and the other options
    are those of `distance`.
    """
    sides = texts(target, rows=True), texts(query, rows=True)
    targets, queries = (side.records for side in sides)
    rows, cigars = _core.alignments(targets, queries, {"eqx": eqx, "device": device, **options})
    places, *numbers = np.from_dlpack(rows).reshape(-1, 5).T

    length = len(targets) if len(queries) == 1 else len(queries)
    is_null = np.ones(length, bool)
    is_null[places] = False
    for side in sides:
        if side.nulls is not None:
            is_null |= side.nulls
    columns = {}
    for name, found in zip(("distance", "start", "end", "strand"), numbers, strict=True):
        column = np.zeros(length, np.int64)
        column[places] = found
        columns[name] = _masked(column, is_null if is_null.any() else None)
    columns["cigar"] = np.full(length, None)
    columns["cigar"][places] = np.array(cigars, object)
    columns["cigar"][is_null] = None

    table = Alignments(length, {name: columns[name] for name in Alignment._fields})
    if all(side.is_lone for side in sides):
        return None if is_null[0] else table[0]
    return table


def _home(*sides: Texts) -> Home:
    home = max((side.home for side in sides), key=lambda home: (home.is_gpu, home != HOST))
    if any(side.nulls is not None for side in sides):
        if home.is_gpu:
            raise ValueError("results on a GPU cannot hold nulls; fill or drop them first")
        return HOST
    return home


def _masked(values: Array, *nulls: Any) -> Array:
    masks = [mask for mask in nulls if mask is not None]
    if not masks:
        return values
    is_null = np.zeros(values.shape, bool)
    for mask in masks:
        is_null |= mask
    return np.ma.array(values, mask=is_null)
