"""Edit distances and scores."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Unpack

import numpy as np

from lanework import _arrow, _core
from lanework._arrays import HOST, Array, Home, borrow_numpy
from lanework._inputs import Texts, texts
from lanework._options import Engine, Join, Matrix, Near, Score
from lanework._table import Table

__all__ = ["Index", "Pairs", "cdist", "pairs", "score"]


def distance(target: object, query: object, **options: object) -> Any:
    """What `lanework.distance` does for anything but two short strings."""
    sides = texts(target, rows=True), texts(query, rows=True)
    distances = _core.distances(sides[0].records, sides[1].records, options)
    if all(side.is_lone for side in sides):
        return distances.to_list()[0]
    return _like((target, query), sides, _home(*sides).adopt(distances))


def score(target: object, query: object, *, device: str = "auto", **options: Unpack[Score]) -> Any:
    """The best alignment's score for two strings, or for each pair from two lists.

    A string or a list of one goes with every item of the other side. The score of a pair with a null,
    or of one that `min_score` or `max_evalue` leaves out, is null. A string is text unless `alphabet`
    says "dna" or "protein", and the default scoring follows from that.
    """
    sides = texts(target, rows=True), texts(query, rows=True)
    targets, queries = (side.records for side in sides)
    found = _core.scored_pairs(targets, queries, True, {"device": device, **options})
    if all(side.is_lone for side in sides):
        return next(iter(found[2].to_list()), None)
    places, scores = found[len(queries) != 1], found[2]
    length = len(targets) if len(queries) == 1 else len(queries)
    if len(scores) == length:
        return _like((target, query), sides, _home(*sides).adopt(scores))
    if _home(*sides).is_gpu:
        raise ValueError("results on a GPU cannot hold nulls; `pairs` gives those that are kept")
    values, is_left_out = np.zeros(length, np.int64), np.ones(length, bool)
    kept = np.from_dlpack(places).astype(np.intp)
    values[kept], is_left_out[kept] = np.from_dlpack(scores), False
    return _like((target, query), sides, values, is_left_out)


def _like(
    given: tuple[object, object], sides: tuple[Texts, Texts], values: Array, *nulls: Any
) -> Any:
    """A value for each pair, as the kind of column that was given."""
    values = masked(values, *(side.nulls for side in sides), *nulls)
    for data, side in zip(given, sides, strict=True):
        if _arrow.is_column(data) and len(side.records) == len(values) and _home(*sides) == HOST:
            return _arrow.like(data, values)
    return values


def cdist(
    targets: object, queries: object, *, device: str = "auto", **options: Unpack[Matrix]
) -> Array:
    """The distance of each target to each query: an int32 matrix with a row for each target.

    A distance above `max_distance` is given as that plus one, and those of a null are masked. The
    options are those of `distance`. With any that only `score` has, it is an int64 matrix of scores, in
    which one below `min_score` is given as that less one.
    """
    rows, columns = texts(targets, rows=True), texts(queries, rows=True)
    fill = _core.score_matrix if _core.is_scored({**options}) else _core.matrix
    cells = fill(rows.records, columns.records, {"device": device, **options})
    matrix = _home(rows, columns).adopt(cells).reshape(len(columns.records), len(rows.records)).T
    return masked(matrix, None if rows.nulls is None else rows.nulls[:, None], columns.nulls)


class Pairs(Table):
    """Ordered by query and then by target, or under `top` by query and then from best to worst."""

    target: Array
    query: Array
    """With `target`, the indices of the pair."""
    distance: Array
    score: Array
    """It takes the place of `distance` under an option that only `score` has."""
    similarity: Array
    """It is a column only under `min_similarity`, and is always NumPy's."""
    strand: Array
    """The query's, as 1 or -1. It is a column only when another strand than "+" is tried."""


