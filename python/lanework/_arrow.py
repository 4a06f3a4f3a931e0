"""The columns of Arrow, pandas and Polars. pyarrow is imported only when one turns up."""

import sys
from typing import Any

import numpy as np

from lanework import _core
from lanework._arrays import borrow_numpy, library_of


def is_column(data: object) -> bool:
    protocols = ("__arrow_c_array__", "__arrow_c_stream__")
    return library_of(data) == "pandas" or any(hasattr(data, name) for name in protocols)


def column(data: Any) -> Any:
    """One Arrow array. Chunks, dictionaries and string views are copied into it."""
    import pyarrow as pa

    if library_of(data) == "pandas" and data.ndim == 1:
        data = pa.array(data)
    chunks = pa.chunked_array([pa.array(data)] if hasattr(data, "__arrow_c_array__") else data)
    if pa.types.is_dictionary(kind := chunks.type):
        parts = [_widened(part.dictionary).take(part.indices) for part in chunks.chunks]
        chunks = pa.chunked_array(parts or [_widened(pa.array([], kind.value_type))])
    if chunks.num_chunks == 1 and chunks.type in (pa.string(), pa.binary()):
        return chunks.chunk(0)
    chunks = _widened(chunks)
    return chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()


def _widened(array: Any) -> Any:
    """Strings that lie end to end, under offsets that may pass 2 GiB."""
    import pyarrow as pa

    if array.type in (pa.string(), pa.string_view(), pa.null()):
        return array.cast(pa.large_string())
    if array.type in (pa.binary(), pa.binary_view()) or pa.types.is_fixed_size_binary(array.type):
        return array.cast(pa.large_binary())
    return array


def holds_integers(array: Any) -> bool:
    import pyarrow as pa

    return bool(pa.types.is_integer(array.type))


def holds_texts(array: Any) -> bool:
    import pyarrow as pa

    return array.type in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def records(array: Any) -> tuple[_core.Records, Any]:
    """The strings of an array, whose letters are not copied, and the mask of any nulls."""
    import pyarrow as pa

    is_text = array.type in (pa.string(), pa.large_string())
    if len(array) == 0:
        return _core.Records.copied([])[0], None
    _, offsets, letters = array.buffers()
    width = np.int32 if array.type in (pa.string(), pa.binary()) else np.int64
    offsets = np.frombuffer(offsets, width, array.offset + len(array) + 1)[array.offset :]
    nulls = array.is_null().to_numpy(zero_copy_only=False) if array.null_count else None
    if nulls is not None and np.diff(offsets)[nulls].any():
        return records(array.fill_null(""))[0], nulls
    letters = np.frombuffer(letters or b"", np.uint8)[offsets[0] : offsets[-1]]
    offsets = np.subtract(offsets, offsets[0], dtype=np.int64).view(np.uint64)
    return _core.Records.packed(borrow_numpy(letters), borrow_numpy(offsets), is_text), nulls


def like(source: Any, values: Any) -> Any:
    """A NumPy array, perhaps a masked one, as a column of the library that `source` is from."""
    import pyarrow as pa

    match library_of(source):
        case "pandas":
            pd = sys.modules["pandas"]
            if np.ma.is_masked(values):
                values = pd.arrays.IntegerArray(values.data, values.mask)
            return pd.Series(values, index=getattr(source, "index", None))
        case "polars":
            return sys.modules["polars"].Series(pa.array(values))
    return pa.array(values)
