"""Results in columns."""

from collections import namedtuple
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from lanework._arrays import Array, library_of, to_numpy

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

__all__ = ["Table"]

_SHOWN_ROWS = 10


class Table:
    """Named columns of equal length, each an attribute.

    A column is an array where the input was: NumPy's, or that of the input's own library. One that
    holds nulls is a masked array. Iterating gives rows as named tuples, with `None` for a null.
    """

    def __init__(self, length: int, columns: Mapping[str, Array | Callable[[], Array]]) -> None:
        """A column may be a function that makes it, when it is first asked for."""
        self._length = length
        self._columns = dict(columns)

    @classmethod
    def _from_arrow(cls, table: "pa.Table") -> Self:
        return cls(table.num_rows, dict(zip(table.column_names, table.columns, strict=True)))

    @property
    def columns(self) -> tuple[str, ...]:
        """Their names."""
        return tuple(self._columns)

    def to_arrow(self) -> "pa.Table":
        """The columns in host memory. Numbers that are already there are not copied."""
        import pyarrow as pa

        return pa.table({name: _as_arrow(self._stored(name)) for name in self._columns})

    def to_pandas(self) -> "pd.DataFrame":
        """If a column of integers has nulls, all get pandas' nullable type."""
        import pandas as pd
        import pyarrow as pa

        table = self.to_arrow()
        has_nulls = any(column.null_count for column in table.columns if column.type == pa.int64())
        return table.to_pandas(
            types_mapper={pa.int64(): pd.Int64Dtype()}.get if has_nulls else None
        )

    def to_polars(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame(self.to_arrow())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def __len__(self) -> int:
        return self._length

    def __getattr__(self, name: str) -> Array:
        if name not in vars(self).get("_columns", ()):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        column = self._stored(name)
        vars(self)[name] = _from_arrow(column) if library_of(column) == "pyarrow" else column
        return vars(self)[name]

    def __getitem__(self, key: str | int | slice) -> Any:
        """The column of this name, the row at this index, or a list of these rows."""
        if isinstance(key, str):
            if key not in self._columns:
                raise KeyError(key)
            return getattr(self, key)
        if isinstance(key, slice):
            rows = range(self._length)[key]
            span = [*self._rows(min(rows[0], rows[-1]), max(rows[0], rows[-1]) + 1)] if rows else []
            return span[:: rows.step]
        index = range(self._length)[key]
        return next(self._rows(index, index + 1))

    def __iter__(self) -> Iterator[Any]:
        batch = 1 << 16
        for start in range(0, self._length, batch):
            yield from self._rows(start, start + batch)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._columns]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_columns": {name: self._stored(name) for name in self._columns}}

    def __repr__(self) -> str:
        rows = [self.columns, *([*map(repr, row)] for row in self._rows(0, _SHOWN_ROWS))]
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
        title = f"{type(self).__name__} of {self._length} row{'s' * (self._length != 1)}"
        return "\n".join([title, *lines, *["..."] * (self._length > _SHOWN_ROWS)])

    def _stored(self, name: str) -> Array:
        if callable(make := self._columns[name]):
            self._columns[name] = make()
        return self._columns[name]

    def _row_type(self) -> Callable[..., Any]:
        return _named_row(self.columns)

    def _rows(self, start: int, end: int) -> Iterator[Any]:
        return map(
            self._row_type(), *(_cells(self._stored(name), start, end) for name in self._columns)
        )


@cache
def _named_row(names: tuple[str, ...]) -> Callable[..., Any]:
    members = {"__slots__": (), "__reduce__": lambda row: (_row, (names, *row))}
    return type("Row", (namedtuple("Row", names),), members)


def _row(names: tuple[str, ...], *cells: object) -> Any:
    return _named_row(names)(*cells)


def _cells(column: Array, start: int, end: int) -> Any:
    match library_of(column):
        case "pyarrow":
            return column[start:end].to_pylist()
        case "jax":  # Its own slices have 32 bits.
            return to_numpy(column)[start:end].tolist()
    return to_numpy(column[start:end]).tolist()


def _as_arrow(column: Array) -> Any:
    import pyarrow as pa

    if library_of(column) == "pyarrow":
        return column
    values = to_numpy(column)
    if values.ndim > 1:
        return pa.FixedSizeListArray.from_arrays(values.reshape(-1), np.prod(values.shape[1:]))
    return pa.array(values, pa.large_string() if values.dtype == object else None)


def _from_arrow(column: Any) -> Array:
    import pyarrow as pa

    is_numbers = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    if not column.null_count or not is_numbers:
        return column.to_numpy(zero_copy_only=False)
    return np.ma.array(column.fill_null(0).to_numpy(), mask=column.is_null().to_numpy())
