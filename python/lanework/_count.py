"""Counts of characters, bytes, bases, integers, k-mers and strings."""

from functools import partial
from itertools import product
from typing import Any, Literal, Unpack, overload

import numpy as np

from lanework import _core
from lanework._arrays import Array, borrow_numpy, require_flat, to_numpy
from lanework._inputs import Integers, Texts, as_texts, read, texts
from lanework._options import Engine, Symbol, Unit
from lanework._table import Table

__all__ = ["KmerCounts", "count", "count_bytes", "count_kmers"]


@overload
def count(
    data: str | list[str],
    *,
    by: Literal["char", "base", "line", "word", "value"] | None = None,
    top: int | None = None,
    min_count: int = 1,
    case_sensitive: bool | None = None,
    ignore_case: bool = False,
    device: str = "auto",
    **engine: Unpack[Engine],
) -> dict[str, int]: ...
@overload
def count(
    data: object,
    *,
    by: Unit | None = None,
    top: int | None = None,
    min_count: int = 1,
    case_sensitive: bool | None = None,
    ignore_case: bool = False,
    device: str = "auto",
    **engine: Unpack[Engine],
) -> dict[Any, int]: ...
def count(
    data: object,
    *,
    by: Unit | None = None,
    top: int | None = None,
    min_count: int = 1,
    case_sensitive: bool | None = None,
    ignore_case: bool = False,
    device: str = "auto",
    **engine: Unpack[Engine],
) -> dict[Any, int]:
    """How often each symbol occurs, ascending by symbol.

    By default the symbols of strings are characters, and those of bytes and arrays are integers.
    Under `by="char"` a byte that is not valid UTF-8 is a `bytes` key. `by="base"` leaves white space
    out, and counts letters in upper case unless `case_sensitive`. Null integers count as `None`.

    `by="line"` and `by="word"` count those of a text or of many, and `by="value"` the strings of a list or a
    column, in which nulls count as `None`. These ascend by their bytes, and `ignore_case` counts them in lower case.

    `top` keeps the most frequent symbols, in falling order, and `min_count` those frequent enough.
    """
    given, options = read(data), {"device": device, **engine}
    if by is None:
        is_text = isinstance(given, Texts) and given.records.is_text
        by = "char" if is_text else "byte" if isinstance(given, Texts) else "int"
    if by == "value" and isinstance(given, Integers):
        by = "int"
    if ignore_case and by not in ("line", "word", "value"):
        raise ValueError("ignore_case is for lines, words and values")
    if by in ("line", "word", "value"):
        if ignore_case and case_sensitive:
            raise ValueError("ignore_case and case_sensitive contradict each other")
        limits = {
            "ignore_case": ignore_case or case_sensitive is False,
            "top": top,
            "min_count": min_count,
        }
        counts = _strings(
            given if isinstance(given, Texts) else as_texts(given), by, limits | options
        )
    elif by == "int" and isinstance(given, Integers):
        counts = _integers(given, {"min_count": min_count, **options})
    elif by in ("char", "byte", "base"):
        letters = given if isinstance(given, Texts) else as_texts(given)
        counts = _letters(letters, by, bool(case_sensitive), options)
    elif by == "int":
        raise TypeError("by='int' counts an array of integers, not text")
    else:
        raise ValueError("by must be 'char', 'byte', 'base', 'int', 'line', 'word' or 'value'")
    return select(counts, top, min_count)


def select(counts: dict[Symbol, int], top: int | None, min_count: int | None) -> dict[Symbol, int]:
    """The frequent symbols of counts that ascend by symbol."""
    if top is not None and top < 0:
        raise ValueError(f"top={top} is out of range")
    rows = [row for row in counts.items() if row[1] >= max(min_count or 1, 1)]
    return dict(rows if top is None else sorted(rows, key=lambda row: -row[1])[:top])


def _integers(given: Integers, options: dict[str, Any]) -> dict[Symbol, int]:
    require_flat(given.array)
    values, counts = (column.to_list() for column in _core.count_values(given.array, options))
    return dict(zip(values, counts, strict=True)) | {None: given.nulls}


