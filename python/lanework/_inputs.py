"""Tells texts from integers, and one text from many."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import isnan
from typing import Any

import numpy as np

from lanework import _arrow, _core
from lanework._arrays import (
    HOST,
    TENSORS,
    Home,
    as_array,
    borrow,
    library_of,
    refuse_path,
    require_bytes,
    require_flat,
)

_BUFFERS = (bytes, bytearray, memoryview)


@dataclass(frozen=True, slots=True)
class Texts:
    records: _core.Records
    home: Home = HOST
    is_lone: bool = False
    """Whether it is one text, and no list."""
    nulls: Any = None
    """A mask of the records, if any is null. Those are empty."""


@dataclass(frozen=True, slots=True)
class Integers:
    source: Any
    """The array that `array` borrows."""
    array: _core.Array
    home: Home
    nulls: int
    """How many have been left out."""


def _integers(data: Any, nulls: int = 0) -> Integers:
    source = as_array(data)
    return Integers(source, *borrow(source), nulls)


def read(data: Any, wanted: str = "integers, strings or binary values") -> Texts | Integers:
    """Bytes and other buffers count as integers here. `wanted` is for the error about a column."""
    if library_of(data) in TENSORS:
        return _integers(data)
    refuse_path(data)
    if isinstance(data, str):
        return Texts(_core.Records(_core.Array(data)), is_lone=True)
    if _arrow.is_column(data):
        column = _arrow.column(data)
        if _arrow.holds_integers(column):
            present = column.drop_null() if column.null_count else column
            return _integers(present.to_numpy(), column.null_count)
        if not _arrow.holds_texts(column):
            raise TypeError(f"expected a column of {wanted}, not of {column.type}")
        records, nulls = _arrow.records(column)
        return Texts(records, nulls=nulls)
    if (items := _items(data)) is None:
        return _integers(data)
    first = next((item for item in items if not _is_null(item)), "")
    if isinstance(first, str | bytes | bytearray):
        return _copied(items)
    refuse_path(first)
    present = [item for item in items if item is not None]
    return _integers(present, len(items) - len(present))


def texts(data: object, *, rows: bool = False) -> Texts:
    """With `rows`, an array of two dimensions is a list of sequences."""
    if rows and isinstance(data, np.ndarray) and data.dtype == "S1" and data.ndim == 1:
        raise TypeError(
            "an array of dtype S1 may be one sequence or many of one letter; "
            "pass its .view('uint8') for one, or its .tolist() for many"
        )
    given = read(data, "strings or binary values")
    return given if isinstance(given, Texts) else as_texts(given, rows=rows)


def as_texts(given: Integers, *, rows: bool = False) -> Texts:
    require_bytes(given.array)
    if given.nulls:
        raise ValueError("an array of bytes cannot hold nulls")
    if not rows or len(given.array.shape) != 2:
        require_flat(given.array)
    return Texts(_core.Records(given.array), given.home, is_lone=len(given.array.shape) == 1)


def _is_null(item: object) -> bool:
    return item is None or (isinstance(item, float) and isnan(item))


def _items(data: Any) -> list[Any] | None:
    """The items of a collection of Python objects."""
    if isinstance(data, list):
        return data
    if isinstance(data, np.ndarray):
        has_items = data.dtype.kind in "OSTU" and data.dtype != "S1" and data.ndim == 1
        return data.tolist() if has_items else None
    is_array = any(
        hasattr(data, name) for name in ("__dlpack__", "__array__", "__array_interface__")
    )
    if is_array or not isinstance(data, Iterable) or isinstance(data, (*_BUFFERS, range, Mapping)):
        return None
    try:
        memoryview(data)  # type: ignore[arg-type]
    except TypeError:
        return list(data)
    return None


def _copied(items: list[Any]) -> Texts:
    records, places = _core.Records.copied(items)
    if not places:
        return Texts(records)
    nulls = np.zeros(len(records), bool)
    nulls[places] = True
    return Texts(records, nulls=nulls)