def pairs(
    targets: object,
    queries: object = None,
    max_distance: int | None = None,
    top: int | None = None,
    *,
    device: str = "auto",
    **options: Unpack[Join],
) -> Pairs:
    """The pairs within `max_distance` or `min_similarity`, or each query's `top` nearest, or both.

    Without `queries`, each target is the query of every earlier one, or under `top` of every other.
    No matrix is held, so memory grows only with the result. A null is in no pair. With an option that
    only `score` has, the pairs are ranked by their scores.
    """
    sides = [
        texts(data, rows=True) for data in ([targets] if queries is None else [targets, queries])
    ]
    records, places = zip(*map(present, sides), strict=True)
    limits = {"max_distance": max_distance, "top": top, "device": device, **options}
    others = None if queries is None else records[1]
    if _core.is_scored(limits):
        found = _core.scored_pairs(records[0], others, False, limits)
        names: tuple[str, ...] = ("target", "query", "score", "strand")
        return _pairs(dict(zip(names, found, strict=False)), _home(*sides), places[0], places[-1])
    columns = _distances(_core.pairs(records[0], others, limits), options)
    return _pairs(columns, _home(*sides), places[0], places[-1])


class Index:
    """Targets that are indexed once and searched many times, such as a dictionary or a whitelist.

    The options are those of `pairs` that say what is near. Without a limit, ask for a `top`.
    """

    def __init__(
        self,
        targets: object,
        max_distance: int | None = None,
        *,
        device: str = "auto",
        **options: Unpack[Near],
    ) -> None:
        records, self._places = present(texts(targets, rows=True))
        limits = {"max_distance": max_distance, "device": device, **options}
        self._index, self._options = _core.Index(records, limits), options

    def pairs(
        self,
        queries: object,
        top: int | None = None,
        *,
        device: str = "auto",
        **options: Unpack[Engine],
    ) -> Pairs:
        """What `lanework.pairs` gives for the targets and one query or many."""
        side = texts(queries, rows=True)
        if side.home.is_gpu and self._places is not None:
            raise ValueError("results on a GPU cannot leave out nulls; drop them first")
        records, places = present(side)
        found = self._index.pairs(records, {"top": top, "device": device, **options})
        home = _home(side) if self._places is None else HOST
        return _pairs(_distances(found, self._options), home, self._places, places)


def present(side: Texts) -> tuple[_core.Records, Any]:
    """The records that are not null, with their indices unless they are all."""
    if side.nulls is None:
        return side.records, None
    places = np.flatnonzero(~side.nulls)
    return side.records.select(borrow_numpy(places)), places


def _distances(found: list[_core.Column], options: Mapping[str, object]) -> dict[str, _core.Column]:
    columns = dict(zip(("target", "query", "distance"), found, strict=False))
    if options.get("min_similarity") is not None:
        columns["similarity"] = found[4]
    if options.get("strand") in ("both", "-"):
        columns["strand"] = found[3]
    return columns


def _pairs(found: dict[str, _core.Column], home: Home, *places: Any) -> Pairs:
    """`places` has the indices of the targets and of the queries, where nulls were left out."""
    columns: dict[str, Any] = {}
    for name, column in found.items():
        if name == "strand":
            columns[name] = partial(home.int64, column)
        elif name == "similarity":
            columns[name] = np.from_dlpack(column).view(np.float64)
        else:
            columns[name] = home.adopt(column)
    for name, kept in zip(("target", "query"), places, strict=True):
        if kept is not None:
            columns[name] = kept[columns[name]]
    return Pairs(len(found["target"]), columns)


def _home(*sides: Texts) -> Home:
    home = max((side.home for side in sides), key=lambda home: (home.is_gpu, home != HOST))
    if any(side.nulls is not None for side in sides):
        if home.is_gpu:
            raise ValueError("results on a GPU cannot hold nulls; fill or drop them first")
        return HOST
    return home


def masked(values: Array, *nulls: Any) -> Array:
    masks = [mask for mask in nulls if mask is not None]
    if not masks:
        return values
    is_null = np.zeros(values.shape, bool)
    for mask in masks:
        is_null |= mask
    return np.ma.array(values, mask=is_null)
