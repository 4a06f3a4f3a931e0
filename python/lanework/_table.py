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


class Tabular:
    """Anything that goes into a data frame."""

    def to_arrow(self) -> "pa.Table":
        """The columns in host memory. Numbers that are already there are not copied."""
        raise NotImplementedError

    def to_pandas(self) -> "pd.DataFrame":
        """Integer columns with nulls get pandas' nullable types."""
        import pandas as pd
        import pyarrow as pa

        table = self.to_arrow()
        has_nulls = any(column.null_count for column in table.select(_numbers(table)).columns)
        return table.to_pandas(
            types_mapper={pa.int64(): pd.Int64Dtype()}.get if has_nulls else None
        )

    def to_polars(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame(self.to_arrow())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)


def _numbers(table: "pa.Table") -> list[str]:
    return [field.name for field in table.schema if field.type == "int64"]


class Table(Tabular):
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
        import pyarrow as pa

        return pa.table({name: _as_arrow(self._stored(name)) for name in self._columns})

    def __len__(self) -> int:
        return self._length

    def __getattr__(self, name: str) -> Array:
        if name not in vars(self).get("_columns", ()):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        column = self._stored(name)
        vars(self)[name] = _from_arrow(column) if library_of(column) == "pyarrow" else column
        return vars(self)[name]

    def __getitem__(self, key: str | int) -> Any:
        """The column of this name, or the row at this index."""
        if isinstance(key, str):
            if key not in self._columns:
                raise KeyError(key)
            return getattr(self, key)
        index = range(self._length)[key]
        return next(self._rows(index, index + 1))

    def __iter__(self) -> Iterator[Any]:
        batch = 1 << 16
        for start in range(0, self._length, batch):
            yield from self._rows(start, start + batch)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._columns]

    def __reduce__(self) -> tuple[type[Self], tuple[int, dict[str, Array]]]:
        return type(self), (self._length, {name: self._stored(name) for name in self._columns})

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
        columns = (self._stored(name)[start:end] for name in self._columns)
        lists = (
            column.to_pylist() if library_of(column) == "pyarrow" else to_numpy(column).tolist()
            for column in columns
        )
        return map(self._row_type(), *lists)


@cache
def _named_row(names: tuple[str, ...]) -> Callable[..., Any]:
    return namedtuple("Row", names)


def _as_arrow(column: Array) -> Any:
    import pyarrow as pa

    if library_of(column) == "pyarrow":
        return column
    values = to_numpy(column)
    if values.ndim > 1:
        return pa.FixedSizeListArray.from_arrays(values.reshape(-1), np.prod(values.shape[1:]))
    return pa.array(values, pa.large_string() if values.dtype == object else None)


def _from_arrow(column: Any) -> Array:
    if not column.null_count or column.type == "large_string":
        return column.to_numpy()
    return np.ma.array(column.fill_null(0).to_numpy(), mask=column.is_null().to_numpy())