def _strings(given: Texts, by: str, options: dict[str, Any]) -> dict[Symbol, int]:
    if by == "value" and given.is_lone:
        raise TypeError("by='value' counts a list or a column of strings, not one text")
    records = given.records
    if given.nulls is not None:
        records = records.select(borrow_numpy(np.flatnonzero(~given.nulls)))
    nulls = len(given.records) - len(records) if by == "value" else 0
    if by != "value" and not given.is_lone:
        records = records.ended_lines()
    return _core.count_strings(records, by, options) | {None: nulls}


def _letters(given: Texts, by: str, keeps_case: bool, options: dict[str, Any]) -> dict[Symbol, int]:
    if by == "char":
        # The bytes of two records must not make one character.
        feeds = 0 if given.is_lone or given.records.is_text else len(given.records)
        columns = _core.count_chars(given.records.lines() if feeds else given.records, options)
        chars, counts, invalid = (column.to_list() for column in columns)
        valid: dict[Symbol, int] = dict(zip(map(chr, chars), counts, strict=True))
        if feeds:
            valid["\n"] -= feeds
        return valid | {bytes([byte]): count for byte, count in enumerate(invalid) if count}
    counts = _core.count_bytes(given.records, by == "base" and not keeps_case, options).to_list()
    if by == "byte":
        return dict(enumerate(counts))
    if any(counts[128:]):
        raise ValueError("the letters of a sequence must be ASCII")
    return {chr(byte): count for byte, count in enumerate(counts) if not bytes([byte]).isspace()}


def count_bytes(data: object, *, device: str = "auto", **engine: Unpack[Engine]) -> Array:
    """How often each byte value occurs: 256 counts as int64. A `str` counts as its UTF-8."""
    given = texts(data)
    return given.home.adopt(_core.count_bytes(given.records, False, {"device": device, **engine}))


class KmerCounts(Table):
    """Each k-mer that occurs, ascending, or under `top` by falling count. `dict()` takes it."""

    kmer: Array
    """As strings, which are made on the host when they are first asked for."""
    count: Array
    code: Array
    """The k-mers as uint64 beside `count`, though no column: two bits a letter, with A, C, G and T as
    0 to 3 and the first letter highest."""


def _spell(codes: Array, k: int) -> Any:
    import pyarrow as pa

    fours = np.array(["".join(four) for four in product("ACGT", repeat=4)], "S4")
    letters = fours[to_numpy(codes).astype(">u8").view(np.uint8)].view(np.uint8).reshape(-1, 32)
    kmers = np.ascontiguousarray(letters[:, 32 - k :])
    offsets = np.arange(len(kmers) + 1, dtype=np.int64) * k
    return pa.LargeStringArray.from_buffers(
        len(kmers), *map(pa.py_buffer, (offsets, kmers.ravel()))
    )


def count_kmers(
    data: object,
    k: int,
    *,
    forward_only: bool = False,
    top: int | None = None,
    min_count: int = 1,
    case_sensitive: bool = False,
    device: str = "auto",
    **engine: Unpack[Engine],
) -> KmerCounts:
    """Counts the k-mers of one sequence or of many, for k from 1 to 32.

    A k-mer and its reverse complement count as the smaller of the two, unless `forward_only`. U
    counts as T. A window with any other letter is skipped, and so is one with a lower-case letter
    if `case_sensitive`.
    """
    given = texts(data)
    letters = given.records.lines() if len(given.records) > 1 else given.records
    options = {"k": k, "forward_only": forward_only, "case_sensitive": case_sensitive}
    limits = {"min_count": min_count, "top": top, "device": device}
    codes, counts = map(
        given.home.adopt, _core.count_kmers(letters, {**options, **limits, **engine})
    )
    table = KmerCounts(len(counts), {"kmer": partial(_spell, codes, k), "count": counts})
    table.code = codes
    return table
