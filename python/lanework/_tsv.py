"""The rows that a file job has written, as Arrow columns."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from lanework import _core

if TYPE_CHECKING:
    import pyarrow as pa

_TEXT = (
    "name",
    "pattern",
    "strand",
    "file",
    "symbol",
    "target",
    "query",
    "cigar",
    "solution",
    "status",
)
_VALUES = ("first_value", "last_value", "first_missing", "last_missing")
_ESCAPE = re.compile(rb"\\(x..|.)")
_ESCAPED = {b"t": b"\t", b"n": b"\n", b"r": b"\r", b"\\": b"\\"}
_BLOCK = 4 << 20


def parse(rows: _core.Column, longest: int) -> "pa.Table":
    """`longest` is the bytes of the longest row."""
    import pyarrow as pa
    from pyarrow import csv

    text = np.from_dlpack(rows)
    names = text[: longest + 1].tobytes().partition(b"\n")[0].decode().split("\t")
    types = {name: pa.large_string() if name in _TEXT else pa.int64() for name in names}
    types |= {"gc": pa.float64(), "exact": pa.bool_()}

    def read() -> "pa.Table":
        return csv.read_csv(
            pa.py_buffer(text),
            csv.ReadOptions(block_size=max(_BLOCK, 2 * longest)),
            csv.ParseOptions(delimiter="\t", quote_char=False),
            csv.ConvertOptions(column_types=types, true_values=["yes"], false_values=["no"]),
        )

    try:
        table = read()
    except pa.ArrowInvalid:  # A value is 2^63 or more.
        types |= dict.fromkeys(_VALUES, pa.uint64())
        table = read()
    return pa.table({name: _restored(name, table[name]) for name in names})


def _restored(name: str, column: Any) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    if name == "solution":
        return pc.if_else(pc.equal(column, ""), None, column)
    if name not in _TEXT or not pc.any(pc.match_substring(column, "\\")).as_py():
        return column
    escaped = pc.unique(column)
    plain = pa.array([_unescape(value) for value in escaped.to_pylist()], pa.large_string())
    return pa.chunked_array(plain.take(pc.index_in(column, escaped)))


def _unescape(value: str) -> str:
    """Arrow's strings are UTF-8, so an invalid byte stays as its escape."""
    raw = _ESCAPE.sub(
        lambda match: _ESCAPED.get(match[1]) or bytes.fromhex(match[1][1:].decode()), value.encode()
    )
    return raw.decode(errors="backslashreplace")
