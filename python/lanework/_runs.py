"""Runs of integers, of dates and of letters."""

from functools import partial
from mmap import mmap
from typing import Any, Unpack

import numpy as np

from lanework import _core
from lanework._arrays import (
    HOST,
    Array,
    Home,
    library_of,
    require_bytes,
    require_flat,
    to_numpy,
)
from lanework._inputs import Integers, read
from lanework._options import Engine, Step
from lanework._streaks import as_dates, streaks
from lanework._table import Table

__all__ = ["Runs", "runs"]


class Runs(Table):
    """Half-open ranges, in order.

    NumPy's two columns are read-only, since they may be views of one array of bounds. Runs of dates or
    in groups also have their `first` and `last` values and their `length`, and those in groups start with `group`.
    """

    start: Array
    end: Array


def runs(
    values: object,
    *,
    step: Step | None = None,
    min_length: int = 1,
    gaps: bool = False,
    groups: object = None,
    of: str | None = None,
    ignore_case: bool = False,
    device: str = "auto",
    **engine: Unpack[Engine],
) -> Runs:
    """The longest stretches `values[start:end]` in which each integer is the one before plus 1.

    `step` is another difference, or a tuple of the least and the greatest, of which either may be
    `None`. With `gaps`, the ranges are of the integers that are missing between sorted values, and
    have their type.

    Dates and times count as their days, of which a repeated one neither ends a run nor adds to its length.
    `groups` says whose each value is. The runs then come group by group, in the order of their first values, and
    `start` and `end` count within the group. Both give their results in host memory.

    A `str`, `bytes` or a buffer of them gives the runs of one letter, and so does an array of uint8 under `of` or
    `ignore_case`. `of` keeps one letter's, and `ignore_case` is for ASCII letters.
    """
    options: dict[str, Any] = {"device": device, **engine}
    if gaps and step is not None:
        raise ValueError("gaps lie between consecutive values, and take no step")
    if (dates := as_dates(values)) is not None or groups is not None:
        if of is not None or ignore_case:
            raise ValueError("of and ignore_case are for letters, which have no dates or groups")
        numbers = to_numpy(_integers(values).source) if dates is None else dates
        columns = streaks(
            numbers, groups, lambda own: runs(own, step=step, **options).start, gaps, min_length
        )
        return Runs(len(columns["start"]), columns)
    letters = {"of": of, "ignore_case": ignore_case, "min_length": min_length}
    is_text = _is_text(values) and step is None and not gaps
    if isinstance(values, str) and is_text:
        if values.isascii() and (of or "").isascii():
            return _table(_core.letter_runs(_core.Array(values), letters | options), HOST)
        return _wide_letters(values, of, ignore_case, min_length, options)

    given = _integers(values)
    if is_text or of is not None or ignore_case:
        if step is not None or gaps:
            raise ValueError("step and gaps are for integers, and of and ignore_case for letters")
        require_bytes(given.array)
        return _table(_core.letter_runs(given.array, letters | options), given.home)
    if not gaps:
        options |= {"step": step, "min_length": min_length}
        return _table(_core.step_runs(given.array, options), given.home)
    return _table(_core.gaps(given.array, options | {"min_length": min_length}), given.home)


def _is_text(values: object) -> bool:
    if isinstance(values, memoryview):
        return values.format in ("B", "c")
    is_arrow_buffer = library_of(values) == "pyarrow" and hasattr(values, "to_pybytes")
    return isinstance(values, str | bytes | bytearray | mmap) or is_arrow_buffer


def _integers(values: object) -> Integers:
    if isinstance(values, list | tuple) and not values:
        values = np.zeros(0, np.int64)
    given = read(values, "integers")
    if not isinstance(given, Integers):
        raise TypeError("runs are found in integers, or without a step in one text")
    if given.nulls:
        raise ValueError(f"{given.nulls} of the values are null; fill or drop them first")
    require_flat(given.array)
    return given


def _wide_letters(
    text: str, of: str | None, ignore_case: bool, min_length: int, options: dict[str, Any]
) -> Runs:
    points = np.frombuffer(text.encode("utf-32-le") + (of or "").encode("utf-32-le"), np.uint32)
    if of is not None and len(of) != 1:
        raise ValueError("of must be one character")
    if ignore_case:
        points = np.where((points >= ord("a")) & (points <= ord("z")), points - 32, points)
    found = runs(points[: len(text)], step=0, min_length=min_length, **options)
    kept = slice(None) if of is None else points[found.start] == points[-1]
    return Runs(len(found.start[kept]), {"start": found.start[kept], "end": found.end[kept]})


def _table(columns: list[_core.Column], home: Home) -> Runs:
    start, end = (partial(_adopt, home, column) for column in columns)
    return Runs(len(columns[0]), {"start": start, "end": lambda: _own(home, end())})


def _own(home: Home, array: Array) -> Array:
    """torch and CuPy have no read-only arrays, so there the ends are copied when they are used."""
    if home.library == "torch":
        return array.clone()
    return array.copy() if home.library == "cupy" else array


def _adopt(home: Home, column: _core.Column) -> Array:
    array = home.adopt(column)
    if isinstance(array, np.ndarray):
        array.flags.writeable = False
    return array
