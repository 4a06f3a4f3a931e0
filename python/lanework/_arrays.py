"""Borrows the arrays of any library, and gives results back as arrays of that library."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from lanework import _core

Array: TypeAlias = Any
"""An array of NumPy, torch, CuPy or JAX: that of the input."""

TENSORS = ("torch", "cupy", "jax")
_LIBRARIES = {*TENSORS, "jaxlib", "pandas", "polars", "pyarrow"}
# DLPack's numbers for CUDA's device and managed memory, and for its legacy default stream.
_ON_GPU = (2, 13)
_LEGACY_STREAM = 1
# JAX takes any address, and then fails on it when it computes.
_XLA_ALIGNMENT = 16


def library_of(data: object) -> str:
    """The package that defines its type, if that is one of the array libraries. Else "numpy"."""
    kind: type = type(data)
    return _library(kind)


@lru_cache
def _library(kind: type) -> str:
    for base in kind.__mro__:
        if (name := base.__module__.partition(".")[0]) in _LIBRARIES:
            return name.removesuffix("lib")
    return "numpy"


@dataclass(frozen=True, slots=True)
class Home:
    """Where an input lives, and so where its results go."""

    library: str = "numpy"
    is_gpu: bool = False

    def adopt(self, column: _core.Column) -> Array:
        if self.library == "jax":
            return self.wide(
                lambda: sys.modules["jax"].dlpack.from_dlpack(column.aligned(_XLA_ALIGNMENT))
            )
        if self.library == "torch":
            # The values are complete, so a bare capsule spares torch its search for a stream.
            return sys.modules["torch"].from_dlpack(column.__dlpack__())
        if self.library == "cupy":
            return sys.modules["cupy"].from_dlpack(column)
        return np.from_dlpack(column)

    def int64(self, column: _core.Column) -> Array:
        array = self.adopt(column)
        if self.library == "torch":
            return array.long()
        return self.wide(lambda: array.astype(np.int64, copy=False))

    def zeros_like(self, array: Array) -> Array:
        if isinstance(array, np.ndarray):
            return np.zeros(array.shape, array.dtype)
        return self.wide(lambda: array * 0)

    def wide(self, make: Callable[[], Array]) -> Array:
        """By default JAX cuts 64-bit integers to 32 bits, and says nothing."""
        if self.library != "jax":
            return make()
        with sys.modules["jax"].enable_x64(True):
            return make()


HOST = Home()


def to_numpy(array: Array) -> Any:
    """The array itself, or a copy in host memory."""
    match library_of(array):
        case "torch":
            return array.cpu().numpy()
        case "cupy":
            return array.get()
    return np.asanyarray(array)


def refuse_path(data: object) -> None:
    if isinstance(data, os.PathLike):
        raise TypeError("this function takes data, not a path; lanework.files has the file jobs")


def as_array(data: object) -> Array:
    """Another library's array as it is, and anything else as NumPy's."""
    return (
        _as_numpy(data) if isinstance(data, np.ndarray) or not hasattr(data, "__dlpack__") else data
    )


def borrow(data: object) -> tuple[_core.Array, Home]:
    """An array of integers or a buffer, which is copied only if it has gaps or is misaligned."""
    refuse_path(data)
    if isinstance(data := as_array(data), np.ndarray):
        return borrow_numpy(data), HOST
    array = _import(data)
    if array.integer_type is None:
        raise TypeError(f"expected an array of integers, not of {getattr(data, 'dtype', 'others')}")
    if array.gpu is not None and library_of(data) not in TENSORS:
        raise TypeError("an array on a GPU must be of torch, CuPy or JAX; see their from_dlpack")
    if not array.is_compact:
        array = _compact(data, array.gpu is not None)
    return array, Home(library_of(data), array.gpu is not None)


def borrow_numpy(values: Any) -> _core.Array:
    if values.dtype.kind not in "iu":
        raise TypeError(f"expected an array of integers, not of {values.dtype}")
    if np.ma.is_masked(values):
        raise ValueError("the array has masked values; fill or drop them first")
    values = np.require(np.asarray(values), values.dtype.newbyteorder("="), ["C", "A"])
    return _core.Array(values.__dlpack__(max_version=(1, 0)))


def require_bytes(array: _core.Array) -> None:
    if array.integer_type != "uint8":
        raise TypeError(f"expected text, bytes or an array of uint8, not of {array.integer_type}")


def require_flat(array: _core.Array) -> None:
    if len(array.shape) != 1:
        raise ValueError(f"expected an array of one dimension, not of shape {tuple(array.shape)}")


def _as_numpy(data: Any) -> Any:
    if isinstance(data, np.ndarray):
        return data.view(np.uint8) if data.dtype == "S1" else data
    if isinstance(data, list | tuple | range):
        values = np.asarray(data, None if data else np.int64)
        # NumPy takes integers on both sides of 2^63 for floats, and larger ones for objects.
        if values.dtype.kind not in "fO" or not all(isinstance(one, int) for one in data):
            return values
        if min(data) < 0 or max(data) >= 2**64:
            raise ValueError("the integers must all fit int64, or all fit uint64")
        return np.asarray(data, np.uint64)
    if hasattr(data, "__array_interface__") or hasattr(data, "__array__"):
        return np.asarray(data)
    try:
        buffer = np.asarray(memoryview(data))
    except TypeError:
        raise TypeError(f"expected text, bytes or an array, not {type(data).__name__}") from None
    is_bytes = buffer.dtype == "S1" or library_of(data) == "pyarrow"
    return buffer.view(np.uint8) if is_bytes else buffer


def _import(data: Any) -> _core.Array:
    # The producer makes that stream wait for its own, and lanework's streams wait for that one.
    stream = _LEGACY_STREAM if data.__dlpack_device__()[0] in _ON_GPU else None
    try:
        return _core.Array(data.__dlpack__(stream=stream, max_version=(1, 0)))
    except TypeError:  # It predates DLPack 1.0.
        return _core.Array(data.__dlpack__(stream=stream))


def _compact(data: Any, is_gpu: bool) -> _core.Array:
    if not is_gpu:
        return borrow_numpy(np.from_dlpack(data))
    if library_of(data) == "torch":
        return _import(data.contiguous())
    with data.device:  # JAX has no strides, so this is CuPy's.
        return _import(data.copy())
