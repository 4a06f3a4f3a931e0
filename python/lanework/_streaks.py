"""Runs of dates, and the runs of each group. NumPy puts the values in order, and the kernel finds the runs."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Any

import numpy as np

from lanework import _arrow
from lanework._arrays import Array, library_of, to_numpy

_DAY = np.dtype("datetime64[D]")


def as_dates(values: Any) -> Array | None:
    """The days of dates or times, each in its own time zone. `None` for anything else."""
    is_listed = (
        isinstance(values, list | tuple)
        or isinstance(values, np.ndarray)
        and values.dtype == object
    )
    if is_listed and isinstance(
        next((one for one in values if one is not None), None), date | np.datetime64
    ):
        # NumPy would move a time to UTC, and pandas' NaT prints as NumPy reads it.
        values = np.array(
            [str(one).partition(" ")[0] if isinstance(one, date) else one for one in values], _DAY
        )
    elif _arrow.is_column(values):
        import pyarrow as pa

        column = _arrow.column(values)
        if pa.types.is_timestamp(column.type) and (column.type.tz or "").startswith(("+", "-")):
            # The oldest pyarrow that we support cannot cast a time with a fixed offset.
            offset = np.timedelta64(datetime.strptime(column.type.tz, "%z").utcoffset())
            values = column.to_numpy(zero_copy_only=False) + offset
        elif pa.types.is_date(column.type) or pa.types.is_timestamp(column.type):
            values = column.cast(pa.date32()).to_numpy(zero_copy_only=False)
    if not isinstance(values, np.ndarray) or values.dtype.kind != "M":
        return None
    if values.ndim != 1:
        raise ValueError("the dates must have one dimension")
    if nulls := np.isnat(np.ma.filled(values, np.datetime64("NaT", "D"))).sum():
        raise ValueError(f"{nulls} of the values are null; fill or drop them first")
    return np.asarray(values).astype(_DAY)


def _by_group(values: Array, groups: Any) -> tuple[Array, Array, Any]:
    """The values of one group after another, where each group starts, and their names."""
    if groups is None:
        return values, np.zeros(min(len(values), 1), np.int64), None
    import pyarrow as pa

    if not _arrow.is_column(groups):
        groups = pa.array(
            groups if library_of(groups) == "numpy" else to_numpy(groups), from_pandas=True
        )
    column = _arrow.column(groups)
    if len(column) != len(values):
        raise ValueError(f"there are {len(column)} groups for {len(values)} values")
    encoded = column.dictionary_encode(null_encoding="encode")
    numbers = encoded.indices.to_numpy()
    sizes = np.bincount(numbers)
    return values[np.argsort(numbers, kind="stable")], np.cumsum(sizes) - sizes, encoded.dictionary


def streaks(
    values: Array, groups: object, run_starts: Callable[[Array], Array], gaps: bool, min_length: int
) -> dict[str, Array]:
    """The columns for the runs or the gaps. `run_starts` finds where the runs of some integers start."""
    if min_length < 0:
        raise ValueError(f"min_length={min_length} is out of range")
    values, firsts, names = _by_group(values, groups)
    is_dates = values.dtype == _DAY
    is_first = np.zeros(len(values), bool)
    is_first[firsts] = True
    if gaps and (falls := np.flatnonzero((values[1:] < values[:-1]) & ~is_first[1:])).size:
        before, value = values[falls[0] : falls[0] + 2]
        raise ValueError(
            f"{value} is less than {before} before it; sort the values to find their gaps"
        )

    # A repeated day neither ends a run nor adds to its length.
    is_counted = is_first | (values != np.roll(values, 1)) | (not (is_dates or gaps))
    counted, is_start = np.flatnonzero(is_counted), is_first[is_counted]
    is_start[run_starts(values[counted].view(np.int64) if is_dates else values[counted])] = True
    starts = counted[is_start]
    group = np.cumsum(is_first[starts]) - 1
    if gaps:
        step: Any = np.timedelta64(1, "D") if is_dates else 1
        columns = {"start": values[starts - 1] + step, "end": values[starts]}
        # As words, since a gap may be too long for the type of its ends.
        start, end = (one.astype(np.int64).view(np.uint64) for one in columns.values())
        is_kept = ~is_first[starts] & (end - start >= min_length)
    else:
        ends = np.append(starts, len(values))[1:]
        lengths = np.diff(np.flatnonzero(is_start), append=len(counted))
        columns = {"start": starts - firsts[group], "end": ends - firsts[group]}
        columns |= {"first": values[starts], "last": values[ends - 1], "length": lengths}
        is_kept = lengths >= min_length
    named = {} if names is None else {"group": names.take(group[is_kept])}
    return named | {name: column[is_kept] for name, column in columns.items()}
